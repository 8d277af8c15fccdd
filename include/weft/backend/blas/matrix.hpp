#pragma once

#include <cstdint>
#include <weft/support/config.hpp>

namespace weft::detail::cblas::inline WEFT_ISA {

template <class T>
struct matrix {
    T* origin;
    std::int64_t rows;
    std::int64_t columns;
    std::int64_t row_stride;
    std::int64_t column_stride;

    matrix transposed() const { return {origin, columns, rows, column_stride, row_stride}; }
    T& at(std::int64_t i, std::int64_t j) const { return origin[i * row_stride + j * column_stride]; }

    /// The leading dimension, if BLAS can take it as row-major, or else 0.
    int pitch() const {
        const std::int64_t leading = rows == 1 ? columns : row_stride;
        const bool fits =
            (column_stride == 1 || columns == 1) && leading >= columns && leading <= INT32_MAX && rows <= INT32_MAX;
        return fits ? static_cast<int>(leading) : 0;
    }
    bool suits_blas() const { return pitch() > 0 || transposed().pitch() > 0; }

    /// The leading dimension of a matrix that suits BLAS, in whichever order it does.
    int leading_dimension() const { return pitch() > 0 ? pitch() : transposed().pitch(); }
};

/// Moving any other factor across the product could overflow. And with a factor of 0, BLAS would overlook a NaN.
template <class Real>
constexpr bool is_moderate(Real factor) {
    return (factor >= Real{0x1p-24} && factor <= Real{0x1p24}) || (factor <= Real{-0x1p-24} && factor >= Real{-0x1p24});
}

/// Matrix number `batch` of an operand or a sink, whose elements start at `origin`.
template <class Tensor, class T>
matrix<T> matrix_in(const Tensor& x, T* origin, std::int64_t batch, bool transposed) {
    constexpr int rows = Tensor::rank - 2;
    for (int axis = rows - 1; axis >= 0; batch /= x.extent(axis--)) origin += batch % x.extent(axis) * x.stride(axis);
    const matrix<T> whole{origin, x.extent(rows), x.extent(rows + 1), x.stride(rows), x.stride(rows + 1)};
    return transposed ? whole.transposed() : whole;
}

}  // namespace weft::detail::cblas::inline WEFT_ISA
