#include <harness/agree.hpp>
#include <harness/plans.hpp>
#include <harness/pool.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr auto gathers = &detail::step::gathers;

constexpr void interpolate(in<double, m, any_stride> table, in<double, n> x, out<double, n> y) {
    const auto cell = cast<std::int32_t>(abs(sin(x)) * 1.5);
    y = x * take<0>(table, cell) + take<0>(table, cell + 1);
}

constexpr void sparse_product(in<float, n, m> values, in<std::int32_t, n, m> columns, in<float, n> x, out<float, n> y) {
    y = sum<1>(values * take<0>(x, remainder(columns, 3)));
}

constexpr void shuffle(var<float, n> v, in<std::uint8_t, n> from) { update(v, take<0>(v, remainder(from, 3)) + v); }

constexpr void push(in<float, m> field, in<std::int32_t, n> cell, var<float, n> speed) {
    update(speed, speed + take<0>(field, cell));
}

}  // namespace

TEST_CASE("a loop gathers with indices that it computes") {
    static_assert(plan_of<interpolate>().steps.size == 1 && steps_with<interpolate>(gathers) == 1);
    static_assert(steps_with<interpolate, without<gain::inner_gathers>>(gathers) == 0);
    agree<interpolate>();
}

TEST_CASE("a reduction gathers") {
    static_assert(steps_with<sparse_product>(gathers) == 1);
    agree<sparse_product>();
}

TEST_CASE("an update gathers from the old value") { agree<shuffle>(); }

TEST_CASE("a bad index in a loop is reported, by any thread, and changes no variable") {
    static_assert(steps_with<push>(gathers) == 1);
    const floats field{1, 2, 3};
    program<push> run;
    counting_pool threads{3};
    for (const std::size_t count : {5U, 400'003U}) {
        for (const std::int32_t bad : {-1, 3, INT32_MAX, INT32_MIN}) {
            CAPTURE(count);
            CAPTURE(bad);
            std::vector<std::int32_t> cell(count, 2);
            floats speed(count, 1);
            cell[bad < 0 ? count - 1 : count / 2] = bad;
            const status outcome = run.try_run(threads, field, cell, speed);
            CHECK(outcome.message().find(std::to_string(bad)) != std::string::npos);
            CHECK(std::ranges::count(speed, 1.0F) == std::ssize(speed));
            cell.assign(count, 1);
            run(threads, field, cell, speed);
            CHECK(std::ranges::count(speed, 3.0F) == std::ssize(speed));
        }
    }
    CHECK(threads.launches > 0);
}
