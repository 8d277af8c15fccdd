#pragma once

#include <weft/schedule/tree.hpp>

// The names under which a profiler sees the kernels. They are constants, and so outlive every program.

namespace weft::detail {

using kernel_label = text<128>;

/// For each step and for the end, the kernels ahead of it. The listing numbers them from 1.
constexpr vector<int> kernels_before(const schedule& plan) {
    vector<int> counts(1, 0);
    for (const step& each : plan.steps) counts.push(counts[counts.size - 1] + (is_kernel(plan, each) ? 1 : 0));
    return counts;
}

/// As in "euler: kernel 2, euler.cpp:17-19", for `count` kernels from number `first` on, which the statement has. The
/// lines are those in the file of its first operation.
constexpr kernel_label label_of(const schedule& plan, const char* graph_label, const statement& each, int first,
                                int count) {
    source_line top{};
    int last_line = 0;
    for (int index = each.first_step; index < each.end_step; ++index) {
        if (!is_kernel(plan, plan.steps.data[index])) continue;
        const group& its = plan.groups.data[plan.steps.data[index].group];
        for (int m = its.first_member; m < its.first_member + its.member_count; ++m) {
            const source_line& where = plan.nodes.data[plan.members.data[m]].where;
            if (where.line <= 0 || (top.line > 0 && compare(where.file, top.file) != 0)) continue;
            if (top.line == 0 || where.line < top.line) top = where;
            last_line = greater_of(last_line, where.line);
        }
    }
    kernel_label label;
    label << (*graph_label != 0 ? graph_label : "graph") << (count == 1 ? ": kernel " : ": kernels ") << first;
    if (count > 1) label << " to " << first + count - 1;
    if (top.line > 0) label << ", " << file_name(top.file) << ':' << top.line;
    if (last_line > top.line) label << '-' << last_line;
    return label;
}

/// For each statement of `Plan` that is a kernel or a tile loop. The others have an empty one.
template <const schedule& Plan, const text<96>& Name>
inline constexpr auto labels_of = [] {
    exact_table<kernel_label, Plan.statements.size> labels{};
    const vector<int> counts = kernels_before(Plan);
    for (int s = 0; s < Plan.statements.size; ++s) {
        const statement& each = Plan.statements.data[s];
        if (each.kind != statement_kind::kernel && each.kind != statement_kind::tile_loop) continue;
        const int before = counts[each.first_step];
        if (const int count = counts[each.end_step] - before; count > 0)
            labels.elements[s] = label_of(Plan, Name.chars, each, before + 1, count);
    }
    return labels;
}();

}  // namespace weft::detail
