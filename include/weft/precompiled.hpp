#pragma once

// What the CMake target `weft::precompiled` builds once: these headers, and the instances of templates that no graph
// changes. Where WEFT_PRECOMPILED is defined, a file leaves those instances to the library. Any that is not listed is
// compiled where it is used, as it is without the library.
//
// Each list is one object file of the library (tools/cmake/precompiled.cmake), so a program links only those that it
// calls. `INSTANCE` is `template` there, and `extern template` here.

#include <weft/nn.hpp>

#define WEFT_BINDING_INSTANCES(INSTANCE) \
    INSTANCE bool binding::check<>(std::uint64_t, bool (binding::*)(bool)); \
    INSTANCE workspace_layout binding::layout<>(int) const; \
    INSTANCE bool binding::place_temporaries<>(address, std::int64_t);

#define WEFT_REFERENCE_INSTANCES(INSTANCE) INSTANCE void plain::interpret<>(frame&, const plain::node_function*);

#define WEFT_DRIVER(INSTANCE, ...) INSTANCE void __VA_ARGS__(const simd::context&, const step&);

#define WEFT_INDEXED_DRIVERS(INSTANCE, T) \
    WEFT_DRIVER(INSTANCE, simd::run_cumsum<T>) \
    WEFT_DRIVER(INSTANCE, simd::run_indexed<T, write_mode>) \
    WEFT_DRIVER(INSTANCE, simd::run_indexed<T, in_place_mode>) \
    WEFT_DRIVER(INSTANCE, simd::run_indexed<T, add_to_mode>)

#define WEFT_LOOP_INSTANCES(INSTANCE) \
    WEFT_DRIVER(INSTANCE, simd::run_pointwise<false>) \
    WEFT_DRIVER(INSTANCE, simd::run_pointwise<true>) \
    WEFT_DRIVER(INSTANCE, simd::run_bordered<>) \
    WEFT_DRIVER(INSTANCE, simd::run_iterated<>) \
    WEFT_DRIVER(INSTANCE, simd::run_reduction<>) \
    WEFT_DRIVER(INSTANCE, simd::run_index_check<>) \
    WEFT_INDEXED_DRIVERS(INSTANCE, float) \
    WEFT_INDEXED_DRIVERS(INSTANCE, double) \
    INSTANCE void simd::copy_plane<>(int, const simd::plane&, const simd::plane&, std::int64_t, std::int64_t, \
                                     const simd::plane_batch&); \
    INSTANCE class simd::scatter_sum<float>; \
    INSTANCE class simd::executor<0>; \
    INSTANCE class simd::executor<simd::feature::loops>; \
    INSTANCE class simd::tile_loop<false>; \
    INSTANCE class simd::tile_loop<true>; \
    INSTANCE class simd::in_parallel<>;

#define WEFT_FLOAT_GEMM_INSTANCES(INSTANCE) WEFT_DRIVER(INSTANCE, simd::run_product<float>)
#define WEFT_DOUBLE_GEMM_INSTANCES(INSTANCE) WEFT_DRIVER(INSTANCE, simd::run_product<double>)

// For a function with a long signature, which is not overloaded.
#define WEFT_KERNEL(INSTANCE, name) INSTANCE decltype(simd::name<float>) simd::name<float>;

#define WEFT_WINDOW_INSTANCES(INSTANCE) \
    WEFT_KERNEL(INSTANCE, convolve) \
    WEFT_KERNEL(INSTANCE, convolve_transposed) \
    WEFT_KERNEL(INSTANCE, find_weight_gradient) \
    WEFT_KERNEL(INSTANCE, pool_maxima) \
    WEFT_KERNEL(INSTANCE, scatter_to_maxima) \
    WEFT_KERNEL(INSTANCE, pool_averages) \
    WEFT_KERNEL(INSTANCE, spread_averages)

#define WEFT_PREPACKED_INSTANCES(INSTANCE) \
    WEFT_KERNEL(INSTANCE, pack_directly) \
    WEFT_KERNEL(INSTANCE, pack_winograd) \
    WEFT_KERNEL(INSTANCE, pack_depthwise) \
    WEFT_KERNEL(INSTANCE, convolve_depthwise) \
    INSTANCE class simd::direct_convolution<float>; \
    INSTANCE class simd::winograd_convolution<float>;

#if defined(WEFT_PRECOMPILED) && !defined(__CUDACC__)
namespace weft::detail {

WEFT_BINDING_INSTANCES(extern template)
WEFT_REFERENCE_INSTANCES(extern template)
WEFT_LOOP_INSTANCES(extern template)
WEFT_FLOAT_GEMM_INSTANCES(extern template)
WEFT_DOUBLE_GEMM_INSTANCES(extern template)
WEFT_WINDOW_INSTANCES(extern template)
WEFT_PREPACKED_INSTANCES(extern template)

// Planning any graph instantiates the planner's templates. Planning this one leaves them in the precompiled header.
constexpr void sample_graph(in<float, dim<"n">, 2> x, var<float, 2, 2> w, out<float, 2> y) {
    y = weft::sum<0>(weft::tanh(weft::matmul(x, w)) + x);
    weft::update(w, w - 0.5F * w / weft::sqrt(w));
}
static_assert(weft::plan<sample_graph>.kernels > 0);

}  // namespace weft::detail
#endif
