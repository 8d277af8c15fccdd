#include "row.hpp"

// Fused loops and stencils.

using namespace weft;

constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;
constexpr auto k = dim<"k">;
constexpr auto inner = range<1, -1>;
constexpr auto before = range<0, -2>;
constexpr auto after = range<2>;

constexpr void adam(in<float, n> g, var<float, n> w, var<float, n> first, var<float, n> second) {
    const auto mean = update(first, 0.9F * first + 0.1F * g);
    const auto square = update(second, 0.999F * second + 0.001F * g * g);
    update(w, w - 1e-3F * mean / (sqrt(square) + 1e-8F));
}

constexpr void triad(in<double, n> a, in<double, n> b, out<double, n> y) { y = a + 3 * b; }

constexpr void bias_tanh(in<float, n, m> x, in<float, m> bias, out<float, n, m> y) { y = tanh(x + bias); }

constexpr void transposed(in<float, n, m> x, out<float, m, n> y) { y = transpose(x); }

template <class T>
constexpr void jacobi(in<T, n, m> u, out<T, n, m> v) {
    v(inner, inner) = 0.25 * (u(before, inner) + u(after, inner) + u(inner, before) + u(inner, after));
}

constexpr void heat(in<double, n, m, k> u, out<double, n, m, k> v) {
    const auto around = u(before, inner, inner) + u(after, inner, inner) + u(inner, before, inner) +
                        u(inner, after, inner) + u(inner, inner, before) + u(inner, inner, after);
    v(inner, inner, inner) = 0.4 * u(inner, inner, inner) + 0.1 * around;
}

constexpr void periodic(in<float, n, m> u, out<float, n, m> v) {
    v = 0.25 * (roll<0, 1>(u) + roll<0, -1>(u) + roll<1, 1>(u) + roll<1, -1>(u));
}

constexpr void interpolate(in<float, k> table, in<float, n> x, out<float, n> y) {
    const auto place = x * 1024;
    const auto cell = cast<std::int32_t>(place);
    const auto low = take<0>(table, cell);
    y = low + (place - cast<float>(cell)) * (take<0>(table, cell + 1) - low);
}

constexpr void smooth(in<float, n, m> x, out<float, n, m> y) {
    const auto step = [](auto average, auto row) {
        const auto next = average + 0.1F * (row - average);
        return std::pair{next, next};
    };
    y = scan<0>(zeros<float, m>(x), x, step).second;
}

ROW(adam, call, adam)
ROW(triad, call, triad)
ROW(bias_tanh, call, bias_tanh)
ROW(transpose, call, transposed)
ROW(jacobi_float, call, jacobi<float>)
ROW(jacobi_double, call, jacobi<double>)
ROW(heat, call, heat)
ROW(periodic, call, periodic)
ROW(interpolate, call, interpolate)
ROW(smooth, call, smooth)

extern "C" void run_row(const bench::work* work) { (*work)(); }
extern "C" void end_row(const bench::work* work) { delete work; }
