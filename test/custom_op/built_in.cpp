#include <doctest/doctest.h>

#include <weft/check.hpp>

// The checker, on every built-in operation.

using namespace weft;

namespace {

using row = tensor<float, 19>;
using grid = tensor<double, 5, 7>;
using whole_row = tensor<std::int32_t, 19>;
using truths = tensor<bool, 19>;
using indices = tensor<std::int64_t, 5>;

const check_options positive{.low = 0.25};

}  // namespace

#define WEFT_OF_ONE(X, expression) \
    CHECK(check_operation<X>([](auto x) { return expression; }, positive).message() == "")
#define WEFT_OF_TWO(X, Y, expression) \
    CHECK(check_operation<X, Y>([](auto x, auto y) { return expression; }, positive).message() == "")

TEST_CASE("pointwise operations keep to their modes") {
    WEFT_OF_ONE(row, -x);
    WEFT_OF_ONE(row, abs(x));
    WEFT_OF_ONE(row, floor(x));
    WEFT_OF_ONE(row, ceil(x));
    WEFT_OF_ONE(row, round(x));
    WEFT_OF_ONE(row, sqrt(x));
    WEFT_OF_ONE(row, rsqrt(x));
    WEFT_OF_ONE(row, exp(x));
    WEFT_OF_ONE(row, expm1(x));
    WEFT_OF_ONE(row, log(x));
    WEFT_OF_ONE(row, log1p(x));
    WEFT_OF_ONE(row, sin(x));
    WEFT_OF_ONE(row, cos(x));
    WEFT_OF_ONE(row, tanh(x));
    WEFT_OF_ONE(row, erf(x));
    WEFT_OF_ONE(row, sigmoid(x));
    WEFT_OF_ONE(row, cast<std::int32_t>(x));
    WEFT_OF_TWO(row, row, x + y);
    WEFT_OF_TWO(row, row, x - y);
    WEFT_OF_TWO(row, row, x * y);
    WEFT_OF_TWO(row, row, x / y);
    WEFT_OF_TWO(row, row, minimum(x, y));
    WEFT_OF_TWO(row, row, maximum(x, y));
    WEFT_OF_TWO(row, row, pow(x, y));
}

TEST_CASE("integer and logical operations keep to their modes") {
    WEFT_OF_TWO(whole_row, whole_row, floor_divide(x, y));
    WEFT_OF_TWO(whole_row, whole_row, remainder(x, y));
    WEFT_OF_TWO(whole_row, whole_row, x == y);
    WEFT_OF_TWO(whole_row, whole_row, x != y);
    WEFT_OF_TWO(whole_row, whole_row, x < y);
    WEFT_OF_TWO(whole_row, whole_row, x <= y);
    WEFT_OF_TWO(truths, truths, x & y);
    WEFT_OF_TWO(truths, truths, x | y);
    WEFT_OF_ONE(truths, !x);
    CHECK(check_operation<truths, row, row>([](auto c, auto x, auto y) { return where(c, x, y); }).message() == "");
}

TEST_CASE("reductions, products and indexing keep to their modes") {
    WEFT_OF_ONE(grid, sum<1>(x));
    WEFT_OF_ONE(grid, prod<0>(x));
    WEFT_OF_ONE(grid, max<0>(x));
    WEFT_OF_ONE(grid, min(x));
    WEFT_OF_ONE(grid, argmax<1>(x));
    WEFT_OF_ONE(grid, argmin<0>(x));
    WEFT_OF_ONE(grid, cumsum<1>(x));
    WEFT_OF_ONE(grid, transpose(x));
    WEFT_OF_ONE(grid, concat<0>(x, x));
    WEFT_OF_ONE(truths, all_of(x));
    WEFT_OF_ONE(truths, any_of(x));
    WEFT_OF_TWO(grid, indices, take<1>(x, y));
    WEFT_OF_TWO(grid, indices, take_along<1>(x, expand_dims<1>(y)));
    CHECK(check_operation<grid, tensor<double, 7, 9>>([](auto a, auto b) { return matmul(a, b); }).message() == "");
    CHECK(check_operation<grid, indices, grid>([](auto base, auto at, auto values) {
              return scatter_add<0>(base, at, values);
          }).message() == "");
}
