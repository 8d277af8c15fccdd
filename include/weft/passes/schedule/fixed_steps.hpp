#pragma once

#include <weft/passes/graph/hoist.hpp>
#include <weft/schedule/strides.hpp>

// In a small graph a driver would take longer to find its way than the kernel takes to run. So each loop and product of
// static extents gets code of its own, with its extents and strides as constants.

namespace weft::detail {

class step_fixer {
public:
    constexpr explicit step_fixer(schedule& plan) : plan_(plan) {}

    constexpr void run() {
        int kernels = 0;
        for (const step& each : plan_.steps) kernels += is_kernel(plan_, each) && !is_hoisted(plan_, each) ? 1 : 0;
        if (kernels > most_kernels || has_asynchronous_calls(plan_)) return;
        plan_.steps.own();
        for (step& each : plan_.steps) {
            if (is_hoisted(plan_, each) || each.phase_count != 1 || !is_small(each) ||
                !needs_no_strips(plan_, plan_.phases.data[each.first_phase]))
                continue;
            each.inlined =
                each.kind == step_kind::product ? fix_product(each) : is_pointwise(each) && has_long_rows(each);
        }
    }

private:
    static constexpr int most_kernels = 12;
    static constexpr std::int64_t most_elements = 4096;  // of a result, and of an operand that is packed on the stack

    constexpr std::int64_t extent_of(const step& each, int axis) const {
        return axis == none ? 1 : plan_.shapes.data[each.shape].extent[axis];
    }

    constexpr bool is_small(const step& each) const {
        const shape& domain = plan_.shapes.data[each.shape];
        std::int64_t elements = 1;
        for (int a = 0; a < domain.rank; ++a)
            if (domain.extent[a] < 1 || domain.extent[a] > most_elements / elements) return false;
            else elements *= domain.extent[a];
        for (int s = 0; s < each.access_count; ++s)
            if (!is_static_view(plan_, plan_.accesses.data[each.first_access + s].view)) return false;
        return domain.rank <= 2;
    }

    /// The general driver lays many short rows end to end.
    constexpr bool has_long_rows(const step& each) const {
        return plan_.shapes.data[each.shape].rank < 2 || extent_of(each, each.inner) > 8 ||
               extent_of(each, 1 - each.inner) <= 4;
    }

    /// A vector times weights that lie the wrong way gets them packed, unless it has so few results that inner products
    /// are faster.
    constexpr bool fix_product(step& each) {
        const gemm_form form = gemm_form_of(plan_, each);
        if (!form.is_static()) return false;
        const access& b = plan_.accesses.data[each.first_access + form.b];
        step cached = each;
        cached.working_memory = 0;
        if (wants_cached_panels(plan_, each) && each.has(gain::kept_weights) && can_inline_product(plan_, cached) &&
            is_steady(plan_, b))
            keep_panels(plan_, each, b);
        return can_inline_product(plan_, each);
    }

    schedule& plan_;
};

constexpr void fix_small_steps(schedule& plan) { step_fixer(plan).run(); }

}  // namespace weft::detail
