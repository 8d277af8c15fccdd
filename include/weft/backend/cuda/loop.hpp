#pragma once

#include <algorithm>
#include <weft/backend/cuda/body.hpp>
#include <weft/backend/cuda/division.hpp>
#include <weft/backend/cuda/tile.hpp>

// The kernel of pointwise loops, of reductions, and of thin products. A group of threads goes through the tiles of one
// result, phase after phase, so softmax is one launch. A pointwise loop is one result, with a part for each tile.
//
// If a reduction is in parts, each phase is a launch of its own, whose blocks start by folding the totals of the
// earlier phases.

namespace weft::detail::gpu::inline WEFT_ISA {

/// How a loop is laid over the grid. The swept axes come first, and in each half the fastest axis.
struct loop_grid : division {
    static constexpr int every_phase = -1;

    std::int64_t count[max_rank + 1];
    std::int64_t results;
    unsigned blocks_per_group;  ///< `parts`, or 1 in the launch that stores the results
    int swept_phase;            ///< the only one, or `every_phase`
    bits* partials;
};

template <class Phases, int Swept, int Kept, int Routes, int Slots>
struct loop_kernel;

template <class... Phases, int Swept, int Kept, int Routes, int Slots>
struct loop_kernel<phase_list<Phases...>, Swept, Kept, Routes, Slots> {
    static constexpr int swept = Swept;
    static constexpr int rank = Swept + Kept;
    static constexpr int phases = sizeof...(Phases);
    static constexpr bool per_result[] = {Phases::per_result...};
    static constexpr unsigned shared_bytes = Slots > 0 ? block_size * 2 * sizeof(bits) : 0;

    /// A vector has up to 16 bytes in memory. Long bodies get smaller chunks, or they would run out of registers.
    static constexpr int full_width = ((Phases::has_wide_access && !Phases::per_result) || ...) ? 2 : 4;
    static constexpr int words = full_width * std::max({(Phases::per_result ? 0 : Phases::words)...});
    static constexpr int width = words > 384 ? 1 : full_width;
    static constexpr int vectors = words > 192 ? 1 : words > 96 ? 2 : 4;

    loop_grid grid;
    tiling<Swept, width, vectors> tiles;
    route<rank> routes[unsigned{Routes}];

    WEFT_DEVICE void run() const {
        worker self{};
        self.at.routes = routes;
        self.part = blockIdx.x;
        self.member = thread_in_block();
        self.is_active = true;
        if constexpr (Slots > 0) {
            self.batch = blockIdx.x / grid.blocks_per_group;
            self.part = blockIdx.x % grid.blocks_per_group;
            const std::int64_t result = std::int64_t{self.batch} * grid.workers.per_block() + grid.workers.number();
            self.member = grid.workers.member();
            self.is_active = result < grid.results;
            unravel<Kept>(result, grid.count + Swept, self.at.index + Swept);
        }
        run_phases(self, std::make_integer_sequence<int, phases>{});
    }

private:
    struct worker {
        cursor<rank, Slots, width> at;
        unsigned batch;  ///< of results, which share their blocks
        unsigned part;
        int member;
        bool is_active;
    };

    template <int... Numbers>
    WEFT_DEVICE void run_phases(worker& self, std::integer_sequence<int, Numbers...>) const {
        static_cast<void>((run_phase<Phases, Numbers>(self) && ...));
    }

    /// Returns whether the launch goes on.
    template <class Phase, int Number>
    WEFT_DEVICE bool run_phase(worker& self) const {
        if constexpr (Phase::per_result) {
            // The last one stores, perhaps over what the rest of the group is still reading.
            if constexpr (Number == phases - 1) __syncthreads();
            self.at.valid = 1;
            if (self.is_active && (Number < phases - 1 || self.member == 0)) Phase::template run<1>(self.at);
            return true;
        } else {
            Phase::start(self.at.slot);
            const bool sweeps = Slots == 0 || grid.swept_phase == loop_grid::every_phase || grid.swept_phase == Number;
            if (sweeps && self.is_active) sweep<Phase>(self);
            Phase::each_line(*this, self, sweeps);
            return Slots == 0 || grid.swept_phase != Number;
        }
    }

    template <class Phase>
    WEFT_DEVICE void sweep(worker& self) const {
        WEFT_DEVICE_UNROLL(1)
        for (std::int64_t tile = self.part; tile < tiles.tile_count; tile += grid.parts) {
            tiles.place(tile, self.member, self.at);
            if (self.at.valid != 0) Phase::template run<width * vectors>(self.at);
            // A pointwise loop has a block for each tile. A loop here would cost it a third of its registers.
            if constexpr (Slots == 0) break;
        }
    }

    /// The total of a reduction with `slots` slots takes as many consecutive partials.
    WEFT_DEVICE bits* partial(const worker& self, int slot, int slots, unsigned part) const {
        const std::int64_t block = std::int64_t{self.batch} * grid.parts + part;
        return grid.partials + slot * partials_per_slot +
               (block * grid.workers.per_block() + grid.workers.number()) * slots;
    }

public:
    /// Completes a reduction, from this launch's sweep or from that of an earlier one.
    template <class Line>
    WEFT_DEVICE void visit([[maybe_unused]] worker& self, [[maybe_unused]] bool has_swept) const {
        if constexpr (is_reducing<Line>) {
            using total = typename Line::total;
            total own = total::read(self.at.slot + Line::slot);
            WEFT_DEVICE_UNROLL(1)
            for (auto part = static_cast<unsigned>(self.member); !has_swept && part < grid.parts;
                 part += static_cast<unsigned>(grid.workers.size()))
                own = own.with(total::read(partial(self, Line::slot, total::slots, part)));
            grid.workers.combine(own);
            own.write(self.at.slot + Line::slot);
            if (has_swept && grid.parts > 1 && self.member == 0)
                own.write(partial(self, Line::slot, total::slots, self.part));
        }
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
