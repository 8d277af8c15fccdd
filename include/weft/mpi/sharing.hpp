#pragma once

#include <weft/ir/overlap.hpp>
#include <weft/mpi/conditions.hpp>

// Finds the values that the ranks share. An array port is distributed, and so is what an effect returns. Weights, ports
// of rank 0 and dims count as common, which a call checks where it matters. A reduction makes a value common.
namespace weft::detail {

/// A bit for each communicator of a graph, in the order of their ports.
using communicator_set = std::uint64_t;

constexpr communicator_set set_of(const tracer& t, int communicator) {
    communicator_set bit = 1;
    for (int i = 0; ranks_of(t).communicators[i] != communicator; ++i) bit *= 2;
    return bit;
}

/// How a value depends on the ranks.
struct rank_facts {
    communicator_set varies = 0;   ///< over which it may differ
    communicator_set reduced = 0;  ///< over which something that it depends on is reduced
    bool has_own_term = false;     ///< it reads something distributed, outside of every reduction
    bool reads_scalar = false;     ///< likewise a port of rank 0
    bool has_data = false;         ///< it depends on more than constants and ports of rank 0
    bool is_whole = false;         ///< its elements come from those of a weight or a reduction, without a broadcast

    constexpr bool operator==(const rank_facts&) const = default;

    constexpr void join(const rank_facts& other) {
        varies |= other.varies;
        reduced |= other.reduced;
        has_own_term = has_own_term || other.has_own_term;
        reads_scalar = reads_scalar || other.reads_scalar;
        has_data = has_data || other.has_data;
        is_whole = is_whole || other.is_whole;
    }
};

/// The `rank_facts` of each node that exists by now. Inside a scan's body it holds for the first iteration.
/// Most nodes of a loop's derivative are never asked about, so it works only on what a question depends on.
class sharing_analysis {
public:
    constexpr explicit sharing_analysis(const tracer& t)
        : t_(t),
          facts_(t.g.nodes.size, {}),
          is_met_(t.g.nodes.size, false),
          is_stale_(t.g.nodes.size, false),
          first_reading_(t.g.nodes.size, none),
          first_link_(t.g.nodes.size, none),
          next_link_(ranks_of(t).links.size, none) {
        for (int i = 0; i < next_link_.size; ++i)
            next_link_[i] = std::exchange(first_link_[ranks_of(t).links[i].id], i);
        link_copies();
    }

    constexpr rank_facts operator[](int id) {
        if (!is_met_.data[id]) settle(id);
        return facts_.data[id];
    }

    /// Calls `f` with each node from which `id` takes its value.
    template <class Function>
    constexpr void for_each_input(int id, const Function& f) const {
        const node& n = t_.g.nodes.data[id];
        if (first_link_.data[id] != none) {
            for (int i = first_link_.data[id]; i != none; i = next_link_[i]) f(ranks_of(t_).links[i].from);
        } else if (is_reduction(n) || (n.kind == family::result && is_agreement(n))) {
            f(t_.g.nodes[n.operand[0]].operand[1]);
        } else if (n.kind == family::view) {
            f(writer_of(n));
        } else if (n.kind == family::insert_slice && n.view == entire) {
            f(n.operand[1]);
        } else if (n.code == opcode::mark) {
            f(n.operand[0]);
        } else if (n.kind != family::result || !is_same_operation(n.op, operation_of<rank_op<true>>)) {
            for (int k = 0; k < n.arity; ++k) f(operand_of(t_.g, n, k));
        }
    }

    /// Calls `f` with each term that the value of `id` depends on, unless it is a constant.
    template <class Function>
    constexpr void for_each_term(int id, const Function& f) const {
        const node& n = t_.g.nodes.data[id];
        const auto offer = [&](term value) {
            if (!is_constant(value)) f(value);
        };
        if (t_.g.formulas.size == 0 || n.kind == family::call) return;
        for (int a = 0; a < t_.g.shapes.data[n.shape].rank; ++a) offer(t_.g.shapes.data[n.shape].extent[a]);
        if (n.kind == family::extent) offer(n.extent_term());
        if (first_link_.data[id] != none) offer(ranks_of(t_).links[first_link_.data[id]].length);
        for (int a = 0; a < max_rank && !is_static_view(t_.g, n.view); ++a) {
            offer(t_.g.views[n.view].start[a]);
            offer(t_.g.views[n.view].step[a]);
        }
    }

private:
    struct reading {
        int reader;
        int next;  ///< of the same node
    };

    /// Finds the facts of `wanted`, and of all that it depends on.
    constexpr void settle(int wanted) {
        int first = wanted;
        int last = wanted;
        vector<int> pending(1, wanted);
        is_met_.data[wanted] = true;
        while (pending.size > 0) {
            const int id = pending.data[--pending.size];
            is_stale_.data[id] = true;
            first = lesser(first, id);
            last = greater_of(last, id);
            for_each_input(id, [&](int input) {
                first_reading_.data[input] = readings_.push({.reader = id, .next = first_reading_.data[input]});
                if (!is_met_.data[input]) pending.push(input);
                is_met_.data[input] = true;
            });
        }
        // A carry also depends on a later node, so a graph with loops takes several rounds.
        while (first <= last) first = refresh(first, last);
    }

    /// Derives the facts of the stale nodes from `first` to `last`. Returns the first that is stale again.
    constexpr int refresh(int first, int last) {
        int again = last + 1;
        for (int id = first; id <= last; ++id) {
            if (!is_stale_.data[id]) continue;
            is_stale_.data[id] = false;
            const rank_facts found = derived(id);
            if (found == facts_.data[id]) continue;
            facts_.data[id] = found;
            for (int r = first_reading_.data[id]; r != none; r = readings_.data[r].next) {
                const int reader = readings_.data[r].reader;
                is_stale_.data[reader] = true;
                if (reader <= id && reader < again) again = reader;
            }
        }
        return again;
    }

    static constexpr bool is_reduction(const node& n) { return n.kind == family::result && is_all_reduce(n); }

    /// A derivative copies the loops within a body whole. Their results are what those of the traced loop are, unless
    /// several of those have that body.
    constexpr void link_copies() {
        constexpr int several = none - 1;
        const graph& g = t_.g;
        vector<int> traced(g.regions.size, none);  // for each body, the call
        for (int id = 0; id + 1 < g.nodes.size && g.regions.size > 0; ++id) {
            if (g.nodes.data[id].kind != family::call) continue;
            const int body = g.nodes.data[id].region_index();
            if (body == none || g.nodes.data[id + 1].kind != family::result) continue;
            if (first_link_[id + 1] != none) traced[body] = traced[body] == none ? id : several;
            else if (traced[body] != none && traced[body] != several)
                for (int i = end_of_results(g, id) - id; --i > 0;) first_link_[id + i] = first_link_[traced[body] + i];
        }
    }

    /// What a view shows, from beneath the partial writes that leave it alone.
    constexpr int writer_of(const node& view) const {
        int id = view.operand[0];
        for (; t_.g.nodes[id].kind == family::insert_slice; id = t_.g.nodes[id].operand[0]) {
            const node& write = t_.g.nodes[id];
            if (write.view == view.view || write.view == entire) return write.operand[1];
            if (!provably_disjoint(t_.g, write.view, view.view)) break;
        }
        return id;
    }

    static constexpr rank_facts distributed() {
        return {.varies = ~communicator_set{0}, .has_own_term = true, .has_data = true};
    }

    constexpr rank_facts of_port(int index) const {
        const port& it = t_.g.ports[index];
        if (it.store != none) return {.has_data = true, .is_whole = true};
        if (it.kind == port_kind::out) return {};  // nothing reads what it holds at first
        for (const int communicator : ranks_of(t_).communicators)
            if (communicator == index) return distributed();
        return it.declared.rank > 0 ? distributed() : rank_facts{.reads_scalar = true};
    }

    constexpr rank_facts derived(int id) const {
        const node& n = t_.g.nodes.data[id];
        if (n.kind == family::port) return of_port(n.port_index());
        rank_facts found;
        for_each_input(id, [&](int input) { found.join(facts_.data[input]); });
        if (!found.has_data) for_each_term(id, [&](term) { found.has_data = true; });
        if (is_reduction(n)) {
            const communicator_set over = set_of(t_, t_.g.nodes[n.operand[0]].operand[0]);
            return {.varies = found.varies & ~over,
                    .reduced = found.reduced | over,
                    .has_data = found.has_data,
                    .is_whole = true};
        }
        if (n.kind == family::result && n.op->kernel.has_effect && !is_agreement(n) && first_link_.data[id] == none)
            found.join(distributed());
        for (int a = 0; n.kind == family::view && a < t_.g.shapes[n.shape].rank; ++a)
            if (t_.g.views[n.view].axis[a] == none) found.is_whole = false;
        return found;
    }

    const tracer& t_;
    vector<rank_facts> facts_;
    vector<bool> is_met_;  ///< a question has depended on the node
    vector<bool> is_stale_;
    vector<int> first_reading_;  ///< for each node
    vector<reading> readings_;
    vector<int> first_link_;  ///< for each node
    vector<int> next_link_;   ///< for each link, the next one of the same node
};

/// Refuses the derivative of a shared loss at `where`.
constexpr void refuse_sharing(tracer& t, source_line where, const char* advice) {
    fault problem = fault_at(where, reason::sharing_unknown);
    problem.words << ": " << advice;
    t.g.fail(problem);
}

}  // namespace weft::detail
