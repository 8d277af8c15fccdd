#include <cstdint>
#include <iostream>
#include <vector>
#include <weft/check.hpp>

// One operation of each kind, and the check of an opaque one.

using namespace weft;

struct softplus_op {
    template <class V>
    WEFT_HOST_DEVICE static V apply(V x) {
        return maximum(x, 0) + log1p(exp(-abs(x)));
    }
};
constexpr auto softplus = op<softplus_op>;

/// Adds up blocks of `Width` neighbours, and scales the sums.
template <int Width>
struct pool_op {
    static constexpr const char* name = "pool";
    using modes = mode_list<mode::write, mode::add_to>;

    template <class T, auto N>
    static tensor<T, N / Width> shape(tensor<T, N>) {
        return {};
    }

    template <class Mode, class T>
    static void run(sink<Mode, T, 1> y, operand<T, 1> x, double scale) {
        y.clear();
        for (std::int64_t i = 0; i < y.size() * Width; ++i) y(i / Width) += static_cast<T>(scale) * x(i);
    }
};
constexpr auto pool = op<pool_op<2>>;

struct windows_op {
    template <class T, auto N>
    static tensor<T, N - 2, 3> shape(tensor<T, N>) {
        return {};
    }
    static constexpr auto view(auto i, auto k) { return i + k; }
};
constexpr auto windows = op<windows_op>;

constexpr auto n = dim<"n">;

constexpr void both(in<float, 2 * n> a, in<float, 2 * n> b, out<float, n> y) {
    auto t = pool(a, 1.0);  // write
    t += pool(b, 0.5);      // add_to, on the same memory
    y = t;
}
static_assert(plan<both>.kernels == 2 && plan<both>.temporaries == 0);

constexpr void peaks(in<float, n> x, out<float, n - 2> y) { y = softplus(max<1>(windows(x))); }
static_assert(plan<peaks>.kernels == 1 && plan<peaks>.temporaries == 0);

int main() {
    const std::vector<float> x{10, 20, 40, 30};
    std::vector<float> sums(2);
    std::vector<float> heights(2);
    program<both>()(x, x, sums);
    program<peaks>()(x, heights);

    const status verdict = check_operation<tensor<float, 37>>([](auto values) { return pool(values, 0.5); });
    if (!verdict.ok()) std::cerr << verdict.message() << '\n';
    return verdict.ok() && sums[1] == 105 && heights[0] == 40 ? 0 : 1;
}
