#pragma once

#include <weft/backend/cpu/simd/shuffles.hpp>
#include <weft/core/sink.hpp>
#include <weft/core/team.hpp>
#include <weft/target/target.hpp>

// The tensors of convolution and pooling, and parts of them.

namespace weft::detail::simd::inline WEFT_ISA {

/// Consecutive indices along an axis.
struct interval {
    std::int64_t first;
    std::int64_t count;
};

/// Calls `f` with the intervals of at most `size` that make up `total`.
template <class Function>
WEFT_INLINE void for_each_interval(std::int64_t total, std::int64_t size, const Function& f) {
    for (std::int64_t first = 0; first < total; first += size) f(interval{first, lesser(size, total - first)});
}

/// Rounds up. Most divisors are 1, and a division is a good part of a tiny kernel's time.
WEFT_INLINE std::int64_t pieces_of(std::int64_t total, std::int64_t size) {
    return total <= 0 ? 0 : size == 1 ? total : total <= size ? 1 : (total + size - 1) / size;
}

/// The size, from 1 to `limit`, that cuts `total` most evenly into the fewest pieces.
WEFT_INLINE std::int64_t even_piece(std::int64_t total, std::int64_t limit) {
    return total <= 0 ? 1 : pieces_of(total, pieces_of(total, limit));
}

/// Those `i` below `count` for which `start + i * step` lies on an axis of `extent` elements.
WEFT_INLINE interval within(std::int64_t extent, std::int64_t start, std::int64_t step, std::int64_t count) {
    const std::int64_t first = lesser(pieces_of(-start, step), count);
    return {first, lesser(pieces_of(extent - start, step), count) - first};
}

struct strided_axis {
    std::int64_t count = 1;
    std::int64_t stride = 0;
};

/// A tensor of rank 4 with any strides. Of weights, `batch` is the first axis.
template <class T>
struct images {
    T* data;
    strided_axis batch{};
    strided_axis channels{};
    strided_axis rows{};
    strided_axis columns{};

    WEFT_INLINE T* at(std::int64_t n, std::int64_t c, std::int64_t i = 0, std::int64_t j = 0) const {
        return data + (n * batch.stride + c * channels.stride + i * rows.stride + j * columns.stride);
    }

    WEFT_INLINE bool empty() const {
        return batch.count == 0 || channels.count == 0 || rows.count == 0 || columns.count == 0;
    }

    /// Part of image `n`.
    WEFT_INLINE images part(std::int64_t n, interval c, interval i, interval j) const {
        return {.data = at(n, c.first, i.first, j.first),
                .channels = {c.count, channels.stride},
                .rows = {i.count, rows.stride},
                .columns = {j.count, columns.stride}};
    }

    /// Whether each plane is one row of unit stride.
    WEFT_INLINE bool has_packed_planes() const {
        return (columns.stride == 1 || columns.count == 1) && (rows.stride == columns.count || rows.count == 1);
    }

    WEFT_INLINE images<const T> read_only() const {
        return {.data = data, .batch = batch, .channels = channels, .rows = rows, .columns = columns};
    }
};

/// Sequences, of rank 3, are images of one row.
template <class Element, class T, int Rank>
WEFT_INLINE images<Element> images_at(Element* data, const elements_at<T, Rank>& x) {
    return {.data = data,
            .batch = {x.extent(0), x.stride(0)},
            .channels = {x.extent(1), x.stride(1)},
            .rows = Rank == 4 ? strided_axis{x.extent(2), x.stride(2)} : strided_axis{},
            .columns = {x.extent(Rank - 1), x.stride(Rank - 1)}};
}

template <class T, int Rank>
WEFT_INLINE images<const T> images_of(const weft::operand<T, Rank>& x) {
    return images_at(x.data(), x);
}

/// A result, and whether a kernel adds to what it holds.
template <class T>
struct image_sink : images<T> {
    bool adds;
};

template <class Mode, class T, int Rank>
WEFT_INLINE image_sink<T> images_of(const sink<Mode, T, Rank>& y) {
    return {images_at(y.data(Mode{}), y), Mode::value == add_to_mode};
}

/// One share of the images, or of their channels if they are few.
template <class Images>
WEFT_INLINE Images share_of(Images all, share part, const window_tuning& tuning) {
    const bool has_enough = all.batch.count >= lesser(all.channels.count, tuning.blocks_per_thread * part.count);
    strided_axis& axis = has_enough ? all.batch : all.channels;
    all.data += part.begin(axis.count) * axis.stride;
    axis.count = part.end(axis.count) - part.begin(axis.count);
    return all;
}

/// The target of the plan that a kernel runs in.
template <class T>
WEFT_INLINE const target_record& machine_for(const teamwork<T>& work) {
    return teamwork_access::is_in_plan(work) ? *teamwork_access::machine(work) : default_target;
}

/// A number for each channel, or zeros if `data` is null.
template <class T>
struct channel_values {
    const T* data = nullptr;
    std::int64_t stride = 0;

    WEFT_INLINE T operator[](std::int64_t c) const { return data == nullptr ? T{} : data[c * stride]; }
    WEFT_INLINE channel_values from(std::int64_t c) const {
        return {data == nullptr ? data : data + c * stride, stride};
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
