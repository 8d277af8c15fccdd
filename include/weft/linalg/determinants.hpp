#pragma once

#include <utility>
#include <weft/expr/reductions.hpp>
#include <weft/linalg/solvers.hpp>

// Determinants. Their derivative is the matrix of cofactors, which a singular matrix has too.

namespace weft::detail::matrices {

/// The cofactors of up to 3 x 3 as polynomials, whose derivatives are exact to any order.
struct minors_algorithm {
    template <class T, class V>
    static constexpr void compute(V*, matrix<V> cofactors, matrix<V> a) {
        for (std::int64_t i = 0; i < a.rows; ++i) {
            for (std::int64_t j = 0; j < a.rows; ++j) {
                const auto at = [&](int down, int right) { return a((i + down) % a.rows, (j + right) % a.rows); };
                if (a.rows == 1) cofactors(i, j) = V(1);
                else if (a.rows == 2) cofactors(i, j) = i == j ? at(1, 1) : -at(1, 1);
                else cofactors(i, j) = at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1);
            }
        }
    }
};

struct cofactor_rule {
    template <class A, class Pivots>
    static constexpr A cofactors(const A& a, const A& factors, const Pivots& pivots) {
        if constexpr (is_small<item_t<A>> && item_t<A>::get(0).size <= 3) {
            return std::get<0>(unrolled<minors_algorithm>(std::type_identity<std::tuple<A>>{}, 2 * 3 * 3, a));
        } else {
            const A found = std::get<0>(computed<cofactor_algorithm>(factors, pivots));
            return with_rule<cofactor_rule>(found, a, factors, pivots, found);
        }
    }

    static constexpr auto derivative(auto gradient, auto a, auto factors, auto pivots, auto found) {
        const auto own = with_rule<cofactor_rule>(found, a, factors, pivots, found);
        const auto other = matrix_transpose(inverse_rule::inverted(a, factors, pivots));
        return as_matrices(sum<-2, -1>(gradient * own)) * other -
               matmul(matmul(own, matrix_transpose(gradient)), other);
    }
};

struct determinant_rule {
    static constexpr auto derivative(auto gradient, auto a, auto factors, auto pivots) {
        return as_matrices(gradient) * cofactor_rule::cofactors(a, factors, pivots);
    }
};

struct log_determinant_rule {
    static constexpr auto derivative(auto gradient, auto a, auto factors, auto pivots) {
        return as_matrices(gradient) * matrix_transpose(inverse_rule::inverted(a, factors, pivots));
    }
};

}  // namespace weft::detail::matrices

namespace weft::linalg {

/// The determinant of each matrix.
template <detail::tensor_like A>
constexpr auto det(A a) {
    using namespace detail::matrices;
    const detail::pinned_line pin(a);
    if constexpr (detail::passes<square_check<"linalg::det", A>>) {
        const auto [factors, pivots] = computed<lu_algorithm>(a);
        const auto found = as_numbers(std::get<0>(computed<determinant_algorithm>(factors, pivots)));
        return with_rule<determinant_rule>(found, detail::bare_t<A>(a), factors, pivots);
    } else {
        return detail::refused(detail::enter(a));
    }
}

/// The pair of the sign of each determinant and the logarithm of its magnitude. A zero pivot gives 0 and -infinity.
template <detail::tensor_like A>
constexpr auto slogdet(A a) {
    using namespace detail::matrices;
    const detail::pinned_line pin(a);
    if constexpr (detail::passes<square_check<"linalg::slogdet", A>>) {
        const auto [factors, pivots] = computed<lu_algorithm>(a);
        const auto found = computed<determinant_algorithm>(factors, pivots);
        const auto logarithm = sum<-1>(log(as_vectors(std::get<2>(found))));
        return std::pair{as_numbers(std::get<1>(found)),
                         with_rule<log_determinant_rule>(logarithm, detail::bare_t<A>(a), factors, pivots)};
    } else {
        return std::pair{detail::refused(detail::enter(a)), detail::refused(detail::enter(a))};
    }
}

}  // namespace weft::linalg
