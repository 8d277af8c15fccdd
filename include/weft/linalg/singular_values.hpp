#pragma once

#include <tuple>
#include <weft/expr/grids.hpp>
#include <weft/expr/matmul.hpp>
#include <weft/expr/reductions.hpp>
#include <weft/linalg/jacobi.hpp>
#include <weft/linalg/operations.hpp>

// The singular value decomposition, and what follows from it.

namespace weft::detail::matrices {

/// The greatest of some magnitudes along `Axes`, and 0 if there is none.
template <class Keep, int... Axes, class X>
constexpr auto greatest_magnitude(const X& x) {
    using rule = reduction_rule<"max", Keep, X, Axes...>;
    const auto found = reduction<true, ops::max, typename X::value_type, rule, false>(x);
    if constexpr (rule::result.count.is_static() && !rule::result.count.is(0)) return found;
    else return where(found < 0, 0, found);
}

enum class svd_part : unsigned char { left, values, right };

template <svd_part Part>
struct svd_rule {
    static constexpr auto derivative(auto gradient, auto a, auto found_u, auto found_s, auto found_v) {
        const auto u = with_rule<svd_rule<svd_part::left>>(found_u, a, found_u, found_s, found_v);
        const auto s = with_rule<svd_rule<svd_part::values>>(found_s, a, found_u, found_s, found_v);
        const auto v = with_rule<svd_rule<svd_part::right>>(found_v, a, found_u, found_s, found_v);
        if constexpr (Part == svd_part::left) return by_left_vectors(gradient, u, s, v);
        else if constexpr (Part == svd_part::right) return matrix_transpose(by_left_vectors(gradient, v, s, u));
        else return matmul(u * as_rows(gradient), matrix_transpose(v));
    }

    template <class U>
    static constexpr auto by_left_vectors(U gradient, U u, auto s, auto v) {
        const auto inner = matmul(matrix_transpose(u), gradient);
        const auto is_diagonal = offsets_in(inner) == 0;
        const auto weights = as_rows(s) / where(is_diagonal, 1, as_rows(s) + as_columns(s));
        const auto turn =
            (inner - matrix_transpose(inner)) * weights / where(is_diagonal, 1, as_rows(s) - as_columns(s));
        if constexpr (item_t<U>::get(0) == item_t<U>::get(1)) {
            return matmul(matmul(u, turn), matrix_transpose(v));
        } else {
            // Only a matrix that is not square has room for its columns to leave their span.
            const auto has_room = extent_of<-2>(u) > extent_of<-1>(u);
            const auto beyond = where(has_room, (gradient - matmul(u, inner)) / where(has_room, as_rows(s), 1), 0);
            return matmul(matmul(u, turn) + beyond, matrix_transpose(v));
        }
    }
};

/// Only the derivative needs the vectors.
struct singular_value_rule {
    static constexpr auto derivative(auto gradient, auto a) {
        const auto [found_u, s, found_v] = computed<svd_algorithm<true>>(a);
        const auto u = with_rule<svd_rule<svd_part::left>>(found_u, a, found_u, as_vectors(s), found_v);
        const auto v = with_rule<svd_rule<svd_part::right>>(found_v, a, found_u, as_vectors(s), found_v);
        return matmul(u * as_rows(gradient), matrix_transpose(v));
    }
};

/// After Golub and Pereyra. It holds for repeated singular values, and for any rank that stays as it is.
struct pseudo_inverse_rule {
    static constexpr auto derivative(auto gradient, auto a, auto found) {
        const auto p = with_rule<pseudo_inverse_rule>(found, a, found);
        const auto other = matrix_transpose(p);
        const auto turned = matrix_transpose(gradient);
        // The products are ordered so that none has the longer extent twice.
        if constexpr (is_wide<decltype(a)>) {
            const auto near = matmul(turned, p);
            const auto far = matmul(matmul(other, p), turned);
            return matmul(near - matmul(matmul(a, p), near) - matrix_transpose(near), other) + far -
                   matmul(matmul(far, p), a);
        } else {
            const auto near = matmul(p, turned);
            const auto far = matmul(turned, matmul(p, other));
            return matmul(other, near - matmul(near, matmul(p, a)) - matrix_transpose(near)) + far -
                   matmul(a, matmul(p, far));
        }
    }

    /// A run-time extent counts as the longer.
    template <class A>
    static constexpr bool is_wide = item_t<A>::get(0).is_static() &&
                                    (!item_t<A>::get(1).is_static() || item_t<A>::get(0).size < item_t<A>::get(1).size);
};

/// In the place of a tolerance: the precision times the greater extent.
struct default_tolerance {};

template <class Tolerance>
concept relative_tolerance = operand<Tolerance> || std::is_same_v<Tolerance, default_tolerance>;

/// Which of the singular values `s` of `a` count as more than 0.
template <class A, class S, class Tolerance>
constexpr auto are_significant(const A& a, const S& s, const Tolerance& tolerance) {
    using T = typename A::value_type;
    const auto largest = greatest_magnitude<drop_dims_t, -1>(s);
    if constexpr (std::is_same_v<Tolerance, default_tolerance>)
        return s > as_columns(largest * (epsilon<T> * cast<T>(maximum(extent_of<-2>(a), extent_of<-1>(a)))));
    else return s > expand_dims<-1>(largest * tolerance);
}

}  // namespace weft::detail::matrices

namespace weft::linalg {

/// The tuple of `u`, [..., m, k], the descending singular values `s`, [..., k], and `vh`, [..., k, n], with
/// `u * s @ vh == a`. k is the lesser of m and n. The columns of `u` and the rows of `vh` are orthonormal.
template <detail::tensor_like A>
constexpr auto svd(A a) {
    using namespace detail::matrices;
    const detail::pinned_line pin(a);
    if constexpr (detail::passes<oblong_check<"linalg::svd", A>>) {
        const auto [u, columns, v] = computed<svd_algorithm<true>>(a);
        const auto s = as_vectors(columns);
        const auto left = with_rule<svd_rule<svd_part::left>>(u, a, u, s, v);
        const auto values = with_rule<svd_rule<svd_part::values>>(s, a, u, s, v);
        return std::make_tuple(left, values, matrix_transpose(with_rule<svd_rule<svd_part::right>>(v, a, u, s, v)));
    } else {
        const auto nothing = detail::refused(detail::enter(a));
        return std::make_tuple(nothing, nothing, nothing);
    }
}

/// The singular values of `svd` alone.
template <detail::tensor_like A>
constexpr auto svdvals(A a) {
    using namespace detail::matrices;
    const detail::pinned_line pin(a);
    if constexpr (detail::passes<oblong_check<"linalg::svdvals", A>>) {
        return with_rule<singular_value_rule>(as_vectors(std::get<1>(computed<svd_algorithm<false>>(a))), a);
    } else {
        return detail::refused(detail::enter(a));
    }
}

/// The pseudo-inverse of each matrix, [..., n, m]. A singular value counts as 0 up to `tolerance` times the greatest.
/// By default that is the precision of the type, times the greater of m and n.
template <detail::tensor_like A, detail::matrices::relative_tolerance Tolerance = detail::matrices::default_tolerance>
constexpr auto pinv(A a, Tolerance tolerance = {}) {
    using namespace detail::matrices;
    const detail::pinned_line pin(a);
    if constexpr (detail::passes<oblong_check<"linalg::pinv", A>>) {
        const auto [u, columns, v] = computed<svd_algorithm<true>>(a);
        const auto s = as_vectors(columns);
        const auto counts = are_significant(a, s, tolerance);
        const auto inverses = where(counts, 1 / where(counts, s, 1), 0);
        const auto found = stop_gradient(matmul(v * as_rows(inverses), matrix_transpose(u)));
        return with_rule<pseudo_inverse_rule>(found, a, found);
    } else {
        return detail::refused(detail::enter(a));
    }
}

/// How many singular values of each matrix `pinv` would count, as `std::int64_t`.
template <detail::tensor_like A, detail::matrices::relative_tolerance Tolerance = detail::matrices::default_tolerance>
constexpr auto matrix_rank(A a, Tolerance tolerance = {}) {
    using namespace detail::matrices;
    const detail::pinned_line pin(a);
    if constexpr (detail::passes<oblong_check<"linalg::matrix_rank", A>>)
        return sum<-1>(are_significant(a, as_vectors(std::get<1>(computed<svd_algorithm<false>>(a))), tolerance));
    else return detail::refused(detail::enter(a));
}

}  // namespace weft::linalg
