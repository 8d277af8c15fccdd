#pragma once

#include <array>
#include <utility>
#include <weft/expr/joins.hpp>
#include <weft/expr/reductions.hpp>
#include <weft/expr/slice.hpp>
#include <weft/expr/sources.hpp>
#include <weft/expr/trees.hpp>
#include <weft/expr/views.hpp>

// A new axis from tensors of one shape, and back. These are `concat` and slices, and fuse like them.

namespace weft::detail {

template <class First, class... Others>
constexpr auto leading_shape() {
    if constexpr (!First::is_literal) return typename First::shape{};
    else return leading_shape<Others...>();
}

template <int Axis, class... Typed>
struct stack_check {
    using element = mixed_t<decltype(leading_element<Typed...>()), Typed...>;
    using shape = decltype(leading_shape<Typed...>());
    static constexpr fault problem =
        first_fault(check_mixed_element<element, Typed>("stack")...,
                    (Typed::is_literal ? fault{} : ops::check_same("stack", Typed::shape::value, shape::value))...,
                    inferred<"stack", ops::expand_dims_rule<Axis>, shape>::problem);
};

template <int Axis>
struct unstack_rule {
    static constexpr ops::along_axis apply(const char* subject, const extent_list& from) {
        ops::along_axis result = ops::axis_rule<Axis>::apply(subject, from);
        if (!result.problem && !from.at[result.axis].is_static())
            result.problem = ops::axis_fault(subject, reason::needs_static_extent, result.axis, from);
        return result;
    }
};

}  // namespace weft::detail

namespace weft {

/// Joins tensors of one shape along a new axis, which is axis `Axis` of the result. A literal fills that shape.
template <int Axis, class... Parts>
    requires detail::operands<Parts...>
constexpr auto stack(Parts... parts) {
    using namespace detail;
    using check = stack_check<Axis, typed_t<Parts>...>;
    tracer& t = enter(parts...);
    const pinned_line pin(t);
    if constexpr (passes<check>)
        // A braced list fixes the order, so that every compiler numbers the nodes alike.
        return std::apply([](const auto&... each) { return concat<Axis>(each...); },
                          std::array{expand_dims<Axis>(
                              broadcast_to<typename check::shape>(as_tensor<typename check::element>(t, parts)))...});
    else return refused(t);
}

/// The same for the members of a `std::array` or a `std::tuple`.
template <int Axis, detail::has_branches Parts>
constexpr auto stack(const Parts& parts, detail::source_line line = detail::source_line::current()) {
    const detail::pinned_line pin(detail::enter_at(line, detail::first_leaf(parts)));
    return detail::with_branches(parts, [](const auto&... each) { return weft::stack<Axis>(each...); });
}

/// A `std::array` of the slices along an axis of static extent.
template <int Axis = 0, detail::tensor_like X>
constexpr auto unstack(X x) {
    using namespace detail;
    const pinned_line pin(x);
    if constexpr (passes<inferred<"unstack", unstack_rule<Axis>, shape_of<X>>>) {
        using part = decltype(bare<typename X::value_type>(shape_t<reduction_rule<"unstack", drop_dims_t, X, Axis>>{}));
        std::array<part, std::size_t{X::template extent<Axis>}> parts;
        for (std::size_t i = 0; i != parts.size(); ++i) parts[i] = weft::slice<Axis>(std::as_const(x), i);
        return parts;
    } else {
        return std::array{refused(enter(x))};
    }
}

}  // namespace weft
