#pragma once

#include <weft/backend/frame.hpp>
#include <weft/core/sink.hpp>

// How any back end hands over to a kernel that is not its own.

namespace weft::detail::inline WEFT_ISA {

/// Takes the results and then the operands of a call.
using call_function = void (*)(const located* arguments, const std::int64_t* values, const team& threads);

/// Tells a back end's kernel which region it runs. An operation's kernel has no use for it.
template <const schedule& Plan, int First>
struct enclosure {
    static constexpr const graph& tables = Plan;
    static constexpr int first = First;
};

/// The number of a call's accesses that are arguments, or with `results_only` results.
constexpr int count_arguments(const schedule& plan, const step& call, bool results_only) {
    int count = 0;
    for (int s = 0; s < call.access_count; ++s) {
        const access& it = plan.accesses[call.first_access + s];
        count += it.shape != none && (!results_only || it.mode != no_mode) ? 1 : 0;
    }
    return count;
}

/// The first step that runs the same code as `call`, so that equal layers share one instantiation.
constexpr int first_like(const schedule& plan, const step& call) {
    const int results = count_arguments(plan, call, true);
    for (int index = 0;; ++index) {
        const step& other = plan.steps[index];
        bool same =
            other.kind == step_kind::call && is_same_operation(other.op, call.op) && other.region == call.region;
        for (int s = 0; same && s < results; ++s)
            same = plan.accesses[other.first_access + s].mode == plan.accesses[call.first_access + s].mode;
        if (same) return index;
    }
}

/// `strides` are in bytes.
inline located locate_argument(const frame& call, element_type type, int shape_index, address origin,
                               const std::int64_t* strides) {
    const shape& s = call.plan->shapes[shape_index];
    located where{.origin = pointer_to<void>(origin), .extent = {}, .stride = {}};
    for (int a = 0; a < s.rank; ++a) {
        where.extent[a] = call.value(s.extent[a]);
        where.stride[a] = strides[a] / size_of(type);
    }
    return where;
}

}  // namespace weft::detail::inline WEFT_ISA
