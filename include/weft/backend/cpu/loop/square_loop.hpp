#pragma once

#include <weft/backend/cpu/loop/inline_phases.hpp>

// A cheap pointwise loop with one transposed operand. It turns a square of that in registers, and runs its body on the
// rows of the square. What is left at the edges goes one element at a time.

namespace weft::detail::simd::inline WEFT_ISA {

/// Of a loop that can run directly: which of its accesses is transposed, or `none` if it cannot go by squares.
constexpr int transposed_access(const schedule& plan, const step& each) {
    if (each.kind != step_kind::loop || each.reduced_axes != 0 || plan.shapes[each.shape].rank != 2) return none;
    if (count_copies(plan, each) != 1 || !can_inline_phases(plan, each) || cost_of_phases(plan, each) > 8) return none;
    const phase& only = plan.phases[each.first_phase];
    int found = 0;
    while (is_within_reach(plan, each, only, plan.accesses[only.first_access + found])) ++found;
    const access& it = plan.accesses[only.first_access + found];
    const bool is_one_vector =
        is_floating(it.type) && traits_of(plan, only).count * size_of(it.type) == int{sizeof(vec<float>)};
    return is_one_vector && has_unit_stride(plan, it, 1 - each.inner) ? found : none;
}

template <const schedule& Plan, int Step>
class square_loop {
public:
    /// The squares have to cover three quarters. A large operand whose rows compete for a few sets of the cache would
    /// be fetched twice, so it goes to the driver.
    WEFT_INLINE static bool fits(const frame& call) {
        const std::int64_t columns = accesses::columns(call), rows = accesses::rows(call);
        const std::int64_t covered = (columns & -side) * (rows & -side);
        return covered > 0 && columns * rows - covered <= covered / 3 &&
               (columns * rows <= few_elements || (call.threads.size == 1 && pitch(call) % 2048 != 0));
    }

    WEFT_INLINE static void run(const frame& call) {
        const std::int64_t columns = accesses::columns(call);
        const square turning{pitch(call)};
        position top(call);
        for (std::int64_t rows = accesses::rows(call); rows > 0; rows -= side, top.move(0, side)) {
            position at = top;
            std::int64_t rest = columns;
            WEFT_ROLLED for (; rest >= side && rows >= side; rest -= side, at.move(side, 0))
                at.template run<1>(turning);
            WEFT_ROLLED for (; rest > 0; --rest, at.move(1, 0))
                at.template run<1>(column{lesser<std::int64_t>(rows, side)});
        }
    }

private:
    using accesses = direct_accesses<Plan, Step>;
    using position = inline_phases<Plan, Step>;
    static constexpr const step& own = accesses::own;
    using code = loop<body_of<Plan, Plan.phases[own.first_phase].body, true>>;

    static constexpr int held = transposed_access(Plan, own);
    using T = element_t<Plan.accesses[own.first_access + held].type>;
    static constexpr int side = width<T>;

    WEFT_INLINE static std::int64_t pitch(const frame& call) {
        return accesses::template plane_at<own.first_access + held, own.inner, accesses::down>(call).next_column;
    }

    struct square {
        std::int64_t pitch;

        template <int>
        WEFT_INLINE void run(const cursor* cursors) const {
            vec<T> rows[static_cast<unsigned>(side)];
            WEFT_UNROLLED_16 for (int k = 0; k < side; ++k) rows[k] =
                vec<T>::load(pointer_to<T>(cursors[held].at + k * pitch));
            transpose_square(rows);
            WEFT_UNROLLED_16 for (int k = 0; k < side; ++k) code::template run_held<held, side>(cursors, k, rows + k);
        }
    };

    struct column {
        std::int64_t height;

        template <int>
        WEFT_INLINE void run(const cursor* cursors) const {
            code::run_short(cursors, 1, height);
        }
    };
};

}  // namespace weft::detail::simd::inline WEFT_ISA
