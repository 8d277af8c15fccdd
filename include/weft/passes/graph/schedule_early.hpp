#pragma once

#include <weft/ir/rebuilder.hpp>

// A training step names its updates last, so in the order of its statements every gradient, or all that it is made
// from, would live to the end. This moves what is done with a gradient up to where the gradient is made.

namespace weft::detail {

class early_scheduler {
public:
    /// `first` is the first node of a derivative.
    constexpr early_scheduler(graph& g, int first)
        : g_(g), first_(first), uses_(count_uses(g)), slots_(g.nodes.size, 0), last_read_(g.nodes.size, 0) {}

    /// Returns for each root whether it is an update that has been moved up.
    constexpr vector<bool> run() {
        for (int id = 0; id < g_.nodes.size; ++id) find_slot(id);
        vector<bool> is_early(g_.roots.size, false);
        vector<bool> is_update(g_.nodes.size, false);
        for (int i = 0; i < g_.roots.size; ++i) is_update[g_.roots[i]] = is_early[i] = find_slot_of_update(g_.roots[i]);
        vector<int> order;
        order.reserve(g_.nodes.size);
        for (int id = 0; id < g_.nodes.size; ++id)
            if (!is_update.data[id]) order.data[order.size++] = id;
        // Of several that are due at once, the last goes first: it is the weight's, and has to wait longest.
        for (int i = g_.roots.size; i-- > 0;)
            if (is_early[i]) order.push(g_.roots[i]);
        renumber(g_, bucket_sorted(order, slots_, g_.nodes.size));
        return is_early;
    }

private:
    /// Pointwise work and reductions follow their latest operand. All else stays where it is.
    constexpr void find_slot(int id) {
        const node& n = g_.nodes.data[id];
        const family kind = n.kind;
        const int arity = n.arity;
        const bool moves = id > first_ && !reads_memory(kind) && !is_mutation(kind) && n.epoch == 0 &&
                           (n.flags.demands & ~unsigned{write_mode}) == 0;
        int slot = kind == family::result ? 0 : moves ? first_ : id;
        for (int k = 0; k < arity; ++k) {
            const int after = slots_.data[k < inline_operands ? n.operand[k] : operand_of(g_, n, k)];
            if (after > slot) slot = after;
        }
        slots_.data[id] = slot;
        for (int k = uses_.data[id] > 0 ? first_read(kind) : arity; k < arity; ++k) {
            const int from = k < inline_operands ? n.operand[k] : operand_of(g_, n, k);
            const int source = g_.nodes.data[from].kind == family::view ? g_.nodes.data[from].operand[0] : from;
            if (last_read_.data[source] < slot) last_read_.data[source] = slot;
        }
    }

    /// An update of a whole variable is due once its value is made, and the old one has been read for the last time.
    constexpr bool find_slot_of_update(int root) {
        const node& n = g_.nodes[root];
        if (n.kind != family::insert_slice || n.view != entire || uses_[root] > 1 || root < first_) return false;
        const int variable = n.operand[0];
        slots_[root] =
            greater_of(greater_of(first_, slots_[n.operand[1]]), greater_of(slots_[variable], last_read_[variable]));
        return true;
    }

    graph& g_;
    int first_;
    vector<int> uses_;
    vector<int> slots_;      ///< a node goes behind the one whose index this is
    vector<int> last_read_;  ///< the last slot that reads a node
};

/// Returns for each node whether it is an update that has been moved up, and so need not wait for the end.
constexpr vector<bool> schedule_updates_early(graph& g) {
    vector<bool> is_early(g.nodes.size, false);
    int first = g.ports.size;
    while (first < g.nodes.size && !g.nodes.data[first].flags.backward) ++first;
    if (first == g.nodes.size) return is_early;
    const vector<bool> of_roots = early_scheduler(g, first).run();
    for (int i = 0; i < g.roots.size; ++i) is_early[g.roots[i]] = of_roots[i];
    return is_early;
}

}  // namespace weft::detail
