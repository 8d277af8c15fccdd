#pragma once

#include <weft/expr/grids.hpp>
#include <weft/expr/matmul.hpp>
#include <weft/linalg/elimination.hpp>
#include <weft/linalg/operations.hpp>
#include <weft/linalg/options.hpp>

// Linear systems, inverses and powers. A derivative solves with the transpose, from the same factors.

namespace weft::detail::matrices {

/// The one result of `Algorithm` on some matrices and their right-hand sides. Beside small matrices, many right-hand
/// sides become a further axis of the batch.
template <class Algorithm, class B, class A, class... Others>
constexpr bare_t<B> solution_of(const B& b, const A& a, const Others&... others) {
    if constexpr (is_small<item_t<A>> && !is_small<item_t<B>>) {
        const auto sides = as_columns(matrix_transpose(b));
        using batch = batch_t<decltype(sides)>;
        const auto x = computed<Algorithm>(in_batch<batch>(expand_dims<-3>(a)),
                                           in_batch<batch>(expand_dims<-3>(others))..., sides);
        return matrix_transpose(as_vectors(std::get<0>(x)));
    } else {
        return std::get<0>(computed<Algorithm>(a, others..., b));
    }
}

template <bool IsTransposed>
struct solve_rule {
    /// All have one batch.
    template <class A, class B, class Pivots>
    static constexpr bare_t<B> solved(const A& a, const B& b, const A& factors, const Pivots& pivots) {
        const auto x = solution_of<solve_algorithm<IsTransposed>>(b, factors, pivots);
        return with_rule<solve_rule>(x, a, bare_t<B>(b), factors, pivots, x);
    }

    static constexpr auto derivative(auto gradient, auto a, auto b, auto factors, auto pivots, auto found) {
        const auto x = with_rule<solve_rule>(found, a, b, factors, pivots, found);
        const auto by_b = solve_rule<!IsTransposed>::solved(a, gradient, factors, pivots);
        if constexpr (IsTransposed) return std::tuple{-matmul(x, matrix_transpose(by_b)), by_b};
        else return std::tuple{-matmul(by_b, matrix_transpose(x)), by_b};
    }
};

struct inverse_rule {
    template <class A, class Pivots>
    static constexpr A inverted(const A& a, const A& factors, const Pivots& pivots) {
        const A inverse = std::get<0>(computed<inverse_algorithm>(factors, pivots));
        return with_rule<inverse_rule>(inverse, a, inverse);
    }

    static constexpr auto derivative(auto gradient, auto a, auto found) {
        const auto other = matrix_transpose(with_rule<inverse_rule>(found, a, found));
        return -matmul(matmul(other, gradient), other);
    }
};

template <bool IsLower, bool IsUnit = false>
struct triangular_rule {
    /// Both have one batch.
    template <class A, class B>
    static constexpr bare_t<B> solved(const A& a, const B& b) {
        const auto x = solution_of<triangular_algorithm<IsLower, IsUnit>>(b, a);
        return with_rule<triangular_rule>(x, bare_t<A>(a), bare_t<B>(b), x);
    }

    static constexpr auto derivative(auto gradient, auto a, auto b, auto found) {
        const auto x = with_rule<triangular_rule>(found, a, b, found);
        const auto by_b = triangular_rule<!IsLower, IsUnit>::solved(matrix_transpose(a), gradient);
        const auto by_a = -matmul(by_b, matrix_transpose(x));
        if constexpr (IsLower) return std::tuple{tril(by_a, IsUnit ? -1 : 0), by_b};
        else return std::tuple{triu(by_a, IsUnit ? 1 : 0), by_b};
    }
};

/// `solve` of the right-hand sides as matrices of the batch that `System` has found, in the form that `b` has.
template <class System, class B, class Solve>
constexpr auto with_right_sides(const B& b, const Solve& solve) {
    if constexpr (System::result.has_vectors) return as_vectors(solve(in_batch<shape_t<System>>(as_columns(b))));
    else return solve(in_batch<shape_t<System>>(b));
}

}  // namespace weft::detail::matrices

namespace weft::linalg {

/// The `x` with `matmul(a, x) == b`, by elimination with partial pivoting. `b` is a vector, or holds matrices. With one
/// axis less than `a`, it holds vectors if its extents do not fit as matrices. A zero pivot gives NaN in that item.
template <detail::tensor_like A, detail::tensor_like B>
constexpr auto solve(A a, B b) {
    using namespace detail::matrices;
    const detail::pinned_line pin(a);
    if constexpr (detail::passes<system_check<"linalg::solve", detail::bare_t<A>, detail::bare_t<B>>>) {
        using system = system_of<"linalg::solve", A, B>;
        using batch = detail::shape_t<system>;
        const auto lu = computed<lu_algorithm>(a);
        return with_right_sides<system>(b, [&](const auto& sides) {
            return solve_rule<false>::solved(in_batch<batch>(a), sides, in_batch<batch>(std::get<0>(lu)),
                                             in_batch<batch>(std::get<1>(lu)));
        });
    } else {
        return detail::refused(detail::enter(a));
    }
}

/// `solve` with the upper triangle of `a`. The options are `lower`, `upper` and `unit_diagonal`.
template <detail::tensor_like A, detail::tensor_like B, detail::matrices::triangular_option... Options>
constexpr auto solve_triangular(A a, B b, Options...) {
    using namespace detail::matrices;
    constexpr bool is_lower = (std::is_same_v<Options, lower_tag> || ...);
    constexpr bool is_unit = (std::is_same_v<Options, unit_diagonal_tag> || ...);
    const detail::pinned_line pin(a);
    if constexpr (is_lower && (std::is_same_v<Options, upper_tag> || ...)) {
        using both = detail::refusal<"linalg::solve_triangular", detail::reason::both_triangles>;
        static_assert(detail::report<std::conditional_t<is_lower, both, A>>);
        return detail::refused(detail::enter(a));
    } else if constexpr (detail::passes<
                             system_check<"linalg::solve_triangular", detail::bare_t<A>, detail::bare_t<B>>>) {
        using system = system_of<"linalg::solve_triangular", A, B>;
        return with_right_sides<system>(b, [&](const auto& sides) {
            return triangular_rule<is_lower, is_unit>::solved(in_batch<detail::shape_t<system>>(a), sides);
        });
    } else {
        return detail::refused(detail::enter(a));
    }
}

/// The inverse of each matrix. A zero pivot gives NaN in that item.
template <detail::tensor_like A>
constexpr auto inv(A a) {
    using namespace detail::matrices;
    const detail::pinned_line pin(a);
    if constexpr (detail::passes<square_check<"linalg::inv", A>>) {
        const auto [factors, pivots] = computed<lu_algorithm>(a);
        return inverse_rule::inverted(detail::bare_t<A>(a), factors, pivots);
    } else {
        return detail::refused(detail::enter(a));
    }
}

/// The product of `exponent` copies of each matrix, or of its inverse if that is negative, by repeated squaring.
template <detail::tensor_like A>
constexpr auto matrix_power(A a, int exponent) {
    using namespace detail::matrices;
    const detail::pinned_line pin(a);
    if constexpr (detail::passes<square_check<"linalg::matrix_power", A>>) {
        detail::bare_t<A> square = a;
        if (exponent < 0) square = inv(a);
        detail::bare_t<A> power = full_like(square, eye<typename A::value_type, A::template extent<-1>>(square));
        bool is_identity = true;
        for (int left = exponent; left != 0; left /= 2) {
            if (left % 2 != 0 && is_identity) power = square;
            else if (left % 2 != 0) power = matmul(power, square);
            is_identity = is_identity && left % 2 == 0;
            square = matmul(square, square);
        }
        return power;
    } else {
        return detail::refused(detail::enter(a));
    }
}

}  // namespace weft::linalg
