#pragma once

#include <utility>
#include <weft/ir/graph.hpp>

// Merges nodes into clusters, in topological order, so that the graph of the clusters never has a cycle.

namespace weft::detail {

/// For each call with an effect, the one before it. `none` for all else.
constexpr vector<int> previous_effects(const graph& g) {
    vector<int> previous(g.nodes.size, none);
    for (int id = 0, latest = none; id < g.nodes.size && g.calls.size > 0; ++id)
        if (has_effect(g.nodes.data[id])) previous.data[id] = std::exchange(latest, id);
    return previous;
}

class clusters {
public:
    constexpr explicit clusters(const graph& target)
        : g_(target), previous_effect_(previous_effects(target)), units_(target.nodes.size, {}) {}

    /// The next node starts as a cluster of its own.
    constexpr void enter(int id) {
        const node& n = g_.nodes.data[id];
        units_.data[id].parent = id;
        for (int k = 0; k < n.arity; ++k)
            if (!is_source(operand_of(g_, n, k))) add_reader(operand_of(g_, n, k), id);
        if (previous_effect_.data[id] != none) add_reader(previous_effect_.data[id], id);
    }

    /// The node that stands for the cluster of `id`.
    constexpr int find(int id) {
        while (units_.data[id].parent != id) id = units_.data[id].parent = units_.data[units_.data[id].parent].parent;
        return id;
    }

    /// Merges the clusters of an operand and of its reader, which is the latest node, unless that makes a cycle or a
    /// cluster with more inputs than a call can have.
    constexpr void try_merge(int operand, int reader) {
        const int from = find(operand);
        const int to = find(reader);
        if (from == to) return;
        int inputs[2 * max_operands];
        const int count = joint_inputs(from, to, inputs);
        if (count > max_operands || leads_round(from, to)) return;
        unit& merged = units_.data[from];
        const unit& absorbed = units_.data[to];
        if (absorbed.first_reading != none) {
            (merged.first_reading == none ? merged.first_reading : readings_.data[merged.last_reading].next) =
                absorbed.first_reading;
            merged.last_reading = absorbed.last_reading;
        }
        if (merged.inputs == none) merged.inputs = absorbed.inputs != none ? absorbed.inputs : input_lists_.push({});
        input_list& list = input_lists_.data[merged.inputs];
        for (list.count = 0; list.count < count; ++list.count) list.at[list.count] = inputs[list.count];
        units_.data[to].parent = from;
    }

private:
    struct unit {
        int parent = none;
        int first_reading = none;
        int last_reading = none;
        int inputs = none;  ///< `none` for a single node, whose operands tell
        int stamp = 0;
    };

    struct reading {
        int reader;
        int next;
    };

    struct input_list {
        int count;
        int at[max_operands];
    };

    constexpr bool is_source(int id) const {
        return g_.nodes.data[id].kind == family::port || g_.nodes.data[id].kind == family::constant;
    }

    constexpr void add_reader(int id, int reader) {
        unit& cluster = units_.data[find(id)];
        cluster.first_reading = readings_.push({reader, cluster.first_reading});
        if (readings_.data[cluster.first_reading].next == none) cluster.last_reading = cluster.first_reading;
    }

    constexpr int joint_inputs(int a, int b, int* inputs) {
        int count = 0;
        for (int side = 0; side < 2; ++side) {
            const int cluster = side == 0 ? a : b;
            const int list = units_.data[cluster].inputs;
            const int size = list != none ? input_lists_.data[list].count : g_.nodes.data[cluster].arity;
            for (int i = 0; i < size; ++i) {
                const int id = list != none ? input_lists_.data[list].at[i] : operand_of(g_, g_.nodes.data[cluster], i);
                if (g_.nodes.data[id].kind == family::constant || find(id) == a || find(id) == b) continue;
                int seen = side == 0 && list != none ? count : 0;
                while (seen < count && inputs[seen] != id) ++seen;
                if (seen == count) inputs[count++] = id;
            }
        }
        return count;
    }

    /// Whether a path from one cluster to the other passes through a third.
    constexpr bool leads_round(int from, int to) {
        bool has_other_inputs = units_.data[to].inputs != none;
        for (int k = 0; k < g_.nodes.data[to].arity; ++k) {
            const int operand = operand_of(g_, g_.nodes.data[to], k);
            has_other_inputs = has_other_inputs || (!is_source(operand) && find(operand) != from);
        }
        if (!has_other_inputs) return false;
        stack_.size = 0;
        stack_.push(from);
        ++stamp_;
        while (stack_.size > 0) {
            const int cluster = stack_.data[--stack_.size];
            for (int r = units_.data[cluster].first_reading, previous = none; r != none; r = readings_.data[r].next) {
                const int next = find(readings_.data[r].reader);
                if (next == to && cluster != from) return true;
                // A reading within the cluster is dropped, so that it is not scanned again.
                if (next == cluster && previous != none && readings_.data[r].next != none)
                    readings_.data[previous].next = readings_.data[r].next;
                else previous = r;
                if (next == to || next == cluster || units_.data[next].stamp == stamp_) continue;
                units_.data[next].stamp = stamp_;
                stack_.push(next);
            }
        }
        return false;
    }

    const graph& g_;
    vector<int> previous_effect_;
    vector<unit> units_;
    vector<reading> readings_;
    vector<input_list> input_lists_;
    vector<int> stack_;
    int stamp_ = 0;
};

}  // namespace weft::detail
