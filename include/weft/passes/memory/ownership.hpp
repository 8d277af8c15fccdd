#pragma once

#include <utility>
#include <weft/passes/memory/partial_writes.hpp>
#include <weft/target/tuning.hpp>

#include <weft/ir/rebuilder.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/passes/graph/schedule_early.hpp>
#include <weft/passes/memory/chain_updates.hpp>

// Makes every mutation safe to do in its base's memory, with as few copies as the order of the statements allows.
//
// Afterwards no node is dead, a view is never of a view, and:
// - a chain of mutations starts at a port that it belongs to, at uninitialized memory or at a computed value, and never
// forks;
// - every reader of a version comes before the mutation that ends that version;
// - the value of an `insert_slice` is computed, so that its loads can be scheduled apart from its store;
// - the updates of variables come last, as one parallel move, unless somebody reads the updated variable
//   or `schedule_updates_early` has placed them.

namespace weft::detail {

class ownership_pass : public rebuilder {
public:
    constexpr ownership_pass(graph& target, const vector<bool>& is_early, const fusion_tuning& limits)
        : rebuilder(target), is_early_(is_early), limits_(limits), uses_(count_uses(target)) {}

    constexpr void run() {
        start_rebuilding();
        facts_ = vector<facts>(old.size, {});
        find_port_chains();
        find_last_uses();
        for (int id = 0; id < old.size; ++id)
            if (const int uses = uses_.data[id];
                uses > 1 || (uses == 1 && !facts_.data[id].deferred) || id < g.ports.size)
                emit(id);
        const vector<int> roots = std::move(g.roots);
        for (const int root : roots)
            if (!facts_[root].deferred) g.roots.push(made[root]);
        emit_updates(roots);
    }

private:
    struct facts {
        int last_use = none;
        int beneath = none;     ///< of a view: the new node that `made` shows
        bool in_port = false;   ///< it lives in a port's memory
        bool deferred = false;  ///< an update that waits for the end
        bool copied = false;    ///< a view that gets a packed copy of its source: it is flat, or that is a view
    };

    constexpr void find_port_chains() {
        vector<int> updates(g.ports.size, 0);
        for (int p = 0; p < g.ports.size; ++p) facts_.data[p].in_port = true;
        for (const int root : g.roots)
            if (old[root].operand[0] < g.ports.size) ++updates[old[root].operand[0]];
        for (const int root : g.roots) {
            const int base = old[root].operand[0];
            facts_[root].deferred = base < g.ports.size && g.ports[base].kind == port_kind::var &&
                                    (uses_[root] == 1 || updates[base] > 1) && !is_early_[root];
            for (int id = root; is_mutation(old[id].kind) && !facts_[root].deferred; id = old[id].operand[0])
                facts_[id].in_port = true;
        }
    }

    /// A view is used for as long as its readers use it.
    constexpr void find_last_uses() {
        for (int id = old.size - 1; id >= 0; --id) {
            if (uses_.data[id] == 0) continue;
            const node& n = old.data[id];
            int when = facts_.data[id].deferred ? old.size : id;
            if (n.kind == family::view) {
                facts& self = facts_.data[id];
                if (old.data[n.operand[0]].kind == family::view) self.copied = true;
                else if (g.views.data[n.view].flat)
                    self.copied = facts_.data[n.operand[0]].in_port || !needs_step(old.data[n.operand[0]].kind);
                if (!self.copied) when = self.last_use;
            }
            for (int k = n.arity; k-- > 0;) {
                const int from = k < inline_operands ? n.operand[k] : operand_of(g, n, k);
                if (facts_.data[from].last_use < when) facts_.data[from].last_use = when;
            }
        }
    }

    constexpr int copy_of(int id, source_line line, node_role cause) {
        return g.nodes.push(copy_node(g.nodes.data[id], id, cause, line));
    }

    /// Only loops can count as they go, or cross a border.
    constexpr bool needs_loop(int id) const {
        return g.nodes.data[beneath(g, id)].kind == family::iota || has_border(g, view_in_node(g, id));
    }

    /// The new node for an old one. A view is made where it is used, since its source may have been copied by then.
    constexpr int current(int id) {
        if (old.data[id].kind != family::view) return made.data[id];
        facts& self = facts_.data[id];
        const int source = self.copied ? self.beneath : made.data[old.data[id].operand[0]];
        if (made.data[id] != none && self.beneath == source) return made.data[id];
        node view = old.data[id];
        view.operand[0] = self.beneath = source;
        return made.data[id] = g.nodes.push(view);
    }

    constexpr void emit(int id) {
        node n = old.data[id];
        if (n.kind == family::view) {
            if (facts_.data[id].copied)
                facts_.data[id].beneath = copy_of(current(n.operand[0]), n.where, node_role::needs_packing);
            return;
        }
        if (n.kind == family::uninitialized) return;
        change_operands(g, n, [&](int, int from) {
            const int fresh = old.data[from].kind == family::view ? current(from) : made.data[from];
            const bool needs_copy = fresh != none && reads_memory(n.kind) && needs_loop(fresh);
            return needs_copy ? copy_of(fresh, n.where, node_role::needs_memory) : fresh;
        });
        made.data[id] = !is_mutation(n.kind) ? g.nodes.push(n) : emit_mutation(id, n);
    }

    constexpr int emit_mutation(int id, node& n) {
        const int base = old.data[id].operand[0];
        facts& from = facts_.data[base];
        const bool unassigned = old.data[base].kind == family::uninitialized ||
                                (base < g.ports.size && g.ports[base].kind == port_kind::out);
        if (facts_.data[id].in_port) {
            if (from.last_use > id && !unassigned) {
                if ((n.flags.demands & in_place_mode) != 0)
                    g.fail(fault_at(line_of_demand(g, n), reason::operand_read_again));
                made.data[base] = copy_of(n.operand[0], n.where, node_role::still_needed);
            }
        } else if (n.kind == family::insert_slice && n.view == entire) {
            return copy_of(n.operand[1], n.where, node_role::moved);
        } else if (unassigned) {
            n.operand[0] = g.nodes.push(uninitialized_node(n.type, n.shape, n.where));
        } else if (from.last_use > id && is_only_filled(base)) {
            n.operand[0] = filled_again(base);
        } else if (from.in_port || !needs_step(g.nodes.data[n.operand[0]].kind) || from.last_use > id) {
            if ((n.flags.demands & in_place_mode) != 0 && g.nodes.data[n.operand[0]].kind != family::constant)
                g.fail(fault_at(line_of_demand(g, n),
                                from.last_use > id ? reason::operand_read_again : reason::operand_not_writable));
            n.operand[0] = copy_of(n.operand[0], n.where,
                                   g.nodes.data[n.operand[0]].kind == family::constant ? node_role::needs_memory
                                                                                       : node_role::still_needed);
        }
        detach_operands(n);
        return g.nodes.push(n);
    }

    /// Whether an old node is uninitialized memory with a constant in one part. Two paddings may start with the same.
    constexpr bool is_only_filled(int id) const {
        const node& n = old.data[id];
        return n.kind == family::insert_slice && n.view != entire && old[n.operand[0]].kind == family::uninitialized &&
               old[n.operand[1]].kind == family::constant;
    }

    constexpr int filled_again(int id) {
        node n = old.data[id];
        n.operand[0] = g.nodes.push(uninitialized_node(n.type, n.shape, n.where));
        n.operand[1] = copy_of(made[n.operand[1]], n.where, node_role::moved);
        return g.nodes.push(n);
    }

    /// Copies the operands that the mutation could overwrite while it reads them.
    constexpr void detach_operands(node& n) {
        change_operands(g, n, [&](int k, int from) {
            if (k == 0) return from;
            if (beneath(g, from) == n.operand[0]) return copy_of(from, n.where, node_role::being_overwritten);
            const bool is_stored = n.kind == family::insert_slice && !is_computed(g.nodes.data[from].kind);
            return is_stored ? copy_of(from, n.where, node_role::moved) : from;
        });
    }

    /// All values come first, then the scatters, then the other writes.
    constexpr void emit_updates(const vector<int>& roots) {
        vector<int> scattered(g.ports.size, 0);
        vector<node> updates;
        for (const int root : roots)
            if (facts_[root].deferred && old[root].kind == family::scatter) scattered[old[root].operand[0]] = 1;
        for (const int root : roots) {
            if (!facts_[root].deferred) continue;
            node n = old[root];
            change_operands(g, n, [&](int k, int from) {
                if (k == 0) return from;
                const int fresh = current(from);
                const int source = beneath(g, fresh);
                if (n.kind != family::scatter) return fresh;
                if (needs_loop(fresh)) return copy_of(fresh, n.where, node_role::needs_memory);
                const bool is_scattered = source < g.ports.size && scattered[source] != 0;
                return is_scattered ? copy_of(fresh, n.where, node_role::being_overwritten) : fresh;
            });
            detach_operands(n);
            updates.push(n);
        }
        for (const node& n : updates)
            if (n.kind == family::scatter) g.roots.push(g.nodes.push(n));
        emit_readers_first(updates);
    }

    /// Orders the writes so that, cycles apart, a variable is written after the updates that read it. The order only
    /// saves temporaries, so it is not worth its quadratic cost for many variables.
    constexpr void emit_readers_first(const vector<node>& updates) {
        const bool sorts = updates.size > 1 && updates.size <= limits_.ordered_updates;
        vector<std::uint64_t> reads(sorts ? g.nodes.size : 0, 0);
        for (int id = 0; id < reads.size; ++id) {
            const node& n = g.nodes.data[id];
            std::uint64_t ports = id < g.ports.size ? std::uint64_t{1} << id % 64 : 0;
            for (int k = n.arity; k-- > 0;)
                ports |= reads.data[k < inline_operands ? n.operand[k] : operand_of(g, n, k)];
            reads.data[id] = ports;
        }
        vector<int> waiting;
        for (int i = 0; i < updates.size; ++i)
            if (updates[i].kind == family::insert_slice) waiting.push(i);
        for (int first = 0; first < waiting.size; ++first) {
            std::uint64_t awaited = 0;
            for (int i = first; sorts && i < waiting.size; ++i)
                awaited |= reads.data[updates.data[waiting.data[i]].operand[1]] &
                           ~reads.data[updates.data[waiting.data[i]].operand[0]];
            int next = first;
            while (sorts && next < waiting.size &&
                   (awaited & reads.data[updates.data[waiting.data[next]].operand[0]]) != 0)
                ++next;
            const int chosen = waiting[next = next < waiting.size ? next : first];
            for (; next > first; --next) waiting.data[next] = waiting.data[next - 1];
            g.roots.push(g.nodes.push(updates[chosen]));
        }
    }

    const vector<bool>& is_early_;
    const fusion_tuning& limits_;
    vector<int> uses_;

    vector<facts> facts_;
};

constexpr void settle_ownership(graph& g, const tuning& how) {
    const vector<bool> is_early = schedule_updates_early(g);
    adopt_partial_writes(g);
    update_chainer(g, is_early).run();
    ownership_pass(g, is_early, how.machine.fusion).run();
}

}  // namespace weft::detail
