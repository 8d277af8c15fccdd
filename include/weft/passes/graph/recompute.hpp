#pragma once

#include <weft/ir/rebuilder.hpp>
#include <weft/target/tuning.hpp>

// Computes a cheap pointwise value again for each of the few views that read it, where that takes less time than
// storing it and loading it back. So `d(range<1>) - d(range<0, -1>)` needs no memory for a difference `d`. This runs
// once the rounding is settled, so all copies have the same bits.

namespace weft::detail {

class recomputer : public rebuilder {
public:
    constexpr recomputer(graph& target, const fusion_tuning& limits)
        : rebuilder(target), most_(limits.recomputed_operations), facts_(target.nodes.size, {}) {}

    constexpr void run() {
        if (!find_costs()) return;
        const vector<int> uses = count_uses(g);
        for (const int root : g.roots) want(root, entire);
        bool any = false;
        for (int id = g.nodes.size - 1; id >= 0; --id) {
            if (uses.data[id] == 0 && id >= g.ports.size) continue;
            want_operands(id);
            any = any || (facts_.data[id].is_repeated && g.nodes.data[id].kind == family::map);
        }
        if (!any) return;
        start_rebuilding();
        for (int id = 0; id < old.size; ++id)
            if (uses.data[id] > 0 || id < g.ports.size) emit(id);
        finish_rebuilding();
    }

private:
    struct facts {
        int cost = 0;  ///< of its tree of pointwise operations. More than `most_` if it cannot be recomputed.
        int first_copy = none;
        int copies = 0;
        bool is_repeated = false;  ///< it is computed under each of its views, and else only as it is
    };

    /// A view under which some reader wants a node.
    struct copy {
        int view;
        int next;
        int made;
    };

    /// Returns whether any view shows a cheap value. A product or a reduction would be stored in its reader's place.
    constexpr bool find_costs() {
        bool any = false;
        for (int id = 0; id < g.nodes.size; ++id) {
            const node& n = g.nodes.data[id];
            const family kind = n.kind;
            if (kind == family::view)
                any =
                    any || (g.nodes.data[n.operand[0]].kind == family::map && facts_.data[n.operand[0]].cost <= most_);
            if (!is_computed(kind)) continue;
            const bool is_plain = kind == family::map && !n.flags.invariant && n.role != node_role::accumulates;
            int cost = is_plain ? n.op->cost : most_ + 1;
            for (int k = n.arity; cost <= most_ && k-- > 0;)
                cost += facts_.data[k < inline_operands ? n.operand[k] : operand_of(g, n, k)].cost;
            facts_.data[id].cost = cost;
        }
        return any;
    }

    constexpr int copy_under(int id, int view) const {
        int index = facts_.data[id].first_copy;
        while (index != none && copies_.data[index].view != view) index = copies_.data[index].next;
        return index;
    }

    constexpr void want(int id, int view) {
        facts& self = facts_.data[id];
        if (const node& n = g.nodes.data[id]; n.kind == family::view && view != entire) {
            if (composes(n.view, view)) return want(n.operand[0], compose(n.view, view));
            return want(id, entire);
        }
        const bool is_listed = g.nodes.data[id].kind == family::map ? self.cost <= most_ : view == entire;
        if (!is_listed || copy_under(id, view) != none) return;
        self.first_copy = copies_.push({.view = view, .next = self.first_copy, .made = none});
        ++self.copies;
        if (view != entire && (g.views.data[view].flat || repeats(view) || fills(view))) self.cost = most_ + 1;
        if ((self.copies - 1) * self.cost > most_) self.cost = most_ + 1;
    }

    constexpr void want_operands(int id) {
        const node& n = g.nodes.data[id];
        facts& self = facts_.data[id];
        if (n.kind == family::view) {
            if (self.copies > 0) want(n.operand[0], n.view);
            return;
        }
        self.is_repeated = n.kind == family::map && self.cost <= most_ &&
                           (self.copies > 1 || copies_.data[self.first_copy].view != entire);
        for (int k = 0; k < n.arity; ++k) {
            const int from = operand_of(g, n, k);
            if (reads_memory(n.kind) || k < first_read(n.kind)) facts_.data[beneath(g, from)].cost = most_ + 1;
            if (!self.is_repeated) want(from, entire);
            for (int index = self.first_copy; self.is_repeated && index != none; index = copies_.data[index].next)
                want(from, copies_.data[index].view);
        }
    }

    /// Old node `id` under `view`.
    constexpr int under(int id, int view) {
        const node& n = old.data[id];
        if (n.kind == family::view && view != entire && composes(n.view, view))
            return under(n.operand[0], compose(n.view, view));
        return facts_.data[id].is_repeated ? copies_.data[copy_under(id, view)].made : look(made.data[id], view);
    }

    constexpr void emit(int id) {
        const facts& self = facts_.data[id];
        where = old.data[id].where;
        if (old.data[id].kind == family::view) {
            if (self.copies > 0) made.data[id] = under(old.data[id].operand[0], old.data[id].view);
        } else if (!self.is_repeated) {
            keep(id);
        }
        for (int index = self.first_copy; self.is_repeated && index != none; index = copies_.data[index].next) {
            const int view = copies_.data[index].view;
            node n = old.data[id];
            change_operands(g, n, [&](int, int from) { return under(from, view); });
            if (view != entire) n.shape = g.views.data[view].shape;
            if (self.copies > 1 && n.role == node_role::plain) n.role = node_role::repeated;
            copies_.data[index].made = intern(n);
            if (view == entire) made.data[id] = copies_.data[index].made;
        }
    }

    const int most_;
    vector<facts> facts_;
    vector<copy> copies_;
};

/// What `must` demands may count on any value's memory.
constexpr void recompute_cheap_values(graph& g, const tuning& how) {
    if (how.has(gain::recomputation) && g.demand_lines.size == 0 && has_view_of_map(g))
        recomputer(g, how.machine.fusion).run();
}

}  // namespace weft::detail
