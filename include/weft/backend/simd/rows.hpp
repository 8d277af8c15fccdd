#pragma once

#include <weft/backend/access.hpp>
#include <weft/backend/simd/vec.hpp>
#include <weft/ops/arithmetic.hpp>

// Copies and sums of strided rows, for the drivers that have no generated body.

namespace weft::detail::simd::inline WEFT_ISA {

/// Elements at equal distances, in bytes.
template <class T>
struct row_of {
    address at;
    std::int64_t stride;

    WEFT_INLINE T& operator[](std::int64_t i) const { return *pointer_to<T>(at + i * stride); }
    WEFT_INLINE bool packed() const { return stride == sizeof(T); }
};

/// Returns how many elements it has added.
template <class T>
__attribute__((noinline)) std::int64_t add_vectors(T* to, const T* a, const T* b, std::int64_t count) {
    std::int64_t i = 0;
#pragma GCC unroll 4
    for (; i + width<T> <= count; i += width<T>) (vec<T>::load(a + i) + vec<T>::load(b + i)).store(to + i);
    return i;
}

/// `to` may be `a`.
template <class T>
WEFT_INLINE void add_rows(row_of<T> to, row_of<T> a, row_of<T> b, std::int64_t count) {
    std::int64_t i = 0;
    if constexpr (std::is_floating_point_v<T>)
        if (count >= width<T> && to.packed() && a.packed() && b.packed()) i = add_vectors(&to[0], &a[0], &b[0], count);
    for (; i < count; ++i) to[i] = ops::add::apply(a[i], b[i]);
}

template <class T>
WEFT_INLINE void copy_row(row_of<T> to, row_of<T> from, std::int64_t count) {
    if (to.packed() && from.packed() && count > 4)
        __builtin_memcpy(&to[0], &from[0], static_cast<std::size_t>(count) * sizeof(T));
    else
        for (std::int64_t i = 0; i < count; ++i) __builtin_memcpy(&to[i], &from[i], sizeof(T));
}

/// The axis along which `dense` has its rows.
template <class T>
int row_axis(const box& domain, const access& dense) {
    if (domain.rank == 0) return no_axis;
    return dense.stride[0] == sizeof(T) && dense.stride[domain.rank - 1] != sizeof(T) ? 0 : domain.rank - 1;
}

}  // namespace weft::detail::simd::inline WEFT_ISA
