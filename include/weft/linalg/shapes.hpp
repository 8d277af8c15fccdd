#pragma once

#include <weft/expr/pointwise.hpp>
#include <weft/expr/sources.hpp>
#include <weft/expr/type_lists.hpp>
#include <weft/expr/views.hpp>
#include <weft/linalg/matrix.hpp>

// A tensor as a batch of matrices, and the checks of the operands.

namespace weft::detail::matrices {

template <class Shape, int First, int... Axes>
auto axes_from(std::integer_sequence<int, Axes...>) -> extents<to_argument<Shape, First + Axes>()...>;

/// The extents ahead of the last `Own`.
template <class X, int Own = 2>
using batch_t = decltype(axes_from<shape_of<X>, 0>(std::make_integer_sequence<int, X::rank - Own>{}));

template <class X>
using item_t = item<X::template extent<-2>, X::template extent<-1>>;

template <class T, auto... Batch, auto... Own>
auto stacked(extents<Batch...>, extents<Own...>) -> tensor<T, Batch..., Own...>;

/// The tensor with the type and the batch of `X`, and these further extents.
template <class X, class Own, class Batch = batch_t<X>>
using stack_t = decltype(stacked<typename X::value_type>(Batch{}, Own{}));

/// `x` with other axes of extent 1.
template <class To, class X>
constexpr To relabelled(const X& x) {
    return tensor_at<To>(enter(x), x.node());
}

/// Vectors as matrices of one column.
template <class X>
constexpr auto as_columns(const X& x) {
    return relabelled<stack_t<X, extents<1>, shape_of<X>>>(x);
}

/// For each element of a matrix like those of `x`, its column less its row.
template <class X>
constexpr auto offsets_in(const X& x) {
    return iota<X::template extent<-1>>(x) - as_columns(iota<X::template extent<-2>>(x));
}

template <class X>
constexpr auto as_rows(const X& x) {
    return relabelled<stack_t<X, item<1, X::template extent<-1>>, batch_t<X, 1>>>(x);
}

/// Drops the last axis, which has extent 1.
template <class X>
constexpr auto as_vectors(const X& x) {
    return relabelled<stack_t<X, extents<>, batch_t<X, 1>>>(x);
}

/// Matrices of one element as numbers.
template <class X>
constexpr auto as_numbers(const X& x) {
    return relabelled<stack_t<X, extents<>>>(x);
}

template <class X>
constexpr auto as_matrices(const X& x) {
    return relabelled<stack_t<X, item<1, 1>, shape_of<X>>>(x);
}

/// Repeats the matrices of `x` to fill a batch.
template <class Batch, class X>
constexpr auto in_batch(const X& x) {
    using to = stack_t<X, item_t<X>, Batch>;
    tracer& t = enter(x);
    return tensor_at<to>(t, repeated<shape_of<X>, shape_of<to>>(t, x.node()));
}

template <class T>
constexpr fault check_precision(const char* subject) {
    if (std::is_same_v<T, float> || std::is_same_v<T, double>) return {};
    return type_fault(subject, reason::needs_floating, type_of<T>, type_of<T>);
}

template <class X>
constexpr fault check_matrices(const char* subject, bool are_square) {
    const extent_list& all = shape_of<X>::value;
    if (!shape_of<X>::known) return {.why = reason::already_reported};
    if (all.rank < 2) return operand_fault(subject, reason::needs_matrices, types<X>{});
    if (are_square && all.at[all.rank - 2] != all.at[all.rank - 1])
        return operand_fault(subject, reason::needs_square_matrices, types<X>{});
    return {};
}

/// Checks that `X` holds matrices of `float` or `double`.
template <fixed_string Subject, class X, bool AreSquare>
struct matrices_check {
    static constexpr fault problem = first_fault(check_matrices<X>(Subject.chars, AreSquare),
                                                 check_precision<typename X::value_type>(Subject.chars));
};

template <fixed_string Subject, class X>
using square_check = matrices_check<Subject, bare_t<X>, true>;

template <fixed_string Subject, class X>
using oblong_check = matrices_check<Subject, bare_t<X>, false>;

constexpr extent_list without_last(extent_list all, int count) {
    all.rank = greater_of(all.rank - count, 0);
    return all;
}

/// `to` is the batch that a matrix and its right-hand sides broadcast to.
struct system_shape : ops::shaped {
    bool has_vectors = false;
};

/// `rows` is the extent of the matrices, and `batch` what precedes them.
constexpr system_shape match_right_sides(const char* subject, const extent_list& a, const extent_list& batch,
                                         const extent_list& b, bool has_vectors) {
    const extent& rows = a.at[a.rank - 1];
    const int own = has_vectors ? 1 : 2;
    if (b.rank < own || b.at[b.rank - own] != rows)
        return ops::refused_as<system_shape>(ops::clash(subject, reason::right_sides_differ, a, " and ", b));
    system_shape found{ops::broadcast_together(subject, batch, without_last(b, own))};
    found.has_vectors = has_vectors;
    if (found.to.rank > max_rank - 2) found.problem = fault_in(subject, reason::rank_too_high);
    return found;
}

/// As in NumPy, `b` holds matrices wherever it can.
struct system_rule {
    static constexpr system_shape apply(const char* subject, const extent_list& a, const extent_list& b) {
        const bool has_vectors =
            b.rank == 1 || (b.rank > 1 && b.rank == a.rank - 1 && b.at[b.rank - 2] != a.at[a.rank - 1]);
        return match_right_sides(subject, a, without_last(a, 2), b, has_vectors);
    }
};

template <fixed_string Subject, class A, class B>
using system_of = inferred<Subject, system_rule, shape_of<A>, shape_of<B>>;

template <fixed_string Subject, class A, class B>
struct system_check {
    static constexpr fault problem = [] {
        if constexpr (static_cast<bool>(square_check<Subject, A>::problem)) return square_check<Subject, A>::problem;
        else
            return first_fault(check_element<typename A::value_type, typed_t<B>>(Subject.chars),
                               system_of<Subject, A, B>::problem);
    }();
};

}  // namespace weft::detail::matrices
