#pragma once

#include <weft/backend/cuda/queue.hpp>
#include <weft/backend/cuda/window_readers.hpp>

// The kernels of a `window_product`.

namespace weft::detail::gpu::inline WEFT_ISA {

/// What the two kernels share. If K is split, the blocks store their sums, and the second kernel adds those.
template <class T>
struct window_job {
    window_product<T> it;  ///< none of its counts is 0, even if `depth` is
    bool adds;
    int columns;
    int depth;
    int part_depth;
    int parts;
    T* partials;  ///< by part, group, row and column

    WEFT_DEVICE T& partial(std::int64_t part, std::int64_t group, std::int64_t row, std::int64_t column) const {
        return partials[((part * it.groups + group) * it.rows + row) * columns + column];
    }

    WEFT_DEVICE std::int64_t result_offset(int column) const {
        return joined_index::of(column, it.columns).in_matrix(it.columns);
    }

    WEFT_DEVICE void finish(std::int64_t group, std::int64_t row, std::int64_t offset, T sum) const {
        T& to = it.result.origin[group * it.result.group_stride + row * it.result.row_stride + offset];
        if (it.bias.origin != nullptr)
            sum = ops::add::apply(sum, it.bias.origin[group * it.bias.group_stride + row * it.bias.row_stride]);
        to = adds ? ops::add::apply(to, sum) : sum;
    }
};

/// A block computes one square. Larger tiles gain nothing, since a layer has few channels and looking up takes
/// registers.
template <class T>
struct window_kernel : window_job<T> {
    using tile = product_tile<T, 1>;
    static constexpr unsigned shared_bytes = tile::shared_bytes;

    std::int64_t blocks[4];  ///< along the rows, the columns, K and the groups

    WEFT_DEVICE void run() const {
        std::int64_t block[4];
        unravel<4>(blockIdx.x, blocks, block);
        const window_corner corner{.group = block[3],
                                   .row = static_cast<int>(block[0]) * square_side,
                                   .column = static_cast<int>(block[1]) * square_side,
                                   .k = static_cast<int>(block[2]) * this->part_depth};
        const int own_depth = lesser(this->depth - corner.k, this->part_depth);
        tile sums;
        sums.multiply(left_reader<T>(this->it, corner), image_reader<T>(this->it, corner, this->columns), own_depth);
        const int own_column = corner.column + tile::column_quad();
        std::int64_t offsets[4];
        WEFT_DEVICE_UNROLL(4)
        for (int e = 0; e < 4; ++e) offsets[e] = this->result_offset(own_column + e * column_spacing);
        sums.take_results([&](int row, int, const chunk<T, 4>& results) {
            WEFT_DEVICE_UNROLL(4)
            for (int e = 0; e < 4; ++e) {
                const window_corner at{.group = corner.group,
                                       .row = corner.row + row,
                                       .column = own_column + e * column_spacing,
                                       .k = corner.k};
                if (at.row >= this->it.rows || at.column >= this->columns) continue;
                const T sum = is_nan(results.at[e]) ? sum_inside(at, own_depth) : results.at[e];
                if (this->parts > 1) this->partial(block[2], at.group, at.row, at.column) = sum;
                else this->finish(at.group, at.row, offsets[e], sum);
            }
        });
    }

private:
    WEFT_DEVICE static bool is_nan(T value) { return value != value; }  // NOLINT(misc-redundant-expression)

    /// What lies outside the image is no term, but the tile has a 0 for it, which an infinity turns into NaN. So a NaN
    /// is summed again by the definition. That stops at a NaN, so that a model full of them stays fast.
    WEFT_DEVICE T sum_inside(const window_corner& at, int terms) const {
        const window_product<T>& own = this->it;
        const T* const left = own.left.origin + at.group * own.left.group_stride + at.row * own.left.row_stride;
        const T* const image = own.image + at.group * own.image_group_stride;
        const image_move start = image_move::to_column(own, at.column);
        double sum = 0;
        WEFT_DEVICE_UNROLL(1)
        for (int term = 0; term < terms && !is_nan(static_cast<T>(sum)); ++term) {
            const joined_index k = joined_index::of(at.k + term, own.depth);
            if (const image_move place = start + image_move::of(own, own.depth, k); place.is_inside(own))
                sum = ops::multiply_add::apply(double{left[k.in_matrix(own.depth)]},
                                               double{image[static_cast<int>(place.offset)]}, sum);
        }
        return static_cast<T>(sum);
    }
};

/// A thread adds the parts of one result, in their order.
template <class T>
struct window_sum_kernel : window_job<T> {
    WEFT_DEVICE void run() const {
        const std::int64_t count[] = {this->columns, this->it.rows, this->it.groups};
        std::int64_t index[3];
        unravel<3>(thread_in_grid(), count, index);
        if (index[2] >= count[2]) return;
        double sum = 0;
        WEFT_DEVICE_UNROLL(8)
        for (int part = 0; part < this->parts; ++part)
            sum = ops::add::apply(sum, double{this->partial(part, index[2], index[1], index[0])});
        this->finish(index[2], index[1], this->result_offset(static_cast<int>(index[0])), static_cast<T>(sum));
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
