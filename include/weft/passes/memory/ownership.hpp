#pragma once

#include <utility>
#include <weft/ir/graph.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/passes/graph/schedule_early.hpp>
#include <weft/passes/memory/chain_updates.hpp>

// Makes every mutation safe to do in its base's memory, with as few copies as the order of the statements allows.
//
// Afterwards no node is dead, a view is never of a view, and:
// - a chain of mutations starts at a port that it belongs to, at a blank or at a computed value, and never forks;
// - every reader of a version comes before the mutation that ends that version;
// - the value of a splice is computed, so that its loads can be scheduled apart from its store;
// - the updates of variables come last, as one parallel move, unless somebody reads the updated variable
//   or `schedule_updates_early` has placed them.

namespace weft::detail {

class owner {
public:
    constexpr explicit owner(graph& target) : g_(target), uses_(count_uses(target)), old_(std::move(target.nodes)) {}

    constexpr void run() {
        facts_ = vector<facts>(old_.size, {});
        g_.nodes.reserve(2 * old_.size + 8);
        find_port_chains();
        find_last_uses();
        for (int id = 0; id < old_.size; ++id)
            if (uses_.data[id] > (facts_.data[id].deferred ? 1 : 0) || id < g_.ports.size) emit(id);
        const vector<int> roots = std::move(g_.roots);
        for (const int root : roots)
            if (!facts_[root].deferred) g_.roots.push(facts_[root].made);
        emit_updates(roots);
    }

private:
    struct facts {
        int made = none;
        int last_use = none;
        int beneath = none;     ///< of a view: the new node that `made` shows
        bool in_port = false;   ///< it lives in a port's memory
        bool deferred = false;  ///< an update that waits for the end
        bool copied = false;    ///< a flat view that gets a packed copy of its source
    };

    constexpr void find_port_chains() {
        vector<int> updates(g_.ports.size, 0);
        for (int p = 0; p < g_.ports.size; ++p) facts_.data[p].in_port = true;
        for (const int root : g_.roots)
            if (old_[root].operand[0] < g_.ports.size) ++updates[old_[root].operand[0]];
        for (const int root : g_.roots) {
            const int base = old_[root].operand[0];
            facts_[root].deferred = base < g_.ports.size && g_.ports[base].kind == port_kind::var &&
                                    (uses_[root] == 1 || updates[base] > 1) &&
                                    (old_[root].kind != family::insert_slice || old_[root].attribute != is_due);
            for (int id = root; is_mutation(old_[id].kind) && !facts_[root].deferred; id = old_[id].operand[0])
                facts_[id].in_port = true;
        }
    }

    constexpr void find_last_uses() {
        for (int id = old_.size - 1; id >= 0; --id) {
            const node& n = old_.data[id];
            facts& self = facts_.data[id];
            if (uses_.data[id] == 0) continue;
            if (n.kind == family::view && g_.views.data[n.view].flat)
                self.copied = facts_.data[n.operand[0]].in_port || old_.data[n.operand[0]].kind <= family::view;
            const int when = self.deferred ? old_.size : n.kind == family::view && !self.copied ? self.last_use : id;
            for (int k = 0; k < n.arity; ++k)
                if (facts_.data[n.operand[k]].last_use < when) facts_.data[n.operand[k]].last_use = when;
        }
    }

    constexpr int copy_of(int id, source_line where, copy_cause cause) {
        return g_.nodes.push(copy_node(g_.nodes.data[id], id, cause, where));
    }

    /// The new node for an old one. A view is made where it is used, since its source may have been copied by then.
    constexpr int current(int id) {
        facts& self = facts_.data[id];
        if (old_.data[id].kind != family::view) return self.made;
        const int source = self.copied ? self.beneath : facts_.data[old_.data[id].operand[0]].made;
        if (self.made != none && self.beneath == source) return self.made;
        node view = old_.data[id];
        view.operand[0] = self.beneath = source;
        return self.made = g_.nodes.push(view);
    }

    constexpr void emit(int id) {
        node n = old_.data[id];
        if (n.kind == family::view) {
            if (facts_.data[id].copied)
                facts_.data[id].beneath = copy_of(current(n.operand[0]), n.where, needs_packing);
            return;
        }
        if (n.kind == family::uninitialized) return;
        for (int k = 0; k < n.arity; ++k) {
            n.operand[k] = current(n.operand[k]);
            // Only loops can count as they go.
            if (n.kind > family::reduce && n.kind != family::insert_slice && n.operand[k] != none &&
                g_.nodes.data[beneath(g_, n.operand[k])].kind == family::iota)
                n.operand[k] = copy_of(n.operand[k], n.where, needs_memory);
        }
        facts_.data[id].made = n.kind < family::insert_slice ? g_.nodes.push(n) : emit_mutation(id, n);
    }

    constexpr int emit_mutation(int id, node& n) {
        const int base = old_.data[id].operand[0];
        facts& from = facts_.data[base];
        const bool unassigned = old_.data[base].kind == family::uninitialized ||
                                (base < g_.ports.size && g_.ports[base].kind == port_kind::out);
        if (facts_.data[id].in_port) {
            if (from.last_use > id && !unassigned) {
                if ((n.demands & in_place_mode) != 0) g_.fail(fault_at(n.demanded_at, reason::operand_read_again));
                from.made = copy_of(n.operand[0], n.where, still_needed);
            }
        } else if (n.kind == family::insert_slice && n.view == entire) {
            return copy_of(n.operand[1], n.where, moved);
        } else if (unassigned) {
            n.operand[0] = g_.nodes.push(source_node(family::uninitialized, n.type, n.shape, 0, n.where));
        } else if (from.in_port || g_.nodes.data[n.operand[0]].kind < family::map || from.last_use > id) {
            if ((n.demands & in_place_mode) != 0 && g_.nodes.data[n.operand[0]].kind != family::constant)
                g_.fail(fault_at(n.demanded_at,
                                 from.last_use > id ? reason::operand_read_again : reason::operand_not_writable));
            n.operand[0] = copy_of(n.operand[0], n.where,
                                   g_.nodes.data[n.operand[0]].kind == family::constant ? needs_memory : still_needed);
        }
        detach_operands(n);
        return g_.nodes.push(n);
    }

    /// Copies the operands that the mutation could overwrite while it reads them.
    constexpr void detach_operands(node& n) {
        for (int k = 1; k < n.arity; ++k)
            if (beneath(g_, n.operand[k]) == n.operand[0] ||
                (n.kind == family::insert_slice && !is_computed(g_.nodes.data[n.operand[k]].kind)))
                n.operand[k] = copy_of(n.operand[k], n.where,
                                       beneath(g_, n.operand[k]) == n.operand[0] ? being_overwritten : moved);
    }

    /// All values come first, then the scatters, then the splices.
    constexpr void emit_updates(const vector<int>& roots) {
        vector<int> scattered(g_.ports.size, 0);
        vector<node> updates;
        for (const int root : roots)
            if (facts_[root].deferred && old_[root].kind == family::scatter) scattered[old_[root].operand[0]] = 1;
        for (const int root : roots) {
            if (!facts_[root].deferred) continue;
            node n = old_[root];
            for (int k = 1; k < n.arity; ++k) {
                n.operand[k] = current(n.operand[k]);
                const int source = beneath(g_, n.operand[k]);
                if (n.kind == family::scatter &&
                    (g_.nodes[source].kind == family::iota || (source < g_.ports.size && scattered[source] != 0)))
                    n.operand[k] =
                        copy_of(n.operand[k], n.where, source < g_.ports.size ? being_overwritten : needs_memory);
            }
            detach_operands(n);
            updates.push(n);
        }
        for (const node& n : updates)
            if (n.kind == family::scatter) g_.roots.push(g_.nodes.push(n));
        emit_readers_first(updates);
    }

    /// Orders the splices so that, cycles apart, a variable is written after the updates that read it. The order only
    /// saves temporaries, so it is not worth its quadratic cost beyond a few dozen variables.
    constexpr void emit_readers_first(const vector<node>& updates) {
        const bool sorts = updates.size > 1 && updates.size <= 48;
        vector<std::uint64_t> reads(sorts ? g_.nodes.size : 0, 0);
        for (int id = 0; id < reads.size; ++id) {
            if (id < g_.ports.size) reads.data[id] = std::uint64_t{1} << id % 64;
            for (int k = 0; k < g_.nodes.data[id].arity; ++k)
                reads.data[id] |= reads.data[g_.nodes.data[id].operand[k]];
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
            g_.roots.push(g_.nodes.push(updates[chosen]));
        }
    }

    graph& g_;
    vector<int> uses_;
    vector<node> old_;
    vector<facts> facts_;
};

/// The operand that a result has to replace, or `none`.
constexpr int replaced_operand(const graph& g, const node& result) {
    if (result.kind != family::result || (result.demands & in_place_mode) == 0) return none;
    const node& call = g.nodes.data[result.operand[0]];
    for (int k = 0; k < call.arity; ++k)
        if (reads_in_step(call, k)) return call.operand[k];
    return none;
}

/// If a variable's next value starts with partial writes to its old one, they are made in the variable.
constexpr void adopt_partial_writes(graph& g) {
    for (int i = 0; i < g.roots.size; ++i) {
        const node& root = g.nodes.data[g.roots.data[i]];
        const int variable = root.operand[0];
        if (root.kind != family::insert_slice || root.view != entire || variable >= g.ports.size ||
            g.ports.data[variable].kind != port_kind::var)
            continue;
        int last_write = none;
        int id = root.operand[1];
        for (int earlier = id; earlier != none;) {
            const node& n = g.nodes.data[id = earlier];
            earlier = is_mutation(n.kind) ? n.operand[0] : replaced_operand(g, n);
            if (earlier != none) last_write = !is_mutation(n.kind) ? none : last_write == none ? id : last_write;
        }
        if (id != variable || last_write == none) continue;
        g.nodes.own(), g.roots.own();
        if (last_write == g.nodes[g.roots[i]].operand[1]) g.roots[i] = last_write;
        else g.nodes[g.roots[i]].operand[0] = last_write;
    }
}

constexpr void settle_ownership(graph& g) { adopt_partial_writes(g), chain_updates(g), owner(g).run(); }

}  // namespace weft::detail
