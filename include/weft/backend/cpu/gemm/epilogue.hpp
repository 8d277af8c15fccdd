#pragma once

#include <weft/backend/cpu/loop/nest.hpp>
#include <weft/schedule/product_blocks.hpp>

// The epilogue is the pointwise loop that is fused behind a product. It reads the sums while they are in L1, and stores
// the step's results in their modes.

namespace weft::detail::simd::inline WEFT_ISA {

/// As an index into strides and corners.
WEFT_INLINE int axis_index(int axis) { return axis == none ? no_axis : axis; }

/// Takes the sums of one block of C at a time from the driver's kernels.
template <class T>
class epilogue {
public:
    /// The step's accesses have been located.
    WEFT_INLINE epilogue(const context& run, const step& product, const gemm_form& form, const box& domain)
        : run_(run), step_(product), m_axis_(axis_index(form.c_m)), n_axis_(axis_index(form.c_n)), strip_(domain) {
        for (std::int64_t& count : strip_.count) count = 1;
        for (int s = 0; s < product.access_count; ++s)
            if (run.call.plan->accesses[product.first_access + s].kind == access_kind::product)
                sums_ = run.locations + s;
    }

    /// The mode in which tiles may write to `result()` and skip `run`, or `no_mode`.
    WEFT_INLINE store_mode plain_mode() const {
        const store_mode mode = plain_mode_of(*run_.call.plan, step_);
        return mode != no_mode && sums_[1].stride[n_axis_] == sizeof(T) ? mode : no_mode;
    }

    /// `corner` is the index of the block's first element in the step's domain.
    WEFT_INLINE void start_block(const std::int64_t* corner) {
        for (int a = 0; a <= max_rank; ++a) corner_[a] = corner[a];
        first_row_ = corner[m_axis_];
    }

    WEFT_INLINE plane result() {
        corner_[m_axis_] = first_row_;
        return {.at = strip_.place(sums_[1], corner_), .next_column = sizeof(T), .next_row = sums_[1].stride[m_axis_]};
    }

    /// Takes `m` x `n` sums, from row `top` of the block on.
    void run(const plane& sums, std::int64_t top, std::int64_t m, std::int64_t n) {
        if constexpr (std::is_same_v<T, float>)
            if (totals_ != nullptr) return add_to_totals(sums, top, m, n);
        sums_->origin = sums.at;
        corner_[m_axis_] = first_row_ + top;
        if (!is_prepared_for(sums, m, n)) prepare(sums, m, n);
        loop_.run(corner_);
    }

    /// Until `finish_totals`, `run` only adds its sums to `m` x `n` totals in `double`.
    void start_totals(double* memory, std::int64_t m, std::int64_t n) {
        totals_ = memory;
        for (std::int64_t i = 0; i < m * n; ++i) memory[i] = 0;
    }

    /// Rounds the totals, and runs on those. `row` has room for `n` sums.
    void finish_totals(T* row, std::int64_t m, std::int64_t n) {
        const double* total = totals_;
        totals_ = nullptr;
        for (std::int64_t i = 0; i < m; ++i) {
            for (std::int64_t j = 0; j < n; ++j) row[j] = static_cast<T>(*total++);
            run({.at = address_of(row), .next_column = sizeof(T), .next_row = 0}, i, 1, n);
        }
    }

private:
    void add_to_totals(const plane& sums, std::int64_t top, std::int64_t m, std::int64_t n) const {
        double* total = totals_ + top * n;
        for (std::int64_t i = 0; i < m; ++i)
            for (std::int64_t j = 0; j < n; ++j) *total++ += static_cast<double>(*pointer_to<T>(moved(sums, j, i).at));
    }

    WEFT_INLINE bool is_prepared_for(const plane& sums, std::int64_t m, std::int64_t n) const {
        return sums.next_row == prepared_.next_row && sums.next_column == prepared_.next_column &&
               m == strip_.count[m_axis_] && n == strip_.count[n_axis_];
    }

    void prepare(const plane& sums, std::int64_t m, std::int64_t n) {
        prepared_ = sums;
        strip_.count[m_axis_] = m;
        strip_.count[n_axis_] = n;
        if (m_axis_ != no_axis) sums_->stride[m_axis_] = sums.next_row;
        if (n_axis_ != no_axis) sums_->stride[n_axis_] = sums.next_column;
        loop_.prepare(run_, step_, run_.call.plan->phases[step_.first_phase], strip_);
    }

    const context& run_;
    const step& step_;
    int m_axis_;
    int n_axis_;
    location* sums_ = nullptr;  ///< In a plain epilogue, the result follows it.
    box strip_;                 ///< what `loop_` is prepared for, with the strides of `prepared_`
    plane prepared_{};
    std::int64_t corner_[max_rank + 1] = {};
    std::int64_t first_row_ = 0;
    double* totals_ = nullptr;
    nest<> loop_{};
};

}  // namespace weft::detail::simd::inline WEFT_ISA
