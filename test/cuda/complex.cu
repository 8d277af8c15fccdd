#include <complex>

#include "device.hpp"

// Complex numbers against the reference.

using namespace weft;
using namespace harness;

namespace waves {

using cf = std::complex<float>;
using cd = std::complex<double>;

constexpr void mixed(in<cf, n, m> a, in<cf, m, n, col_major> b, var<cf, n, n> v, out<cf, m> sums) {
    update(v, v / (1 + conj(v) * v) + matmul(a, b));
    sums = sum<0>(exp(a));
}

constexpr void scaled(in<cd> factor, in<float> shift, var<cd, n> v) { update(v, v * factor + cast<double>(shift)); }

}  // namespace waves

TEST_CASE("complex formulas, sums and products run on the device") { agree_on_device<waves::mixed>(); }

TEST_CASE("a complex number travels with the launch") {
    using waves::cd;
    const std::vector<double> parts{1, 2, 3, -4};
    thrust::device_vector<double> memory(parts);
    program<waves::scaled, on_cuda> run;
    run(cudaStream_t{}, cd(0, 2), 0.5F, std::span(reinterpret_cast<cd*>(memory.data().get()), 2));
    CHECK(on_host(memory) == std::vector{-3.5, 2.0, 8.5, 6.0});
}
