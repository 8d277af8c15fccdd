#pragma once

#include <weft/backend/cuda/product_tile.hpp>
#include <weft/backend/window_product.hpp>

// Read the slabs of a `window_product`. They look elements up with 32 bits, which takes far fewer instructions. That
// arithmetic is unsigned: it may wrap around on the way to an element that exists.

namespace weft::detail::gpu::inline WEFT_ISA {

WEFT_DEVICE unsigned low_word(std::int64_t number) { return static_cast<unsigned>(number); }

/// Hides how a pointer was computed. Otherwise nvcc computes it again, with 64 bits, for each load that has a
/// condition.
template <class T>
WEFT_DEVICE const T* kept_in_registers(const T* pointer) {
#if defined(__CUDA_ARCH__)
    asm("" : "+l"(pointer));
    __builtin_assume(__isGlobal(pointer));
#endif
    return pointer;
}

/// A position on a joined axis. Only the first of its three indices grows without bound.
struct joined_index {
    unsigned plane;
    unsigned row;
    unsigned column;

    WEFT_DEVICE static joined_index of(int position, const joined_axis& axis) {
        const unsigned rest = low_word(position) / low_word(axis.count[2]);
        return {.plane = rest / low_word(axis.count[1]),
                .row = rest % low_word(axis.count[1]),
                .column = low_word(position) % low_word(axis.count[2])};
    }

    /// It needs no division.
    WEFT_DEVICE void add(const joined_index& step, const joined_axis& axis) {
        plane += step.plane;
        row += step.row;
        column += step.column;
        if (column >= low_word(axis.count[2])) {
            column -= low_word(axis.count[2]);
            ++row;
        }
        if (row >= low_word(axis.count[1])) {
            row -= low_word(axis.count[1]);
            ++plane;
        }
    }

    WEFT_DEVICE std::int64_t in_matrix(const joined_axis& axis) const {
        return plane * axis.matrix_stride[0] + row * axis.matrix_stride[1] + column * axis.matrix_stride[2];
    }
};

/// A place in the image, or a move through it. Rows and columns before the first wrap around to large numbers.
struct image_move {
    unsigned offset;
    unsigned row;
    unsigned column;

    template <class T>
    WEFT_DEVICE static image_move of(const window_product<T>& it, const joined_axis& axis, const joined_index& at) {
        return within(it, at.plane * low_word(axis.plane_stride), at.row * low_word(axis.row_step),
                      at.column * low_word(axis.column_step));
    }

    /// The place of a column's first term.
    template <class T>
    WEFT_DEVICE static image_move to_column(const window_product<T>& it, int number) {
        return within(it, 0, low_word(it.image_rows.first), low_word(it.image_columns.first)) +
               of(it, it.columns, joined_index::of(number, it.columns));
    }

    WEFT_DEVICE image_move operator+(const image_move& other) const {
        return {.offset = offset + other.offset, .row = row + other.row, .column = column + other.column};
    }

    template <class T>
    WEFT_DEVICE bool is_inside(const window_product<T>& it) const {
        return row < low_word(it.image_rows.count) && column < low_word(it.image_columns.count);
    }

private:
    template <class T>
    WEFT_DEVICE static image_move within(const window_product<T>& it, unsigned plane, unsigned i, unsigned j) {
        return {.offset = plane + i * low_word(it.image_rows.stride) + j * low_word(it.image_columns.stride),
                .row = i,
                .column = j};
    }
};

/// The first term of a block's first result, or of any other.
struct window_corner {
    std::int64_t group;
    int row;
    int column;
    int k;
};

/// The columns of a quad lie this far apart, so that neighbouring threads read and write neighbouring elements.
inline constexpr int column_spacing = square_side / 4;

template <class T>
class left_reader {
public:
    slab_place place = slab_place::of_thread(true);

    WEFT_DEVICE left_reader(const window_product<T>& it, const window_corner& corner)
        : it_(it),
          origin_(kept_in_registers(it.left.origin + corner.group * it.left.group_stride +
                                    (corner.row + place.quad * 4) * it.left.row_stride)),
          rows_(static_cast<int>(it.rows) - corner.row - place.quad * 4),
          k_(joined_index::of(corner.k + place.k, it.depth)),
          step_(joined_index::of(slab_depth, it.depth)) {}

    WEFT_DEVICE void fetch(chunk<T, 4>* held, bool is_within_depth) {
        const unsigned first = low_word(k_.in_matrix(it_.depth));
        WEFT_DEVICE_UNROLL(4)
        for (int row = 0; row < 4; ++row) {
            const auto offset = static_cast<int>(first + low_word(row * it_.left.row_stride));
            held->at[row] = is_within_depth && row < rows_ ? origin_[offset] : T{};
        }
        k_.add(step_, it_.depth);
    }

private:
    const window_product<T>& it_;
    const T* origin_;
    int rows_;  ///< from the thread's first one on
    joined_index k_;
    joined_index step_;
};

template <class T>
class image_reader {
public:
    slab_place place;

    /// Beyond the last of the `columns` it reads that one again, and nothing takes those results.
    WEFT_DEVICE image_reader(const window_product<T>& it, const window_corner& corner, int columns)
        : place(slab_place::of_thread(it.depth.count[2] > it.columns.count[2])),
          it_(it),
          origin_(kept_in_registers(it.image + corner.group * it.image_group_stride)),
          k_(joined_index::of(corner.k + place.k, it.depth)),
          step_(joined_index::of(slab_depth, it.depth)) {
        WEFT_DEVICE_UNROLL(4)
        for (int e = 0; e < 4; ++e)
            starts_[e] =
                image_move::to_column(it, lesser(corner.column + place.quad + e * column_spacing, columns - 1));
    }

    WEFT_DEVICE void fetch(chunk<T, 4>* held, bool is_within_depth) {
        const image_move move = image_move::of(it_, it_.depth, k_);
        WEFT_DEVICE_UNROLL(4)
        for (int e = 0; e < 4; ++e) {
            const image_move at = starts_[e] + move;
            const bool is_inside = at.is_inside(it_);
            held->at[e] = is_within_depth && is_inside ? origin_[static_cast<int>(at.offset)] : T{};
        }
        k_.add(step_, it_.depth);
    }

private:
    const window_product<T>& it_;
    const T* origin_;
    joined_index k_;
    joined_index step_;
    image_move starts_[4];
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
