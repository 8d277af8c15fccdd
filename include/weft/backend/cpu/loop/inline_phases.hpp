#pragma once

#include <utility>
#include <weft/backend/cpu/loop/direct_accesses.hpp>
#include <weft/backend/cpu/loop/kernel.hpp>

// All phases of a loop in one piece of code, so that its totals stay in registers from one to the next.

namespace weft::detail::simd::inline WEFT_ISA {

constexpr body_traits traits_of(const schedule& plan, const phase& loop) {
    return traits_of(plan, plan.bodies[loop.body], true);
}

/// Whether all phases of a step run their vectors along its inner axis, and can keep their totals in registers.
constexpr bool can_inline_phases(const schedule& plan, const step& each) {
    const bool goes_down = each.reduced_axes != 0 && !is_reduced(each, each.inner);
    const int lanes = traits_of(plan, plan.phases[each.first_phase]).count;
    for (int p = 0; p < each.phase_count; ++p) {
        const phase& loop = plan.phases[each.first_phase + p];
        const body_traits traits = traits_of(plan, loop);
        if (traits.has_user_body || (!loop.per_result && loop.inner != each.inner)) return false;
        if (traits.merges && !(goes_down ? traits.goes_down : traits.folds)) return false;
        if (goes_down && traits.count != lanes) return false;
    }
    return true;
}

constexpr int cost_of_phases(const schedule& plan, const step& each) {
    int cost = 0;
    for (int p = 0; p < each.phase_count; ++p) cost += traits_of(plan, plan.phases[each.first_phase + p]).cost;
    return cost;
}

template <const schedule& Plan, int Step, class = std::make_integer_sequence<int, Plan.steps[Step].access_count>>
class inline_phases;

/// Where access `S` of a step is, or its value if it has no memory.
template <const schedule& Plan, int Step, int S>
struct access_place {
    using accesses = direct_accesses<Plan, Step>;
    static constexpr int index = accesses::own.first_access + S;
    static constexpr access it = Plan.accesses[index];

    plane memory{};
    element_t<it.type> held{};

    WEFT_INLINE explicit access_place([[maybe_unused]] const frame& call) {
        if constexpr (it.kind == access_kind::memory)
            memory = accesses::template plane_at<index, accesses::own.inner, accesses::down>(call);
        else if constexpr (it.kind != access_kind::slot) held = accesses::template constant<index>(call);
    }
};

/// A position within a step.
template <const schedule& Plan, int Step, int... Accesses>
class inline_phases<Plan, Step, std::integer_sequence<int, Accesses...>> : access_place<Plan, Step, Accesses>... {
public:
    WEFT_INLINE explicit inline_phases(const frame& call) : place<Accesses>(call)... {}

    WEFT_INLINE void move(std::int64_t columns, std::int64_t rows) {
        ((place<Accesses>::memory = moved(place<Accesses>::memory, columns, rows)), ...);
    }

    /// Runs a pointwise loop on two neighbours in a row, whatever the strides.
    WEFT_INLINE void run_pair() const { run<1>(pair{{place<Accesses>::memory.next_column...}}); }

    /// Starts the totals of so many results, and hands the cursors of each phase to `way.run<Phase>`.
    template <int Results>
    WEFT_INLINE void run(const auto& way) const {
        run_phases<Results>(way, std::make_integer_sequence<int, own.phase_count>{});
    }

private:
    template <int S>
    using place = access_place<Plan, Step, S>;

    static constexpr const step& own = direct_accesses<Plan, Step>::own;
    static constexpr int lanes = traits_of(Plan, Plan.phases[own.first_phase]).count;

    struct pair {
        std::int64_t next_columns[sizeof...(Accesses)];

        template <int Phase>
        WEFT_INLINE void run(const cursor* cursors) const {
            loop<body_of<Plan, Plan.phases[Phase].body, true>>::run_pair(cursors, next_columns);
        }
    };

    template <int Results, int... Phases>
    WEFT_INLINE void run_phases(const auto& way, std::integer_sequence<int, Phases...>) const {
        alignas(8) char slots[static_cast<unsigned>(own.slots) + 1][8 * static_cast<unsigned>(Results)];
        (run_phase<own.first_phase + Phases, Results>(
             way, slots, std::make_integer_sequence<int, Plan.phases[own.first_phase + Phases].access_count>{}),
         ...);
    }

    template <int Phase, int Results, int... Own>
    WEFT_INLINE void run_phase(const auto& way, auto& slots, std::integer_sequence<int, Own...>) const {
        cursor cursors[] = {cursor_of<Plan.phases[Phase].first_access - own.first_access + Own, Results>(slots)...};
        way.template run<Phase>(cursors);
    }

    template <int S, int Results>
    WEFT_INLINE cursor cursor_of(auto& slots) const {
        constexpr access wanted = place<S>::it;
        using T = element_t<wanted.type>;
        if constexpr (wanted.kind == access_kind::slot) {
            // The compiler can drop an addition to -0. What is added is never -0, so the total is the same.
            constexpr T start =
                std::is_floating_point_v<T> && wanted.value == 0 ? static_cast<T>(-0.0) : from_bits<T>(wanted.value);
            T* const totals = pointer_to<T>(address_of(slots[wanted.source]));
            if constexpr (wanted.accumulates && Results == 1) *totals = start;
            constexpr int packed = wanted.accumulates ? Results / lanes * lanes : 0;
            WEFT_UNROLLED for (int i = 0; i < packed; i += lanes)
                store<lanes, false>(repeat<lanes>(start), totals + i, lanes);
            return {address_of(totals), 0};
        } else if constexpr (wanted.kind == access_kind::memory) {
            return {place<S>::memory.at, place<S>::memory.next_row};
        } else {
            return {address_of(&this->place<S>::held), 0};
        }
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
