#pragma once

#include <weft/ir/overlap.hpp>
#include <weft/mpi/collectives.hpp>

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
class sharing_analysis {
public:
    constexpr explicit sharing_analysis(const tracer& t)
        : t_(t),
          facts_(t.g.nodes.size, {}),
          first_link_(t.g.nodes.size, none),
          next_link_(ranks_of(t).links.size, none) {
        for (int i = 0; i < next_link_.size; ++i)
            next_link_[i] = std::exchange(first_link_[ranks_of(t).links[i].id], i);
        // A carry also depends on a later node, so a graph with scans takes several rounds.
        for (bool grows = true; grows;) {
            grows = false;
            for (int id = 0; id < facts_.size; ++id) {
                const rank_facts found = derived(id);
                grows = grows || (next_link_.size > 0 && found != facts_.data[id]);
                facts_.data[id] = found;
            }
        }
    }

    constexpr const rank_facts& operator[](int id) const { return facts_.data[id]; }

    /// Calls `f` with each node from which `id` takes its value.
    template <class Function>
    constexpr void for_each_input(int id, const Function& f) const {
        const node& n = t_.g.nodes.data[id];
        if (first_link_.data[id] != none) {
            for (int i = first_link_.data[id]; i != none; i = next_link_[i]) f(ranks_of(t_).links[i].from);
        } else if (is_reduction(n)) {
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
    static constexpr bool is_reduction(const node& n) { return n.kind == family::result && is_all_reduce(n); }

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
        if (n.kind == family::result && n.op->kernel.has_effect && first_link_.data[id] == none)
            found.join(distributed());
        for (int a = 0; n.kind == family::view && a < t_.g.shapes[n.shape].rank; ++a)
            if (t_.g.views[n.view].axis[a] == none) found.is_whole = false;
        return found;
    }

    const tracer& t_;
    vector<rank_facts> facts_;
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
