#include <complex>
#include <weft/fft.hpp>

#include "loops/compare.hpp"

// Transforms against the same call of FFTW, whose plan is made ahead, and with the same flag.

using namespace weft;
using loops::m;
using loops::n;
using number = std::complex<double>;

constexpr void along_rows(in<number, n, m> x, out<number, n, m> y) { y = fft::fft(x); }
constexpr void of_plane(in<double, n, m> x, out<number, n, m / 2 + 1> y) { y = fft::rfft<0, 1>(x); }

template <auto F, class T>
void compare(int rows, int columns) {
    constexpr bool is_real = std::is_same_v<T, double>;
    const int results = is_real ? columns / 2 + 1 : columns;
    const auto x =
        bench::random_array<double>(static_cast<std::size_t>(long{rows} * columns) * sizeof(T) / sizeof(double));
    const auto y = bench::random_array<double>(static_cast<std::size_t>(2L * rows * results));
    const auto pairs = [](std::span<double> parts) { return reinterpret_cast<fftw_complex*>(parts.data()); };
    fftw_plan direct = is_real ? fftw_plan_dft_r2c_2d(rows, columns, x.data(), pairs(y), FFTW_ESTIMATE)
                               : fftw_plan_many_dft(1, &columns, rows, pairs(x), nullptr, 1, columns, pairs(y), nullptr,
                                                    1, columns, FFTW_FORWARD, FFTW_ESTIMATE);
    fftw_execute(direct);
    const std::vector<double> expected(y.begin(), y.end());
    bench::race race(
        [&](const auto& work) {
            std::ranges::fill(y, NAN);
            work();
            return bench::error_of(y, [&](std::size_t i) { return expected[i]; });
        },
        {.tolerance = 1e-13});
    program<F> run;
    race.enter("weft", [&] {
        run(view(reinterpret_cast<const T*>(x.data()), {rows, columns}),
            view(reinterpret_cast<number*>(y.data()), {rows, results}));
    });
    race.enter("fftw", [&] { fftw_execute(direct); });
    race.run();
    fftw_destroy_plan(direct);
}

int main(int count, char** arguments) {
    return loops::run_row(count, arguments,
                          {{"4k", [] { compare<along_rows, number>(1, 4096); }},
                           {"1m", [] { compare<along_rows, number>(1, 1 << 20); }},
                           {"rows", [] { compare<along_rows, number>(1000, 360); }},
                           {"plane", [] { compare<of_plane, double>(512, 512); }}});
}
