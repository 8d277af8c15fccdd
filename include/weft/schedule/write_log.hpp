#pragma once

#include <weft/ir/box_index.hpp>
#include <weft/ir/samples.hpp>
#include <weft/schedule/sizes.hpp>
#include <weft/target/fixed.hpp>

// The verifier's record of all writes. It compares regions by numbers, at sample extents, where the passes compare
// them by proof.

namespace weft::detail {

class write_log {
public:
    struct write {
        int step = none;
        int buffer = none;
        int view = entire;
        store_mode mode = no_mode;
        int node = none;
        int previous = none;  ///< to the same buffer
    };

    constexpr explicit write_log(const schedule& plan) : plan_(plan), last_(plan.buffers.size, none) {
        for (int sample = 0; sample < sample_count(plan_) && !sampled_; ++sample) {
            sampled_ = sample_values(plan_, sample, values_);
            for (const requirement& need : plan_.requirements) sampled_ = sampled_ && is_met(plan_, need, values_.data);
        }
    }

    /// Whether there are extents that meet all requirements. If not, only equal views count as overlapping.
    constexpr bool is_sampled() const { return sampled_; }
    constexpr const std::int64_t* values() const { return values_.data; }

    /// Writes are added in the order of their steps, and all before the first question.
    constexpr void add(int step_index, const access& it) {
        last_.data[it.source] = writes.push({.step = step_index,
                                             .buffer = it.source,
                                             .view = it.view,
                                             .mode = it.mode,
                                             .node = it.node,
                                             .previous = last_.data[it.source]});
    }

    constexpr int last_to(int b) const { return last_.data[b]; }

    /// Whether `counts` holds for a write that touches `view`, among `newest` and the writes to its buffer before it
    /// that come later than step `after`.
    template <class Test>
    constexpr bool any_touches(int view, int newest, int after, const Test& counts) {
        const auto accept = [&](int w) {
            const write& it = writes.data[w];
            return w <= newest && it.step > after && it.buffer == writes.data[newest].buffer && counts(it) &&
                   overlap(it.view, view) && !is_empty(it.buffer);
        };
        int w = newest;
        for (int seen = 0; seen < few; ++seen) {
            if (w == none || writes.data[w].step <= after) return false;
            if (accept(w)) return true;
            w = writes.data[w].previous;
        }
        if (index_.empty()) build_index();
        return index_.any_of(bounds_of(writes.data[newest].buffer, view, after + 1, writes.data[newest].step), accept);
    }

    vector<write> writes;

private:
    static constexpr int few = planner_limits.unindexed_writes;

    constexpr bool overlap(int a, int b) const {
        if (!sampled_) return a == b;
        if (a == entire || b == entire) return a == b || !lattice_of(plan_, a == entire ? b : a, values_.data).empty;
        return meet(lattice_of(plan_, a, values_.data), lattice_of(plan_, b, values_.data));
    }

    constexpr bool is_empty(int b) const {
        const buffer& memory = plan_.buffers.data[b];
        return sampled_ && bytes_of(plan_.shapes.data[memory.shape], memory.type, values_.data) == 0;
    }

    /// The axes are the buffer's number, the buffer's own, and time.
    constexpr bounds bounds_of(int b, int view, int first_step, int last_step) const {
        bounds box{.low = {b}, .high = {b}};
        box.low[rank_ + 1] = first_step;
        box.high[rank_ + 1] = last_step;
        if (view == entire || !sampled_) {
            for (int a = 0; a < rank_; ++a) box.high[a + 1] = INT64_MAX;
            return box;
        }
        const lattice region = lattice_of(plan_, view, values_.data);
        for (int a = 0; a < region.rank && a < rank_; ++a) {
            box.low[a + 1] = region.low[a];
            box.high[a + 1] = region.high[a];
        }
        return box;
    }

    constexpr void build_index() {
        for (const write& it : writes)
            rank_ = greater_of(rank_, plan_.shapes.data[plan_.buffers.data[it.buffer].shape].rank);
        vector<bounds> boxes;
        boxes.reserve(writes.size);
        for (const write& it : writes) boxes.push(bounds_of(it.buffer, it.view, it.step, it.step));
        index_ = box_index(boxes, rank_ + 2);
    }

    const schedule& plan_;
    vector<int> last_;
    vector<std::int64_t> values_;
    bool sampled_ = false;
    int rank_ = 0;  ///< the greatest of any buffer that is written
    box_index index_;
};

}  // namespace weft::detail
