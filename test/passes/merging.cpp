#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

using vector_in = in<float, n>;
using vector_out = out<float, n>;

constexpr void alike(vector_in x, vector_in y, vector_out a, vector_out b) { a = x - y, b = 2 * x + 3 * x; }

constexpr void doubles(vector_in x, vector_out y) {
    tensor e = x;
    for (int i = 0; i < 40; ++i) e = e + e;
    y = e;
}

constexpr void commuted(vector_in x, vector_in y, vector_out a, vector_out b) { a = exp(x * y), b = exp(y * x); }
constexpr void folds(vector_in x, vector_out y) { y = x * (full_like(x, 2) * 3 - 5); }
constexpr void identities(vector_in x, vector_out y) { y = flip<0>(flip<0>(-(-(x / 1)))) - 0; }
constexpr void inexact(vector_in x, vector_out a, vector_out b, vector_out c) { a = x + 0, b = x - x, c = x * 0; }
constexpr void multiply_add(vector_in x, vector_in y, vector_out z) { z = x * y + x; }

constexpr bool has_instruction(const detail::schedule& plan, detail::opcode code) {
    for (const detail::instruction& line : plan.instructions)
        if (line.code == code) return true;
    return false;
}

}  // namespace

TEST_CASE("equal types are not equal values") {
    holds<alike>([](auto& run) {
        std::vector<floats> results(2, nans(2));
        run(floats{1, 2}, floats{10, 20}, results[0], results[1]);
        CHECK(results == std::vector<floats>{{-9, -18}, {5, 10}});
    });
}

TEST_CASE("a shared value is one node, however often it is doubled") {
    static_assert(plan<doubles>.nodes <= 41);
    holds<doubles>([](auto& run) {
        floats result = nans(1);
        run(floats{1}, result);
        CHECK(result == floats{0x1p40F});
    });
}

TEST_CASE("commuted subexpressions merge across statements") { CHECK(plan<commuted>.nodes == 2); }

TEST_CASE("constants fold, and exact identities leave nothing") {
    CHECK(plan<folds>.nodes == 0);
    CHECK(plan<identities>.nodes == 0);
    CHECK(plan<identities, reference>.nodes == 6);
}

TEST_CASE("identities that fail for -0 or infinity are not applied") {
    floats a = nans(2);
    floats b(2);
    floats c(2);
    program<inexact>()(floats{-0.0F, INFINITY}, a, b, c);
    CHECK(!std::signbit(a[0]));
    CHECK(std::isnan(b[1]));
    CHECK(std::isnan(c[1]));
}

TEST_CASE("a product that only a sum reads becomes a multiply-add") {
    constexpr bool fused = has_instruction(detail::finished<multiply_add>::get(), detail::opcode::multiply_add);
    CHECK(fused);
}
