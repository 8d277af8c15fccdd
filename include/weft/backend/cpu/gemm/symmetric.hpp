#pragma once

#include <weft/backend/cpu/gemm/product.hpp>

// The driver of a matrix times its own transpose. It multiplies the square blocks of C on and above the diagonal, and
// hands the sums of each to the epilogue twice: as they are, and transposed. The bits are those of the general driver.

namespace weft::detail::simd::inline WEFT_ISA {

template <class T>
class symmetric_driver {
public:
    static void run(const context& run, const step& product) {
        if constexpr (std::is_floating_point_v<T>) {
            const box domain = run.domain_of(product);
            if (domain.empty()) return;
            run.enter(product);
            symmetric_driver halves(run, product, domain);
            if (halves.pays()) return halves.multiply_all();
        }
        run_product<T>(run, product);
    }

private:
    static constexpr std::int64_t size = sizeof(T);

    /// A part of C. Its first `mirrored` rows lie above the diagonal.
    struct piece {
        std::int64_t top;
        std::int64_t left;
        std::int64_t rows;
        std::int64_t columns;
        std::int64_t mirrored;
    };

    symmetric_driver(const context& run, const step& product, const box& domain) : it_(run, product, domain) {}

    /// A tile loop may have kept only some rows.
    bool pays() const {
        return it_.whole.m == it_.run.call.value(it_.form.m) && it_.whole.n == it_.whole.m && it_.whole.n > nr<T> &&
               it_.whole.k >= it_.tuning.symmetric_k &&
               choose_kernel<T, T>(it_.product, it_.form, it_.tuning, it_.whole) == product_kernel::outer;
    }

    void multiply_all() {
        const int threads = it_.threads_for(0.25);
        block_grid blocks(it_.domain, it_.form, nc_of<T>(it_.tuning), nc_of<T>(it_.tuning));
        while (threads > 1 && blocks.columns() > max_nr && blocks.count() < threads * it_.tuning.blocks_per_thread)
            blocks.resize(blocks.columns() / 2, blocks.columns() / 2);
        if (threads == 1) {
            for (std::int64_t index = 0; index < blocks.count(); ++index) multiply_block_at(blocks, index);
            return;
        }
        it_.run.fan_out(it_.run, threads, blocks.count(), [&](context& own, std::int64_t index) {
            own.enter(it_.product);
            symmetric_driver(own, it_.product, it_.domain).multiply_block_at(blocks, index);
        });
    }

    /// A block on the diagonal goes panel by panel, each down to the diagonal.
    void multiply_block_at(const block_grid& blocks, std::int64_t index) {
        std::int64_t corner[max_rank + 1] = {};
        blocks.locate(index, corner);
        const std::int64_t top = corner[it_.form.c_m];
        const std::int64_t left = corner[it_.form.c_n];
        const std::int64_t columns = lesser(blocks.columns(), it_.whole.n - left);
        const std::int64_t rows = blocks.rows();
        if (top < left)
            multiply(corner, {.top = top, .left = left, .rows = rows, .columns = columns, .mirrored = rows});
        if (top != left) return;
        for_each_piece(columns, std::int64_t{nr<T>}, [&](std::int64_t first, std::int64_t count) {
            multiply(corner,
                     {.top = top, .left = left + first, .rows = first + count, .columns = count, .mirrored = first});
        });
    }

    /// `corner` is an index in the piece's matrix.
    void multiply(std::int64_t* corner, const piece& part) {
        corner[it_.form.c_m] = part.top;
        corner[it_.form.c_n] = part.left;
        const plane sums = sums_of(it_.block_at(corner, part.rows, part.columns));
        it_.finish.start_block(corner);
        it_.finish.run(sums, 0, part.rows, part.columns);
        if (part.mirrored == 0) return;
        std::swap(corner[it_.form.c_m], corner[it_.form.c_n]);
        it_.finish.start_block(corner);
        it_.finish.run(transposed(sums), 0, part.columns, part.mirrored);
    }

    /// Multiplies into the scratch. A long K of `float` goes in segments, which are added in `double`.
    plane sums_of(const gemm_problem& block) {
        const product_scratch scratch = scratch_of(*it_.run.call.plan, it_.product, it_.run.call.values);
        const macro_kernels<T, T> kernels = it_.template kernels<T>(scratch, no_mode, nullptr);
        const std::int64_t pitch = round_up(block.n, width<T>);
        const plane sums{.at = kernels.sums_memory, .next_column = size, .next_row = pitch * size};
        if (scratch.totals_bytes == 0) {
            kernels.multiply_strips({.c = sums}, block, nullptr);
            return sums;
        }
        T* const rounded = pointer_to<T>(sums.at);
        double* const totals = pointer_to<double>(sums.at + scratch.sums_bytes);
        for (std::int64_t first = 0; first < block.k; first += it_.tuning.float_terms) {
            kernels.multiply_strips({.c = sums}, it_.segment_of(block, first), nullptr);
            for (std::int64_t row = 0; row < block.m * pitch; row += pitch) {
                for (std::int64_t i = row; i < row + block.n; ++i) {
                    totals[i] = (first > 0 ? totals[i] : 0) + static_cast<double>(rounded[i]);
                    rounded[i] = static_cast<T>(totals[i]);
                }
            }
        }
        return sums;
    }

    located_product<T> it_;
};

}  // namespace weft::detail::simd::inline WEFT_ISA
