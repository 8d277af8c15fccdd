#pragma once

#include <weft/kernels/conv/facts.hpp>
#include <weft/kernels/conv/packed_filters.hpp>

#if !defined(__CUDACC__)
#include <weft/kernels/conv/prepacked_cpu.hpp>
#endif

// The two operations that prepacking.hpp puts in the place of a convolution.

namespace weft::detail::simd::inline WEFT_ISA {
/// A .cu file can plan these operations, but not run them.
template <class T>
struct prepacked_filtering;
}  // namespace weft::detail::simd::inline WEFT_ISA

namespace weft::detail {

template <class T, std::int64_t Groups>
struct pack_filters_op {
    static constexpr const char* name = "pack_filters";
    static constexpr bool shares_work = true;

    static void run(auto packed, auto weight, auto scale, auto bias, filter_method method, teamwork<> work) {
        simd::prepacked_filtering<T>::pack(packed.data(mode::write{}), weight, scale, bias, method, Groups, work);
    }
};

template <class T, auto Geometry>
struct prepacked_convolution_op : nhwc_operation {
    static constexpr const char* name = "conv_channels_last";

    static void run(auto y, auto x, auto packed, auto weight, auto scale, filter_method method, teamwork<T> work) {
        simd::prepacked_filtering<T>::convolve(y, x, packed.data(), weight, scale, method, Geometry, work);
    }
};

/// Of a convolution with these slots.
template <auto Geometry, class Y, class X, class Weight>
constexpr convolution_facts prepacking_facts() {
    using T = typename Y::element;
    using row = ops::tensor_slot<T, 1>;
    using method = ops::attribute_slot<filter_method>;
    using packing = ops::user_call<pack_filters_op<T, Geometry.groups>, ops::slots<row>, ops::slots<>,
                                   ops::slots<Weight, row, row, method>>;
    return {.geometry = Geometry,
            .can_prepack = true,
            .packing = operation_of<packing>,
            .prepacked =
                nhwc_form_of<prepacked_convolution_op<T, Geometry>, Y, X, ops::slots<row>, row, Weight, row, method>(),
            .weight_units = unit_image_axes<Weight>};
}

}  // namespace weft::detail
