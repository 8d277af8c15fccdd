// An implicit step of diffusion: tridiagonal solves along each of three axes in turn.

#include "../kernels/kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr long side = 144;
constexpr long cells = side * side * side;

template <int Axis>
constexpr auto solved(auto conductance, auto right) {
    const auto zero = zeros<double, n, n>(right);
    const auto eliminate = [](auto last, auto row) {
        const auto pivot = 1 / (1 + 2 * row.first - row.first * last.first);
        const auto next = std::pair{row.first * pivot, (row.second + row.first * last.second) * pivot};
        return std::pair{next, next};
    };
    const auto [factor, rest] = scan<Axis>(std::pair{zero, zero}, std::pair{conductance, right}, eliminate).second;
    const auto substitute = [](auto last, auto row) {
        const auto next = row.second + row.first * last;
        return std::pair{next, next};
    };
    return flip<Axis>(scan<Axis>(zero, std::pair{flip<Axis>(factor), flip<Axis>(rest)}, substitute).second);
}

constexpr void diffuse(in<double, n, n, n> conductance, var<double, n, n, n> u) {
    update(u, solved<2>(conductance, solved<1>(conductance, solved<0>(conductance, u))));
}

/// Solves `Width` neighbouring lines, whose points lie `Stride` apart.
template <long Width, long Stride>
void solve_lines(input conductance, output u, output factor) {
    for (long i = 0; i < side; ++i) {
        WEFT_INDEPENDENT_ITERATIONS
        for (long j = 0; j < Width; ++j) {
            const long at = i * Stride + j;
            const double k = conductance[at];
            const double pivot = 1 / (1 + 2 * k - (i > 0 ? k * factor[(i - 1) * Width + j] : 0));
            factor[i * Width + j] = k * pivot;
            u[at] = (u[at] + (i > 0 ? k * u[at - Stride] : 0)) * pivot;
        }
    }
    for (long i = side - 2; i >= 0; --i)
        for (long j = 0; j < Width; ++j) u[i * Stride + j] += factor[i * Width + j] * u[(i + 1) * Stride + j];
}

[[gnu::noinline]] void diffuse_loop(input conductance, output u, output factor) {
    for (long at = 0; at < side * side; at += side) solve_lines<side, side * side>(conductance + at, u + at, factor);
    for (long at = 0; at < cells; at += side * side) solve_lines<side, side>(conductance + at, u + at, factor);
    for (long at = 0; at < cells; at += side) solve_lines<1, 1>(conductance + at, u + at, factor);
}

}  // namespace

int main() {
    const reals conductance = random_values(cells), u = random_values(cells), factor = zeroed(side * side);
    compare<diffuse>(
        {.tolerance = 1e-12, .state = {u}}, std::make_tuple(given(n, side)), [&](auto run) { run(conductance, u); },
        [&] { diffuse_loop(conductance.data(), u.data(), factor.data()); });
}
