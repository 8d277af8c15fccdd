#pragma once

#include <bit>
#include <weft/backend/cuda/cursor.hpp>
#include <weft/backend/cuda/queue.hpp>

// The chunks that the threads of a group take at one time form a tile: a box in the swept axes of a loop. Neighbours
// along several axes share a block, so a stencil or a transposed operand finds most of what it reads in the L1 cache.

namespace weft::detail::gpu::inline WEFT_ISA {

/// The vectors of a chunk lie along `VectorAxis`, or if that is `none` along the axis with the most tiles.
template <int Rank, int Width, int Vectors, int VectorAxis>
struct tiling {
    struct axis {
        std::int64_t extent;
        int side;   ///< of a tile, in elements
        int shift;  ///< a member's place along this axis is `member >> shift & mask`
        int mask;
        int vector_spacing;  ///< in elements. It is 0 on all axes but one.
    };

    axis axes[unsigned{Rank}];
    std::int64_t tiles[unsigned{Rank}];
    std::int64_t tile_count;

    /// The lanes of a vector lie `1 << lane_shift` elements apart along the first axis. Unless they are consecutive,
    /// the threads are, so that loads of single elements coalesce.
    int lane_shift;
    int vector_shift;  ///< the spacing of the vectors is `1 << vector_shift`

    /// Tiles `extents` for `1 << member_bits` threads, of which the first axis takes `first_bits` if the others have
    /// room for the rest.
    static tiling over(const std::int64_t* extents, int member_bits, int first_bits, bool has_consecutive_lanes) {
        int widths[unsigned{Rank}] = {};
        int spare = member_bits;
        for (int a = 0; a < Rank; ++a) {
            const int wanted = a == 0 ? lesser(first_bits, bits_for(pieces(extents[0], Width)))
                                      : bits_for(pieces(extents[a], a == VectorAxis ? Vectors : 1));
            widths[a] = lesser(spare, wanted);
            spare -= widths[a];
        }
        widths[0] += spare;
        tiling made{.axes = {},
                    .tiles = {},
                    .tile_count = 1,
                    .lane_shift = has_consecutive_lanes ? 0 : widths[0],
                    .vector_shift = 0};
        int longest = 0;
        for (int a = 0, shift = 0; a < Rank; shift += widths[a++]) {
            made.axes[a] = {.extent = extents[a],
                            .side = (a == 0 ? Width : 1) << widths[a],
                            .shift = shift,
                            .mask = (1 << widths[a]) - 1,
                            .vector_spacing = 0};
            made.tiles[a] = pieces(extents[a], made.axes[a].side);
            if (made.tiles[a] >= made.tiles[longest]) longest = a;
        }
        if (VectorAxis != none) longest = VectorAxis;
        made.axes[longest].vector_spacing = made.axes[longest].side;
        made.vector_shift = std::countr_zero(static_cast<unsigned>(made.axes[longest].side));
        made.axes[longest].side *= Vectors;
        made.tiles[longest] = pieces(made.tiles[longest], Vectors);
        for (const std::int64_t along : made.tiles) made.tile_count *= along;
        return made;
    }

    /// Tells a route, whose first axes are those of the tile, where the lanes of a chunk lie.
    template <int AllAxes>
    void spread(route<AllAxes>& it) const {
        it.lane_stride = it.stride[0] * (1 << lane_shift);
        it.is_packed = it.is_packed && lane_shift == 0;
        it.vector_stride = 0;
        for (int a = 0; a < Rank; ++a) it.vector_stride += it.stride[a] * axes[a].vector_spacing;
    }

    /// Moves a cursor to the chunk of `member` in a tile.
    template <class Cursor>
    WEFT_DEVICE void place(std::int64_t tile, int member, Cursor& at) const {
        unravel<Rank>(tile, tiles, at.index);
        int room[unsigned{Rank}];
        WEFT_DEVICE_UNROLL(8)
        for (int a = 0; a < Rank; ++a) {
            const int own = (member >> axes[a].shift & axes[a].mask) * (a == 0 && lane_shift == 0 ? Width : 1);
            const std::int64_t corner = at.index[a] * axes[a].side;
            room[a] = static_cast<int>(lesser<std::int64_t>(axes[a].extent - corner, axes[a].side)) - own;
            at.index[a] = corner + own;
            at.vector_spacing[a] = VectorAxis == none || a == VectorAxis ? axes[a].vector_spacing : 0;
        }
        at.lane_spacing = 1 << lane_shift;
        at.has_partial_vector = room[0] > 0 && room[0] % Width != 0;
        at.valid = valid_lanes(room);
    }

private:
    /// A bit for each lane of a chunk that has so much room along each axis.
    WEFT_DEVICE unsigned valid_lanes(const int* room) const {
        int least_room = room[0];
        int last_vector = Vectors - 1;
        WEFT_DEVICE_UNROLL(8)
        for (int a = 0; a < Rank; ++a) {
            least_room = lesser(least_room, room[a]);
            if (Rank == 1 || axes[a].vector_spacing != 0)
                last_vector = lesser(last_vector, (room[a] - 1) >> vector_shift);
        }
        if (least_room <= 0) return 0;
        const auto last_lane = [&](int vector) {
            return lesser((room[0] - 1 - vector * axes[0].vector_spacing) >> lane_shift, Width - 1);
        };
        constexpr unsigned first_lanes = ~0U / ((1U << Width) - 1);
        return ((2U << last_lane(0)) - 1) * first_lanes & ((2U << (last_vector * Width + last_lane(last_vector))) - 1);
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
