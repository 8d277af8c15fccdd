#pragma once

#include <weft/backend/cuda/nest_kernel.hpp>

// The kernel of pointwise loops, which has a block for each tile. A thread takes its chunk through all phases, so it
// runs the item loops of its element, or the iterations of a scan, with the carries in registers.

namespace weft::detail::gpu::inline WEFT_ISA {

template <class Phases, class Counts>
struct pointwise_kernel;

template <class... Phases, class Counts>
struct pointwise_kernel<phase_list<Phases...>, Counts>
    : nest_kernel<Counts, chunk_for<Phases...>::width, chunk_for<Phases...>::vectors> {
    using nest = typename pointwise_kernel::nest_kernel;

    /// A body with borders has no branches, so the assembler would start all its loads at once, in too many registers.
    static constexpr int least_blocks = Counts::edges > 0 && nest::vectors == 4 ? 3 : 1;

    std::int64_t iterations[sizeof...(Phases)];  ///< at most, of each phase that iterates

    WEFT_DEVICE void run() const {
        typename nest::own_cursor at{};
        this->start(at);
        this->tiles.place(blockIdx.x, thread_in_block(), at);
        if (at.valid == 0) return;
        if constexpr (nest::width * nest::vectors == 1) at.valid = 1;  // so that the compiler knows
        int number = 0;
        (run_phase<Phases>(at, iterations[number++]), ...);
        this->report_bad_index(at);
    }

private:
    template <class Phase>
    WEFT_DEVICE void run_phase(typename nest::own_cursor& at, [[maybe_unused]] std::int64_t most) const {
        if constexpr (is_iterating<Phase>) {
            if constexpr (Phase::condition == none) at.goes_on = true;
            else at.goes_on = from_bits<bool>(at.slot[Phase::condition]) && !follows_bad_index(at);
            for (std::int64_t i = 0; (!Phase::has_count || i < most) && at.goes_on; ++i) {
                // The masks that keep finished lanes as they are on the CPU then cost nothing.
                if constexpr (Phase::condition != none) at.slot[Phase::condition] = 1;
                if constexpr (Counts::rank > Counts::swept) at.index[Counts::swept] = i;
                Phase::template run<1>(at);
            }
        } else {
            Phase::template run<nest::width * nest::vectors>(at);
        }
    }

    /// The values then mean nothing, and a loop with a condition might never end.
    WEFT_DEVICE bool follows_bad_index(const typename nest::own_cursor& at) const {
        return at.stray_lookup != none || (this->stray.call_has_failed != nullptr && *this->stray.call_has_failed != 0);
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
