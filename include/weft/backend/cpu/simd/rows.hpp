#pragma once

#include <weft/backend/cpu/simd/pack.hpp>
#include <weft/backend/location.hpp>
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
template <class Total, class T>
__attribute__((noinline)) std::int64_t add_vectors(Total* totals, const T* terms, std::int64_t count) {
    constexpr int lanes = width<T>;
    std::int64_t i = 0;
#pragma GCC unroll 4
    for (; i + lanes <= count; i += lanes)
        store<lanes, false>(apply<ops::add, lanes>(load<lanes, false>(totals + i, lanes),
                                                   convert<Total, T, lanes>(vec<T>::load(terms + i))),
                            totals + i, lanes);
    return i;
}

/// `Total` is `T`, or `double` for `float`.
template <class Total, class T>
WEFT_INLINE void add_row(row_of<Total> totals, row_of<T> terms, std::int64_t count) {
    std::int64_t i = 0;
    if constexpr (std::is_floating_point_v<T>)
        if (count >= width<T> && totals.packed() && terms.packed()) i = add_vectors(&totals[0], &terms[0], count);
    for (; i < count; ++i) totals[i] = ops::add::apply(totals[i], static_cast<Total>(terms[i]));
}

template <class T>
WEFT_INLINE void copy_row(row_of<T> to, row_of<T> from, std::int64_t count) {
    if constexpr (std::is_same_v<T, bool>)
        for (std::int64_t i = 0; i < count; ++i) to[i] = read_element(&from[i]);
    else if (to.packed() && from.packed() && count > 4)
        __builtin_memcpy(&to[0], &from[0], static_cast<std::size_t>(count) * sizeof(T));
    else
        for (std::int64_t i = 0; i < count; ++i) __builtin_memcpy(&to[i], &from[i], sizeof(T));
}

/// The same from `float` to `double`, or back.
template <class To, class From>
WEFT_INLINE void copy_row(row_of<To> to, row_of<From> from, std::int64_t count) {
    constexpr int lanes = width<float>;
    std::int64_t i = 0;
    for (; to.packed() && from.packed() && i + lanes <= count; i += lanes)
        store<lanes, false>(convert<To, From, lanes>(load<lanes, false>(&from[i], lanes)), &to[i], lanes);
    for (; i < count; ++i) to[i] = static_cast<To>(from[i]);
}

/// The axis along which `dense` has its rows.
template <class T>
int row_axis(const box& domain, const location& dense) {
    if (domain.rank == 0) return no_axis;
    return dense.stride[0] == sizeof(T) && dense.stride[domain.rank - 1] != sizeof(T) ? 0 : domain.rank - 1;
}

}  // namespace weft::detail::simd::inline WEFT_ISA
