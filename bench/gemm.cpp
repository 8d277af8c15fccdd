#include <weft/weft.hpp>

#include "race.hpp"

#if defined(WEFT_WITH_OPENBLAS)
#include <cblas.h>
#endif

using namespace weft;

template <int Side>
constexpr void product(in<float, Side, Side> a, in<float, Side, Side> b, out<float, Side, Side> c) {
    c = matmul(a, b);
}

template <int Side>
void compare(bool with_itself) {
    const auto a = bench::random_array<float>(std::size_t{Side} * Side);
    const auto b = bench::random_array<float>(a.size());
    const auto c = bench::random_array<float>(a.size());
    std::vector<double> exact(c.size());
    for (std::size_t i = 0; i < a.size(); ++i)
        for (std::size_t j = 0; j < Side; ++j) exact[i / Side * Side + j] += double{a[i]} * b[i % Side * Side + j];
    bench::race race([&](const auto& work) {
        std::ranges::fill(c, NAN);
        work();
        return bench::error_of(c, [&](std::size_t i) { return exact[i]; });
    });
    program<product<Side>> run;
    if (with_itself) return race.run_on_threads([&](auto... pool) { run(pool..., a, b, c); });
    race.enter("weft", [&] { run(a, b, c); });
#if defined(WEFT_WITH_OPENBLAS)
    race.enter("openblas", [&] {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, Side, Side, Side, 1, a.data(), Side, b.data(), Side, 0,
                    c.data(), Side);
    });
#endif
#if defined(WEFT_WITH_EIGEN)
    race.enter_eigen([&] {
        bench::as_rows(c, Side).matrix().noalias() =
            bench::as_rows(a, Side).matrix() * bench::as_rows(b, Side).matrix();
    });
#endif
    race.run();
}

int main(int count, char** arguments) {
    (std::string(arguments[1]) == "256" ? compare<256> : compare<1024>)(count > 2);
}
