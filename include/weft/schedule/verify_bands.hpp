#pragma once

#include <weft/schedule/strides.hpp>

// The verifier's checks of steps that take turns on their rows: bands, slices and wavefronts.

namespace weft::detail {

class band_verifier {
public:
    constexpr explicit band_verifier(const schedule& plan) : plan_(plan) {}

    /// What is wrong with the bands, or an empty string.
    constexpr const char* run() {
        for (int index = 0; index < plan_.steps.size; ++index)
            if (const step& first = plan_.steps.data[index]; first.band > 0)
                first.lag == none ? check_band(index, index + first.band - 1)
                                  : check_wavefront(index, index + first.band - 1);
        return complaint_;
    }

private:
    constexpr void complain(const char* what) { complaint_ = *complaint_ == 0 ? what : complaint_; }

    constexpr void check_lifetime(int b, int first, int last) {
        if (b >= plan_.ports.size &&
            (plan_.buffers.data[b].first_step > first || plan_.buffers.data[b].last_step < last))
            complain("a buffer does not outlive its band");
    }

    /// No step reaches a row before an earlier one has, if either writes, and a ring holds all rows between the two.
    constexpr void check_wavefront(int first, int last) {
        struct visit {
            int step;
            std::int64_t delay;
            bool writes;
            int previous;  ///< to the same buffer
        };
        vector<visit> visits;
        vector<int> latest(plan_.buffers.size, none);
        for (int index = first; index <= last; ++index) {
            const step& kernel = plan_.steps.data[index];
            for (int s = 0; s < kernel.access_count; ++s) {
                const access& it = plan_.accesses.data[kernel.first_access + s];
                if (it.kind != access_kind::memory) continue;
                const buffer& memory = plan_.buffers.data[it.source];
                check_lifetime(it.source, first, last);
                const std::int64_t row = first_row_of(plan_, kernel, it);
                const visit now{index, row == irregular ? row : kernel.lag - row, it.mode != no_mode,
                                latest.data[it.source]};
                if (memory.ring > 0 && (row == irregular || memory.first_step < first || memory.last_step > last))
                    complain("a ring loses a row");
                for (int v = now.previous; v != none; v = visits.data[v].previous) {
                    const visit& other = visits.data[v];
                    const bool regular = now.delay != irregular && other.delay != irregular;
                    if (other.step != index && (now.writes || other.writes) && (!regular || now.delay < other.delay))
                        complain("a step of a wavefront overtakes another");
                    if (memory.ring > 0 && regular &&
                        greater_of(now.delay - other.delay, other.delay - now.delay) >= memory.ring)
                        complain("a ring loses a row");
                }
                latest.data[it.source] = visits.push(now);
            }
        }
    }

    /// A later step is done with the first rows before an earlier one gets to the last, so they share only row for row.
    constexpr void check_band(int first, int last) {
        const int sliced = plan_.buffers.data[plan_.steps.data[first].shared].sliced;
        for (int index = first; index <= last; ++index) {
            const step& kernel = plan_.steps.data[index];
            for (int s = 0; s < kernel.access_count; ++s) {
                const access& it = plan_.accesses.data[kernel.first_access + s];
                if (it.kind != access_kind::memory) continue;
                const buffer& memory = plan_.buffers.data[it.source];
                check_lifetime(it.source, first, last);
                const bool keeps_to_turn = is_row_for_row(plan_, kernel, s, greater_of(sliced, 1));
                if (memory.sliced > 0 &&
                    (memory.sliced != sliced || !keeps_to_turn || memory.first_step < first || memory.last_step > last))
                    complain("a slice is needed beyond its turn");
                for (int other = first; other <= last && !keeps_to_turn; ++other)
                    if (other != index && clashes(it, plan_.steps.data[other]))
                        complain("a band shares a buffer across rows");
            }
        }
    }

    /// Whether `kernel` uses the buffer of `it`, and either of them writes.
    constexpr bool clashes(const access& it, const step& kernel) const {
        for (int s = 0; s < kernel.access_count; ++s) {
            const access& other = plan_.accesses.data[kernel.first_access + s];
            if (other.kind == access_kind::memory && other.source == it.source &&
                (other.mode != no_mode || it.mode != no_mode))
                return true;
        }
        return false;
    }

    const schedule& plan_;
    const char* complaint_ = "";
};

}  // namespace weft::detail
