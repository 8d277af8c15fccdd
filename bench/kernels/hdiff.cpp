// A weather model's horizontal diffusion of fourth order, with limited fluxes.

#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto nx = dim<"nx">;
constexpr auto ny = dim<"ny">;
constexpr auto nz = dim<"nz">;
constexpr long rows = scaled(384);
constexpr long columns = 384;
constexpr long levels = 160;

constexpr auto unless_uphill(auto flux, auto slope) { return where(flux * slope > 0, 0, flux); }

constexpr void diffuse(in<double, nx + 4, ny + 4, nz> field, in<double, nx, ny, nz> coefficient,
                       out<double, nx, ny, nz> result) {
    const auto centre = field(inner, inner);
    const auto laplacian =
        4 * centre - (field(upper, inner) + field(lower, inner) + field(inner, upper) + field(inner, lower));
    const auto flux_x = unless_uphill(laplacian(but_first, inner) - laplacian(but_last, inner),
                                      centre(but_first, inner) - centre(but_last, inner));
    const auto flux_y = unless_uphill(laplacian(inner, but_first) - laplacian(inner, but_last),
                                      centre(inner, but_first) - centre(inner, but_last));
    result = centre(inner, inner) -
             coefficient * (flux_x(but_first) - flux_x(but_last) + flux_y(whole, but_first) - flux_y(whole, but_last));
}

constexpr long row_stride = (columns + 4) * levels;

inline double laplacian_at(const double* point) {
    return 4 * point[0] - (point[row_stride] + point[-row_stride] + point[levels] + point[-levels]);
}

inline double flux_between(const double* from, const double* to) {
    const double flux = laplacian_at(to) - laplacian_at(from);
    return flux * (*to - *from) > 0 ? 0 : flux;
}

[[gnu::noinline, gnu::flatten]] void diffuse_loop(input field, input coefficient, output result) {
    for (long row = 0; row < rows; ++row)
        for (long column = 0; column < columns; ++column) {
            const double* const bottom = field + (row + 2) * row_stride + (column + 2) * levels;
            const long first = (row * columns + column) * levels;
#pragma omp simd
            for (long level = 0; level < levels; ++level) {
                const double* const point = bottom + level;
                const double outflow = flux_between(point, point + row_stride) -
                                       flux_between(point - row_stride, point) + flux_between(point, point + levels) -
                                       flux_between(point - levels, point);
                result[first + level] = *point - coefficient[first + level] * outflow;
            }
        }
}

}  // namespace

int main() {
    const reals field = random_values((rows + 4) * row_stride);
    const reals coefficient = random_values(rows * columns * levels);
    const reals result = zeroed(rows * columns * levels);
    compare<diffuse>(
        {.tolerance = 1e-12, .results = {result}},
        std::make_tuple(given(nx, rows), given(ny, columns), given(nz, levels)),
        [&](auto run) { run(field, coefficient, result); },
        [&] { diffuse_loop(field.data(), coefficient.data(), result.data()); });
}
