#pragma once

#include <map>
#include <set>
#include <string>
#include <weft/inspect/account.hpp>
#include <weft/inspect/escape.hpp>
#include <weft/passes/graph/addends.hpp>

// The plan in Graphviz's language: a cluster for each kernel or region, and an edge for each use of a value.

namespace weft::detail::inline WEFT_ISA {

class dot_writer {
public:
    explicit dot_writer(const account& figures) : figures_(figures), plan_(figures.plan) {
        for (const kernel_account& kernel : figures.kernels) working_groups_.insert(kernel.group);
        for (const access& it : plan_.accesses) {
            if (!is_store(it)) continue;
            stored_nodes_.insert(it.node);
            last_stores_[{it.source, it.view}] = &it;
        }
    }

    std::string text() {
        out_ = "digraph plan {\n  label=" + quoted(figures_.name) +
               "; labelloc=t; rankdir=LR; fontname=Helvetica; ranksep=0.3; nodesep=0.25;\n";
        out_ +=
            "  node [fontname=Helvetica, fontsize=11, shape=box, style=\"rounded,filled\", fillcolor=white, "
            "height=0.3];\n";
        out_ += "  edge [fontname=Helvetica, fontsize=10, color=\"#555555\", arrowsize=0.7];\n";
        for (int p = 0; p < plan_.ports.size; ++p)
            if (plan_.ports[p].kind != port_kind::out && plan_.ports[p].kind != port_kind::params)
                add_port('n' + std::to_string(p), p);
        for (const kernel_account& kernel : figures_.kernels) add_cluster(kernel);
        for (const statement& each : plan_.statements)
            if (each.kind == statement_kind::loop) add_scan(each);
        for (const int root : plan_.roots)
            add_port('o' + std::to_string(origin_of(plan_, root)), origin_of(plan_, root));
        add_stores();
        for (const std::string& edge : edges_) out_ += "  " + edge + ";\n";
        return out_ + "}\n";
    }

private:
    static std::string quoted(const std::string& first, const std::string& second = "") {
        return '"' + escaped(first, true) + (second.empty() ? "" : "\\n" + escaped(second, true)) + '"';
    }

    void add_port(const std::string& key, int p) {
        const port& it = plan_.ports[p];
        out_ += "  " + key + " [label=" +
                quoted(figures_.buffer_name(p) + ": " + name_of(it.kind), figures_.type_name(it.type, it.declared)) +
                ", style=filled, fillcolor=\"#eeeeee\"];\n";
    }

    void add_node(const std::string& key, const ir::node& n) {
        out_ += "    " + key + " [label=" + quoted(std::string(n.is("splice") ? "copy" : n.name())) +
                ", tooltip=" + quoted(handles::record(n).kind == family::call ? "call" : figures_.type_name(n)) +
                "];\n";
    }

    /// Whether a member does anything: a copy or an insert_slice may have found its value in place.
    bool is_drawn(int id) const {
        const placement& its = plan_.placements[id];
        const node& n = plan_.nodes[id];
        if (its.group == none || n.kind == family::result) return false;
        if (is_paired(n) && plan_.placements[addend_of(n)].sum == id) return true;
        if (n.kind == family::insert_slice)
            return plan_.placements[n.operand[1]].group != its.group && stored_nodes_.contains(id);
        return working_groups_.contains(its.group);
    }

    /// What stands for a value in the picture.
    std::string key_of(int id) const {
        const node& n = plan_.nodes[id];
        if (n.kind != family::result) return 'n' + std::to_string(id);
        const node& call = plan_.nodes[n.operand[0]];
        const std::string key = 'n' + std::to_string(n.operand[0]);
        return call.region_index() == none || is_scan(call)
                   ? key
                   : key + '_' +
                         std::to_string(handles::graph_in(plan_, call.region_index()).output(n.result_position()).id());
    }

    /// Draws an edge to `to` from whatever has made the value `id`.
    void add_edges(int id, const std::string& to, const std::string& label) {
        std::vector<int> pending{id};
        while (!pending.empty()) {
            const int from = beneath(plan_, pending.back());
            const node& n = plan_.nodes[from];
            pending.pop_back();
            if (n.kind == family::port && from >= plan_.ports.size) {
                if (figures_.shown_by(from) != none) pending.push_back(figures_.shown_by(from));
                continue;
            }
            const bool is_port = n.kind == family::port && plan_.ports[from].kind != port_kind::out;
            if (is_port || n.kind == family::result || is_drawn(from))
                edges_.insert(key_of(from) + " -> " + to +
                              (label.empty() ? "" : " [label=" + quoted(' ' + label) + ']'));
            else if (n.arity > 0) pending.push_back(n.operand[n.kind == family::insert_slice ? 1 : 0]);
            if (n.kind == family::insert_slice && n.view != entire && to[0] != 'o') pending.push_back(n.operand[0]);
        }
    }

    void add_use(int id, int reader_group, const std::string& to) {
        const placement& source = plan_.placements[beneath(plan_, id)];
        const bool in_memory = source.buffer != none && source.group != none && source.group != reader_group;
        add_edges(id, to, in_memory ? figures_.buffer_name(source.buffer) : "");
    }

    void add_region(int call, int group_index) {
        const std::string prefix = key_of(call) + '_';
        for (const ir::node n : handles::graph_in(plan_, plan_.nodes[call].region_index())) {
            if (n.arity() > 0) add_node(prefix + std::to_string(n.id()), n);
            for (int k = 0; k < n.arity(); ++k) {
                const ir::node from = n.operand(k);
                if (from.is("port"))
                    add_use(operand_of(plan_, plan_.nodes[call], from.id()), group_index,
                            prefix + std::to_string(n.id()));
                else if (from.arity() > 0)
                    edges_.insert(prefix + std::to_string(from.id()).append(" -> ").append(prefix) +
                                  std::to_string(n.id()));
            }
        }
    }

    void add_member(int id, int group_index) {
        const node& n = plan_.nodes[id];
        if (region_of(n) != none) return add_region(id, group_index);
        add_node(key_of(id), figures_.node_at(id));
        for (int k = n.kind == family::insert_slice ? 1 : 0; k < n.arity; ++k)
            add_use(operand_of(plan_, n, k), group_index, key_of(id));
    }

    /// A scan stands for its results, which the kernels of its body feed.
    void add_scan(const statement& loop) {
        const std::string key = key_of(figures_.members_of(plan_.steps[loop.first_step].group)[0]);
        out_ += "  " + key +
                " [label=" + quoted(figures_.plan.steps[loop.first_step].op->name, figures_.iterations_of(loop)) +
                ", shape=ellipse];\n";
        for (int index = loop.first_step + 1; index < loop.end_step; ++index) {
            const step& inner = plan_.steps[index];
            for (int s = inner.first_access; s < inner.first_access + inner.access_count; ++s)
                if (const access& it = plan_.accesses[s]; is_store(it) && it.node != none &&
                                                          is_alias(plan_.buffers[it.source]) &&
                                                          &plan_.statements[plan_.buffers[it.source].level] == &loop)
                    add_edges(it.node, key, name_of(it.mode));
        }
    }

    void add_cluster(const kernel_account& kernel) {
        const step& each = plan_.steps[kernel.step];
        const std::string number = std::to_string(figures_.kernel_at(kernel.step));
        const char* const colour = each.kind != step_kind::call ? "#dbe9f6"
                                   : each.region != none        ? "#fde5c8"
                                                                : "#dcefd6";
        out_ += "  subgraph cluster_" + number + " {\n    label=" + quoted(number + ": " + figures_.kind_of(kernel)) +
                "; labeljust=l; fontsize=11; style=\"rounded,filled\"; color=\"" + colour +
                "\"; tooltip=" + quoted(figures_.lines_of(figures_.members_of(kernel.group))) + ";\n";
        for (const int id : figures_.members_of(kernel.group)) {
            if (is_drawn(id)) add_member(id, kernel.group);
            if (plan_.placements[id].sum != none) add_member(plan_.placements[id].sum, kernel.group);
        }
        out_ += "  }\n";
    }

    /// Only the last store to a place in a port is drawn. The others reach it through their readers.
    void add_stores() {
        for (const auto& entry : last_stores_)
            if (const access& it = *entry.second;
                it.source < plan_.ports.size && plan_.ports[it.source].kind != port_kind::scratch && it.node != none)
                add_edges(it.node, 'o' + std::to_string(it.source), name_of(it.mode));
    }

    const account& figures_;
    const schedule& plan_;
    std::set<int> working_groups_;
    std::set<int> stored_nodes_;
    std::map<std::pair<int, int>, const access*> last_stores_;  ///< by buffer and view
    std::set<std::string> edges_;
    std::string out_;
};

}  // namespace weft::detail::inline WEFT_ISA
