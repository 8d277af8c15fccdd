// Periodic stencils.

#include "compare.hpp"

using namespace weft;
using namespace loops;

namespace {

constexpr void plane(in<double, n, m> u, out<double, n, m> v) {
    v = roll<0, 1>(u) + roll<0, -1>(u) + roll<1, 1>(u) + roll<1, -1>(u) - 4 * u;
}

void plane_loop(input<double> u, output<double> v) {
    for (long i = 0; i < side; ++i) {
        const double *row = u + i * side, *above = u + (i + side - 1) % side * side, *below = u + (i + 1) % side * side;
        const auto at = [&](long j, long left, long right) {
            v[i * side + j] = above[j] + below[j] + row[left] + row[right] - 4 * row[j];
        };
        at(0, side - 1, 1);
        for (long j = 1; j < side - 1; ++j) at(j, j - 1, j + 1);
        at(side - 1, side - 2, 0);
    }
}

constexpr long edge = 64;

constexpr void cube(in<double, n, n, n> u, out<double, n, n, n> v) {
    v = roll<0, 1>(u) + roll<0, -1>(u) + roll<1, 1>(u) + roll<1, -1>(u) + roll<2, 1>(u) + roll<2, -1>(u) - 6 * u;
}

void cube_loop(input<double> u, output<double> v) {
    const auto row_at = [&](long i, long j) { return ((i + edge) % edge * edge + (j + edge) % edge) * edge; };
    for (long i = 0; i < edge; ++i) {
        for (long j = 0; j < edge; ++j) {
            const long row = row_at(i, j);
            const long others[] = {row_at(i - 1, j), row_at(i + 1, j), row_at(i, j - 1), row_at(i, j + 1)};
            const auto at = [&](long k, long left, long right) {
                v[row + k] = u[others[0] + k] + u[others[1] + k] + u[others[2] + k] + u[others[3] + k] + u[row + left] +
                             u[row + right] - 6 * u[row + k];
            };
            at(0, edge - 1, 1);
            for (long k = 1; k < edge - 1; ++k) at(k, k - 1, k + 1);
            at(edge - 1, edge - 2, 0);
        }
    }
}

}  // namespace

int main(int count, char** arguments) {
    return run_row(
        count, arguments,
        {{"plane", [] { compare<plane, double>(plane_loop, grid, grid, -1, 1, given(n, side)); }},
         {"cube",
          [] { compare<cube, double>(cube_loop, edge * edge * edge, edge * edge * edge, -1, 1, given(n, edge)); }}});
}
