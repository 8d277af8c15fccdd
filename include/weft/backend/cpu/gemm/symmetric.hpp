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

    symmetric_driver(const context& run, const step& product, const box& domain)
        : run_(run),
          step_(product),
          domain_(domain),
          tuning_(gemm_tuning_of(target_of(*run.call.plan))),
          form_(gemm_form_of(*run.call.plan, product)),
          whole_{.a = operand(form_.a, form_.a_k, form_.a_m),
                 .b = operand(form_.b, form_.b_n, form_.b_k),
                 .m = domain.count[form_.c_m],
                 .n = domain.count[form_.c_n],
                 .k = run.call.value(form_.k)},
          epilogue_(run, product, form_, domain) {}

    plane operand(int index, int across, int down) const {
        const location& where = run_.locations[index];
        return {.at = where.origin, .next_column = where.stride[across], .next_row = where.stride[down]};
    }

    /// A tile loop may have kept only some rows.
    bool pays() const {
        return whole_.m == run_.call.value(form_.m) && whole_.n == whole_.m && whole_.n > nr<T> &&
               whole_.k >= tuning_.symmetric_k &&
               choose_kernel<T, T>(step_, form_, tuning_, whole_) == product_kernel::outer;
    }

    void multiply_all() {
        const double work = static_cast<double>(domain_.elements()) * static_cast<double>(whole_.k + 4) / 4;
        const int threads = run_.fan_out != nullptr ? run_.call.threads.threads_for(work) : 1;
        block_grid blocks(domain_, form_, nc_of<T>(tuning_), nc_of<T>(tuning_));
        while (threads > 1 && blocks.columns() > max_nr && blocks.count() < threads * tuning_.blocks_per_thread)
            blocks.resize(blocks.columns() / 2, blocks.columns() / 2);
        if (threads == 1) {
            for (std::int64_t index = 0; index < blocks.count(); ++index) multiply_block_at(blocks, index);
            return;
        }
        run_.fan_out(run_, threads, blocks.count(), [&](context& own, std::int64_t index) {
            own.enter(step_);
            symmetric_driver(own, step_, domain_).multiply_block_at(blocks, index);
        });
    }

    /// A block on the diagonal goes panel by panel, each down to the diagonal.
    void multiply_block_at(const block_grid& blocks, std::int64_t index) {
        std::int64_t corner[max_rank + 1] = {};
        blocks.locate(index, corner);
        const std::int64_t top = corner[form_.c_m];
        const std::int64_t left = corner[form_.c_n];
        const std::int64_t columns = lesser(blocks.columns(), whole_.n - left);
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
        corner[form_.c_m] = 0;
        corner[form_.c_n] = 0;
        gemm_problem block{.a = whole_.a, .b = whole_.b, .m = part.rows, .n = part.columns, .k = whole_.k};
        block.a.at = domain_.place(run_.locations[form_.a], corner) + part.top * whole_.a.next_row;
        block.b.at = domain_.place(run_.locations[form_.b], corner) + part.left * whole_.b.next_column;
        const plane sums = sums_of(block);
        corner[form_.c_m] = part.top;
        corner[form_.c_n] = part.left;
        epilogue_.start_block(corner);
        epilogue_.run(sums, 0, part.rows, part.columns);
        if (part.mirrored == 0) return;
        std::swap(corner[form_.c_m], corner[form_.c_n]);
        epilogue_.start_block(corner);
        epilogue_.run(transposed(sums), 0, part.columns, part.mirrored);
    }

    /// Multiplies into the scratch. A long K of `float` goes in segments, which are added in `double`.
    plane sums_of(const gemm_problem& block) {
        const product_scratch scratch = scratch_of(*run_.call.plan, step_, run_.call.values);
        const macro_kernels<T, T> kernels{.tuning = tuning_,
                                          .finish = epilogue_,
                                          .plain = no_mode,
                                          .panel_memory = run_.call.scratch,
                                          .sums_memory = run_.call.scratch + scratch.panel_bytes,
                                          .stack_sums = nullptr};
        const std::int64_t pitch = round_up(block.n, width<T>);
        const plane sums{.at = kernels.sums_memory, .next_column = size, .next_row = pitch * size};
        if (scratch.totals_bytes == 0) {
            kernels.multiply_strips({.c = sums}, block, nullptr);
            return sums;
        }
        T* const rounded = pointer_to<T>(sums.at);
        double* const totals = pointer_to<double>(sums.at + scratch.sums_bytes);
        for_each_piece(block.k, tuning_.float_terms, [&](std::int64_t first, std::int64_t k) {
            const gemm_problem segment{
                .a = moved(block.a, first, 0), .b = moved(block.b, 0, first), .m = block.m, .n = block.n, .k = k};
            kernels.multiply_strips({.c = sums}, segment, nullptr);
            for (std::int64_t row = 0; row < block.m * pitch; row += pitch) {
                for (std::int64_t i = row; i < row + block.n; ++i) {
                    totals[i] = (first > 0 ? totals[i] : 0) + static_cast<double>(rounded[i]);
                    rounded[i] = static_cast<T>(totals[i]);
                }
            }
        });
        return sums;
    }

    const context& run_;
    const step& step_;
    const box& domain_;
    gemm_tuning tuning_;
    gemm_form form_;
    gemm_problem whole_;
    epilogue<T> epilogue_;
};

}  // namespace weft::detail::simd::inline WEFT_ISA
