#pragma once

#include <weft/backend/cuda/cursor.hpp>
#include <weft/backend/cuda/queue.hpp>

// Loads and stores of vectors at offsets that indices decide, for kernels that move whole rows.

namespace weft::detail::gpu::inline WEFT_ISA {

/// The lanes of a vector of `T`.
template <class T>
inline constexpr int vector_width = sizeof(T) == 8 ? 2 : 4;

struct vector_place {
    std::int64_t offset;
    int lanes;  ///< that exist. With 0 the offset may be anything.
};

/// A box, of which the first axis runs fastest and is cut into vectors.
template <int Rank>
struct vector_space {
    std::int64_t count[unsigned{Rank}];  ///< the first is in vectors
    std::int64_t length;                 ///< of the first axis
    std::int64_t vectors;
    int lanes;

    static vector_space of(const std::int64_t* extents, int lanes) {
        vector_space made{.count = {}, .length = extents[0], .vectors = 1, .lanes = lanes};
        for (int a = 0; a < Rank; ++a) {
            made.count[a] = a == 0 ? pieces(extents[0], lanes) : extents[a];
            made.vectors *= made.count[a];
        }
        return made;
    }

    /// Gives the index of a vector's first lane, and returns how many lanes it has. There are none beyond the box.
    WEFT_DEVICE int find(std::int64_t position, std::int64_t* index) const {
        unravel<Rank>(position < vectors ? position : 0, count, index);
        index[0] *= lanes;
        return position < vectors ? static_cast<int>(lesser<std::int64_t>(length - index[0], lanes)) : 0;
    }

    /// Leaves a route packed only if each vector has all its `width` lanes.
    void require_whole(route<Rank>& it, int width) const {
        it.is_packed = it.is_packed && lanes == width && length % width == 0;
    }
};

/// Leaves a route of vectors of `T` packed only if steps of `bytes` keep them aligned.
template <class T, int Rank>
void allow_steps(route<Rank>& it, std::int64_t bytes) {
    it.is_packed = it.is_packed && bytes % std::int64_t{sizeof(T) * vector_width<T>} == 0;
}

/// Lanes that do not exist get 0. No load waits for an earlier one.
template <class T, int Width, int Rank, unsigned Count>
WEFT_DEVICE void read_vectors(const route<Rank>& from, const vector_place (&places)[Count],
                              chunk<T, Width> (&to)[Count]) {
    if (Width > 1 && !std::is_same_v<T, bool> && from.is_packed) {
        WEFT_DEVICE_UNROLL(16)
        for (unsigned v = 0; v < Count; ++v) {
            to[v] = {};
            if (places[v].lanes > 0) to[v] = from.template at<chunk<T, Width>>(places[v].offset);
        }
        return;
    }
    WEFT_DEVICE_UNROLL(16)
    for (unsigned v = 0; v < Count; ++v) {
        WEFT_DEVICE_UNROLL(4)
        for (int k = 0; k < Width; ++k)
            to[v].at[k] = k < places[v].lanes ? from.template load<T>(places[v].offset + k * from.stride[0]) : T{};
    }
}

template <class T, int Width, int Rank>
WEFT_DEVICE chunk<T, Width> read_vector(const route<Rank>& from, vector_place place) {
    const vector_place places[] = {place};
    chunk<T, Width> values[1];
    read_vectors(from, places, values);
    return values[0];
}

template <class T, int Width, int Rank>
WEFT_DEVICE void write_vector(const route<Rank>& to, vector_place place, const chunk<T, Width>& from) {
    if (Width > 1 && to.is_packed) {
        if (place.lanes > 0) to.template at<chunk<T, Width>>(place.offset) = from;
        return;
    }
    WEFT_DEVICE_UNROLL(4)
    for (int k = 0; k < Width; ++k)
        if (k < place.lanes) to.template at<T>(place.offset + k * to.stride[0]) = from.at[k];
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
