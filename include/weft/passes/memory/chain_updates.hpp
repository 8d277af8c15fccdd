#pragma once

#include <utility>
#include <weft/ir/part_index.hpp>

// Each update of a slice yields the variable with that slice alone replaced, so reading two of them would cost a copy
// of the whole. Where no reader could tell, they become one chain of writes to the variable instead.

namespace weft::detail {

class update_chainer {
public:
    constexpr update_chainer(graph& g, const vector<bool>& is_early)
        : g_(g), is_early_(is_early), variables_(g.ports.size, {}), parts_(g) {}

    constexpr void run() {
        if (!survey_updates()) return;
        survey_reads();
        const vector<int> roots = std::move(g_.roots);
        for (const int root : roots) {
            const int base = g_.nodes.data[root].operand[0];
            if (!is_candidate(base) || !variables_.data[base].is_read) {
                g_.roots.push(root);
                continue;
            }
            variable& it = variables_.data[base];
            g_.nodes.own();
            g_.nodes.data[root].operand[0] = it.version == none ? base : it.version;
            it.version = root;
        }
        for (const variable& it : variables_)
            if (it.version != none) g_.roots.push(it.version);
    }

private:
    struct variable {
        int updates = 0;
        int last_update = none;
        int version = none;  ///< the end of its chain so far
        bool can_chain = true;
        bool is_read = false;  ///< one of its updates is
    };

    constexpr bool is_candidate(int id) const {
        return id < g_.ports.size && variables_.data[id].updates > 1 && variables_.data[id].can_chain;
    }

    /// Returns whether any variable has several updates.
    constexpr bool survey_updates() {
        bool several = false;
        for (const int root : g_.roots) {
            const node& n = g_.nodes.data[root];
            if (n.operand[0] >= g_.ports.size) continue;
            variable& it = variables_.data[n.operand[0]];
            it.can_chain = it.can_chain && n.kind == family::insert_slice && !is_early_[root] && it.last_update < root;
            it.last_update = root;
            several = ++it.updates > 1 || several;
        }
        return several;
    }

    /// A chain is right if each update is read only through views, and only where no earlier one writes.
    constexpr void survey_reads() {
        vector<int> writers;  // for each part that an update writes
        for (const int root : g_.roots)
            if (const node& n = g_.nodes.data[root];
                is_candidate(n.operand[0]) && parts_.find(n.operand[0], n.view) == writers.size)
                writers.push(root);
        const vector<int> uses = count_uses(g_);
        for (int id = g_.ports.size; id < g_.nodes.size; ++id) {
            const node& n = g_.nodes.data[id];
            for (int k = uses.data[id] > 0 ? n.arity : 0; k-- > 0;) {
                const int from = k < inline_operands ? n.operand[k] : operand_of(g_, n, k);
                if (g_.nodes.data[from].kind != family::insert_slice || !is_candidate(g_.nodes.data[from].operand[0]))
                    continue;
                const int base = g_.nodes.data[from].operand[0];
                variables_[base].is_read = true;
                variables_[base].can_chain = n.kind == family::view && !is_written_before(base, n.view, from, writers);
            }
        }
    }

    constexpr bool is_written_before(int base, int view, int update, const vector<int>& writers) {
        const int index = parts_.find(base, view);
        for (int o = parts_.parts[index].first_overlap; o != none; o = parts_.overlaps.data[o].next)
            if (const int other = parts_.overlaps.data[o].other; other < writers.size && writers.data[other] < update)
                return true;
        return false;
    }

    graph& g_;
    const vector<bool>& is_early_;
    vector<variable> variables_;  ///< for each port
    part_index parts_;
};

}  // namespace weft::detail
