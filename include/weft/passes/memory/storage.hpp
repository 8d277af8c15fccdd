#pragma once

#include <weft/ir/geometry.hpp>
#include <weft/ir/region.hpp>
#include <weft/passes/graph/addends.hpp>
#include <weft/schedule/schedule.hpp>

// Decides which values are stored, and where.
//
// It goes through the kernels backwards, so each result already has its place. An operand that nothing reads after that
// kernel is then computed into the same place. So a chain of sums ends up in the port that it is bound for, and needs
// no temporary. Whether a store counts as write, add_to or in_place follows from the places.

namespace weft::detail {

class storage_planner : public geometry {
public:
    constexpr explicit storage_planner(schedule& plan)
        : geometry(plan), plan_(plan), nodes_(plan.nodes.data), memories_(plan.nodes.size, {}) {
        plan.placements.own();
        at_ = plan.placements.data;
    }

    constexpr void run() {
        for (const int root : g.roots) memories_[root].is_root = true;
        for (int m = 0; m < plan_.members.size; ++m) note_member(plan_.members.data[m]);
        for (const int id : writes_) store_through_write(id);
        if (g.calls.size > 0) note_results();
        for (kernel_ = plan_.groups.size - 1; kernel_ >= 0; --kernel_) {
            const step_kind kind = plan_.groups.data[kernel_].kind;
            if (!has_loops(kind) && kind != step_kind::call) continue;
            if (g.demand_lines.size > 0) share_places(true);
            share_places(false);
        }
        number_buffers();
    }

private:
    /// The memory of one origin, and of all its later versions.
    struct memory {
        int last_read = none;
        int scattered = none;  ///< the last group that reads it other than element by element
        int newest = none;     ///< its last version, if it is mutated
        int alias_of = none;   ///< the origin in whose memory it lives instead
        int view = entire;     ///< and where in it
        int born = INT32_MAX;  ///< the first group that mutates it
        int floor = 0;         ///< when that place is free, as `placement::floor` counts
        bool stored = false;
        bool packed = false;           ///< a flat view reads it
        bool interleaved = false;      ///< a call takes its last axis for the parts of complex numbers
        bool stored_by_write = false;  ///< an `insert_slice` of it does its store
        bool is_root = false;
        bool is_shared = false;  ///< its place has been offered to the operands of its kernel
    };

    /// An operand of the current kernel that no later one reads.
    struct dying_operand {
        int operand;
        int reader;
    };

    constexpr void note_member(int id) {
        const node& n = nodes_[id];
        const family kind = n.kind;
        const int index = at_[id].group;
        if (is_mutation(kind)) {
            memory& own = memories_.data[at_[id].origin];
            own.stored = true;
            own.born = lesser(own.born, index);
            own.newest = greater_of(own.newest, id);
            if (kind == family::insert_slice) writes_.push(id);
        }
        for (int k = first_read(kind), arity = n.arity; k < arity; ++k) {
            const int from = k < inline_operands ? n.operand[k] : operand_of(g, n, k);
            if (at_[from].group == index) continue;
            const int view = nodes_[from].kind == family::view ? nodes_[from].view : entire;
            const int source = view != entire ? nodes_[from].operand[0] : from;
            if (is_generated(nodes_[source].kind) || (view != entire && at_[source].group == index)) continue;
            memory& read = memories_.data[at_[source].origin];
            read.stored = true;
            read.last_read = index;
            if (view != entire || (reads_memory(kind) && !reads_in_step(g, id, k) && !starts_carry(g, n, k)))
                read.scattered = index;
            if (view != entire && g.views.data[view].flat) read.packed = true;
            if (kind == family::call && k < max_operands && (n.op->kernel.interleaved_operands >> k & 1) != 0)
                read.interleaved = true;
        }
        if (kind == family::result && n.op->kernel.interleaved_results != 0 &&
            (n.op->kernel.interleaved_results >> n.result_position() & 1) != 0)
            memories_.data[id].interleaved = true;
    }

    /// A result that nobody reads needs memory unless its kernel can skip it. A paired one waits for `place_addends`.
    constexpr void note_results() {
        for (const int id : plan_.members) {
            const node& n = nodes_[id];
            if (n.kind == family::result &&
                ((n.op->kernel.modes & skip_mode) == 0 || is_scratch(g, id) || is_carry(g, n)))
                memories_.data[id].stored = true;
            if (n.role == node_role::accumulates && plan_.groups.data[at_[id].group].member_count == 1)
                memories_.data[addend_of(n)].stored = false;
        }
    }

    /// A value that a write puts in a port for good can be read from there.
    constexpr void store_through_write(int id) {
        const int value = nodes_[id].operand[1];
        memory& its = memories_.data[value];
        if (at_[value].group != at_[id].group || its.alias_of != none || has_border(g, nodes_[id].view)) return;
        const bool is_final = its.stored && memories_.data[id].is_root && !its.packed && its.newest == none;
        if (!is_final && has_loops(plan_.groups.data[at_[id].group].kind)) return;
        if (its.interleaved && !interleave(at_[id].origin, nodes_[id].view)) return;
        its.alias_of = at_[id].origin;
        its.view = nodes_[id].view;
        its.stored = its.stored_by_write = true;
    }

    /// Sees to it that the last axis of a view of the memory of `owner` holds neighbours, at an even place. Returns
    /// false if it cannot.
    constexpr bool interleave(int owner, int view) {
        const bool is_port = owner < g.ports.size;
        if (is_port && !is_complex(g.ports[owner].type)) return false;
        const shape& whole = g.shapes[nodes_[owner].shape];
        const int parts = is_port && g.ports[owner].order == layout::col_major ? 0 : whole.rank - 1;
        if (view != entire) {
            const view_map& map = g.views[view];
            const int last = g.shapes[map.shape].rank - 1;
            if (last < 0 || map.axis[last] != parts || map.step[last] != 1 || whole.extent[parts] != 2) return false;
        } else if (parts != whole.rank - 1) {
            return false;
        }
        return memories_.data[owner].interleaved = true;
    }

    constexpr bool is_demanding(const node& n) const {
        if (g.demand_lines.size == 0) return false;
        bool demanding = (n.flags.demands & in_place_mode) != 0;
        for (int k = 0; k < n.arity; ++k)
            demanding = demanding || (nodes_[operand_of(g, n, k)].flags.demands & add_to_mode) != 0;
        return demanding;
    }

    /// Offers each place that the current kernel stores to, to its operands. What `must` demands goes first.
    constexpr void share_places(bool demanding_only) {
        const group& kernel = plan_.groups.data[kernel_];
        for (int m = kernel.first_member, end = m + kernel.member_count; m < end; ++m) {
            const int id = plan_.members.data[m];
            const bool is_write = nodes_[id].kind == family::insert_slice;
            if (is_write && has_border(g, nodes_[id].view)) continue;
            if (!is_write && (!memories_.data[id].stored || memories_.data[id].stored_by_write)) continue;
            const int value = is_write ? nodes_[id].operand[1] : id;
            if (memories_.data[id].is_shared || (demanding_only && !is_demanding(nodes_[value]))) continue;
            memories_.data[id].is_shared = true;
            share_place(id, value);
        }
    }

    /// Node `id` stores `value`. The operands of that come first, and then any others of its shape.
    constexpr void share_place(int id, int value) {
        const node& made = nodes_[value];
        if (at_[value].group != kernel_) {
            offer(id, value, true, true);
            return;
        }
        if ((made.flags.demands & write_mode) != 0) return;
        if (made.kind == family::result) return share_place_of_result(id);
        for (int k = made.kind == family::map ? 0 : made.arity; k < made.arity; ++k) {
            const int from = k < inline_operands ? made.operand[k] : operand_of(g, made, k);
            if (at_[from].group != kernel_ && offer(id, from, made.code == opcode::copy, is_demanding(made))) return;
        }
        if (listed_kernel_ != kernel_) list_dying_operands();
        while (first_dying_ < dying_.size &&
               memories_.data[at_[dying_.data[first_dying_].operand].origin].alias_of != none)
            ++first_dying_;
        for (int i = first_dying_; i < dying_.size; ++i) {
            const node& reader = nodes_[dying_.data[i].reader];
            if (reader.shape == made.shape && offer(id, dying_.data[i].operand, false, is_demanding(reader))) return;
        }
    }

    constexpr void list_dying_operands() {
        listed_kernel_ = kernel_;
        first_dying_ = dying_.size = 0;
        const group& kernel = plan_.groups.data[kernel_];
        for (int m = kernel.first_member, end = m + kernel.member_count; m < end; ++m) {
            const int id = plan_.members.data[m];
            const node& n = nodes_[id];
            for (int k = 0, arity = n.kind == family::map ? n.arity : 0; k < arity; ++k) {
                const int from = k < inline_operands ? n.operand[k] : operand_of(g, n, k);
                if (at_[from].group == kernel_) continue;
                const int origin = at_[from].origin;
                if (memories_.data[origin].last_read == kernel_ && memories_.data[origin].scattered != kernel_ &&
                    (origin >= g.ports.size || g.ports.data[origin].kind == port_kind::scratch))
                    dying_.push({.operand = from, .reader = id});
            }
        }
    }

    constexpr void share_place_of_result(int id) {
        const node& result = nodes_[id];
        const node& call = nodes_[result.operand[0]];
        if (is_carry(g, result)) offer(id, operand_of(g, call, result.result_position()), false, false);
        for (int k = is_scratch(g, id) ? call.arity : 0; k < call.arity; ++k) {
            const int from = operand_of(g, call, k);
            if (reads_in_step(g, result.operand[0], k) && nodes_[from].shape == result.shape &&
                offer(id, from, false, result.flags.demands != 0))
                return;
        }
    }

    /// Lets `input` and the result of `id` share memory, if that is safe. A plain copy then has nothing left to do.
    constexpr bool offer(int id, int input, bool is_copy, bool demanded) {
        const int origin = at_[input].origin;
        memory& operand = memories_.data[origin];
        if (!operand.stored || operand.alias_of != none) return false;
        const bool dies = operand.last_read == kernel_ && operand.scattered != kernel_;
        if (!dies && !(is_copy && memories_.data[id].is_root && origin >= g.ports.size)) return false;
        const node& n = nodes_[id];
        const node& from = nodes_[input];
        if (from.flags.invariant != n.flags.invariant || (from.flags.invariant && operand.last_read != kernel_))
            return false;
        if (from.type != n.type || (operand.newest != none && operand.newest != input) ||
            ((from.flags.demands & write_mode) != 0 && !demanded && !is_copy))
            return false;
        const bool is_write = n.kind == family::insert_slice;
        int owner = at_[id].origin;
        int view = is_write ? n.view : entire;
        // A loop can read memory and overwrite it in step only if it writes all of what it reads.
        const int inherited = memories_.data[owner].floor + (view != entire ? memories_.data[owner].floor % 2 : 0);
        const int floor = is_write ? greater_of(inherited, at_[id].floor) : inherited;
        for (; memories_.data[owner].alias_of != none; owner = memories_.data[owner].alias_of)
            view = compose(memories_.data[owner].view, view);
        const bool whole_temporary = owner >= g.ports.size && view == entire;
        if (origin < g.ports.size) {
            if (g.ports.data[origin].kind != port_kind::scratch || !whole_temporary || memories_.data[owner].packed ||
                is_write || (memories_.data[owner].interleaved && !interleave(origin, entire)))
                return false;
            memories_.data[owner].alias_of = origin;
            operand.stored = false;
            return true;
        }
        const int first_store = nodes_[origin].kind == family::uninitialized
                                    ? 2 * operand.born
                                    : 2 * lesser(at_[origin].group, operand.born) + 1;
        if ((operand.packed && !whole_temporary) || first_store < floor) return false;
        if (first_store == floor && is_scan(nodes_[maker_of(g, origin)]) && !starts_from(origin, id)) return false;
        if (operand.interleaved && !interleave(owner, view)) return false;
        if (operand.packed) memories_.data[owner].packed = true;
        operand.alias_of = owner;
        operand.view = view;
        operand.floor = floor;
        return true;
    }

    /// Whether a result of a scan is a carry whose first value is what the write `id` replaces. Any other result in
    /// that place might overwrite the value before its own carry has taken it.
    constexpr bool starts_from(int result, int id) const {
        if (nodes_[id].kind != family::insert_slice || !is_carry(g, nodes_[result])) return false;
        const int start = operand_of(g, nodes_[nodes_[result].operand[0]], nodes_[result].result_position());
        return at_[beneath(g, start)].origin == at_[id].origin && view_in_node(g, start) == nodes_[id].view;
    }

    /// Temporaries are column-major where most ports are, so that every loop runs along memory.
    constexpr void number_buffers() {
        const bool by_columns = prefers_columns(g);
        const int ports = g.ports.size;
        for (int p = 0; p < ports; ++p) {
            const port& each = g.ports.data[p];
            at_[p].buffer = plan_.buffers.push({.type = nodes_[p].type,
                                                .shape = nodes_[p].shape,
                                                .col_major = each.order == layout::col_major,
                                                .value = p,
                                                .has_unit_stride = promises_unit_stride(each)});
        }
        vector<int> stored;
        for (int id = ports; id < g.nodes.size; ++id) {
            const int origin = at_[id].origin;
            if (origin >= ports && !memories_.data[origin].stored) continue;
            stored.push(id);
            if (origin != id || memories_.data[id].alias_of != none) continue;
            at_[id].buffer = plan_.buffers.push(
                {.type = nodes_[id].type,
                 .shape = nodes_[id].shape,
                 .col_major = by_columns && !memories_.data[id].packed && !memories_.data[id].interleaved,
                 .first_step = INT32_MAX,
                 .last_step = none,
                 .value = id});
        }
        for (int i = 0; i < stored.size; ++i) {
            placement& its = at_[stored.data[i]];
            int owner = its.origin;
            its.own_store = !memories_.data[stored.data[i]].stored_by_write;
            for (; memories_.data[owner].alias_of != none; owner = memories_.data[owner].alias_of)
                its.region = compose(memories_.data[owner].view, its.region);
            its.buffer = at_[owner].buffer;
        }
    }

    schedule& plan_;
    const node* nodes_;
    placement* at_ = nullptr;
    vector<memory> memories_;
    vector<int> writes_;  ///< the `insert_slice` nodes
    int kernel_ = none;   ///< the current one

    // The dying operands of `listed_kernel_`. Those before `first_dying_` have their places.
    vector<dying_operand> dying_;
    int first_dying_ = 0;
    int listed_kernel_ = none;
};

constexpr void assign_storage(schedule& plan) { storage_planner(plan).run(); }

}  // namespace weft::detail
