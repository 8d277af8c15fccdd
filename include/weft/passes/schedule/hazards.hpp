#pragma once

#include <weft/ir/part_index.hpp>
#include <weft/schedule/groups.hpp>

// Tells when a part of a tensor may be overwritten: after the reads and writes so far that may touch it. For each part
// it keeps the readers that have no group yet, and of all the others only the last group.

namespace weft::detail {

class hazard_table {
public:
    struct reader {
        int node = none;
        bool in_step = false;  ///< it reads each element of the part at the moment when its loop is at that index
    };

    /// It reads the groups of the nodes from `placements`, as they are filled in.
    constexpr hazard_table(const graph& g, const placement* placements) : parts_(g), at_(placements) {}

    constexpr int part(int origin, int view) {
        const int index = parts_.find(origin, view);
        if (index == uses_.size) uses_.push({});
        return index;
    }

    constexpr void add_use(int index, reader use) {
        uses_.data[index].first_waiting = waiting_.push({.use = use, .next = uses_.data[index].first_waiting});
    }

    /// The readers without a group that may touch a part, latest first. They are `in_step` only if they read just that.
    constexpr vector<reader> waiting_readers(int index) {
        vector<reader> found;
        vector<int> keys;
        for (int o = parts_.parts.data[index].first_overlap; o != none; o = parts_.overlaps.data[o].next) {
            const int other = parts_.overlaps.data[o].other;
            for (int w = update(other).first_waiting; w != none; w = waiting_.data[w].next) {
                const reader& use = waiting_.data[w].use;
                found.push({.node = use.node, .in_step = use.in_step && other == index});
                keys.push(-use.node);
            }
        }
        if (found.size < 2) return found;
        const vector<int> order = sorted_order(keys);
        vector<reader> sorted;
        for (const int i : order) sorted.push(found.data[i]);
        return sorted;
    }

    /// When a part is free of the uses that have a group, as `placement::floor` counts. A writer that `shares_loops`
    /// can overwrite it in the loop that reads it in step.
    constexpr int free_from(int index, bool shares_loops) {
        int floor = 0;
        for (int o = parts_.parts.data[index].first_overlap; o != none; o = parts_.overlaps.data[o].next) {
            const int other = parts_.overlaps.data[o].other;
            const part_uses& uses = update(other);
            floor = greater_of(floor, 2 * uses.last_other + 2);
            floor = greater_of(floor, 2 * uses.last_in_step + (shares_loops && other == index ? 1 : 2));
        }
        return floor;
    }

private:
    struct part_uses {
        int first_waiting = none;
        int last_in_step = none;  ///< the last group that reads it in step
        int last_other = none;    ///< the last that reads it otherwise, or writes it
    };

    struct waiting_use {
        reader use{};
        int next = none;
    };

    /// Takes the uses that have got a group off a part's list.
    constexpr const part_uses& update(int index) {
        part_uses& uses = uses_.data[index];
        for (int* link = &uses.first_waiting; *link != none;) {
            waiting_use& each = waiting_.data[*link];
            const int group = at_[each.use.node].group;
            if (group == none) {
                link = &each.next;
                continue;
            }
            int& last = each.use.in_step ? uses.last_in_step : uses.last_other;
            if (last < group) last = group;
            *link = each.next;
        }
        return uses;
    }

    part_index parts_;
    const placement* at_;
    vector<part_uses> uses_;  ///< for each part
    vector<waiting_use> waiting_;
};

}  // namespace weft::detail
