#pragma once

#include <algorithm>
#include <string>
#include <vector>
#include <weft/inspect/reasons.hpp>

// The plan as text.

namespace weft::detail::inline WEFT_ISA {

inline std::string counted(std::int64_t count, const char* one, const char* many) {
    return std::to_string(count) + ' ' + (count == 1 ? one : many);
}

class listing {
public:
    /// `times` has the row of that name for each step that has been timed.
    listing(const account& figures, bool for_device, std::map<int, std::string> times = {})
        : figures_(figures),
          plan_(figures.plan),
          reasons_(figures),
          for_device_(for_device),
          times_(std::move(times)) {}

    std::string text() {
        out_ = figures_.name + ": " + counted(plan_.operations[0], "node", "nodes") + ", " +
               counted(std::ssize(figures_.kernels), "kernel", "kernels") + ", " +
               counted(count_temporaries(plan_), "temporary", "temporaries") + '\n';
        if (!figures_.settings.empty()) out_ += "with " + joined(figures_.settings, ", ") + '\n';
        if (!figures_.fits) out_ += "An extent is then negative or overflows, so the figures below mean nothing.\n";
        out_ += '\n';
        for (int p = 0; p < plan_.ports.size; ++p) add_port(p);
        add_statement(plan_.statements[0]);
        if (plan_.stacking.size > 0) out_ += '\n';
        for (int b = plan_.ports.size; b < plan_.buffers.size; ++b)
            if (!is_alias(plan_.buffers[b])) add_temporary(b);
        add_totals();
        return out_;
    }

private:
    void add_row(const std::string& label, const std::string& content) {
        if (!content.empty()) out_ += "  " + label + std::string(10 - label.size(), ' ') + content + '\n';
    }

    void add_port(int p) {
        const port& it = plan_.ports[p];
        if (it.kind == port_kind::params) {
            out_ += figures_.buffer_name(p) + ": params\n";
            return;
        }
        out_ += figures_.buffer_name(p) + ": " + name_of(it.kind) + ' ' + figures_.type_name(it.type, it.declared) +
                (it.order == col_major    ? ", col_major\n"
                 : it.order == any_stride ? ", any_stride\n"
                                          : "\n");
    }

    /// A statement with children gets a heading that names its kernels, and they follow it.
    void add_statement(const statement& each) {
        switch (each.kind) {
        case statement_kind::sequence: break;
        case statement_kind::tile_loop: add_tile_loop(each); break;
        case statement_kind::loop: add_scan(each); break;
        case statement_kind::branch: add_branch(each); break;
        case statement_kind::kernel: add_step(each.first_step); break;
        }
        for (int child = each.first_child; child != none; child = plan_.statements[child].next)
            add_statement(plan_.statements[child]);
    }

    std::string kernels_of(const statement& each) const {
        return figures_.kernels_between(each.first_step, each.end_step);
    }

    void add_branch(const statement& branch) {
        switch (branch.condition) {
        case branch_condition::cache_is_stale:
            out_ += "\nhoisted: " + kernels_of(branch) +
                    (branch.parent == 0 ? ", only when a weight has changed\n" : ", only in the first iteration\n");
            break;
        case branch_condition::indices_are_valid: out_ += "\ngate: a call that has met a bad index stops here\n"; break;
        }
    }

    void add_tile_loop(const statement& loop) {
        const std::int64_t height = std::max<std::int64_t>(figures_.height_of(loop), 1);
        out_ += "\ntile loop: " + kernels_of(loop) + ", " +
                (loop.tiles.by_matrices ? counted(height, "matrix", "matrices") : counted(height, "row", "rows")) +
                " at a time" + (loop.tiles.skewed ? ", skewed\n" : "\n");
    }

    void add_step(int index) {
        if (is_index_check(plan_, plan_.steps[index])) add_index_check(plan_.steps[index]);
        else if (does_work(plan_.steps[index]))
            add_kernel(figures_.kernels[static_cast<std::size_t>(figures_.kernel_at(index) - 1)]);
    }

    void add_scan(const statement& loop) {
        const step& each = plan_.steps[loop.first_step];
        const region& body = plan_.regions[each.region];
        out_ += std::string("\n") + each.op->name + ": " + kernels_of(loop) + ", " + figures_.iterations_of(loop) +
                (body.descends ? " backwards" : "") +
                (iterates_in_kernel(plan_, loop) ? ", inside the kernel\n" : "\n");
        int port = loop.iterations.first_port;
        const auto add_ports = [&](const char* label, int first, int end) {
            std::vector<std::string> ports;
            for (int s = first; s < end; ++s) {
                const access& it = plan_.accesses[each.first_access + s];
                if (it.mode == skip_mode) continue;
                ports.push_back(figures_.buffer_name(port++) + " of " +
                                (it.kind == access_kind::memory ? figures_.buffer_name(it.source) : "a constant"));
            }
            add_row(label, joined(ports, ", "));
        };
        const int captured = body.outputs + body.carries + body.sliced;
        add_ports("carries", 0, body.carries);
        add_ports("slices", body.outputs + body.carries, captured);
        add_ports("captures", captured, body.outputs + body.inputs);
        add_ports("stacks", body.carries, body.outputs);
    }

    void add_index_check(const step& each) {
        const std::string lines = figures_.lines_of(figures_.members_of(each.group));
        out_ += "\ncheck of indices" + (lines.empty() ? "" : ", from " + lines) + '\n';
        add_accesses(each);
    }

    void add_kernel(const kernel_account& kernel) {
        const step& each = plan_.steps[kernel.step];
        const std::string lines = figures_.lines_of(figures_.members_of(kernel.group));
        out_ += "\nkernel " + std::to_string(figures_.kernel_at(kernel.step)) + ": " + figures_.kind_of(kernel) +
                (lines.empty() ? "" : ", from " + lines) + '\n';
        std::vector<std::string> names;
        std::vector<std::string> repeated;
        for (const ir::node& n : figures_.operations_of(kernel.group)) {
            names.emplace_back(n.name());
            const node& record = handles::record(n);
            if (record.role == node_role::repeated || (record.epoch != 0 && record.flags.backward))
                repeated.push_back(names.back());
        }
        add_row("computes", joined(names, ", "));
        add_row("repeats", joined(repeated, ", "));
        for (const int id : figures_.members_of(kernel.group))
            if (const node& n = plan_.nodes[id]; n.role == node_role::item_loop)
                add_row("loops", n.op->name + (" with " + counted(body_of(plan_, n).carries, "carry", "carries")) +
                                     " in registers, " + figures_.iterations_of(body_of(plan_, n)));
        add_accesses(each);
        if (!for_device_) add_staging(each);
        if (skips_interior(each))
            add_row("fills", each.is_overwritten ? "nothing, since the interior and each face are overwritten"
                                                 : "only the boundary");
        for (const int id : figures_.members_of(kernel.group))
            if (const int to = copy_into(each, id); to != none)
                add_row("copies", "into " + figures_.buffer_name(to) + ", because " + reasons_.for_copy(id));
        add_row("cut", reasons_.for_cut(kernel.group));
        if (const int lag = statement_of(plan_, each).lag; lag > 0)
            add_row("lags", counted(lag, "row", "rows") + " behind its tile");
        const bool is_opaque = each.kind == step_kind::call && each.region == none;
        add_row("costs", amount(kernel.bytes, "B") + " moved, " + amount(kernel.flops, "FLOP") +
                             (is_opaque ? " besides its own" : ""));
        add_row("time", times_[kernel.step]);
    }

    void add_accesses(const step& each) {
        std::vector<std::string> reads;
        std::vector<std::string> stores;
        for (int s = 0; s < each.access_count; ++s) {
            const access& it = plan_.accesses[each.first_access + s];
            if (it.mode == skip_mode && each.kind == step_kind::call)
                stores.push_back("result " + std::to_string(s) + " (skip)");
            if (it.kind != access_kind::memory || it.node == none || it.mode == skip_mode) continue;
            const std::string name = figures_.buffer_name(it.source);
            const bool zeroes =
                each.kind == step_kind::call && it.mode == write_mode && (each.op->kernel.modes & write_mode) == 0;
            if (it.mode != no_mode)
                stores.push_back((it.view != entire ? "a view of " : "") + name + " (" +
                                 (zeroes ? "zeroed, then add_to" : name_of(it.mode)) + ')');
            else if (std::ranges::find(reads, name) == reads.end()) reads.push_back(name);
        }
        add_row("reads", joined(reads, ", "));
        add_row("stores", joined(stores, ", "));
    }

    bool is_field(const phase& loop, int s) const {
        const body& code = plan_.bodies[loop.body];
        for (int i = code.first; i < code.first + code.count; ++i)
            if (plan_.instructions[i].access == s && plan_.instructions[i].field.count != 0) return true;
        return false;
    }

    /// The buffers that a loop cannot take a whole vector at a time.
    void add_staging(const step& each) {
        std::map<std::string, std::string> ways;
        for (int p = 0; p < each.phase_count && each.kind == step_kind::loop; ++p) {
            const phase& loop = plan_.phases[each.first_phase + p];
            for (int s = 0; s < loop.access_count && loop.inner != none && !loop.per_result; ++s) {
                const access& it = plan_.accesses[loop.first_access + s];
                if (it.kind != access_kind::memory || it.uniform || has_unit_stride(plan_, it, loop.inner)) continue;
                const bool is_free = it.source < plan_.ports.size && plan_.ports[it.source].order == any_stride;
                ways[figures_.buffer_name(it.source)] = it.paired    ? "two fields at a time"
                                                        : it.strided ? "a lane at a time"
                                                        : s == plan_.bodies[loop.body].loop.transposed
                                                            ? "transposed in registers"
                                                        : is_free ? "through strips unless its stride is 1"
                                                                  : "through strips";
                if (is_field(loop, s)) ways[figures_.buffer_name(it.source)] += " or in whole structs";
            }
        }
        std::vector<std::string> parts;
        parts.reserve(ways.size());
        for (const auto& way : ways) parts.push_back(way.first + ' ' + way.second);
        add_row("stages", joined(parts, ", "));
    }

    /// The buffer into which a member only moves elements, or `none`.
    int copy_into(const step& each, int id) const {
        const node& n = plan_.nodes[id];
        const int value = n.kind == family::insert_slice ? n.operand[1] : id;
        const bool moves = n.kind == family::insert_slice ? plan_.placements[value].group != plan_.placements[id].group
                                                          : n.code == opcode::copy;
        for (int s = 0; moves && s < each.access_count; ++s) {
            const access& it = plan_.accesses[each.first_access + s];
            if (is_store(it) && it.node != none &&
                (it.node == id ||
                 (plan_.nodes[it.node].kind == family::insert_slice && plan_.nodes[it.node].operand[1] == id)))
                return it.source;
        }
        return none;
    }

    void add_temporary(int b) {
        const buffer& it = plan_.buffers[b];
        out_ += figures_.buffer_name(b) + ": " + figures_.type_name(it.type, plan_.shapes[it.shape]) + ", " +
                amount(static_cast<double>(figures_.bytes_in(b)), "B") + ", " +
                figures_.kernels_between(it.first_step, it.last_step + 1) + '\n';
        if (is_folded(it))
            add_row("holds", it.fold.overlap == 0 ? "one tile"
                                                  : "one tile and " + counted(it.fold.overlap, "row", "rows") +
                                                        ", as a circular buffer");
        add_row("needed", reasons_.for_temporary(b));
    }

    void add_totals() {
        out_ += "\ntotal: " + amount(figures_.total(&kernel_account::bytes), "B") + " moved, " +
                amount(figures_.total(&kernel_account::flops), "FLOP") + '\n';
        out_ += "workspace: " + std::to_string(figures_.layout.bytes) + " bytes, of which temporaries take " +
                std::to_string(figures_.layout.scratch) + " (lower bound " + std::to_string(figures_.lower_bound()) +
                ") and packing " + std::to_string(figures_.layout.bytes - figures_.layout.scratch) + '\n';
    }

    const account& figures_;
    const schedule& plan_;
    reasons reasons_;
    bool for_device_;
    std::map<int, std::string> times_;
    std::string out_;
};

}  // namespace weft::detail::inline WEFT_ISA
