#pragma once

#include <vector>
#include <weft/mpi/session.hpp>

// The messages of one halo exchange. They go straight from and to the array, as MPI datatypes. Those of its transpose
// arrive in working memory, and those of an array on a device go through a buffer.
namespace weft::detail::inline WEFT_ISA {

inline constexpr int most_grid_axes = 3;

/// The axes of a tensor, without those of static extent 1.
struct halo_layout {
    int rank = 0;
    int element_bytes = 0;
    int width[max_rank]{};
    bool has_corners = false;
};

/// Calls `f(to, from, count)` for each run of elements that is contiguous in both `target` and `source`, which have
/// equal extents. It goes along the `axes` whose strides in the target are the shortest.
template <class Function>
void for_each_run(const halo_layout& layout, char* to, const located& target, const char* from, const located& source,
                  int axes, const Function& f) {
    if (axes <= 0) return f(to, from, 1);
    const int a = target.stride[0] == 1 ? axes - 1 : layout.rank - axes;
    if (axes == 1 && target.stride[a] == 1 && source.stride[a] == 1) return f(to, from, target.extent[a]);
    for (std::int64_t i = 0; i < target.extent[a]; ++i)
        for_each_run(layout, to + i * target.stride[a] * layout.element_bytes, target,
                     from + i * source.stride[a] * layout.element_bytes, source, axes - 1, f);
}

template <class Function>
void for_each_run(const halo_layout& layout, const located& target, const located& source, const Function& f) {
    for (int a = 0; a < layout.rank; ++a)
        if (target.extent[a] == 0) return;
    for_each_run(layout, static_cast<char*>(target.origin), target, static_cast<const char*>(source.origin), source,
                 layout.rank, f);
}

class halo_exchange {
public:
    halo_exchange(mpi_session& session, const located& array, const halo_layout& layout)
        : session_(session), array_(array), layout_(layout) {
        for (int a = 0; a < layout.rank; ++a)
            if (layout.width[a] > 0) axis_of_[axes_++] = a;
        MPI_Cart_get(session.comm(), axes_, extent_, periodic_, own_);
    }

    /// Returns whether anything is under way.
    bool start() {
        if (!prepare()) return false;
        bool any = false;
        for (const bool sends : {false, true})
            for_each_neighbour(sends, [&](int peer, int tag, const int* side) {
                post(sends, peer, tag, sends ? edge_at(side) : halo_at(side));
                any = true;
            });
        return any;
    }

    /// The transpose: adds each halo that has a neighbour to that neighbour's edge, and leaves 0 in it. `inbox` has
    /// room for all halos. The terms are added in a fixed order, once all have arrived.
    template <class T>
    void send_back(T* inbox) {
        if (!prepare()) return;
        void* next = inbox;
        for_each_neighbour(
            false, [&](int peer, int tag, const int* side) { post(false, peer, tag, take_room(next, edge_at(side))); });
        for_each_neighbour(true, [&](int peer, int tag, const int* side) { post(true, peer, tag, halo_at(side)); });
        session_.wait();
        next = inbox;
        for_each_neighbour(false, [&](int, int, const int* side) {
            const located edge = edge_at(side);
            const located halo = halo_at(side);
            for_each_run(layout_, edge, take_room(next, edge), [](void* to, const void* from, std::int64_t count) {
                for (std::int64_t i = 0; i < count; ++i) static_cast<T*>(to)[i] += static_cast<const T*>(from)[i];
            });
            for_each_run(layout_, halo, halo, [](void* to, const void*, std::int64_t count) {
                for (std::int64_t i = 0; i < count; ++i) static_cast<T*>(to)[i] = 0;
            });
        });
    }

    /// The exchange or its transpose, for an array whose elements only `mover` can reach. That has `copy(to, from)`,
    /// `add(to, from)` and `clear(to)`. Its `room(bytes)` is a buffer for all messages, and `wait()` finishes the
    /// copies and returns that buffer as MPI can use it.
    template <bool IsTranspose, class Mover>
    void through_buffer(Mover& mover) {
        if (!prepare()) return;
        const auto outgoing = [&](const int* side) { return IsTranspose ? halo_at(side) : edge_at(side); };
        std::int64_t bytes = 0;
        for_each_neighbour(true, [&](int, int, const int* side) { bytes += bytes_in(edge_at(side)); });
        void* next = mover.room(2 * bytes);
        for_each_neighbour(
            true, [&](int, int, const int* side) { mover.copy(take_room(next, edge_at(side)), outgoing(side)); });
        void* const inbox = next;
        next = mover.wait();
        for (const bool sends : {true, false})
            for_each_neighbour(sends, [&](int peer, int tag, const int* side) {
                post(sends, peer, tag, take_room(next, edge_at(side)));
            });
        session_.wait();
        next = inbox;
        for_each_neighbour(false, [&](int, int, const int* side) {
            const located arrived = take_room(next, edge_at(side));
            if constexpr (IsTranspose) {
                mover.add(edge_at(side), arrived);
                mover.clear(halo_at(side));
            } else {
                mover.copy(halo_at(side), arrived);
            }
        });
    }

private:
    /// Returns whether this rank takes part.
    bool prepare() {
        if (session_.has_empty_ranks() && !survey()) return false;
        session_.expect(directions());
        return true;
    }

    int directions() const {
        int count = 1;
        for (int d = 0; d < axes_; ++d) count *= 3;
        return count;
    }

    /// Calls `f(peer, tag, side)` for each message that this rank sends, or else receives.
    template <class Function>
    void for_each_neighbour(bool sends, const Function& f) {
        for (int tag = 0; tag < directions(); ++tag) {
            // A message with this tag travels in this direction.
            int toward[most_grid_axes]{};
            for (int d = 0, rest = tag; d < axes_; ++d) {
                toward[d] = (rest % 3 - 1) * (sends ? 1 : -1);
                rest /= 3;
            }
            if (const int peer = neighbour(toward); peer != MPI_PROC_NULL) f(peer, tag, toward);
        }
    }

    std::int64_t interior(int a) const { return array_.extent[a] - 2 * layout_.width[a]; }

    /// Finds the slabs of the grid that own nothing, which the others then reach past. Returns whether this rank takes
    /// part.
    WEFT_ONCE bool survey() {
        bool is_empty = false;
        for (int d = 0; d < axes_; ++d) {
            is_empty = is_empty || interior(axis_of_[d]) == 0;
            first_[d + 1] = first_[d] + extent_[d];
        }
        occupied_.assign(static_cast<std::size_t>(first_[axes_]), 0);
        for (int d = 0; d < axes_ && !is_empty; ++d) occupied(d, own_[d]) = 1;
        session_.succeeds(
            MPI_Allreduce(MPI_IN_PLACE, occupied_.data(), first_[axes_], MPI_INT, MPI_MAX, session_.comm()));
        int is_gap = is_empty ? 1 : 0;
        for (int d = 0; d < axes_; ++d) is_gap &= occupied(d, own_[d]);
        session_.succeeds(MPI_Allreduce(MPI_IN_PLACE, &is_gap, 1, MPI_INT, MPI_MAX, session_.comm()));
        if (is_gap != 0)
            session_.fail("exchange_halos: a rank owns nothing, though others in each of its slabs of the grid do");
        return !is_empty && is_gap == 0;
    }

    int& occupied(int d, int coordinate) {
        return occupied_[static_cast<std::size_t>(first_[d]) + static_cast<std::size_t>(coordinate)];
    }

    int neighbour(const int* toward) {
        int place[most_grid_axes]{};
        int moves = 0;
        for (int d = 0; d < axes_; ++d) {
            moves += toward[d] != 0 ? 1 : 0;
            place[d] = own_[d];
            do {
                place[d] += toward[d];
                if (periodic_[d] != 0) place[d] = (place[d] + extent_[d]) % extent_[d];
                if (place[d] < 0 || place[d] >= extent_[d]) return MPI_PROC_NULL;
            } while (!occupied_.empty() && occupied(d, place[d]) == 0);
        }
        int peer = MPI_PROC_NULL;
        if (moves == 1 || (moves > 1 && layout_.has_corners)) MPI_Cart_rank(session_.comm(), place, &peer);
        return peer;
    }

    /// The part of the interior that the neighbour on one side has as its halo.
    located edge_at(const int* side) const { return part_at(side, 0); }
    located halo_at(const int* side) const { return part_at(side, 1); }

    /// The edge on one side, moved outwards by so many `widths`.
    located part_at(const int* side, int widths) const {
        located part = array_;
        std::int64_t offset = 0;
        for (int d = 0; d < axes_; ++d) {
            const int a = axis_of_[d];
            const std::int64_t width = layout_.width[a];
            offset += ((side[d] > 0 ? interior(a) : width) + side[d] * widths * width) * array_.stride[a];
            part.extent[a] = side[d] == 0 ? interior(a) : width;
        }
        part.origin = static_cast<char*>(array_.origin) + offset * layout_.element_bytes;
        return part;
    }

    /// The axes of a message, from the innermost on.
    int axis_at(int depth) const { return session_.is_column_major() ? depth : layout_.rank - 1 - depth; }

    std::int64_t bytes_in(const located& part) const {
        std::int64_t bytes = layout_.element_bytes;
        for (int a = 0; a < layout_.rank; ++a) bytes *= part.extent[a];
        return bytes;
    }

    /// Packed elements at `next`, with the extents of `part`. It moves `next` behind them.
    located take_room(void*& next, located part) const {
        part.origin = next;
        std::int64_t count = 1;
        for (int depth = 0; depth < layout_.rank; ++depth) {
            part.stride[axis_at(depth)] = count;
            count *= part.extent[axis_at(depth)];
        }
        next = pointer_to<void>(address_of(next) + bytes_in(part));
        return part;
    }

    void post(bool sends, int peer, int tag, const located& part) {
        MPI_Datatype type = MPI_DATATYPE_NULL;
        MPI_Type_contiguous(layout_.element_bytes, MPI_BYTE, &type);
        for (int depth = 0; depth < layout_.rank; ++depth) {
            const int a = axis_at(depth);
            MPI_Datatype inner = type;
            MPI_Type_create_hvector(static_cast<int>(part.extent[a]), 1, part.stride[a] * layout_.element_bytes, inner,
                                    &type);
            MPI_Type_free(&inner);
        }
        MPI_Type_commit(&type);
        const transfer what{.origin = part.origin, .type = type, .bytes = bytes_in(part), .peer = peer, .tag = tag};
        if (sends) session_.send(what);
        else session_.receive(what);
    }

    mpi_session& session_;
    const located& array_;
    const halo_layout& layout_;
    int axes_ = 0;
    int axis_of_[most_grid_axes]{};
    int extent_[most_grid_axes]{};
    int periodic_[most_grid_axes]{};
    int own_[most_grid_axes]{};
    int first_[most_grid_axes + 1]{};  ///< of each axis in `occupied_`
    std::vector<int> occupied_;
};

}  // namespace weft::detail::inline WEFT_ISA
