#pragma once

#include <numeric>
#include <weft/backend/window_product.hpp>
#include <weft/kernels/conv/elements.hpp>

// The formulas of convolution as implicit products, with the channels of a group for rows. Each `for_each_product`
// visits products that write every element of `result` once between them.

namespace weft::detail::windows::inline WEFT_ISA {

/// What one product takes of the rows or the columns of a convolution: evenly spaced results, and evenly spaced taps.
struct axis_part {
    std::int64_t first_result = 0;
    std::int64_t result_spacing = 1;
    std::int64_t results = 0;
    std::int64_t first_tap = 0;
    std::int64_t tap_spacing = 1;
    std::int64_t taps = 0;
    ops::sliding window{};  ///< over the operand, with the results and the taps of this part counted from 0
};

/// A transposed convolution is a plain one for the results that have one remainder modulo the stride, since the same
/// taps reach all of those.
inline axis_part transposed_part(const ops::sliding& axis, std::int64_t results, std::int64_t taps,
                                 std::int64_t remainder) {
    const std::int64_t spacing = axis.stride / std::gcd(axis.stride, axis.dilation);
    const auto start_of = [&](std::int64_t tap) { return remainder + axis.before - tap * axis.dilation; };
    std::int64_t first = 0;
    while (first < taps && start_of(first) % axis.stride != 0) ++first;
    return {.first_result = remainder,
            .result_spacing = axis.stride,
            .results = (results - remainder + axis.stride - 1) / axis.stride,
            .first_tap = first < taps ? first : 0,
            .tap_spacing = spacing,
            .taps = (taps - first + spacing - 1) / spacing,
            .window = {.dilation = -spacing * axis.dilation / axis.stride, .before = -start_of(first) / axis.stride}};
}

/// The images of a batch and the positions in them. `stride` is that of the matrix which has this axis.
inline joined_axis positions_axis(const point& count, const point& stride, const point& x, const ops::sliding& rows,
                                  const ops::sliding& columns) {
    return {.count = {count.n, count.i, count.j},
            .matrix_stride = {stride.n, stride.i, stride.j},
            .plane_stride = x.n,
            .row_step = rows.stride,
            .column_step = columns.stride};
}

/// The channels of a group and the taps of a window.
inline joined_axis taps_axis(const point& count, const point& stride, const point& x, const ops::sliding& rows,
                             const ops::sliding& columns) {
    return {.count = {count.c, count.i, count.j},
            .matrix_stride = {stride.c, stride.i, stride.j},
            .plane_stride = x.c,
            .row_step = rows.dilation,
            .column_step = columns.dilation};
}

template <class T>
window_product<T> product_over(const images<T>& x, std::int64_t groups, const ops::sliding& rows,
                               const ops::sliding& columns) {
    window_product<T> it{};
    it.groups = groups;
    it.image = x.data;
    it.image_group_stride = x.count.c / groups * x.stride.c;
    it.image_rows = {.first = -rows.before, .count = x.count.i, .stride = x.stride.i};
    it.image_columns = {.first = -columns.before, .count = x.count.j, .stride = x.stride.j};
    return it;
}

template <class T, int Rank, bool Transposed, class Sink>
window_product<T> product_of(const filtered<T, Rank, Transposed>& formula, const Sink& result, const axis_part& rows,
                             const axis_part& columns) {
    const auto& [geometry, x, weight, bias] = formula;
    const point y = strides_of(result);
    const point& w = weight.stride;
    const std::int64_t inputs = x.count.c / geometry.groups;
    window_product<T> it = product_over(x, geometry.groups, rows.window, columns.window);
    it.rows = result.extent(1) / geometry.groups;
    it.columns = positions_axis({.n = x.count.n, .i = rows.results, .j = columns.results},
                                {.n = y.n, .i = y.i * rows.result_spacing, .j = y.j * columns.result_spacing}, x.stride,
                                rows.window, columns.window);
    it.depth = taps_axis({.c = inputs, .i = rows.taps, .j = columns.taps},
                         {.c = Transposed ? w.n : w.c, .i = w.i * rows.tap_spacing, .j = w.j * columns.tap_spacing},
                         x.stride, rows.window, columns.window);
    it.result = {
        .origin = result.data(typename Sink::mode_type{}) + rows.first_result * y.i + columns.first_result * y.j,
        .group_stride = it.rows * y.c,
        .row_stride = y.c};
    it.left = {.origin = weight.data + rows.first_tap * w.i + columns.first_tap * w.j,
               .group_stride = weight.count.n / geometry.groups * w.n,
               .row_stride = Transposed ? w.c : w.n};
    it.bias = {.origin = bias.data, .group_stride = it.rows * bias.stride.c, .row_stride = bias.stride.c};
    return it;
}

/// The columns are the positions, and K is the channels and the taps.
template <class T, int Rank, bool Transposed, class Sink, class Visit>
void for_each_product(const filtered<T, Rank, Transposed>& formula, const Sink& result, const Visit& visit) {
    const auto& [rows, columns, groups] = formula.geometry;
    const point made = extents_of(result);
    const point& taps = formula.weight.count;
    if constexpr (Transposed) {
        for (std::int64_t i = 0; i < rows.stride && i < made.i; ++i)
            for (std::int64_t j = 0; j < columns.stride && j < made.j; ++j)
                visit(product_of(formula, result, transposed_part(rows, made.i, taps.i, i),
                                 transposed_part(columns, made.j, taps.j, j)));
    } else {
        visit(product_of(formula, result, {.results = made.i, .taps = taps.i, .window = rows},
                         {.results = made.j, .taps = taps.j, .window = columns}));
    }
}

/// The columns are the channels and the taps, and K is the positions.
template <class T, int Rank, class Sink, class Visit>
void for_each_product(const weight_slopes<T, Rank>& formula, const Sink& result, const Visit& visit) {
    const auto& [geometry, x, y] = formula;
    const point w = strides_of(result);
    window_product<T> it = product_over(x, geometry.groups, geometry.rows, geometry.columns);
    it.rows = y.count.c / geometry.groups;
    it.columns = taps_axis(extents_of(result), w, x.stride, geometry.rows, geometry.columns);
    it.depth = positions_axis(y.count, y.stride, x.stride, geometry.rows, geometry.columns);
    it.result = {.origin = result.data(typename Sink::mode_type{}), .group_stride = it.rows * w.n, .row_stride = w.n};
    it.left = {.origin = y.data, .group_stride = it.rows * y.stride.c, .row_stride = y.stride.c};
    visit(it);
}

}  // namespace weft::detail::windows::inline WEFT_ISA
