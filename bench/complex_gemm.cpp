#include <complex>
#include <weft/weft.hpp>

#include "libraries.hpp"
#include "race.hpp"

using namespace weft;
using number = std::complex<float>;

constexpr int side = 256;

constexpr void product(in<number, side, side> a, in<number, side, side> b, out<number, side, side> c) {
    c = matmul(a, b);
}

int main() {
    constexpr std::size_t size = std::size_t{side} * side;
    const auto numbers = [](std::span<float> parts) {
        return std::span(reinterpret_cast<number*>(parts.data()), size);
    };
    const auto a = numbers(bench::random_array<float>(2 * size));
    const auto b = numbers(bench::random_array<float>(2 * size));
    const auto parts = bench::random_array<float>(2 * size);
    const auto c = numbers(parts);
    std::vector<std::complex<double>> exact(size);
    for (std::size_t i = 0; i < size; ++i)
        for (std::size_t j = 0; j < side; ++j)
            exact[i / side * side + j] += std::complex<double>(a[i]) * std::complex<double>(b[i % side * side + j]);
    bench::race race(
        bench::writes(parts, [&](std::size_t i) { return i % 2 == 0 ? exact[i / 2].real() : exact[i / 2].imag(); }));
    program<product> run;
    race.enter("weft", [&] { run(a, b, c); });
    using scalar = const number*;
    using cblas = void(int, int, int, int, int, int, scalar, scalar, int, scalar, int, scalar, number*, int);
    constexpr int by_rows = 101;
    constexpr int as_it_is = 111;
    const number one = 1;
    const number zero = 0;
    if (auto* const gemm = bench::function_in<cblas>("libopenblas.so.0", "cblas_cgemm"))
        race.enter("openblas", [&, gemm] {
            gemm(by_rows, as_it_is, as_it_is, side, side, side, &one, a.data(), side, b.data(), side, &zero, c.data(),
                 side);
        });
    race.run();
}
