#include <doctest/doctest.h>

#include <harness/agree.hpp>
#include <harness/functions.hpp>
#include <weft/check.hpp>
#include <weft/extend.hpp>

// The checker on every built-in operation, and the other ways to reach a built-in function.

using namespace weft;

namespace {

using row = tensor<float, 19>;
using grid = tensor<double, 5, 7>;
using whole_row = tensor<std::int32_t, 19>;
using truths = tensor<bool, 19>;
using indices = tensor<std::int64_t, 5>;

const check_options positive{.low = 0.25};

constexpr auto n = dim<"n">;

template <class... Ops>
constexpr bool each_has_a_row(detail::types<Ops...>) {
    if (sizeof...(Ops) != harness::function_count) return false;
    int found = 0;
    harness::for_each_function([&](const auto& each) { found += ((std::string_view(each.name) == Ops::name) + ...); });
    return found == sizeof...(Ops);
}

static_assert(each_has_a_row(detail::ops::functions<>{}), "harness/functions.hpp needs one row for each function");

/// A user's operation that calls one built-in function.
template <class Call>
struct calling_op {
    static auto apply(auto x, auto y) { return Call{}(x, y); }
};

constexpr void in_bodies(in<float, n> x, in<float, n> y, out<float, harness::function_count, n> results) {
    int k = 0;
    harness::for_each_function([&]<class Row>(const Row&) { results(k++) = op<calling_op<typename Row::call>>(x, y); });
}

/// Puts the function of the same name in the place of each `calling_op`.
struct by_name {
    static constexpr ir::node rewrite(ir::map node, ir::rewriter& r) {
        ir::node made = node;
        harness::for_each_function([&]<class Row>(const Row& each) {
            if (!node.is(op<calling_op<typename Row::call>>)) return;
            made = Row::arity == 1 ? r.make(each.name, node.operand(0))
                                   : r.make(each.name, node.operand(0), node.operand(1));
        });
        return made;
    }
};

constexpr void alike(in<float, n> x, out<float, n> y, out<float, n> z, out<float> total, out<float> product) {
    y = sin(x) + floor(x);
    z = cos(x) * sin(x) + ceil(x) * floor(x);
    total = sum(x) + sum(x);
    product = prod(x);
}

template <int Cost>
struct weighed_op {
    static constexpr int cost = Cost;
    static auto apply(auto x) { return x * x; }
};

template <int Cost>
constexpr void repeated_over_rows(in<float, n> x, in<float, n, n> a, out<float, n, n> y) {
    y = a + op<weighed_op<Cost>>(x);
}

}  // namespace

#define WEFT_OF_ONE(X, expression) \
    CHECK(check_operation<X>([](auto x) { return expression; }, positive).message() == "")
#define WEFT_OF_TWO(X, Y, expression) \
    CHECK(check_operation<X, Y>([](auto x, auto y) { return expression; }, positive).message() == "")

TEST_CASE("each function keeps to its modes, and agrees with the reference") {
    harness::for_each_function([]<class Row>(const Row& each) {
        INFO(each.name);
        const check_options options{.low = each.low, .high = each.high};
        if constexpr (Row::arity == 2) CHECK(check_operation<row, row>(typename Row::call(), options).message() == "");
        else CHECK(check_operation<row>([](auto x) { return typename Row::call()(x, x); }, options).message() == "");
    });
}

TEST_CASE("each function is the same on tensors, in a user's body and from the rewriter") {
    harness::floats x(19);
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = 0.1F * static_cast<float>(i + 1);
    const harness::floats y(x.rbegin(), x.rend());
    std::vector<harness::floats> results(3, harness::nans(harness::function_count * x.size()));
    program<harness::every_function<float, n>>()(x, y, results[0]);
    program<in_bodies>()(x, y, results[1]);
    program<in_bodies, by_name>()(x, y, results[2]);
    const auto same = [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    CHECK(std::ranges::equal(results[1], results[0], same));
    CHECK(std::ranges::equal(results[2], results[0], same));
    for (const ir::node each : graph_of<in_bodies, by_name>) CHECK(!each.name().starts_with("calling_op"));
}

TEST_CASE("equal functions merge, and different ones of one opcode do not") {
    std::map<std::string_view, int> counts;
    for (const ir::node each : graph_of<alike>) ++counts[each.name()];
    for (const char* name : {"sin", "cos", "floor", "ceil", "sum", "prod"}) CHECK_MESSAGE(counts[name] == 1, name);
}

TEST_CASE("a user's operation is computed again in each row only if it declares a low cost") {
    CHECK(plan<repeated_over_rows<1>>.kernels == 1);
    CHECK(plan<repeated_over_rows<40>>.kernels == 2);
}

TEST_CASE("pointwise operations keep to their modes") {
    WEFT_OF_ONE(row, -x);
    WEFT_OF_ONE(row, cast<std::int32_t>(x));
    WEFT_OF_TWO(row, row, x + y);
    WEFT_OF_TWO(row, row, x - y);
    WEFT_OF_TWO(row, row, x * y);
    WEFT_OF_TWO(row, row, x / y);
    WEFT_OF_TWO(row, row, minimum(x, y));
    WEFT_OF_TWO(row, row, maximum(x, y));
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
