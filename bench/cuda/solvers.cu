#include "row.hpp"

// Whole solvers in one call, on a grid whose boundary stays 0.

using namespace weft;

namespace solvers {

constexpr auto n = dim<"n">;
constexpr auto inner = range<1, -1>;

constexpr auto neighbours(auto u) {
    return u(range<0, -2>, inner) + u(range<2>, inner) + u(inner, range<0, -2>) + u(inner, range<2>);
}

struct search {
    tensor<double, n, n> x;
    tensor<double, n, n> residual;
    tensor<double, n + 2, n + 2> direction;
    tensor<double> square;
};

/// For a screened Poisson equation.
constexpr void conjugate_gradients(in<double, n, n> right, out<double, n, n> solution) {
    const auto improve = [](search s) {
        const auto p = s.direction(inner, inner);
        const auto image = 4.02 * p - neighbours(s.direction);
        const auto length = s.square / sum(p * image);
        const auto x = s.x + length * p;
        const auto residual = s.residual - length * image;
        const auto square = sum(residual * residual);
        s.direction(inner, inner) = residual + square / s.square * p;
        return search{x, residual, s.direction, square};
    };
    auto direction = zeros<double, n + 2, n + 2>(right);
    direction(inner, inner) = right;
    const search start{zeros_like(right), right, direction, sum(right * right)};
    solution = while_loop(start, [&](search s) { return s.square > 1e-20 * start.square; }, improve).x;
}

constexpr void jacobi_sweeps(var<double, n, n> u) {
    update(u, repeat<1000>(u, [](auto v) {
               v(inner, inner) = 0.25 * neighbours(v);
               return v;
           }));
}

/// Each state depends on the mirror image of the last, so the body is not pointwise.
constexpr void recurrence(in<double, n, 256> sources, out<double, n, 256> states) {
    const auto step = [](auto h, auto source) {
        const auto next = tanh(0.5 * flip<0>(h) + source);
        return std::pair{next, next};
    };
    states = scan<0>(zeros<double, 256>(sources), sources, step).second;
}

}  // namespace solvers

ROW(conjugate_gradients, call, solvers::conjugate_gradients)
ROW(jacobi_sweeps, call, solvers::jacobi_sweeps)
ROW(recurrence, call, solvers::recurrence)
