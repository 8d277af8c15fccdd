#pragma once

#include <limits>
#include <weft/linalg/singular_values.hpp>

// Norms. An order is a number of the program, which chooses the formula while the graph is traced. As in NumPy, powers
// are summed without scaling. As in PyTorch, the gradient of a norm of 0 is 0.

namespace weft::detail::matrices {

struct frobenius_tag {};
struct nuclear_tag {};

/// It looks at the bits, which `-ffast-math` leaves alone.
template <std::same_as<double> Order>
constexpr bool is_infinite(Order order, int sign) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    return to_bits(order) == to_bits(sign > 0 ? infinity : -infinity);
}

/// The least along `Axes`, and infinity if there is none.
template <class Keep, int... Axes, class X>
constexpr auto least_magnitude(const X& x) {
    return reduction<true, ops::min, typename X::value_type, reduction_rule<"min", Keep, X, Axes...>, false>(x);
}

template <class Keep, int... Axes, class X>
constexpr auto euclidean_norm(const X& x) {
    const auto square = sum<Axes...>(x * x, Keep{});
    return where(square == 0, 0, sqrt(square));
}

template <class Keep, int... Axes, class X>
constexpr auto norm_of_order(const X& x, double order) -> bare_t<decltype(sum<Axes...>(x, Keep{}))> {
    if (is_infinite(order, 1)) return greatest_magnitude<Keep, Axes...>(abs(x));
    if (is_infinite(order, -1)) return least_magnitude<Keep, Axes...>(abs(x));
    if (order == 2) return euclidean_norm<Keep, Axes...>(x);
    if (order == 1) return sum<Axes...>(abs(x), Keep{});
    if (order == 0) return cast<typename X::value_type>(sum<Axes...>(x != 0, Keep{}));
    const auto total = sum<Axes...>(pow(abs(x), order), Keep{});
    return order < 0 ? pow(total, 1 / order) : bare_t<decltype(total)>(where(total == 0, 0, pow(total, 1 / order)));
}

template <class X>
constexpr stack_t<X, extents<>> norm_of_matrices(const X& x, frobenius_tag) {
    return euclidean_norm<drop_dims_t, -2, -1>(x);
}

template <class X>
constexpr stack_t<X, extents<>> norm_of_matrices(const X& x, nuclear_tag) {
    return sum<-1>(linalg::svdvals(x));
}

template <class X>
constexpr stack_t<X, extents<>> norm_of_matrices(const X& x, double order) {
    const auto extreme = [&](const auto& sizes) -> stack_t<X, extents<>> {
        if (order > 0) return greatest_magnitude<drop_dims_t, -1>(sizes);
        return least_magnitude<drop_dims_t, -1>(sizes);
    };
    if (is_infinite(order, 1) || is_infinite(order, -1)) return extreme(sum<-1>(abs(x)));
    if (order == 2 || order == -2) return extreme(linalg::svdvals(x));
    if (order != 1 && order != -1) enter(x).fail(reason::no_such_matrix_norm);
    return extreme(sum<-2>(abs(x)));
}

template <class Order>
concept matrix_order =
    std::is_arithmetic_v<Order> || std::is_same_v<Order, frobenius_tag> || std::is_same_v<Order, nuclear_tag>;

template <class X, class Rule>
struct vector_norm_check {
    static constexpr fault problem =
        first_fault(Rule::problem, check_precision<typename X::value_type>("linalg::vector_norm"));
};

}  // namespace weft::detail::matrices

namespace weft::linalg {

/// As an order of a norm. So is `-inf`.
inline constexpr double inf = std::numeric_limits<double>::infinity();

/// As an order of `matrix_norm`: the root of the sum of the squares.
inline constexpr detail::matrices::frobenius_tag frobenius{};

/// As an order of `matrix_norm`: the sum of the singular values.
inline constexpr detail::matrices::nuclear_tag nuclear{};

/// `pow(sum(pow(abs(x), order)), 1 / order)` over `Axes`, or over all if there are none. The order `inf` gives the
/// greatest magnitude, `-inf` the least, and 0 counts the elements that are not 0.
template <int... Axes, detail::tensor_like X, detail::dims_choice Keep = detail::drop_dims_t>
constexpr auto vector_norm(X x, double order = 2, Keep = {}) {
    using namespace detail::matrices;
    using rule = detail::reduction_rule<"linalg::vector_norm", Keep, X, Axes...>;
    const detail::pinned_line pin(x);
    if constexpr (detail::passes<vector_norm_check<detail::bare_t<X>, rule>>)
        return norm_of_order<Keep, Axes...>(detail::bare_t<X>(x), order);
    else return detail::refused(detail::enter(x));
}

/// The same of order 2, with `keep_dims`.
template <int... Axes, detail::tensor_like X, detail::dims_choice Keep>
constexpr auto vector_norm(X x, Keep keep) {
    const detail::pinned_line pin(x);
    return vector_norm<Axes...>(x, 2, keep);
}

/// A norm of each matrix. Beside `frobenius` and `nuclear`, the order 1 gives the greatest sum of magnitudes in a
/// column, `inf` that in a row, and 2 the greatest singular value. Their negatives give the least.
template <detail::tensor_like X, detail::matrices::matrix_order Order = detail::matrices::frobenius_tag,
          detail::dims_choice Keep = detail::drop_dims_t>
constexpr auto matrix_norm(X x, Order order = {}, Keep = {}) {
    using namespace detail::matrices;
    const detail::pinned_line pin(x);
    if constexpr (detail::passes<oblong_check<"linalg::matrix_norm", X>>) {
        using kind = std::conditional_t<std::is_arithmetic_v<Order>, double, Order>;
        const auto norms = norm_of_matrices(detail::bare_t<X>(x), static_cast<kind>(order));
        if constexpr (std::is_same_v<Keep, detail::keep_dims_t>) return as_matrices(norms);
        else return norms;
    } else {
        return detail::refused(detail::enter(x));
    }
}

/// The Frobenius norm, with `keep_dims`.
template <detail::tensor_like X, detail::dims_choice Keep>
constexpr auto matrix_norm(X x, Keep keep) {
    const detail::pinned_line pin(x);
    return matrix_norm(x, frobenius, keep);
}

}  // namespace weft::linalg
