#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <weft/expr/functions.hpp>

// Each algorithm of linear algebra is written once, on values of a type `V`, and never branches on one. `V` is a node
// of the graph, a vector with a lane for each of several matrices, or a plain number. It has `+ - * /`, `<`, `<=`,
// `==`, `select`, `abs` and `sqrt`, and numbers convert to it. An algorithm is a struct with these members:
//
//   function                                 a type whose name tells users what they have called
//   results(items...)                        returns the extents of the results' matrices, given those of the operands
//   operations(size), work(size)             about how many it takes, and how many values of working memory
//   compute<T>(work, results..., operands...)  on one matrix of each. A vector is a matrix of one column.

namespace weft::detail::matrices {

/// The first operand has `m` rows and `n` columns, and the last has `k` columns.
struct problem_size {
    std::int64_t m;
    std::int64_t n;
    std::int64_t k;
};

/// nvcc takes no `normal_form` in the signature of a function.
template <auto Rows, auto Columns>
struct item_shape : std::type_identity<extents<normal_form<Rows>, normal_form<Columns>>> {};

/// The extents of one matrix.
template <auto Rows, auto Columns>
using item = typename item_shape<Rows, Columns>::type;

template <class T>
inline constexpr T not_a_number = std::numeric_limits<T>::quiet_NaN();
template <class T>
inline constexpr T epsilon = std::numeric_limits<T>::epsilon();
template <class T>
inline constexpr T least_normal = std::numeric_limits<T>::min();

inline namespace WEFT_ISA {

/// Strides are in elements.
template <class V>
struct matrix {
    V* at;
    std::int64_t rows;
    std::int64_t columns;
    std::int64_t next_row;
    std::int64_t next_column;

    WEFT_BODY static constexpr matrix packed(V* memory, std::int64_t height, std::int64_t length) {
        return {.at = memory, .rows = height, .columns = length, .next_row = length, .next_column = 1};
    }

    WEFT_BODY constexpr V& operator()(std::int64_t i, std::int64_t j = 0) const {
        return at[i * next_row + j * next_column];
    }

    WEFT_BODY constexpr matrix transposed() const {
        return {.at = at, .rows = columns, .columns = rows, .next_row = next_column, .next_column = next_row};
    }

    WEFT_HOST_DEVICE constexpr void assign(const matrix& from) const {
        for (std::int64_t i = 0; i < rows; ++i)
            for (std::int64_t j = 0; j < columns; ++j) (*this)(i, j) = from(i, j);
    }

    WEFT_HOST_DEVICE constexpr void fill(const V& diagonal, const V& elsewhere) const {
        for (std::int64_t i = 0; i < rows; ++i)
            for (std::int64_t j = 0; j < columns; ++j) (*this)(i, j) = i == j ? diagonal : elsewhere;
    }
};

template <std::floating_point T>
WEFT_BODY T select(bool condition, T a, T b) {
    return condition ? a : b;
}

template <tensor_like Condition, class X>
constexpr X select(const Condition& condition, const X& a, const X& b) {
    return where(condition, a, b);
}

template <std::floating_point T>
WEFT_BODY T abs(T x) {
    return ops::abs_op::apply(x);
}

template <std::floating_point T>
WEFT_BODY T sqrt(T x) {
    return ops::sqrt_op::apply(x);
}

/// Whether a condition holds for any of the matrices. It only serves to skip work that would change nothing.
template <std::same_as<bool> Condition>
WEFT_BODY bool any(Condition condition) {
    return condition;
}

/// `b` if either is NaN.
template <class V>
WEFT_BODY constexpr V greater(const V& a, const V& b) {
    return select(b < a, a, b);
}

/// As a divisor: `pivot`, or `other` in the place of 0.
template <class V>
WEFT_BODY constexpr V unless_zero(const V& pivot, const V& other) {
    return select(pivot == V(0), other, pivot);
}

template <class Condition, class V>
WEFT_BODY constexpr void swap_where(const Condition& condition, V& a, V& b) {
    const V first = select(condition, b, a);
    b = select(condition, a, b);
    a = first;
}

/// Swaps two rows, from column `first` on.
template <class Condition, class V>
WEFT_HOST_DEVICE constexpr void swap_rows_where(const Condition& condition, const matrix<V>& x, std::int64_t i,
                                                std::int64_t other, std::int64_t first = 0) {
    if (!any(condition)) return;
    for (std::int64_t j = first; j < x.columns; ++j) swap_where(condition, x(i, j), x(other, j));
}

/// 0, or NaN if any element is not finite. Adding it to a result also turns -0 into 0.
template <class V>
WEFT_HOST_DEVICE constexpr V zero_if_finite(const matrix<V>& x, bool only_lower = false) {
    V total = V(0);
    for (std::int64_t i = 0; i < x.rows; ++i)
        for (std::int64_t j = 0; j < (only_lower ? i + 1 : x.columns); ++j) total = total + (x(i, j) - x(i, j));
    return total;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::matrices
