#pragma once

#include <weft/expr/indexing.hpp>
#include <weft/expr/pointwise.hpp>
#include <weft/expr/sources.hpp>
#include <weft/expr/views.hpp>

// Longer axes that repeat a tensor, or each of its elements.

namespace weft::detail {

/// Makes an axis `Count` times as long.
template <int Axis, auto Count>
struct lengthen_rule {
    static constexpr ops::along_axis apply(const char* subject, const extent_list& from) {
        ops::along_axis result = ops::axis_rule<Axis>::apply(subject, from);
        result.to.at[result.axis] = from.at[result.axis] * extent_value<Count>;
        return result;
    }
};

/// Repeats a tensor along a new axis at `Position`.
template <int Position, auto Count>
struct new_axis_rule {
    static constexpr ops::mapped apply(const char*, const extent_list& from) {
        ops::mapped result;
        result.from = from;
        for (int a = 0; a <= from.rank; ++a) {
            if (a == Position) result.push(extent_value<Count>, none);
            if (a < from.rank) result.push(from.at[a], a);
        }
        return result;
    }
};

/// Repeats each element of an axis, or all of that axis.
template <int Axis, auto Count, bool EachElement, class X>
constexpr auto repeated_along(const X& x) {
    using rule = inferred<"", lengthen_rule<Axis, Count>, shape_of<X>>;
    if constexpr (extent_value<Count>.is(1)) {
        return bare_t<X>(x);
    } else if constexpr (X::rank < max_rank) {
        using spread = inferred<"", new_axis_rule<rule::result.axis + (EachElement ? 1 : 0), Count>, shape_of<X>>;
        return reshaped_to<shape_t<rule>>(viewed<spread>(x));
    } else {
        // There is no room for the axis of the copies.
        const auto index = iota<to_argument<rule, rule::result.axis>()>(x);
        if constexpr (EachElement) return take<Axis>(x, floor_divide(index, Count));
        else return take<Axis>(x, remainder(index, X::template extent<Axis>));
    }
}

/// The last axis goes first, so that the later copies move long rows.
template <auto Count, auto... Later, class X>
constexpr auto tiled(const X& x) {
    constexpr int axis = -1 - int{sizeof...(Later)};
    if constexpr (X::rank < -axis) return tiled<Count, Later...>(expand_dims<0>(x));
    else if constexpr (sizeof...(Later) == 0) return repeated_along<axis, Count, false>(x);
    else return repeated_along<axis, Count, false>(tiled<Later...>(x));
}

}  // namespace weft::detail

namespace weft {

/// Lays copies of `x` side by side: so many along each of the last axes. Further counts make new leading axes.
template <auto... Counts, detail::tensor_like X>
    requires(sizeof...(Counts) > 0)
constexpr auto tile(X x) {
    using namespace detail;
    const pinned_line pin(x);
    if constexpr (shape_of<X>::known && passes<source_check<"tile", typename X::value_type, Counts...>>)
        return tiled<Counts...>(x);
    else return refused(enter(x));
}

/// Repeats each element `Count` times along an axis.
template <auto Count, int Axis, detail::tensor_like X>
constexpr auto repeat_elements(X x) {
    using namespace detail;
    const pinned_line pin(x);
    if constexpr (passes<inferred<"repeat_elements", ops::axis_rule<Axis>, shape_of<X>>> &&
                  passes<source_check<"repeat_elements", typename X::value_type, Count>>)
        return repeated_along<Axis, Count, true>(x);
    else return refused(enter(x));
}

/// The same for all elements in row-major order, as a vector.
template <auto Count, detail::tensor_like X>
constexpr auto repeat_elements(X x) {
    const detail::pinned_line pin(x);
    return weft::repeat_elements<Count, 0>(detail::flattened(x));
}

}  // namespace weft
