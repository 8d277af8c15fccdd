#pragma once

#include <utility>
#include <weft/backend/cpu/gemm/inner_products.hpp>
#include <weft/backend/cpu/gemm/row_product.hpp>
#include <weft/backend/cpu/gemm/tiles.hpp>
#include <weft/schedule/workspace.hpp>

// The ways to multiply some rows by a block of columns, and the choice among them.

namespace weft::detail::simd::inline WEFT_ISA {

/// Tiles add up this many terms at a time, and then those sums.
template <class T>
inline constexpr std::int64_t depth_of_block = block_depth_bytes / std::int64_t{sizeof(T)};

enum class method : unsigned char {
    by_rows,  ///< each row on its own, straight from the operands
    narrow,   ///< inner products, with vectors along the depth
    packed,   ///< register tiles on panels of the right operand
};

/// Inner products add in another order than tiles do. Only static extents choose between the two, so that a row's
/// bits do not depend on how many rows a call has.
template <class T>
WEFT_INLINE method method_for(const step& each, const shape& declared, int row_axis, const plane& left,
                              const plane& right, std::int64_t rows, std::int64_t depth, std::int64_t columns) {
    constexpr std::int64_t size = sizeof(T);
    if (depth == 0 || row_axis == none || !each.has(gain::tiles)) return method::by_rows;
    if (is_constant(declared.extent[row_axis]) && declared.extent[row_axis] <= 2) return method::by_rows;
    const bool is_kept = each.working_memory != none;
    const bool can_pack =
        !is_kept && columns * depth <= lesser(depth, depth_of_block<T>) * round_up(columns, panel_unit);
    // Folding the lanes of an inner product costs about as much as twelve more vectors of depth.
    if (is_constant(declared.extent[each.inner]) && columns <= block_columns && left.next_column == size &&
        left.next_row != size && columns * (depth + 12 * width<T>) < round_up(columns, width<T>) * depth &&
        (right.next_row == size || can_pack))
        return method::narrow;
    return rows <= 2 && right.next_column == size && !is_kept ? method::by_rows : method::packed;
}

/// The mode of a tail that only stores or adds the product, which the tiles then do themselves, or else `no_mode`.
WEFT_INLINE constexpr store_mode plain_mode_of(const schedule& plan, const step& each) {
    const body& tail = plan.bodies[plan.phases[each.first_phase].body];
    if (tail.count != 2 || plan.phases[each.first_phase].access_count != 2) return no_mode;
    const instruction& last = plan.instructions[tail.first + 1];
    return last.mode != add_to_mode ? write_mode : last.code == opcode::add ? add_to_mode : no_mode;
}

/// One row of a product, straight from the operands. From rows of unit stride it has the bits that tiles would give.
template <class T>
WEFT_INLINE void multiply_row(T* sums, const plane& left, const plane& right, std::int64_t depth, int columns) {
    if constexpr (std::is_floating_point_v<T>) {
        if (right.next_column == sizeof(T))
            return depth <= 32 ? multiply_across(sums, false, left, right, depth, columns)
                               : multiply_in_blocks(sums, left, right, depth, columns, depth_of_block<T>);
        if (right.next_row == sizeof(T) && left.next_column == sizeof(T))
            return (columns == 1 ? multiply_along_depth<T, 1>
                                 : multiply_along_depth<T, lesser(4, width<T>)>)(sums, pointer_to<T>(left.at), right,
                                                                                 depth, columns);
    }
    for (int j = 0; j < columns; ++j) {
        std::conditional_t<std::is_floating_point_v<T>, double, std::uint64_t> sum = 0;
        for (std::int64_t k = 0; k < depth; ++k)
            sum += static_cast<decltype(sum)>(*pointer_to<T>(left.at + k * left.next_column)) *
                   static_cast<decltype(sum)>(*pointer_to<T>(moved(right, j, 0).at + k * right.next_row));
        sums[j] = static_cast<T>(sum);
    }
}

/// The rows of a transposed left operand that are copied at a time: whole tiles of either height.
inline constexpr std::int64_t slab_rows = 24;

/// Strips of the left operand times one block of the right, which the first strip packs unless it is packed already.
template <class T>
class strips {
public:
    WEFT_INLINE strips(const plane& left, const plane& right, T* panels, bool is_packed, std::int64_t depth,
                       int columns, lookahead next)
        : work_{0, 0, false, 0, 0, left, right, panels, depth, next},
          left_(left.at),
          panels_(panels),
          columns_(columns),
          packs_(!is_packed && right.next_column == sizeof(T)) {
        if (!is_packed && !packs_) pack_block(panels, right, depth, columns);
    }

    WEFT_INLINE void multiply(address sums, std::int64_t pitch, bool adds, std::int64_t row, int rows) {
        work_.sums = sums, work_.pitch = pitch, work_.adds = adds, work_.rows = rows;
        work_.left.at = left_ + row * work_.left.next_row, work_.panel = panels_;
        if (std::exchange(packs_, false)) multiply_strip<reading::packing>(work_, columns_);
        else multiply_strip<reading::packed>(work_, columns_);
    }

    /// Copies `rows` of a transposed left operand, which start at `row`, to where the next strips then read them.
    void gather_left(T* slab, const plane& left, std::int64_t row, std::int64_t rows) {
        constexpr std::int64_t size = sizeof(T), bytes = slab_rows * size;
        for (std::int64_t k = 0; k < work_.depth; ++k) {
            const address from = moved(left, k, 0).at;
            for (std::int64_t ahead = bytes; ahead < 2 * bytes; ahead += 64)
                __builtin_prefetch(pointer_to<char>(from + ahead + 63), 0, 2);
            if (rows == slab_rows) __builtin_memcpy(slab + k * slab_rows, pointer_to<T>(from), bytes);
            else __builtin_memcpy(slab + k * slab_rows, pointer_to<T>(from), static_cast<std::size_t>(rows * size));
        }
        left_ = address_of(slab) - row * size, work_.left.next_column = bytes;
    }

private:
    tile_work<T> work_;
    address left_;
    T* panels_;
    int columns_;
    bool packs_;
};

}  // namespace weft::detail::simd::inline WEFT_ISA
