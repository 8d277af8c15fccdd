#pragma once

#include <weft/kernels/window/nhwc.hpp>

#if !defined(__CUDACC__)
#include <weft/kernels/pool/nhwc_cpu.hpp>
#endif

// The pooling that follows a convolution whose result is in NHWC.

namespace weft::detail::simd::inline WEFT_ISA {
/// A .cu file can plan this operation, but not run it.
template <class T>
struct nhwc_pooling;
}  // namespace weft::detail::simd::inline WEFT_ISA

namespace weft::detail {

template <class T, auto Geometry, bool Averages>
struct nhwc_pooling_op : nhwc_operation {
    static constexpr const char* name = Averages ? "avg_pool_channels_last" : "max_pool_channels_last";

    static void run(auto y, auto x, teamwork<> work) {
        simd::nhwc_pooling<T>::template pool<Averages>(y, x, Geometry, work);
    }
};

}  // namespace weft::detail
