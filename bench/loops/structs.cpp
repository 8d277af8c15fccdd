// Arrays of structs.

#include "compare.hpp"

using namespace weft;
using namespace loops;

namespace {

constexpr void cross(in<double, n, 2, 3> x, out<double, n, 3> y) {
    const auto a = x(whole, 0), b = x(whole, 1);
    y = roll<1, -1>(a) * roll<1, 1>(b) - roll<1, 1>(a) * roll<1, -1>(b);
}

void cross_loop(input<double> x, output<double> y) {
    for (long i = 0; i < items; ++i)
        for (long c = 0; c < 3; ++c)
            y[3 * i + c] = x[6 * i + (c + 1) % 3] * x[6 * i + 3 + (c + 2) % 3] -
                           x[6 * i + (c + 2) % 3] * x[6 * i + 3 + (c + 1) % 3];
}

constexpr void directions(in<float, n, 3> x, out<float, n, 3> y) { y = x / sqrt(sum<1>(x * x, keep_dims)); }

void directions_loop(input<float> x, output<float> y) {
    for (long i = 0; i < 3 * items; i += 3) {
        const float length = std::sqrt(x[i] * x[i] + x[i + 1] * x[i + 1] + x[i + 2] * x[i + 2]);
        for (long c = 0; c < 3; ++c) y[i + c] = x[i + c] / length;
    }
}

constexpr void complex_products(in<float, n, 2, 2> x, out<float, n, 2> y) {
    const auto a = x(whole, 0), b = x(whole, 1);
    y(whole, 0) = a(whole, 0) * b(whole, 0) - a(whole, 1) * b(whole, 1);
    y(whole, 1) = a(whole, 0) * b(whole, 1) + a(whole, 1) * b(whole, 0);
}

void complex_products_loop(input<float> x, output<float> y) {
    for (long i = 0; i < items; ++i) {
        y[2 * i] = x[4 * i] * x[4 * i + 2] - x[4 * i + 1] * x[4 * i + 3];
        y[2 * i + 1] = x[4 * i] * x[4 * i + 3] + x[4 * i + 1] * x[4 * i + 2];
    }
}

constexpr void grey(in<float, n, 3> x, out<float, n> y) {
    y = 0.3 * x(whole, 0) + 0.6 * x(whole, 1) + 0.1 * x(whole, 2);
}

void grey_loop(input<float> x, output<float> y) {
    for (long i = 0; i < items; ++i) y[i] = 0.3F * x[3 * i] + 0.6F * x[3 * i + 1] + 0.1F * x[3 * i + 2];
}

}  // namespace

int main(int count, char** arguments) {
    return run_row(
        count, arguments,
        {{"cross", [] { compare<cross, double>(cross_loop, 6 * items, 3 * items, -1, 1); }},
         {"directions", [] { compare<directions, float>(directions_loop, 3 * items, 3 * items, 1, 2); }},
         {"complex", [] { compare<complex_products, float>(complex_products_loop, 4 * items, 2 * items, -1, 1); }},
         {"grey", [] { compare<grey, float>(grey_loop, 3 * items, items, 0, 1); }}});
}
