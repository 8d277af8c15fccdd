// One large system against LAPACK itself, and products with a transpose against those of two different matrices.

#include <numeric>
#include <weft/linalg.hpp>

#include "../loops/compare.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void dgesv_(const int* n, const int* columns, double* a, const int* lda, int* pivots, double* b,
                       const int* ldb, int* info);

using namespace weft;
using loops::n;

namespace {

constexpr void solve_one(in<double, n, n> a, in<double, n> b, out<double, n> x) { x = linalg::solve(a, b); }

/// Both keep their operands. LAPACK is given the matrix by columns, and weft has to transpose it.
void solve() {
    constexpr int side = 2000;
    constexpr std::size_t count = side;
    const auto a = bench::random_array<double>(count * count);
    const auto by_columns = bench::random_array<double>(count * count);
    const auto factors = bench::random_array<double>(count * count);
    const auto b = bench::random_array<double>(count);
    const auto x = bench::random_array<double>(count);
    for (std::size_t i = 0; i < a.size(); ++i) by_columns[i] = a[i % count * count + i / count];
    const auto check = [&](const auto& work) {
        std::ranges::fill(x, NAN);
        work();
        return bench::error_of(
            b, [&](std::size_t i) { return std::inner_product(x.begin(), x.end(), &a[i * count], 0.0); });
    };
    bench::race race(check, {.tolerance = 1e-8, .restore = [] {}});
    program<solve_one> run;
    std::vector<int> pivots(count);
    race.enter("weft", [&] { run(a, b, x); });
    race.enter("lapack", [&] {
        constexpr int one = 1;
        int info = 0;
        std::ranges::copy(by_columns, factors.begin());
        std::ranges::copy(b, x.begin());
        dgesv_(&side, &one, factors.data(), &side, pivots.data(), x.data(), &side, &info);
    });
    race.run();
}

template <bool OfColumns>
constexpr auto inner_products(auto a, auto b) {
    if constexpr (OfColumns) return matmul(transpose(a), b);
    else return matmul(a, transpose(b));
}

template <bool OfColumns>
constexpr void with_itself(in<float, n, n> a, out<float, n, n> c) {
    c = inner_products<OfColumns>(a, a);
}

template <bool OfColumns>
constexpr void with_another(in<float, n, n> a, in<float, n, n> b, out<float, n, n> c) {
    c = inner_products<OfColumns>(a, b);
}

template <bool OfColumns>
void gram() {
    constexpr std::size_t side = 1024;
    const auto a = bench::random_array<float>(side * side);
    const auto b = bench::random_array<float>(side * side);
    const auto c = bench::random_array<float>(side * side);
    std::ranges::copy(a, b.begin());
    const auto at = [&](std::size_t i, std::size_t k) -> double {
        return OfColumns ? a[k * side + i] : a[i * side + k];
    };
    std::vector<double> exact(c.size());
    for (std::size_t k = 0; k < side; ++k)
        for (std::size_t i = 0; i < exact.size(); ++i) exact[i] += at(i / side, k) * at(i % side, k);
    bench::race race(bench::writes(c, [&](std::size_t i) { return exact[i]; }));
    program<with_itself<OfColumns>> symmetric;
    program<with_another<OfColumns>> general;
    race.enter("weft", [&] { symmetric(a, c); });
    race.enter("two-matrices", [&] { general(a, b, c); });
    race.run();
}

}  // namespace

int main(int count, char** arguments) {
    return loops::run_row(count, arguments,
                          {{"solve-2000", solve}, {"gram-rows", gram<false>}, {"gram-columns", gram<true>}});
}
