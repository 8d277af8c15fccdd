#pragma once

#include <weft/ir/geometry.hpp>
#include <weft/passes/graph/reorder.hpp>
#include <weft/schedule/schedule.hpp>
#include <weft/schedule/workspace.hpp>

// Work that depends only on steady ports: the weights that a graph does not update, and what a scan's body captures. It
// comes first in the schedule, its results stay in kept buffers, and a run skips it unless those are stale.

namespace weft::detail {

constexpr bool has_steady_ports(const graph& g) {
    for (int p = 0; p < g.ports.size; ++p)
        if (g.ports.data[p].steady) return true;
    return false;
}

/// Kept buffers must not move or grow from call to call.
constexpr bool is_static(const graph& g, const node& n) {
    for (int a = 0; a < g.shapes.data[n.shape].rank; ++a)
        if (!is_constant(g.shapes.data[n.shape].extent[a])) return false;
    return n.kind != family::extent && (n.view == entire || is_static_view(g, n.view));
}

class steady_marker {
public:
    constexpr explicit steady_marker(graph& target) : g_(target), facts_(target.nodes.size, {}) {}

    constexpr void run() {
        g_.nodes.own();
        bar_demands();
        do propagate();
        while (bar_overwritten());
        for (int id = g_.nodes.size - 1; id >= 0; --id) {
            node& n = g_.nodes.data[id];
            const facts& self = facts_.data[n.kind == family::result ? n.operand[0] : id];
            n.flags.invariant = self.fixed && (self.steady || self.needed) && !is_source(n.kind);
            for (int k = 0; k < n.arity && n.flags.invariant; ++k)
                facts_.data[maker_of(g_, operand_of(g_, n, k))].needed = true;
        }
        for (int id = 0; id < g_.nodes.size; ++id)
            if (node& n = g_.nodes.data[id]; n.kind == family::result)
                n.flags.invariant = g_.nodes.data[n.operand[0]].flags.invariant;
    }

private:
    struct facts {
        bool barred = false;
        bool fixed = false;   ///< it is the same in every run
        bool steady = false;  ///< it depends on a steady port
        bool needed = false;  ///< by a node that is done once
    };

    constexpr void bar(int id) { facts_.data[maker_of(g_, beneath(g_, id))].barred = true; }

    /// `must` may need an operand's memory. A call is kept with all its results or not at all.
    constexpr void bar_demands() {
        for (int id = 0; id < g_.nodes.size; ++id) {
            const node& n = g_.nodes.data[id];
            if (has_effect(n) || !is_static(g_, n) ||
                (n.kind == family::call && n.code == opcode::scan && g_.dims.size > 0))
                facts_.data[maker_of(g_, id)].barred = true;
            bool demanding = (n.flags.demands & (add_to_mode | in_place_mode)) != 0;
            for (int k = 0; k < n.arity; ++k)
                demanding = demanding || (g_.nodes.data[operand_of(g_, n, k)].flags.demands & add_to_mode) != 0;
            if (demanding) bar(id);
            const node& maker = g_.nodes.data[maker_of(g_, id)];
            for (int k = 0; k < maker.arity && demanding && maker.kind != family::contract; ++k)
                if (needs_step(g_.nodes.data[beneath(g_, operand_of(g_, maker, k))].kind))
                    bar(operand_of(g_, maker, k));
        }
    }

    constexpr void propagate() {
        for (int id = 0; id < g_.nodes.size; ++id) {
            const node& n = g_.nodes.data[id];
            facts& self = facts_.data[id];
            self.steady = id < g_.ports.size && g_.ports.data[id].steady;
            self.fixed = !self.barred && (id >= g_.ports.size || self.steady);
            for (int k = 0; k < n.arity; ++k)
                self.fixed = self.fixed && facts_.data[operand_of(g_, n, k)].fixed,
                self.steady = self.steady || facts_.data[operand_of(g_, n, k)].steady;
        }
    }

    /// What each run overwrites cannot be kept, and what each run reads cannot be overwritten once.
    /// Returns whether there was any such value.
    constexpr bool bar_overwritten() {
        bool any = false;
        vector<bool> read_later(g_.nodes.size, false);
        for (int id = 0; id < g_.nodes.size; ++id) {
            const node& n = g_.nodes.data[id];
            if (n.kind == family::view || (facts_.data[id].fixed && facts_.data[id].steady)) continue;
            for (int k = first_read(n.kind); k < n.arity; ++k)
                read_later.data[beneath(g_, operand_of(g_, n, k))] = true;
        }
        for (int id = g_.nodes.size - 1; id >= 0; --id) {
            const node& n = g_.nodes.data[id];
            if (!is_mutation(n.kind)) continue;
            if (facts_.data[id].fixed && read_later.data[n.operand[0]] && needs_step(g_.nodes.data[n.operand[0]].kind))
                any = facts_.data[id].barred = true;
            if (facts_.data[id].fixed && !facts_.data[id].barred) continue;
            const int base = maker_of(g_, n.operand[0]);
            if (facts_.data[base].fixed && !is_source(g_.nodes.data[base].kind) &&
                g_.nodes.data[base].kind != family::view)
                any = facts_.data[base].barred = true;
        }
        return any;
    }

    graph& g_;
    vector<facts> facts_;
};

/// Sets `once`. The passes that rewrite nodes take it as a hint to leave that work where it is.
constexpr void mark_invariant_work(graph& g) {
    if (has_steady_ports(g)) steady_marker(g).run();
}

/// Marks the work again, with the copies that have been added, and moves it to the front.
constexpr void hoist_invariant_work(graph& g) {
    if (!has_steady_ports(g)) return;
    steady_marker(g).run();
    vector<std::int64_t> keys(g.nodes.size, 0);
    for (int id = 0; id < g.nodes.size; ++id)
        keys.data[id] = g.nodes.data[id].flags.invariant || is_source(g.nodes.data[id].kind) ? 0 : 1;
    reorder(g, keys);
}

constexpr bool is_steady(const schedule& plan, const access& it) {
    return it.source < plan.ports.size ? plan.ports[it.source].steady : is_cached(plan.buffers[it.source]);
}

/// Gives a product room for its packed operand.
constexpr void keep_panels(schedule& plan, step& each, const access& packed) {
    const term columns = cached_panel_columns(plan, each);
    const int size = geometry(plan).add_shape({2, {each.depth, columns}, 0});
    each.working_memory = plan.buffers.push({.type = packed.type,
                                             .shape = size,
                                             .value = packed.node,
                                             .kind = buffer_kind::working_memory,
                                             .owner = statement_of(plan, each).first_step,
                                             .level = across_calls});
}

/// Whether the right operand of a product is the same in every run and for the whole batch, and is worth packing.
constexpr bool has_steady_panels(const schedule& plan, const step& each) {
    if (!is_matrix_product(each) || is_hoisted(plan, each) || !each.has(gain::tiles) || !each.has(gain::kept_weights))
        return false;
    const shape& result = plan.shapes[each.shape];
    const access& right = plan.accesses[each.first_access + 1];
    const bool has_few_rows = gemm_form_of(plan, each).has_few_rows(target_of(plan).gemm);
    if (right.kind != access_kind::memory || !is_floating(right.type) || each.inner != result.rank - 1 ||
        has_few_rows || !repeats_along(plan, right.view, result.rank - 2))
        return false;
    return is_static_view(plan, right.view) && is_constant(each.depth) && each.depth > 0 &&
           is_constant(result.extent[each.inner]) && result.extent[each.inner] > 0 && is_steady(plan, right);
}

/// Finds the buffers in which the hoisted steps leave their results for the others.
constexpr void cache_invariant_work(schedule& plan) {
    if (!has_steady_ports(plan)) return;
    plan.buffers.own();
    vector<bool> filled(plan.buffers.size, false);
    for (const step& each : plan.steps) {
        const bool hoisted = is_hoisted(plan, each);
        for (int s = 0; s < each.access_count; ++s) {
            const access& it = plan.accesses.data[each.first_access + s];
            if (it.kind != access_kind::memory || it.source < plan.ports.size) continue;
            if (hoisted) filled.data[it.source] = true;
            else if (filled.data[it.source]) plan.buffers.data[it.source].level = across_calls;
        }
    }
}

/// Gives products by weights room to keep their panels.
constexpr void cache_packed_panels(schedule& plan) {
    if (!has_steady_ports(plan)) return;
    plan.steps.own();
    for (step& each : plan.steps)
        if (has_steady_panels(plan, each)) keep_panels(plan, each, plan.accesses[each.first_access + 1]);
}

}  // namespace weft::detail
