#pragma once

#include <utility>
#include <weft/expr/joins.hpp>
#include <weft/expr/slice.hpp>
#include <weft/linalg/jacobi.hpp>
#include <weft/linalg/solvers.hpp>

// Cholesky, QR and the eigenvalues of symmetric matrices. Each result has a rule of its own, so that a derivative does
// nothing for one that is not used. The gradient by a symmetric matrix is symmetric, as in PyTorch.

namespace weft::detail::matrices {

/// `x` times the inverse of a triangular matrix.
template <bool IsLower, class X, class A>
constexpr auto divided_by_triangle(const X& x, const A& a) {
    return matrix_transpose(triangular_rule<!IsLower>::solved(matrix_transpose(a), matrix_transpose(x)));
}

struct cholesky_rule {
    static constexpr auto derivative(auto gradient, auto a, auto found) {
        const auto l = with_rule<cholesky_rule>(found, a, found);
        const auto inner = matmul(matrix_transpose(l), tril(gradient));
        const auto symmetric = 0.5 * where(offsets_in(inner) <= 0, inner, matrix_transpose(inner));
        return divided_by_triangle<true>(triangular_rule<false>::solved(matrix_transpose(l), symmetric), l);
    }
};

/// One formula serves tall and wide matrices, since their extents may be known only in the call.
template <bool IsOfQ>
struct qr_rule {
    template <class A, class Q, class R>
    static constexpr auto derivative(auto gradient, A a, Q found_q, R found_r) {
        constexpr auto k = R::template extent<-2>;
        const Q q = with_rule<qr_rule<true>>(found_q, a, found_q, found_r);
        const R r = with_rule<qr_rule<false>>(found_r, a, found_q, found_r);
        const auto skew_part = [](auto x) { return tril(x - matrix_transpose(x)); };
        const auto finished = [&](auto x) {
            const auto first_columns = divided_by_triangle<true>(x, matrix_transpose(slice<-1>(r, range<0, k>)));
            return pad<-1, 0, normal_form<A::template extent<-1> - k>>(first_columns);
        };
        if constexpr (IsOfQ) {
            const auto inner = matmul(matrix_transpose(q), gradient);
            return finished(matmul(q, skew_part(inner) - inner) + gradient);
        } else {
            const auto by_r = triu(gradient);
            return finished(matmul(q, skew_part(matmul(r, matrix_transpose(by_r))))) + matmul(q, by_r);
        }
    }
};

template <bool IsOfVectors>
struct eigh_rule {
    static constexpr auto derivative(auto gradient, auto a, auto found_values, auto found_vectors) {
        const auto v = with_rule<eigh_rule<true>>(found_vectors, a, found_values, found_vectors);
        if constexpr (IsOfVectors) {
            const auto w = with_rule<eigh_rule<false>>(found_values, a, found_values, found_vectors);
            const auto inner = matmul(matrix_transpose(v), gradient);
            const auto gaps = where(offsets_in(v) == 0, 1, as_rows(w) - as_columns(w));
            return matmul(matmul(v, 0.5 * (inner - matrix_transpose(inner)) / gaps), matrix_transpose(v));
        } else {
            return matmul(v * as_rows(gradient), matrix_transpose(v));
        }
    }
};

/// Only the derivative needs the vectors.
struct eigenvalue_rule {
    static constexpr auto derivative(auto gradient, auto a) {
        const auto [values, vectors] = computed<eigh_algorithm<true>>(a);
        const auto v = with_rule<eigh_rule<true>>(vectors, a, as_vectors(values), vectors);
        return matmul(v * as_rows(gradient), matrix_transpose(v));
    }
};

/// A plain tensor that has the chosen triangle of `a` as its lower one.
template <class Triangle, class A>
constexpr bare_t<A> as_lower(const A& a) {
    if constexpr (std::is_same_v<Triangle, upper_tag>) return matrix_transpose(a);
    else return a;
}

}  // namespace weft::detail::matrices

namespace weft::linalg {

/// The lower triangular `l` with `l @ l.T == a`, or with `upper` its transpose. It reads only that triangle of `a`. A
/// matrix that is not positive definite gives NaN in that item.
template <detail::tensor_like A, detail::matrices::triangle Triangle = detail::matrices::lower_tag>
constexpr auto cholesky(A a, Triangle = {}) {
    using namespace detail::matrices;
    const detail::pinned_line pin(a);
    if constexpr (detail::passes<square_check<"linalg::cholesky", A>>) {
        const auto source = as_lower<Triangle>(a);
        const auto found = std::get<0>(computed<cholesky_algorithm>(source));
        return as_lower<Triangle>(with_rule<cholesky_rule>(found, source, found));
    } else {
        return detail::refused(detail::enter(a));
    }
}

/// The pair of `q`, [..., m, k] with orthonormal columns, and the upper triangular `r`, [..., k, n], whose product is
/// `a`. k is the lesser of m and n.
template <detail::tensor_like A>
constexpr auto qr(A a) {
    using namespace detail::matrices;
    const detail::pinned_line pin(a);
    if constexpr (detail::passes<oblong_check<"linalg::qr", A>>) {
        const auto [q, r] = computed<qr_algorithm>(a);
        return std::pair{with_rule<qr_rule<true>>(q, a, q, r), with_rule<qr_rule<false>>(r, a, q, r)};
    } else {
        return std::pair{detail::refused(detail::enter(a)), detail::refused(detail::enter(a))};
    }
}

/// The pair of the ascending eigenvalues of each symmetric matrix, and the matrix that has their orthonormal vectors as
/// its columns. It reads only the lower triangle, or with `upper` the other.
template <detail::tensor_like A, detail::matrices::triangle Triangle = detail::matrices::lower_tag>
constexpr auto eigh(A a, Triangle = {}) {
    using namespace detail::matrices;
    const detail::pinned_line pin(a);
    if constexpr (detail::passes<square_check<"linalg::eigh", A>>) {
        const auto source = as_lower<Triangle>(a);
        const auto [columns, v] = computed<eigh_algorithm<true>>(source);
        const auto w = as_vectors(columns);
        return std::pair{with_rule<eigh_rule<false>>(w, source, w, v), with_rule<eigh_rule<true>>(v, source, w, v)};
    } else {
        return std::pair{detail::refused(detail::enter(a)), detail::refused(detail::enter(a))};
    }
}

/// The eigenvalues of `eigh` alone.
template <detail::tensor_like A, detail::matrices::triangle Triangle = detail::matrices::lower_tag>
constexpr auto eigvalsh(A a, Triangle = {}) {
    using namespace detail::matrices;
    const detail::pinned_line pin(a);
    if constexpr (detail::passes<square_check<"linalg::eigvalsh", A>>) {
        const auto source = as_lower<Triangle>(a);
        return with_rule<eigenvalue_rule>(as_vectors(std::get<0>(computed<eigh_algorithm<false>>(source))), source);
    } else {
        return detail::refused(detail::enter(a));
    }
}

}  // namespace weft::linalg
