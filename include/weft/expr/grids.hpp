#pragma once

#include <tuple>
#include <weft/expr/pointwise.hpp>
#include <weft/expr/sources.hpp>
#include <weft/expr/views.hpp>

// Tensors whose elements follow from their indices: diagonals, triangles and coordinates.

namespace weft::detail {

/// A diagonal is named by an integer, an extent, or a tensor of rank 0.
template <fixed_string Subject, class Diagonal>
using diagonal_check = full_check<Subject, typed<std::int64_t, extents<>>, typed_t<Diagonal>>;

template <fixed_string Subject, bool IsLower, class X, class Diagonal>
constexpr auto triangle(const X& x, const Diagonal& diagonal) {
    const pinned_line pin(x);
    if constexpr (passes<inferred<Subject, ops::axis_rule<-1>, shape_of<X>>> &&
                  passes<diagonal_check<Subject, Diagonal>>) {
        const auto column = iota<X::template extent<-1>>(x);
        const auto edge = expand_dims<1>(iota<X::template extent<(X::rank > 1 ? -2 : -1)>>(x) + diagonal);
        if constexpr (IsLower) return where(column <= edge, x, 0);
        else return where(edge <= column, x, 0);
    } else {
        return refused(enter(x));
    }
}

/// An end of `linspace` is any number, or a tensor of the result's type.
template <class T, class... Ends>
struct ends_check {
    static constexpr fault problem = first_fault(
        check_domain("linspace", ops::domain::numbers, type_of<part_t<T>>),
        full_check<"linspace", typed<std::conditional_t<Ends::is_literal && !complex_number<T>, double, T>, extents<>>,
                   Ends>::problem...);
};

/// Checks an option that NumPy spells as one of two strings.
template <fixed_string Subject, fixed_string Given, fixed_string Usual, fixed_string Other>
struct option_check {
    static constexpr bool is_usual = compare(Given.chars, Usual.chars) == 0;
    static constexpr fault problem = [] {
        if (is_usual || compare(Given.chars, Other.chars) == 0) return fault{};
        fault unknown_one = fault_in(Subject.chars, reason::unknown_option);
        unknown_one.words << ": " << Given.chars << " is neither " << Usual.chars << " nor " << Other.chars;
        return unknown_one;
    }();
};

/// The view of vector `Position` in the grid of all vectors.
template <bool SwapsFirstAxes, int Position>
struct grid_rule {
    static constexpr ops::mapped apply(const char* subject, const auto&... shapes) {
        const extent_list* const all[] = {&shapes...};
        ops::mapped result;
        result.from = *all[Position];
        for (int j = 0; j < int{sizeof...(shapes)}; ++j) {
            const int k = SwapsFirstAxes && sizeof...(shapes) > 1 && j < 2 ? 1 - j : j;
            result.push(all[k]->at[0], k == Position ? 0 : none);
            if (all[k]->rank == 1) continue;
            result.problem = fault_in(subject, reason::needs_rank_one);
            result.problem.words << ": " << *all[k];
        }
        return result;
    }
};

template <bool SwapsFirstAxes, int... Positions, class... Vectors>
constexpr auto grid_of(std::integer_sequence<int, Positions...>, const Vectors&... vectors) {
    return std::tuple{
        viewed<inferred<"meshgrid", grid_rule<SwapsFirstAxes, Positions>, shape_of<Vectors>...>>(vectors)...};
}

}  // namespace weft::detail

namespace weft {

/// A matrix with ones on one diagonal, and zeros elsewhere. Positive diagonals lie above the main one.
template <class T, auto Rows, auto Columns = Rows, detail::operand Diagonal = int>
constexpr auto eye(const detail::handle& x, Diagonal diagonal = 0,
                   detail::source_line line = detail::source_line::current()) {
    using namespace detail;
    tracer& t = enter_at(line, x);
    const pinned_line pin(t);
    if constexpr (passes<source_check<"eye", T, Rows, Columns>> && passes<diagonal_check<"eye", Diagonal>>)
        return where(iota<Columns>(x) == expand_dims<1>(iota<Rows>(x) + diagonal), ones<T>(x), 0);
    else return refused(t);
}

/// `x` with zeros above a diagonal of its last two axes.
template <detail::tensor_like X, detail::operand Diagonal>
constexpr auto tril(X x, Diagonal diagonal) {
    return detail::triangle<"tril", true>(x, diagonal);
}

/// The same, with the diagonal as a template argument.
template <auto Diagonal = 0, detail::tensor_like X>
constexpr auto tril(X x) {
    return detail::triangle<"tril", true>(x, Diagonal);
}

/// `x` with zeros below a diagonal of its last two axes.
template <detail::tensor_like X, detail::operand Diagonal>
constexpr auto triu(X x, Diagonal diagonal) {
    return detail::triangle<"triu", false>(x, diagonal);
}

/// The same, with the diagonal as a template argument.
template <auto Diagonal = 0, detail::tensor_like X>
constexpr auto triu(X x) {
    return detail::triangle<"triu", false>(x, Diagonal);
}

/// `Count` evenly spaced numbers from exactly `first` to exactly `last`, which are numbers or tensors of rank 0. They
/// are worked out in `double`, and rounded down for an integer type.
template <class T, auto Count, detail::operand First, detail::operand Last>
constexpr auto linspace(const detail::handle& x, First first, Last last,
                        detail::source_line line = detail::source_line::current()) {
    using namespace detail;
    tracer& t = enter_at(line, x);
    const pinned_line pin(t);
    if constexpr (passes<source_check<"linspace", T, Count>> && passes<ends_check<T, typed_t<First>, typed_t<Last>>>) {
        const auto index = iota<Count>(x);
        using wide = std::conditional_t<std::is_arithmetic_v<T>, double, T>;
        const auto start = cast<wide>(as_tensor<wide>(t, first));
        const auto stop = cast<wide>(as_tensor<wide>(t, last));
        const auto steps = maximum(extent_of<0>(index) - 1, 1);
        const auto spaced =
            where(index == steps, stop, cast<wide>(index) * ((stop - start) / cast<wide>(steps)) + start);
        if constexpr (std::is_integral_v<T>) return cast<T>(floor(spaced));
        else return cast<T>(spaced);
    } else {
        return refused(t);
    }
}

/// A tuple with each vector's coordinate on the grid of all of them. With `"ij"` vector `k` runs along axis `k`, and
/// with `"xy"` the first two change places.
template <detail::fixed_string Indexing = "xy", detail::tensor_like... Vectors>
    requires(sizeof...(Vectors) > 0)
constexpr auto meshgrid(Vectors... vectors) {
    using namespace detail;
    using indexing_check = option_check<"meshgrid", Indexing, "xy", "ij">;
    if constexpr (passes<indexing_check> && passes<inferred<"meshgrid", grid_rule<false, 0>, shape_of<Vectors>...>>)
        return grid_of<indexing_check::is_usual>(std::make_integer_sequence<int, sizeof...(Vectors)>{}, vectors...);
    else return std::tuple{refused(enter(vectors))...};
}

}  // namespace weft
