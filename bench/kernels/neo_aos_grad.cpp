// The stress in a neo-Hookean solid. The graph differentiates the energy, and the loop has the closed form.

#include "cofactors.hpp"
#include "kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr long elements = scaled(300'000);

constexpr void piola_stress(in<double, n, 3, 3> deformation, in<double> mu, in<double> lambda,
                            out<double, n, 3, 3> stress) {
    const auto volume = determinant([&](int row, int column) { return deformation(whole, row, column); });
    const auto unit = cast<double>(expand_dims<1>(iota<3>(deformation)) == iota<3>(deformation));
    const auto cauchy_green = matmul(permute<0, 2, 1>(deformation), deformation);
    const auto energy =
        0.5 * mu * (sum<1, 2>(cauchy_green * unit) - 3) - mu * log(volume) + 0.5 * lambda * log(volume) * log(volume);
    stress = grad(sum(energy), deformation);
}

WEFT_ITEM void stress_of(long element, input deformation, double mu, double lambda, output stress) {
    const long first = 9 * element;
    const auto entry = [=](int row, int column) { return deformation[first + 3 * row + column]; };
    const double volume = determinant(entry);
    const double pressure = (lambda * std::log(volume) - mu) / volume;
    for (int row = 0; row < 3; ++row)
        for (int column = 0; column < 3; ++column)
            stress[first + 3 * row + column] = mu * entry(row, column) + pressure * cofactor(entry, row, column);
}

[[gnu::noinline, gnu::flatten]] void piola_stress_loop(input deformation, double mu, double lambda, output stress) {
    for (long element = 0; element < elements; ++element) stress_of(element, deformation, mu, lambda, stress);
}

}  // namespace

int main() {
    const reals deformation = random_values(9 * elements, -0.2, 0.2);
    const reals stress = zeroed(9 * elements);
    for (std::size_t first = 0; first < deformation.size(); first += 9)
        for (std::size_t axis = 0; axis < 3; ++axis) deformation[first + 4 * axis] += 1;
    compare<piola_stress>(
        {.tolerance = 1e-12, .results = {stress}}, std::make_tuple(given(n, elements)),
        [&](auto run) { run(deformation, 1.5, 2.5, stress); },
        [&] { piola_stress_loop(deformation.data(), 1.5, 2.5, stress.data()); }, items<stress_of>{elements});
}
