#pragma once

#include <weft/backend/cuda/cursor.hpp>

// Where an instruction of a loop body finds a chunk, or leaves one. A place is a type with `read` and `write`.

namespace weft::detail::gpu::inline WEFT_ISA {

/// What a route leads to. `single` is memory that is the same element everywhere.
enum class origin_kind : unsigned char { memory, single, immediate, iota };

/// An axis of a view with a border. `Number` is its entry among the cursor's `edges`, which equal axes share, so that
/// the compiler maps each index once.
template <int Axis, border_rule Rule, int Number>
struct edge {
    /// Moves the index of lane `k` into the hull. Returns false if the view shows its literal there.
    template <class Cursor>
    WEFT_BODY static bool enter_hull(const Cursor& at, [[maybe_unused]] int k, std::int64_t* index) {
        const hull_span& hull = at.edges[Number];
        std::int64_t& i = index[Axis];
        if constexpr (Rule == border_rule::wrap) {
            i = hull.wrap(at.index[Axis] + hull.start);
            WEFT_DEVICE_UNROLL(8)
            for (int v = 0; Axis == at.vector_axis && v < k / Cursor::width; ++v)
                i = hull.wrap_once(i + hull.vector_step);
            WEFT_DEVICE_UNROLL(4)
            for (int lane = 0; Axis == 0 && lane < k % Cursor::width; ++lane) i = hull.wrap_once(i + hull.lane_step);
        } else {
            i += hull.start;
            if constexpr (Rule == border_rule::clamp) i = i < 0 ? 0 : lesser(i, hull.extent - 1);
        }
        return Rule != border_rule::fill || static_cast<std::uint64_t>(i) < static_cast<std::uint64_t>(hull.extent);
    }
};

/// The access of route `Route`, whose strides are those of route `Like` in every call, so that they share the work on
/// their offsets. A border has `Edges`, and shows the bits `Fill` beyond those that fill.
template <origin_kind From, int Route, int Like, bits Fill = 0, class... Edges>
struct on_route {
    static constexpr bool is_memory = From == origin_kind::memory;
    static constexpr bool has_border = sizeof...(Edges) > 0;

    template <class Cursor, class T, int Lanes>
    WEFT_BODY static void read(Cursor& at, chunk<T, Lanes>& to) {
        if constexpr (is_memory && !has_border) {
            at.read(Route, to, Like);
        } else {
            WEFT_DEVICE_UNROLL(32)
            for (int k = 0; k < Lanes; ++k) {
                std::int64_t offset = 0;
                to.at[k] = find(at, k, offset) ? element<T>(at.routes[Route], offset) : from_bits<T>(Fill);
            }
        }
    }

    template <class Cursor, class T, int Lanes>
    WEFT_BODY static void write(Cursor& at, const chunk<T, Lanes>& from) {
        if constexpr (!has_border) {
            at.write(Route, from, Like);
        } else {
            WEFT_DEVICE_UNROLL(32)
            for (int k = 0; k < Lanes; ++k)
                if (std::int64_t offset = 0; find(at, k, offset) && at.holds(k))
                    at.routes[Route].template at<T>(offset) = from.at[k];
        }
    }

    /// The offset of a lane from the origin. Returns false if it lies beyond an edge that fills.
    template <class Cursor>
    WEFT_BODY static bool find(const Cursor& at, int k, std::int64_t& offset) {
        if constexpr (!has_border) {
            offset = at.routes[Like].offset(at.index) + at.routes[Like].offset_of_lane(k, Cursor::width);
            return true;
        } else {
            std::int64_t index[unsigned{Cursor::rank}];
            at.index_of_lane(k, index);
            const int inside = (0 + ... + int{Edges::enter_hull(at, k, index)});
            offset = 0;
            WEFT_DEVICE_UNROLL(8)
            for (int a = Cursor::rank - 1; a >= 0; --a) offset += index[a] * at.routes[Like].stride[a];
            return inside == sizeof...(Edges);
        }
    }

    template <class Cursor>
    WEFT_BODY static char* origin(const Cursor& at) {
        return at.routes[Route].origin;
    }

private:
    template <class T, int Rank>
    WEFT_BODY static T element(const route<Rank>& it, [[maybe_unused]] std::int64_t offset) {
        if constexpr (From == origin_kind::immediate) return from_bits<T>(it.value);
        else if constexpr (From == origin_kind::iota) return static_cast<T>(it.value + offset);
        else return it.template load<T>(is_memory ? offset : 0);
    }
};

/// A register of the thread, which all lanes of a chunk read alike.
template <int Slot>
struct in_slot {
    static constexpr bool is_memory = false;
    static constexpr bool has_border = false;

    template <class Cursor, class T, int Lanes>
    WEFT_BODY static void read(Cursor& at, chunk<T, Lanes>& to) {
        WEFT_DEVICE_UNROLL(32)
        for (T& lane : to.at) lane = from_bits<T>(at.slot[Slot]);
    }

    template <class Cursor, class T>
    WEFT_BODY static void write(Cursor& at, const chunk<T, 1>& from) {
        at.slot[Slot] = to_bits(from.at[0]);
    }
};

template <bits Value>
struct in_code {
    static constexpr bool is_memory = false;
    static constexpr bool has_border = false;

    template <class Cursor, class T, int Lanes>
    WEFT_BODY static void read(Cursor&, chunk<T, Lanes>& to) {
        WEFT_DEVICE_UNROLL(32)
        for (T& lane : to.at) lane = from_bits<T>(Value);
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
