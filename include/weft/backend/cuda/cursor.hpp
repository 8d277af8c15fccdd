#pragma once

#include <weft/backend/cuda/block.hpp>
#include <weft/ops/scalar.hpp>

// A thread works on a chunk: a few vectors of a few lanes each. It loads all of them before it uses one, since a device
// reaches its bandwidth only with many bytes in flight.

namespace weft::detail::gpu::inline WEFT_ISA {

template <class T, int Lanes>
struct alignas(sizeof(T) * Lanes < 16 ? sizeof(T) * Lanes : 16) chunk {
    T at[unsigned{Lanes}];
};

/// Where a thread is in a loop, and what it knows of the result that it works on. Its vectors have `Width` lanes.
template <int Rank, int Slots, int Width>
struct cursor {
    static constexpr int width = Width;

    const route<Rank>* routes;
    std::int64_t index[unsigned{Rank}];  ///< of the first lane
    unsigned valid;                      ///< a bit for each lane inside the loop. In a vector those come first.
    bool has_partial_vector;
    bits slot[unsigned{Slots} + 1];

    WEFT_BODY bool holds(int k) const { return (valid >> k & 1) != 0; }

    /// Makes the first `count` of `lanes` lanes valid.
    WEFT_BODY void cover(std::int64_t count, int lanes) {
        const int covered = count < 0 ? 0 : static_cast<int>(lesser<std::int64_t>(count, lanes));
        valid = (1U << covered) - 1;
        has_partial_vector = covered % Width != 0;
    }

    /// Lanes that are not valid get 0.
    template <class T, int Lanes>
    WEFT_BODY void read(int place, chunk<T, Lanes>& to) const {
        using vector = chunk<std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>, Width>;
        if constexpr (Lanes > 1) {
            if (routes[place].is_packed && !has_partial_vector)
                return walk<Lanes, Width>(routes[place], [&](int first, const char* from) {
                    vector lanes{};
                    if (holds(first)) lanes = *reinterpret_cast<const vector*>(from);
                    WEFT_DEVICE_UNROLL(4)
                    for (int k = 0; k < Width; ++k) to.at[first + k] = static_cast<T>(lanes.at[k]);
                });
        }
        walk<Lanes, 1>(routes[place], [&](int k, const char* from) {
            to.at[k] = holds(k) ? read_element(reinterpret_cast<const T*>(from)) : T{};
        });
    }

    template <class T, int Lanes>
    WEFT_BODY void write(int place, const chunk<T, Lanes>& from) const {
        if constexpr (Lanes > 1) {
            if (routes[place].is_packed && !has_partial_vector)
                return walk<Lanes, Width>(routes[place], [&](int first, char* to) {
                    chunk<T, Width> lanes;
                    WEFT_DEVICE_UNROLL(4)
                    for (int k = 0; k < Width; ++k) lanes.at[k] = from.at[first + k];
                    if (holds(first)) *reinterpret_cast<chunk<T, Width>*>(to) = lanes;
                });
        }
        walk<Lanes, 1>(routes[place], [&](int k, char* to) {
            if (holds(k)) *reinterpret_cast<T*>(to) = from.at[k];
        });
    }

private:
    /// Calls `visit` with the number and the address of every `Step`th lane. Each address is one addition from the
    /// last, which costs a device less than a product of 64 bits.
    template <int Lanes, int Step, class Visit>
    WEFT_BODY void walk(const route<Rank>& it, const Visit& visit) const {
        char* vector = it.origin + it.offset(index);
        char* lane = vector;
        WEFT_DEVICE_UNROLL(16)
        for (int k = 0; k < Lanes; k += Step) {
            if (k > 0 && k % Width == 0) lane = vector += it.vector_stride;
            else if (k > 0) lane += it.lane_stride;
            visit(k, lane);
        }
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
