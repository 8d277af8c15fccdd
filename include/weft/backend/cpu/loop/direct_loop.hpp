#pragma once

#include <utility>
#include <weft/backend/cpu/loop/direct_accesses.hpp>
#include <weft/backend/cpu/loop/kernel.hpp>
#include <weft/backend/cpu/loop/row_loop.hpp>
#include <weft/backend/cpu/loop/square_loop.hpp>
#include <weft/backend/cpu/loop/staging.hpp>

// A loop of up to two axes, on a call that needs no driver. It finds its cursors by code of its own, where a driver
// would take longer than the kernel.

namespace weft::detail::simd::inline WEFT_ISA {

template <const schedule& Plan, int Step>
class direct_loop {
public:
    /// The general driver lays many short rows end to end.
    WEFT_INLINE static bool fits(const frame& call) {
        if constexpr (has_own_way)
            if (own_way::fits(call)) return true;
        const std::int64_t elements = extent<0>(call) * extent<1>(call);
        return elements > 0 && elements <= most_elements && results(call) * own.slots <= most_totals &&
               (extent<own.inner>(call) > 8 || extent<accesses::other_than(own.inner)>(call) <= 16);
    }

    WEFT_INLINE static void run(const frame& call, bool) {
        if constexpr (has_own_way)
            if (own_way::fits(call)) return own_way::run(call);
        run_on(call, {});
    }

    /// `sums` are those of a product, whose tail this is.
    WEFT_INLINE static void run_on(const frame& call, cursor sums) {
        alignas(64) char slots[own.slots > 0 ? 8 * most_totals : 1];
        run_phases(call, own.slots > 0 ? cursor{address_of(slots), 0} : sums,
                   std::make_integer_sequence<int, own.phase_count>{});
    }

private:
    using accesses = direct_accesses<Plan, Step>;
    static constexpr const step& own = accesses::own;
    static constexpr std::int64_t most_elements = count_copies(Plan, own) > 0 ? 1024 : few_elements;
    static constexpr std::int64_t most_totals = 1024;

    /// These two beat the driver at large extents too.
    using own_way = std::conditional_t<own.reduced_axes != 0, row_loop<Plan, Step>, square_loop<Plan, Step>>;
    static constexpr bool has_own_way =
        own.kind == step_kind::loop && (can_loop_by_rows(Plan, own) || transposed_access(Plan, own) != none);

    template <int Axis>
    WEFT_INLINE static std::int64_t extent(const frame& call) {
        return accesses::template extent<Axis>(call);
    }

    WEFT_INLINE static std::int64_t results(const frame& call) {
        return extent<is_reduced(own, 0) ? none : 0>(call) * extent<is_reduced(own, 1) ? none : 1>(call);
    }

    template <int... Phases>
    WEFT_INLINE static void run_phases(const frame& call, cursor local, std::integer_sequence<int, Phases...>) {
        (run_phase<own.first_phase + Phases>(
             call, local, std::make_integer_sequence<int, Plan.phases[own.first_phase + Phases].access_count>{}),
         ...);
    }

    template <int Phase>
    static constexpr int row_axis =
        Plan.phases[Phase].per_result ? none : accesses::other_than(Plan.phases[Phase].inner);

    /// What an access needs on the stack: its value if it has no memory, or its copy.
    template <int Phase, int S>
    struct room {
        static constexpr access it = Plan.accesses[Plan.phases[Phase].first_access + S];
        static constexpr bool is_copied = !is_within_reach(Plan, own, Plan.phases[Phase], it);

        element_t<it.type> held[is_copied ? most_elements : 1];
    };

    template <int Phase, int... Accesses>
    WEFT_INLINE static void run_phase(const frame& call, cursor local, std::integer_sequence<int, Accesses...>) {
        constexpr phase each = Plan.phases[Phase];
        using Body = body_of<Plan, each.body>;
        [[maybe_unused]] constexpr kernel_function run_body = kernel_of<Plan, each.body>().run;
        const std::int64_t columns = extent<each.inner>(call), rows = extent<row_axis<Phase>>(call);
        struct : room<Phase, Accesses>... {
        } rooms;
        const cursor cursors[] = {cursor_of<Phase, Accesses>(call, local, rooms, columns, rows)...};
        if constexpr (each.inner == none && Body::traits.cost <= 8) loop<Body>::run_short(cursors, 1, 1);
        else run_body(cursors, columns, rows);
    }

    template <int Phase, int S>
    WEFT_INLINE static cursor cursor_of(const frame& call, cursor local, room<Phase, S>& stack, std::int64_t columns,
                                        std::int64_t rows) {
        constexpr access it = room<Phase, S>::it;
        constexpr int index = Plan.phases[Phase].first_access + S, size = size_of(it.type);
        if constexpr (it.kind == access_kind::product) {
            return local;
        } else if constexpr (it.kind == access_kind::slot) {
            const address at = local.at + it.source * results(call) * 8;
            if constexpr (it.accumulates) fill(size, at, it.value, results(call));
            return {at, axis_within(own, it, row_axis<Phase>) == none ? 0 : size};
        } else if constexpr (it.kind == access_kind::memory) {
            const plane memory = accesses::template plane_at<index, Plan.phases[Phase].inner, row_axis<Phase>>(call);
            if constexpr (!room<Phase, S>::is_copied) return {memory.at, memory.next_row};
            else copy_plane<size>({address_of(stack.held), size, size * columns}, memory, columns, rows);
            return {address_of(stack.held), size * columns};
        } else {
            stack.held[0] = accesses::template constant<index>(call);
            return {address_of(stack.held), 0};
        }
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
