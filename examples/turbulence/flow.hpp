#pragma once

#include <complex>
#include <weft/fft.hpp>

// Incompressible flow in a periodic square of side 2 pi, by the pseudo-spectral method. The state is the vorticity w:
//
//   dw/dt + u dw/dx + v dw/dy = nu laplace(w),   with u = dpsi/dy, v = -dpsi/dx and laplace(psi) = -w

namespace turbulence {

using namespace weft;
using namespace std::complex_literals;

inline constexpr auto n = dim<"n">;

using field = tensor<double, n, n>;
using spectrum = tensor<std::complex<double>, n, n / 2 + 1>;

constexpr field on_grid(spectrum f) { return fft::irfft<n, 0, 1>(f); }

constexpr spectrum tendency(spectrum w, tensor<double> nu) {
    const auto kx = fft::rfftfreq<double, n>(w) * n;
    const auto ky = expand_dims<1>(fft::fftfreq<double, n>(w) * n);
    const auto k2 = kx * kx + ky * ky;
    const auto psi = w / maximum(k2, 1);
    const auto advection =
        on_grid(1i * ky * psi) * on_grid(1i * kx * w) - on_grid(1i * kx * psi) * on_grid(1i * ky * w);
    const auto is_resolved = 3 * maximum(kx, abs(ky)) + 0.5 < n;  // Orszag's rule keeps aliases out
    return where(is_resolved, -fft::rfft<0, 1>(advection), 0) - nu * k2 * w;
}

/// So many steps of the classical Runge-Kutta method.
constexpr void advance(in<double> nu, in<double> dt, in<std::int32_t> steps, var<double, n, n> vorticity) {
    const auto step = [&](spectrum w) {
        const spectrum first = tendency(w, nu);
        const spectrum second = tendency(w + dt / 2 * first, nu);
        const spectrum third = tendency(w + dt / 2 * second, nu);
        return w + dt / 6 * (first + 2 * (second + third) + tendency(w + dt * third, nu));
    };
    update(vorticity, on_grid(repeat(steps, fft::rfft<0, 1>(vorticity), step)));
}

/// Turns noise into eddies with about 10 waves to a side, and a root-mean-square vorticity of 4.
constexpr void stir(var<double, n, n> vorticity) {
    const auto k = n * hypot(fft::rfftfreq<double, n>(vorticity), expand_dims<1>(fft::fftfreq<double, n>(vorticity)));
    const field eddies = on_grid(fft::rfft<0, 1>(vorticity) * (k * k * exp(-k * k / 100)));
    update(vorticity, 4 * eddies / sqrt(mean(eddies * eddies)));
}

}  // namespace turbulence
