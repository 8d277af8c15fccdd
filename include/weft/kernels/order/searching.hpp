#pragma once

#include <weft/expr/grids.hpp>
#include <weft/expr/reductions.hpp>
#include <weft/kernels/order/sorting.hpp>

// Looks values up in sorted tables.

namespace weft::detail {

template <fixed_string Subject, ops::domain Takes, class Table, class Values>
struct table_check {
    static constexpr fault problem =
        first_fault(domain_check<Subject, Takes, typed_t<Table>>::problem,
                    check_element<typename Table::value_type, Values>(Subject.chars),
                    Table::rank == 1 ? fault{} : operand_fault(Subject.chars, reason::needs_rank_one, types<Table>{}));
};

template <class X, class Xs, class Ys>
struct interp_check {
    using T = typename Xs::value_type;
    static constexpr fault problem = first_fault(
        table_check<"interp", ops::domain::floating, Xs, X>::problem,
        check_element<std::conditional_t<std::is_arithmetic_v<typename Ys::value_type>, T, typename Ys::value_type>,
                      typed_t<Ys>>("interp"),
        ops::check_same("interp", shape_of<Ys>::value, shape_of<Xs>::value),
        shape_of<Xs>::get(0).is(0) ? fault_in("interp", reason::nothing_to_reduce) : fault{});
};

}  // namespace weft::detail

namespace weft {

/// For each of `values`, the position in an ascending vector at which it could be inserted: before its equals, or with
/// `"right"` behind them. NaN is greater than any number.
template <detail::fixed_string Side = "left", detail::tensor_like Table, detail::operand Values>
constexpr auto searchsorted(Table table, Values values) {
    using namespace detail;
    using side_check = option_check<"searchsorted", Side, "left", "right">;
    const pinned_line pin(table);
    tracer& t = enter(table);
    if constexpr (passes<side_check> &&
                  passes<table_check<"searchsorted", ops::less::takes, bare_t<Table>, typed_t<Values>>>) {
        const auto x = as_tensor<typename Table::value_type>(t, values);
        if constexpr (has_short_axis<Table, 0>) return searched_linearly<!side_check::is_usual>(table, x);
        else return op<search_op<!side_check::is_usual>>(table, x);
    } else {
        return refused(t);
    }
}

/// The piecewise linear function through the points (`xs`, `ys`), at each of `points`. `xs` is ascending and not empty.
/// Beyond its ends the function is constant, and at one of `xs` it has the slope to the right.
template <detail::operand Points, detail::tensor_like Xs, detail::tensor_like Ys>
constexpr auto interp(Points points, Xs xs, Ys ys) {
    using namespace detail;
    const pinned_line pin(xs);
    tracer& t = enter(xs);
    if constexpr (passes<interp_check<typed_t<Points>, bare_t<Xs>, bare_t<Ys>>>) {
        if constexpr (!shape_of<Xs>::get(0).is_static())
            t.g.requirements.push({.kind = requirement_kind::not_empty,
                                   .a = t.term_of(shape_of<Xs>::get(0)),
                                   .b = 0,
                                   .first = 0,
                                   .where = t.where});
        const auto x = as_tensor<typename Xs::value_type>(t, points);
        const auto behind = weft::searchsorted<"right">(xs, x);
        const auto left = maximum(behind - 1, 0);
        const auto right = minimum(behind, Xs::template extent<0> - 1);
        const auto is_outside = left == right;
        const auto x0 = take<0>(xs, left);
        const auto x1 = take<0>(xs, right);
        const auto y0 = take<0>(ys, left);
        const auto y1 = take<0>(ys, right);
        const auto rise = y1 - y0;
        const auto slope = rise / where(is_outside, 1, x1 - x0);
        const auto from_left = slope * where(is_outside, 0, x - x0) + y0;
        // Beside an infinity, the line from the left is NaN where the function is not.
        const auto from_right = slope * (x - x1) + y1;
        const auto is_at_left = x == x0;
        const auto is_flat = is_at_left | (y0 == y1);
        const auto otherwise = where(is_flat, y0, from_right);
        const auto y = where(from_left == from_left, from_left, otherwise);  // NOLINT(misc-redundant-expression): NaN
        return where(x == x, y, cast<typename Ys::value_type>(x));           // NOLINT(misc-redundant-expression): NaN
    } else {
        return refused(t);
    }
}

/// Whether each of `values` equals some element of `candidates`, which may have any shape.
template <class Values, class Candidates>
    requires detail::operands<Values, Candidates>
constexpr auto isin(Values values, Candidates candidates) {
    using namespace detail;
    using T = decltype(leading_element<typed_t<Values>, typed_t<Candidates>>());
    tracer& t = enter(values, candidates);
    const pinned_line pin(t);
    if constexpr (passes<element_check<"isin", T, typed_t<Values>, typed_t<Candidates>>>) {
        const auto x = as_tensor<T>(t, values);
        const auto all = flattened(as_tensor<T>(t, candidates));
        using list = bare_t<decltype(all)>;
        if constexpr (has_short_axis<list, 0>) {
            auto is_found = broadcast_to<shape_of<decltype(x)>>(zeros<bool>(x));
            for (int i = 0; i < list::template extent<0>; ++i) is_found = is_found | (x == all(i));
            return is_found;
        } else if constexpr (!std::is_arithmetic_v<T>) {
            return any_of<-1>(expand_dims<-1>(x) == all);
        } else {
            const auto table = weft::sorted(all);
            const auto position = weft::searchsorted(table, x);
            const auto is_equal = take<0>(table, position, outside(0)) == x;
            return is_equal & (position < list::template extent<0>);
        }
    } else {
        return refused(t);
    }
}

}  // namespace weft
