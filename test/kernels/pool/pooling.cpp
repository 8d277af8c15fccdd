#include <harness/agree.hpp>
#include <kernels/window/images.hpp>
#include <weft/check.hpp>
#include <weft/nn/pooling.hpp>

using namespace weft;
using namespace harness;
using detail::ops::pooling_axis;
using detail::ops::pooling_geometry;

namespace {

/// One window, by the definition.
struct plain_window {
    std::vector<quadruple> taps;  ///< those on the input
    std::int64_t counted = 0;

    plain_window(const pooling_geometry& geometry, const quadruple& extents, const quadruple& at) {
        const pooling_axis& down = geometry.rows;
        const pooling_axis& across = geometry.columns;
        for_each_index({1, 1, down.taps, across.taps}, [&](auto, auto, auto p, auto q) {
            const std::int64_t i = at[2] * down.stride + p * down.dilation - down.before;
            const std::int64_t j = at[3] * across.stride + q * across.dilation - across.before;
            if (i >= 0 && i < extents[2] && j >= 0 && j < extents[3]) taps.push_back({at[0], at[1], i, j});
            if (i < extents[2] + down.after && j < extents[3] + across.after) ++counted;
        });
        if (!geometry.counts_padding) counted = std::ssize(taps);
    }

    /// There is a tap.
    template <class T>
    quadruple maximum(image_array<T>& x) const {
        quadruple best = taps[0];
        for (const quadruple& tap : taps)
            if (x[tap] > x[best] || std::isnan(x[tap])) best = tap;
        return best;
    }
};

/// Compares all five kernels with the definition. Small integers make many ties.
template <class T>
void check_kernels(pooling_geometry geometry, const quadruple& extents, bool rounds_up, std::mt19937& random) {
    const auto positions = [&](const pooling_axis& along, std::int64_t extent) -> std::int64_t {
        const std::int64_t slack = extent + along.before + along.after - (along.taps - 1) * along.dilation - 1;
        if (slack < 0) return 0;
        const std::int64_t count = (slack + (rounds_up ? along.stride - 1 : 0)) / along.stride + 1;
        return (count - 1) * along.stride >= extent + along.before ? count - 1 : count;
    };
    const quadruple pooled{extents[0], extents[1], positions(geometry.rows, extents[2]),
                           positions(geometry.columns, extents[3])};
    const auto make = [&](const quadruple& shape, bool is_result) {
        image_array<T> made(shape, any_arrangement(random, is_result), random);
        for (const float oddity : {NAN, NAN, INFINITY, -INFINITY})
            if (!is_result && random() % 2 == 0) made.plant(oddity, random);
        return made;
    };
    auto x = make(extents, false);
    auto values = make(extents, false);
    auto y = make(pooled, false);
    const auto agrees = [&](const quadruple& shape, const auto& kernel, const auto& for_window) {
        const auto plain = [&](image_array<T>& to) {
            for_each_index(pooled, [&](auto... at) {
                for_window(to, plain_window(geometry, extents, {at...}), quadruple{at...});
            });
        };
        return make(shape, true).gets_the_same(random() % 2 == 0, kernel, plain, static_cast<T>(1e-5));
    };

    CHECK(agrees(
        pooled, [&](const auto& to) { simd::pool_maxima(to, x.operand(), geometry); },
        [&](auto& to, const plain_window& it, const quadruple& at) {
            to[at] += it.taps.empty() ? -INFINITY : x[it.maximum(x)];
        }));
    CHECK(agrees(
        extents, [&](const auto& to) { simd::scatter_to_maxima(to, x.operand(), y.operand(), geometry); },
        [&](auto& to, const plain_window& it, const quadruple& at) {
            if (!it.taps.empty()) to[it.maximum(x)] += y[at];
        }));
    CHECK(agrees(
        pooled, [&](const auto& to) { simd::gather_from_maxima(to, x.operand(), values.operand(), geometry); },
        [&](auto& to, const plain_window& it, const quadruple& at) {
            if (!it.taps.empty()) to[at] += values[it.maximum(x)];
        }));
    if (geometry.rows.dilation > 1 || geometry.columns.dilation > 1) return;
    CHECK(agrees(
        pooled, [&](const auto& to) { simd::pool_averages(to, x.operand(), geometry); },
        [&](auto& to, const plain_window& it, const quadruple& at) {
            T total = 0;
            for (const quadruple& tap : it.taps) total += x[tap];
            to[at] += total / static_cast<T>(it.counted);
        }));
    CHECK(agrees(
        extents, [&](const auto& to) { simd::spread_averages(to, y.operand(), geometry); },
        [&](auto& to, const plain_window& it, const quadruple& at) {
            for (const quadruple& tap : it.taps) to[tap] += y[at] / static_cast<T>(it.counted);
        }));
}

quadruple random_extents(std::mt19937& random) {
    return {random() % 30 == 0 ? 0 : between(random, 1, 3), between(random, 1, 7), between(random, 0, 9),
            between(random, 0, random() % 2 == 0 ? 9 : 75)};
}

}  // namespace

TEST_CASE_TEMPLATE("the kernels follow the definition for any window, strides and mode", T, float, double) {
    std::mt19937 random(1);
    const auto any_axis = [&] {
        const std::int64_t taps = between(random, 1, 4);
        return pooling_axis{{between(random, 1, 4), random() % 4 == 0 ? 3 : 1, between(random, 0, taps - 1)},
                            taps,
                            between(random, 0, taps - 1)};
    };
    for (int trial = 0; trial < 600; ++trial) {
        CAPTURE(trial);
        check_kernels<T>({any_axis(), any_axis(), trial % 2 == 0}, random_extents(random), trial % 3 == 0, random);
    }
}

TEST_CASE_TEMPLATE("so they do for pairs that abut, with or without elements left over", T, float, double) {
    std::mt19937 random(2);
    for (int trial = 0; trial < 600; ++trial) {
        CAPTURE(trial);
        const std::int64_t rows = 1 + trial % 2;
        check_kernels<T>({{{rows}, rows}, {{2}, 2}}, random_extents(random), trial % 5 == 0, random);
    }
}

namespace {

constexpr nn::pool overlapping{.kernel = {3, 2}, .stride = {2, 1}, .padding = {1, 0}};

using picture = tensor<double, n, 2, 5, 4>;
using pooled = tensor<double, n, 2, 3, 3>;

static_assert(std::is_same_v<decltype(nn::max_pool2d<overlapping>(picture{})), pooled>);
static_assert(std::is_same_v<decltype(nn::max_pool2d<2>(tensor<float, 0, 1, n, 7>{})), tensor<float, 0, 1, n / 2, 3>>);
static_assert(std::is_same_v<decltype(nn::avg_pool2d<2>(picture{})), tensor<double, n, 2, 2, 2>>);

// Rounding up adds no window that would start in the padding.
static_assert(decltype(nn::max_pool1d<nn::pool{.kernel = 2, .padding = 1, .ceil_mode = true}>(
                  tensor<float, 1, 1, 5>{}))::extent<2> == 3);

template <nn::pool Options>
std::string complaint() {
    return detail::pooling_check<"avg_pool2d", Options, 4, true, picture>::problem.words.chars;
}

constexpr void sequences(in<float, 1, 1, m> x, out<float, 1, 1, m / 2> greatest, out<float, 1, 1, m / 3> thirds,
                         out<float, 1, 1, (m + 1) / 2> rounded, out<float, 1, 1, m> trailing) {
    greatest = nn::max_pool1d<2>(x);
    thirds = nn::avg_pool1d<3>(x);
    rounded = nn::avg_pool1d<nn::pool{.kernel = 2, .ceil_mode = true}>(x);
    trailing = nn::avg_pool1d<nn::pool{
        .kernel = 2, .stride = 1, .padding = 1, .padding_after = 0, .count_include_pad = false}>(x);
}

template <template <auto, class> class Operation, class Result, class... Operands>
std::string verdict() {
    constexpr pooling_geometry geometry = detail::pooling_rule<overlapping, 4, false>::geometry;
    return check_operation<Operands...>(op<Operation<geometry, typename Result::shape_type>>, {}, given(n, 2))
        .message();
}

}  // namespace

TEST_CASE("sequences of any length are pooled, unless the window does not fit") {
    poisoned<sequences> run;
    floats greatest = nans(2);
    floats thirds = nans(1);
    floats rounded = nans(3);
    floats trailing = nans(5);
    run(floats{4, 2, -3, -1, 8}, greatest, thirds, rounded, trailing);
    CHECK(greatest == floats{4, -1});
    CHECK(thirds == floats{1});
    CHECK(rounded == floats{3, -2, 8});
    CHECK(trailing == floats{4, 3, -0.5, -2, 3.5});

    greatest.resize(1), thirds.resize(0), rounded.resize(1), trailing.resize(2);
    CHECK(run.try_run(floats{1, 2}, greatest, thirds, rounded, trailing).message().find("does not fit") !=
          std::string::npos);
}

TEST_CASE("a window that does not fit is named with the input's shape") {
    CHECK(complaint<overlapping>() == "");
    CHECK(complaint<nn::pool{.kernel = 5}>() == "weft: avg_pool2d: the slice does not fit: [n, 2, 5, 4] by [5, 5]");
    CHECK(complaint<nn::pool{.kernel = 2, .padding = 2}>().ends_with("by [2, 2] padded by 2"));
    CHECK(complaint<nn::pool{.kernel = 2, .dilation = 2}>().ends_with("only max pooling has dilation"));
}

TEST_CASE("each operation of the family keeps its modes, and has the right derivative") {
    CHECK(verdict<detail::max_pool_op, pooled, picture>() == "");
    CHECK(verdict<detail::scatter_maxima_op, picture, picture, pooled>() == "");
    CHECK(verdict<detail::gather_maxima_op, pooled, picture, picture>() == "");
    CHECK(verdict<detail::avg_pool_op, pooled, picture>() == "");
    CHECK(verdict<detail::spread_averages_op, picture, pooled>() == "");
}
