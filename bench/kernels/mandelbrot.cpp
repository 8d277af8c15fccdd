// The Mandelbrot set: when each point escapes, and where to.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto nx = dim<"nx">;
constexpr auto ny = dim<"ny">;
constexpr long rows = scaled(833);
constexpr long columns = 833;
constexpr long points = rows * columns;
constexpr long iteration_count = 200;

struct orbit {
    tensor<double> real;
    tensor<double> imaginary;
    tensor<std::int64_t> done;
};

constexpr orbit escape(tensor<double> x, tensor<double> y) {
    const auto zero = zeros_like(x);
    return while_loop(
        orbit{zero, zero, cast<std::int64_t>(zero)},
        [](orbit z) { return (z.done < iteration_count) & (z.real * z.real + z.imaginary * z.imaginary < 4); },
        [&](orbit z) {
            return orbit{z.real * z.real - z.imaginary * z.imaginary + x, 2 * z.real * z.imaginary + y, z.done + 1};
        });
}

constexpr void mandelbrot(in<double, nx> xs, in<double, ny> ys, out<double, ny, nx> last_real,
                          out<double, ny, nx> last_imaginary, out<std::int64_t, ny, nx> last_iteration) {
    const auto along_row = [&](auto y) {
        return vmap([&](auto x) {
            const orbit z = escape(x, y);
            return std::tuple{z.real, z.imaginary, z.done - 1};
        })(xs);
    };
    std::tie(last_real, last_imaginary, last_iteration) = vmap(along_row)(ys);
}

struct picture {
    reals real = zeroed(points);
    reals imaginary = zeroed(points);
    std::span<std::int64_t> iteration = zeroed<std::int64_t>(points);
};

WEFT_ITEM void follow_point(long at, input xs, input ys, output last_real, output last_imaginary,
                            std::int64_t* last_iteration) {
    const double x = xs[at % columns];
    const double y = ys[at / columns];
    double real = 0;
    double imaginary = 0;
    long done = 0;
    while (done < iteration_count && real * real + imaginary * imaginary < 4) {
        const double next_real = real * real - imaginary * imaginary + x;
        imaginary = 2 * real * imaginary + y;
        real = next_real;
        ++done;
    }
    last_real[at] = real;
    last_imaginary[at] = imaginary;
    last_iteration[at] = done - 1;
}

[[gnu::noinline]] void mandelbrot_loop(input x, input y, const picture& result) {
    for (long first = 0; first < points; first += columns)
        for (long column = 0; column < columns; ++column)
            follow_point(column, x, y + first / columns, result.real.data() + first, result.imaginary.data() + first,
                         result.iteration.data() + first);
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
        bench::race(check, {.tolerance = 1e-3, .restore = [] {}}), std::make_tuple(given(nx, columns), given(ny, rows)),
        [&](auto run) { run(x, y, result.real, result.imaginary, result.iteration); },
        [&] { mandelbrot_loop(x.data(), y.data(), result); }, items<follow_point>{points});
}
