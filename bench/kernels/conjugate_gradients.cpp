// Conjugate gradients to a tolerance, on the compressed rows of an implicit step of diffusion in a cube.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr auto entries = dim<"entries">;
constexpr long side = scaled_side(64, 3);
constexpr long unknowns = side * side * side;
constexpr double tolerance = 1e-16;

struct search {
    tensor<double, n> x;
    tensor<double, n> residual;
    tensor<double, n> direction;
    tensor<double> square;
};

constexpr void solve(in<std::int32_t, n + 1> starts, in<std::int32_t, entries> columns, in<double, entries> values,
                     in<double, n> right, out<double, n> solution) {
    const auto improve = [&](search s) {
        const auto image = sparse::matmul(starts, columns, values, s.direction);
        const auto length = s.square / sum(s.direction * image);
        const auto residual = s.residual - length * image;
        const auto square = sum(residual * residual);
        return search{s.x + length * s.direction, residual, residual + square / s.square * s.direction, square};
    };
    const search start{zeros_like(right), right, right, sum(right * right)};
    solution = while_loop(start, [](search s) { return s.square > tolerance; }, improve).x;
}

struct matrix {
    std::vector<std::int32_t> starts{0};
    std::vector<std::int32_t> columns;
    std::vector<double> values;
};

[[gnu::noinline]] void solve_loop(const std::int32_t* starts, const std::int32_t* columns, input values, input right,
                                  output x, output residual, output direction, output image) {
    for (long i = 0; i < unknowns; ++i) {
        x[i] = 0;
        residual[i] = direction[i] = right[i];
    }
    for (double square = dot_product(unknowns, right, right); square > tolerance;) {
        double curvature = 0;
        for (long row = 0; row < unknowns; ++row) {
            double product = 0;
            for (long entry = starts[row]; entry < starts[row + 1]; ++entry)
                product += values[entry] * direction[columns[entry]];
            image[row] = product;
            curvature += product * direction[row];
        }
        const double length = square / curvature;
        const auto next_square = [=](long i) {
            residual[i] -= length * image[i];
            return residual[i] * residual[i];
        };
        const double before = std::exchange(square, reduce_in_lanes(unknowns, next_square, std::plus{}));
        for (long i = 0; i < unknowns; ++i) {
            x[i] += length * direction[i];
            direction[i] = residual[i] + square / before * direction[i];
        }
    }
}

matrix diffusion_matrix() {
    matrix a;
    for (long row = 0; row < unknowns; ++row) {
        for (const long offset : {-side * side, -side, -1L, 0L, 1L, side, side * side}) {
            const long along = offset == 0 ? 0 : row / std::abs(offset) % side + offset / std::abs(offset);
            if (along < 0 || along == side) continue;
            a.columns.push_back(static_cast<std::int32_t>(row + offset));
            a.values.push_back(offset == 0 ? 7 : -1);
        }
        a.starts.push_back(static_cast<std::int32_t>(a.columns.size()));
    }
    return a;
}

}  // namespace

int main() {
    const matrix a = diffusion_matrix();
    const reals right = random_values(unknowns);
    const reals x = zeroed(unknowns);
    const reals work = zeroed(3 * unknowns);
    compare<solve>(
        {.tolerance = 1e-9, .results = {x}}, std::make_tuple(given(n, unknowns), given(entries, a.values.size())),
        [&](auto run) { run(std::span(a.starts), std::span(a.columns), std::span(a.values), right, x); },
        [&] {
            solve_loop(a.starts.data(), a.columns.data(), a.values.data(), right.data(), x.data(), work.data(),
                       work.data() + unknowns, work.data() + 2 * unknowns);
        });
}
