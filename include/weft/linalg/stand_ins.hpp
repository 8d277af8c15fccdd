#pragma once

#include <weft/expr/pointwise.hpp>
#include <weft/expr/sources.hpp>
#include <weft/linalg/shapes.hpp>

// The transpose and the triangles of each matrix in a batch.

namespace weft::detail::matrices {

struct transposition_rule {
    static constexpr ops::mapped apply(const char*, const extent_list& from) {
        ops::mapped result;
        result.from = from;
        for (int a = 0; a < from.rank - 2; ++a) result.push(from.at[a], a);
        result.push(from.at[from.rank - 1], from.rank - 1);
        result.push(from.at[from.rank - 2], from.rank - 2);
        return result;
    }
};

template <class X>
constexpr auto transposed(const X& x) {
    return viewed<inferred<"transpose", transposition_rule, shape_of<X>>>(x);
}

/// For each element of a matrix like those of `x`, its column less its row.
template <class X>
constexpr auto offsets_in(const X& x) {
    return iota<X::template extent<-1>>(x) - as_columns(iota<X::template extent<-2>>(x));
}

/// Zeros above the diagonal `offset`.
template <class X>
constexpr auto lower_part(const X& x, int offset = 0) {
    return where(offsets_in(x) <= offset, x, 0);
}

/// Zeros below it.
template <class X>
constexpr auto upper_part(const X& x, int offset = 0) {
    return where(offsets_in(x) >= offset, x, 0);
}

template <class X>
constexpr auto identity_like(const X& x) {
    return where(offsets_in(x) == 0, full_like(x, 1), 0);
}

}  // namespace weft::detail::matrices
