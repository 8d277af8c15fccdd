#pragma once

#include <weft/ir/region.hpp>
#include <weft/passes/schedule/step_accesses.hpp>

// Appends the instructions of a phase. The phase of an item loop needs nothing else, since its body is a region.

namespace weft::detail {

class phase_writer : public step_writer {
protected:
    using step_writer::step_writer;

    constexpr void open_phase() {
        first_access_ = plan_.accesses.size;
        first_instruction_ = plan_.instructions.size;
    }

    /// Until `shape_loops` merges them, each phase has a body of its own.
    constexpr void close_phase(int item_loop = none) {
        const int own_body =
            plan_.bodies.push({.first = first_instruction_, .count = plan_.instructions.size - first_instruction_});
        plan_.phases.push({.body = own_body,
                           .first_access = first_access_,
                           .access_count = plan_.accesses.size - first_access_,
                           .inner = none,
                           .per_result = per_result_,
                           .region = item_loop});
    }

    constexpr int add(const instruction& line) { return plan_.instructions.push(line) - first_instruction_; }

    constexpr int literal(const node& constant) {
        instruction line = instruction::of(action::literal, constant.type);
        line.literal = constant.literal();
        return add(line);
    }

    constexpr int load(int access_index) {
        instruction line = instruction::of(action::load, plan_.accesses.data[access_index].type);
        line.access = access_index - first_access_;
        return add(line);
    }

    constexpr void store(int access_index, int position, opcode code = opcode::none) {
        const access& to = plan_.accesses.data[access_index];
        instruction line = instruction::of(action::store, to.type);
        line.mode = to.mode == in_place_mode ? write_mode : to.mode;
        line.code = code;
        line.operand[line.arity++] = position;
        line.access = access_index - first_access_;
        add(line);
    }

    /// Whether a capture of an item loop goes through a slot. The loop reads one number for all items where that lies.
    constexpr bool needs_slot(int id) const {
        const node& n = g.nodes.data[id];
        if (n.kind != family::view) return n.kind != family::constant;
        return g.nodes.data[n.operand[0]].kind == family::iota || !repeats_along(g, n.view, g.shapes[n.shape].rank);
    }

    /// The phase that runs an item loop, whose operands lie in `slots` unless they need none.
    constexpr void emit_iterations(const node& loop, const vector<int>& slots) {
        const region& body = body_of(g, loop);
        const node* const nodes = nodes_of(g, body);
        vector<int> positions(body.size, none);
        const auto position_of = [&](int id) {
            int& position = positions.data[id];
            if (position != none) return position;
            const int outer = id < body.inputs ? operand_of(g, loop, id) : none;
            if (outer == none) position = literal(nodes[id]);
            else if (slots.data[id] != none) position = load(add_slot(slots.data[id], nodes[id].type, no_mode));
            else if (g.nodes.data[outer].kind == family::constant) position = literal(g.nodes.data[outer]);
            else position = load(add_input(outer));
            return position;
        };
        open_phase();
        for (int id = body.inputs; id < body.size; ++id) {
            const node& n = nodes[id];
            if (n.kind != family::map) continue;
            instruction line = instruction::of(action::apply, n.type);
            line.code = n.code;
            line.op = n.op;
            for (; line.arity < n.arity; ++line.arity)
                line.operand[line.arity] = position_of(operand_of(g, n, line.arity));
            positions.data[id] = add(line);
        }
        for (int k = 0; k < body.carries; ++k) position_of(output_of(g, body, k));
        for (int k = 0; k < body.carries; ++k)
            store(add_slot(slots.data[k], nodes[k].type, in_place_mode), positions.data[output_of(g, body, k)]);
        close_phase(loop.region_index());
    }

    // The phase being made.
    int first_access_ = 0;
    int first_instruction_ = 0;
};

}  // namespace weft::detail
