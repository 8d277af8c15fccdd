#pragma once

#include <limits>
#include <weft/derive/steering.hpp>
#include <weft/expr/marks.hpp>
#include <weft/expr/params.hpp>
#include <weft/expr/sources.hpp>
#include <weft/expr/statistics.hpp>
#include <weft/expr/views.hpp>
#include <weft/nn/settings.hpp>

namespace weft::detail {

/// A tensor of the channels, with an axis of extent 1 for each that follows the channels' in a tensor of rank `Rank`.
template <int Rank, class X>
constexpr auto along_channels(const X& x) {
    if constexpr (X::rank + 1 >= Rank) return bare_t<X>(x);
    else return along_channels<Rank>(expand_dims<-1>(x));
}

/// The sum over every axis but the channels'.
template <class X, int... Later>
constexpr auto sum_by_channel(const X& x, std::integer_sequence<int, Later...>) {
    if constexpr (sizeof...(Later) == 0) return sum<0>(x);
    else return sum<0>(sum<(Later + 2)...>(x));
}

/// The means, which are 0 in an empty batch, and the number of terms in each.
template <class X>
constexpr auto mean_by_channel(const X& x) {
    using T = typename X::value_type;
    tracer& t = *x.graph;
    const extent_list& all = shape_of<X>::value;
    term count = t.term_of(all.at[0]);
    for (int a = 2; a < all.rank; ++a) count = t.multiply(count, t.term_of(all.at[a]));
    const auto divisor = plain_result<T>(extents<>{}, t, t.convert(t.scalar(count), type_of<T>));
    return std::pair{sum_by_channel(x, std::make_integer_sequence<int, X::rank - 2>{}) / maximum(divisor, 1), divisor};
}

/// The batch's mean and variance, the inverse of its deviation, and the batch less its mean.
template <class X, class Epsilon>
constexpr auto batch_statistics(const X& x, const Epsilon& epsilon) {
    const auto middle = cast<typename X::value_type>(mean_by_channel(widened(x)).first);
    const auto found =
        moments_of(x - along_channels<X::rank>(middle), [](const auto& terms) { return mean_by_channel(terms).first; });
    return std::tuple{middle, found.variance, rsqrt(found.variance + epsilon),
                      found.deviations - along_channels<X::rank>(found.residual)};
}

/// `x` with a mean of 0 and a variance of 1 along some axes. A constant gives exactly 0.
template <int... Axes, class X>
constexpr auto standardized(const X& x, double epsilon) {
    const auto found = moments_along<Axes...>(x, keep_dims);
    return (found.deviations - found.residual) * rsqrt(found.variance + epsilon);
}

/// Its derivative reads the batch twice, where that of its statements would store it twice more.
inline constexpr auto normalized_batch = with_derivative(
    []<class X>(X x, auto weight, auto bias, auto epsilon) {
        const auto [middle, spread, inverse, centred] = batch_statistics(x, epsilon);
        return centred * along_channels<X::rank>(inverse * weight) + along_channels<X::rank>(bias);
    },
    []<class X>(X gradient, X x, auto weight, auto, auto epsilon) {
        const auto [middle, spread, inverse, centred] = batch_statistics(x, epsilon);
        const auto later = std::make_integer_sequence<int, X::rank - 2>{};
        const auto by_bias = sum_by_channel(gradient, later);
        const auto by_weight = sum_by_channel(gradient * centred, later) * inverse;
        const auto count = maximum(mean_by_channel(x).second, 1);
        const auto by_x = (gradient - along_channels<X::rank>(by_bias / count) -
                           centred * along_channels<X::rank>(by_weight * inverse / count)) *
                          along_channels<X::rank>(inverse * weight);
        return std::tuple{by_x, by_weight, by_bias, zeros_like(epsilon)};
    });

/// Updates a variable to `next` of its value, or of the one that an earlier use of the same layer has given it.
template <class Variable, class Next>
constexpr void update_in_turn(const Variable& variable, const Next& next) {
    tracer& t = *variable.graph;
    const int root = t.update_of(variable.id);
    if (root == none) return void(update(variable, next(variable)));
    const int value = next(tensor_at<Variable>(t, t.g.nodes[t.g.roots[root]].operand[1])).node();
    t.g.roots[root] = t.replace(variable.id, {}, value);
}

/// Moves a running statistic towards `target`. One that decays to 0 would stay subnormal, which is slow.
template <class X, class Momentum>
constexpr auto moved_towards(const auto& old, const X& target, const Momentum& momentum) {
    const auto next = old + momentum * (target - old);
    return where(abs(next) < std::numeric_limits<typename X::value_type>::min(), 0, next);
}

template <std::int64_t Groups, class X, auto Batch, auto Channels, auto... Later>
constexpr auto normalized_groups(const X& x, double epsilon, extents<Batch, Channels, Later...>) {
    const auto groups = reshape<Batch, Groups, Channels / Groups, Later...>(x);
    return [&]<int... Axes>(std::integer_sequence<int, Axes...>) {
        return reshape<Batch, Channels, Later...>(standardized<(Axes + 2)...>(groups, epsilon));
    }(std::make_integer_sequence<int, X::rank - 1>{});
}

}  // namespace weft::detail

namespace weft::nn {

/// The options of `batch_norm`.
struct batch_norm_options {
    double eps = 1e-5;      ///< is added to the variance
    double momentum = 0.1;  ///< the share of a batch in the running statistics
};

/// Normalises each channel of [batch, channels, ...], and applies "weight" and "bias". In `training` it uses the
/// batch's statistics, and updates the variables "running_mean", "running_var" and "num_batches_tracked". Else it uses
/// those.
template <detail::tensor_like X>
constexpr auto batch_norm(params p, X x, bool training, batch_norm_options options = {}) {
    using namespace detail;
    using T = typename X::value_type;
    const pinned_line pin(x);
    constexpr std::int64_t channels = static_extent<1, X>;
    if constexpr (passes<layer_check<"batch_norm", "[batch, a static number of channels, ...]", typed_t<X>, 2, max_rank,
                                     (channels > 0)>>) {
        const auto weight = p.get<T, channels>("weight", init::constant(1));
        const auto bias = p.get<T, channels>("bias");
        const auto running_mean = p.state<T, channels>("running_mean");
        const auto running_var = p.state<T, channels>("running_var", init::constant(1));
        if (!training) {
            const auto scale = weight * rsqrt(running_var + options.eps);
            return bare_t<X>((x - along_channels<X::rank>(running_mean)) * along_channels<X::rank>(scale) +
                             along_channels<X::rank>(bias));
        }
        const auto epsilon = zeros<T>(x) + options.eps;
        const auto statistics = batch_statistics(x, epsilon);
        const auto middle = std::get<0>(statistics);
        const auto spread = std::get<1>(statistics);
        const auto count = mean_by_channel(x).second;
        const auto tracked = p.state<std::int64_t>("num_batches_tracked");
        const auto momentum = minimum(count, 1) * options.momentum;
        update_in_turn(running_mean, [&](auto old) { return moved_towards(old, middle, momentum); });
        update_in_turn(running_var, [&](auto old) {
            return moved_towards(old, spread * (count / maximum(count - 1, 1)), momentum);
        });
        update_in_turn(tracked, [](auto old) { return old + 1; });
        return bare_t<X>(normalized_batch(x, weight, bias, epsilon));
    } else {
        return refused(enter(x));
    }
}

/// Normalises the last axis, and applies "weight" and "bias".
template <detail::tensor_like X>
constexpr auto layer_norm(params p, X x, double eps = 1e-5) {
    using namespace detail;
    using T = typename X::value_type;
    const pinned_line pin(x);
    constexpr std::int64_t width = static_extent<-1, X>;
    if constexpr (passes<layer_check<"layer_norm", "[..., a static width]", typed_t<X>, 1, max_rank, (width > 0)>>) {
        const auto scaled = standardized<-1>(x, eps) * p.get<T, width>("weight", init::constant(1));
        return scaled + p.get<T, width>("bias");
    } else {
        return refused(enter(x));
    }
}

/// Divides by the root of the mean square along the last axis, and applies "weight". `eps` defaults to the type's
/// precision.
template <detail::tensor_like X>
constexpr auto rms_norm(params p, X x, double eps = sizeof(typename X::value_type) == 4 ? 0x1p-23 : 0x1p-52) {
    using namespace detail;
    const pinned_line pin(x);
    constexpr std::int64_t width = static_extent<-1, X>;
    if constexpr (passes<layer_check<"rms_norm", "[..., a static width]", typed_t<X>, 1, max_rank, (width > 0)>>)
        return x * rsqrt(mean<-1>(x * x, keep_dims) + eps) *
               p.get<typename X::value_type, width>("weight", init::constant(1));
    else return refused(enter(x));
}

/// Normalises each of `Groups` groups of channels in each sample of [batch, channels, ...], and applies "weight" and
/// "bias".
template <std::int64_t Groups, detail::tensor_like X>
constexpr auto group_norm(params p, X x, double eps = 1e-5) {
    using namespace detail;
    using T = typename X::value_type;
    const pinned_line pin(x);
    constexpr std::int64_t channels = static_extent<1, X>;
    constexpr bool divides = Groups > 0 && channels > 0 && channels % greater_of<std::int64_t>(Groups, 1) == 0;
    if constexpr (passes<layer_check<"group_norm", "[batch, a static multiple of the groups, ...]", typed_t<X>, 2,
                                     max_rank - 1, divides>>) {
        const auto scaled = normalized_groups<Groups>(x, eps, shape_of<X>{}) *
                            along_channels<X::rank>(p.get<T, channels>("weight", init::constant(1)));
        return scaled + along_channels<X::rank>(p.get<T, channels>("bias"));
    } else {
        return refused(enter(x));
    }
}

}  // namespace weft::nn
