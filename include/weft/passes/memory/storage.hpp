#pragma once

#include <weft/ir/geometry.hpp>
#include <weft/ir/region.hpp>
#include <weft/passes/graph/addends.hpp>
#include <weft/schedule/schedule.hpp>

// Decides which values are stored, and where.
//
// It goes through the kernels backwards. Each result already has its place by then, and hands it on to an input that
// dies in that kernel. So a chain of sums ends up in the port that it is bound for, and needs no temporary. Whether a
// store then counts as write, add_to or in_place follows from the places.

namespace weft::detail {

class storage_planner : public geometry {
public:
    constexpr explicit storage_planner(schedule& plan) : geometry(plan), plan_(plan) {}

    constexpr void run() {
        plan_.placements.own();
        at_ = plan_.placements.data;
        homes_ = vector<home>(g.nodes.size, {});
        for (const int root : g.roots) homes_[root].is_root = true;
        for (const int id : plan_.members) note_reads(id);
        for (const int id : plan_.members)
            if (g.nodes.data[id].kind == family::insert_slice) lodge_with_splice(id);
        if (g.calls.size > 0) note_results();
        for (int index = plan_.groups.size - 1; index >= 0; --index) {
            const group& kernel = plan_.groups.data[index];
            if (kernel.kind > step_kind::product && kernel.kind != step_kind::call) continue;
            for (int round = 0; round < (any_demand_ ? 2 : 1); ++round)
                for (int m = 0; m < kernel.member_count; ++m)
                    hand_on(index, plan_.members.data[kernel.first_member + m], any_demand_ && round == 0);
        }
        number_buffers();
    }

private:
    /// The memory of one origin, and of all its later versions.
    struct home {
        int last_read = none;
        int scattered = none;  ///< the last group that reads it other than element by element
        int born = INT32_MAX;  ///< the first group that writes it
        int newest = none;     ///< its last version, if it is mutated
        int target = none;     ///< the origin in whose memory it lives instead
        int view = entire;     ///< and where in it
        int floor = 0;         ///< when that place is free, as `placement::floor` counts
        bool stored = false;
        bool packed = false;  ///< a flat view reads it
        bool lodged = false;  ///< a splice of it does its store
        bool is_root = false;
        bool handed_on = false;
    };

    constexpr void note_reads(int id) {
        const node& n = g.nodes.data[id];
        const int index = at_[id].group;
        home& own = homes_.data[at_[id].origin];
        if (index < own.born) own.born = index;
        if (is_mutation(n.kind)) own.stored = true, own.newest = greater_of(own.newest, id);
        any_demand_ = any_demand_ || n.flags.demands != 0;
        for (int k = first_read(n.kind); k < n.arity; ++k) {
            const node& from = g.nodes.data[operand_of(g, n, k)];
            const int source = from.kind == family::view ? from.operand[0] : operand_of(g, n, k);
            const family kind = g.nodes.data[source].kind;
            if (at_[source].group == index || is_generated(kind)) continue;
            home& read = homes_.data[at_[source].origin];
            read.stored = true, read.last_read = index;
            if (from.kind == family::view || (reads_memory(n.kind) && !reads_in_step(g, id, k))) read.scattered = index;
            if (from.kind == family::view && g.views.data[from.view].flat) read.packed = true;
        }
    }

    /// A result that nobody reads needs memory unless its kernel can skip it. A paired one waits for `place_addends`.
    constexpr void note_results() {
        for (const int id : plan_.members) {
            const node& n = g.nodes.data[id];
            if (n.kind == family::result &&
                ((n.op->kernel.modes & skip_mode) == 0 || is_scratch(g, id) || is_carry(g, n)))
                homes_.data[id].stored = true;
            if (is_paired(n) && plan_.groups.data[at_[id].group].member_count == 1)
                homes_.data[addend_of(n)].stored = false;
        }
    }

    /// A value that a splice puts in a port for good can be read from there.
    constexpr void lodge_with_splice(int id) {
        const int value = g.nodes.data[id].operand[1];
        home& its = homes_.data[value];
        if (at_[value].group != at_[id].group || its.target != none) return;
        const bool standalone = plan_.groups.data[at_[id].group].kind > step_kind::product;
        if (!standalone && !(its.stored && homes_.data[id].is_root && !its.packed && its.newest == none)) return;
        its.target = at_[id].origin, its.view = g.nodes.data[id].view, its.stored = its.lodged = true;
    }

    constexpr bool is_demanding(const node& n) const {
        bool demanding = (n.flags.demands & in_place_mode) != 0;
        for (int k = 0; k < n.arity; ++k)
            demanding = demanding || (g.nodes.data[operand_of(g, n, k)].flags.demands & add_to_mode) != 0;
        return demanding;
    }

    /// Offers the place that member `id` of a kernel stores to, if any, to that kernel's inputs.
    constexpr void hand_on(int index, int id, bool demanding_only) {
        const node& n = g.nodes.data[id];
        home& own = homes_.data[id];
        if (n.kind != family::insert_slice && (!own.stored || own.lodged)) return;
        const int value = n.kind == family::insert_slice ? n.operand[1] : id;
        const node& made = g.nodes.data[value];
        if (own.handed_on || (demanding_only && !is_demanding(made))) return;
        own.handed_on = true;
        if (at_[value].group != index) return void(offer(index, id, value, true, true));
        if ((made.flags.demands & write_mode) != 0) return;
        if (made.kind == family::result) return hand_on_result(index, id);
        for (int k = 0; k < made.arity && made.kind == family::map; ++k)
            if (offer(index, id, operand_of(g, made, k), made.code == opcode::copy, any_demand_ && is_demanding(made)))
                return;
        const group& kernel = plan_.groups.data[index];
        for (int m = 0; m < kernel.member_count; ++m) {
            const node& reader = g.nodes.data[plan_.members.data[kernel.first_member + m]];
            if (reader.shape != made.shape || reader.kind != family::map) continue;
            for (int k = 0; k < reader.arity; ++k)
                if (homes_.data[at_[operand_of(g, reader, k)].origin].last_read == index &&
                    offer(index, id, operand_of(g, reader, k), false, any_demand_ && is_demanding(reader)))
                    return;
        }
    }

    constexpr void hand_on_result(int index, int id) {
        const node& result = g.nodes.data[id];
        const node& call = g.nodes.data[result.operand[0]];
        for (int k = 0; k < call.arity && !is_scratch(g, id); ++k)
            if (reads_in_step(g, result.operand[0], k) && g.nodes.data[operand_of(g, call, k)].shape == result.shape &&
                offer(index, id, operand_of(g, call, k), false, result.flags.demands != 0))
                return;
    }

    /// Lets `input` and the result of `id` share memory, if that is safe. A plain copy then has nothing left to do.
    constexpr bool offer(int index, int id, int input, bool is_copy, bool demanded) {
        const node& n = g.nodes.data[id];
        const node& from = g.nodes.data[input];
        const int origin = at_[input].origin;
        home& guest = homes_.data[origin];
        if (from.flags.invariant != n.flags.invariant || (from.flags.invariant && guest.last_read != index))
            return false;
        if (!guest.stored || guest.target != none || from.type != n.type || at_[input].group == index) return false;
        if ((guest.newest != none && guest.newest != input) ||
            ((from.flags.demands & write_mode) != 0 && !demanded && !is_copy))
            return false;
        const bool dies = guest.last_read == index && guest.scattered != index;
        if (!dies && !(is_copy && homes_.data[id].is_root && origin >= g.ports.size)) return false;

        int host = at_[id].origin;
        int view = n.kind == family::insert_slice ? n.view : entire;
        // A loop can read memory and overwrite it in step only if it writes all of what it reads.
        const int inherited = homes_.data[host].floor + (view != entire ? homes_.data[host].floor % 2 : 0);
        const int floor = greater_of(inherited, n.kind == family::insert_slice ? at_[id].floor : 0);
        for (; homes_.data[host].target != none; host = homes_.data[host].target)
            view = compose(homes_.data[host].view, view);
        const bool whole_temporary = host >= g.ports.size && view == entire;
        if (origin < g.ports.size) {
            if (g.ports.data[origin].kind != port_kind::scratch || !whole_temporary || homes_.data[host].packed ||
                n.kind == family::insert_slice)
                return false;
            homes_.data[host].target = origin, guest.stored = false;
            return true;
        }
        if ((guest.packed && !whole_temporary) ||
            2 * guest.born + (g.nodes.data[origin].kind == family::uninitialized ? 0 : 1) < floor)
            return false;
        homes_.data[host].packed = homes_.data[host].packed || guest.packed;
        guest.target = host, guest.view = view, guest.floor = floor;
        return true;
    }

    /// Temporaries are column-major where most ports are, so that every loop runs along memory.
    constexpr void number_buffers() {
        const bool by_columns = prefers_columns(g);
        for (int p = 0; p < g.ports.size; ++p) {
            const port& each = g.ports.data[p];
            at_[p].buffer =
                plan_.buffers.push({each.type, g.nodes.data[p].shape, each.order == layout::col_major, 0, 0, p});
        }
        for (int id = g.ports.size; id < g.nodes.size; ++id)
            if (homes_.data[id].stored && homes_.data[id].target == none)
                at_[id].buffer = plan_.buffers.push({g.nodes.data[id].type, g.nodes.data[id].shape,
                                                     by_columns && !homes_.data[id].packed, INT32_MAX, none, id});
        for (int id = g.ports.size; id < g.nodes.size; ++id) {
            int host = at_[id].origin;
            if (host >= g.ports.size && !homes_.data[host].stored) continue;
            at_[id].own_store = !homes_.data[id].lodged;
            for (; homes_.data[host].target != none; host = homes_.data[host].target)
                at_[id].region = compose(homes_.data[host].view, at_[id].region);
            at_[id].buffer = at_[host].buffer;
        }
    }

    schedule& plan_;
    placement* at_ = nullptr;
    vector<home> homes_;
    bool any_demand_ = false;
};

constexpr void assign_storage(schedule& plan) { storage_planner(plan).run(); }

}  // namespace weft::detail
