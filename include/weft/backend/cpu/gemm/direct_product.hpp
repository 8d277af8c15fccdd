#pragma once

#include <weft/backend/cpu/gemm/strips.hpp>
#include <weft/backend/cpu/loop/direct_loop.hpp>

// A product without a batch, on a call whose extents make it one small block. It has the bits of the general driver.

namespace weft::detail::simd::inline WEFT_ISA {

template <const schedule& Plan, int Step>
class brief_product;

template <const schedule& Plan, int Step>
class direct_product {
public:
    WEFT_INLINE static bool fits(const frame& call) {
        const extents size(call);
        if (size.rows < 1 || size.columns < 1 || size.depth < 1 || size.depth > depth_of_block<T>) return false;
        if constexpr (plain != no_mode && axes.row == none)
            if (size.columns <= 8192 && size.columns * size.depth <= 1 << 16) return true;
        if (size.rows > most_sums || size.columns > block_columns) return false;
        const std::int64_t sums = size.rows * round_up(size.columns, width<T>);
        return sums <= most_sums && sums * size.depth <= 1 << 16 && method_of(call, size) != method::narrow &&
               tail::fits(call);
    }

    WEFT_INLINE static void run(const frame& call, bool) {
        const extents size(call);
        if constexpr (plain != no_mode) {
            multiply(call, size, result(call).at, result(call).next_row);
        } else {
            alignas(64) T sums[most_sums];
            const std::int64_t pitch = round_up(size.columns, width<T>) * std::int64_t{sizeof(T)};
            multiply(call, size, address_of(sums), pitch);
            tail::run_on(call, {address_of(sums), pitch});
        }
    }

private:
    friend brief_product<Plan, Step>;
    using tail = direct_loop<Plan, Step>;
    using accesses = direct_accesses<Plan, Step>;
    static constexpr const step& own = accesses::own;
    using T = element_t<Plan.accesses[own.first_access].type>;

    static constexpr product_axes axes{own};
    static constexpr std::int64_t most_sums = 2048;
    static constexpr store_mode plain = plain_mode_of(Plan, own) == write_mode ? write_mode : no_mode;

    struct extents {
        std::int64_t rows, depth, columns;

        WEFT_INLINE explicit extents(const frame& call)
            : rows(accesses::template extent<axes.row>(call)),
              depth(known_value<own.depth>(call)),
              columns(accesses::template extent<axes.column>(call)) {}
    };

    WEFT_INLINE static plane left(const frame& call) {
        return plane_of<Plan, own.first_access + axes.left, axes.left_depth, axes.left_row>(call);
    }
    WEFT_INLINE static plane right(const frame& call) {
        return plane_of<Plan, own.first_access + axes.right, axes.right_column, axes.right_depth>(call);
    }

    /// Of a tail that only stores the sums.
    WEFT_INLINE static plane result(const frame& call) {
        return plane_of<Plan, Plan.phases[own.first_phase].first_access + 1, axes.column, axes.row>(call);
    }

    WEFT_INLINE static method method_of(const frame& call, const extents& size) {
        return method_for<T>(own, accesses::domain, axes.row, left(call), right(call), size.rows, size.depth,
                             size.columns);
    }

    WEFT_INLINE static void multiply(const frame& call, const extents& size, address sums, std::int64_t pitch) {
        const auto columns = static_cast<int>(size.columns);
        if (method_of(call, size) == method::by_rows) {
            for (std::int64_t row = 0; row < size.rows; ++row)
                multiply_row(pointer_to<T>(sums + row * pitch), moved(left(call), 0, row), right(call), size.depth,
                             columns);
            return;
        }
        T* const panels =
            pointer_to<T>(own.working_memory != none ? call.buffers[own.working_memory].origin : call.scratch);
        strips<T> all(left(call), right(call), panels, own.working_memory != none, size.depth, columns,
                      lookahead(panels));
        const int height = tile_height<T>(columns);
        for (std::int64_t row = 0; row < size.rows; row += height)
            all.multiply(sums + row * pitch, pitch, false, row,
                         static_cast<int>(lesser<std::int64_t>(height, size.rows - row)));
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
