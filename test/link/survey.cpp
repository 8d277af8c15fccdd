#include <weft/export.hpp>
#include <weft/nn.hpp>
#include <weft/npy.hpp>

#if defined(WEFT_WITH_FILES)
#include <weft/io.hpp>
#endif

// Reaches as many paths of a call as it can, so that check.py sees their weak symbols. It is compiled and never run.
// It has no unnamed namespace, which would make them local.

using namespace weft;

inline constexpr auto n = dim<"n">;

struct pool {
    [[nodiscard]] int concurrency() const { return 2; }
    void run(int count, task work) const {
        for (int i = 0; i < count; ++i) work(i);
    }
};

struct reversed {
    static tensor<float, 4> shape(tensor<float, 4>);
    static void run(auto y, auto x) {
        for (int i = 0; i < 4; ++i) y(i) = x(3 - i);
    }
};

constexpr void small(in<float, 3> x, in<bool, 3> mask, out<float, 3> y) { y = where(mask, x * 0.1f + x, x); }

/// Products, a scatter, random numbers, long sums, and state that a bad index must leave alone.
constexpr void train(params p, in<std::int64_t, n> rows, acc<float> total) {
    const auto loss = mean(nn::dropout(p, nn::linear<4>(p / "fc", nn::embedding<8, 4>(p / "table", rows)), 0.5));
    total += loss;
    nn::sgd(nn::gradients(p, loss), 0.1);
}

/// Work on weights alone, windows, a scan and a user's kernel.
constexpr void infer(params p, in<float, n, 2, 6, 6> x, out<float, 4> y) {
    const auto rows = reshape<n, 4>(nn::max_pool2d<4>(nn::conv2d<4, 3>(p, x)));
    const auto turn = [](auto carry, auto row) { return std::pair(carry + row, carry); };
    y = op<reversed>(scan<0>(sum<0>(rows), rows, turn).first);
}

/// A skewed tile loop with a circular buffer.
constexpr void smooth(var<float, n, n> u) {
    tensor t = u;
    for (int i = 0; i < 2; ++i) t(range<1, -1>, range<1, -1>) = t(range<2>, range<2>) + t(range<0, -2>, range<2>);
    update(u, t);
}

WEFT_EXPORT(smooth, smooth, u);
WEFT_EXPORT(small, small, x, mask, y);
WEFT_EXPORT(train, (with_executor<train, pool>), p, rows, total);
WEFT_EXPORT_STORE(model);

float survey(weights& store, std::span<std::byte> memory, const std::filesystem::path& file) {
    const npy_array<float> images = load_npy<float>(file);
    float y[4] = {};
    program<infer> borrowing(memory, exclusive);
    program<infer> run = std::move(borrowing);
    run.initialize(store, 1, new_weights("bias"));
    run.reserve(given(n, 2));
    weights copy = store;
    run(copy, images, y);
    program<infer, reference>()(store, images, y);
    store.set("y", y, {4});
    save_npy(y, file);
    return store.get<float>("y")[0];
}
