#pragma once

#include <weft/backend/cpu/loop/fixed_access.hpp>
#include <weft/backend/cpu/runtime/context.hpp>

// The extents and accesses of a step of up to two axes that runs with no driver.

namespace weft::detail::simd::inline WEFT_ISA {

/// Up to so many elements, a loop is too small for a driver or for threads.
inline constexpr std::int64_t few_elements = 8192;

/// The axis of an access that `axis` of its step moves along, or `none`.
constexpr int axis_within(const step& each, const access& it, int axis) {
    if (axis == none || (!it.per_result && it.kind != access_kind::slot)) return axis;
    return is_reduced(each, axis) ? none : axis == 1 && is_reduced(each, 0) ? 0 : axis;
}

/// Whether a phase's kernel can take an access where it is, whatever the call passes.
constexpr bool is_within_reach(const schedule& plan, const step& each, const phase& loop, const access& it) {
    if (it.kind == access_kind::iota) return false;
    if (it.uniform || loop.inner == none || it.kind == access_kind::product) return true;
    const int axis = axis_within(each, it, loop.inner);
    return it.kind == access_kind::slot ? axis != none : has_unit_stride(plan, it, axis);
}

/// How many accesses of a step have to be copied to the stack first, or `none` if it cannot run directly.
constexpr int count_copies(const schedule& plan, const step& each) {
    int copies = 0;
    for (int p = 0; p < each.phase_count; ++p) {
        const phase& loop = plan.phases[each.first_phase + p];
        for (int s = 0; s < loop.access_count; ++s) {
            const access& it = plan.accesses[loop.first_access + s];
            if (is_within_reach(plan, each, loop, it)) continue;
            if (it.kind != access_kind::memory || it.mode != no_mode || ++copies > 2) return none;
        }
    }
    return plan.shapes[each.shape].rank <= 2 ? copies : none;
}

template <const schedule& Plan, int Step>
struct direct_accesses {
    static constexpr step own = Plan.steps[Step];
    static constexpr shape domain = Plan.shapes[own.shape];

    static constexpr int other_than(int axis) { return domain.rank == 2 && axis != none ? 1 - axis : none; }

    template <int Axis>
    WEFT_INLINE static std::int64_t extent([[maybe_unused]] const frame& call) {
        if constexpr (Axis == none || Axis >= domain.rank) return 1;
        else return known_value<domain.extent[Axis]>(call);
    }

    static constexpr int down = other_than(own.inner);  ///< the axis from row to row

    WEFT_INLINE static std::int64_t columns(const frame& call) { return extent<own.inner>(call); }
    WEFT_INLINE static std::int64_t rows(const frame& call) { return extent<down>(call); }

    /// An access in memory, along two axes of the step.
    template <int Index, int Across, int Down>
    WEFT_INLINE static plane plane_at(const frame& call) {
        constexpr access it = Plan.accesses[Index];
        return plane_of<Plan, Index, axis_within(own, it, Across), axis_within(own, it, Down)>(call);
    }

    /// The one element of an access that has no memory.
    template <int Index>
    WEFT_INLINE static auto constant(const frame& call) {
        constexpr access it = Plan.accesses[Index];
        return from_bits<element_t<it.type>>(immediate_of(call, it));
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
