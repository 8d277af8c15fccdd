#pragma once

#include <weft/passes/schedule/step_order.hpp>
#include <weft/schedule/strides.hpp>

// Makes a wavefront of consecutive loops that read each other's results at small offsets, such as the time steps of a
// stencil. They go through the rows together, each a few rows behind the last, so a row comes from memory once for all.
// A temporary that only they use shrinks to a ring of the rows in flight.

namespace weft::detail {

class wavefront_finder {
public:
    constexpr explicit wavefront_finder(schedule& plan) : plan_(plan) {}

    constexpr void run() {
        for (int first = 0; first + 1 < plan_.steps.size; ++first) {
            if (!can_join(plan_.steps.data[first]) || !can_join(plan_.steps.data[first + 1])) continue;
            if (uses_.size == 0) uses_ = vector<use>(plan_.buffers.size, {}), spans_ = buffer_spans(plan_);
            first = greater_of(first, grow_from(first));
        }
    }

private:
    static constexpr std::int64_t most_lag = 96;
    static constexpr std::int64_t least_elements = 1 << 16;  // anything smaller stays in the cache as it is

    /// A step reaches row `r` of a buffer when the front is at `r` plus a delay.
    struct use {
        int wave = none;  ///< that the rest is about
        std::int64_t earliest = INT64_MAX, latest = irregular, latest_write = irregular;
        bool is_irregular = false;
    };

    constexpr const access& access_of(const step& each, int s) const {
        return plan_.accesses.data[each.first_access + s];
    }

    constexpr bool can_join(const step& each) const {
        const shape& domain = plan_.shapes.data[each.shape];
        if (each.kind != step_kind::loop || each.attribute != 0 || each.once || each.fixed || each.before_gate ||
            each.phase_count != 1 || domain.rank < 2 || domain.rank > 3 || each.inner % (domain.rank - 1) != 0)
            return false;
        double elements = 1;
        for (int a = 0; a < domain.rank; ++a)
            elements *= static_cast<double>(is_constant(domain.extent[a]) ? domain.extent[a] : least_elements);
        return elements >= least_elements &&
               (!is_constant(domain.extent[each.inner]) || domain.extent[each.inner] > 8) &&
               needs_no_strips(plan_, plan_.phases.data[each.first_phase]);
    }

    /// How far a step has to stay behind the front, or `irregular` if no distance would do.
    constexpr std::int64_t lag_of(const step& each, int wave) {
        std::int64_t lag = 0;
        for (int s = 0; s < each.access_count; ++s) {
            const access& it = access_of(each, s);
            if (it.kind != access_kind::memory || uses_.data[it.source].wave != wave) continue;
            const use& known = uses_.data[it.source];
            if (it.mode == no_mode && known.latest_write == irregular) continue;
            const std::int64_t row = first_row_of(plan_, each, it);
            if (row == irregular || known.is_irregular) return irregular;
            lag = greater_of(lag, row + (it.mode == no_mode ? known.latest_write : known.latest));
        }
        return lag;
    }

    constexpr void note_uses(const step& each, int wave, std::int64_t lag) {
        for (int s = 0; s < each.access_count; ++s) {
            const access& it = access_of(each, s);
            if (it.kind != access_kind::memory) continue;
            use& known = uses_.data[it.source];
            if (known.wave != wave) known = {wave};
            const std::int64_t row = first_row_of(plan_, each, it);
            const std::int64_t delay = row == irregular ? 0 : lag - row;
            known.is_irregular = known.is_irregular || row == irregular;
            known.earliest = lesser(known.earliest, delay), known.latest = greater_of(known.latest, delay);
            if (it.mode != no_mode) known.latest_write = greater_of(known.latest_write, delay);
        }
    }

    /// Returns the last step of the wavefront, or `none` if there is none.
    constexpr int grow_from(int first) {
        vector<int> lags;
        int end = first, accesses = 0, greatest = 0;
        for (; end < plan_.steps.size && lags.size < most_wave_steps && can_join(plan_.steps.data[end]); ++end) {
            const step& each = plan_.steps.data[end];
            std::int64_t lag = lag_of(each, first);
            // A rim waits for the step that fills its hole, or its ring would have to be longer.
            if (lag != irregular && skips_interior(each) && lags.size > 0)
                lag = greater_of<std::int64_t>(lag, lags[lags.size - 1]);
            if (lag == irregular || lag > most_lag || (accesses += each.access_count) > most_wave_accesses) break;
            note_uses(each, first, lag);
            greatest = greater_of(greatest, lags[lags.push(static_cast<int>(lag))]);
        }
        if (greatest == 0) return none;
        plan_.steps.own(), plan_.buffers.own();
        for (int index = first; index < end; ++index) {
            step& each = plan_.steps.data[index];
            each.lag = lags.data[index - first];
            for (int s = 0; s < each.access_count; ++s) {
                const int b = access_of(each, s).source;
                if (access_of(each, s).kind != access_kind::memory || b < plan_.ports.size) continue;
                const use& known = uses_.data[b];
                if (!known.is_irregular && spans_.data[b].first >= first && spans_.data[b].last < end &&
                    known.latest - known.earliest <= most_lag)
                    plan_.buffers.data[b].ring = static_cast<int>(known.latest - known.earliest) + 1;
            }
        }
        plan_.steps.data[first].band = end - first;
        return end - 1;
    }

    schedule& plan_;
    vector<use> uses_;
    vector<step_span> spans_;
};

constexpr void find_wavefronts(schedule& plan) {
    if (!has_late_calls(plan)) wavefront_finder(plan).run();
}

}  // namespace weft::detail
