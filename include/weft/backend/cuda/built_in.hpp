#pragma once

#include <weft/backend/call.hpp>
#include <weft/backend/cuda/queue.hpp>

// The device forms of those of weft's own calls that need more than a launch hook gets: scratch whose size depends on
// the device, the plan's tables, or a way to report a bad index. The folder cuda/ defines them.

namespace weft::detail::gpu::inline WEFT_ISA {

/// A specialisation for the operation `Call` has `launch(queue&, const step&)` and
/// `scratch_bytes(const frame&, const step&)`.
template <class Call>
struct built_in_driver {};

template <const schedule& Plan, int Step>
using built_in_driver_for = built_in_driver<described_t<Plan.steps.data[Step].op>>;

template <const schedule& Plan, int Step>
constexpr bool has_built_in_driver() {
    if constexpr (Plan.steps.data[Step].kind != step_kind::call) return false;
    else return requires { &built_in_driver_for<Plan, Step>::launch; };
}

/// Access `s` of a call, which has the memory of `where`, in the form that a `tensor_slot` takes.
inline located argument_of(const frame& call, const step& each, int s, const location& where = {}) {
    const access& it = call.plan->accesses[each.first_access + s];
    return locate_argument(call, it.type, it.shape, where.origin, where.stride);
}

inline located argument_of(const queue& q, const step& each, int s) {
    location where;
    q.locate(q.call->plan->accesses[each.first_access + s], where);
    return argument_of(*q.call, each, s, where);
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
