#pragma once

#include <weft/backend/cpu/gemm/blocking.hpp>
#include <weft/backend/cpu/gemm/located_product.hpp>

// The driver of matmul. It chooses a kernel, cuts C into blocks, and has a macro-kernel multiply each. It depends on
// the element type alone, so all products of a program share it.

namespace weft::detail::simd::inline WEFT_ISA {

/// B holds `Stored`, which is `T` or widens to it.
template <class T, class Stored>
class product_driver {
public:
    /// The step's accesses have been located.
    WEFT_ONE_COPY product_driver(const context& run, const step& product, const box& domain)
        : it_(run, product, domain),
          kernel_(choose_kernel<T, Stored>(product, it_.form, it_.tuning, it_.whole)),
          plain_(plain_mode()) {}

    void fill_cached_panels() const {
        if constexpr (std::is_floating_point_v<T>)
            cached_panels<T, Stored>(it_.form, it_.tuning).fill(cache(), it_.whole.b);
    }

    void run() {
        const bool has_partial_sums = kernel_ == product_kernel::outer && plain_ == no_mode && is_blocked();
        const bool is_row = it_.whole.m == 1 && kernel_ != product_kernel::outer && kernel_ != product_kernel::dot;
        block_grid blocks(it_.domain, it_.form, has_partial_sums || is_segmented() ? it_.tuning.mc : it_.whole.m,
                          is_row ? row_nc_of(it_.tuning, type_of<Stored>) : nc());
        const int threads = it_.threads_for(0.5);
        if (threads == 1) return multiply_blocks(blocks, 0, blocks.count());

        // Each block of rows packs B again, so columns are cut first. The dot kernel needs all its columns together.
        const bool packs = kernel_ == product_kernel::outer && !is_cached();
        blocks.refine(threads, threads * it_.tuning.blocks_per_thread, packs ? it_.tuning.mc : it_.tuning.thread_rows,
                      kernel_ != product_kernel::dot);
        it_.run.fan_out(it_.run, threads, blocks.count(), [&](context& own, std::int64_t index) {
            own.enter(it_.product);
            product_driver(own, it_.product, it_.domain).multiply_blocks(blocks, index, index + 1);
        });
    }

private:
    WEFT_INLINE std::int64_t nc() const {
        if constexpr (std::is_floating_point_v<T>) return nc_of<T>(it_.tuning);
        else return it_.tuning.nc;
    }

    WEFT_INLINE bool is_blocked() const { return it_.whole.k > kc_of<T>(it_.tuning); }
    WEFT_INLINE bool is_segmented() const { return std::is_same_v<T, float> && it_.whole.k > it_.tuning.float_terms; }
    WEFT_INLINE bool is_cached() const { return has_cached_panels(it_.product); }
    WEFT_INLINE address cache() const { return it_.run.call.buffers[it_.product.working_memory].origin; }

    /// Tiles may add to the result only if they add the whole sum at once, as the epilogue would.
    WEFT_INLINE store_mode plain_mode() const {
        const store_mode mode = is_segmented() ? no_mode : it_.finish.plain_mode();
        return mode == add_to_mode && (kernel_ != product_kernel::outer || is_blocked()) ? no_mode : mode;
    }

    WEFT_ONE_COPY void multiply_blocks(const block_grid& blocks, std::int64_t first, std::int64_t end) {
        alignas(64) T stack_sums[max_stack_elements];
        const product_scratch scratch =
            is_blocked() ? scratch_of(*it_.run.call.plan, it_.product, it_.run.call.values) : product_scratch{};
        const macro_kernels<T, Stored> kernels = it_.template kernels<Stored>(scratch, plain_, stack_sums);
        for (std::int64_t index = first; index < end; ++index) {
            std::int64_t corner[max_rank + 1] = {};
            blocks.locate(index, corner);
            it_.finish.start_block(corner);
            const std::int64_t column = corner[axis_index(it_.form.c_n)];
            const gemm_problem block = it_.block_at(corner, blocks.rows(), blocks.columns());
            if (!is_segmented()) {
                run_macro_kernel(kernels, block, column, 0);
            } else if constexpr (std::is_same_v<T, float>) {
                it_.finish.start_totals(pointer_to<double>(kernels.sums_memory + scratch.sums_bytes), block.m, block.n);
                for (std::int64_t top = 0; top < block.k; top += it_.tuning.float_terms)
                    run_macro_kernel(kernels, it_.segment_of(block, top), column, top);
                it_.finish.finish_totals(stack_sums, block.m, block.n);
            }
        }
    }

    /// `column` and `top` tell where the block starts in B.
    WEFT_ONE_COPY void run_macro_kernel(const macro_kernels<T, Stored>& kernels, const gemm_problem& block,
                                        std::int64_t column, std::int64_t top) const {
        if constexpr (std::is_floating_point_v<T>) {
            if (kernel_ == product_kernel::outer && is_cached()) {
                const cached_block<T, Stored> cached{.layout = cached_panels<T, Stored>(it_.form, it_.tuning),
                                                     .buffer = cache(),
                                                     .column = column,
                                                     .top = top};
                return kernels.multiply_packed(block, &cached);
            }
            if (kernel_ == product_kernel::outer) return kernels.multiply_uncached(block);
        }
        kernels.multiply_unpacked(kernel_, block);
    }

    located_product<T> it_;
    product_kernel kernel_;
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
