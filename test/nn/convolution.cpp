#include <harness/agree.hpp>
#include <nn/images.hpp>
#include <weft/check.hpp>
#include <weft/nn/convolution.hpp>

using namespace weft;
using namespace harness;
using detail::ops::convolution_geometry;

namespace {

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
void check_kernels(const layer& it, std::mt19937& random, bool packed, T oddity = 1) {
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
                                     scratch(simd::correlator<T>::room(it.outputs, false)).data());
                  },
                  [&](auto& to) { add_bias(to), each_term(x, w, to, [](T a, T b, T& sum) { sum += a * b; }); }));
    CHECK(make(x.extents(), true)
              .gets_the_same(
                  random() % 2 == 0,
                  [&](const auto& to) {
                      simd::convolve_transposed(to, y.operand(), w.operand(), biases, geometry,
                                                scratch(simd::correlator<T>::room(it.inputs, false)).data());
                  },
                  [&](auto& to) { add_bias(to), each_term(to, w, y, [](T& sum, T a, T b) { sum += a * b; }); }));
    CHECK(make(w.extents(), true)
              .gets_the_same(
                  random() % 2 == 0,
                  [&](const auto& to) {
                      simd::find_weight_gradient(to, x.operand(), y.operand(), geometry,
                                                 scratch(simd::weight_gradient<T>::room(it.outputs)).data());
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

namespace {

constexpr nn::conv awkward_options{.stride = {2, 1}, .padding = {1, 0}, .dilation = {1, 2}, .groups = 2};
constexpr nn::conv causal{.padding = 4, .padding_after = 0, .dilation = 2};

using picture = tensor<double, n, 4, 5, 6>;
using filters = tensor<double, 6, 2, 3, 2>;
using response = tensor<double, n, 6, 3, 4>;

template <class Result, auto... Extents>
constexpr bool has_extents = std::is_same_v<typename Result::shape_type, detail::extents<normal_form<Extents>...>>;

static_assert(has_extents<decltype(nn::conv2d<awkward_options>(picture{}, filters{})), n, 6, 3, 4>);
static_assert(has_extents<decltype(nn::conv_transpose2d<awkward_options>(response{}, filters{})), n, 4, 5, 6>);
static_assert(has_extents<decltype(nn::conv1d<causal>(tensor<float, 0, 1, m>{}, tensor<float, 8, 1, 3>{})), 0, 8, m>);
static_assert(has_extents<decltype(nn::conv1d<nn::conv{.stride = 2, .padding = 1}>(tensor<float, 1, 1, m>{},
                                                                                   tensor<float, 8, 1, 3>{})),
                          1, 8, (m + 1) / 2>);

template <nn::conv Options, class... Operands>
std::string complaint() {
    return detail::convolution_check<"conv1d", Options, 3, false, Operands...>::problem.words.chars;
}

constexpr void stream(in<float, 1, 1, m> x, in<float, 1, 1, 3> w, in<float, 1> b, out<float, 1, 1, m - 2> valid,
                      out<float, 1, 1, m> delayed, out<float, 1, 1, 2 * m> stretched) {
    valid = nn::conv1d(x, w, b);
    delayed = nn::conv1d<causal>(x, w);
    stretched = nn::conv_transpose1d<nn::conv{.stride = 2, .padding = 1, .output_padding = 1}>(x, w, b);
}
static_assert(plan<stream>.kernels == 3);

template <template <auto, class> class Operation, class Result>
constexpr auto awkward_op =
    op<Operation<detail::convolution_rule<awkward_options, 4, false>::geometry, typename Result::shape_type>>;

constexpr void only_by_weight(in<double, n, 4, 5, 6> x, in<double, 6, 2, 3, 2> w, in<double, n, 6, 3, 4> gradient,
                              acc<double, 6, 2, 3, 2> total) {
    total += std::get<1>(awkward_op<detail::convolution_op, response>.derivative(gradient, x, w));
}
static_assert(plan<only_by_weight>.kernels == 1);

}  // namespace

TEST_CASE("sequences of any length are convolved, unless the kernel does not fit") {
    poisoned<stream> run;
    const floats w{1, 10, 100};
    const floats b{0.5};
    floats valid = nans(3);
    floats delayed = nans(5);
    floats stretched = nans(10);
    run(floats{1, 2, 3, 4, 5}, w, b, valid, delayed, stretched);
    CHECK(valid == floats{321.5, 432.5, 543.5});
    CHECK(delayed == floats{100, 200, 310, 420, 531});
    CHECK(stretched == floats{10.5, 102.5, 20.5, 203.5, 30.5, 304.5, 40.5, 405.5, 50.5, 500.5});

    valid.resize(0), delayed.resize(2), stretched.resize(4);
    CHECK(run.try_run(floats{1, 2}, w, b, valid, delayed, stretched).message().find("does not fit") !=
          std::string::npos);
}

TEST_CASE("operands that do not fit are named with their shapes") {
    using x = tensor<float, n, 4, 9>;
    using w = tensor<float, 5, 4, 3>;
    CHECK(complaint<nn::conv{}, x, w, tensor<float, 5>>() == "");
    CHECK(complaint<nn::conv{}, tensor<float, 4, 9>, w>() ==
          "weft: conv1d: the shapes differ: [4, 9] by [5, 4, 3] need rank 3");
    CHECK(complaint<nn::conv{}, x, tensor<float, 5, 2, 3>>() ==
          "weft: conv1d: the inner extents differ: [n, 4, 9] by [5, 2, 3]");
    CHECK(complaint<nn::conv{.groups = 2}, x, tensor<float, 5, 2, 3>>().ends_with("by [5, 2, 3] in 2 groups"));
    CHECK(complaint<nn::conv{.dilation = 5}, x, w>().ends_with("does not fit: [n, 4, 9] by [5, 4, 3]"));
    CHECK(complaint<nn::conv{}, x, w, tensor<float, 4>>().ends_with("[5, 4, 3] and the bias [4]"));
    CHECK(complaint<nn::conv{}, x, tensor<double, 5, 4, 3>>().ends_with("float and double"));
    CHECK(complaint<nn::conv{.stride = 0}, x, w>().ends_with("must be at least 1"));
    CHECK(complaint<nn::conv{.padding = {2, 0}}, x, w>().ends_with("each option is one integer"));
}

TEST_CASE("a transposed convolution refuses an input that its padding would more than consume") {
    constexpr auto cropped = [](in<float, 1, 1, m> x, in<float, 1, 1, 1> w, out<float> y) {
        y = sum(nn::conv_transpose1d<nn::conv{.padding = 1}>(x, w));
    };
    poisoned<cropped> run;
    float total = NAN;
    run(floats{1, 2, 3}, floats{5}, total);
    CHECK(total == 10);
    CHECK(!run.try_run(floats{1}, floats{5}, total).ok());
}

TEST_CASE("each operation of the family keeps its modes, and has the right derivative") {
    CHECK(check_operation<picture, filters, tensor<double, 6>>(awkward_op<detail::convolution_op, response>, {},
                                                               given(n, 2))
              .message() == "");
    CHECK(check_operation<response, filters, tensor<double, 4>>(awkward_op<detail::transposed_convolution_op, picture>,
                                                                {}, given(n, 2))
              .message() == "");
    CHECK(check_operation<picture, response>(awkward_op<detail::weight_gradient_op, filters>, {}, given(n, 2))
              .message() == "");
}
