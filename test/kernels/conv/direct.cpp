// Convolution, its transpose and the weights' gradient, called as kernels with geometry that is chosen at run time.

#include <harness/tiny_window.hpp>
#include <kernels/window/images.hpp>
#include <weft/kernels/conv/direct.hpp>
#include <weft/kernels/conv/weight_gradient.hpp>

using namespace weft;
using namespace harness;
using detail::ops::convolution_geometry;

namespace {

constexpr window_tuning usual = detail::window_tuning_of(default_target);
constexpr window_tuning tiny = detail::window_tuning_of({.window = tiny_window});

struct layer {
    std::int64_t batch;
    std::int64_t inputs;  ///< of a group, as are the outputs
    std::int64_t outputs;
    std::array<std::int64_t, 2> plane;
    std::array<std::int64_t, 2> taps;
    std::array<std::int64_t, 2> positions;
    convolution_geometry geometry;
};

/// Compares all three kernels with the definition. `oddity` is planted in each operand.
template <class T>
void check_kernels(const layer& it, std::mt19937& random, bool packed, T oddity = 1,
                   const window_tuning& tuning = usual) {
    const convolution_geometry& geometry = it.geometry;
    const auto make = [&](const quadruple& extents, bool is_result) {
        image_array<T> made(extents, packed ? arrangement::packed : any_arrangement(random, is_result), random);
        if (!is_result) made.plant(oddity, random);
        return made;
    };
    auto x = make({it.batch, it.inputs * geometry.groups, it.plane[0], it.plane[1]}, false);
    auto w = make({it.outputs * geometry.groups, it.inputs, it.taps[0], it.taps[1]}, false);
    auto y = make({it.batch, it.outputs * geometry.groups, it.positions[0], it.positions[1]}, false);
    auto bias = make({1, std::max(x.extents()[1], y.extents()[1]), 1, 1}, false);
    const simd::channel_values<T> biases{bias.operand().data, bias.operand().channels.stride};

    // Calls `f` with the input, the weight and the result of each term. Padding is a zero.
    const auto each_term = [&](image_array<T>& xs, image_array<T>& ws, image_array<T>& ys, const auto& f) {
        for_each_index(ys.extents(), [&](auto image, auto o, auto i, auto j) {
            for_each_index({1, it.inputs, it.taps[0], it.taps[1]}, [&](auto, auto c, auto p, auto q) {
                const auto row = i * geometry.rows.stride + p * geometry.rows.dilation - geometry.rows.before;
                const auto column =
                    j * geometry.columns.stride + q * geometry.columns.dilation - geometry.columns.before;
                T padding = 0;
                const bool inside = row >= 0 && row < it.plane[0] && column >= 0 && column < it.plane[1];
                f(inside ? xs(image, o / it.outputs * it.inputs + c, row, column) : padding, ws(o, c, p, q),
                  ys(image, o, i, j));
            });
        });
    };
    const auto add_bias = [&](image_array<T>& to) {
        for_each_index(to.extents(), [&](auto image, auto c, auto i, auto j) { to(image, c, i, j) += biases[c]; });
    };
    const auto scratch = [](std::int64_t size) { return std::vector<T>(static_cast<std::size_t>(size), NAN); };

    CHECK(make(y.extents(), true)
              .gets_the_same(
                  random() % 2 == 0,
                  [&](const auto& to) {
                      simd::convolve(to, x.operand(), w.operand(), biases, geometry,
                                     scratch(detail::correlator_room<T>::room(it.outputs, false)).data(), tuning);
                  },
                  [&](auto& to) { add_bias(to), each_term(x, w, to, [](T a, T b, T& sum) { sum += a * b; }); }));
    CHECK(make(x.extents(), true)
              .gets_the_same(
                  random() % 2 == 0,
                  [&](const auto& to) {
                      simd::convolve_transposed(to, y.operand(), w.operand(), biases, geometry,
                                                scratch(detail::correlator_room<T>::room(it.inputs, false)).data(),
                                                tuning);
                  },
                  [&](auto& to) { add_bias(to), each_term(to, w, y, [](T& sum, T a, T b) { sum += a * b; }); }));
    CHECK(make(w.extents(), true)
              .gets_the_same(
                  random() % 2 == 0,
                  [&](const auto& to) {
                      simd::find_weight_gradient(to, x.operand(), y.operand(), geometry,
                                                 scratch(detail::weight_gradient_room<T>::room(it.outputs)).data(),
                                                 tuning);
                  },
                  [&](auto& to) { each_term(x, to, y, [](T a, T& sum, T b) { sum += a * b; }); }));
}

/// The positions are free, as they are with any padding after the input.
layer random_layer(std::mt19937& random) {
    const auto up_to = [&](std::int64_t most) { return random() % 50 == 0 ? 0 : between(random, 1, most); };
    const auto slide = [&] {
        return detail::ops::sliding{between(random, 1, 4), between(random, 1, 3), between(random, 0, 4)};
    };
    layer it{up_to(2), up_to(5), up_to(19), {up_to(9), up_to(70)}, {up_to(4), up_to(5)}, {}, {slide(), slide()}};
    it.geometry.groups = between(random, 1, 3);
    it.positions = {up_to(it.plane[0] / it.geometry.rows.stride + 2),
                    up_to(it.plane[1] / it.geometry.columns.stride + 2)};
    return it;
}

}  // namespace

TEST_CASE_TEMPLATE("the kernels follow the definition for any geometry, strides and mode", T, float, double) {
    std::mt19937 random(1);
    for (int trial = 0; trial < 500; ++trial) {
        CAPTURE(trial);
        check_kernels<T>(random_layer(random), random, false);
    }
}

TEST_CASE_TEMPLATE("the kernels follow the definition on a target with tiny tiles", T, float, double) {
    std::mt19937 random(4);
    for (int trial = 0; trial < 200; ++trial) {
        CAPTURE(trial);
        check_kernels<T>(random_layer(random), random, false, trial % 4 == 0 ? INFINITY : 1, tiny);
    }
}

TEST_CASE("a NaN or an infinity reaches only the results that depend on it") {
    std::mt19937 random(2);
    for (int trial = 0; trial < 300; ++trial) {
        CAPTURE(trial);
        check_kernels<float>(random_layer(random), random, false, trial % 2 == 0 ? NAN : INFINITY);
    }
}

TEST_CASE_TEMPLATE("a layer may exceed a tile along every axis", T, float, double) {
    const layer layers[] = {{2, 3, 5, {41, 37}, {3, 3}, {41, 37}, {{1, 1, 1}, {1, 1, 1}}},  // rows
                            {1, 2, 5, {2, 1700}, {1, 5}, {2, 850}, {{}, {2, 1, 2}}},        // columns
                            {1, 131, 135, {4, 5}, {3, 3}, {4, 5}, {{1, 1, 1}, {1, 1, 1}}},  // channels
                            {1, 300, 7, {9, 9}, {1, 1}, {9, 9}, {{}, {}, 2}},               // channels without a halo
                            {1, 2, 5, {1, 400}, {1, 301}, {1, 100}, {}},                    // taps
                            {1, 2, 5, {45, 40}, {37, 23}, {9, 18}, {}},                     // taps on both axes
                            {1, 3, 5, {90, 600}, {3, 3}, {10, 50}, {{1, 40, 3}, {1, 256, 0}}},    // reach
                            {1, 2, 5, {200, 320}, {16, 16}, {12, 20}, {{16, 1, 0}, {16, 1, 0}}},  // phases
                            {2, 1, 1, {30, 33}, {5, 5}, {30, 33}, {{1, 1, 2}, {1, 1, 2}, 6}}};    // depthwise
    std::mt19937 random(3);
    for (const layer& it : layers) {
        CAPTURE(&it - layers);
        check_kernels<T>(it, random, true);
        check_kernels<T>(it, random, false, INFINITY);
    }
}
