#pragma once

#include <utility>
#include <weft/ir/geometry.hpp>
#include <weft/ir/rebuilder.hpp>
#include <weft/passes/graph/addends.hpp>
#include <weft/schedule/schedule.hpp>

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
    constexpr explicit state_guard(graph& target) : rebuilder(target) {}

    constexpr void run() {
        const int boundary = first_possible_write();
        if (boundary == none) return;
        facts_ = vector<facts>(g.nodes.size, {});
        find_early_nodes(boundary);
        start_rebuilding();
        for (int id = 0; id < old.size; ++id)
            if (facts_.data[id].early) emit_early(id);
        for (int id = boundary; id < old.size; ++id)
            if (!facts_.data[id].early && is_indexed(old.data[id])) check_indices(old.data[id]);
        undo_and_redo();
        for (int id = boundary; id < old.size; ++id)
            if (!facts_.data[id].early) made.data[id] = g.nodes.push(with_new_operands(id));
        finish_rebuilding();
    }

private:
    struct facts {
        bool early = false;        ///< it goes before the gate
        bool overwritten = false;  ///< by an early node, so all its readers are early
    };

    /// An index operand of the old graph that an early node reads.
    struct checked_index {
        int source;
        int view;
        index_range range;

        constexpr bool operator==(const checked_index&) const = default;
    };

    /// A write to state that is made before the gate.
    struct trial {
        int old;    ///< its node in the old graph
        int made;   ///< and in the new one
        int saved;  ///< the part that it replaces
    };

    /// The first node that may store into state, or `none` if the graph needs no gate. Nodes with a `must`, and calls
    /// that are paired with a sum into state, count so that they keep their modes.
    constexpr int first_possible_write() const {
        int first = g.nodes.size;
        bool writes = false;
        bool indexes = false;
        for (int id = 0; id < g.nodes.size; ++id) {
            const node& n = g.nodes.data[id];
            const bool is_write = is_state_write(g, id);
            writes = writes || is_write;
            indexes = indexes || reads_indices(g, n);
            if (is_write || (n.flags.demands & (add_to_mode | in_place_mode)) != 0)
                first = lesser(first, maker_of(g, id));
            if (is_paired(n) && is_state(g, origin_of(g, beneath(g, accumulator_of(n)))))
                first = lesser(first, maker_of(g, addend_of(n)));
            if (is_write && n.kind == family::insert_slice) first = lesser(first, start_of_indexed(n.operand[1]));
        }
        return writes && indexes ? greater_of(first, g.ports.size) : none;
    }

    /// Where the making of a gathered or scattered value starts. Checking its indices costs less than holding it back.
    constexpr int start_of_indexed(int value) const {
        const int origin = origin_of(g, value);
        const bool is_fresh = origin >= g.ports.size && !g.nodes.data[origin].flags.invariant;
        return is_fresh && is_indexed(g.nodes.data[value]) ? maker_of(g, origin) : g.nodes.size;
    }

    /// Early nodes are those before `boundary`, and all that the later indices wait for.
    constexpr void find_early_nodes(int boundary) {
        bool has_early_effect = false;
        for (int id = g.nodes.size - 1; id >= 0; --id) {
            const node& n = g.nodes.data[id];
            bool& early = facts_.data[id].early;
            early = early || id < boundary || reads_overwritten(n) || (has_effect(n) && has_early_effect) ||
                    (is_scan(n) && reads_indices(g, n));
            if (!early) {
                for (int k = first_index(n); k < n.arity && is_indexed(n); ++k)
                    facts_.data[beneath(g, operand_of(g, n, k))].early = true;
                continue;
            }
            has_early_effect = has_early_effect || has_effect(n);
            for (int k = 0; k < n.arity; ++k) facts_.data[operand_of(g, n, k)].early = true;
            if (n.kind != family::call) note_overwritten(n);
            for (int result = n.kind == family::call ? end_of_results(g, id) : id; --result > id;) {
                facts_.data[result].early = true;
                note_overwritten(g.nodes.data[result]);
            }
        }
    }

    constexpr bool reads_overwritten(const node& n) const {
        for (int k = first_read(n.kind); k < n.arity && n.kind != family::view; ++k)
            if (facts_.data[beneath(g, operand_of(g, n, k))].overwritten) return true;
        return false;
    }

    /// A mutation overwrites its base, and a node with a `must` may overwrite an operand.
    constexpr void note_overwritten(const node& n) {
        if (is_mutation(n.kind)) {
            facts_.data[n.operand[0]].overwritten = true;
            return;
        }
        bool replaces = (n.flags.demands & in_place_mode) != 0;
        for (int k = 0; k < n.arity; ++k)
            replaces = replaces || (g.nodes.data[operand_of(g, n, k)].flags.demands & add_to_mode) != 0;
        const node& maker = n.kind == family::result ? g.nodes.data[n.operand[0]] : n;
        for (int k = 0; k < maker.arity && replaces; ++k)
            if (const int source = beneath(g, operand_of(g, maker, k)); g.nodes.data[source].kind != family::constant)
                facts_.data[source].overwritten = true;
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
        const node& index = old[operand_of(g, n, k)];
        const checked_index next{.source = old_source(operand_of(g, n, k)),
                                 .view = index.kind == family::view ? index.view : entire,
                                 .range = range_of_index(g, n, k)};
        for (const checked_index& known : checked_)
            if (known == next) return false;
        checked_.push(next);
        return true;
    }

    constexpr void emit_early(int id) {
        node n = with_new_operands(id);
        n.flags.before_gate = reads_indices(g, n);
        for (int k = first_index(n); k < n.arity && is_indexed(n); ++k) note_checked(old.data[id], k);
        const bool is_trial = is_mutation(n.kind) && is_state(g, origin_of(g, n.operand[0]));
        made.data[id] = is_trial ? emit_trial(id, n) : g.nodes.push(n);
    }

    /// The operands have to last until the write is redone, so those that may change by then are copied.
    constexpr int emit_trial(int id, node n) {
        change_operands(g, n, [&](int k, int from) {
            const bool may_change = facts_[old_source(operand_of(g, old[id], k))].overwritten ||
                                    is_state(g, origin_of(g, beneath(g, from)));
            return k > 0 && may_change
                       ? g.nodes.push(copy_node(g.nodes[from], from, node_role::being_overwritten, n.where))
                       : from;
        });
        n.flags.before_gate = true;
        const int saved = save_part(n);
        const int write = g.nodes.push(n);
        trials_.push({.old = id, .made = write, .saved = saved});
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
        part.flags.before_gate = true;
        return g.nodes.push(part);
    }

    constexpr void undo_and_redo() {
        vector<int> latest(g.ports.size, none);
        for (const trial& each : trials_) latest[origin_of(g, each.made)] = each.made;
        const auto append = [&](node write) {
            int& version = latest[origin_of(g, write.operand[0])];
            write.operand[0] = version;
            write.flags.demands = 0;
            version = g.nodes.push(write);
            return version;
        };
        for (int i = trials_.size - 1; i >= 0; --i) {
            node undo = g.nodes[trials_[i].made];
            undo.operand[1] = trials_[i].saved;
            undo.code = opcode::none;
            append(undo);
        }
        for (const trial& each : trials_) {
            node redo = g.nodes[each.made];
            redo.flags.before_gate = false;
            made[each.old] = append(redo);
        }
    }

    constexpr void check_indices(const node& n) {
        for (int k = first_index(n); k < n.arity; ++k) {
            if (!note_checked(n, k)) continue;
            const index_range range = range_of_index(g, n, k);
            const term choices = add(subtract(range.extent, range.span), 1);
            const int table_shape = add_shape({.rank = 1, .extent = {choices}, .hash = 0});
            const int indices = without_repeats(operand_of(g, n, k));
            view_map first_element{};
            first_element.shape = g.nodes[indices].shape;
            first_element.source = table_shape;
            for (int j = 0; j < g.shapes[first_element.shape].rank; ++j) first_element.axis[j] = none;
            const int table = g.nodes.push(constant_node(n.type, table_shape, 0, n.where));
            node check = gather_node(n.type, first_element.shape, table, add_view(first_element),
                                     indexing(0, choices == 1 ? none : 0), n.where);
            add_operands(g, check, &indices, 1);
            check.flags.before_gate = true;
            g.nodes.push(check);
        }
    }

    /// The elements of the old node `id`, each once. An axis that repeats them 0 times still leaves none.
    constexpr int without_repeats(int id) {
        node n = old[id];
        if (n.kind != family::view) return made[id];
        const view_map map = g.views[n.view];
        shape once = g.shapes[map.shape];
        constexpr std::int64_t many = std::int64_t{1} << 32;
        for (int j = 0; j < once.rank; ++j)
            if (map.axis[j] == none) once.extent[j] = divide(add(once.extent[j], many - 1), many);
        const shape source = g.shapes[map.source];
        n.view = add_view(source, once, map);
        n.shape = add_shape(once);
        n.operand[0] = made[n.operand[0]];
        n.flags.demands = 0;
        n.flags.invariant = false;
        return n.view == entire ? n.operand[0] : g.nodes.push(n);
    }

    vector<facts> facts_;
    vector<checked_index> checked_;
    vector<trial> trials_;
};

/// Orders the nodes around the gate, and sets their `before_gate`. It keeps what `settle_ownership` has established.
constexpr void guard_state(graph& g) {
    if (has_state(g)) state_guard(g).run();
}

}  // namespace weft::detail
