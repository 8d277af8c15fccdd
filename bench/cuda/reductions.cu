#include "row.hpp"

using namespace weft;

constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;

constexpr void softmax_rows(in<float, n, m> x, out<float, n, m> y) { y = softmax<1>(x); }

constexpr void layer_norm(in<float, n, m> x, in<float, m> gain, in<float, m> bias, out<float, n, m> y) {
    y = (x - mean<1>(x, keep_dims)) * rsqrt(variance<1>(x, keep_dims) + 1e-5F) * gain + bias;
}

constexpr void dot(in<float, n> a, in<float, n> b, out<float> y) { y = sum(a * b); }

constexpr void column_sums(in<float, n, m> x, out<float, m> y) { y = sum<0>(x); }

template <int Axis>
constexpr void running_sums(in<float, n, m> x, out<float, n, m> y) {
    y = cumsum<Axis>(x);
}

using heads = in<float, n, 16, m, 64>;

constexpr void attention(heads q, heads k, heads v, out<float, n, 16, m, 64> y) {
    y = matmul(softmax<3>(matmul(q, permute<0, 1, 3, 2>(k)) * 0.125F), v);
}

ROW(attention, call, attention)
ROW(softmax, call, softmax_rows)
ROW(layer_norm, call, layer_norm)
ROW(dot, call, dot)
ROW(column_sums, call, column_sums)
ROW(cumsum_rows, call, running_sums<1>)
ROW(cumsum_columns, call, running_sums<0>)
