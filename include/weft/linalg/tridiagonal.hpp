#pragma once

#include <utility>
#include <weft/expr/joins.hpp>
#include <weft/expr/reductions.hpp>
#include <weft/expr/scan.hpp>
#include <weft/linalg/solvers.hpp>

// Tridiagonal systems, by elimination with partial pivoting. A short static one is an algorithm like the others, and
// any other is two scans of the same steps.

namespace weft::detail::matrices {

/// Three coefficients of an equation, from that of its first unknown on, and its right-hand side.
template <class V>
struct equation {
    V first;
    V second;
    V third;
    V right;
};

inline namespace WEFT_ISA {

/// Leaves in `above` the equation with the greater first coefficient, and returns the other without that unknown.
template <class V>
WEFT_HOST_DEVICE constexpr equation<V> eliminate_first(equation<V>& above, equation<V> below, const V& zero,
                                                       const V& one) {
    const auto swaps = abs(above.first) < abs(below.first);
    swap_where(swaps, above.first, below.first);
    swap_where(swaps, above.second, below.second);
    swap_where(swaps, above.third, below.third);
    swap_where(swaps, above.right, below.right);
    const V multiplier = below.first / select(above.first == zero, one, above.first);
    return {.first = below.second - multiplier * above.second,
            .second = below.third - multiplier * above.third,
            .third = zero,
            .right = below.right - multiplier * above.right};
}

}  // namespace WEFT_ISA

struct tridiagonal_algorithm {
    static constexpr const char* name = "linalg::solve_tridiagonal";

    template <class Band, class B>
    static auto results(Band, Band, Band, B) -> types<B>;
    static constexpr std::int64_t operations(problem_size s) { return s.m * (4 + 26 * s.k); }
    static constexpr std::int64_t work(problem_size s) { return 3 * s.m; }

    template <class T, class V>
    WEFT_HOST_DEVICE static constexpr void compute(V* memory, matrix<V> x, matrix<V> lower, matrix<V> diagonal,
                                                   matrix<V> upper, matrix<V> b) {
        const std::int64_t n = b.rows;
        const auto u = matrix<V>::packed(memory, n, 3);
        for (std::int64_t j = 0; j < b.columns && n > 0; ++j) {
            equation<V> next{.first = diagonal(0), .second = upper(0), .third = V(0), .right = b(0, j)};
            for (std::int64_t i = 0; i < n; ++i) {
                equation<V> done = next;
                if (i + 1 < n)
                    next =
                        eliminate_first(done, {lower(i + 1), diagonal(i + 1), upper(i + 1), b(i + 1, j)}, V(0), V(1));
                u(i, 0) = unless_zero(done.first, V(not_a_number<T>));
                u(i, 1) = done.second;
                u(i, 2) = done.third;
                x(i, j) = done.right;
            }
            for (std::int64_t i = n - 1; i >= 0; --i) {
                for (std::int64_t k = 1; k < 3 && i + k < n; ++k) x(i, j) = x(i, j) - u(i, k) * x(i + k, j);
                x(i, j) = x(i, j) / u(i, 0);
            }
        }
    }
};

/// All have one shape. Each scan lags a row behind, and starts from a row that stands for nothing. A carry that is 0 at
/// first keeps the two coefficients that lie outside the matrix from being used.
template <class B>
constexpr B solve_by_scans(const B& lower, const B& diagonal, const B& upper, const B& b) {
    using T = typename B::value_type;
    using row = stack_t<B, extents<B::template extent<-1>>>;
    const row zero = tensor_at<row>(enter(b), node_as<T, shape_of<row>>(enter(b), 0));
    const row one = full_like(zero, 1);
    const auto eliminate = [&](const auto& carry, const auto& given) {
        const auto& [first, second, right, has_begun] = carry;
        const auto& [below, middle, above, side] = given;
        equation<row> done{.first = first, .second = second, .third = zero, .right = right};
        const equation<row> next =
            eliminate_first<row>(done, {where(has_begun > 0, below, 0), middle, above, side}, zero, one);
        return std::pair{std::make_tuple(next.first, next.second, next.right, one),
                         std::make_tuple(done.first, done.second, done.third, done.right)};
    };
    const auto divided = [](const row& right, const row& pivot) -> row {
        return right / where(pivot == 0, not_a_number<T>, pivot);
    };
    const auto substitute_back = [&](const auto& carry, const auto& given) {
        const auto& [next, after, has_begun] = carry;
        const auto& [first, second, third, side] = given;
        const row right = side - second * next - where(has_begun > 0, third, 0) * after;
        return std::pair{std::make_tuple(divided(right, first), next, one), next};
    };
    const auto [last, eliminated] =
        scan<-2>(std::make_tuple(one, zero, zero, zero), std::make_tuple(lower, diagonal, upper, b), eliminate);
    const auto start = std::make_tuple(divided(std::get<2>(last), std::get<0>(last)), zero, zero);
    return scan<-2>(start, eliminated, substitute_back, backwards).second;
}

struct tridiagonal_rule {
    /// All have one batch, and the bands have one column.
    template <class Band, class B>
    static constexpr B solved(const Band& lower, const Band& diagonal, const Band& upper, const B& b) {
        B x;
        if constexpr (is_small<item_t<B>>) x = std::get<0>(computed<tridiagonal_algorithm>(lower, diagonal, upper, b));
        else x = stop_gradient(solve_by_scans(full_like(b, lower), full_like(b, diagonal), full_like(b, upper), b));
        return with_rule<tridiagonal_rule>(x, lower, diagonal, upper, b, x);
    }

    template <class Band, class B>
    static constexpr auto derivative(B gradient, Band lower, Band diagonal, Band upper, B b, B found) {
        const B x = with_rule<tridiagonal_rule>(found, lower, diagonal, upper, b, found);
        const B by_b = solved<Band, B>(roll<-2, 1>(upper), diagonal, roll<-2, -1>(lower), gradient);
        const auto by_band = [&](const B& unknowns) { return -sum<-1>(by_b * unknowns, keep_dims); };
        const auto rows = as_columns(iota<B::template extent<-2>>(b));
        const auto by_lower = where(rows > 0, by_band(roll<-2, 1>(x)), 0);
        const auto by_upper = where(rows + 1 < extent_of<-2>(b), by_band(roll<-2, -1>(x)), 0);
        return std::make_tuple(by_lower, by_band(x), by_upper, by_b);
    }
};

/// `b` holds matrices if it has more axes than the bands, and fits as such.
struct bands_rule {
    static constexpr system_shape apply(const char* subject, const extent_list& lower, const extent_list& diagonal,
                                        const extent_list& upper, const extent_list& b) {
        ops::shaped bands = ops::broadcast_together(subject, lower, diagonal);
        if (!bands.problem) bands = ops::broadcast_together(subject, bands.to, upper);
        if (!bands.problem && bands.to.rank == 0)
            bands.problem = ops::clash(subject, reason::no_such_axis, diagonal, " and ", b);
        if (bands.problem) return ops::refused_as<system_shape>(bands.problem);
        const bool has_vectors = b.rank <= bands.to.rank || b.at[b.rank - 2] != bands.to.at[bands.to.rank - 1];
        return match_right_sides(subject, bands.to, without_last(bands.to, 1), b, has_vectors);
    }
};

template <class B, class... Bands>
struct bands_check {
    using system = inferred<"linalg::solve_tridiagonal", bands_rule, shape_of<Bands>..., shape_of<B>>;
    static constexpr fault problem =
        first_fault(system::problem, check_precision<typename B::value_type>("linalg::solve_tridiagonal"),
                    check_element<typename B::value_type, typed_t<Bands>>("linalg::solve_tridiagonal")...);
};

}  // namespace weft::detail::matrices

namespace weft::linalg {

/// `solve` for matrices whose row `i` has `below(i)`, `middle(i)` and `above(i)` around the diagonal. These broadcast
/// to
/// [..., n], and the first of `below` and the last of `above` are not used. `b` is [..., n] or [..., n, k].
template <detail::tensor_like Below, detail::tensor_like Middle, detail::tensor_like Above, detail::tensor_like B>
constexpr auto solve_tridiagonal(Below below, Middle middle, Above above, B b) {
    using namespace detail::matrices;
    using check = bands_check<detail::bare_t<B>, detail::bare_t<Below>, detail::bare_t<Middle>, detail::bare_t<Above>>;
    const detail::pinned_line pin(below);
    if constexpr (detail::passes<check>) {
        return with_right_sides<typename check::system>(b, [&]<class Sides>(const Sides& sides) {
            using band = stack_t<Sides, item<Sides::template extent<-2>, 1>>;
            const auto spread = [](const auto& x) {
                detail::tracer& t = detail::enter(x);
                using from = detail::shape_of<decltype(as_columns(x))>;
                return detail::tensor_at<band>(t, detail::repeated<from, detail::shape_of<band>>(t, x.node()));
            };
            return tridiagonal_rule::solved(spread(below), spread(middle), spread(above), sides);
        });
    } else {
        return detail::refused(detail::enter(below));
    }
}

}  // namespace weft::linalg
