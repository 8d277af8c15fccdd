#include <array>
#include <cstdio>
#include <weft/weft.hpp>
using namespace weft;

constexpr auto n = dim<"n">;

/// One step of gradient descent on a line through points.
constexpr void fit(in<float, n> x, in<float, n> y, var<float> slope, var<float> offset) {
    auto error = slope * x + offset - y;
    auto [by_slope, by_offset] = grad(mean(error * error), slope, offset);
    update(slope, slope - 0.1f * by_slope);
    update(offset, offset - 0.1f * by_offset);
}

/// Rounds, and lets the gradient through.
constexpr auto quantize =
    with_derivative([](auto x) { return round(x); }, [](auto gradient, auto) { return gradient; });

/// A running average, and how much the last one depends on each sample.
constexpr void smooth(in<float, n> x, in<float> rate, out<float, n> y, out<float, n> influence) {
    auto [last, all] = scan<0>(zeros<float>(x), quantize(x), [&](auto h, auto sample) {
        auto next = h + rate * (sample - h);
        return std::pair{next, next};
    });
    y = all;
    influence = grad(last, x);
}

int main() {
    const std::array x{0.F, 1.F, 2.F}, y{1.F, 3.F, 5.F};
    float slope = 0, offset = 0;
    program<fit> step;
    for (int i = 0; i < 300; ++i) step(x, y, slope, offset);
    std::array<float, 3> smoothed{}, influence{};
    program<smooth>()(y, 0.5F, smoothed, influence);
    std::printf("y = %.3f x + %.3f\n", slope, offset);
    return std::abs(slope - 2) < 1e-3F && smoothed[2] == 3.375F && influence[0] == 0.125F ? 0 : 1;
}
