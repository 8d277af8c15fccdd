#pragma once

#include <algorithm>
#include <weft/backend/cuda/calls.hpp>
#include <weft/backend/cuda/staged_slices.hpp>

// Which loops have conditional nodes. A long loop without a condition is rolled: a `while` node runs it in rounds of
// several iterations, so the host's work and the size of a graph do not grow with its length.

namespace weft::detail::gpu::inline WEFT_ISA {

/// What a loop needs of the walker of its plan.
struct plan_walker {
    void (*enqueue_children)(queue&, const statement& parent, bool stale);
    const host_role* roles;  ///< of each step

    bool finds(host_role role, const statement& within) const {
        return std::find(roles + within.first_step, roles + within.end_step, role) != roles + within.end_step;
    }
};

/// A round has about so many kernels, which hides the cost of its test.
inline constexpr std::int64_t kernels_per_round = 32;

/// With slices it has at least so many iterations, which hides the launches that copy them.
inline constexpr std::int64_t least_staged_iterations = 16;

/// A loop with fewer rounds would not repay its graph.
inline constexpr std::int64_t least_rounds = 4;

/// Of one round. Kernels on larger slices take longer than their launches, so copies would gain nothing.
inline constexpr std::int64_t most_staged_bytes = 8 << 20;

/// The iterations in a round. They are even, so that each round finds the carries in the same buffers.
inline std::int64_t round_length(const schedule& plan, const statement& loop) {
    const std::int64_t length = 2 * pieces(kernels_per_round / 2, greater_of(loop.end_step - loop.first_step - 1, 1));
    return has_slices(plan, loop) ? greater_of(length, least_staged_iterations) : length;
}

/// Whether a loop is rolled if its extents suit. A user's hook may do what a conditional node cannot hold.
inline bool may_roll(const schedule& plan, const statement& loop, const plan_walker& walker) {
    const region& body = plan.regions[plan.steps[loop.first_step].region];
    return body.condition == none && body.counter == 0 && body.length != 1 && !iterates_in_kernel(plan, loop) &&
           !walker.finds(host_role::hook, loop) && !walker.finds(host_role::communicates, loop);
}

inline bool is_long(const frame& call, const statement& loop) {
    return call.value(loop.iterations.count) >= least_rounds * round_length(*call.plan, loop);
}

inline bool is_rolled(const frame& call, const statement& loop, const plan_walker& walker) {
    return is_long(call, loop) && may_roll(*call.plan, loop, walker) &&
           staged_bytes(call, loop) <= most_staged_bytes / round_length(*call.plan, loop);
}

/// The staging memory of a plan, for any call whose formulas have at most the values of this one.
inline std::int64_t staging_bytes(const frame& call, const plan_walker& walker) {
    std::int64_t bytes = 0;
    for (const statement& each : call.plan->statements) {
        if (each.kind != statement_kind::loop || !is_long(call, each) || !may_roll(*call.plan, each, walker)) continue;
        const std::int64_t length = round_length(*call.plan, each);
        bytes += length * lesser(staged_bytes(call, each), most_staged_bytes / length);
    }
    return bytes;
}

/// Whether a loop, or one within it, has conditional nodes. An inner loop whose extents depend on a counter is judged
/// by their bounds, and if it comes out otherwise in some iteration, it has a graph of its own.
inline bool needs_graph(const frame& call, const statement& loop, const plan_walker& walker) {
    for (int index = loop.first_step; index < loop.end_step; ++index) {
        const step& each = call.plan->steps[index];
        const statement& own = statement_of(*call.plan, each);
        if (each.kind != step_kind::scan || iterates_in_kernel(*call.plan, own)) continue;
        const region& body = call.plan->regions[each.region];
        if (body.condition != none || body.counted_by != none || is_rolled(call, own, walker)) return true;
    }
    return false;
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
