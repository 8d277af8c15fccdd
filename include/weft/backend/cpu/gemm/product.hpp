#pragma once

#include <weft/backend/cpu/gemm/blocking.hpp>
#include <weft/backend/cpu/gemm/macro_kernels.hpp>

// The driver of matmul. It chooses a kernel, cuts C into blocks, and has a macro-kernel multiply each. It depends on
// the element type alone, so all products of a program share it.

namespace weft::detail::simd::inline WEFT_ISA {

/// B holds `Stored`, which is `T` or widens to it.
template <class T, class Stored>
class product_driver {
public:
    /// The step's accesses have been located.
    WEFT_ONE_COPY product_driver(const context& run, const step& product, const box& domain)
        : run_(run),
          step_(product),
          domain_(domain),
          tuning_(gemm_tuning_of(target_of(*run.call.plan))),
          form_(gemm_form_of(*run.call.plan, product)),
          whole_{.a = operand(form_.a, form_.a_k, form_.a_m),
                 .b = operand(form_.b, form_.b_n, form_.b_k),
                 .m = domain.count[axis_index(form_.c_m)],
                 .n = domain.count[axis_index(form_.c_n)],
                 .k = run.call.value(form_.k)},
          kernel_(choose_kernel<T, Stored>(product, form_, tuning_, whole_)),
          epilogue_(run, product, form_, domain),
          plain_(plain_mode()) {}

    void fill_cached_panels() const {
        if constexpr (std::is_floating_point_v<T>) cached_panels<T, Stored>(form_, tuning_).fill(cache(), whole_.b);
    }

    void run() {
        const bool has_partial_sums = kernel_ == product_kernel::outer && plain_ == no_mode && is_blocked();
        const bool is_row = whole_.m == 1 && kernel_ != product_kernel::outer && kernel_ != product_kernel::dot;
        block_grid blocks(domain_, form_, has_partial_sums || is_segmented() ? tuning_.mc : whole_.m,
                          is_row ? row_nc_of(tuning_, type_of<Stored>) : nc());
        const double work = static_cast<double>(domain_.elements()) * static_cast<double>(whole_.k + 4) / 2;
        const int threads = run_.fan_out != nullptr ? run_.call.threads.threads_for(work) : 1;
        if (threads == 1) return multiply_blocks(blocks, 0, blocks.count());

        // Each block of rows packs B again, so columns are cut first. The dot kernel needs all its columns together.
        const bool packs = kernel_ == product_kernel::outer && !is_cached();
        blocks.refine(threads, threads * tuning_.blocks_per_thread, packs ? tuning_.mc : tuning_.thread_rows,
                      kernel_ != product_kernel::dot);
        run_.fan_out(run_, threads, blocks.count(), [&](context& own, std::int64_t index) {
            own.enter(step_);
            product_driver(own, step_, domain_).multiply_blocks(blocks, index, index + 1);
        });
    }

private:
    WEFT_INLINE plane operand(int index, int across, int down) const {
        const location& where = run_.locations[index];
        return {.at = where.origin,
                .next_column = where.stride[axis_index(across)],
                .next_row = where.stride[axis_index(down)]};
    }

    WEFT_INLINE std::int64_t nc() const {
        if constexpr (std::is_floating_point_v<T>) return nc_of<T>(tuning_);
        else return tuning_.nc;
    }

    WEFT_INLINE bool is_blocked() const { return whole_.k > kc_of<T>(tuning_); }
    WEFT_INLINE bool is_segmented() const { return std::is_same_v<T, float> && whole_.k > tuning_.float_terms; }
    WEFT_INLINE bool is_cached() const { return has_cached_panels(step_); }
    WEFT_INLINE address cache() const { return run_.call.buffers[step_.working_memory].origin; }

    /// Tiles may add to the result only if they add the whole sum at once, as the epilogue would.
    WEFT_INLINE store_mode plain_mode() const {
        const store_mode mode = is_segmented() ? no_mode : epilogue_.plain_mode();
        return mode == add_to_mode && (kernel_ != product_kernel::outer || is_blocked()) ? no_mode : mode;
    }

    WEFT_ONE_COPY void multiply_blocks(const block_grid& blocks, std::int64_t first, std::int64_t end) {
        alignas(64) T stack_sums[max_stack_elements];
        const product_scratch scratch =
            is_blocked() ? scratch_of(*run_.call.plan, step_, run_.call.values) : product_scratch{};
        const macro_kernels<T, Stored> kernels{.tuning = tuning_,
                                               .finish = epilogue_,
                                               .plain = plain_,
                                               .panel_memory = run_.call.scratch,
                                               .sums_memory = run_.call.scratch + scratch.panel_bytes,
                                               .stack_sums = stack_sums};
        for (std::int64_t index = first; index < end; ++index) {
            std::int64_t corner[max_rank + 1] = {};
            blocks.locate(index, corner);
            epilogue_.start_block(corner);
            const std::int64_t column = corner[axis_index(form_.c_n)];
            const gemm_problem block = block_at(corner, blocks);
            if (!is_segmented()) {
                run_macro_kernel(kernels, block, column, 0);
            } else if constexpr (std::is_same_v<T, float>) {
                epilogue_.start_totals(pointer_to<double>(kernels.sums_memory + scratch.sums_bytes), block.m, block.n);
                for (std::int64_t top = 0; top < block.k; top += tuning_.float_terms)
                    run_macro_kernel(kernels, segment_of(block, top), column, top);
                epilogue_.finish_totals(stack_sums, block.m, block.n);
            }
        }
    }

    /// `column` and `top` tell where the block starts in B.
    WEFT_ONE_COPY void run_macro_kernel(const macro_kernels<T, Stored>& kernels, const gemm_problem& block,
                                        std::int64_t column, std::int64_t top) const {
        if constexpr (std::is_floating_point_v<T>) {
            if (kernel_ == product_kernel::outer && is_cached()) {
                const cached_block<T, Stored> cached{.layout = cached_panels<T, Stored>(form_, tuning_),
                                                     .buffer = cache(),
                                                     .column = column,
                                                     .top = top};
                return kernels.multiply_packed(block, &cached);
            }
            if (kernel_ == product_kernel::outer) return kernels.multiply_uncached(block);
        }
        kernels.multiply_unpacked(kernel_, block);
    }

    /// It moves `corner` to the first element of its matrix.
    WEFT_INLINE gemm_problem block_at(std::int64_t* corner, const block_grid& blocks) const {
        const std::int64_t row = corner[axis_index(form_.c_m)];
        const std::int64_t column = corner[axis_index(form_.c_n)];
        corner[axis_index(form_.c_m)] = 0;
        corner[axis_index(form_.c_n)] = 0;
        gemm_problem block = whole_;
        block.a.at = domain_.place(run_.locations[form_.a], corner) + row * whole_.a.next_row;
        block.b.at = domain_.place(run_.locations[form_.b], corner) + column * whole_.b.next_column;
        block.m = lesser(blocks.rows(), whole_.m - row);
        block.n = lesser(blocks.columns(), whole_.n - column);
        return block;
    }

    /// The terms from `top` on that may be added in `float`.
    WEFT_INLINE gemm_problem segment_of(gemm_problem block, std::int64_t top) const {
        block.a = moved(block.a, top, 0);
        block.b = moved(block.b, 0, top);
        block.k = lesser(tuning_.float_terms, block.k - top);
        return block;
    }

    const context& run_;
    const step& step_;
    const box& domain_;
    gemm_tuning tuning_;
    gemm_form form_;
    gemm_problem whole_;
    product_kernel kernel_;
    epilogue<T> epilogue_;
    store_mode plain_;
};

template <class T, class Stored = T>
void run_product(const context& run, const step& product) {
    const box domain = run.domain_of(product);
    const bool fills_cache = has_cached_panels(product) && run.stale;
    if (domain.empty() && !fills_cache) return;
    run.enter(product);
    product_driver<T, Stored> blocked(run, product, domain);
    if (fills_cache) blocked.fill_cached_panels();
    if (!domain.empty()) blocked.run();
}

}  // namespace weft::detail::simd::inline WEFT_ISA
