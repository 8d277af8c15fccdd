#pragma once

#include <weft/backend/cpu/simd/rows.hpp>
#include <weft/kernels/conv/image_copy.hpp>
#include <weft/kernels/conv/scratch.hpp>

namespace weft::detail::simd::inline WEFT_ISA {

/// An array of sums that a convolution adds blocks of terms to. Sums in `float` take only so many terms, and are then
/// moved to totals in `double`. The memory of those is not touched before.
template <class T>
class block_sums {
public:
    WEFT_INLINE block_sums(T* sums, std::int64_t count, T* totals)
        : sums_{address_of(sums), sizeof(T)}, totals_{address_of(totals), sizeof(double)}, count_(count) {}

    /// Comes before each block.
    WEFT_INLINE void prepare_for(std::int64_t terms) {
        if (std::is_same_v<T, float> && terms_ + terms > most_float_terms) move_to_totals();
        terms_ += terms;
    }

    /// Leaves the whole sums in their array.
    WEFT_INLINE void finish() {
        if (!has_totals_) return;
        move_to_totals();
        copy_row(sums_, totals_, count_);
    }

private:
    __attribute__((noinline)) void move_to_totals() {
        if (has_totals_) add_row(totals_, sums_, count_);
        else copy_row(totals_, sums_, count_);
        fill_zeros(&sums_[0], count_);
        has_totals_ = true;
        terms_ = 0;
    }

    row_of<T> sums_;
    row_of<double> totals_;
    std::int64_t count_;
    std::int64_t terms_ = 0;
    bool has_totals_ = false;
};

}  // namespace weft::detail::simd::inline WEFT_ISA
