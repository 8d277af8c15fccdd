#pragma once

#include <weft/kernels/window/images.hpp>

// Moves images into the scratch of a convolution, and its sums out again.

namespace weft::detail::simd::inline WEFT_ISA {

/// `to` has room for a whole number of vectors.
template <class T>
WEFT_INLINE void fill_zeros(T* to, std::int64_t count) {
    // Hidden from the compiler, whose `rep stos` is slow to start.
    const vec<T> zero = in_register(vec<T>(0));
    for (std::int64_t i = 0; i < count; i += width<T>) zero.store(to + i);
}

/// Calls `f(written, source, offset)` for some rows of each channel. The arguments are copies, so that the compiler
/// knows that no store changes them.
template <class T, class Function>
__attribute__((flatten, noinline)) void for_each_row(const images<T> to, const images<const T> from,
                                                     const channel_values<T> bias, std::int64_t rows,
                                                     const Function f) {
    for (std::int64_t c = 0; c < to.channels.count; ++c) {
        const T offset = bias[c];
        for (std::int64_t i = 0; i < rows; ++i) f(to.at(0, c, i), from.at(0, c, i), offset);
    }
}

/// Stores or adds the planes of one image, each plus its `bias`.
template <class T>
void copy_image(const image_sink<T>& to, const images<const T>& from, channel_values<T> bias = {}) {
    const bool joined = to.has_packed_planes() && from.has_packed_planes();
    const std::int64_t rows = joined ? 1 : to.rows.count;
    const std::int64_t columns = joined ? to.rows.count * to.columns.count : to.columns.count;
    const std::int64_t read_step = joined ? 1 : from.columns.stride;
    const std::int64_t write_step = joined ? 1 : to.columns.stride;
    const std::int64_t last = (columns - 1) / width<T> * width<T>;
    const bool adds = to.adds;
    const all_lanes<T> all;
    const leading_lanes<T> tail(columns - last);
    // On a row of one vector, an empty loop and a test of the mode would rival the copy.
    if (write_step == 1 && read_step == 1 && last == 0 && !adds) {
        for_each_row(to, from, bias, rows, [=](T* written, const T* source, vec<T> offset) {
            tail.store(tail.load(source) + offset, written, false);
        });
    } else if (write_step == 1 && read_step == 1) {
        for_each_row(to, from, bias, rows, [=](T* written, const T* source, vec<T> offset) {
            for (std::int64_t j = 0; j < last; j += width<T>)
                all.store(all.load(source + j) + offset, written + j, adds);
            tail.store(tail.load(source + last) + offset, written + last, adds);
        });
    } else if (write_step == 1 && read_step == 2) {
        const spaced_lanes<T> rest(columns - last, 2);
        for_each_row(to, from, bias, rows, [=](T* written, const T* source, vec<T> offset) {
            for (std::int64_t j = 0; j < last; j += width<T>) {
                const T* pairs = source + 2 * j;
                all.store(shuffled<every_other<0>>(all.load(pairs), all.load(pairs + width<T>)) + offset, written + j,
                          adds);
            }
            tail.store(rest.load(source + 2 * last) + offset, written + last, adds);
        });
    } else {
        for_each_row(to, from, bias, rows, [=](T* written, const T* source, T offset) {
            for (std::int64_t j = 0; j < columns; ++j) {
                *written = adds ? *written + (*source + offset) : *source + offset;
                written += write_step;
                source += read_step;
            }
        });
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
