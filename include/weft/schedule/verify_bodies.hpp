#pragma once

#include <weft/schedule/schedule.hpp>

// Checks what the passes on a loop's body have to keep.

namespace weft::detail {

/// Of one of the `count` instructions of a body that has the accesses `all`. `has_stored` says whether a store over an
/// operand has come before it.
constexpr const char* fault_of_instruction(const instruction* lines, int count, int position, const access* all,
                                           bool has_stored) {
    const instruction& line = lines[position];
    for (int k = line.arity; k-- > 0;)
        if (line.operand[k] >= position) return "an instruction comes before its operand";
    if (line.guard >= position) return "an instruction comes before its guard";
    if (line.access == none) return "";
    const access& it = all[line.access];
    if (has_stored && (line.act == action::load || has_table(line.act))) return "a load follows a store in place";
    if (line.reach == addressing::second_field && (!it.paired || all[line.partner].source != it.source))
        return "a pair of fields lies in two buffers";
    if (const instruction& lowest = lines[line.field.first];
        line.field.count != 0 && (lowest.act != line.act || all[lowest.access].source != it.source))
        return "a struct lies in two buffers, or is both loaded and stored";
    if (line.act == action::store && line.field.count != 0 && line.field.first == position) {
        int fields = 0;
        for (int i = 0; i < count; ++i) fields += lines[i].field.count != 0 && lines[i].field.first == position ? 1 : 0;
        if (fields != line.field.count) return "a struct is stored without all its fields";
    }
    if (has_table(line.act) && (all[line.partner].kind != access_kind::bounds || all[line.partner].source != it.source))
        return "an index is checked against another table";
    return line.act == action::count && it.kind != access_kind::iota ? "a loop counts in memory" : "";
}

/// What is wrong with the bodies of a plan, or an empty string. A body is checked with the first phase that runs it.
constexpr const char* verify_bodies(const schedule& plan) {
    vector<bool> is_checked(plan.bodies.size, false);
    for (const phase& loop : plan.phases) {
        if (is_checked.data[loop.body]) continue;
        is_checked.data[loop.body] = true;
        const instruction* const lines = plan.instructions.data + plan.bodies.data[loop.body].first;
        const access* const all = plan.accesses.data + loop.first_access;
        bool has_stored = false;
        for (int i = 0, count = plan.bodies.data[loop.body].count; i < count; ++i) {
            if (const char* fault = fault_of_instruction(lines, count, i, all, has_stored); *fault != 0) return fault;
            if (lines[i].act == action::store && all[lines[i].access].mode == in_place_mode) has_stored = true;
        }
    }
    return "";
}

}  // namespace weft::detail
