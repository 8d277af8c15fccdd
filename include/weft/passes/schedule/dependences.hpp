#pragma once

#include <weft/schedule/tiles.hpp>

// The dependence analysis of tiling. A kernel with lag L that touches row i + c of a buffer at its own row i touches
// row r of that buffer in the tile that holds row r + L - c. That L - c is the access's delay. The one rule of
// legality: where two kernels use a buffer and either writes it, the later kernel's delay is at least the earlier
// one's.

namespace weft::detail {

/// What some kernels do with one buffer.
struct buffer_use {
    int accesses = 0;
    bool is_written = false;
    bool is_regular = true;  ///< each access has a delay
    std::int64_t least_delay = INT64_MAX;
    std::int64_t greatest_delay = INT64_MIN;
    std::int64_t greatest_write_delay = INT64_MIN;

    /// How many rows, beyond those of one tile, lie between their first use and their last.
    constexpr std::int64_t overlap() const { return greatest_delay - least_delay; }
};

/// Sums up the accesses of a set of kernels, so that testing a later kernel takes time for its own accesses only.
class dependences {
public:
    constexpr explicit dependences(const schedule& plan) : plan_(plan), uses_(plan.buffers.size, {}) {}

    constexpr void clear() {
        for (const int b : buffers_) uses_.data[b] = {};
        buffers_.size = 0;
        precedes_gate_ = false;
    }

    /// Adds a kernel that is tiled along `axes` axes, or with 0 runs whole.
    constexpr void add(const step& each, int axes = 0, std::int64_t lag = 0) {
        precedes_gate_ = precedes_gate_ || is_before_gate(plan_, each);
        for (int s = 0; s < each.access_count; ++s) {
            const access& it = plan_.accesses.data[each.first_access + s];
            if (it.kind != access_kind::memory) continue;
            buffer_use& use = uses_.data[it.source];
            if (use.accesses++ == 0) buffers_.push(it.source);
            const std::int64_t offset = row_offset_of(plan_, each, s, axes);
            use.is_written = use.is_written || it.mode != no_mode;
            use.is_regular = use.is_regular && offset != irregular;
            if (!use.is_regular) continue;
            use.least_delay = lesser(use.least_delay, lag - offset);
            use.greatest_delay = greater_of(use.greatest_delay, lag - offset);
            if (it.mode != no_mode) use.greatest_write_delay = greater_of(use.greatest_write_delay, lag - offset);
        }
    }

    /// The least lag with which a later kernel may share the tiles of these, or `irregular` if none would do.
    constexpr std::int64_t least_lag(const step& each, int axes) const {
        if (precedes_gate_ && commits(plan_, each)) return irregular;
        std::int64_t lag = 0;
        for (int s = 0; s < each.access_count; ++s) {
            const access& it = plan_.accesses.data[each.first_access + s];
            if (it.kind != access_kind::memory) continue;
            const buffer_use& use = uses_.data[it.source];
            if (use.accesses == 0 || (it.mode == no_mode && !use.is_written)) continue;
            const std::int64_t offset = row_offset_of(plan_, each, s, axes);
            if (offset == irregular || !use.is_regular) return irregular;
            lag = greater_of(lag, offset + (it.mode == no_mode ? use.greatest_write_delay : use.greatest_delay));
        }
        return lag;
    }

    /// Whether a later kernel that runs whole has to wait for these.
    constexpr bool hold_up(const step& each) const { return least_lag(each, 0) == irregular; }

    /// Whether a kernel reads a buffer that these read too, and that the `writers` write.
    constexpr bool share_input(const step& each, const dependences& writers) const {
        for (int s = each.first_access; s < each.first_access + each.access_count && buffers_.size > 0; ++s)
            if (const access& it = plan_.accesses.data[s]; it.kind == access_kind::memory && it.mode == no_mode &&
                                                           uses_.data[it.source].accesses > 0 &&
                                                           writers.uses_.data[it.source].is_written)
                return true;
        return false;
    }

    /// Whether a row that one tile writes is used by another.
    constexpr bool cross_tiles() const {
        for (const int b : buffers_)
            if (const buffer_use& use = uses_.data[b]; use.is_written && (!use.is_regular || use.overlap() > 0))
                return true;
        return false;
    }

    constexpr const vector<int>& buffers() const { return buffers_; }
    constexpr const buffer_use& use_of(int b) const { return uses_.data[b]; }

private:
    const schedule& plan_;
    vector<buffer_use> uses_;  ///< for each buffer of the plan
    vector<int> buffers_;      ///< those that are used
    bool precedes_gate_ = false;
};

}  // namespace weft::detail
