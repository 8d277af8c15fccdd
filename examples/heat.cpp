#include <vector>
#include <weft/weft.hpp>
using namespace weft;

constexpr auto n = dim<"n">;  // an extent that is known only at run time

/// One step of the heat equation, inside a frame of boundary values. range<1, -1> is NumPy's 1:-1.
constexpr void heat(in<double, n + 2, n + 2> u, in<double> rate, out<double, n, n> next) {
    constexpr auto i = range<1, -1>;
    next = u(i, i) + rate * (u(range<0, -2>, i) + u(range<2>, i) + u(i, range<0, -2>) + u(i, range<2>) - 4 * u(i, i));
}

static_assert(plan<heat>.kernels == 1 && plan<heat>.temporaries == 0);

int main() {
    std::vector<double> u(10404), next(10000);  // 102 x 102 and 100 x 100
    u[1] = 8;
    program<heat> step;
    step(u, 0.25, next);  // one SIMD loop over the caller's memory
    return next[0] == 2 ? 0 : 1;
}
