#pragma once

#include <weft/backend/cpu/gemm/macro_kernels.hpp>

namespace weft::detail::simd::inline WEFT_ISA {

/// What the drivers of products know of one in a call: its operands, its sizes and its epilogue.
template <class T>
struct located_product {
    const context& run;
    const step& product;
    const box& domain;
    gemm_tuning tuning;
    gemm_form form;
    gemm_problem whole;
    epilogue<T> finish;

    /// The step's accesses have been located.
    WEFT_INLINE located_product(const context& own, const step& each, const box& part)
        : run(own),
          product(each),
          domain(part),
          tuning(gemm_tuning_of(target_of(*own.call.plan))),
          form(gemm_form_of(*own.call.plan, each)),
          whole{.a = operand(form.a, form.a_k, form.a_m),
                .b = operand(form.b, form.b_n, form.b_k),
                .m = part.count[axis_index(form.c_m)],
                .n = part.count[axis_index(form.c_n)],
                .k = own.call.value(form.k)},
          finish(own, each, form, part) {}

    /// How many threads share it, if each of its terms takes so much `work`.
    WEFT_INLINE int threads_for(double work) const {
        const double terms = static_cast<double>(domain.elements()) * static_cast<double>(whole.k + 4);
        return run.fan_out != nullptr ? run.call.threads.threads_for(work * terms) : 1;
    }

    template <class Stored>
    WEFT_INLINE macro_kernels<T, Stored> kernels(const product_scratch& scratch, store_mode plain, T* stack_sums) {
        return {.tuning = tuning,
                .finish = finish,
                .plain = plain,
                .panel_memory = run.call.scratch,
                .sums_memory = run.call.scratch + scratch.panel_bytes,
                .stack_sums = stack_sums};
    }

    /// The `rows` x `columns` of C that start at the index `corner`.
    WEFT_INLINE gemm_problem block_at(const std::int64_t* corner, std::int64_t rows, std::int64_t columns) const {
        gemm_problem block = whole;
        std::int64_t matrix[max_rank + 1];
        for (int a = 0; a <= max_rank; ++a) matrix[a] = corner[a];
        const std::int64_t top = corner[axis_index(form.c_m)];
        const std::int64_t left = corner[axis_index(form.c_n)];
        matrix[axis_index(form.c_m)] = 0;
        matrix[axis_index(form.c_n)] = 0;
        block.a.at = domain.place(run.locations[form.a], matrix) + top * whole.a.next_row;
        block.b.at = domain.place(run.locations[form.b], matrix) + left * whole.b.next_column;
        block.m = lesser(rows, whole.m - top);
        block.n = lesser(columns, whole.n - left);
        return block;
    }

    /// The terms of a block from `first` on that may be added in `float`.
    WEFT_INLINE gemm_problem segment_of(gemm_problem block, std::int64_t first) const {
        block.a = moved(block.a, first, 0);
        block.b = moved(block.b, 0, first);
        block.k = lesser(tuning.float_terms, block.k - first);
        return block;
    }

private:
    WEFT_INLINE plane operand(int index, int across, int down) const {
        const location& where = run.locations[index];
        return {.at = where.origin,
                .next_column = where.stride[axis_index(across)],
                .next_row = where.stride[axis_index(down)]};
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
