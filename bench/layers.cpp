#include <vector>
#include <weft/weft.hpp>

// The subject of the compile-time rows: a graph of NODES nodes, in residual layers of five.

#if !defined(NODES)
#define NODES 10
#endif

using namespace weft;

constexpr auto n = dim<"n">;

constexpr void layers(in<float, n, 64> x, in<float, 64, 64> w, in<float, 64> bias, out<float, n, 64> y) {
    tensor t = x;
    for (int i = 0; i < NODES / 5; ++i) t = t + 0.5F * tanh(matmul(t, w) + bias);
    y = t;
}

static_assert(plan<layers>.nodes >= NODES);

int main() {
    const std::vector<float> x(640);
    std::vector<float> y(640);
    return program<layers>().try_run(x, std::vector<float>(4096), std::vector<float>(64), y).ok() ? 0 : 1;
}
