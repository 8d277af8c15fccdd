#include <vector>
#include <weft/weft.hpp>
using namespace weft;

constexpr auto n = dim<"n">;  // an extent that is known only at run time

constexpr void adam(in<float, n> g, var<float, n> w, var<float, n> m, var<float, n> v) {
    auto m1 = update(m, 0.9f * m + 0.1f * g);
    auto v1 = update(v, 0.999f * v + 0.001f * g * g);
    update(w, w - 1e-3f * m1 / (sqrt(v1) + 1e-8f));
}

static_assert(plan<adam>.kernels == 1 && plan<adam>.temporaries == 0);

int main() {
    std::vector<float> g(1000, 1.f), w(1000), m(1000), v(1000);
    program<adam> step;
    step(g, w, m, v);  // one SIMD loop over the caller's memory
    return w[0] < 0 ? 0 : 1;
}
