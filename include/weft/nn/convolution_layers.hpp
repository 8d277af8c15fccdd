#pragma once

#include <weft/expr/params.hpp>
#include <weft/nn/convolution.hpp>
#include <weft/nn/settings.hpp>

// Convolutions whose weights are "weight" and "bias" of a store.
namespace weft::detail {

template <fixed_string Subject, int Rank, bool Transposed, std::int64_t Outputs, nn::per_axis Kernel, int Groups,
          class X, class Convolve>
constexpr auto convolution_layer(const params& p, const X& x, bool has_bias, const Convolve& convolve) {
    using T = typename X::value_type;
    const pinned_line pin(x);
    constexpr std::int64_t inputs = static_extent<1, X>;
    constexpr int groups = greater_of(Groups, 1);
    constexpr bool divides = inputs > 0 && inputs % groups == 0 && Outputs % groups == 0;
    if constexpr (passes<layer_check<Subject, "[batch, channels, ...] of its rank, in whole groups", typed_t<X>, Rank,
                                     Rank, divides>>) {
        constexpr std::int64_t first = Transposed ? inputs : Outputs;
        constexpr std::int64_t second = (Transposed ? Outputs : inputs) / groups;
        const init::rule start = init::fan_in(second * Kernel.columns * (Rank == 4 ? Kernel.rows : 1));
        const auto weight = [&] {
            if constexpr (Rank == 4) return p.get<T, first, second, Kernel.rows, Kernel.columns>("weight", start);
            else return p.get<T, first, second, Kernel.columns>("weight", start);
        }();
        using result_type = bare_t<decltype(convolve(x, weight))>;
        if constexpr (result_type::shape_type::known)
            if (has_bias) return result_type(convolve(x, weight, p.get<T, Outputs>("bias", start)));
        return result_type(convolve(x, weight));
    } else {
        return refused(enter(x));
    }
}

}  // namespace weft::detail

#define WEFT_CONVOLUTION_LAYER(function, Rank, Transposed) \
    template <std::int64_t Outputs, per_axis Kernel, conv Options = conv{}, detail::tensor_like X> \
    constexpr auto function(params p, X x, bool has_bias = true) { \
        return detail::convolution_layer<#function, Rank, Transposed, Outputs, Kernel, Options.groups>( \
            p, x, has_bias, [](auto... operands) { return function<Options>(operands...); }); \
    }

namespace weft::nn {

// Each has `Outputs` channels and a window of `Kernel` taps: `conv2d<16, 3, conv{.padding = 1}>(p / "conv", x)`.
WEFT_CONVOLUTION_LAYER(conv1d, 3, false)
WEFT_CONVOLUTION_LAYER(conv2d, 4, false)
WEFT_CONVOLUTION_LAYER(conv_transpose1d, 3, true)
WEFT_CONVOLUTION_LAYER(conv_transpose2d, 4, true)

}  // namespace weft::nn

#undef WEFT_CONVOLUTION_LAYER
