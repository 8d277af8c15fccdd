#pragma once

#include <utility>
#include <weft/backend/simd/direct_streams.hpp>
#include <weft/backend/simd/kernel.hpp>

// A cheap loop on a call whose rows are short or few. It calls no kernel. A reduction runs all its phases on one row,
// or on one pack of columns, and so keeps its totals in registers.

namespace weft::detail::simd::inline WEFT_ISA {

constexpr body_traits traits_of(const schedule& plan, const phase& loop) {
    return traits_of(plan, plan.bodies[loop.body], true);
}

/// Whether a loop that can run directly is worth a second copy of its bodies.
constexpr bool can_loop_briefly(const schedule& plan, const step& each) {
    const bool reduces = each.attribute != 0, goes_down = reduces && !is_reduced(each, each.inner);
    const int lanes = traits_of(plan, plan.phases[each.first_phase]).count;
    int cost = 0;
    for (int p = 0; p < each.phase_count; ++p) {
        const phase& loop = plan.phases[each.first_phase + p];
        const body_traits traits = traits_of(plan, loop);
        if (traits.has_user_body || (!loop.per_result && loop.inner != each.inner)) return false;
        if (traits.merges && !(goes_down ? traits.goes_down : traits.folds)) return false;
        if (goes_down && traits.count != lanes) return false;
        cost += traits.cost;
    }
    if (count_copies(plan, each) > 0) return !reduces && cost <= 8;
    return cost <= (goes_down ? 12 : 20);
}

template <const schedule& Plan, int Step>
class brief_loop {
public:
    /// Where it goes down columns it has the bits of the driver, which threads need for many of them.
    WEFT_INLINE static bool fits(const frame& call) {
        const std::int64_t columns = streams::template extent<across>(call),
                           rows = streams::template extent<down>(call);
        if (columns < 1 || rows < 1) return false;
        if constexpr (goes_down) return rows <= rows_down(columns) && (columns <= 8192 || call.threads.size == 1);
        else if constexpr (is_strided) return columns * rows <= 48;
        else return columns < longest_row && rows <= (own.attribute != 0 ? 8 : columns > 8 ? 64 : 16);
    }

    WEFT_INLINE static void run(const frame& call) {
        std::int64_t columns = streams::template extent<across>(call), rows = streams::template extent<down>(call);
        position at(call);
        if constexpr (goes_down) {
            if constexpr (most_packs > 1) run_along<2 * lanes>(at, columns, rows);
            run_along<lanes>(at, columns, rows), run_along<1>(at, columns, rows);
        } else if constexpr (own.attribute != 0 && !is_reduced(own, down)) {
            WEFT_ROLLED do run_phases<1>(at, columns, 1, phases{}), at.move(0, 1);
            while (--rows > 0);
        } else if (is_strided || (own.attribute == 0 && first.cost <= 8 && columns <= 3)) {
            WEFT_ROLLED do {
                position next = at;
                std::int64_t rest = columns;
                WEFT_ROLLED do run_phases<1>(next, 1, 1, phases{}), next.move(1, 0);
                while (--rest > 0);
            }
            while (at.move(0, 1), --rows > 0);
        } else {
            run_phases<1>(at, columns, rows, phases{});
        }
    }

private:
    using streams = direct_streams<Plan, Step>;
    static constexpr const step& own = streams::own;
    using phases = std::make_integer_sequence<int, own.phase_count>;

    static constexpr int across = own.inner, down = streams::other_than(across);
    static constexpr bool goes_down = own.attribute != 0 && !is_reduced(own, across);
    static constexpr bool is_strided = count_copies(Plan, own) > 0;  ///< and so takes one element at a time
    static constexpr body_traits first = traits_of(Plan, Plan.phases[own.first_phase]);
    static constexpr int lanes = first.count;
    static constexpr int longest_row = greater_of(lanes * first.interleaved, first.overlaps ? 64 : lanes + 1);

    static constexpr int most_packs = [] {
        int least = 2;
        for (int p = 0; p < own.phase_count; ++p)
            least = lesser(least, traits_of(Plan, Plan.phases[own.first_phase + p]).interleaved);
        return least;
    }();

    /// Where a stream is, or its value if it has no memory.
    template <int S>
    struct place {
        static constexpr int index = own.first_stream + S;
        static constexpr stream it = Plan.streams[index];

        plane memory{};
        element_t<it.type> held{};

        WEFT_INLINE explicit place([[maybe_unused]] const frame& call) {
            if constexpr (it.kind == stream_kind::memory)
                memory = streams::template plane_at<index, across, down>(call);
            else if constexpr (it.kind != stream_kind::slot) held = streams::template constant<index>(call);
        }
    };

    template <class Streams>
    struct places;

    template <int... Streams>
    struct places<std::integer_sequence<int, Streams...>> : place<Streams>... {
        WEFT_INLINE explicit places(const frame& call) : place<Streams>(call)... {}

        WEFT_INLINE void move(std::int64_t columns, std::int64_t rows) {
            ((place<Streams>::memory = moved(place<Streams>::memory, columns, rows)), ...);
        }
    };

    using position = places<std::make_integer_sequence<int, own.stream_count>>;

    /// Takes `Results` columns at a time, while so many are left.
    template <int Results>
    WEFT_INLINE static void run_along(position& at, std::int64_t& columns, std::int64_t rows) {
        WEFT_ROLLED for (; columns >= Results; columns -= Results, at.move(Results, 0))
            run_phases<Results>(at, Results, rows, phases{});
    }

    template <int Results, int... Phases>
    WEFT_INLINE static void run_phases(const position& at, std::int64_t columns, std::int64_t rows,
                                       std::integer_sequence<int, Phases...>) {
        alignas(8) char slots[static_cast<unsigned>(own.slots) + 1][8 * static_cast<unsigned>(Results)];
        (run_phase<own.first_phase + Phases, Results>(
             at, columns, rows, slots,
             std::make_integer_sequence<int, Plan.phases[own.first_phase + Phases].stream_count>{}),
         ...);
    }

    template <int Phase, int Results, int... Streams>
    WEFT_INLINE static void run_phase(const position& at, std::int64_t columns, std::int64_t rows, auto& slots,
                                      std::integer_sequence<int, Streams...>) {
        constexpr phase each = Plan.phases[Phase];
        using code = loop<body_of<Plan, each.body, true>>;
        const cursor cursors[] = {cursor_of<each.first_stream - own.first_stream + Streams, Results>(at, slots)...};
        if constexpr (each.per_result) columns = rows = 1;
        if constexpr (!goes_down) code::run_short(cursors, columns, rows);
        else
            code::template run_column<Results == 1>(cursors, 0, rows, 0, Results,
                                                    packs<greater_of(Results / lanes, 1)>{});
    }

    template <int S, int Results>
    WEFT_INLINE static cursor cursor_of(const place<S>& at, auto& slots) {
        constexpr stream it = place<S>::it;
        using T = element_t<it.type>;
        if constexpr (it.kind == stream_kind::slot) {
            // The compiler can drop an addition to -0. What is added is never -0, so the total is the same.
            constexpr T start =
                std::is_floating_point_v<T> && it.value == 0 ? static_cast<T>(-0.0) : from_bits<T>(it.value);
            T* const totals = pointer_to<T>(address_of(slots[it.source]));
            if constexpr (it.accumulates && Results == 1) *totals = start;
            constexpr int packed = it.accumulates ? Results / lanes * lanes : 0;
            WEFT_UNROLLED for (int i = 0; i < packed; i += lanes)
                store<lanes, false>(repeat<lanes>(start), totals + i, lanes);
            return {address_of(totals), 0};
        } else if constexpr (it.kind == stream_kind::memory) {
            return {at.memory.at, at.memory.next_row};
        } else {
            return {address_of(&at.held), 0};
        }
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
