#include <vector>
#include <weft/extend.hpp>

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

constexpr target_record small_caches{.caches = {.l2 = 64 << 10}};
static_assert(small_caches.tiling.tile_bytes == 32 << 10 && small_caches.window.tile_bytes == 8 << 10);
static_assert(plan<layer, tuned_for<small_caches>>.kernels == plan<layer>.kernels);

struct squared_op {
    template <class V>
    WEFT_HOST_DEVICE static V apply(V x) {
        return x * x;
    }
};

struct doubled_op {
    using modes = mode_list<mode::write, mode::add_to>;

    template <auto N>
    static tensor<float, N> shape(tensor<float, N>) {
        return {};
    }
    static void run(auto y, operand<float, 1> x) {
        for (std::int64_t i = 0; i < x.size(); ++i) y(i) = 2 * x(i);
    }
};

constexpr void own(in<float, n> x, acc<float, n> y) { y += op<doubled_op>(op<squared_op>(x)); }

static_assert(plan<own>.kernels == 2 && graph_of<own>[2].is(op<squared_op>));

/// So many parts of one tensor are found through an index of their bounds.
constexpr void windows(var<float, 200> x) {
    tensor y = x;
    [&]<int... Is>(std::integer_sequence<int, Is...>) {
        ((y(range<3 * Is, 4 * Is + 2>) += 1), ...);
    }(std::make_integer_sequence<int, 40>{});
    update(x, y);
}

static_assert(plan<windows>.kernels > 0);

constexpr void solver(in<std::int32_t, n + 1> starts, in<std::int32_t, m> columns, in<float, m> values,
                      var<float, n> x) {
    const auto halved =
        vmap([](auto item) { return while_loop(item, [](auto v) { return v > 1; }, [](auto v) { return v / 2; }); });
    const auto rows = sparse::matmul(starts, columns, values, x) + segment_sum(values, starts);
    const auto running = [](auto sum, auto row) { return std::pair{sum + row, sum + row}; };
    update(x, scan<0>(0.0F, halved(rows), running, backwards).second);
}

int main() {
    std::vector<float> x{1, 2};
    program<solver, reference>()(std::vector{0, 1, 2}, std::vector{1, 0}, std::vector<float>{1, 4}, x);
    if (x != std::vector<float>{1.75F, 1}) return 1;
    std::vector<float> total{1};
    program<own, reference>()(std::vector<float>{3}, total);
    std::vector<float> w(4, 2);
    std::vector<float> y(4);
    program<layer, reference>()(std::vector<float>(6, 1), w, y);
    return y[3] == 0.5F && w[0] == 1 && total[0] == 19 ? 0 : 1;
}
