#pragma once

#include <utility>
#include <weft/ir/rebuilder.hpp>
#include <weft/passes/graph/sums.hpp>

// Moves views from the results of pointwise operations to their operands: `transpose(a + b)` becomes
// `transpose(a) + transpose(b)`. A view of a computed value needs that value in memory, and a view of a port is free.

namespace weft::detail {

class view_sinker : public rebuilder {
public:
    using rebuilder::rebuilder;

    constexpr void run() {
        facts_ = vector<facts>(g.nodes.size, {unwanted, 0, false, false});
        if (!classify()) return;
        for (const int root : g.roots) facts_[root].wanted = entire;
        if (g.calls.size > 0) keep_calls();
        for (int id = g.nodes.size - 1; id >= 0; --id)
            if (facts_.data[id].wanted != unwanted) pass_on_wish(g.nodes.data[id], facts_.data[id]);
        start_rebuilding();
        for (int id = 0; id < old.size; ++id)
            if (facts_.data[id].wanted != unwanted || id < g.ports.size) emit(id);
        finish_rebuilding();
    }

private:
    static constexpr int unwanted = -2;
    /// A value of rank 0 with at most this many operations is computed again in each loop that repeats it.
    static constexpr int small_scalar = 24;

    struct facts {
        int wanted;  ///< the one view that all readers want, else `entire`. The new node is the old one under it.

        int size;       ///< of its tree of pointwise operations
        bool anchored;  ///< it would fuse with a product or a reduction, or `must` holds it in its place
        bool costly;
        bool stays = false;   ///< a broadcast that a kernel reads from memory, where sinking would make it full size
        int repeated = none;  ///< of a small scalar: its latest copy, under the view `repeated_by`
        int repeated_by = entire;
    };

    /// Returns whether there is any view to sink.
    constexpr bool classify() {
        bool any = false;
        for (int id = 0; id < g.nodes.size; ++id) {
            const node& n = g.nodes.data[id];
            facts& self = facts_.data[id];
            self.anchored = n.kind == family::reduce || n.kind == family::contract || n.flags.demands != 0;
            if (n.kind != family::map && n.kind != family::view) continue;
            for (int k = 0; k < n.arity; ++k) {
                const facts& from = facts_.data[operand_of(g, n, k)];
                const bool is_addend = n.code == opcode::add && can_be_added(g.nodes.data[operand_of(g, n, k)]);
                self = {unwanted, n.kind == family::view ? 0 : self.size + from.size,
                        self.anchored || from.anchored || is_addend, self.costly || from.costly};
            }
            if (n.kind == family::view) any = any || (!self.anchored && g.nodes.data[n.operand[0]].kind == family::map);
            else self.size = lesser(self.size + 1, 1000), self.costly = self.costly || n.op->cost > 1;
        }
        return any;
    }

    /// Effects and unread results are wanted by no root.
    constexpr void keep_calls() {
        const vector<int> uses = count_uses(g);
        for (int id = 0; id < g.nodes.size; ++id)
            if (uses.data[id] > 0 && (g.nodes.data[id].kind == family::call || g.nodes.data[id].kind == family::result))
                facts_.data[id].wanted = entire;
    }

    constexpr bool is_small_scalar(const node& n, const facts& f) const {
        return n.kind == family::map && !f.anchored && !n.flags.invariant && f.size <= small_scalar &&
               g.shapes.data[n.shape].rank == 0;
    }

    constexpr void wish(int id, int view) {
        const node& n = g.nodes.data[id];
        facts& f = facts_.data[id];
        // Readers rebuild a small scalar from its leaves, so it is wanted only as it is.
        const bool sinks = view != entire && !g.views.data[view].flat &&
                           (n.kind == family::view ? composes(n.view, view)
                                                   : n.kind == family::map && !f.anchored && !n.flags.invariant &&
                                                         !is_small_scalar(n, f) && (!f.costly || !repeats(view)));
        f.wanted = sinks && (f.wanted == unwanted || f.wanted == view) ? view : entire;
    }

    constexpr void pass_on_wish(const node& n, const facts& f) {
        if (n.kind == family::view) return wish(n.operand[0], f.stays ? entire : compose(n.view, f.wanted));
        for (int k = 0; k < n.arity; ++k) {
            if (reads_memory(n.kind) && repeats(view_in_node(g, operand_of(g, n, k))))
                facts_.data[operand_of(g, n, k)].stays = true;
            if (f.wanted == entire) facts_.data[operand_of(g, n, k)].wanted = entire;
            else wish(operand_of(g, n, k), f.wanted);
        }
    }

    /// Old node `id` under `view`.
    constexpr int under(int id, int view, bool stays = false) {
        const facts& f = facts_.data[id];
        if (f.wanted == view) return made.data[id];
        if (!stays && is_small_scalar(old.data[id], f) && !g.views.data[view].flat) return rebuilt_scalar(id, view);
        const node& fresh = g.nodes.data[made.data[id]];
        if (fresh.kind != family::view || !composes(fresh.view, view)) return look(made.data[id], view);
        return look(fresh.operand[0], compose(fresh.view, view));
    }

    /// Readers that a reduction, a product or a call separates must not share it, or it would be stored at its full
    /// size.
    constexpr int rebuilt_scalar(int id, int view) {
        if (const facts& f = facts_.data[id]; f.repeated > barrier_ && f.repeated_by == view) return f.repeated;
        node n = old.data[id];
        change_operands(g, n, [&](int, int from) { return under(from, view); });
        n.shape = g.views.data[view].shape;
        facts_.data[id].repeated_by = view;
        return facts_.data[id].repeated = g.nodes.push(n);
    }

    constexpr int rebuilt(node n, int view) {
        change_operands(g, n, [&](int, int id) {
            const node& from = old.data[id];
            if (n.kind == family::map && from.kind == family::view && from.flags.demands == 0 &&
                is_small_scalar(old.data[from.operand[0]], facts_.data[from.operand[0]]))
                return under(from.operand[0], compose(from.view, view));
            return view == entire ? made.data[id] : under(id, view);
        });
        if (view != entire) n.shape = g.views.data[view].shape;
        return intern(n);
    }

    constexpr void emit(int id) {
        const node& n = old.data[id];
        facts& f = facts_.data[id];
        where = n.where;
        if (f.wanted == unwanted) f.wanted = entire;
        made.data[id] =
            n.kind == family::view ? under(n.operand[0], compose(n.view, f.wanted), f.stays) : rebuilt(n, f.wanted);
        if (n.kind == family::reduce || reads_memory(n.kind)) barrier_ = greater_of(barrier_, made.data[id]);
        inherit_demands(g.nodes.data[made.data[id]], n);
    }

    vector<facts> facts_;
    int barrier_ = none;  ///< the latest new node that is not pointwise
};

constexpr void sink_views(graph& g) { view_sinker(g).run(); }

}  // namespace weft::detail
