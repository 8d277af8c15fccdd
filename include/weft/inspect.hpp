#pragma once

// The plan as a listing and as pictures. Each function takes the options of `program`, and a `given` for any dim. A dim
// without one is taken to be 1,000.

#include <weft/weft.hpp>

WEFT_BEGIN_HEADER

#include <weft/inspect/dot.hpp>
#include <weft/inspect/listing.hpp>
#include <weft/inspect/timeline.hpp>

namespace weft::detail::inline WEFT_ISA {

template <auto F, class... Options>
struct inspected {
    static_assert(report<planning<F, Options...>>);
    static_assert(strategy_of<Options...>() != strategy::plain,
                  "weft: reference has no plan to describe: it runs every node alone");

    static constexpr schedule whole = keep<finished<F, Options...>>(schedule::tables{});

    template <class... Dims>
    static account with(given_extent<Dims>... givens) {
        static_assert(((dim_index<whole, Dims> != none) && ...),
                      "weft: given names a dim that the graph does not have");
        return {whole, graph_name<F>.size > 0 ? graph_name<F>.chars : "graph", {{pattern_of(Dims{}), givens.value}...}};
    }
};

}  // namespace weft::detail::inline WEFT_ISA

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
