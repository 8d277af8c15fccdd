#pragma once

#include <utility>
#include <weft/expr/joins.hpp>
#include <weft/expr/reductions.hpp>
#include <weft/expr/sources.hpp>

// Which frequency lies where in a spectrum.

namespace weft::detail {

template <class T, auto Extent, class Cycles, class Spacing>
constexpr auto frequencies(const Cycles& cycles, const Spacing& spacing) {
    if constexpr (passes<domain_check<"fft::fftfreq", ops::domain::floating, typed<T, extents<>>>>)
        return cast<T>(cycles) / (full_like(zeros<T>(cycles), Extent) * spacing);
    else return refused(enter(cycles));
}

/// Rolls the axes in the mask `Axes`, from `Axis` on, by half their extents: up, or else down.
template <bool Up, unsigned Axes, int Axis, class X>
constexpr auto rolled_by_half(const X& x) {
    if constexpr (Axis == X::rank) {
        return bare_t<X>(x);
    } else if constexpr ((Axes >> Axis & 1) == 0) {
        return rolled_by_half<Up, Axes, Axis + 1>(x);
    } else {
        constexpr auto length = X::template extent<Axis>;
        return rolled_by_half<Up, Axes, Axis + 1>(roll<Axis, normal_form<(length + (Up ? 0 : 1)) / 2>>(x));
    }
}

template <fixed_string Subject, bool Up, int... Axes, class X>
constexpr auto shifted_spectrum(const X& x) {
    using rule = reduction_rule<Subject, drop_dims_t, X, Axes...>;
    const pinned_line pin(x);
    constexpr unsigned axes = rule::result.axes;
    if constexpr (passes<rule>) return rolled_by_half<Up, axes, 0>(x);
    else return refused(enter(x));
}

}  // namespace weft::detail

namespace weft::fft {

/// The frequency of each element of an `fft` of `Extent` samples that lie `spacing` apart. `x` is any value of the
/// graph.
template <class T, auto Extent, detail::operand Spacing = int>
constexpr auto fftfreq(const detail::handle& x, Spacing spacing = 1,
                       detail::source_line line = detail::source_line::current()) {
    const auto k = iota<Extent>(x, line);
    const detail::pinned_line pin(k);
    return detail::frequencies<T, Extent>(where(2 * k < Extent, k, k - Extent), spacing);
}

/// The same for `rfft`.
template <class T, auto Extent, detail::operand Spacing = int>
constexpr auto rfftfreq(const detail::handle& x, Spacing spacing = 1,
                        detail::source_line line = detail::source_line::current()) {
    const auto k = iota<normal_form<Extent / 2 + 1>>(x, line);
    const detail::pinned_line pin(k);
    return detail::frequencies<T, Extent>(k, spacing);
}

/// Moves the frequency 0 to the middle of `Axes`, or of all axes if it is given none.
template <int... Axes, detail::tensor_like X>
constexpr auto fftshift(X x) {
    return detail::shifted_spectrum<"fft::fftshift", true, Axes...>(x);
}

/// The inverse of `fftshift`.
template <int... Axes, detail::tensor_like X>
constexpr auto ifftshift(X x) {
    return detail::shifted_spectrum<"fft::ifftshift", false, Axes...>(x);
}

}  // namespace weft::fft
