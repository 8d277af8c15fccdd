#pragma once

#include <weft/nn/channels_last.hpp>
#include <weft/ops/user_call.hpp>

#if !defined(__CUDACC__)
#include <weft/kernels/window/channels_last.hpp>
#endif

// The operations that channels_last.hpp puts in the place of convolutions and poolings.

namespace weft::detail::simd::inline WEFT_ISA {
/// A .cu file can plan these operations, but not run them.
template <class T>
struct channels_last_kernels;
}  // namespace weft::detail::simd::inline WEFT_ISA

namespace weft::detail {

template <class T, std::int64_t Groups>
struct pack_filters_op {
    static constexpr const char* name = "pack_filters";
    static constexpr bool shares_work = true;

    static void run(auto packed, auto weight, auto scale, auto bias, filter_method method, teamwork<> work) {
        simd::channels_last_kernels<T>::pack(packed.data(mode::write{}), weight, scale, bias, method, Groups, work);
    }
};

struct channels_last_op {
    using modes = mode_list<mode::write, mode::add_to>;
    static constexpr bool shares_work = true;
};

template <class T, auto Geometry>
struct packed_convolution_op : channels_last_op {
    static constexpr const char* name = "conv_channels_last";

    static void run(auto y, auto x, auto packed, auto weight, auto scale, filter_method method, teamwork<T> work) {
        simd::channels_last_kernels<T>::convolve(y, x, packed.data(), weight, scale, method, Geometry, work);
    }
};

template <class T, auto Geometry, bool Averages>
struct channel_pooling_op : channels_last_op {
    static constexpr const char* name = Averages ? "avg_pool_channels_last" : "max_pool_channels_last";

    static void run(auto y, auto x, teamwork<> work) {
        simd::channels_last_kernels<T>::template pool<Averages>(y, x, Geometry, work);
    }
};

/// The unit axes of a slot as those of images. A sequence has one row.
template <class Slot>
inline constexpr unsigned unit_image_axes =
    Slot::rank == 4 ? Slot::unit_axes : (Slot::unit_axes & 3) | 4 | (Slot::unit_axes & 4) << 1;

template <class Slot, unsigned Units = unit_image_axes<Slot>>
using last_slot = ops::tensor_slot<typename Slot::element, 4, (Units & 1) | (Units >> 1 & 6) | (Units & 2) << 2>;

template <auto Geometry, class Y, class X, class Weight, class T = typename Y::element,
          class Row = ops::tensor_slot<T, 1>, class Method = ops::attribute_slot<filter_method>>
inline constexpr window_facts convolution_facts{
    unit_image_axes<Y>,
    unit_image_axes<X>,
    operation_of<ops::user_call<packed_convolution_op<T, Geometry>, ops::slots<last_slot<Y>>, ops::slots<Row>,
                                ops::slots<last_slot<X>, Row, Weight, Row, Method>>>,
    true,
    unit_image_axes<Weight>,
    operation_of<ops::user_call<pack_filters_op<T, Geometry.groups>, ops::slots<Row>, ops::slots<>,
                                ops::slots<Weight, Row, Row, Method>>>,
    Geometry};

template <auto Geometry, bool Averages, class Y, class X>
inline constexpr window_facts pooling_facts{
    unit_image_axes<Y>, unit_image_axes<X>,
    operation_of<ops::user_call<channel_pooling_op<typename Y::element, Geometry, Averages>, ops::slots<last_slot<Y>>,
                                ops::slots<>, ops::slots<last_slot<X>>>>};

template <auto Geometry>
struct refinable_convolution : ops::refinable {
    template <class Y, class X, class Weight, class... Bias>
    static constexpr void describe(kernel_traits& traits) {
        traits.is_window = true, traits.refine = put_channels_last;
        traits.window = &convolution_facts<Geometry, Y, X, Weight>;
    }
};

template <auto Geometry, bool Averages>
struct refinable_pooling : ops::refinable {
    template <class Y, class X>
    static constexpr void describe(kernel_traits& traits) {
        traits.is_window = true, traits.refine = put_channels_last;
        traits.window = &pooling_facts<Geometry, Averages, Y, X>;
    }
};

}  // namespace weft::detail
