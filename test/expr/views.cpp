#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

using table = in<float, 2, 3>;

template <class View>
constexpr void flattened(table x, out<float, n> y) {
    const auto result = View{}(x);
    constexpr auto count = decltype(result)::shape_type::value.elements().size;
    y(range<0, count>) = reshape<count>(result);
}

/// Checks what `View` makes of [[1, 2, 3], [4, 5, 6]].
template <class View>
void shows(View, const floats& expected) {
    floats fast = nans(expected.size());
    floats plain = fast;
    poisoned<flattened<View>>()(floats{1, 2, 3, 4, 5, 6}, fast);
    poisoned<flattened<View>, reference>()(floats{1, 2, 3, 4, 5, 6}, plain);
    CHECK(fast == expected);
    CHECK(plain == expected);
}

constexpr void six_axes(in<float, 2, n, 3, 2, m, 2> x, out<float, m, 2, 2, 3, n, 2, col_major> y) {
    y = permute<4, 0, 5, 2, 1, 3>(x) + 1;
}

constexpr void windows(in<float, n> x, in<std::int32_t> start, out<float, 2> y, var<float, n> v) {
    y = x(window<2>(start));
    update(v(window<2>(start + 1)), y);
}

constexpr void looks_up(in<float, n, m> x, in<std::int64_t, 4> rows, out<float, 4, m> y, acc<float, n, m> sums) {
    y = take<0>(x, rows);
    sums += scatter_add<0>(zeros_like(x), rows, y);
}

constexpr void picks(in<double, n, m> x, in<std::uint8_t, n, 2> columns, out<double, n, 2> y,
                     out<double, n, m, col_major> z) {
    y = take_along<1>(x, columns);
    z = scatter_add<1>(x, columns, y);
}

constexpr void takes_first(in<float, n> x, out<float, m> y) { y = x(range<0, m>); }

}  // namespace

TEST_CASE("slices count from either end, and step in either direction") {
    shows([](table x) { return x(whole, range<1>); }, {2, 3, 5, 6});
    shows([](table x) { return x(-1, range<-1, to_end, -2>); }, {6, 4});
    shows([](table x) { return x(whole, window<2>(0)); }, {1, 2, 4, 5});
}

TEST_CASE("views rearrange as in NumPy") {
    shows([](table x) { return transpose(x); }, {1, 4, 2, 5, 3, 6});
    shows([](table x) { return flip<1>(reshape<3, 2>(x)); }, {2, 1, 4, 3, 6, 5});
    shows([](table x) { return broadcast<2, 2>(expand_dims<1>(x(whole, 0))); }, {1, 1, 4, 4});
    shows([](table x) { return roll<1, -1>(x); }, {2, 3, 1, 5, 6, 4});
    shows([](table x) { return concat<0>(pad<0, 1, 2>(x(0), 7), x(1)); }, {7, 1, 2, 3, 7, 7, 4, 5, 6});
}

TEST_CASE("sources count and measure") {
    shows([](table x) { return cast<float>(iota<3>(x) + extent_of<1>(x)); }, {3, 4, 5});
}

TEST_CASE("reductions and indexing mean what they do in NumPy") {
    shows([](table x) { return concat<0>(sum<0>(x), prod<1>(x), mean<1>(x), variance<0>(x)); },
          {5, 7, 9, 6, 120, 2, 5, 2.25, 2.25, 2.25});
    shows([](table x) { return concat<0>(cumsum<1>(x), max<0>(x, keep_dims), min<0>(x, keep_dims)); },
          {1, 3, 6, 4, 9, 15, 4, 5, 6, 1, 2, 3});
    shows([](table x) { return take_along<1>(x, argmax<1>(clip(x, 0, 5), keep_dims)); }, {3, 5});
    shows([](table x) { return scatter_add<1>(x, zeros<std::int32_t, 2>(x), take<1>(x, iota<2>(x) + 1)); },
          {6, 2, 3, 15, 5, 6});
}

TEST_CASE("six axes can be permuted") { agree<six_axes>(); }

TEST_CASE("a window outside its axis touches nothing, and is reported after the call") {
    each_way<windows>([](auto& run) {
        floats y = nans(2);
        floats v(4, 0);
        run(floats{1, 2, 3, 4}, 1, y, v);
        CHECK(v == floats{0, 0, 2, 3});
        CHECK(run.try_run(floats{1, 2, 3, 4}, 3, y, v).message().find("is out of range") != std::string::npos);
        CHECK(y == floats{0, 0});
        CHECK(v == floats{0, 0, 2, 3});
    });
}

TEST_CASE("a bad index reads 0, and nothing is added to an acc") {
    holds<looks_up>([](auto& run) {
        floats y = nans(4);
        floats sums(2, 0);
        CHECK(!run.try_run(floats{5, 7}, longs{1, -1, 1, 2}, y, sums).ok());
        CHECK(y == floats{7, 0, 7, 0});
        CHECK(sums == floats{0, 0});
    });
    agree<picks>();
}

TEST_CASE("a slice that does not fit is refused before any write") {
    each_way<takes_first>([](auto& run) {
        floats y(3, 9);
        CHECK(run.try_run(floats{1, 2}, y).message().find("the slice does not fit: 3 is beyond 2") !=
              std::string::npos);
        CHECK(y == floats(3, 9));
    });
}
