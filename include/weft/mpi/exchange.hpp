#pragma once

#include <vector>
#include <weft/mpi/session.hpp>

// The messages of one halo exchange. They go straight from and to the array, as MPI datatypes.
namespace weft::detail::inline WEFT_ISA {

inline constexpr int most_grid_axes = 3;

/// The axes of a tensor, without those of static extent 1.
struct halo_layout {
    int rank = 0;
    int element_bytes = 0;
    int width[max_rank]{};
    bool has_corners = false;
};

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
        if (session_.has_empty_ranks() && !survey()) return false;
        int directions = 1;
        for (int d = 0; d < axes_; ++d) directions *= 3;
        session_.expect(2 * directions);
        bool any = false;
        for (const bool sends : {false, true}) {
            for (int tag = 0; tag < directions; ++tag) {
                // A message with this tag travels in this direction.
                int toward[most_grid_axes]{};
                for (int d = 0, rest = tag; d < axes_; ++d) {
                    toward[d] = (rest % 3 - 1) * (sends ? 1 : -1);
                    rest /= 3;
                }
                const int peer = neighbour(toward);
                if (peer == MPI_PROC_NULL) continue;
                post(sends, peer, tag, toward);
                any = true;
            }
        }
        return any;
    }

private:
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

    /// Sends the edge of the interior on one side, or receives the halo there.
    void post(bool sends, int peer, int tag, const int* side) {
        char* origin = static_cast<char*>(array_.origin);
        std::int64_t bytes = layout_.element_bytes;
        MPI_Datatype type = MPI_DATATYPE_NULL;
        MPI_Type_contiguous(layout_.element_bytes, MPI_BYTE, &type);
        int sides[max_rank]{};
        for (int d = 0; d < axes_; ++d) sides[axis_of_[d]] = side[d];
        for (int depth = 0; depth < layout_.rank; ++depth) {
            const int a = session_.is_column_major() ? depth : layout_.rank - 1 - depth;
            const std::int64_t width = layout_.width[a];
            const int toward = sides[a];
            const std::int64_t first = toward == 0  ? width
                                       : toward < 0 ? (sends ? width : 0)
                                                    : interior(a) + (sends ? 0 : width);
            const std::int64_t count = toward == 0 ? interior(a) : width;
            origin += first * array_.stride[a] * layout_.element_bytes;
            bytes *= count;
            MPI_Datatype inner = type;
            MPI_Type_create_hvector(static_cast<int>(count), 1, array_.stride[a] * layout_.element_bytes, inner, &type);
            MPI_Type_free(&inner);
        }
        MPI_Type_commit(&type);
        session_.succeeds(sends ? MPI_Isend(origin, 1, type, peer, tag, session_.comm(), session_.next_request(-1))
                                : MPI_Irecv(origin, 1, type, peer, tag, session_.comm(), session_.next_request(bytes)));
        MPI_Type_free(&type);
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
