#pragma once

#include <weft/schedule/schedule.hpp>

// Lets a loop skip the slow operations in one arm of a `where`, for the vectors in which no lane takes that arm. The
// branch has to be predictable, so the condition must come from indices or a stored mask, as a triangle or a coast
// does.

namespace weft::detail {

/// Sets the `guard` of such operations in a body. Returns whether there is any. The guards may then come too late in
/// the body, until its instructions are ordered.
constexpr bool add_guards(instruction* lines, int count, int least_cost) {
    struct arm {
        int choice = none;  ///< the outermost `where` with such a condition through which all uses of a value go
        int operand = none;
        bool is_used = false;
        bool is_predictable = false;
        int cost[3]{};  ///< of a choice: the slow operations that only each of its operands needs
    };
    vector<arm> arms(count, {});
    bool any = false;
    for (int i = 0; i < count; ++i) {
        bool is_predictable = !is_floating(lines[i].type);
        for (int k = 0; k < lines[i].arity; ++k)
            is_predictable = is_predictable && arms.data[lines[i].operand[k]].is_predictable;
        arms.data[i].is_predictable = is_predictable;
    }
    const auto is_slow = [&](const instruction& line) {
        return line.act == action::apply && line.op->cost >= division_cost && is_floating(line.type) &&
               line.type == lines[line.operand[0]].type && line.code != opcode::user;
    };
    for (int i = count - 1; i >= 0; --i) {
        const instruction& line = lines[i];
        const arm own = arms.data[i];
        if (own.choice != none && is_slow(line)) arms.data[own.choice].cost[own.operand] += line.op->cost;
        const bool chooses =
            own.choice == none && line.code == opcode::where && arms.data[line.operand[0]].is_predictable;
        for (int k = 0; k < line.arity; ++k) {
            arm& from = arms.data[line.operand[k]];
            const int choice = chooses && k > 0 ? i : own.choice;
            const int operand = chooses ? k : own.operand;
            const bool agrees = !from.is_used || (from.choice == choice && from.operand == operand);
            from.choice = agrees ? choice : none;
            from.operand = operand;
            from.is_used = true;
        }
    }
    for (int i = 0; i < count; ++i) {
        const arm& own = arms.data[i];
        if (own.choice == none || !is_slow(lines[i]) || arms.data[own.choice].cost[own.operand] < least_cost) continue;
        lines[i].guard = lines[own.choice].operand[0];
        lines[i].is_due_if_set = own.operand == 1;
        any = true;
    }
    return any;
}

/// Whether a body could have a guard. It takes far less time to tell.
constexpr bool may_have_guards(const instruction* lines, int count) {
    for (int i = 0; i < count; ++i) {
        if (lines[i].code != opcode::where) continue;
        const instruction& condition = lines[lines[i].operand[0]];
        if (condition.arity == 0 || !is_floating(lines[condition.operand[0]].type)) return true;
    }
    return false;
}

}  // namespace weft::detail
