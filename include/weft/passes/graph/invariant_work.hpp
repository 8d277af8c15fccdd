#pragma once

#include <weft/ir/rebuilder.hpp>
#include <weft/ir/region.hpp>

// Loop-invariant code motion, where the loop is the sequence of calls or a scan. Invariant ports are the weights that a
// graph does not update, and what a scan's body captures. Work on them alone is hoisted to the front of the schedule,
// its results are cached, and a run skips it unless those are stale.

namespace weft::detail {

/// A body that has to be one kernel hoists nothing.
constexpr bool may_hoist(const graph& g) {
    for (int p = 0; p < g.ports.size; ++p)
        if (g.ports.data[p].invariant) return !is_tiled_body(g);
    return false;
}

class invariance_analysis {
public:
    constexpr explicit invariance_analysis(graph& target) : g_(target), facts_(target.nodes.size, {}) {}

    constexpr void run() {
        g_.nodes.own();
        if (g_.demand_lines.size > 0)
            for (int id = 0; id < g_.nodes.size; ++id) bar_demanding(id);
        do propagate();
        while (bar_overwritten());
        for (int id = g_.nodes.size - 1; id >= 0; --id) mark(id);
    }

private:
    struct facts {
        bool barred = false;     ///< it cannot be cached
        bool fixed = false;      ///< it is the same in every run
        bool from_port = false;  ///< it depends on an invariant port
        bool needed = false;     ///< by a hoisted node, or in memory
    };

    /// A call is cached with all its results or not at all.
    constexpr void bar(int id) { facts_.data[maker_of(g_, beneath(g_, id))].barred = true; }

    /// `must` may need an operand's memory.
    constexpr void bar_demanding(int id) {
        const node& n = g_.nodes.data[id];
        bool demanding = (n.flags.demands & (add_to_mode | in_place_mode)) != 0;
        for (int k = 0; k < n.arity; ++k)
            demanding = demanding || (g_.nodes.data[operand_of(g_, n, k)].flags.demands & add_to_mode) != 0;
        if (!demanding) return;
        bar(id);
        const node& maker = g_.nodes.data[maker_of(g_, id)];
        for (int k = 0; k < maker.arity && maker.kind != family::contract; ++k)
            if (const int from = operand_of(g_, maker, k); needs_step(g_.nodes.data[beneath(g_, from)].kind)) bar(from);
    }

    /// Cached buffers must not move or grow from call to call.
    constexpr bool is_static(const node& n) const {
        if (g_.formulas.size == 0) return true;
        const shape& s = g_.shapes.data[n.shape];
        for (int a = s.rank; a-- > 0;)
            if (!is_constant(s.extent[a])) return false;
        return n.kind != family::extent && !is_scan(n) && (n.view == entire || is_static_view(g_, n.view));
    }

    constexpr bool can_be_cached(int id) const {
        const node& n = g_.nodes.data[id];
        if (facts_.data[id].barred || !is_static(n)) return false;
        if (n.kind != family::call) return true;
        for (int result = end_of_results(g_, id); --result > id;)
            if (!is_static(g_.nodes.data[result])) return false;
        return !has_effect(n);
    }

    constexpr void propagate() {
        for (int id = 0; id < g_.nodes.size; ++id) {
            const node& n = g_.nodes.data[id];
            bool from_port = id < g_.ports.size && g_.ports.data[id].invariant;
            bool fixed = id >= g_.ports.size || from_port;
            for (int k = n.arity; fixed && k-- > 0;) {
                const int from = k < inline_operands ? n.operand[k] : operand_of(g_, n, k);
                fixed = facts_.data[from].fixed;
                from_port = from_port || facts_.data[from].from_port;
            }
            facts_.data[id].fixed = fixed && can_be_cached(id);
            if (fixed) facts_.data[id].from_port = from_port;
        }
    }

    /// What each run overwrites cannot be cached, and what each run reads cannot be overwritten by hoisted work.
    /// Returns whether there was any such value.
    constexpr bool bar_overwritten() {
        bool any = false;
        vector<bool> read_later;
        for (int id = g_.nodes.size - 1; id >= 0; --id) {
            if (!is_mutation(g_.nodes.data[id].kind)) continue;
            const int before = g_.nodes.data[id].operand[0];
            facts& self = facts_.data[id];
            if (self.fixed && read_later.size == 0) read_later = find_reads_of_every_run();
            if (self.fixed && read_later.data[before] && needs_step(g_.nodes.data[before].kind))
                any = self.barred = true;
            if (self.fixed && !self.barred) continue;
            const int base = maker_of(g_, before);
            if (facts_.data[base].fixed && !is_source(g_.nodes.data[base].kind) &&
                g_.nodes.data[base].kind != family::view)
                any = facts_.data[base].barred = true;
        }
        return any;
    }

    constexpr vector<bool> find_reads_of_every_run() const {
        vector<bool> is_read(g_.nodes.size, false);
        for (int id = 0; id < g_.nodes.size; ++id) {
            const node& n = g_.nodes.data[id];
            if (n.kind == family::view || (facts_.data[id].fixed && facts_.data[id].from_port)) continue;
            for (int k = first_read(n.kind); k < n.arity; ++k) is_read.data[beneath(g_, operand_of(g_, n, k))] = true;
        }
        return is_read;
    }

    /// Whether a node is a port of 16 bits, widened. A loop reads that faster than a wide copy.
    constexpr bool is_widened_port(int id) const {
        const node& n = g_.nodes.data[beneath(g_, id)];
        return is_widening(g_, n) && beneath(g_, n.operand[0]) < g_.ports.size;
    }

    /// Work on constants alone is hoisted only if other hoisted work needs it, and so is a widened port.
    constexpr void mark(int id) {
        node& n = g_.nodes.data[id];
        if (n.kind == family::result) return;
        const facts& self = facts_.data[id];
        const bool invariant =
            self.fixed && (self.needed || (self.from_port && !is_widened_port(id))) && !is_source(n.kind);
        n.flags.invariant = invariant;
        for (int k = 0; invariant && k < n.arity; ++k) facts_.data[maker_of(g_, operand_of(g_, n, k))].needed = true;
        for (int k = 0; !invariant && reads_memory(n.kind) && k < n.arity; ++k)
            if (const int from = operand_of(g_, n, k); is_widened_port(from)) facts_.data[from].needed = true;
        for (int result = n.kind == family::call ? end_of_results(g_, id) : id; --result > id;)
            g_.nodes.data[result].flags.invariant = invariant;
    }

    graph& g_;
    vector<facts> facts_;
};

/// Sets `flags.invariant`. The passes that rewrite nodes take it as a hint to leave that work where it is.
constexpr void mark_invariant_work(graph& g) {
    if (may_hoist(g)) invariance_analysis(g).run();
}

/// Marks the work again, with the copies that have been added, and moves it to the front.
constexpr void hoist_invariant_work(graph& g) {
    if (!may_hoist(g)) return;
    invariance_analysis(g).run();
    vector<int> order;
    vector<int> rest;
    bool any = false;
    for (int id = 0; id < g.nodes.size; ++id) {
        const bool invariant = g.nodes.data[id].flags.invariant;
        any = any || invariant;
        (invariant || is_source(g.nodes.data[id].kind) ? order : rest).push(id);
    }
    if (!any) return;
    for (int i = 0; i < rest.size; ++i) order.push(rest.data[i]);
    renumber(g, order);
}

}  // namespace weft::detail
