#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>
#include <weft/exec/givens.hpp>
#include <weft/ir/counters.hpp>
#include <weft/ir/kinds.hpp>
#include <weft/schedule/workspace.hpp>
#include <weft/target/vectors.hpp>

// Names and figures for the parts of a finished plan, which the listing and both pictures share.

namespace weft::detail::inline WEFT_ISA {

inline std::string joined(const std::vector<std::string>& parts, const char* separator) {
    std::string whole;
    for (const std::string& part : parts) whole += (&part == parts.data() ? "" : separator) + part;
    return whole;
}

/// As in "12.3 kB".
inline std::string amount(double count, const std::string& unit) {
    int thousands = 0;
    for (; count >= 999.5 && thousands < 6; ++thousands) count /= 1000;
    const bool has_tenths = thousands > 0 && count < 99.95;
    const auto digits = std::llround(count * (has_tenths ? 10 : 1));
    const std::string number =
        has_tenths ? std::to_string(digits / 10) + '.' + std::to_string(digits % 10) : std::to_string(digits);
    return number + ' ' + (thousands > 0 ? std::string(1, "kMGTPE"[thousands - 1]) : "") + unit;
}

/// Whether an access changes memory.
constexpr bool is_store(const access& it) {
    return it.kind == access_kind::memory && it.mode != no_mode && it.mode != skip_mode;
}

/// The figures of a kernel in a scan are those of all its iterations, or of one if a condition ends it.
struct kernel_account {
    int step;
    int group;
    double bytes;  ///< each element that it reads or writes counts once
    double flops;  ///< each floating operation counts once, whatever it costs
};

class account {
public:
    /// A dim that is not given is taken to be this.
    static constexpr std::int64_t assumed_extent = 1000;

    account(const schedule& finished, std::string graph_name, const std::map<std::string, std::int64_t>& givens)
        : plan(finished),
          name(std::move(graph_name)),
          values_(room_for(plan.formulas.size)),
          offsets_(room_for(plan.buffers.size)) {
        std::int64_t dims[max_dims] = {};
        for (int d = 0; d < plan.dims.size; ++d) {
            const auto given = givens.find(plan.dims[d].name.chars);
            dims[d] = given != givens.end() ? given->second : assumed_extent;
            settings.push_back(plan.dims[d].name.chars + (" = " + std::to_string(dims[d])) +
                               (given != givens.end() ? "" : " (assumed)"));
        }
        fits = evaluate(plan.formulas.data, plan.formulas.size, dims, values_.data());
        for (const shape& s : plan.shapes)
            for (int a = 0; a < s.rank; ++a) fits = fits && value(s.extent[a]) >= 0;
        if (!fits) std::ranges::fill(values_, 0);
        std::vector<std::int64_t> heights(room_for(skyline_size(plan)));
        layout = lay_out(plan, values_.data(), offsets_.data(), heights.data());
        add_kernels(plan.statements[0], 1);
    }

    const schedule& plan;
    std::string name;
    std::vector<std::string> settings;  ///< of the dims
    bool fits = true;                   ///< no extent is negative or overflows
    workspace_layout layout{};
    std::vector<kernel_account> kernels;

    double total(double kernel_account::* figure) const {
        double sum = 0;
        for (const kernel_account& kernel : kernels) sum += kernel.*figure;
        return sum;
    }

    std::int64_t offset_of(int b) const { return offsets_[static_cast<std::size_t>(b)]; }
    std::int64_t bytes_in(int b) const { return bytes_of(plan, plan.buffers[b], values_.data()); }

    /// The most that the temporaries hold at any one time. No layout can do with less.
    std::int64_t lower_bound() const {
        std::map<int, double> growth;  // by step
        for (const int b : plan.stacking) {
            if (plan.buffers[b].first_step > plan.buffers[b].last_step) continue;
            growth[plan.buffers[b].first_step] += static_cast<double>(bytes_in(b));
            growth[plan.buffers[b].last_step + 1] -= static_cast<double>(bytes_in(b));
        }
        double live = 0;
        double most = 0;
        for (const auto& change : growth) {
            live += change.second;
            most = std::max(most, live);
        }
        return static_cast<std::int64_t>(std::min(most, static_cast<double>(too_many_bytes)));
    }

    /// The number of the first kernel from a step on, counted from 1.
    int kernel_at(int step_index) const {
        return 1 + static_cast<int>(std::ranges::lower_bound(kernels, step_index, {}, &kernel_account::step) -
                                    kernels.begin());
    }

    /// For a port of a scan's body: the node outside that it shows. A stack has none.
    int shown_by(int port_node) const {
        const int b = plan.placements[port_node].buffer;
        const statement& loop = plan.statements[plan.buffers[b].level];
        const node& call = leading_node(plan, plan.steps[loop.first_step]);
        const int k = b - loop.iterations.first_port;
        return k < call.arity ? operand_of(plan, call, k) : none;
    }

    /// As in "n iterations".
    std::string iterations_of(const statement& loop) const {
        return iterations_of(plan.regions[plan.steps[loop.first_step].region]);
    }

    std::string iterations_of(const region& body) const {
        if (body.remaining != none) return "as many iterations as its count";
        if (body.condition != none)
            return body.length == 1        ? "if its condition holds"
                   : is_masked(plan, body) ? "while any item goes on"
                                           : "while its condition holds";
        const std::string counter = body.counter != 0 ? std::string(" of ") + name_of_counter(plan, body.counter) : "";
        return handles::size_in(plan, body.length).text() + " iterations" + counter;
    }

    /// The rows of a tile on one thread, or its matrices.
    std::int64_t height_of(const statement& loop) const {
        return tile_height(plan, tiled_for_call(plan, loop, values_.data()), values_.data(), 1, native_vectors.bytes);
    }

    /// As in "kernel 2" or "kernels 2 to 5".
    std::string kernels_between(int first_step, int end_step) const {
        const int first = kernel_at(first_step);
        const int last = kernel_at(end_step) - 1;
        if (last < first) return "no kernel";
        return (first == last ? "kernel " : "kernels " + std::to_string(first) + " to ") + std::to_string(last);
    }

    ir::node node_at(int id) const { return handles::node_in(plan, id); }

    std::string buffer_name(int b) const {
        if (b >= plan.ports.size)
            return (is_alias(plan.buffers[b]) ? 's' : 't') + std::to_string(b - plan.ports.size + 1);
        if (plan.ports[b].store != none) return '"' + std::string(plan.spelled(plan.ports[b].name)) + '"';
        message spelled;
        return spell_port(spelled, plan, b).chars;
    }

    std::string type_name(element_type type, const shape& s) const {
        std::vector<std::string> extents;
        extents.reserve(max_rank);
        for (int a = 0; a < s.rank; ++a) extents.push_back(handles::size_in(plan, s.extent[a]).text());
        return name_of(type) + (s.rank > 0 ? '[' + joined(extents, ", ") + ']' : "");
    }

    std::string type_name(const ir::node& n) const {
        return type_name(n.type(), plan.shapes[handles::record(n).shape]);
    }

    std::span<const int> members_of(int group_index) const {
        const int* first = plan.members.data + plan.groups[group_index].first_member;
        return {first, static_cast<std::size_t>(plan.groups[group_index].member_count)};
    }

    /// The nodes that a group computes, with those of a region in the place of its call.
    std::vector<ir::node> operations_of(int group_index) const {
        std::vector<ir::node> all;
        for (const int id : members_of(group_index)) add_operations(id, all);
        return all;
    }

    std::string kind_of(const kernel_account& kernel) const {
        const step& each = plan.steps[kernel.step];
        if (each.kind == step_kind::call)
            return (each.region != none ? "region of " : "call of ") + std::string(each.op->name);
        return is_reduction(each) ? "reduction" : name_of(each.kind);
    }

    /// As in "model.cpp:13, 14 (by way of 3)", where the statements on the first lines call a helper on the last.
    std::string lines_of(std::span<const int> ids) const {
        std::map<std::string, std::set<int>> statements;
        std::map<std::string, std::set<int>> helpers;
        const auto note = [&](const source_line& where) {
            if (where.line > 0) statements[file_name(where.file)].insert(std::max(where.line, where.caller));
            if (where.caller > 0) helpers[file_name(where.file)].insert(where.line);
        };
        for (const int id : ids) {
            const node& n = plan.nodes[id];
            note(n.where);
            for (int i = 0; n.role == node_role::item_loop && i < body_of(plan, n).size; ++i)
                if (const node& inner = nodes_of(plan, body_of(plan, n))[i]; inner.arity > 0) note(inner.where);
        }
        const auto listed = [](const std::set<int>& lines) {
            std::string all;
            for (const int line : lines) all += (all.empty() ? "" : ", ") + std::to_string(line);
            return all;
        };
        std::vector<std::string> places;
        places.reserve(statements.size());
        for (const auto& each : statements) {
            std::set<int>& others = helpers[each.first];
            for (const int line : each.second) others.erase(line);
            places.push_back(each.first + ':' + listed(each.second) +
                             (others.empty() ? "" : " (by way of " + listed(others) + ')'));
        }
        return joined(places, ", ");
    }

    /// The figures of a kernel each time that the executor starts it. One that runs its scan makes all the iterations.
    kernel_account one_run_of(int step_index) const {
        const step& each = plan.steps[step_index];
        const double times = each.iterates ? repeats_of(plan.regions[plan.steps[step_index - 1].region].length) : 1;
        return {.step = step_index,
                .group = each.group,
                .bytes = times * traffic_of(each),
                .flops = times * work_of(each.group)};
    }

    /// Takes the formulas as a running call has them, with the counters of its loops.
    void set_values(const std::int64_t* values) { std::copy_n(values, plan.formulas.size, values_.begin()); }

    double elements_in(int shape_index) const {
        return static_cast<double>(bytes_of(plan.shapes[shape_index], element_type::u8, values_.data()));
    }

    /// Their floating operations.
    double work_of(const std::vector<ir::node>& operations) const {
        double flops = 0;
        for (const ir::node& each : operations) {
            const node& n = handles::record(each);
            if (n.kind == family::call || n.kind == family::view || n.kind == family::gather ||
                n.code == opcode::copy ||
                !is_floating(n.kind == family::contract ? n.type
                                                        : each.operand(n.code == opcode::where ? 1 : 0).type()))
                continue;
            const ir::node from = each.operand(n.kind == family::scatter ? 1 : 0);
            const bool fused = n.code == opcode::multiply_add || n.code == opcode::multiply_subtract ||
                               n.code == opcode::subtract_product;
            if (n.kind == family::contract)
                flops += 2 * elements_in(n.shape) *
                         static_cast<double>((n.matrix_axes() & has_depth) != 0
                                                 ? value(handles::term_in(from.extent(from.rank() - 1)))
                                                 : 1);
            else if (n.kind != family::scatter || n.code == opcode::add)
                flops += (fused ? 2 : 1) * elements_in(handles::record(from).shape);
        }
        return flops;
    }

private:
    void add_operations(int id, std::vector<ir::node>& all) const {
        const node& n = plan.nodes[id];
        if (region_of(n) != none || n.role == node_role::item_loop) {
            for (const ir::node inner : handles::graph_in(plan, n.region_index()))
                if (inner.arity() > 0) all.push_back(inner);
        } else if (n.kind != family::result && n.kind != family::insert_slice && n.role != node_role::last_carry) {
            all.push_back(node_at(id));
        }
        if (plan.placements[id].sum != none) all.push_back(node_at(plan.placements[id].sum));
    }

    /// A loop that a condition ends counts once.
    double repeats_of(term count) const { return count == unbounded ? 1 : static_cast<double>(value(count)); }

    /// Adds the kernels at and beneath a statement that runs `times` times in a call.
    void add_kernels(const statement& each, double times) {
        if (const step* own = plan.steps.data + each.first_step;
            each.kind == statement_kind::kernel && is_kernel(plan, *own))
            kernels.push_back({.step = each.first_step,
                               .group = own->group,
                               .bytes = times * traffic_of(*own),
                               .flops = times * work_of(own->group)});
        const bool is_body = each.parent != none && plan.statements[each.parent].kind == statement_kind::loop;
        const double repeats = is_body ? repeats_of(plan.statements[each.parent].iterations.count) : 1;
        for (int child = each.first_child; child != none; child = plan.statements[child].next) {
            const statement& inner = plan.statements[child];
            add_kernels(inner, is_branch_on(inner, branch_condition::cache_is_stale) ? times : times * repeats);
        }
    }

    std::int64_t value(term t) const { return value_of(t, values_.data()); }

    /// A view that repeats its source, or overlaps itself, moves each element once.
    double elements_in(const access& it) const {
        const double whole = elements_in(plan.buffers[it.source].shape);
        if (it.view == entire) return whole;
        const view_map& map = plan.views[it.view];
        double count = 1;
        for (int j = 0; j < plan.shapes[map.shape].rank; ++j)
            if (map.axis[j] != none) count *= static_cast<double>(value(plan.shapes[map.shape].extent[j]));
        return std::min(count, whole);
    }

    double traffic_of(const step& each) const {
        std::map<int, std::map<int, double>> moved[2];  // read and written, by buffer and view
        for (int s = 0; s < each.access_count; ++s) {
            const access& it = plan.accesses[each.first_access + s];
            if (it.kind != access_kind::memory || it.mode == skip_mode) continue;
            const bool is_table = (s == 0 && is_indexed(each)) || (it.at_random && each.gathers);
            double count = is_table ? std::min(elements_in(it), elements_in(each.shape)) : elements_in(it);
            if (skips_interior(each))
                count = each.is_overwritten ? 0 : count - elements_in(plan.views[each.interior].shape);
            moved[it.mode != no_mode ? 1 : 0][it.source][it.view] = count;
            if (it.mode == add_to_mode) moved[0][it.source][it.view] = count;
        }
        double bytes = 0;
        for (const auto& direction : moved) {
            for (const auto& [b, views] : direction) {
                double count = 0;
                for (const auto& part : views) count += part.second;
                bytes += std::min(count, elements_in(plan.buffers[b].shape)) * size_of(plan.buffers[b].type);
            }
        }
        return bytes;
    }

    double work_of(int group_index) const {
        double flops = 0;
        for (const int id : members_of(group_index)) {
            const node& n = plan.nodes[id];
            std::vector<ir::node> own;
            add_operations(id, own);
            flops += work_of(own) * (n.role == node_role::item_loop ? repeats_of(body_of(plan, n).length) : 1);
        }
        return flops;
    }

    std::vector<std::int64_t> values_;
    std::vector<std::int64_t> offsets_;
};

}  // namespace weft::detail::inline WEFT_ISA
