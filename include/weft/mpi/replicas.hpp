#pragma once

#include <weft/mpi/sharing.hpp>

// Finds the weights, ports and dims that have to agree across the ranks, for the session to compare: those that a
// shared loss takes to be common, the weights whose gradients are summed, and whatever else goes into the updates of
// these.
namespace weft::detail {

/// The only operand of a pointwise node that is not one number everywhere, or `none`.
constexpr int scaled_operand(const graph& g, const node& n) {
    int found = none;
    for (int k = 0; n.kind == family::map && k < n.arity; ++k) {
        const node& operand = g.nodes[beneath(g, operand_of(g, n, k))];
        const bool is_scalar_port = operand.kind == family::port && g.shapes[operand.shape].rank == 0 &&
                                    g.ports[operand.port_index()].store == none;
        const bool is_spread = g.shapes[operand.shape].rank == 0 && g.shapes[n.shape].rank > 0;
        if (operand.kind == family::constant || is_scalar_port || is_spread) continue;
        if (found != none) return none;
        found = operand_of(g, n, k);
    }
    return found;
}

/// Node `id` is about to be summed over the ranks. If it is a weight's gradient, perhaps scaled, the weight is a
/// replica.
constexpr void note_averaged_weights(tracer& t, int communicator, int id) {
    for (; id != none && t.gradients.size > 0; id = scaled_operand(t.g, t.g.nodes[id]))
        for (int i = 0; i < t.gradients.size; ++i)
            if (t.gradients.data[i].gradient == id)
                ranks_of(t).averaged.push(
                    {.id = t.gradients[i].weight, .communicator = communicator, .where = t.where});
}

/// Follows values that are common over one communicator back to the ports and dims that they come from.
class replica_search {
public:
    constexpr replica_search(tracer& t, sharing_analysis& facts, int communicator)
        : t_(t),
          facts_(facts),
          communicator_(communicator),
          bit_(set_of(t, communicator)),
          is_seen_(t.g.nodes.size, false) {
        for (const int root : t.g.roots) targets_.push(origin_of(t.g, root));
    }

    constexpr void run() {
        for (const common_value& each : ranks_of(t_).assumed) {
            if (each.communicator != communicator_) continue;
            if (varies(each.id)) refuse_sharing(t_, each.where, "a scan's carry starts shared, and does not stay so");
            else follow(each);
        }
        for (const common_value& each : ranks_of(t_).averaged)
            if (each.communicator == communicator_ && !steps_alone(each.id)) follow(each);
    }

private:
    constexpr bool varies(int id) const { return (facts_[id].varies & bit_) != 0; }

    /// Whether a weight is updated without regard to the other ranks, so that the sum of its gradients only informs.
    constexpr bool steps_alone(int weight) const {
        bool is_updated = false;
        for (int i = 0; i < targets_.size; ++i) {
            if (targets_.data[i] != weight) continue;
            if ((facts_[t_.g.roots[i]].reduced & bit_) != 0) return false;
            is_updated = true;
        }
        return is_updated;
    }

    constexpr void follow(const common_value& start) {
        t_.where = start.where;
        add(start.id);
        while (pending_.size > 0) {
            const int id = pending_[--pending_.size];
            if (t_.g.nodes[id].kind == family::port) {
                require_port(id);
            } else if (!is_reduced_over(t_.g, id, communicator_)) {
                facts_.for_each_term(id, [&](term value) { require_term(value); });
                facts_.for_each_input(id, [&](int input) { add(input); });
            }
        }
    }

    constexpr void add(int id) {
        if (!std::exchange(is_seen_.data[id], true)) pending_.push(id);
    }

    /// A weight whose update is common stays equal. Any other port has to be compared in every call.
    constexpr void require_port(int id) {
        const auto index = t_.g.nodes[id].port_index();
        if (t_.g.ports[index].kind == port_kind::out) return;
        const bool is_weight = t_.g.ports[index].store != none;
        bool may_drift = !is_weight;
        for (int i = 0; is_weight && i < targets_.size; ++i) {
            if (targets_.data[i] != id) continue;
            if (varies(t_.g.roots[i])) may_drift = true;
            else add(t_.g.roots[i]);
        }
        require_of_ranks(t_, communicator_, rank_check::replicated, index, may_drift ? 1 : 0);
    }

    constexpr void require_term(term value) {
        for (const term known : terms_)
            if (known == value) return;
        terms_.push(value);
        require_of_ranks(t_, communicator_, rank_check::agreed, value);
    }

    tracer& t_;
    sharing_analysis& facts_;
    int communicator_;
    communicator_set bit_;
    vector<bool> is_seen_;
    vector<int> targets_;  ///< the port of each root
    vector<int> pending_;
    vector<term> terms_;
};

constexpr void require_replicas(tracer& t) {
    if (ranks_of(t).assumed.size == 0 && ranks_of(t).averaged.size == 0) return;
    sharing_analysis facts(t);
    for (const int communicator : ranks_of(t).communicators) replica_search(t, facts, communicator).run();
}

}  // namespace weft::detail
