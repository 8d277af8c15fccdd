#pragma once

#include <weft/backend/cpu/gemm/epilogue.hpp>

// Cuts C into the blocks that the driver takes one at a time, and that threads share. No cut divides K, so none changes
// a bit.

namespace weft::detail::simd::inline WEFT_ISA {

/// The blocks of all matrices in a batch. They are numbered down the rows, then along the columns, then by matrix.
class block_grid {
public:
    /// `domain` is not empty.
    WEFT_INLINE block_grid(const box& domain, const gemm_form& form, std::int64_t rows, std::int64_t columns)
        : domain_(domain), m_axis_(axis_index(form.c_m)), n_axis_(axis_index(form.c_n)) {
        for (int a = 0; a < domain.rank; ++a) batch_ *= is_batch(a) ? domain.count[a] : 1;
        resize(lesser(rows, domain.count[m_axis_]), columns);
    }

    WEFT_INLINE std::int64_t count() const { return batch_ * down_ * across_; }
    WEFT_INLINE std::int64_t rows() const { return rows_; }
    WEFT_INLINE std::int64_t columns() const { return columns_; }

    WEFT_INLINE void resize(std::int64_t rows, std::int64_t columns) {
        rows_ = rows;
        columns_ = columns;
        down_ = (domain_.count[m_axis_] - 1) / rows + 1;
        across_ = (domain_.count[n_axis_] - 1) / columns + 1;
    }

    /// Halves the blocks until there are `wanted`: their rows down to `ample_rows`, and then their columns if it
    /// `may_cut` those. Rows are cut further only while a thread would have no block.
    void refine(int threads, std::int64_t wanted, std::int64_t ample_rows, bool may_cut) {
        while (count() < wanted) {
            const std::int64_t half = round_up((rows_ + 1) / 2, mr_multiple);
            if (rows_ > ample_rows && half < rows_) resize(half, columns_);
            else if (may_cut && columns_ > max_nr) resize(rows_, columns_ / 2);
            else if (half < rows_ && count() < threads) resize(half, columns_);
            else break;
        }
    }

    /// Sets `corner`, which holds zeros, to the index of a block's first element.
    WEFT_INLINE void locate(std::int64_t index, std::int64_t* corner) const {
        if (index == 0) return;
        corner[m_axis_] = index % down_ * rows_;
        corner[n_axis_] = index / down_ % across_ * columns_;
        std::int64_t matrix = index / down_ / across_;
        for (int a = domain_.rank - 1; a >= 0 && matrix > 0; --a) {
            if (!is_batch(a)) continue;
            corner[a] = matrix % domain_.count[a];
            matrix /= domain_.count[a];
        }
    }

private:
    WEFT_INLINE bool is_batch(int axis) const { return axis != m_axis_ && axis != n_axis_; }

    const box& domain_;
    int m_axis_;
    int n_axis_;
    std::int64_t batch_ = 1;
    std::int64_t rows_ = 0;
    std::int64_t columns_ = 0;
    std::int64_t down_ = 0;
    std::int64_t across_ = 0;
};

}  // namespace weft::detail::simd::inline WEFT_ISA
