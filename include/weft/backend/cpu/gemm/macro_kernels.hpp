#pragma once

#include <weft/backend/cpu/gemm/dot_tiles.hpp>
#include <weft/backend/cpu/gemm/epilogue.hpp>
#include <weft/backend/cpu/gemm/kernel_choice.hpp>

// The loops between the driver and the tiles. Each multiplies one block of C, and hands its sums to the epilogue.

namespace weft::detail::simd::inline WEFT_ISA {

/// Floating terms are added in `double`. Integers wrap, whatever their width.
template <class T, class Stored>
void multiply_scalars(const plane& c, const gemm_problem& it) {
    using wide = std::conditional_t<std::is_floating_point_v<T>, double, std::uint64_t>;
    for (std::int64_t i = 0; i < it.m; ++i) {
        for (std::int64_t j = 0; j < it.n; ++j) {
            wide sum = 0;
            for (std::int64_t p = 0; p < it.k; ++p)
                sum += static_cast<wide>(*pointer_to<T>(moved(it.a, p, i).at)) *
                       static_cast<wide>(*pointer_to<Stored>(moved(it.b, j, p).at));
            *pointer_to<T>(moved(c, j, i).at) = static_cast<T>(sum);
        }
    }
}

/// Outer products of each row with B in place. The rows add up blocks of KC terms, as the packed tiles do.
template <class T, class Stored>
WEFT_ONE_COPY void multiply_by_rows(const plane& c, const gemm_problem& it, const gemm_tuning& tuning) {
    constexpr std::int64_t size = sizeof(T);
    const std::int64_t kc = kc_of<T>(tuning);
    const std::int64_t group = it.n * std::int64_t{sizeof(Stored)} >= tuning.long_row_bytes ? tuning.streams : kc;
    alignas(64) T later_sums[max_stack_elements];
    for (std::int64_t i = 0; i < it.m; ++i) {
        T* const sums = pointer_to<T>(moved(c, 0, i).at);
        for (std::int64_t first = 0; first < it.k; first += kc) {
            const std::int64_t end = lesser(it.k, first + kc);
            for (std::int64_t p = first; p < end; p += group)
                multiply_rows<T, Stored>(
                    {.c = {.at = address_of(first == 0 ? sums : later_sums), .next_column = size, .next_row = 0},
                     .a = moved(it.a, p, i),
                     .b = moved(it.b, 0, p),
                     .k = lesser(group, end - p),
                     .mode = p == first ? sums_mode::overwrite : sums_mode::resume},
                    1, it.n);
            for (std::int64_t j = 0; first > 0 && j < it.n; j += width<T>) {
                const auto count = static_cast<int>(lesser<std::int64_t>(it.n - j, width<T>));
                store_first(load_first(later_sums + j, count) + load_first(sums + j, count), sums + j, count);
            }
        }
    }
}

/// Where a block lies in a B whose panels are cached.
template <class T, class Stored>
struct cached_block {
    cached_panels<T, Stored> layout;
    address buffer;
    std::int64_t column;
    std::int64_t top;
};

/// Where strips of packed tiles leave their sums.
struct strip_destination {
    plane c;
    bool adds = false;          ///< to what `c` holds
    bool is_one_strip = false;  ///< every strip has its sums at the start of `c`
    bool has_epilogue = false;  ///< each strip goes there after its last terms
};

/// What the macro-kernels share during a call of the driver.
template <class T, class Stored>
struct macro_kernels {
    const gemm_tuning& tuning;
    epilogue<T>& finish;
    store_mode plain;  ///< unless it is `no_mode`, tiles write to the result
    address panel_memory;
    address sums_memory;  ///< for MC x NC sums, if K has several blocks
    T* stack_sums;        ///< for `max_stack_elements`

    /// Outer products for a B that is not cached.
    void multiply_uncached(const gemm_problem& block) const {
        if (is_better_transposed(block)) multiply_transposed(block);
        else multiply_packed(block, nullptr);
    }

    /// The kernels that take all of K at once, on as many rows as the stack holds.
    void multiply_unpacked(product_kernel kernel, gemm_problem block) const {
        constexpr std::int64_t size = sizeof(T);
        if constexpr (std::is_floating_point_v<T>) {
            constexpr std::int64_t b_size = sizeof(Stored);
            if (kernel == product_kernel::dot && block.b.next_row != b_size) {
                const plane columns{.at = panel_memory, .next_column = block.k * b_size, .next_row = b_size};
                copy_plane<b_size>(columns, block.b, block.n, block.k);
                block.b = columns;
            }
        }
        if (plain == write_mode) return multiply_at_once(kernel, finish.result(), block);
        const plane sums{.at = address_of(stack_sums), .next_column = size, .next_row = block.n * size};
        const std::int64_t fitting = max_stack_elements / block.n;
        for_each_piece(block.m, fitting >= dot_mr ? fitting - fitting % dot_mr : 1, [&](std::int64_t top, auto rows) {
            multiply_at_once(kernel, sums,
                             {.a = moved(block.a, 0, top), .b = block.b, .m = rows, .n = block.n, .k = block.k});
            finish.run(sums, top, rows, block.n);
        });
    }

    WEFT_ONE_COPY void multiply_at_once(product_kernel kernel, const plane& c, const gemm_problem& it) const {
        if constexpr (std::is_floating_point_v<T>) {
            const dot_operands dots{.c = c, .a = it.a, .b = it.b, .k = it.k, .prefetch_rows = tuning.prefetch_rows};
            if (kernel == product_kernel::outer_by_rows) return multiply_by_rows<T, Stored>(c, it, tuning);
            if (kernel == product_kernel::dot_by_rows) return multiply_dots<T, true, Stored>(dots, it.m, it.n);
            if (kernel == product_kernel::dot) return multiply_dots<T, false, Stored>(dots, it.m, it.n);
        }
        multiply_scalars<T, Stored>(c, it);
    }

    /// A KC x NC block of B is packed and stays in L2, while strips of MR rows of A pass by. Partial sums wait for the
    /// next block of K in the result itself, or else in the scratch. `cached` is null unless B is packed already.
    void multiply_packed(const gemm_problem& block, const cached_block<T, Stored>* cached) const {
        constexpr std::int64_t size = sizeof(T);
        if (plain != no_mode)
            return multiply_strips({.c = finish.result(), .adds = plain == add_to_mode}, block, cached);
        const bool is_blocked = block.k > kc_of<T>(tuning);
        const plane c{.at = is_blocked ? sums_memory : address_of(stack_sums),
                      .next_column = size,
                      .next_row = round_up(block.n, width<T>) * size};
        multiply_strips({.c = c, .is_one_strip = !is_blocked, .has_epilogue = true}, block, cached);
    }

    /// Whether packing would transpose B, though A and C together are far smaller.
    bool is_better_transposed(const gemm_problem& block) const {
        return std::is_same_v<T, Stored> && block.k > kc_of<T>(tuning) && block.b.next_row == sizeof(T) &&
               block.b.next_column != sizeof(T) && block.m % nr<T> == 0 && block.m <= lesser(tuning.mc, block.n) &&
               tuning.transposing_ratio * block.m <= block.n;
    }

    /// Computes the transpose of the block, with the same bits. So A is packed, and B passes by.
    void multiply_transposed(const gemm_problem& block) const {
        constexpr std::int64_t size = sizeof(T);
        const plane c{.at = sums_memory, .next_column = size, .next_row = block.m * size};
        const gemm_problem other{
            .a = transposed(block.b), .b = transposed(block.a), .m = block.n, .n = block.m, .k = block.k};
        multiply_strips({.c = c}, other, nullptr);
        finish.run(transposed(c), 0, block.m, block.n);
    }

    /// The loops over the blocks of K and the strips of A. A transposed A with a long stride is packed too.
    WEFT_ONE_COPY void multiply_strips(const strip_destination& to, const gemm_problem& it,
                                       const cached_block<T, Stored>* cached) const {
        constexpr std::int64_t size = sizeof(T);
        const std::int64_t height = tile_rows_for<T>(it.n);
        const bool packs_a = it.a.next_row == size && it.a.next_column > tuning.packed_a_stride && it.n > nr<T>;
        alignas(64) T packed_a[static_cast<unsigned>(mr_multiple * max_kc_bytes / size)];
        for_each_piece(it.k, kc_of<T>(tuning), [&](std::int64_t first, std::int64_t k) {
            tile_operands strip{.c = to.c,
                                .a = {},
                                .b = panels_at<Stored>(panel_memory, panel_pitch<T>(it.n), k),
                                .k = k,
                                .mode = to.adds || first > 0 ? sums_mode::add : sums_mode::overwrite,
                                .is_b_padded = true};
            if (cached != nullptr) {
                const std::int64_t panels = (it.n - 1) / nr<T> + 1;
                strip.b = cached->layout.at(cached->buffer, cached->column, cached->top + first);
                strip.ahead = prefetch_stream::over(strip.b.at + panels * strip.b.next_row * k,
                                                    panels * strip.b.next_row, ((it.m - 1) / height + 1) * panels);
            }
            for_each_piece(it.m, mr_multiple, [&](std::int64_t top, std::int64_t rows) {
                const plane a = packs_a ? pack_a(packed_a, moved(it.a, first, top), rows, k) : moved(it.a, first, top);
                for_each_piece(rows, height, [&](std::int64_t i, std::int64_t m) {
                    strip.a = moved(a, 0, i);
                    strip.c = moved(to.c, 0, to.is_one_strip ? 0 : top + i);
                    if (cached != nullptr || top + i > 0) multiply_block<T, Stored>(strip, m, it.n);
                    else pack_and_multiply<T, Stored>(strip, moved(it.b, 0, first), m, it.n, tuning.prefetch_rows);
                    if (to.has_epilogue && first + k == it.k) finish.run(strip.c, top + i, m, it.n);
                });
            });
        });
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
