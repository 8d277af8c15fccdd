#include <filesystem>
#include <harness/functions.hpp>
#include <harness/run_time_plan.hpp>
#include <weft/io.hpp>

// The pointwise functions and their derivatives against what pytorch_functions.py has written, at the ends of their
// domains too. The graphs are traced at run time, which builds fast.

using namespace weft;

namespace {

constexpr auto n = dim<"n">;
using numbers = tensor<double, n>;

numbers (*current)(numbers, numbers) = nullptr;

void value_and_slopes(in<double, 2, n> operands, out<double, 3, n> results) {
    const numbers value = current(operands(0), operands(1));
    results(0) = value;
    results(range<1>) = grad(sum(value), operands);
}

void check_current(std::span<const double> rows) {
    const auto count = static_cast<std::int64_t>(rows.size() / 5);
    const auto stored = [&](std::int64_t row, std::int64_t i) {
        return rows[static_cast<std::size_t>(row * count + i)];
    };
    detail::schedule plan;
    detail::trace(plan, value_and_slopes);
    REQUIRE(plan.faults.size == 0);
    detail::plan_plainly(plan);
    std::mt19937 random(1);
    auto arguments = harness::random_arguments(plan, {{"n", count}}, false, random);
    for (std::int64_t i = 0; i < 2 * count; ++i) arguments[0].set_real(i, stored(0, i));
    REQUIRE(harness::call(plan, arguments, harness::run_nodes).ok());
    for (std::int64_t i = 0; i < count; ++i) {
        // Outside its domain a function has no slope.
        for (std::int64_t row = 0; row < (std::isnan(stored(2, i)) ? 1 : 3); ++row) {
            const double got = arguments[1].real(row * count + i), wanted = stored(2 + row, i);
            const bool is_close = std::abs(got - wanted) <= 1e-12 * std::abs(wanted) + (row == 0 ? 0 : 1e-15);
            INFO("row ", row, " at ", stored(0, i), ", ", stored(1, i), ": ", got, " instead of ", wanted);
            CHECK((std::isnan(wanted) ? std::isnan(got) : std::isinf(wanted) ? got == wanted : is_close));
        }
    }
}

}  // namespace

TEST_CASE("functions have the values and the slopes of PyTorch's") {
    weights cases;
    load_safetensors(cases, std::filesystem::path(__FILE__).replace_extension("safetensors"));
    std::size_t compared = 0;
    harness::for_each_function([&]<class Row>(const Row& row) {
        if (cases.find(row.name) == nullptr) return;
        INFO(std::string(row.name));
        current = [](numbers x, numbers y) -> numbers { return typename Row::call()(x, y); };
        check_current(cases.get<double>(row.name));
        ++compared;
    });
    CHECK(compared == cases.size());
}
