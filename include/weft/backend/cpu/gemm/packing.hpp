#pragma once

#include <weft/backend/cpu/gemm/outer_tiles.hpp>
#include <weft/backend/cpu/simd/pack.hpp>
#include <weft/backend/cpu/simd/transpose.hpp>
#include <weft/schedule/product_blocks.hpp>

// Copies operands into the order in which the outer-product micro-kernel reads them. A panel holds some columns of B,
// row after row. Its rows are padded to whole vectors with copies of real elements, which raise no trap of their own.

namespace weft::detail::simd::inline WEFT_ISA {

/// `pack_panel` for a B with unit stride along K. It transposes squares in registers, the last of which overlaps the
/// one before. A K that `IsShort` of one vector has a single square, which is loaded through a mask.
template <bool IsShort, class Stored>
WEFT_ONE_COPY void pack_transposed(Stored* to, std::int64_t pitch, const plane& b, std::int64_t k, std::int64_t n) {
    using T = compute_t<Stored>;
    const int height = IsShort ? static_cast<int>(k) : width<T>;
    for (std::int64_t j = 0; j < n; j += width<T>) {
        for (std::int64_t next = 0; next < k; next += width<T>) {
            const std::int64_t top = lesser(next, k - height);
            vec<T> square[static_cast<unsigned>(width<T>)];
            address from = moved(b, j, top).at;
            WEFT_UNROLLED_16 for (int i = 0; i < width<T>; ++i) {
                square[i] = IsShort ? load_wide(pointer_to<Stored>(from), height) : load_wide(pointer_to<Stored>(from));
                from += j + i + 1 < n ? b.next_column : 0;
            }
            transpose_square(square);
            WEFT_UNROLLED_16 for (int i = 0; i < width<T>; ++i) {
                if (i < height) store_exact(square[i], to + (top + i) * pitch + j);
            }
        }
    }
}

/// Packs `k` x `n` elements of B into rows that are `pitch` elements apart.
template <class Stored>
WEFT_ONE_COPY void pack_panel(Stored* to, std::int64_t pitch, const plane b, std::int64_t k, std::int64_t n) {
    using T = compute_t<Stored>;
    constexpr std::int64_t size = sizeof(Stored);
    if (b.next_column != size && b.next_row == size && 2 * k > width<T>)
        return k < width<T> ? pack_transposed<true>(to, pitch, b, k, n) : pack_transposed<false>(to, pitch, b, k, n);
    const std::int64_t last = (n - 1) / width<T> * width<T>;
    if (b.next_column != size) {
        for (std::int64_t p = 0; p < k; ++p)
            store_exact(vec<T>(*pointer_to<Stored>(moved(b, 0, p).at)), to + p * pitch + last);
        return copy_plane<size>({.at = address_of(to), .next_column = size, .next_row = pitch * size}, b, n, k);
    }
    for (std::int64_t p = 0; p < k; ++p) {
        const Stored* const row = pointer_to<Stored>(moved(b, 0, p).at);
        for (std::int64_t j = 0; j < last; j += width<T>) store_exact(load_wide(row + j), to + p * pitch + j);
        store_exact(load_wide(row + last, static_cast<int>(n - last)), to + p * pitch + last);
    }
}

/// The elements in a row of a panel, for a B of `n` columns.
template <class T>
WEFT_INLINE constexpr std::int64_t panel_pitch(std::int64_t n) {
    return lesser<std::int64_t>(round_up(n, width<T>), nr<T>);
}

/// Panels of `k` rows that follow each other, as `tile_operands` describes them.
template <class T>
WEFT_INLINE plane panels_at(address first, std::int64_t pitch, std::int64_t k) {
    constexpr std::int64_t size = sizeof(T);
    return {.at = first, .next_column = k * size, .next_row = pitch * size};
}

/// Packs `k` x `n` elements of B into `panels`.
template <class T>
void pack_panels(const plane& panels, const plane& b, std::int64_t k, std::int64_t n) {
    const std::int64_t pitch = panels.next_row / std::int64_t{sizeof(T)};
    for (std::int64_t j = 0; j < n; j += pitch)
        pack_panel(pointer_to<T>(moved(panels, j, 0).at), pitch, moved(b, j, 0), k, lesser(pitch, n - j));
}

/// Reads NR columns of B in place, and stores what it reads in a panel.
template <class T, class Stored>
struct packing_b {
    address row;
    std::int64_t step;
    std::int64_t prefetch_distance;
    Stored* panel;

    WEFT_INLINE vec<T> operator()(int j) const {
        const std::int64_t column = std::int64_t{j} * width<T>;
        __builtin_prefetch(pointer_to<Stored>(row + prefetch_distance) + column + width<T> - 1);
        const vec<T> loaded = load_wide(pointer_to<Stored>(row) + column);
        store_exact(loaded, panel + column);
        return loaded;
    }

    WEFT_INLINE void advance() {
        row += step;
        panel += nr<T>;
    }
};

template <class T, class Stored>
WEFT_ONE_COPY void packing_tile(const tile_operands& of, const plane& source, std::int64_t prefetch_rows,
                                std::int64_t m) {
    const packing_b<T, Stored> b{.row = source.at,
                                 .step = source.next_row,
                                 .prefetch_distance = prefetch_rows * source.next_row,
                                 .panel = pointer_to<Stored>(of.b.at)};
    outer_product_tile<T, mr, nr_vectors>(of, b, 0, 0, m, nr<T>);
}

/// Packs `source` into the panels `strip.b`, and multiplies the first strip of A by it. Where the rows of `source` have
/// unit stride, the tiles do the packing, so that its loads and stores overlap with their arithmetic.
template <class T, class Stored>
void pack_and_multiply(tile_operands strip, plane source, std::int64_t m, std::int64_t n, std::int64_t prefetch_rows) {
    for (; source.next_column == sizeof(Stored) && n >= nr<T>; n -= nr<T>) {
        packing_tile<T, Stored>(strip, source, prefetch_rows, m);
        source = moved(source, nr<T>, 0);
        strip.b = moved(strip.b, nr<T>, 0);
        strip.c = moved(strip.c, nr<T>, 0);
    }
    pack_panels<Stored>(strip.b, source, strip.k, n);
    multiply_block<T, Stored>(strip, m, n);
}

/// Copies up to `mr_multiple` rows of an A whose columns have unit stride, and returns the copy.
template <class T>
plane pack_a(T* to, const plane& a, std::int64_t m, std::int64_t k) {
    constexpr std::int64_t size = sizeof(T);
    constexpr std::int64_t bytes = mr_multiple * size;
    for (std::int64_t p = 0; p < k; ++p) {
        const address from = moved(a, p, 0).at;
        for (std::int64_t ahead = bytes; ahead < 2 * bytes; ahead += 64)
            __builtin_prefetch(pointer_to<char>(from + ahead + 63), 0, 2);
        if (m == mr_multiple) __builtin_memcpy(to + p * mr_multiple, pointer_to<T>(from), bytes);
        else __builtin_memcpy(to + p * mr_multiple, pointer_to<T>(from), static_cast<std::size_t>(m * size));
    }
    return {.at = address_of(to), .next_column = bytes, .next_row = size};
}

/// NC holds whole panels.
template <class T>
WEFT_INLINE constexpr std::int64_t nc_of(const gemm_tuning& tuning) {
    return greater_of<std::int64_t>(tuning.nc, nr<T>);
}

template <class T>
WEFT_INLINE constexpr std::int64_t kc_of(const gemm_tuning& tuning) {
    return tuning.kc_bytes / std::int64_t{sizeof(T)};
}

/// All of a call-invariant B, packed once. Its KC x NC blocks lie in the order of their use, so that the next one can
/// be prefetched. For few rows it is a single panel, since their tile is wider than NR.
template <class T, class Stored = T>
class cached_panels {
public:
    /// N and K are static.
    WEFT_INLINE constexpr cached_panels(const gemm_form& form, const gemm_tuning& tuning)
        : n_(form.n), k_(form.k), nc_(nc_of<T>(tuning)), kc_(kc_of<T>(tuning)), pitch_(panel_pitch<T>(n_)) {
        if (!form.has_few_rows(tuning)) return;
        pitch_ = round_up(n_, width<T>);
        nc_ = pitch_;
        kc_ = k_;
    }

    /// The panels from `column`, which starts one, to the end of the block that starts at row `top`.
    WEFT_INLINE plane at(address buffer, std::int64_t column, std::int64_t top) const {
        const std::int64_t first = column - column % nc_;
        const std::int64_t block = first * k_ + top * round_up(lesser(nc_, n_ - first), pitch_);
        plane panels = panels_at<Stored>(buffer + block * std::int64_t{sizeof(Stored)}, pitch_, lesser(kc_, k_ - top));
        if (pitch_ > nr<T>) panels.next_column = sizeof(Stored);
        return moved(panels, column - first, 0);
    }

    WEFT_ONE_COPY void fill(address buffer, plane b) const {
        for (std::int64_t j = 0; j < n_; j += nc_)
            for (std::int64_t top = 0; top < k_; top += kc_)
                pack_panels<Stored>(at(buffer, j, top), moved(b, j, top), lesser(kc_, k_ - top), lesser(nc_, n_ - j));
    }

private:
    std::int64_t n_;
    std::int64_t k_;
    std::int64_t nc_;
    std::int64_t kc_;
    std::int64_t pitch_;
};

}  // namespace weft::detail::simd::inline WEFT_ISA
