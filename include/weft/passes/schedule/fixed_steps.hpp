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
    static constexpr std::int64_t most_weights = 1 << 16;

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
        if (plan_.shapes.data[each.shape].rank != count_matrix_axes(each) || each.depth < 1 || each.depth > 1024 ||
            !each.has(gain::tiles))
            return false;
        const product_axes axes(each);
        const access& left = plan_.accesses.data[each.first_access + axes.left];
        const access& right = plan_.accesses.data[each.first_access + axes.right];
        const std::int64_t rows = extent_of(each, axes.row), columns = extent_of(each, axes.column);
        if (left.kind != access_kind::memory || right.kind != access_kind::memory || !is_floating(left.type) ||
            each.depth * columns > most_weights || rows * each.depth * columns > 64 * most_elements)
            return false;
        if (each.working_memory != none || has_unit_stride(plan_, right, axes.right_column)) return true;
        if (columns >= 16 && each.has(gain::kept_weights) && is_steady(plan_, right))
            return keep_panels(plan_, each, right), true;
        return takes_inner_products(plan_, each) || each.depth * round_up(columns, 16) <= most_elements;
    }

    schedule& plan_;
};

constexpr void fix_small_steps(schedule& plan) { step_fixer(plan).run(); }

}  // namespace weft::detail
