#include <weft/weft.hpp>

#include "race.hpp"

using namespace weft;

constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;

constexpr void sweep(in<double, n, m> u, out<double, n, m> v) {
    constexpr auto inner = range<1, -1>;
    v(inner, inner) =
        0.25 * (u(range<0, -2>, inner) + u(range<2>, inner) + u(inner, range<0, -2>) + u(inner, range<2>));
}

int main() {
    constexpr int side = 2048;
    const auto u = bench::random_array<double>(std::size_t{side} * side);
    const auto v = bench::random_array<double>(u.size());
    bench::race race([&](const auto& work) {
        std::ranges::fill(v, 0.0);
        work();
        return bench::error_of(v, [&](std::size_t i) {
            const bool edge = i / side % (side - 1) == 0 || i % side % (side - 1) == 0;
            return edge ? 0 : (u[i - side] + u[i + side] + u[i - 1] + u[i + 1]) / 4;
        });
    });
    program<sweep> run;
    race.enter("weft", [&] { run(given(n, side), u, v); });
#if defined(WEFT_WITH_EIGEN)
    race.enter_eigen([&] {
        const auto from = [&, all = bench::as_rows(u, side)](int row, int column) {
            return all.block(row, column, side - 2, side - 2);
        };
        bench::as_rows(v, side).block(1, 1, side - 2, side - 2) =
            0.25 * (from(0, 1) + from(2, 1) + from(1, 0) + from(1, 2));
    });
#endif
    race.run();
}
