#pragma once

#include <algorithm>
#include <cstdlib>
#include <weft/backend/cuda/product_blocks.hpp>
#include <weft/backend/cuda/window_product.hpp>

// Runs an element formula as implicit products, if it says how and they would fill their tiles.

namespace weft::detail::gpu::inline WEFT_ISA {

/// Enough for any window product whose result has at most `result_bytes`.
inline std::int64_t window_scratch_bytes(std::int64_t result_bytes, element_type type, const device_tuning& tuning) {
    return tuning.product_blocks * lesser<std::int64_t>(result_bytes, square_side * square_side * size_of(type));
}

/// Whether every offset fits into an `int`, and every index with room to spare.
template <class T>
bool fits_kernel(const window_product<T>& it) {
    const std::int64_t row = std::abs(it.image_rows.first) + it.image_rows.count +
                             it.columns.count[1] * std::abs(it.columns.row_step) +
                             it.depth.count[1] * std::abs(it.depth.row_step);
    const std::int64_t column = std::abs(it.image_columns.first) + it.image_columns.count +
                                it.columns.count[2] * std::abs(it.columns.column_step) +
                                it.depth.count[2] * std::abs(it.depth.column_step);
    const std::int64_t image_span = it.columns.count[0] * std::abs(it.columns.plane_stride) +
                                    it.depth.count[0] * std::abs(it.depth.plane_stride) +
                                    it.image_rows.count * std::abs(it.image_rows.stride) +
                                    it.image_columns.count * std::abs(it.image_columns.stride);
    std::int64_t left_span = it.rows * std::abs(it.left.row_stride);
    for (int a = 0; a < 3; ++a) left_span += it.depth.count[a] * std::abs(it.depth.matrix_stride[a]);
    return std::max({it.rows, it.columns.size(), it.depth.size(), row, column}) <= 1 << 30 &&
           std::max(image_span, left_span) <= INT32_MAX;
}

template <class T>
void launch_window_product(queue& q, const window_product<T>& it, bool adds, const device_tuning& tuning) {
    const std::int64_t columns = it.columns.size();
    const std::int64_t depth = it.depth.size();
    const std::int64_t down = pieces(it.rows, square_side);
    const std::int64_t across = pieces(columns, square_side);
    const std::int64_t squares = down * across * it.groups;
    const std::int64_t part_depth = share_of_depth(depth, squares, tuning);
    const std::int64_t parts = greater_of<std::int64_t>(pieces(depth, part_depth), 1);
    window_job<T> job{.it = it,
                      .adds = adds,
                      .columns = static_cast<int>(columns),
                      .depth = static_cast<int>(depth),
                      .part_depth = static_cast<int>(part_depth),
                      .parts = static_cast<int>(parts),
                      .partials = pointer_to<T>(q.scratch)};
    for (std::int64_t& count : job.it.depth.count) count = greater_of<std::int64_t>(count, 1);
    q.launch(window_kernel<T>{job, {down, across, parts, it.groups}}, squares * parts);
    if (parts > 1) q.launch(window_sum_kernel<T>{job}, pieces(it.groups * it.rows * columns, block_size));
}

template <class Formula, class Sink>
concept is_implicit_product =
    requires(const Formula& element, const Sink& y, void (*visit)(const window_product<typename Sink::value_type>&)) {
        for_each_product(element, y, visit);
    };

/// Returns false if it leaves the work to a thread or a block for each element.
template <class Sink, class Formula>
bool launch_as_products(queue& q, const Sink& y, const Formula& element) {
    using T = typename Sink::value_type;
    const device_tuning& tuning = target_of(*q.call->plan).device;
    if (q.only_loads) {
        q.launch(window_kernel<T>{}, 0);
        q.launch(window_sum_kernel<T>{}, 0);
    }
    if (q.only_loads || y.size() == 0) return false;
    bool all_fit = true;
    bool are_thin = true;
    for_each_product(element, y, [&](const window_product<T>& it) {
        all_fit = all_fit && fits_kernel(it);
        are_thin = are_thin && is_thin(it.rows, it.columns.size(), tuning);
    });
    if (!all_fit || are_thin) return false;
    for_each_product(element, y, [&](const window_product<T>& it) {
        launch_window_product(q, it, Sink::mode_type::value == add_to_mode, tuning);
    });
    return true;
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
