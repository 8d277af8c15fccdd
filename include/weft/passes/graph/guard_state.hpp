#pragma once

#include <weft/ir/rebuilder.hpp>
#include <weft/passes/graph/early_nodes.hpp>

// Makes a call find every bad index before it changes a `var`, an `acc` or a weight. The first step that does change
// one is the gate, and a call that has met a bad index stops there.
//
// Most graphs need no new node: an embedding's gather comes early, and vouches for the scatter of its gradient. Any
// other index is computed early, and checked by a gather that has no result. A scan with indices runs early as a whole.
//
// An index may depend on a write in place, such as that of a cache. That write is then made early too, and undone from
// a copy of the part that it replaced, and made again behind the gate. So the variable is never copied as a whole.

namespace weft::detail {

class state_guard : public rebuilder {
public:
    constexpr explicit state_guard(graph& target)
        : rebuilder(target), analysis_(target), first_checked_(target.nodes.size, none) {}

    constexpr vector<int> run() {
        if (analysis_.boundary == none) return {};
        start_rebuilding();
        for (int id = 0; id < old.size; ++id)
            if (analysis_.of.data[id].early) emit_early(id);
        for (int id = analysis_.boundary; id < old.size; ++id)
            if (!analysis_.of.data[id].early && is_indexed(old.data[id])) check_indices(old.data[id]);
        undo_and_redo();
        for (int id = analysis_.boundary; id < old.size; ++id)
            if (!analysis_.of.data[id].early) made.data[id] = g.nodes.push(with_new_operands(id));
        finish_rebuilding();
        return std::move(before_gate_);
    }

private:
    /// An index operand of the old graph that an early node reads.
    struct checked_index {
        int view = entire;
        index_range range{};
        int next = none;  ///< of the same source
    };

    /// A write to state that is made before the gate.
    struct speculative_write {
        int old;    ///< its node in the old graph
        int made;   ///< and in the new one
        int saved;  ///< the part that it replaces
    };

    constexpr int push_before_gate(const node& n) {
        before_gate_.push(g.nodes.size);
        return g.nodes.push(n);
    }

    /// A view is made again if its source has been redone since.
    constexpr int current(int id) {
        int& latest = made.data[id];
        if (old.data[id].kind == family::view && g.nodes[latest].operand[0] != made[old.data[id].operand[0]])
            latest = g.nodes.push(with_new_operands(id));
        return latest;
    }

    constexpr node with_new_operands(int id) {
        node n = old.data[id];
        change_operands(g, n, [&](int, int from) { return current(from); });
        return n;
    }

    constexpr int old_source(int id) const { return old[id].kind == family::view ? old[id].operand[0] : id; }

    /// Notes that index operand `k` of the old node `n` is checked. Returns false if it was already.
    constexpr bool note_checked(const node& n, int k) {
        const int id = operand_of(g, n, k);
        int& first = first_checked_[old_source(id)];
        const checked_index index{.view = old[id].kind == family::view ? old[id].view : entire,
                                  .range = range_of_index(g, n, k),
                                  .next = first};
        for (int known = first; known != none; known = checked_.data[known].next)
            if (checked_.data[known].view == index.view && checked_.data[known].range == index.range) return false;
        first = checked_.push(index);
        return true;
    }

    constexpr void emit_early(int id) {
        const node n = with_new_operands(id);
        for (int k = is_indexed(n) ? first_index(n) : n.arity; k < n.arity; ++k) note_checked(old.data[id], k);
        if (is_mutation(n.kind) && is_state(g, analysis_.origins[id])) made.data[id] = emit_speculative(id, n);
        else made.data[id] = reads_indices(g, n) ? push_before_gate(n) : g.nodes.push(n);
    }

    /// The operands have to last until the write is redone, so those that may change by then are copied.
    constexpr int emit_speculative(int id, node n) {
        change_operands(g, n, [&](int k, int from) {
            const int source = old_source(operand_of(g, old[id], k));
            if (k == 0 || !(analysis_.of[source].overwritten || is_state(g, analysis_.origins[source]))) return from;
            return g.nodes.push(copy_node(g.nodes[from], from, node_role::being_overwritten, n.where));
        });
        const int saved = save_part(n);
        const int write = push_before_gate(n);
        speculative_.push({.old = id, .made = write, .saved = saved});
        return write;
    }

    /// A copy of the elements that `write` will replace.
    constexpr int save_part(const node& write) {
        const int part_shape = g.nodes[write.operand[1]].shape;
        if (write.kind == family::insert_slice) {
            const node part = view_node(write.type, part_shape, write.operand[0], write.view, write.where);
            const int source = write.view == entire ? write.operand[0] : g.nodes.push(part);
            return g.nodes.push(copy_node(part, source, node_role::being_overwritten, write.where));
        }
        const selection place = selection_of(g, write);
        node part = gather_node(write.type, part_shape, write.operand[0], place.view, place.axes, write.where);
        add_operands(g, part, place.index, place.count);
        return push_before_gate(part);
    }

    constexpr void undo_and_redo() {
        vector<int> latest(g.ports.size, none);
        for (const speculative_write& each : speculative_) latest[analysis_.origins[each.old]] = each.made;
        const auto repeated = [&](const speculative_write& each) {
            node write = g.nodes[each.made];
            write.operand[0] = std::exchange(latest[analysis_.origins[each.old]], g.nodes.size);
            write.flags.demands = 0;
            return write;
        };
        for (int i = speculative_.size - 1; i >= 0; --i) {
            node undo = repeated(speculative_[i]);
            undo.operand[1] = speculative_[i].saved;
            undo.code = opcode::none;
            undo.role = node_role::plain;
            push_before_gate(undo);
        }
        for (const speculative_write& each : speculative_) made[each.old] = g.nodes.push(repeated(each));
    }

    constexpr void check_indices(const node& n) {
        for (int k = first_index(n); k < n.arity; ++k) {
            if (!note_checked(n, k)) continue;
            const index_range range = range_of_index(g, n, k);
            const term choices = add(subtract(range.extent, range.span), 1);
            const int indices = without_repeats(operand_of(g, n, k));
            view_map first_element{.shape = g.nodes[indices].shape, .source = add_shape(vector_shape(choices))};
            for (int j = 0; j < g.shapes[first_element.shape].rank; ++j) first_element.axis[j] = none;
            const int table = g.nodes.push(constant_node(n.type, first_element.source, 0, n.where));
            node check = gather_node(n.type, first_element.shape, table, add_view(first_element),
                                     indexing(0, choices == 1 ? none : 0), n.where);
            add_operands(g, check, &indices, 1);
            push_before_gate(check);
        }
    }

    /// The elements of the old node `id`, each once. An axis that repeats them 0 times still leaves none.
    constexpr int without_repeats(int id) {
        const node& n = old[id];
        if (n.kind != family::view) return made[id];
        const view_map map = g.views[n.view];
        shape distinct = g.shapes[map.shape];
        constexpr std::int64_t many = std::int64_t{1} << 32;
        for (int j = 0; j < distinct.rank; ++j)
            if (map.axis[j] == none) distinct.extent[j] = divide(add(distinct.extent[j], many - 1), many);
        const shape source = g.shapes[map.source];
        const int view = add_view(source, distinct, map);
        if (view == entire) return made[n.operand[0]];
        return g.nodes.push(view_node(n.type, add_shape(distinct), made[n.operand[0]], view, n.where));
    }

    gate_analysis analysis_;
    vector<int> first_checked_;  ///< for each old node
    vector<checked_index> checked_;
    vector<speculative_write> speculative_;
    vector<int> before_gate_;
};

/// Orders the nodes around the gate, and keeps what `settle_ownership` has established. Returns those that have to be
/// done before the call may change its state, in ascending order.
constexpr vector<int> guard_state(graph& g) {
    for (int id = has_state(g) ? g.nodes.size : 0; id-- > 0;)
        if (reads_memory(g.nodes.data[id].kind) && reads_indices(g, g.nodes.data[id])) return state_guard(g).run();
    return {};
}

}  // namespace weft::detail
