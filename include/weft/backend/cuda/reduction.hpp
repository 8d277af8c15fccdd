#pragma once

#include <weft/backend/cuda/division.hpp>
#include <weft/backend/cuda/nest_kernel.hpp>

// The kernel of reductions and of thin products. A group of threads goes through the tiles of one result, phase after
// phase, so softmax is one launch. If one tile holds all the terms, they stay in registers from phase to phase.
//
// If a reduction is in parts, each phase is a launch of its own, whose blocks start by folding the totals of the
// earlier phases.

namespace weft::detail::gpu::inline WEFT_ISA {

template <class Phases, class Counts>
struct reduction_kernel;

template <class... Phases, class Counts>
struct reduction_kernel<phase_list<Phases...>, Counts>
    : nest_kernel<Counts, chunk_for<Phases...>::width, chunk_for<Phases...>::vectors>, division {
    using nest = typename reduction_kernel::nest_kernel;

    static constexpr int phases = sizeof...(Phases);
    static constexpr int sweeps = chunk_for<Phases...>::sweeps;
    static constexpr bool per_result[] = {Phases::per_result...};
    static constexpr unsigned shared_bytes = block_size * 2 * sizeof(bits);
    static constexpr int least_blocks = chunk_for<Phases...>::is_long ? 2 : 1;  ///< one loads while the other folds
    static constexpr int every_phase = -1;

    std::int64_t results;
    unsigned blocks_per_group;  ///< `parts`, or 1 in the launch that stores the results
    int swept_phase;            ///< the only one, or `every_phase`
    bits* partials;

    /// `IsResident` says that there is one tile, and so one part.
    template <bool IsResident = false>
    WEFT_DEVICE void run() const {
        worker<IsResident> self{};
        this->start(self.at);
        self.batch = IsResident ? blockIdx.x : blockIdx.x / blocks_per_group;
        self.part = IsResident ? 0 : blockIdx.x % blocks_per_group;
        const std::int64_t result = std::int64_t{self.batch} * workers.per_block() + workers.number();
        self.member = workers.member();
        self.is_active = result < results;
        unravel<Counts::rank - Counts::swept>(result, this->count + Counts::swept, self.at.index + Counts::swept);
        if constexpr (IsResident) {
            this->tiles.place(0, self.member, self.at);
            self.valid = self.is_active ? self.at.valid : 0;
        }
        run_phases(self, std::make_integer_sequence<int, phases>{});
        this->report_bad_index(self.at);
    }

    /// Completes a reduction, from this launch's sweep or from that of an earlier one.
    template <class Line, class Worker>
    WEFT_DEVICE void visit([[maybe_unused]] Worker& self, [[maybe_unused]] bool has_swept) const {
        if constexpr (is_reducing<Line>) {
            using total = typename Line::total;
            total own = total::read(self.at.slot + Line::slot);
            WEFT_DEVICE_UNROLL(1)
            for (auto part = static_cast<unsigned>(self.member); !has_swept && part < parts;
                 part += static_cast<unsigned>(workers.size()))
                own = own.with(total::read(partial(self.batch, part, Line::slot, total::slots)));
            workers.combine(own);
            own.write(self.at.slot + Line::slot);
            if (!Worker::is_resident && has_swept && parts > 1 && self.member == 0)
                own.write(partial(self.batch, self.part, Line::slot, total::slots));
        }
    }

private:
    static constexpr int lanes = nest::width * nest::vectors;

    template <bool IsResident>
    struct worker {
        static constexpr bool is_resident = IsResident;

        std::conditional_t<IsResident, resident_cursor<typename nest::own_cursor, Counts::routes, lanes>,
                           typename nest::own_cursor>
            at;
        unsigned batch;  ///< of results, which share their blocks
        unsigned part;
        unsigned valid;  ///< the lanes of a resident chunk
        int member;
        bool is_active;
    };

    template <class Worker, int... Numbers>
    WEFT_DEVICE void run_phases(Worker& self, std::integer_sequence<int, Numbers...>) const {
        static_cast<void>((run_phase<Phases, Numbers>(self) && ...));
    }

    /// Returns whether the launch goes on.
    template <class Phase, int Number, class Worker>
    WEFT_DEVICE bool run_phase(Worker& self) const {
        if constexpr (Phase::per_result) {
            // The last one stores, perhaps over what the rest of the group is still reading.
            if constexpr (Number == phases - 1) __syncthreads();
            self.at.valid = 1;
            if (self.is_active && (Number < phases - 1 || self.member == 0)) Phase::template run<1>(self.at);
            return true;
        } else {
            Phase::start(self.at.slot);
            const bool is_due = Worker::is_resident || swept_phase == every_phase || swept_phase == Number;
            if (is_due) sweep<Phase>(self);
            Phase::each_line(*this, self, is_due);
            return Worker::is_resident || swept_phase != Number;
        }
    }

    template <class Phase, class Worker>
    WEFT_DEVICE void sweep(Worker& self) const {
        if constexpr (Worker::is_resident) {
            self.at.valid = self.valid;
            Phase::template run<lanes>(self.at);
        } else {
            WEFT_DEVICE_UNROLL(1)
            for (std::int64_t tile = self.part; self.is_active && tile < this->tiles.tile_count; tile += parts) {
                this->tiles.place(tile, self.member, self.at);
                if (self.at.valid != 0) Phase::template run<lanes>(self.at);
            }
        }
    }

    /// The total of a reduction with `slots` slots takes as many consecutive partials.
    WEFT_DEVICE bits* partial(unsigned batch, unsigned part, int slot, int slots) const {
        const std::int64_t block = std::int64_t{batch} * parts + part;
        return partials + slot * partials_per_slot + (block * workers.per_block() + workers.number()) * slots;
    }
};

/// The kernel for results of one tile.
template <class Reduction>
struct resident_kernel : Reduction {
    WEFT_DEVICE void run() const { Reduction::template run<true>(); }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
