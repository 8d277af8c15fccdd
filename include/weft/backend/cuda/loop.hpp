#pragma once

#include <weft/backend/cuda/body.hpp>

// The kernel of pointwise loops, of reductions, and of products with a vector. A group of threads shares the chunks of
// one result, phase after phase, so softmax is one launch. A pointwise loop is one result without a reduction.
//
// Where results are few and long, several blocks each take a part. Then each phase is a launch of its own, whose blocks
// leave their totals in memory, and start by folding those of the earlier phases.

namespace weft::detail::gpu::inline WEFT_ISA {

/// No launch in parts has more blocks than this, nor a block more results than a warp has threads.
inline constexpr std::int64_t most_parts = 1024;
inline constexpr std::int64_t partials_per_slot = most_parts * warp_size;

/// How a loop is laid over the grid. The swept axes come first, and in each half the fastest axis.
struct loop_grid {
    static constexpr int every_phase = -1;

    std::int64_t count[max_rank + 1];  ///< of the first axis in chunks, and of the others in elements
    std::int64_t row;                  ///< the elements of the first axis
    std::int64_t chunks;               ///< of one result
    std::int64_t results;
    thread_group workers;
    unsigned parts;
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

    /// Long bodies would run out of registers.
    static constexpr int lanes = ((Phases::size > 96) || ...)                        ? 1
                                 : ((Phases::is_wide && !Phases::per_result) || ...) ? 2
                                                                                     : 4;

    loop_grid grid;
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
        cursor<rank, Slots> at;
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
            return grid.swept_phase != Number;
        }
    }

    template <class Phase>
    WEFT_DEVICE void sweep(worker& self) const {
        const std::int64_t group_size = Slots > 0 ? grid.workers.size() : block_size;
        WEFT_DEVICE_UNROLL(1)
        for (std::int64_t c = self.part * group_size + self.member; c < grid.chunks; c += grid.parts * group_size) {
            unravel<Swept>(c, grid.count, self.at.index);
            self.at.index[0] *= lanes;
            self.at.valid = static_cast<int>(lesser<std::int64_t>(grid.row - self.at.index[0], lanes));
            Phase::template run<lanes>(self.at);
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
