#pragma once

#include <weft/ir/rebuilder.hpp>
#include <weft/ir/region.hpp>
#include <weft/passes/graph/sums.hpp>
#include <weft/target/tuning.hpp>

// Moves views from the results of pointwise operations to their operands: `transpose(a + b)` becomes
// `transpose(a) + transpose(b)`. A view of a computed value needs that value in memory, and a view of a port is free.

namespace weft::detail {

class view_sinker : public rebuilder {
public:
    constexpr view_sinker(graph& target, const tuning& how)
        : rebuilder(target),
          limits_(how.machine.fusion),
          keeps_rank_(how.has(gain::own_rank)),
          facts_(target.nodes.size, {}),
          wanted_(target.nodes.size, unwanted) {}

    constexpr void run() {
        if (!classify()) return;
        for (const int root : g.roots) wanted_[root] = entire;
        if (g.calls.size > 0) want_calls();
        for (int id = g.nodes.size - 1; id >= 0; --id)
            if (wanted_.data[id] != unwanted) want_operands(id);
        for (int p = 0; p < g.ports.size; ++p) wanted_.data[p] = entire;
        start_rebuilding();
        for (int id = 0; id < old.size; ++id)
            if (wanted_.data[id] != unwanted) emit(id);
        finish_rebuilding();
    }

private:
    static constexpr int unwanted = entire - 1;

    struct facts {
        int size = 0;                  ///< of its tree of pointwise operations, up to one more than a small scalar's
        bool anchored = false;         ///< it would fuse with a product or a reduction, or `must` holds it in its place
        bool costly = false;           ///< too much so to be computed for each element of a broadcast
        bool is_small_scalar = false;  ///< it is computed again in each loop that repeats it
        bool stays = false;   ///< a broadcast that a kernel reads from memory, where sinking would make it full size
        int repeated = none;  ///< of a small scalar: its latest copy, under the view `repeated_by`
        int repeated_by = entire;
    };

    /// Returns whether there is any view to sink.
    constexpr bool classify() {
        bool any = false;
        for (int id = 0; id < g.nodes.size; ++id) {
            const node& n = g.nodes.data[id];
            const family kind = n.kind;
            if (kind == family::map) classify_map(id);
            else if (kind == family::reduce || kind == family::contract || n.flags.demands != 0)
                facts_.data[id].anchored = true;
            if (kind != family::view) continue;
            facts& self = facts_.data[id];
            const facts& source = facts_.data[n.operand[0]];
            any = any || (!self.anchored && !source.anchored && g.nodes.data[n.operand[0]].kind == family::map);
            // Only a view that repeats a value can share its kernel.
            if (source.anchored && (repeats(n.view) || g.demand_lines.size > 0)) self.anchored = true;
            self.costly = source.costly;
        }
        return any;
    }

    constexpr void classify_map(int id) {
        const node& n = g.nodes.data[id];
        const bool may_add_result = g.calls.size > 0 && n.code == opcode::add;
        facts self{.size = 1, .anchored = n.flags.demands != 0, .costly = n.op->cost > 1};
        for (int k = n.arity; k-- > 0;) {
            const int from = k < inline_operands ? n.operand[k] : operand_of(g, n, k);
            if (self.size <= limits_.recomputed_scalar_operations) self.size += facts_.data[from].size;
            self.anchored =
                self.anchored || facts_.data[from].anchored || (may_add_result && can_be_added(g.nodes.data[from]));
            self.costly = self.costly || facts_.data[from].costly;
        }
        // Leaving the integers, as a comparison of indices does, takes several instructions.
        const element_type input = g.nodes.data[n.operand[0]].type;
        const bool is_simple = self.size <= limits_.repeated_operations && (has_fractions(input) || input == n.type);
        if (keeps_rank_ && !is_simple) self.costly = true;
        if (self.size > limits_.recomputed_scalar_operations) self.size = limits_.recomputed_scalar_operations + 1;
        else self.is_small_scalar = !self.anchored && g.shapes.data[n.shape].rank == 0 && !n.flags.invariant;
        facts_.data[id] = self;
    }

    /// Effects and unread results are wanted by no root.
    constexpr void want_calls() {
        const vector<int> uses = count_uses(g);
        for (int id = 0; id < g.nodes.size; ++id)
            if (const family kind = g.nodes.data[id].kind;
                (kind == family::call || kind == family::result) && uses.data[id] > 0)
                wanted_.data[id] = entire;
    }

    /// Readers rebuild a small scalar from its leaves, so it is wanted only as it is.
    constexpr bool can_sink(int id, int view) {
        const node& n = g.nodes.data[id];
        const facts& f = facts_.data[id];
        if (view == entire || g.views.data[view].flat) return false;
        if (n.kind == family::view) return composes(n.view, view);
        return n.kind == family::map && !f.anchored && !n.flags.invariant && !f.is_small_scalar && !fills(view) &&
               (!f.costly || !repeats(view));
    }

    constexpr void want(int id, int view) {
        const int before = wanted_.data[id];
        if (before == entire || before == view) return;
        wanted_.data[id] = before == unwanted && can_sink(id, view) ? view : entire;
    }

    constexpr void want_operands(int id) {
        const node& n = g.nodes.data[id];
        const family kind = n.kind;
        const int view = wanted_.data[id];
        if (kind == family::view) return want(n.operand[0], facts_.data[id].stays ? entire : compose(n.view, view));
        for (int k = n.arity; k-- > 0;) {
            const int from = k < inline_operands ? n.operand[k] : operand_of(g, n, k);
            if (reads_memory(kind) && repeats(view_in_node(g, from)) && !calls_item_loop(g, n))
                facts_.data[from].stays = true;
            if (view == entire) wanted_.data[from] = entire;
            else want(from, view);
        }
    }

    /// Old node `id` under `view`.
    constexpr int under(int id, int view, bool stays = false) {
        if (wanted_.data[id] == view) return made.data[id];
        if (!stays && facts_.data[id].is_small_scalar && !g.views.data[view].flat) return rebuilt_scalar(id, view);
        return seen_through(made.data[id], view);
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

    constexpr void emit(int id) {
        node n = old.data[id];
        const int view = wanted_.data[id];
        where = n.where;
        int fresh = none;
        if (n.kind == family::view) {
            fresh = under(n.operand[0], compose(n.view, view), facts_.data[id].stays);
        } else {
            change_operands(g, n, [&](int, int from) {
                if (n.kind == family::map && old.data[from].kind == family::view) {
                    const node& part = old.data[from];
                    if (facts_.data[part.operand[0]].is_small_scalar && part.flags.demands == 0)
                        return under(part.operand[0], compose(part.view, view));
                }
                return view == entire ? made.data[from] : under(from, view);
            });
            if (view != entire) n.shape = g.views.data[view].shape;
            fresh = intern(n);
        }
        made.data[id] = fresh;
        if (n.kind == family::reduce || reads_memory(n.kind)) barrier_ = greater_of(barrier_, fresh);
        if (n.flags.demands != 0) inherit_demands(g.nodes.data[fresh], n);
    }

    const fusion_tuning& limits_;
    const bool keeps_rank_;
    vector<facts> facts_;
    vector<int> wanted_;  ///< the one view that all readers want, else `entire`. The new node is the old one under it.
    int barrier_ = none;  ///< the latest new node that is not pointwise
};

constexpr void sink_views(graph& g, const tuning& how) {
    if (has_view_of_map(g)) view_sinker(g, how).run();
}

}  // namespace weft::detail
