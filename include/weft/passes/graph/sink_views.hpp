#pragma once

#include <utility>
#include <weft/ir/builder.hpp>
#include <weft/passes/graph/sums.hpp>

// Moves views from the results of pointwise operations to their operands: `transpose(a + b)` becomes
// `transpose(a) + transpose(b)`. A view of a computed value needs that value in memory, and a view of a port is free.

namespace weft::detail {

class view_sinker : public builder {
public:
    using builder::builder;

    constexpr void run() {
        facts_ = vector<facts>(g.nodes.size, {unwanted, none, 0, false, false});
        if (!classify()) return;
        for (const int root : g.roots) facts_[root].wanted = entire;
        if (g.calls.size > 0) keep_calls();
        for (int id = g.nodes.size - 1; id >= 0; --id)
            if (facts_.data[id].wanted != unwanted) pass_on_wish(g.nodes.data[id], facts_.data[id]);
        old_ = std::move(g.nodes);
        expect(2 * old_.size);
        for (int id = 0; id < old_.size; ++id)
            if (facts_.data[id].wanted != unwanted || id < g.ports.size) emit(id);
        g.roots.own();
        for (int& root : g.roots) root = facts_[root].made;
    }

private:
    static constexpr int unwanted = -2;
    /// A value of rank 0 with at most this many operations is computed again in each loop that repeats it.
    static constexpr int small_scalar = 24;

    struct facts {
        int wanted;     ///< the one view that all readers want, else `entire`
        int made;       ///< the new node, which is the old one under that view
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
            self.anchored = n.kind == family::reduce || n.kind == family::contract || n.demands != 0;
            if (n.kind != family::map && n.kind != family::view) continue;
            for (int k = 0; k < n.arity; ++k) {
                const facts& from = facts_.data[n.operand[k]];
                const bool is_addend = n.code == opcode::add && can_be_added(g.nodes.data[n.operand[k]]);
                self = {unwanted, none, n.kind == family::view ? 0 : self.size + from.size,
                        self.anchored || from.anchored || is_addend, self.costly || from.costly};
            }
            if (n.kind == family::view) any = any || (!self.anchored && g.nodes.data[n.operand[0]].kind == family::map);
            else
                self.size = lesser(self.size + 1, 1000),
                self.costly = self.costly || n.op->costly || n.code == opcode::divide || n.code == opcode::sqrt ||
                              n.code == opcode::rsqrt;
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
        return n.kind == family::map && !f.anchored && !n.once && f.size <= small_scalar &&
               g.shapes.data[n.shape].rank == 0;
    }

    constexpr void wish(int id, int view) {
        const node& n = g.nodes.data[id];
        facts& f = facts_.data[id];
        // Readers rebuild a small scalar from its leaves, so it is wanted only as it is.
        const bool sinks = view != entire && !g.views.data[view].flat &&
                           (n.kind == family::view ? composes(n.view, view)
                                                   : n.kind == family::map && !f.anchored && !n.once &&
                                                         !is_small_scalar(n, f) && (!f.costly || !repeats(view)));
        f.wanted = sinks && (f.wanted == unwanted || f.wanted == view) ? view : entire;
    }

    constexpr void pass_on_wish(const node& n, const facts& f) {
        if (n.kind == family::view) return wish(n.operand[0], f.stays ? entire : compose(n.view, f.wanted));
        for (int k = 0; k < n.arity; ++k) {
            if (n.kind > family::reduce && n.kind != family::insert_slice && repeats(view_in_node(g, n.operand[k])))
                facts_.data[n.operand[k]].stays = true;
            if (f.wanted == entire) facts_.data[n.operand[k]].wanted = entire;
            else wish(n.operand[k], f.wanted);
        }
    }

    /// Old node `id` under `view`.
    constexpr int under(int id, int view, bool stays = false) {
        const facts& f = facts_.data[id];
        if (f.wanted == view) return f.made;
        if (!stays && is_small_scalar(old_.data[id], f) && !g.views.data[view].flat) return rebuilt_scalar(id, view);
        const node& made = g.nodes.data[f.made];
        if (made.kind != family::view || !composes(made.view, view)) return look(f.made, view);
        return look(made.operand[0], compose(made.view, view));
    }

    /// Readers that a reduction, a product or a call separates must not share it, or it would be stored at its full
    /// size.
    constexpr int rebuilt_scalar(int id, int view) {
        if (const facts& f = facts_.data[id]; f.repeated > barrier_ && f.repeated_by == view) return f.repeated;
        node n = old_.data[id];
        for (int k = 0; k < n.arity; ++k) n.operand[k] = under(n.operand[k], view);
        n.shape = g.views.data[view].shape, n.hash = static_cast<std::uint64_t>(g.nodes.size) * hash_factor;
        facts_.data[id].repeated_by = view;
        return facts_.data[id].repeated = g.nodes.push(n);
    }

    constexpr int rebuilt(node n, int view) {
        for (int k = 0; k < n.arity; ++k) {
            const int id = n.operand[k];
            const node& from = old_.data[id];
            if (n.kind == family::map && from.kind == family::view && from.demands == 0 &&
                is_small_scalar(old_.data[from.operand[0]], facts_.data[from.operand[0]]))
                n.operand[k] = under(from.operand[0], compose(from.view, view));
            else n.operand[k] = view == entire ? facts_.data[id].made : under(id, view);
        }
        if (view != entire) n.shape = g.views.data[view].shape;
        return intern(n);
    }

    constexpr void emit(int id) {
        const node& n = old_.data[id];
        facts& f = facts_.data[id];
        where = n.where;
        if (f.wanted == unwanted) f.wanted = entire;
        f.made =
            n.kind == family::view ? under(n.operand[0], compose(n.view, f.wanted), f.stays) : rebuilt(n, f.wanted);
        if (n.kind >= family::reduce && n.kind != family::insert_slice) barrier_ = greater_of(barrier_, f.made);
        if (n.demands != 0) g.nodes.data[f.made].demands |= n.demands, g.nodes.data[f.made].demanded_at = n.demanded_at;
    }

    vector<node> old_;
    vector<facts> facts_;
    int barrier_ = none;  ///< the latest new node that is not pointwise
};

constexpr void sink_views(graph& g) { view_sinker(g).run(); }

}  // namespace weft::detail
