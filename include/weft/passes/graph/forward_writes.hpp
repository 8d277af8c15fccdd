#pragma once

#include <utility>
#include <weft/ir/write_history.hpp>

// Store-to-load forwarding and dead store elimination, for parts of a tensor that are written again and again, as in
// `f(i) += rate`. A write that only reads of the same part can see before it is overwritten is dropped, and those reads
// take its value. So the running sums stay in registers, and each part is stored once.
// The zeros that such sums start from are dropped too, if every slice gets a sum.

namespace weft::detail {

class write_forwarder {
public:
    constexpr write_forwarder(const graph& g, const vector<int>& uses) : g_(g), uses_(uses), history_(g) {}

    /// For each node, the one that takes its place, or `none`. For a write that is its base. For a read it is a value
    /// of its shape, or a constant of any shape. The list is empty if there is nothing to do.
    constexpr vector<int> run() {
        if (!list_accesses()) return {};
        replacements_ = vector<int>(g_.nodes.size, none);
        other_uses_ = uses_;
        for (const int id : writes_)
            if (history_.chain_of(id) != id) --other_uses_.data[g_.nodes.data[id].operand[0]];
        for (const int id : reads_) find_writer(id);
        drop_unseen_writes();
        for (const int id : fills_)
            if (is_overwritten(id)) replacements_.data[id] = g_.nodes.data[id].operand[0];
        for (const int id : reads_) {
            const int writer = replacements_.data[id];
            if (writer == none || g_.nodes.data[writer].kind == family::constant) continue;
            replacements_.data[id] = replacements_.data[writer] != none ? g_.nodes.data[writer].operand[1] : none;
        }
        return std::move(replacements_);
    }

private:
    /// Returns whether any part is written twice. What `must` demands may count on any write, so then all stay.
    constexpr bool list_accesses() {
        const node* const nodes = g_.nodes.data;
        const bool has_demands = g_.demand_lines.size > 0;
        bool repeats = false;
        for (int id = 0, count = g_.nodes.size; id < count; ++id) {
            const family kind = nodes[id].kind;
            if (has_demands && (nodes[id].flags.demands & (add_to_mode | in_place_mode)) != 0) return false;
            if ((kind != family::view && kind != family::insert_slice) || uses_.data[id] == 0) continue;
            const bool follows_write = nodes[nodes[id].operand[0]].kind == family::insert_slice;
            if (kind == family::insert_slice && !follows_write && is_fill(id)) fills_.push(id);
            if (kind == family::insert_slice) writes_.push(id);
            else if (follows_write) reads_.push(id);
            if (kind == family::insert_slice && follows_write && !repeats)
                repeats = history_.chain_of(id) != id &&
                          (history_.previous_write(id) != none || is_fill(nodes[id].operand[0]));
        }
        return repeats;
    }

    /// A read of a version sees no more than the version that the latest write to any of its elements has made.
    constexpr void find_writer(int read) {
        const int version = g_.nodes.data[read].operand[0];
        const int view = g_.nodes.data[read].view;
        const int writer = history_.latest_write(version, view);
        const node& n = g_.nodes.data[writer];
        const int whole = n.kind == family::insert_slice && n.view == entire ? n.operand[1] : writer;
        --other_uses_.data[version];
        if (g_.nodes.data[whole].kind == family::constant) replacements_.data[read] = whole;
        else if (n.kind == family::insert_slice && n.view == view) replacements_.data[read] = writer;
        else ++other_uses_.data[writer];
    }

    constexpr void drop_unseen_writes() {
        vector<int> last_seen(g_.nodes.size, none);  // for each chain, its latest version with other uses
        for (const int id : writes_) {
            const int chain = history_.chain_of(id);
            const int previous = history_.previous_write(id);
            if (previous > last_seen.data[chain] && g_.nodes.data[previous].flags.demands == 0)
                replacements_.data[previous] = g_.nodes.data[previous].operand[0];
            if (other_uses_.data[id] > 0) last_seen.data[chain] = id;
        }
    }

    /// Whether a write sets all of an `out` to a constant.
    constexpr bool is_fill(int id) const {
        const node& n = g_.nodes.data[id];
        return n.view == entire && n.operand[0] < g_.ports.size && g_.ports[n.operand[0]].kind == port_kind::out &&
               g_.nodes[n.operand[1]].kind == family::constant && n.flags.demands == 0;
    }

    /// The static axis of which a view takes one index, with all of the others as they are. Else `none`.
    constexpr int sliced_axis(const view_map& map) const {
        const shape& whole = g_.shapes.data[map.source];
        const shape& part = g_.shapes.data[map.shape];
        int axis = 0;
        while (axis < part.rank && map.axis[axis] == axis) ++axis;
        bool is_slice =
            !map.flat && part.rank + 1 == whole.rank && is_constant(whole.extent[axis]) && is_constant(map.start[axis]);
        for (int j = 0; j < part.rank && is_slice; ++j) {
            const int a = j < axis ? j : j + 1;
            is_slice = map.axis[j] == a && map.step[j] == 1 && map.start[a] == 0 && part.extent[j] == whole.extent[a];
        }
        return is_slice ? axis : none;
    }

    /// Whether the writes after a fill replace each slice along one axis, before anything sees the tensor.
    constexpr bool is_overwritten(int fill) {
        term slices[max_rank]{};
        bool is_seen = other_uses_.data[fill] > 0;
        for (const int id : writes_) {
            if (id <= fill || history_.chain_of(id) != fill) continue;
            if (is_seen) return false;
            is_seen = other_uses_.data[id] > 0;
            const node& n = g_.nodes.data[id];
            const int axis =
                n.view == entire || history_.previous_write(id) != none ? none : sliced_axis(g_.views[n.view]);
            if (axis != none && ++slices[axis] == g_.shapes[n.shape].extent[axis]) return true;
        }
        return false;
    }

    const graph& g_;
    const vector<int>& uses_;
    write_history history_;
    vector<int> writes_;
    vector<int> fills_;
    vector<int> reads_;       ///< the views of those
    vector<int> other_uses_;  ///< of a version, besides the next write and the reads that can be forwarded
    vector<int> replacements_;
};

}  // namespace weft::detail
