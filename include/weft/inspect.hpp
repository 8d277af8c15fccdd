#pragma once

// The plan as a listing and as pictures. Each function takes the options of `program`, and a `given` for any dim. A dim
// without one is taken to be 1,000. `describe(run)` and the rest of `debug::timed` come with it.

#include <weft/weft.hpp>

WEFT_BEGIN_HEADER

#include <weft/inspect/dot.hpp>
#include <weft/inspect/inspected.hpp>
#include <weft/inspect/listing.hpp>
#include <weft/inspect/timeline.hpp>

// The SIMD kernels, which this times, do not compile with nvcc.
#if !defined(__CUDACC__)
#include <weft/inspect/timed.hpp>
#endif

namespace weft::inline WEFT_ISA {

/// What one call moves and computes, by the plan's own counts.
struct cost {
    double bytes;  ///< each element that a kernel reads or writes counts once
    double flops;  ///< each floating operation counts once, whatever it costs
};

/// The totals of `describe`, as numbers.
template <auto F, class... Options, class... Dims>
cost cost_of(detail::given_extent<Dims>... givens) {
    const detail::account all = detail::inspected<F, Options...>::with(givens...);
    return {all.total(&detail::kernel_account::bytes), all.total(&detail::kernel_account::flops)};
}

/// Each kernel with its lines, its operations, its stores and its costs, and the reason for each temporary and copy.
template <auto F, class... Options, class... Dims>
std::string describe(detail::given_extent<Dims>... givens) {
    return detail::listing(detail::inspected<F, Options...>::with(givens...),
                           detail::tuning_of<Options...>().for_device)
        .text();
}

/// The graph for Graphviz, with kernels and regions as clusters.
template <auto F, class... Options, class... Dims>
std::string describe_dot(detail::given_extent<Dims>... givens) {
    return detail::dot_writer(detail::inspected<F, Options...>::with(givens...)).text();
}

/// An SVG image of the temporaries in the workspace, kernel by kernel.
template <auto F, class... Options, class... Dims>
std::string describe_svg(detail::given_extent<Dims>... givens) {
    return detail::timeline(detail::inspected<F, Options...>::with(givens...)).text();
}

}  // namespace weft::inline WEFT_ISA

WEFT_END_HEADER
