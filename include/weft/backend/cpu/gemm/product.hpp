#pragma once

#include <weft/backend/cpu/gemm/strips.hpp>
#include <weft/backend/cpu/loop/nest.hpp>
#include <weft/schedule/workspace.hpp>

// The driver of matmul. A block of the right operand is packed and stays in the L2 cache, while strips of the left one
// pass by unpacked. While a finished strip of sums is in L1, it goes through the step's tail, which applies the mode.
//
// "Columns" run along the axis that the tail stores with unit stride. For a column-major result the operands swap.

namespace weft::detail::simd::inline WEFT_ISA {

template <class T>
class product {
public:
    product(const context& run, const step& each)
        : run_(run),
          step_(each),
          domain_(run.domain_of(each)),
          strip_(domain_),
          whole_depth_(run.call.value(each.depth)),
          depth_(whole_depth_) {}

    void run() {
        const bool packs = step_.working_memory != none && run_.stale;
        if (domain_.empty() && !packs) return;
        read_axes();
        if constexpr (std::is_floating_point_v<T>)
            if (packs) fill_kept_panels();
        if (domain_.empty()) return;
        const double work = static_cast<double>(domain_.elements()) * static_cast<double>(depth_ + 4) / 2;
        const int threads = run_.fan_out != nullptr ? run_.call.threads.threads_for(work) : 1;
        const grid blocks = cut(threads);
        if (threads == 1) return multiply_blocks(blocks, 0, blocks.count);
        run_.fan_out(run_, threads, blocks.count, [&](context& own, std::int64_t index) {
            product copy(own, step_);
            copy.read_axes(), copy.multiply_blocks(blocks, index, index + 1);
        });
    }

private:
    static constexpr int tallest = 8;
    static constexpr std::int64_t block_depth = depth_of_block<T>;

    /// The blocks of results in all matrices of the batch.
    struct grid {
        std::int64_t rows;
        std::int64_t columns;
        std::int64_t down;
        std::int64_t across;
        std::int64_t count;
    };

    /// The rows from `first` up to `end`, times some columns.
    struct block {
        std::int64_t first;
        std::int64_t end;
        plane right;
        int columns;
    };

    /// The part of a great depth that is being multiplied. Its sums are added to `totals`, which start at row `top`.
    struct segment {
        std::int64_t start = 0;
        double* totals = nullptr;
        std::int64_t top = 0;
    };

    std::int64_t all_rows() const { return domain_.count[row_axis_]; }
    std::int64_t all_columns() const { return domain_.count[column_axis_]; }

    /// Threads get smaller blocks. Cutting the rows of a packed product repeats its packing, so columns go first.
    grid cut(int threads) const {
        const std::int64_t batch = domain_.elements() / all_rows() / all_columns();
        const auto with = [&](std::int64_t rows, std::int64_t columns) {
            const std::int64_t down = (all_rows() - 1) / rows + 1;
            const std::int64_t across = (all_columns() - 1) / columns + 1;
            return grid{rows, columns, down, across, batch * down * across};
        };
        grid blocks = with(all_rows(), method_ == method::by_rows && all_rows() == 1 ? widest_row : block_columns);
        const bool repacks = method_ == method::packed && step_.working_memory == none;
        while (threads > 1 && blocks.count < 8 * threads) {
            const std::int64_t half = round_up((blocks.rows + 1) / 2, 24);
            if (blocks.rows > (repacks ? block_rows : 48)) blocks = with(half, blocks.columns);
            else if (blocks.columns > panel_unit && method_ != method::narrow)
                blocks = with(blocks.rows, blocks.columns / 2);
            else if (blocks.rows > 24 && blocks.count < threads) blocks = with(half, blocks.columns);
            else break;
        }
        return blocks;
    }

    __attribute__((noinline)) void multiply_blocks(const grid& blocks, std::int64_t first, std::int64_t end) {
        alignas(64) T sums[greater_of(tallest * block_columns, widest_row)];
        for (std::int64_t index = first; index < end; ++index) {
            std::int64_t row = 0, column = 0;
            for (int a = 0; a <= max_rank; ++a) corner_[a] = 0;
            if (index > 0) {
                std::int64_t rest = index / blocks.down / blocks.across;
                row = index % blocks.down * blocks.rows, column = index / blocks.down % blocks.across * blocks.columns;
                for (int a = domain_.rank - 1; a >= 0 && rest > 0; --a)
                    if (a != row_axis_ && a != column_axis_)
                        corner_[a] = rest % domain_.count[a], rest /= domain_.count[a];
            }
            left_.at = domain_.place(run_.locations[swapped_ ? 1 : 0], corner_);
            right_.at = domain_.place(run_.locations[swapped_ ? 0 : 1], corner_);
            corner_[column_axis_] = column;
            const block at{row, lesser(all_rows(), row + blocks.rows), moved(right_, column, 0),
                           static_cast<int>(lesser(blocks.columns, all_columns() - column))};
            if constexpr (std::is_same_v<T, float>) {
                if (is_deep()) {
                    multiply_in_segments(sums, at);
                    continue;
                }
            }
            multiply(sums, at);
        }
    }

    __attribute__((noinline)) void multiply(T* sums, const block& at) {
        if (method_ == method::by_rows) multiply_by_rows(sums, at);
        else if constexpr (std::is_floating_point_v<T>) {
            if (method_ == method::narrow) multiply_narrow(sums, at);
            else if (is_better_turned(at)) multiply_turned(at);
            else multiply_packed(sums, at);
        }
    }

    bool is_deep() const { return std::is_same_v<T, float> && whole_depth_ > segment_depth; }

    /// Multiplies a segment of the depth at a time, and adds up the segments in `double`.
    void multiply_in_segments(T* sums, const block& at) {
        const plane left = left_;
        double* const totals = pointer_to<double>(run_.call.scratch + room().panel_bytes + room().sums_bytes);
        for (std::int64_t top = at.first; top < at.end; top += block_rows) {
            block part = at;
            part.first = top;
            part.end = lesser(at.end, top + block_rows);
            for (std::int64_t i = 0; i < (part.end - top) * at.columns; ++i) totals[i] = 0;
            for (std::int64_t k = 0; k < whole_depth_; k += segment_depth) {
                segment_ = {.start = k, .totals = totals, .top = top};
                depth_ = lesser(segment_depth, whole_depth_ - k);
                left_ = moved(left, k, 0);
                part.right = moved(at.right, 0, k);
                multiply(sums, part);
            }
            segment_ = {};
            for (std::int64_t row = top; row < part.end; ++row) {
                for (int j = 0; j < at.columns; ++j) sums[j] = static_cast<T>(totals[(row - top) * at.columns + j]);
                finish(sums, at.columns, row, 1, at.columns);
            }
        }
        left_ = left;
        depth_ = whole_depth_;
    }

    void add_segment(const plane& sums, std::int64_t row, int rows, int columns) const {
        double* total = segment_.totals + (row - segment_.top) * columns;
        for (int i = 0; i < rows; ++i)
            for (int j = 0; j < columns; ++j) *total++ += static_cast<double>(*pointer_to<T>(moved(sums, j, i).at));
    }

    product_scratch room() const { return scratch_of(*run_.call.plan, step_, run_.call.values); }

    /// Locates the accesses, decides which operand is the left one, and chooses the method.
    void read_axes() {
        const access* accesses = run_.enter(step_);
        const bool with_rows = (step_.matrix_axes & has_rows) != 0;
        const bool with_depth = (step_.matrix_axes & has_depth) != 0;
        const bool with_columns = (step_.matrix_axes & has_columns) != 0;
        const int batch = domain_.rank - (with_rows ? 1 : 0) - (with_columns ? 1 : 0);
        const std::int64_t* a = run_.locations[0].stride + batch;
        const std::int64_t* b = run_.locations[1].stride + batch;
        const std::int64_t a_row = with_rows ? a[0] : 0;
        const std::int64_t a_depth = with_depth ? a[with_rows ? 1 : 0] : 0;
        const std::int64_t b_depth = with_depth ? b[0] : 0;
        const std::int64_t b_column = with_columns ? b[with_depth ? 1 : 0] : 0;
        swapped_ = with_rows && step_.inner == batch;
        left_ = swapped_ ? plane{0, b_depth, b_column} : plane{0, a_depth, a_row};
        right_ = swapped_ ? plane{0, a_row, a_depth} : plane{0, b_column, b_depth};
        column_axis_ = step_.inner == none ? no_axis : step_.inner;
        row_axis_ = with_rows && with_columns ? 2 * batch + 1 - column_axis_ : no_axis;
        for (int axis = 0; axis <= max_rank; ++axis) strip_.count[axis] = 1;
        for (int s = 0; s < step_.access_count; ++s)
            if (accesses[s].kind == access_kind::product) sums_ = run_.locations + s;
        if constexpr (std::is_floating_point_v<T>)
            method_ = method_for<T>(step_, run_.call.plan->shapes[step_.shape], row_axis_ == no_axis ? none : row_axis_,
                                    left_, right_, all_rows(), depth_, all_columns());
        result_ = sums_ + 1;
        plain_ =
            result_->stride[column_axis_] == sizeof(T) && !is_deep() ? plain_mode_of(*run_.call.plan, step_) : no_mode;
        if (plain_ == add_to_mode && (depth_ > block_depth || method_ != method::packed)) plain_ = no_mode;
    }

    /// Hands finished rows, from `row` on, to the tail.
    void finish(T* sums, std::int64_t pitch, std::int64_t row, int rows, int columns) {
        finish({address_of(sums), sizeof(T), pitch * std::int64_t{sizeof(T)}}, row, rows, columns);
    }

    void finish(const plane& sums, std::int64_t row, int rows, int columns) {
        if constexpr (std::is_same_v<T, float>)
            if (segment_.totals != nullptr) return add_segment(sums, row, rows, columns);
        sums_->origin = sums.at;
        corner_[row_axis_] = row;
        if (sums.next_row != prepared_.next_row || sums.next_column != prepared_.next_column ||
            rows != strip_.count[row_axis_] || columns != strip_.count[column_axis_]) {
            prepared_ = sums, strip_.count[row_axis_] = rows, strip_.count[column_axis_] = columns;
            if (column_axis_ != no_axis) sums_->stride[column_axis_] = sums.next_column;
            if (row_axis_ != no_axis) sums_->stride[row_axis_] = sums.next_row;
            tail_.prepare(run_, step_, run_.call.plan->phases[step_.first_phase], strip_);
        }
        tail_.run(corner_);
    }

    address result_row(std::int64_t row) {
        corner_[row_axis_] = row;
        return domain_.place(*result_, corner_);
    }

    void multiply_by_rows(T* sums, const block& at) {
        for (std::int64_t row = at.first; row < at.end; row += tallest) {
            const auto rows = static_cast<int>(lesser<std::int64_t>(tallest, at.end - row));
            for (int i = 0; i < rows; ++i)
                multiply_row(
                    plain_ != no_mode ? pointer_to<T>(result_row(row + i)) : sums + std::int64_t{i} * at.columns,
                    moved(left_, 0, row + i), at.right, depth_, at.columns);
            if (plain_ == no_mode) finish(sums, at.columns, row, rows, at.columns);
        }
    }

    static std::int64_t pitch_of(std::int64_t columns) { return round_up(columns, width<T>); }

    /// Kept panels lie in the order of their use: by blocks of columns, then of depth.
    T* kept_panel(std::int64_t column, std::int64_t k) const {
        const std::int64_t first = column / block_columns * block_columns;
        return pointer_to<T>(run_.call.buffers[step_.working_memory].origin) + first * whole_depth_ +
               k * pitch_of(lesser(block_columns, whole_columns() - first)) +
               (column - first) * lesser(block_depth, whole_depth_ - k);
    }

    std::int64_t whole_columns() const { return run_.call.plan->shapes[step_.shape].extent[column_axis_]; }

    void fill_kept_panels() {
        right_.at = run_.locations[1].origin;
        for (std::int64_t column = 0; column < all_columns(); column += block_columns)
            for (std::int64_t k = 0; k < depth_; k += block_depth)
                pack_block(kept_panel(column, k), moved(right_, column, k), lesser(block_depth, depth_ - k),
                           static_cast<int>(lesser(block_columns, all_columns() - column)));
    }

    /// Few columns of great depth, as inner products.
    void multiply_narrow(T* sums, const block& at) {
        const auto& [first, end, right, columns] = at;
        constexpr std::int64_t size = sizeof(T);
        constexpr int widest = register_count == 32 ? 5 : 3;
        const plane panel = right.next_row == size ? right : plane{run_.call.scratch, depth_ * size, size};
        if (right.next_row != size) copy_plane<size>(panel, right, columns, depth_);
        const std::int64_t height = tallest * block_columns / columns / 4 * 4;
        for (std::int64_t top = first; top < end; top += height) {
            const auto rows = static_cast<int>(lesser(height, end - top));
            for (int i = 0; i < rows; i += 4) {
                const plane left = moved(left_, 0, top + i);
                for (int j = 0, turn = 0; j < columns;) {
                    const int rest = columns - j;
                    const int count = rest >= widest && rest != widest + 1 ? widest : rest % 3 == 0 ? 3 : 2;
                    (count == 2   ? dot_tile<T, 2>
                     : count == 3 ? dot_tile<T, 3>
                                  : dot_tile<T, widest>)(sums + i * columns + j, columns, left, lesser(rows - i, 4),
                                                         moved(panel, j, 0), depth_, moved(left, 0, 8 + turn % 4).at);
                    j += count, turn += count > 3 ? 2 : 1;
                }
            }
            finish(sums, columns, top, rows, columns);
        }
    }

    /// Whether packing would transpose the right operand, though the left one and the sums together are far smaller.
    bool is_better_turned(const block& at) const {
        const std::int64_t rows = at.end - at.first;
        return step_.working_memory == none && depth_ > block_depth && right_.next_row == sizeof(T) &&
               right_.next_column != sizeof(T) && rows % (panel_vectors * width<T>) == 0 && 3 * rows <= at.columns;
    }

    /// Computes the transpose of the block, to the same bits: the left operand is packed, and the right one passes by.
    void multiply_turned(const block& at) {
        constexpr std::int64_t size = sizeof(T);
        const auto rows = static_cast<int>(at.end - at.first);
        const plane sums{run_.call.scratch + room().panel_bytes, rows * size, size};
        T* const panels = pointer_to<T>(run_.call.scratch);
        const int tile_rows = tile_height<T>(rows);
        for (std::int64_t k = 0; k < depth_; k += block_depth) {
            strips<T> all(turned(moved(at.right, 0, k)), turned(moved(left_, k, at.first)), panels, false,
                          lesser(block_depth, depth_ - k), rows, lookahead(panels));
            for (int column = 0; column < at.columns; column += tile_rows)
                all.multiply(moved(sums, column, 0).at, sums.next_column, k > 0, column,
                             lesser(tile_rows, at.columns - column));
        }
        finish(sums, at.first, rows, at.columns);
    }

    /// The sums of a deep product wait for the next block of depth in the result itself, or else in the scratch.
    void multiply_packed(T* strip_sums, const block& at) {
        constexpr std::int64_t size = sizeof(T);
        const bool is_kept = step_.working_memory != none, is_plain = plain_ != no_mode;
        const std::int64_t pitch = pitch_of(at.columns);
        const bool waits = depth_ > block_depth && !is_plain;
        const std::int64_t height = waits ? block_rows : at.end - at.first;
        const int tile_rows = tile_height<T>(at.columns);
        // Every panel would miss the cache at each step of a long stride.
        const bool gathers = left_.next_row == size && left_.next_column > 2048 && at.columns > panel_unit;
        alignas(64) T slab[static_cast<unsigned>(slab_rows * block_depth)];
        const std::int64_t sums_pitch = is_plain ? result_->stride[row_axis_] : pitch * size;
        for (std::int64_t top = at.first; top < at.end; top += height) {
            const std::int64_t end = lesser(at.end, top + height);
            const address first_sums = is_plain ? result_row(top)
                                       : waits  ? run_.call.scratch + room().panel_bytes
                                                : address_of(strip_sums);
            for (std::int64_t k = 0; k < depth_; k += block_depth) {
                const std::int64_t depth = lesser(block_depth, depth_ - k);
                T* const panels =
                    is_kept ? kept_panel(corner_[column_axis_], segment_.start + k) : pointer_to<T>(run_.call.scratch);
                strips<T> all(moved(left_, k, 0), moved(at.right, 0, k), panels, is_kept, depth, at.columns,
                              is_kept ? lookahead(panels + depth * pitch, pitch * size,
                                                  ((end - top - 1) / tile_rows + 1) *
                                                      ((pitch - 1) / (panel_vectors * width<T>)+1))
                                      : lookahead(panels));
                for (std::int64_t row = top; row < end; row += tile_rows) {
                    const address sums = first_sums + (is_plain || waits ? row - top : 0) * sums_pitch;
                    const auto rows = static_cast<int>(lesser<std::int64_t>(tile_rows, end - row));
                    if (gathers && (row - top) % slab_rows == 0)
                        all.gather_left(slab, moved(left_, k, row), row, lesser(slab_rows, end - row));
                    all.multiply(sums, sums_pitch, k > 0 || plain_ == add_to_mode, row, rows);
                    if (k + depth == depth_ && !is_plain) finish(pointer_to<T>(sums), pitch, row, rows, at.columns);
                }
            }
        }
    }

    const context& run_;
    const step& step_;
    box domain_;
    box strip_;  ///< what `tail_` is prepared for, with the strides of `prepared_`
    plane prepared_{};
    std::int64_t whole_depth_;
    std::int64_t depth_;  ///< of the segment, if there is one
    segment segment_{};
    std::int64_t corner_[max_rank + 1] = {};
    int row_axis_ = no_axis;
    int column_axis_ = no_axis;
    bool swapped_ = false;
    method method_ = method::by_rows;
    store_mode plain_ = no_mode;  ///< unless this is `no_mode`, the sums go straight to `result_`
    plane left_{};
    plane right_{};
    location* sums_ = nullptr;
    const location* result_ = nullptr;
    nest<> tail_{};
};

template <class T>
void run_product(const context& run, const step& each) {
    product<T>(run, each).run();
}

}  // namespace weft::detail::simd::inline WEFT_ISA
