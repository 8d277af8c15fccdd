// Short axes, and many axes.

#include "compare.hpp"

using namespace weft;
using namespace loops;

namespace {

constexpr void downsample(in<float, 2 * n, 2 * m> x, out<float, n, m> y) { y = sum<1, 3>(reshape<n, 2, m, 2>(x)); }

void downsample_loop(input<float> x, output<float> y) {
    for (long i = 0; i < side; ++i)
        for (long j = 0, at = 4 * side * i; j < side; ++j, at += 2)
            y[i * side + j] = x[at] + x[at + 1] + x[at + 2 * side] + x[at + 2 * side + 1];
}

constexpr void winners(in<float, n, 4> x, out<std::int64_t, n> y) { y = argmax<1>(x); }

void winners_loop(input<float> x, output<std::int64_t> y) {
    for (long i = 0; i < items; ++i) y[i] = std::max_element(x + 4 * i, x + 4 * i + 4) - (x + 4 * i);
}

constexpr long group = 32;

constexpr void centres(in<double, n, m, 3> x, out<double, n, 3> y) { y = sum<1>(x); }

void centres_loop(input<double> x, output<double> y) {
    for (long i = 0; i < items / group; ++i) {
        double total[3] = {};
        for (long j = 0; j < group; ++j)
            for (long c = 0; c < 3; ++c) total[c] += x[3 * (i * group + j) + c];
        std::copy_n(total, 3, y + 3 * i);
    }
}

/// Channels move into blocks of 2 x 2 pixels.
constexpr void shuffle(in<float, n, 2, 2, m, m> x, out<float, n, m, 2, m, 2> y) { y = permute<0, 3, 1, 4, 2>(x); }

void shuffle_loop(input<float> x, output<float> y) {
    constexpr long pixels = group * group;
    for (long image = 0; image < grid; image += 4 * pixels)
        for (long i = 0; i < 2 * group; ++i)
            for (long j = 0; j < group; ++j)
                for (long k = 0; k < 2; ++k)
                    y[image + 2 * (i * group + j) + k] = x[image + (i % 2 * 2 + k) * pixels + i / 2 * group + j];
}

}  // namespace

int main(int count, char** arguments) {
    return run_row(
        count, arguments,
        {{"downsample",
          [] { compare<downsample, float>(downsample_loop, 4 * grid, grid, -1, 1, given(n, side), given(m, side)); }},
         {"argmax", [] { compare<winners, float, std::int64_t>(winners_loop, 4 * items, items, -1, 1); }},
         {"middle",
          [] { compare<centres, double>(centres_loop, 3 * items, 3 * items / group, -1, 1, given(m, group)); }},
         {"permute", [] { compare<shuffle, float>(shuffle_loop, grid, grid, -1, 1, given(m, group)); }}});
}
