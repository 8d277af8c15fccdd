#pragma once

#include <weft/backend/cpu/gemm/blocking.hpp>
#include <weft/backend/cpu/gemm/kernel_choice.hpp>
#include <weft/backend/cpu/gemm/outer_tiles.hpp>

// The driver of a vector times a matrix whose rows come a tile at a time. The sums wait in its working memory, and the
// epilogue runs after the last tile. Blocks of KC terms count from the first row, so no bit depends on the tiles.

namespace weft::detail::simd::inline WEFT_ISA {

template <class T>
class summed_tiles {
public:
    static void run(const context& run, const step& product) {
        const box domain(run.call, product.shape);
        if (domain.empty()) return;
        const std::int64_t columns = domain.count[0];
        const double work = static_cast<double>(columns) * static_cast<double>(run.part.count[0]);
        const int threads = run.fan_out != nullptr ? run.call.threads.threads_for(work) : 1;
        if (threads == 1) return summed_tiles(run, product, domain).run_columns(0, columns);
        const std::int64_t length = round_up((columns - 1) / threads + 1, max_nr);
        run.fan_out(run, threads, (columns - 1) / length + 1, [&](context& own, std::int64_t index) {
            summed_tiles(own, product, domain).run_columns(index * length, lesser(length, columns - index * length));
        });
    }

private:
    using wide = std::conditional_t<std::is_floating_point_v<T>, double, std::uint64_t>;
    using term_type = std::conditional_t<std::is_floating_point_v<T>, T, wide>;
    static constexpr std::int64_t size = sizeof(T);

    summed_tiles(const context& run, const step& product, const box& domain)
        : run_(run),
          step_(product),
          domain_(domain),
          tuning_(gemm_tuning_of(target_of(*run.call.plan))),
          form_(gemm_form_of(*run.call.plan, product)),
          depth_(run.call.value(form_.k)) {
        for (int s = 0; s < product.access_count; ++s) {
            locate(run.call, run.call.plan->accesses[product.first_access + s], run.locations[s]);
            run.locations[s].origin += run.shift_of(s);
        }
        if (product.gathers) run.hold_bounds(product, 0, product.access_count);
    }

    void run_columns(std::int64_t left, std::int64_t count) const {
        wide* const memory = pointer_to<wide>(run_.call.buffers[step_.working_memory].origin);
        wide* const totals = memory + left;
        T* const block = pointer_to<T>(address_of(memory + domain_.count[0])) + left;
        const std::int64_t kc = kc_of<T>(tuning_);
        const std::int64_t group = count * size >= tuning_.long_row_bytes ? tuning_.streams : kc;
        const std::int64_t end = run_.part.first[0] + run_.part.count[0];
        std::int64_t row = run_.part.first[0];
        for (std::int64_t j = 0; depth_ == 0 && j < count; ++j) totals[j] = 0;
        while (row < end) {
            const std::int64_t rows = lesser(lesser(end - row, group), kc - row % kc);
            add_rows(block, row, rows, left, count, row % kc == 0);
            row += rows;
            if (row % kc != 0 && row != depth_) continue;
            for (std::int64_t j = 0; j < count; ++j)
                totals[j] = row <= kc ? static_cast<wide>(block[j]) : totals[j] + static_cast<wide>(block[j]);
        }
        if (end < depth_) return;
        for (std::int64_t j = 0; j < count; ++j) block[j] = static_cast<T>(totals[j]);
        epilogue<T> finish(run_, step_, form_, domain_);
        const std::int64_t corner[max_rank + 1] = {left};
        finish.start_block(corner);
        finish.run({.at = address_of(block), .next_column = size, .next_row = 0}, 0, 1, count);
    }

    void add_rows(T* block, std::int64_t top, std::int64_t rows, std::int64_t left, std::int64_t count,
                  bool starts) const {
        const location& weights = run_.locations[form_.a];
        const location& matrix = run_.locations[form_.b];
        const plane a = moved({.at = weights.origin, .next_column = weights.stride[form_.a_k], .next_row = 0}, top, 0);
        const plane b =
            moved({.at = matrix.origin, .next_column = matrix.stride[form_.b_n], .next_row = matrix.stride[form_.b_k]},
                  left, top);
        if constexpr (std::is_floating_point_v<T>)
            if (b.next_column == size)
                return multiply_rows<T>({.c = {.at = address_of(block), .next_column = size, .next_row = 0},
                                         .a = a,
                                         .b = b,
                                         .k = rows,
                                         .mode = starts ? sums_mode::overwrite : sums_mode::resume},
                                        1, count);
        for (std::int64_t j = 0; starts && j < count; ++j) block[j] = 0;
        for (std::int64_t p = 0; p < rows; ++p) {
            const term_type weight = read(moved(a, p, 0).at);
            for (std::int64_t j = 0; j < count; ++j)
                block[j] = static_cast<T>(read(address_of(block + j)) + weight * read(moved(b, j, p).at));
        }
    }

    WEFT_INLINE static term_type read(address at) { return static_cast<term_type>(*pointer_to<T>(at)); }

    const context& run_;
    const step& step_;
    const box& domain_;
    gemm_tuning tuning_;
    gemm_form form_;
    std::int64_t depth_;
};

}  // namespace weft::detail::simd::inline WEFT_ISA
