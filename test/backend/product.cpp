#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr auto k = dim<"k">;

template <class T, layout Order>
constexpr void matrices(in<T, n, k, Order> a, in<T, k, m, Order> b, out<T, n, m, Order> c, acc<T, m, n> d) {
    c = matmul(a, b) * 2;
    d -= matmul(transpose(b), transpose(a));
}

template <class T>
constexpr void vectors(in<T, n, k> a, in<T, k> x, in<T, n> y, out<T, n> ax, out<T, k> ya, out<T> dot,
                       out<T, n, k> outer) {
    ax = matmul(a, x), ya = matmul(y, a), dot = matmul(x, x);
    outer = matmul(expand_dims<1>(y), expand_dims<0>(x));
}

constexpr void batches(in<float, 2, 1, n, k> a, in<float, 3, k, m> b, in<float, k> x, out<float, 2, 3, n, m> c,
                       out<float, 3, m> y) {
    c = matmul(a, b), y = matmul(x, b);
}

// Single rows and columns, edge tiles, more than one block along each axis, and few columns of great depth.
const std::initializer_list<dim_values> shapes = {
    {{"n", 1}, {"k", 1}, {"m", 1}},   {{"n", 2}, {"k", 70}, {"m", 75}},   {{"n", 0}, {"k", 3}, {"m", 4}},
    {{"n", 13}, {"k", 17}, {"m", 3}}, {{"n", 245}, {"k", 9}, {"m", 261}}, {{"n", 250}, {"k", 270}, {"m", 60}},
    {{"n", 9}, {"k", 413}, {"m", 7}}, {{"n", 6}, {"k", 400}, {"m", 2}}};

}  // namespace

TEST_CASE("matrices multiply in any layout") {
    agree<matrices<float, row_major>>(shapes);
    agree<matrices<double, col_major>>(shapes);
    agree<matrices<float, any_stride>>(shapes);
}

TEST_CASE("integer matrices multiply") { agree<matrices<std::int32_t, row_major>>({{{"n", 13}, {"k", 17}, {"m", 3}}}); }

TEST_CASE_TEMPLATE("a vector is a row on the left and a column on the right", T, float, double) {
    agree<vectors<T>>(shapes);
}

TEST_CASE("batch axes are broadcast") { agree<batches>({{{"n", 7}, {"k", 5}, {"m", 19}}}); }
