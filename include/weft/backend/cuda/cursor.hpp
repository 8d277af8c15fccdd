#pragma once

#include <weft/backend/cuda/block.hpp>
#include <weft/core/bad_index.hpp>
#include <weft/ir/node.hpp>
#include <weft/ops/scalar.hpp>

// A thread works on a chunk: a few vectors of a few lanes each. It loads all of them before it uses one, since a device
// reaches its bandwidth only with many bytes in flight.

namespace weft::detail::gpu::inline WEFT_ISA {

template <class T, int Lanes>
struct alignas(sizeof(T) * Lanes < 16 ? sizeof(T) * Lanes : 16) chunk {
    T at[unsigned{Lanes}];
};

/// Index `i` along an axis of a view is index `start + i` of its hull.
struct hull_span {
    std::int64_t start;
    std::int64_t extent;

    // If it wraps, `start` and these lie within the hull.
    std::int64_t lane_step;
    std::int64_t vector_step;
    std::uint64_t reciprocal;  ///< of the extent, in units of 2^-64 and rounded down

    /// `index % extent`. It has no branch, which would keep the compiler from merging equal ones.
    WEFT_BODY std::int64_t wrap(std::int64_t index) const {
        const __uint128_t quotient = static_cast<std::uint64_t>(index) * __uint128_t{reciprocal} >> 64;
        return wrap_once(index - static_cast<std::int64_t>(quotient) * extent);
    }

    WEFT_BODY std::int64_t wrap_once(std::int64_t index) const { return index < extent ? index : index - extent; }
};

/// What a gather in a loop knows of its index.
struct lookup_bounds {
    std::int64_t choices;
    std::int64_t stride;  ///< of the table, in bytes
    source_line where;
};

/// Where a thread is in a loop, and what it knows of the result that it works on. Its vectors have `Width` lanes.
template <int Rank, int Slots, int Width>
struct cursor {
    static constexpr int rank = Rank;
    static constexpr int width = Width;

    const route<Rank>* routes;
    std::int64_t index[unsigned{Rank}];  ///< of the first lane
    unsigned valid;                      ///< a bit for each lane inside the loop. In a vector those come first.
    bool has_partial_vector;
    bits slot[unsigned{Slots} + 1];

    // For borders.
    const hull_span* edges = nullptr;
    const std::int64_t* count = nullptr;  ///< of each axis
    int vector_axis = none;
    int lane_spacing = 0;                     ///< along the first axis
    int vector_spacing[unsigned{Rank}] = {};  ///< along each

    // For gathers.
    const lookup_bounds* lookups = nullptr;
    int stray_lookup = none;  ///< one that has met a bad index
    std::int64_t stray_index = 0;

    bool goes_on = true;  ///< the loop that the thread runs needs a further iteration

    /// A lane that is not valid gets the nearest index that is, so that its loads need no test.
    WEFT_BODY void index_of_lane(int k, std::int64_t* own) const {
        WEFT_DEVICE_UNROLL(8)
        for (int a = 0; a < Rank; ++a) {
            const int ahead = k / Width * vector_spacing[a] + (a == 0 ? k % Width * lane_spacing : 0);
            own[a] = lesser(index[a] + ahead, count[a] - 1);
        }
    }

    WEFT_BODY bool holds(int k) const { return (valid >> k & 1) != 0; }

    /// Makes the first `room` of `lanes` lanes valid.
    WEFT_BODY void cover(std::int64_t room, int lanes) {
        const int covered = room < 0 ? 0 : static_cast<int>(lesser<std::int64_t>(room, lanes));
        valid = (1U << covered) - 1;
        has_partial_vector = covered % Width != 0;
    }

    /// Lanes that are not valid get 0. `like` may name another route with the same strides.
    template <class T, int Lanes>
    WEFT_BODY void read(int place, chunk<T, Lanes>& to, int like = none) const {
        using vector = chunk<std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>, Width>;
        if constexpr (Lanes > 1) {
            if (routes[place].is_packed && !has_partial_vector)
                return walk<Lanes, Width>(place, like, [&](int first, const char* from) {
                    vector lanes{};
                    if (holds(first)) lanes = *reinterpret_cast<const vector*>(from);
                    WEFT_DEVICE_UNROLL(4)
                    for (int k = 0; k < Width; ++k) to.at[first + k] = static_cast<T>(lanes.at[k]);
                });
        }
        walk<Lanes, 1>(place, like, [&](int k, const char* from) {
            to.at[k] = holds(k) ? read_element(reinterpret_cast<const T*>(from)) : T{};
        });
    }

    template <class T, int Lanes>
    WEFT_BODY void write(int place, const chunk<T, Lanes>& from, int like = none) const {
        if constexpr (Lanes > 1) {
            if (routes[place].is_packed && !has_partial_vector)
                return walk<Lanes, Width>(place, like, [&](int first, char* to) {
                    chunk<T, Width> lanes;
                    WEFT_DEVICE_UNROLL(4)
                    for (int k = 0; k < Width; ++k) lanes.at[k] = from.at[first + k];
                    if (holds(first)) *reinterpret_cast<chunk<T, Width>*>(to) = lanes;
                });
        }
        walk<Lanes, 1>(place, like, [&](int k, char* to) {
            if (holds(k)) *reinterpret_cast<T*>(to) = from.at[k];
        });
    }

private:
    /// Calls `visit` with the number and the address of every `Step`th lane. Each address is one addition from the
    /// last, which costs a device less than a product of 64 bits.
    template <int Lanes, int Step, class Visit>
    WEFT_BODY void walk(int place, int like, const Visit& visit) const {
        const route<Rank>& it = routes[like == none ? place : like];
        char* vector = routes[place].origin + it.offset(index);
        char* lane = vector;
        WEFT_DEVICE_UNROLL(32)
        for (int k = 0; k < Lanes; k += Step) {
            if (k > 0 && k % Width == 0) lane = vector += it.vector_stride;
            else if (k > 0) lane += it.lane_stride;
            visit(k, lane);
        }
    }
};

/// A cursor that stays on one chunk of `Lanes`, and loads that of each route once. In code without a loop the compiler
/// knows all its flags, keeps only what is read again, and so also finds the arithmetic that two phases share.
template <class Cursor, int Routes, int Lanes>
struct resident_cursor : Cursor {
    bits held[unsigned{Routes}][unsigned{Lanes}];
    bool is_held[unsigned{Routes}];

    template <class T, int Count>
    WEFT_BODY void read(int place, chunk<T, Count>& to, int like) {
        if (Count < Lanes || !is_held[place]) Cursor::read(place, to, like);
        if constexpr (Count == Lanes) {
            WEFT_DEVICE_UNROLL(32)
            for (int k = 0; k < Lanes; ++k) {
                if (is_held[place]) to.at[k] = from_bits<T>(held[place][k]);
                else held[place][k] = to_bits(to.at[k]);
            }
            is_held[place] = true;
        }
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
