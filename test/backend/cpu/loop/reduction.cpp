#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

template <class T, layout Order>
constexpr void both_ways(in<T, n, m, Order> x, out<T, 2, n> rows, out<T, 2, m> columns, acc<T> total,
                         out<std::int64_t, n> right, out<std::int64_t, m> low, out<std::int64_t> best) {
    rows(0) = sum<1>(x), rows(1) = max<1>(x);
    columns(0) = sum<0>(x), columns(1) = min<0>(x);
    total += sum(x);
    right = argmax<1>(x), low = argmin<0>(x), best = argmax(x);
}

constexpr void points(in<float, n, 3> x, in<float, 3> origin, out<float, n, 3> directions, out<float, 3> centre,
                      out<std::int64_t, 3> farthest) {
    const auto offsets = x - origin;
    directions = offsets * rsqrt(sum<1>(offsets * offsets, keep_dims));
    centre = mean<0>(x), farthest = argmax<0>(x);
}

constexpr void middle_axis(in<double, n, 4, m> x, out<double, 4> outer, out<double, n, 4, m> y) {
    outer = prod<0, 2>(1 + x / 1000);
    y = log_softmax<1>(x);
}

const std::initializer_list<dim_values> shapes = {{{"n", 1}, {"m", 1}},
                                                  {{"n", 1}, {"m", 5003}},
                                                  {{"n", 4500}, {"m", 2}},
                                                  {{"n", 300}, {"m", 7}},
                                                  {{"n", 35}, {"m", 67}}};

}  // namespace

TEST_CASE("rows, columns and everything reduce, in any layout") {
    agree<both_ways<float, row_major>>(shapes);
    agree<both_ways<double, col_major>>(shapes);
    agree<both_ways<float, any_stride>>(shapes);
    agree<both_ways<std::int64_t, row_major>>(shapes);
}

TEST_CASE("a short last axis is repeated along, reduced and kept") { agree<points>(shapes); }

TEST_CASE("axes that are not adjacent reduce together") { agree<middle_axis>(); }

namespace {

constexpr void centred(in<float, n, 1027> x, out<float, n, 1027> y) { y = x - mean<1>(x, keep_dims); }
constexpr void shifted(in<float, n, 1027> x, out<float, n, 1027> y) { y = x - x(0); }

}  // namespace

TEST_CASE("results that are stored past the cache have the same bits, wherever their rows start") {
    floats x(std::size_t{4100} * 1027), streamed(x.size() + 1), cached(x.size() + 1);
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i % 1999);
    const auto compare = [&](auto streaming, auto plain) {
        streaming(x, std::span(streamed).subspan(1)), plain(x, std::span(cached).subspan(1));
        CHECK(std::ranges::equal(streamed, cached));
        CHECK(streamed.back() != 0);
    };
    compare(program<centred>(), program<centred, without<gain::streaming>>());
    compare(program<shifted>(), program<shifted, without<gain::streaming>>());
}
