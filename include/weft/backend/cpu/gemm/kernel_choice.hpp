#pragma once

#include <weft/backend/cpu/gemm/packing.hpp>

// Which micro-kernel multiplies a product. The driver and an inlined product both ask here.

namespace weft::detail::simd::inline WEFT_ISA {

enum class product_kernel : unsigned char {
    outer,          ///< outer products of MR rows with panels of B
    outer_by_rows,  ///< one row at a time, with B in place. It gives the same bits.
    dot,            ///< dot products of several rows with few columns, where a long K fills the lanes better than N
    dot_by_rows,    ///< one row at a time
    scalar,         ///< for integers, and for few rows with strides that suit neither micro-kernel
};

/// A product, or a block of one, in a call.
struct gemm_problem {
    plane a;
    plane b;
    std::int64_t m;
    std::int64_t n;
    std::int64_t k;
};

/// The kernels add in different orders. So a run-time M or N chooses only between those with equal bits, and the bits
/// of a row do not depend on how many rows a call has.
template <class T, class Stored = T>
WEFT_INLINE product_kernel choose_kernel(const step& product, const gemm_form& form, const gemm_tuning& tuning,
                                         const gemm_problem& it) {
    if constexpr (std::is_floating_point_v<T>) {
        constexpr std::int64_t size = sizeof(T);
        constexpr std::int64_t b_size = sizeof(Stored);
        if (it.k == 0) return product_kernel::scalar;
        if (form.has_few_rows(tuning) || !product.has(gain::tiles)) {
            if (it.b.next_column == b_size) return product_kernel::outer_by_rows;
            if (it.a.next_column == size && it.b.next_row == b_size) return product_kernel::dot_by_rows;
            return product_kernel::scalar;
        }
        const bool is_cached = has_cached_panels(product);
        if (is_constant(form.n) && form.n <= tuning.nc && it.a.next_column == size && it.a.next_row != size) {
            const bool pays = form.n * (it.k + tuning.fold_vectors * width<T>) < round_up(form.n, width<T>) * it.k;
            const bool fits_scratch = form.n * it.k <= lesser(it.k, kc_of<T>(tuning)) * round_up(form.n, max_nr);
            if (pays && (it.b.next_row == b_size || (!is_cached && fits_scratch))) return product_kernel::dot;
        }
        const bool packs = is_cached || it.m > tuning.unpacked_rows || it.b.next_column != b_size;
        return packs ? product_kernel::outer : product_kernel::outer_by_rows;
    } else {
        return product_kernel::scalar;
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
