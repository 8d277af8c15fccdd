#pragma once

#include <weft/expr/indexing.hpp>
#include <weft/expr/matmul.hpp>
#include <weft/expr/params.hpp>
#include <weft/expr/pointwise.hpp>
#include <weft/expr/views.hpp>
#include <weft/nn/settings.hpp>

namespace weft::nn {

/// As a layer's last argument: it has no bias.
inline constexpr bool no_bias = false;

/// `x @ transpose(weight) + bias` along the last axis. Its weights are "weight", [Outputs, inputs], and "bias".
template <std::int64_t Outputs, detail::tensor_like X>
constexpr auto linear(params p, X x, bool has_bias = true) {
    using namespace detail;
    using T = typename X::value_type;
    const pinned_line pin(x);
    constexpr std::int64_t inputs = static_extent<-1, X>;
    if constexpr (passes<layer_check<"linear", "[..., a static number of inputs]", typed_t<X>, 1, max_rank,
                                     (inputs > 0)>>) {
        tensor y = matmul(x, transpose(p.get<T, Outputs, inputs>("weight", init::fan_in(inputs))));
        if (has_bias) y += p.get<T, Outputs>("bias", init::fan_in(inputs));
        return y;
    } else {
        return refused(enter(x));
    }
}

/// The rows of "weight", [Count, Width], at `indices`.
template <std::int64_t Count, std::int64_t Width, class T = float, detail::tensor_like Indices>
constexpr auto embedding(params p, Indices indices) {
    const detail::pinned_line pin(indices);
    return take<0>(p.get<T, Count, Width>("weight", init::normal(0, 1)), indices);
}

}  // namespace weft::nn
