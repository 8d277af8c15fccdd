#include <vector>
#include <weft/weft.hpp>

// A .cu file can define and plan a graph, and run its reference, without xsimd and without a GPU.

using namespace weft;

constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;

constexpr void layer(in<float, n, m> x, var<float, m, m> w, out<float, (n + 1) / 2, m> y) {
    y = softmax<1>(matmul(x(range<0, to_end, 2>), w));
    update(w, 0.5F * w);
}

static_assert(plan<layer>.kernels <= 3 && plan<layer>.temporaries == 0);
static_assert(plan<layer>.workspace_bytes(given(n, 8), given(m, 4)) < 10'000);

int main() {
    std::vector<float> w(4, 2);
    std::vector<float> y(4);
    program<layer, reference>()(std::vector<float>(6, 1), w, y);
    return y[3] == 0.5F && w[0] == 1 ? 0 : 1;
}
