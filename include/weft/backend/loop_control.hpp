#pragma once

#include <weft/backend/location.hpp>
#include <weft/ir/counters.hpp>
#include <weft/ir/region.hpp>

// What the host does between two iterations of a loop.

namespace weft::detail::inline WEFT_ISA {

/// Whether a loop makes a further iteration. `condition` is where that carry lies now. After a bad index the values
/// mean nothing, and the loop might never end. One that communicates leaves that to its condition, so that all ranks
/// stop together.
inline bool goes_on(const frame& call, const region& body, bool has_effect, const strided& condition) {
    if (call.stray.seen && !has_effect) return false;
    const box size(call, nodes_of(*call.plan, body)[body.condition].shape);
    if (size.rank == 0) return read_element(pointer_to<bool>(condition.origin));
    location where;
    locate_in(call, condition, entire, where);
    std::int64_t index[max_rank] = {};
    for (bool more = !size.empty(); more; more = size.advance(index, 0))
        if (read_element(pointer_to<bool>(size.place(where, index)))) return true;
    return false;
}

/// The formulas of a call are its program's own, and only the thread that walks the plan changes them.
WEFT_INLINE std::int64_t* changeable_values(const frame& call) { return const_cast<std::int64_t*>(call.values); }

/// Sets a loop's counter for an iteration, and packs those of the buffers from `first` up to `end` anew that change
/// their shapes with it.
inline void enter_iteration(const frame& call, const region& body, std::int64_t value, int first, int end) {
    const schedule& plan = *call.plan;
    set_counter(plan, body.counter, value, changeable_values(call));
    for (int b = first; b < end; ++b)
        if (const buffer& each = plan.buffers[b]; !is_alias(each) && counters_of(plan, plan.shapes[each.shape]) != 0)
            pack_strides(plan, each, call.values, call.buffers[b]);
}

}  // namespace weft::detail::inline WEFT_ISA
