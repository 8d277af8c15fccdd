// All shortest paths, by Floyd and Warshall.

#include "../kernels/kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr long side = 500;

constexpr void relax(var<double, n, n> distance) {
    update(distance, scan<0>(distance, iota<n>(distance), [](auto d, auto k) {
                         return std::pair{minimum(d, expand_dims<1>(d(whole, k)) + d(k)), std::tuple{}};
                     }).first);
}

[[gnu::noinline]] void relax_loop(double* distance) {
    for (long k = 0; k < side; ++k) {
        for (long row = 0; row < side * side; row += side) {
            const double first_leg = distance[row + k];
            WEFT_INDEPENDENT_ITERATIONS
            for (long j = 0; j < side; ++j)
                distance[row + j] = std::min(distance[row + j], first_leg + distance[k * side + j]);
        }
    }
}

}  // namespace

int main() {
    const reals distance = random_values(side * side);
    compare<relax>(
        {.tolerance = 1e-14, .state = {distance}}, std::make_tuple(given(n, side)), [&](auto run) { run(distance); },
        [&] { relax_loop(distance.data()); });
}
