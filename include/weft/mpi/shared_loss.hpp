#pragma once

#include <weft/derive/reverse.hpp>
#include <weft/mpi/sharing.hpp>

// A sweep gives the gradient of the sum of all ranks' losses, by this rank's sources. A loss that the ranks share has
// to count once, so only the first rank starts the sweep with a gradient other than 0. A source that they share stands
// for all its copies, so their gradients are summed.
namespace weft::detail {

/// What lies between some sources and a result.
struct derivative_path {
    communicator_set sums = 0;  ///< over which the sweep will sum
    vector<int> overrides;      ///< the results of `with_derivative`
};

/// Notes the rules of the nodes in a loop's body that are `active`.
constexpr void note_rules(const tracer& t, const node& loop, const vector<bool>& active, vector<bool>& is_applied) {
    const region& body = body_of(t.g, loop);
    for (int id = body.inputs; id < body.size; ++id) {
        if (!active.data[id]) continue;
        const node& n = nodes_of(t.g, body)[id];
        if (const int rule = t.enclosed_rule(body.first + id); rule != none) is_applied[rule] = true;
        if (is_scan(n)) note_rules(t, n, active_in_body(t.g, n, active, 0), is_applied);
    }
}

/// For each declared derivative, whether a sweep from `result` to `sources` applies it.
constexpr vector<bool> rules_between(tracer& t, const vector<int>& sources, int result) {
    const reverse_sweep reach(t, sources);
    vector<bool> is_applied(t.derivatives.size, false);
    vector<bool> is_needed(t.g.nodes.size, false);
    is_needed[result] = true;
    for (int id = result; id >= 0; --id) {
        if (!is_needed.data[id] || !reach.depends(id)) continue;
        const node& n = t.g.nodes.data[id];
        for (int k = is_override(n) ? 1 : 0; k < n.arity; ++k) {
            is_needed.data[operand_of(t.g, n, k)] = true;
            if (t.rule_of(id) != none && reach.depends(operand_of(t.g, n, k))) is_applied[t.rule_of(id)] = true;
        }
        if (is_scan(n)) note_rules(t, n, reach.active_in(n), is_applied);
    }
    return is_applied;
}

constexpr derivative_path path_between(tracer& t, const vector<int>& sources, int result) {
    derivative_path path;
    if (ranks_of(t).sums.size == 0) return path;
    vector<bool> is_applied = rules_between(t, sources, result);
    for (const summing_rule& each : ranks_of(t).sums)
        if (std::exchange(is_applied[each.rule], false)) path.sums |= set_of(t, each.communicator);
    // The first node with a rule is the user's own, which stays in the trace when its loop is cut out.
    for (int id = 0; id < t.g.nodes.size; ++id)
        if (is_override(t.g.nodes.data[id]) && t.rule_of(id) != none && std::exchange(is_applied[t.rule_of(id)], false))
            path.overrides.push(id);
    return path;
}

/// Those of `sums` whose ranks share a loss.
constexpr communicator_set sharers_of(const rank_facts& loss, communicator_set sums) {
    // Here only the ports of rank 0 can set the ranks apart. If they agree, both meanings give the same gradient.
    if (!loss.has_data && loss.reads_scalar) return 0;
    return sums & ~loss.varies;
}

/// Whether a loss is shared can be told one communicator at a time only if they are the axes of a grid.
constexpr void require_grid(tracer& t, communicator_set axes) {
    for (const int first : ranks_of(t).communicators)
        for (const int second : ranks_of(t).communicators)
            if (first != second && (axes & set_of(t, first)) != 0 && (axes & set_of(t, second)) != 0)
                require_of_ranks(t, first, rank_check::crossed, second);
}

class shared_loss {
public:
    constexpr shared_loss(tracer& t, sharing_analysis& facts, communicator_set sharers) : t_(t), facts_(facts) {
        for (const int communicator : ranks_of(t).communicators)
            if ((sharers & set_of(t, communicator)) != 0) communicators_.push(communicator);
    }

    /// The derivative that a user gives a reduction would need the whole gradient, and gets only this rank's part.
    constexpr void check_override(int id) const {
        const node& n = t_.g.nodes[id];
        for (const int communicator : communicators_)
            for (int k = 1; k < n.arity; ++k)
                if (has_fractions(t_.g.nodes[operand_of(t_.g, n, k)].type) && is_common(id, communicator) &&
                    !is_common(operand_of(t_.g, n, k), communicator))
                    refuse_sharing(t_, t_.where, "reduce over the ranks outside of with_derivative");
    }

    constexpr vector<int> pull_back(int result, int gradient, const vector<int>& sources) const {
        untyped start{&t_, gradient};
        for (const int communicator : communicators_) {
            assume_common(result, communicator);
            assume_common(gradient, communicator);
            const untyped is_first = ask_communicator<false>(t_, communicator).equals(0.0);
            start = start.at(t_.fill(is_first.id, start.shape_index())).choose(start, 0.0);
        }
        vector<int> found = sweep_back(t_, result, start.id, sources);
        for (const int communicator : communicators_)
            for (int i = 0; i < sources.size; ++i)
                if (is_common(sources[i], communicator) && !start.at(found[i]).is_zero())
                    found[i] = summed_over_copies(sources[i], start.at(found[i]), communicator);
        return found;
    }

private:
    constexpr bool is_common(int id, int communicator) const {
        return (facts_[id].varies & set_of(t_, communicator)) == 0;
    }

    constexpr void assume_common(int id, int communicator) const {
        ranks_of(t_).assumed.push({.id = id, .communicator = communicator, .where = t_.where});
    }

    constexpr int summed_over_copies(int source, untyped gradient, int communicator) const {
        // An array of zeros, say, is equal on all ranks, but may well be each rank's part of a longer one.
        if (gradient.extents().rank > 0 && !facts_[source].is_whole)
            refuse_sharing(t_, t_.where, "take it by an array that comes from a port, a weight or a reduction");
        assume_common(source, communicator);
        const untyped total = sum_of_ranks(communicator, gradient);
        t_.g.nodes[total.record().operand[0]].flags.backward = true;
        return total.id;
    }

    tracer& t_;
    sharing_analysis& facts_;
    vector<int> communicators_;
};

/// The gradient by each of `sources` of a loss, which the ranks may or may not share.
constexpr vector<int> gradients_on_ranks(tracer& t, int result, int gradient, const vector<int>& sources) {
    const derivative_path path = path_between(t, sources, result);
    if (path.sums == 0) return sweep_back(t, result, gradient, sources);
    sharing_analysis facts(t);
    rank_facts loss = facts[result];
    loss.join(facts[gradient]);
    const communicator_set sharers = sharers_of(loss, path.sums);
    require_grid(t, sharers == 0 && loss.has_data && !loss.has_own_term ? path.sums : sharers);
    const shared_loss shared(t, facts, sharers);
    for (const int id : path.overrides) shared.check_override(id);
    return shared.pull_back(result, gradient, sources);
}

/// The same, and it notes whose gradients they are, in case the graph goes on to sum them.
constexpr vector<int> pull_back_on_ranks(tracer& t, int result, int gradient, const vector<int>& sources) {
    vector<int> found = gradients_on_ranks(t, result, gradient, sources);
    for (int i = 0; i < sources.size; ++i) {
        const node& n = t.g.nodes[sources[i]];
        if (n.kind == family::port && t.g.ports[n.port_index()].store != none && !untyped{&t, found[i]}.is_constant())
            t.gradients.push({.weight = sources[i], .gradient = found[i]});
    }
    return found;
}

/// Whether a sweep from `result` would add up the derivatives of results that differ between the ranks.
constexpr bool couples_ranks(tracer& t, int result, int source) {
    const communicator_set sums = path_between(t, vector<int>(1, source), result).sums;
    return sums != 0 && sharers_of(sharing_analysis(t)[result], sums) != sums;
}

}  // namespace weft::detail
