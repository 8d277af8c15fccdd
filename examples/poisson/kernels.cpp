#include <weft/export.hpp>
#include <weft/mpi.hpp>

using namespace weft;

constexpr auto nx = dim<"nx">;
constexpr auto ny = dim<"ny">;
constexpr auto inner = range<1, -1>;

using field = var<double, nx, ny, col_major>;
using field_with_halos = var<double, nx + 2, ny + 2, col_major>;

/// Minus the Laplacian, times the square of the spacing.
constexpr auto stencil = [](auto u) {
    return 4 * u(inner, inner) - u(range<0, -2>, inner) - u(range<2>, inner) - u(inner, range<0, -2>) -
           u(inner, range<2>);
};

template <bool Exact>
constexpr tensor<double> dot(mpi::communicator comm, auto a, auto b) {
    return Exact ? mpi::exact_sum(comm, a * b) : mpi::all_sum(comm, sum(a * b));
}

/// Starts from the solution 0, so `r` is the right-hand side.
constexpr void start(mpi::communicator comm, in<double, nx, ny, col_major> r, field_with_halos p, out<double> rr) {
    update(p(inner, inner), r);
    rr = dot<true>(comm, r, r);
}

/// One iteration of conjugate gradients. Applying the stencil twice is cheaper than storing its result.
template <bool Exact>
constexpr void iterate(mpi::communicator comm, field x, field r, field_with_halos p, var<double> rr) {
    tensor u = mpi::exchange_halos<1, 1>(comm, p, mpi::halos::faces);
    const auto alpha = rr / dot<Exact>(comm, u(inner, inner), recompute(stencil, u));
    const auto next_r = update(r, r - alpha * recompute(stencil, u));
    const auto beta = update(rr, dot<Exact>(comm, next_r, next_r)) / rr;
    update(x, x + alpha * u(inner, inner));
    u(inner, inner) = next_r + beta * u(inner, inner);
    update(p, u);
}

WEFT_EXPORT(cg_start, start, comm, r, p, rr);
WEFT_EXPORT(cg_iterate, iterate<false>, comm, x, r, p, rr);
WEFT_EXPORT(cg_iterate_exactly, iterate<true>, comm, x, r, p, rr);
