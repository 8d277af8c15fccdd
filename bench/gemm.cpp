#include <weft/weft.hpp>

#include "race.hpp"

#if defined(WEFT_WITH_OPENBLAS)
#include <cblas.h>
#endif

using namespace weft;

constexpr int side = 256;

constexpr void product(in<float, side, side> a, in<float, side, side> b, out<float, side, side> c) { c = matmul(a, b); }

int main() {
    const auto a = bench::random_array<float>(std::size_t{side} * side);
    const auto b = bench::random_array<float>(a.size());
    const auto c = bench::random_array<float>(a.size());
    bench::race race([&](const auto& work) {
        std::ranges::fill(c, NAN);
        work();
        return bench::error_of(c, [&](std::size_t i) {
            double total = 0;
            for (std::size_t k = 0; k < side; ++k) total += double{a[i / side * side + k]} * b[k * side + i % side];
            return total;
        });
    });
    program<product> run;
    race.enter("weft", [&] { run(a, b, c); });
#if defined(WEFT_WITH_OPENBLAS)
    race.enter("openblas", [&] {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, side, side, side, 1, a.data(), side, b.data(), side, 0,
                    c.data(), side);
    });
#endif
#if defined(WEFT_WITH_EIGEN)
    race.enter_eigen([&] {
        bench::as_rows(c, side).matrix().noalias() =
            bench::as_rows(a, side).matrix() * bench::as_rows(b, side).matrix();
    });
#endif
    race.run();
}
