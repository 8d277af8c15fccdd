// Steps of an acoustic wave with a stencil of eighth order, on arrays in Fortran's order.

#include "../kernels/kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr long side = 136;
constexpr long cells = side * side * side;
constexpr double weights[5] = {-205.0 / 24, 1.6, -0.2, 8.0 / 315, -1.0 / 560};
constexpr auto middle = range<4, -4>;

template <int Reach>
constexpr auto shell(auto u) {
    constexpr auto low = range<4 - Reach, -4 - Reach>;
    constexpr auto high = range<4 + Reach, n - 4 + Reach>;
    return weights[Reach] * (u(low, middle, middle) + u(high, middle, middle) + u(middle, low, middle) +
                             u(middle, high, middle) + u(middle, middle, low) + u(middle, middle, high));
}

constexpr void leap(in<double, n, n, n, col_major> speed, in<double, n, n, n, col_major> u,
                    var<double, n, n, n, col_major> other) {
    const auto core = [](auto field) { return field(middle, middle, middle); };
    const auto curvature = weights[0] * core(u) + shell<1>(u) + shell<2>(u) + shell<3>(u) + shell<4>(u);
    update(other(middle, middle, middle), 2 * core(u) - core(other) + core(speed) * curvature);
}

[[gnu::noinline]] void leap_loop(input speed, input u, output other) {
    constexpr long plane = side * side;
    for (long z = 4; z < side - 4; ++z)
        for (long y = 4; y < side - 4; ++y)
            for (long at = z * plane + y * side + 4; at < z * plane + (y + 1) * side - 4; ++at) {
                double curvature = weights[0] * u[at];
                for (long r = 1; r <= 4; ++r)
                    curvature += weights[r] * (u[at - r] + u[at + r] + u[at - r * side] + u[at + r * side] +
                                               u[at - r * plane] + u[at + r * plane]);
                other[at] = 2 * u[at] - other[at] + speed[at] * curvature;
            }
}

}  // namespace

int main() {
    const reals speed = random_values(cells, 0.05, 0.1), u = random_values(cells), other = random_values(cells);
    compare<leap>(
        {.tolerance = 1e-12, .state = {other}}, std::make_tuple(given(n, side)),
        [&](auto run) { run(speed, u, other); }, [&] { leap_loop(speed.data(), u.data(), other.data()); });
}
