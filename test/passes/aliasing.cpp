#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

using vector_in = in<float, n>;
using vector_out = out<float, n>;

constexpr void squares_itself(var<double, n, n> a) { update(a, matmul(a, a)); }
constexpr void adds_its_transpose(var<double, n, n> a) { update(a, a + transpose(a)); }
constexpr void transposes_itself(var<double, n, n> a) { update(a, transpose(a)); }
constexpr void less_its_flip(var<double, n> v) { update(v, v - flip<0>(v)); }

template <auto F>
void turns_1234_into(const std::vector<double>& expected) {
    holds<F>([&](auto& run) {
        std::vector<double> state{1, 2, 3, 4};
        run(state);
        CHECK(state == expected);
    });
}

constexpr void shifts_up(vector_in x, vector_out result) {
    tensor t = x;
    t(range<1>) = t(range<0, -1>);
    result = t;
}

constexpr void less_its_first(vector_in x, vector_out result) {
    auto t = 2 * x;
    result = t - t(0);
}

template <auto F>
void maps(const floats& input, const floats& expected) {
    holds<F>([&](auto& run) {
        floats result = nans(input.size());
        run(input, result);
        CHECK(result == expected);
    });
}

constexpr void view_outlives_name(vector_in x, vector_in y, vector_out result) {
    auto t = must<mode::write>(2 * x);
    auto v = reshape<n, 1>(t);
    auto u = must<mode::write>(t + 1);
    result = v(whole, 0) + u + 3 * y;
}

constexpr void widens(scratch<std::uint8_t, n> x, vector_out result) {
    result = flip<0>(must<mode::write>(cast<float>(x)));
}

constexpr void four_outputs(vector_in x, vector_out a, vector_out b, out<float, 1, n> c, vector_out d) {
    auto t = 2 * x;
    a = t, b = t, c = reshape<1, n>(t), d = x;
}

constexpr void reuses_scratch(scratch<float, n> x, vector_out y) { y = cumsum<0>(exp(x)); }
constexpr void spares_input(vector_in x, vector_out y) { y = cumsum<0>(exp(x)); }

constexpr void demands_modes(in<float, n, n> a, in<float, n, n> b, out<float, n, n> result) {
    auto t = must<mode::write>(matmul(a, b));
    t += must<mode::add_to>(matmul(b, a));
    t = must<mode::in_place>(tanh(t));
    result = t;
}

constexpr void unread_result(vector_in x, vector_out y) {
    [[maybe_unused]] auto unread = cumsum<0>(exp(x));
    y = x;
}

}  // namespace

TEST_CASE("an update may read its variable at any index") {
    turns_1234_into<squares_itself>({7, 10, 15, 22});
    turns_1234_into<adds_its_transpose>({2, 5, 5, 8});
    turns_1234_into<transposes_itself>({1, 3, 2, 4});
    turns_1234_into<less_its_flip>({-3, -1, 1, 3});
}

TEST_CASE("a slice is assigned from the old tensor") { maps<shifts_up>({1, 2, 3, 4}, {1, 1, 2, 3}); }

TEST_CASE("a repeated element is read before it is overwritten") { maps<less_its_first>({1, 2}, {0, 2}); }

TEST_CASE("a view keeps its base alive") {
    holds<view_outlives_name>([](auto& run) {
        floats result = nans(2);
        run(floats{1, 2}, floats{10, 20}, result);
        CHECK(result == floats{35, 69});
    });
}

TEST_CASE("a widening cast is never in place") {
    static_assert(plan<widens>.temporaries == 1);
    agree<widens>();
}

TEST_CASE("merged outputs each get their own elements") {
    holds<four_outputs>([](auto& run) {
        std::vector<floats> results(4, nans(2));
        run(floats{1, 2}, results[0], results[1], results[2], results[3]);
        CHECK(results == std::vector<floats>{{2, 4}, {2, 4}, {2, 4}, {1, 2}});
    });
}

TEST_CASE("a scratch port serves as a temporary, and an in does not") {
    static_assert(plan<reuses_scratch>.temporaries == 0 && plan<spares_input>.temporaries == 1);
    agree<reuses_scratch>();
    agree<spares_input>();
}

TEST_CASE("demanded modes are met without a temporary") {
    static_assert(plan<demands_modes>.temporaries == 0);
    agree<demands_modes>();
}

TEST_CASE("a result that nobody reads is skipped, and has no storage") {
    CHECK(plan<unread_result>.kernels == 1);
    CHECK(plan<unread_result>.workspace_bytes(given(n, 1000)) == 0);
}
