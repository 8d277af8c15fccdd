// The Mandelbrot set: when each point escapes, and where to. Only the loop is told to stop at a point's escape.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto nx = dim<"nx">;
constexpr auto ny = dim<"ny">;
constexpr auto iterations = dim<"iterations">;
constexpr long rows = 833 * bench::scale;
constexpr long columns = 833;
constexpr long points = rows * columns;
constexpr long iteration_count = 200;

constexpr void mandelbrot(in<double, nx> x, in<double, ny> y, out<double, ny, nx> last_real,
                          out<double, ny, nx> last_imaginary, out<std::int64_t, ny, nx> last_iteration) {
    const auto zero = zeros<double, ny, nx>(x);
    const auto y_of_row = expand_dims<1>(y);
    const auto iterate = [&](auto point, auto iteration) {
        const auto [real, imaginary, latest] = point;
        const auto bounded = real * real + imaginary * imaginary < 4;
        const std::tuple next{where(bounded, real * real - imaginary * imaginary + x, real),
                              where(bounded, 2 * real * imaginary + y_of_row, imaginary),
                              where(bounded, iteration, latest)};
        return std::pair{next, std::tuple{}};
    };
    const auto last = scan<0>(std::tuple{zero, zero, cast<std::int64_t>(zero)}, iota<iterations>(x), iterate).first;
    last_real = std::get<0>(last);
    last_imaginary = std::get<1>(last);
    last_iteration = std::get<2>(last);
}

struct picture {
    reals real = zeroed(points);
    reals imaginary = zeroed(points);
    std::span<std::int64_t> iteration = zeroed<std::int64_t>(points);
};

[[gnu::noinline]] void mandelbrot_loop(input x, input y, const picture& result) {
    for (std::size_t row = 0; row < rows; ++row)
        for (std::size_t column = 0; column < columns; ++column) {
            double real = 0;
            double imaginary = 0;
            long done = 0;
            while (done < iteration_count && real * real + imaginary * imaginary < 4) {
                const double next_real = real * real - imaginary * imaginary + x[column];
                imaginary = 2 * real * imaginary + y[row];
                real = next_real;
                ++done;
            }
            const std::size_t at = row * columns + column;
            result.real[at] = real;
            result.imaginary[at] = imaginary;
            result.iteration[at] = done - 1;
        }
}

/// The iteration is chaotic near the edge of the set, where one rounding can change a point altogether.
double share_that_differs(const picture& a, const picture& b) {
    double different = 0;
    for (std::size_t at = 0; at < points; ++at) {
        const double distance = std::abs(a.real[at] - b.real[at]) + std::abs(a.imaginary[at] - b.imaginary[at]);
        if (a.iteration[at] != b.iteration[at] || !(distance < 1e-6)) ++different;
    }
    return different / points;
}

reals evenly_spaced(long count, double first, double length) {
    const reals values = zeroed(count);
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = first + length * static_cast<double>(i) / static_cast<double>(count - 1);
    return values;
}

}  // namespace

int main() {
    const reals x = evenly_spaced(columns, -2, 2.5);
    const reals y = evenly_spaced(rows, -1.25, 2.5);
    const picture result;
    const picture expected;
    mandelbrot_loop(x.data(), y.data(), expected);
    const auto check = [&](const auto& work) {
        std::ranges::fill(result.real, NAN);
        work();
        return share_that_differs(result, expected);
    };
    run_race<mandelbrot>(
        bench::race(check, {.tolerance = 1e-3, .restore = [] {}}),
        std::tuple{given(nx, columns), given(ny, rows), given(iterations, iteration_count)},
        [&](auto run) { run(x, y, result.real, result.imaginary, result.iteration); },
        [&] { mandelbrot_loop(x.data(), y.data(), result); });
}
