#pragma once

#include <weft/ir/overlap.hpp>
#include <weft/passes/graph/addends.hpp>
#include <weft/passes/memory/places.hpp>

// Checks that the plan does what `must` demanded, and says why if it does not.

namespace weft::detail {

class demand_checker : public geometry {
public:
    constexpr explicit demand_checker(schedule& plan) : geometry(plan), plan_(plan) {}

    constexpr void run() {
        for (int id = 0; id < g.nodes.size && g.faults.size == 0; ++id) {
            const node& n = g.nodes.data[id];
            if ((n.flags.demands & (add_to_mode | in_place_mode)) == 0 || is_mutation(n.kind)) continue;
            if (first_reader_.size == 0) list_readers();
            if ((n.flags.demands & add_to_mode) != 0) check_add_to(id);
            if ((n.flags.demands & in_place_mode) != 0) check_in_place(id);
        }
    }

private:
    struct reading {
        int reader;
        int operand;  ///< the node that it names, which may be a view
        int next;
    };

    constexpr int beneath(int id) const { return detail::beneath(g, id); }
    constexpr int view_of(int id) const { return view_in_node(g, id); }
    constexpr int group_of(int id) const { return plan_.placements.data[id].group; }

    /// Each list runs from the last reader to the first.
    constexpr void list_readers() {
        first_reader_ = vector<int>(g.nodes.size, none);
        for (int id = 0; id < g.nodes.size; ++id) {
            const node& n = g.nodes.data[id];
            for (int k = 0; k < n.arity && n.kind != family::view; ++k) {
                int& first = first_reader_.data[beneath(operand_of(g, n, k))];
                first = readings_.push({.reader = id, .operand = operand_of(g, n, k), .next = first});
            }
        }
    }

    constexpr void refuse(int id, reason why, int other = none) {
        fault problem =
            fault_at(line_of_demand(g, g.nodes[id]), why, other == none ? source_line{} : g.nodes[other].where);
        if (g.nodes[id].kind == family::result) problem.words << " (" << g.nodes[id].op->name << ')';
        if (g.nodes[id].kind == family::result && g.nodes[id].op->kernel.is_asynchronous)
            problem.words << ": update its var with it, or pass a copy";
        g.fail(problem);
    }

    /// A reader of `operand` that still needs it after `id`, in the user's order or in the plan's.
    constexpr int later_reader(int operand, int id) const {
        const int source = beneath(operand);
        for (int r = first_reader_[source]; r != none; r = readings_[r].next) {
            const int reader = readings_[r].reader;
            if (is_mutation(g.nodes[reader].kind) && g.nodes[reader].operand[0] == source) continue;
            const bool later = (reader > id && source >= g.ports.size) || group_of(reader) > group_of(id);
            if (later && !provably_disjoint(g, view_of(readings_[r].operand), view_of(operand))) return reader;
        }
        return none;
    }

    /// Whether the kernel of `id` reads `operand` at other indices than its own.
    constexpr bool is_read_elsewhere(int operand, int id) const {
        for (int r = first_reader_[beneath(operand)]; r != none; r = readings_[r].next) {
            const reading& read = readings_[r];
            const bool aligned =
                g.nodes[read.reader].kind != family::contract && view_of(read.operand) == view_of(operand);
            if (group_of(read.reader) == group_of(id) && !is_mutation(g.nodes[read.reader].kind) && !aligned &&
                !provably_disjoint(g, view_of(read.operand), view_of(operand)))
                return true;
        }
        return false;
    }

    enum class storing : unsigned char { nowhere, over_operand, elsewhere };

    constexpr storing storing_of(int id, int operand) {
        const place wanted = operand == none ? place{none, entire} : place_of(*this, plan_, operand);
        storing result = storing::nowhere;
        const auto consider = [&](int store) {
            if (destination_of(*this, plan_, store) == wanted) result = storing::over_operand;
            else if (result == storing::nowhere) result = storing::elsewhere;
        };
        if (plan_.placements[id].buffer != none) consider(id);
        for (int r = first_reader_[id]; r != none; r = readings_[r].next)
            if (g.nodes[readings_[r].reader].kind == family::insert_slice &&
                group_of(readings_[r].reader) == group_of(id))
                consider(readings_[r].reader);
        return result;
    }

    /// Whether an operand of `id` never leaves the registers, so that there is no memory to compare.
    constexpr bool is_virtual(int operand, int id) {
        return group_of(operand) == group_of(id) && storing_of(operand, none) == storing::nowhere;
    }

    constexpr void check_add_to(int id) {
        if (plan_.placements[id].sum != none) return;
        if (first_reader_[id] == none) return refuse(id, reason::not_an_addend);
        const reading& use = readings_[first_reader_[id]];
        const node& sum = g.nodes[use.reader];
        if (use.next != none) return refuse(id, reason::addend_read_again, use.reader);
        if (sum.kind != family::map || use.operand != id ||
            !(sum.code == opcode::add || (sum.code == opcode::subtract && sum.operand[1] == id)))
            return refuse(id, reason::not_an_addend);
        const int accumulator = sum.operand[sum.operand[0] == id ? 1 : 0];
        const int source = beneath(accumulator);
        const bool is_constant_value = g.nodes[source].kind == family::constant;
        if (repeats(view_of(accumulator)) || (source < g.ports.size && g.ports[source].kind == port_kind::in))
            return refuse(id, reason::accumulator_not_writable);
        if (const int reader = is_constant_value ? none : later_reader(accumulator, use.reader); reader != none)
            return refuse(id, reason::accumulator_read_again, reader);
        if (g.nodes[id].kind == family::result)
            return refuse(id, sum.code == opcode::subtract ? reason::addend_is_subtracted
                              : reads_from(g, g.nodes[g.nodes[id].operand[0]], accumulator)
                                  ? reason::accumulator_is_read
                                  : reason::accumulator_not_writable);
        if (!is_constant_value && is_read_elsewhere(accumulator, use.reader))
            return refuse(id, reason::accumulator_is_operand);
        if (group_of(id) != group_of(use.reader)) return refuse(id, reason::addend_needs_storage);
        if (!is_constant_value && !is_virtual(accumulator, use.reader) &&
            storing_of(use.reader, accumulator) == storing::elsewhere)
            refuse(id, reason::accumulator_not_writable);
    }

    constexpr void check_in_place(int id) {
        if (storing_of(id, none) == storing::nowhere) return;
        const bool of_call = g.nodes[id].kind == family::result;
        const node& n = g.nodes[of_call ? g.nodes[id].operand[0] : id];
        reason why = reason::operand_not_writable;
        int culprit = none;
        for (int k = 0; k < n.arity; ++k) {
            const int operand = operand_of(g, n, k);
            const int source = beneath(operand);
            if (g.nodes[operand].type != g.nodes[id].type || (of_call && !reads_in_step(g, maker_of(g, id), k)) ||
                g.nodes[source].kind == family::constant)
                continue;
            if (storing_of(id, operand) == storing::over_operand) return;
            if (source < g.ports.size && g.ports[source].kind == port_kind::in) continue;
            const int reader = later_reader(operand, id);
            if (reader == none && is_virtual(operand, id)) return;
            if (is_read_elsewhere(operand, id)) {
                why = reason::operand_read_elsewhere;
                culprit = none;
            } else if (reader != none && why == reason::operand_not_writable) {
                why = reason::operand_read_again;
                culprit = reader;
            }
        }
        refuse(id, why, culprit);
    }

    schedule& plan_;
    vector<int> first_reader_;
    vector<reading> readings_;
};

constexpr void check_demands(schedule& plan) {
    if (plan.demand_lines.size > 0) demand_checker(plan).run();
}

}  // namespace weft::detail
