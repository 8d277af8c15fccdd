#pragma once

#include <weft/expr/indexing.hpp>
#include <weft/expr/joins.hpp>
#include <weft/expr/reductions.hpp>
#include <weft/expr/slice.hpp>
#include <weft/expr/sources.hpp>
#include <weft/linalg/shapes.hpp>
#include <weft/target/fixed.hpp>

// The functions that only pick and multiply, and so take any type of number.

namespace weft::detail::matrices {

template <fixed_string Subject, class X>
struct diagonal_check {
    static constexpr fault problem = check_matrices<X>(Subject.chars, false);
};

/// The extent of a diagonal of the matrices of `X`.
template <class X, int Offset>
constexpr auto diagonal_length() {
    constexpr auto rows = X::template extent<-2>;
    constexpr auto columns = X::template extent<-1>;
    if constexpr (Offset == 0) return normal_form<min_extent(rows, columns)>;
    else return normal_form<max_extent(min_extent(rows + lesser(Offset, 0), columns - greater_of(Offset, 0)), 0)>;
}

/// A short diagonal is joined from its elements, which then fuse. A long one is gathered.
template <int Offset, class X>
constexpr auto diagonal_of(const X& x) {
    constexpr auto length = diagonal_length<X, Offset>();
    constexpr int top = greater_of(-Offset, 0);
    constexpr int left = greater_of(Offset, 0);
    using result_type = stack_t<X, extents<length>>;
    if constexpr (extent_value<length>.is_static() && extent_value<length>.size <= small_matrices.side) {
        tracer& t = enter(x);
        assembly joined(t, type_of<typename X::value_type>, shape_of<result_type>::value, X::rank - 2);
        const shape all = t.terms_of(shape_of<X>::value);
        shape row = all;
        row.extent[X::rank - 2] = 1;
        if constexpr (length > 0) {
            t.require_at_most(top + length, all.extent[X::rank - 2]);
            t.require_at_most(left + length, all.extent[X::rank - 1]);
        }
        for (int i = 0; i < length; ++i) {
            const int whole_row = t.look(x.node(), t.add_stretch(all, X::rank - 2, top + i, 1));
            joined.append(t.look(whole_row, t.add_stretch(row, X::rank - 1, left + i, 1)), 1);
        }
        return tensor_at<result_type>(t, joined.id());
    } else {
        return [&]<int... Axes>(std::integer_sequence<int, Axes...>) {
            return result_type(x(range<0 * Axes>..., iota<length>(x) + top, iota<length>(x) + left));
        }(std::make_integer_sequence<int, X::rank - 2>{});
    }
}

/// Checks two operands of one type of number, and then `Rule`.
template <fixed_string Subject, class Rule, class A, class B>
struct factors_check {
    static constexpr fault problem =
        first_fault(inferred<Subject, Rule, shape_of<A>, shape_of<B>>::problem,
                    check_element<typename A::value_type, typed_t<B>>(Subject.chars),
                    check_domain(Subject.chars, ops::domain::numbers, type_of<part_t<typename A::value_type>>));
};

struct outer_rule {
    static constexpr ops::shaped apply(const char* subject, const extent_list& a, const extent_list& b) {
        if (a.rank == 0 || b.rank == 0) return {.problem = ops::clash(subject, reason::no_such_axis, a, " and ", b)};
        ops::shaped found = ops::broadcast_together(subject, without_last(a, 1), without_last(b, 1));
        found.to.push(a.at[a.rank - 1]);
        found.to.push(b.at[b.rank - 1]);
        return found;
    }
};

/// An axis that is not negative counts in the result.
template <int Axis>
struct cross_rule {
    static constexpr ops::shaped apply(const char* subject, const extent_list& a, const extent_list& b) {
        const int rank = greater_of(a.rank, b.rank);
        ops::shaped found;
        const int back = rank - ops::checked_axis(subject, Axis, rank, found.problem);
        if (found.problem) return found;
        if (back > lesser(a.rank, b.rank) || !a.at[a.rank - back].is(3) || !b.at[b.rank - back].is(3))
            return {.problem = ops::clash(subject, reason::needs_three_components, a, " and ", b)};
        return ops::broadcast_together(subject, a, b);
    }
};

}  // namespace weft::detail::matrices

namespace weft::linalg {

/// The diagonal of each matrix, or the one that lies `Offset` columns to its right.
template <int Offset = 0, detail::tensor_like X>
constexpr auto diagonal(X x) {
    using namespace detail::matrices;
    const detail::pinned_line pin(x);
    if constexpr (detail::passes<diagonal_check<"linalg::diagonal", detail::bare_t<X>>>)
        return diagonal_of<Offset>(detail::bare_t<X>(x));
    else return detail::refused(detail::enter(x));
}

/// The sum of that diagonal. Integers add up in `std::int64_t`.
template <int Offset = 0, detail::tensor_like X>
constexpr auto trace(X x) {
    using namespace detail::matrices;
    const detail::pinned_line pin(x);
    if constexpr (detail::passes<diagonal_check<"linalg::trace", detail::bare_t<X>>>)
        return sum<-1>(diagonal_of<Offset>(detail::bare_t<X>(x)));
    else return detail::refused(detail::enter(x));
}

/// Each element of a vector of `a`, [..., m], times each of that of `b`, [..., n], as [..., m, n].
template <detail::tensor_like A, detail::tensor_like B>
constexpr auto outer(A a, B b) {
    using namespace detail::matrices;
    const detail::pinned_line pin(a);
    if constexpr (detail::passes<factors_check<"linalg::outer", outer_rule, detail::bare_t<A>, detail::bare_t<B>>>)
        return as_columns(a) * as_rows(b);
    else return detail::refused(detail::enter(a));
}

/// The cross product of the vectors along an axis of extent 3. The other axes broadcast.
template <int Axis = -1, detail::tensor_like A, detail::tensor_like B>
constexpr auto cross(A a, B b) {
    using namespace detail::matrices;
    using check = factors_check<"linalg::cross", cross_rule<Axis>, detail::bare_t<A>, detail::bare_t<B>>;
    const detail::pinned_line pin(a);
    if constexpr (detail::passes<check>) {
        constexpr int axis = Axis < 0 ? Axis : Axis - detail::greater_of(A::rank, B::rank);
        const auto minor_of = [&](auto first, auto second) {
            const auto one = slice<axis>(std::as_const(a), first) * slice<axis>(std::as_const(b), second);
            return one - slice<axis>(std::as_const(a), second) * slice<axis>(std::as_const(b), first);
        };
        const auto x = minor_of(range<1, 2>, range<2, 3>);
        const auto y = minor_of(range<2, 3>, range<0, 1>);
        return concat<axis>(x, y, minor_of(range<0, 1>, range<1, 2>));
    } else {
        return detail::refused(detail::enter(a));
    }
}

}  // namespace weft::linalg
