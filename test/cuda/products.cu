#include <algorithm>
#include <weft/cudnn.hpp>
#include <weft/nn.hpp>

#include "device.hpp"

// Large tiles, convolutions as implicit products, and the choice of cuDNN's engines.

using namespace weft;
using namespace harness;

namespace tiled {

constexpr auto k = dim<"k">;

/// Nothing is thin, a short K is split, and one large tile is enough.
constexpr target_record eager{.device = {.product_blocks = 7,
                                         .least_depth_in_part = 9,
                                         .most_results_in_thin_square = 0,
                                         .least_large_tiles = 1,
                                         .least_depth_in_large_tile = 0}};

constexpr void product(in<float, n, k, any_stride> a, in<float, k, m> b, in<float, m> bias, acc<float, n, m> c) {
    c += relu(matmul(a, b) + bias);
}

/// Its stride and its dilation share a factor along the rows, so some rows of `x` have no tap.
constexpr nn::conv strided{
    .stride = {4, 3}, .padding = {3, 1}, .padding_after = {1, 2}, .dilation = {2, 2}, .groups = 2};

template <class T>
constexpr void images(in<T, n, 6, 9, m, any_stride> x, in<T, 2 * k, 3, 3, 2> w, in<T, 2 * k> bias,
                      in<T, n, 2 * k, 3, m / 3 + 1> by_y, out<T, n, 2 * k, 3, m / 3 + 1> y, acc<T, n, 6, 9, m> by_x,
                      out<T, 2 * k, 3, 3, 2> by_w) {
    y = nn::conv2d<strided>(x, w, bias);
    const auto [dx, dw] = grad(sum(y * by_y), x, w);
    by_x += dx;
    by_w = dw;
}

constexpr void widened(in<float, 2, k, n> x, in<float, k, 70, 2> w, in<float, 70> bias,
                       out<float, 2, 70, 3 * n - 1> y) {
    y = nn::conv_transpose1d<nn::conv{.stride = 3}>(x, w, bias);
}

constexpr void pointwise(in<float, n, k, m, m> x, in<float, 64, k, 1, 1> w, acc<float, n, 64, m, m> y,
                         in<float, n, 64, m, m> by_y, out<float, n, k, m, m> by_x, out<float, 64, k, 1, 1> by_w) {
    y += nn::conv2d(x, w);
    const auto [dx, dw] = grad(sum(nn::conv2d(x, w) * by_y), x, w);
    by_x = dx;
    by_w = dw;
}

constexpr void layer(in<float, n, 64, m, m> x, in<float, 64, 64, 3, 3> w, in<float, n, 64, m, m> by_y,
                     out<float, n, 64, m, m> y, out<float, 64, 64, 3, 3> by_w) {
    y = nn::conv2d<nn::conv{.padding = 1}>(x, w);
    by_w = grad(sum(y * by_y), w);
}

/// Device memory that starts `shift` elements past a multiple of 16 bytes, with terms whose sums depend on their order.
struct shifted {
    device_floats memory;
    std::span<float> all;

    shifted(std::int64_t count, std::size_t shift) : memory(terms(static_cast<std::size_t>(count), shift)) {
        all = std::span(memory.data().get(), memory.size()).subspan(shift);
    }

    static floats terms(std::size_t count, std::size_t shift) {
        floats made(shift);
        for (std::size_t i = 0; i < count; ++i) made.push_back(std::sin(static_cast<float>(i % 1009)));
        return made;
    }

    [[nodiscard]] floats values(cudaStream_t stream = nullptr) const {
        const floats found = on_host(memory, stream);
        return {found.end() - std::ssize(all), found.end()};
    }
};

#if defined(WEFT_EMULATED_DEVICE)
constexpr std::int64_t batch = 2, channels = 5, side = 3;
#else
constexpr std::int64_t batch = 32, channels = 256, side = 28;
#endif

}  // namespace tiled

using namespace tiled;

TEST_CASE("large tiles fill their edges and apply their epilogues") {
    agree_on_device<product, tuned_for<eager>>(
        {{{"n", 128}, {"k", 3}, {"m", 132}}, {{"n", 131}, {"k", 35}, {"m", 197}}, {{"n", 128}, {"k", 0}, {"m", 128}}});
}

TEST_CASE("a product has the same bits in large tiles and in small ones") {
    constexpr std::int64_t rows = 128, depth = 300;
    static constexpr target_record unsplit{.device = {.product_blocks = 1}};
    const shifted a(rows * depth, 0), b(depth * rows, 1), bias(rows, 0), large(rows * rows, 0), small(rows * rows, 0);
    const view left(a.all.data(), {rows, depth}, {1, rows});
    program<product, on_cuda, tuned_for<eager>>()(left, b.all, bias.all, large.all);
    program<product, on_cuda, tuned_for<unsplit>>()(left, b.all, bias.all, small.all);
    CHECK(large.values() == small.values());
}

TEST_CASE("a convolution and its gradients as implicit products agree with the reference") {
    agree_on_device<images<float>, tuned_for<eager>>({{{"n", 2}, {"m", 7}, {"k", 5}},
                                                      {{"n", 3}, {"m", 23}, {"k", 66}},
                                                      {{"n", 1}, {"m", 1}, {"k", 1}},
                                                      {{"n", 0}, {"m", 4}, {"k", 2}},
                                                      {{"n", 1}, {"m", 4}, {"k", 0}}});
    agree_on_device<images<double>, tuned_for<eager>>({{{"n", 4}, {"m", 11}, {"k", 7}}});
}

TEST_CASE("a transposed convolution gives its bias to the elements that no tap reaches") {
    agree_on_device<widened>(
        {{{"n", 40}, {"k", 3}}, {{"n", 5}, {"k", 130}}, {{"n", 1}, {"k", 2}}, {{"n", 9}, {"k", 0}}});
}

TEST_CASE("padding is no term of a convolution, so it turns no infinity into NaN") {
    const device_floats x(64 * 9, 1), w(64 * 64 * 9, INFINITY), by_y(x.size(), INFINITY);
    device_floats y(x.size()), by_w(w.size());
    program<layer, on_cuda>()(given(n, 1), given(m, 3), x, w, by_y, y, by_w);
    CHECK((on_host(y) == floats(y.size(), INFINITY)));
    CHECK((on_host(by_w) == floats(by_w.size(), INFINITY)));
}

TEST_CASE("through cuDNN the bits do not depend on where the tensors lie, and after reserve a call can be captured") {
    constexpr std::int64_t xs = batch * channels * side * side, ys = batch * 64 * side * side, ws = 64 * channels;
    program<pointwise, on_cuda, with_cudnn> run;
    run.reserve(given(n, batch), given(k, channels), given(m, side));
    const own_stream stream;
    std::vector<floats> first;
    for (const std::size_t shift : {0U, 1U, 2U, 4U}) {
        const shifted x(xs, shift), w(ws, shift), y(ys, shift), by_y(ys, shift), by_x(xs, shift), by_w(ws, shift);
        REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
        const auto call = [&] {
            run(stream.it, given(n, batch), given(m, side), x.all, w.all, y.all, by_y.all, by_x.all, by_w.all);
        };
        if (shift == 0) call();
        else own_graph(stream.it, call).launch(stream.it);
        const std::vector<floats> found{y.values(stream.it), by_x.values(stream.it), by_w.values(stream.it)};
        if (shift == 0) first = found;
        else CHECK((found == first));
    }
    agree_on_device<pointwise, with_cudnn>({{{"n", 2}, {"k", 5}, {"m", 3}}});
}

#if defined(WEFT_EMULATED_DEVICE)
TEST_CASE("cuDNN's engines transform their operands only if the options allow that") {
    const shifted x(64, 0), w(64 * 64 * 9, 0), y(64, 0), by_w(64 * 64 * 9, 0);
    const auto calls_of = [&](auto run) {
        emulated::device.library_calls.clear();
        run(given(n, 1), given(m, 1), x.all, w.all, x.all, y.all, by_w.all);
        std::ranges::sort(emulated::device.library_calls);
        return std::exchange(emulated::device.library_calls, {});
    };
    using names = std::vector<std::string>;
    CHECK(calls_of(program<layer, on_cuda, with_cudnn>()) == names{"forward winograd", "to weights winograd"});
    CHECK(calls_of(program<layer, on_cuda, with_cudnn, without<gain::winograd>>()) == names{"forward", "to weights"});
}

TEST_CASE("the gradient by weights of one tap is an implicit product, even with cuDNN") {
    const shifted x(1, 0), w(64, 0), y(64, 0), by_x(1, 0), by_w(64, 0);
    emulated::device.library_calls.clear();
    program<pointwise, on_cuda, with_cudnn>()(given(n, 1), given(m, 1), x.all, w.all, y.all, w.all, by_x.all, by_w.all);
    CHECK(emulated::device.library_calls.size() == 2);
    CHECK(std::ranges::count(emulated::device.library_calls, "to weights winograd") == 0);
}

TEST_CASE("at real sizes, products and convolutions have a block for each tile, and those fill a device") {
    constexpr std::size_t count = 4096 * 4096;
    void* memory = nullptr;
    REQUIRE(cudaMalloc(&memory, 4 * count * sizeof(float)) == cudaSuccess);
    const auto part = [&](std::size_t number, std::size_t size) {
        return std::span(static_cast<float*>(memory) + number * count, size);
    };
    const auto grids_of = [](auto run, auto... arguments) {
        emulated::device.grids.clear();
        run(arguments...);
        run.synchronize();
        std::ranges::sort(emulated::device.grids);
        return emulated::device.grids;
    };
    constexpr std::size_t pixels = 32 * 56 * 56, weights = 64 * 64 * 9;
    emulated::device.runs_kernels = false;
    CHECK(grids_of(program<product, on_cuda>(), view(part(0, count).data(), {4096, 4096}, {4096, 1}), part(1, count),
                   part(0, 4096), part(2, count)) == std::vector<unsigned>{32 * 32});
    // The nine squares of the weights' gradient each split K, and another kernel adds the parts.
    CHECK(grids_of(program<layer, on_cuda>(), given(n, 32), given(m, 56), part(0, 64 * pixels), part(1, weights),
                   part(0, 64 * pixels), part(2, 64 * pixels),
                   part(3, weights)) == std::vector<unsigned>{weights / 256, 9 * 56, pixels / 64});
    emulated::device.runs_kernels = true;
    CHECK(cudaFree(memory) == cudaSuccess);
}
#endif
