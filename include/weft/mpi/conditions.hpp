#pragma once

#include <weft/mpi/collectives.hpp>

// Ranks that communicate in a loop's body have to make the same iterations, or some would wait for ever. So they
// compare its condition ahead of each.

namespace weft::detail {

/// (communicator, condition). It is true if the condition is on all ranks, and none has met a bad index.
struct agreement_op : ops::opaque {
    using declared = void;
    static constexpr const char* name = "agreement of the ranks";
    static constexpr kernel_traits kernel{
        .modes = write_mode, .has_effect = true, .is_repeatable = true, .checks_indices = true};

    template <class, store_mode>
    static void invoke(const located* places, const std::int64_t*, const team& threads) {
        const bool holds = read_element(static_cast<const bool*>(places[2].origin));
        const verdict found = compare(mpi_session::at(places[1]), holds, threads.site->stray.seen);
        if (found == verdict::differs) threads.site->report(index_fault::ranks_disagree);
        *static_cast<bool*>(places[0].origin) = found == verdict::holds;
    }

    enum class verdict : unsigned char { holds, fails, differs };

    static verdict compare(mpi_session& session, bool holds, bool has_met_bad_index) {
        enum : int { goes_ahead, stops, has_failed, answers };
        int any[answers] = {};
        any[has_met_bad_index ? has_failed : holds ? goes_ahead : stops] = 1;
        if (!session.succeeds(MPI_Allreduce(MPI_IN_PLACE, any, answers, MPI_INT, MPI_MAX, session.comm())) ||
            any[has_failed] != 0 || any[goes_ahead] == 0)
            return verdict::fails;
        return any[stops] != 0 ? verdict::differs : verdict::holds;
    }
};

/// Whether `n` is the call of an agreement, or its result.
constexpr bool is_agreement(const node& n) {
    return (n.kind == family::call || n.kind == family::result) && is_same_operation(n.op, operation_of<agreement_op>);
}

/// Whether a condition has been compared already, as it has where a derivative repeats a loop.
constexpr bool is_agreed(const graph& g, int condition, int communicator) {
    while (is_agreement(g.nodes[condition])) {
        const node& call = g.nodes[g.nodes[condition].operand[0]];
        if (call.operand[0] == communicator) return true;
        condition = call.operand[1];
    }
    return false;
}

/// Compares a condition over each communicator that a body has used, which its requirements tell.
constexpr int agree_on_condition(tracer& t, int condition, int first_requirement) {
    for (const int communicator : ranks_of(t).communicators) {
        bool is_used = false;
        for (int i = first_requirement; i < t.g.requirements.size; ++i)
            is_used = is_used || t.g.requirements[i].port == communicator;
        if (!is_used || is_agreed(t.g, condition, communicator)) continue;
        const int operands[] = {communicator, condition};
        condition =
            t.result(t.call(operation_of<agreement_op>, operands, 2), 0, element_type::boolean, t.add_shape({}));
    }
    return condition;
}

}  // namespace weft::detail
