#pragma once

#include <weft/expr/composites.hpp>
#include <weft/expr/slice.hpp>
#include <weft/expr/sources.hpp>
#include <weft/nn/linear.hpp>
#include <weft/nn/random.hpp>

namespace weft::detail {

struct no_mask_t {};
struct causal_t {};

template <class T>
concept attention_mask = tensor_like<T> || std::same_as<T, no_mask_t> || std::same_as<T, causal_t>;

/// `x` with its last `Dropped` axes replaced by `Extents`.
template <int Dropped, auto... Extents, class X>
constexpr auto reshape_end(const X& x) {
    if constexpr (!X::shape_type::known) return x;
    else
        return [&]<int... Axes>(std::integer_sequence<int, Axes...>) {
            return reshape<X::template extent<Axes>..., Extents...>(x);
        }(std::make_integer_sequence<int, greater_of(X::rank - Dropped, 0)>{});
}

/// How much each query attends to each key. `Allows` is what true means in a mask of bool. A query
/// that may attend to nothing gets zeros.
template <bool Allows, class Query, class Key, class Mask>
constexpr auto attention_weights(const Query& query, const Key& key, const Mask& mask) {
    using T = typename Query::value_type;
    const auto scores = matmul(query, matrix_transpose(key)) * rsqrt(cast<T>(extent_of<-1>(query)));
    constexpr double never = -__builtin_inf();
    const auto unless_blind = [&](const auto& masked) {
        return where(maximum_of_any<"attention", -1>(masked) != never, softmax<-1>(masked), 0);
    };
    if constexpr (std::is_same_v<Mask, no_mask_t>) return softmax<-1>(scores);
    else if constexpr (std::is_same_v<Mask, causal_t>)
        return softmax<-1>(
            where(iota<Key::template extent<-2>>(key) <= expand_dims<1>(iota<Query::template extent<-2>>(query)),
                  scores, never));
    else if constexpr (!std::is_same_v<typename Mask::value_type, bool>) return unless_blind(scores + mask);
    else if constexpr (Allows) return unless_blind(where(mask, scores, never));
    else return unless_blind(where(mask, never, scores));
}

}  // namespace weft::detail

namespace weft::nn {

/// As a mask: each query attends to every key.
inline constexpr detail::no_mask_t no_mask{};

/// As a mask: query `i` attends to the keys up to `i`.
inline constexpr detail::causal_t causal{};

/// `softmax(query @ transpose(key) / sqrt(width)) @ value` over the last two axes. A floating mask is added to the
/// scores. One of bool is true where a query may attend.
template <detail::tensor_like Query, detail::tensor_like Key, detail::tensor_like Value,
          detail::attention_mask Mask = detail::no_mask_t>
constexpr auto scaled_dot_product_attention(Query query, Key key, Value value, Mask mask = {}) {
    using namespace detail;
    const pinned_line pin(query);
    if constexpr (passes<
                      layer_check<"attention", "[..., length, width]", typed_t<Query>, 2, max_rank, (Key::rank >= 2)>>)
        return matmul(attention_weights<true>(query, key, mask), value);
    else return refused(enter(query));
}

/// Attention with `Heads` heads on [length, width] or [batch, length, width]. Its weights are "in_proj_weight",
/// "in_proj_bias", "out_proj.weight" and "out_proj.bias". The mask is broadcast to [batch, heads, queries, keys]. As in
/// PyTorch's module, one of bool is true where a query may not attend. `dropout_rate` applies to the attention weights.
template <std::int64_t Heads, detail::tensor_like Query, detail::tensor_like Key, detail::tensor_like Value,
          detail::attention_mask Mask = detail::no_mask_t>
constexpr auto multi_head_attention(params p, Query query, Key key, Value value, Mask mask = {},
                                    double dropout_rate = 0) {
    using namespace detail;
    using T = typename Query::value_type;
    const pinned_line pin(query);
    constexpr std::int64_t width = static_extent<-1, Query>;
    constexpr bool divides = Heads > 0 && width > 0 && width % greater_of<std::int64_t>(Heads, 1) == 0;
    if constexpr (passes<layer_check<"multi_head_attention", "[..., length, a static multiple of the heads]",
                                     typed_t<Query>, 2, 3, divides>>) {
        constexpr double xavier = 1.224744871391589;  // sqrt(1.5), which gives Xavier's bound for this shape
        const auto weight = p.get<T, 3 * width, width>("in_proj_weight", init::fan_in(width, xavier));
        const auto bias = p.get<T, 3 * width>("in_proj_bias");
        const auto heads_of = [&](const auto& x, auto part) {
            return moveaxis<-3, -2>(
                reshape_end<1, Heads, width / Heads>(matmul(x, transpose(weight(part))) + bias(part)));
        };
        const auto queries = heads_of(query, range<0, width>);
        const auto keys = heads_of(key, range<width, 2 * width>);
        const auto values = heads_of(value, range<2 * width>);
        const auto mixed = matmul(dropout(p, attention_weights<false>(queries, keys, mask), dropout_rate), values);
        const auto joined = linear<width>(p / "out_proj", reshape_end<2, width>(moveaxis<-3, -2>(mixed)), no_bias);
        return joined + (p / "out_proj").get<T, width>("bias");
    } else {
        return refused(enter(query));
    }
}

}  // namespace weft::nn
