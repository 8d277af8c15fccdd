#pragma once

#include <utility>
#include <weft/backend/cpu/loop/inlined_access.hpp>
#include <weft/backend/cpu/loop/kernel.hpp>
#include <weft/backend/location.hpp>
#include <weft/schedule/inlining.hpp>

// Runs the phases of a small step without a driver. A phase gets a copy of its loop if its extents are static, or if
// its body is so short that a call would count. Any other calls the kernel that the driver calls too.

namespace weft::detail::simd::inline WEFT_ISA {

template <const schedule& Plan, int Step>
class inlined_loop {
public:
    WEFT_INLINE static bool fits([[maybe_unused]] const frame& call) {
        if constexpr (own.inlined) return true;
        else return limits.admit(extent<own.inner>(call), extent<other_than(own.inner)>(call), results(call));
    }

    WEFT_INLINE static void run(const frame& call) {
        alignas(64) char slots[own.slots > 0 ? static_cast<unsigned>(8 * own.slots * most_results) : 1];
        const tile all = whole(call, {.at = address_of(slots), .next_row = 0});
        if constexpr (light_result_axis(Plan, own) == none) {
            run_tile(call, all);
        } else {
            const bool is_tall = kept == own.inner && all.terms > tuning.carried_rows;
            std::int64_t first = 0;
            if constexpr (kept == own.inner)
                if (!is_tall) first = run_in_registers<two_vectors>(call, all);
            // A load cannot take its value from a masked store without waiting for the cache. So the results that fill
            // no whole vector go through all phases one by one, unless they are the only ones and have many terms.
            const bool is_narrow = all.results < width<float> && all.results * all.terms > tuning.single_terms;
            const bool masks = is_tall || (kept == own.inner && is_narrow);
            const std::int64_t done = masks ? all.results : all.results & -width<float>;
            if (done > first) run_tile(call, all.part(first, done));
            run_in_registers<1>(call, all.part(done, all.results));
        }
    }

    /// The epilogue of a product, on all its `sums`.
    WEFT_INLINE static void run_on(const frame& call, cursor sums) { run_tile(call, whole(call, sums)); }

private:
    static constexpr step own = Plan.steps.data[Step];
    static constexpr shape domain = Plan.shapes.data[own.shape];
    static constexpr loop_tuning tuning = target_of(Plan).loop;
    static constexpr inlining_limits limits = inlining_limits_of(Plan, own);

    static constexpr int other_than(int axis) { return domain.rank == 2 && axis != none ? 1 - axis : none; }
    static constexpr int if_kept(int axis) { return is_reduced(own, axis) ? none : axis; }
    static constexpr term declared(int axis) { return axis == none || axis >= domain.rank ? 1 : domain.extent[axis]; }
    static constexpr bool are_static(int a, int b) { return is_constant(declared(a)) && is_constant(declared(b)); }

    /// Room for the elements along two axes, of which no call that fits has over `limit`.
    static constexpr std::int64_t room_along(int a, int b, std::int64_t limit) {
        return greater_of<std::int64_t>(are_static(a, b) ? lesser(declared(a) * declared(b), limit) : limit, 1);
    }

    /// Of one tile. A flat step exceeds the limits, but leaves at most a vector of results to such a tile.
    static constexpr std::int64_t most_results =
        room_along(if_kept(0), if_kept(1), greater_of<std::int64_t>(limits.results, width<float>));
    static constexpr std::int64_t most_columns = greater_of<std::int64_t>(limits.elements, width<float>);

    /// The axis along which a reduction of a matrix has its results, if any.
    static constexpr int kept = !is_reduction(own) || domain.rank < 2 ? none : greater_of(if_kept(0), if_kept(1));

    template <int Phase>
    static constexpr bool is_short = Plan.bodies.data[Plan.phases.data[Phase].body].cost <= tuning.moderate_cost;

    /// The columns of one iteration of a light loop with column totals.
    static constexpr int two_vectors = 2 * lanes_of(Plan.bodies.data[Plan.phases.data[own.first_phase].body].loop);

    /// Some results of a step, and the memory on the stack for their totals or sums.
    struct tile {
        cursor local;
        std::int64_t first;
        std::int64_t results;
        std::int64_t terms;  ///< of each result, if an axis is `kept`

        WEFT_INLINE tile part(std::int64_t from, std::int64_t end) const {
            return {.local = local, .first = from, .results = end - from, .terms = terms};
        }
    };

    WEFT_INLINE static tile whole(const frame& call, cursor local) {
        return {.local = local, .first = 0, .results = results(call), .terms = extent<other_than(kept)>(call)};
    }

    template <int Axis>
    WEFT_INLINE static std::int64_t count_along([[maybe_unused]] const frame& call, [[maybe_unused]] const tile& part) {
        if constexpr (kept == none || Axis == none) return extent<Axis>(call);
        else return Axis == kept ? part.results : part.terms;
    }

    template <int Axis>
    WEFT_INLINE static std::int64_t extent(const frame& call) {
        return known_value<declared(Axis)>(call);
    }

    WEFT_INLINE static std::int64_t results(const frame& call) {
        return extent<if_kept(0)>(call) * extent<if_kept(1)>(call);
    }

    /// Access `S` of a phase, with what it needs on the stack: a strip, or its value if it has no memory.
    template <int Phase, int Down, int S>
    struct operand {
        static constexpr phase loop = Plan.phases.data[Phase];
        static constexpr access it = Plan.accesses.data[loop.first_access + S];
        static constexpr int size = size_of(it.type);
        static constexpr bool may_stage = !is_within_reach(Plan, own, loop, S);

        element_t<it.type> strip[may_stage ? static_cast<unsigned>(room_along(0, 1, limits.elements)) : 1];

        WEFT_INLINE cursor open(const frame& call, const tile& part, [[maybe_unused]] std::int64_t columns,
                                [[maybe_unused]] std::int64_t rows) {
            const plane source = locate(call, part);
            if constexpr (it.accumulates) fill(size, source.at, it.value, part.results);
            if constexpr (it.kind == access_kind::constant || it.kind == access_kind::extent) {
                const auto value = from_bits<element_t<it.type>>(immediate_of(call, it));
                for (std::int64_t column = 0; column < (may_stage ? columns : 1); ++column) strip[column] = value;
            } else if constexpr (may_stage) {
                if (needs_strip(source, columns)) {
                    if constexpr (it.mode == no_mode || it.mode == add_to_mode)
                        copy_plane<size>(staged(columns), source, columns, rows);
                    return {.at = address_of(strip), .next_row = size * columns};
                }
            }
            return {.at = source.at, .next_row = source.next_row, .next_column = source.next_column};
        }

        WEFT_INLINE void close([[maybe_unused]] const frame& call, [[maybe_unused]] const tile& part,
                               [[maybe_unused]] std::int64_t columns, [[maybe_unused]] std::int64_t rows) {
            if constexpr (may_stage && it.mode != no_mode)
                if (const plane target = locate(call, part); needs_strip(target, columns))
                    copy_plane<size>(target, staged(columns), columns, rows);
        }

        WEFT_INLINE plane locate([[maybe_unused]] const frame& call, [[maybe_unused]] const tile& part) {
            [[maybe_unused]] constexpr int across = axis_within(own, it, loop.inner);
            [[maybe_unused]] constexpr int down = axis_within(own, it, Down);
            if constexpr (it.kind == access_kind::memory)
                return moved(plane_of<Plan, loop.first_access + S, across, down>(call),
                             loop.inner == kept ? part.first : 0, Down == kept ? part.first : 0);
            else if constexpr (it.kind == access_kind::product)
                return {.at = part.local.at, .next_column = size, .next_row = part.local.next_row};
            else if constexpr (it.kind == access_kind::slot)
                return {.at = part.local.at + it.source * part.results * 8,
                        .next_column = across == none ? 0 : size,
                        .next_row = down == none ? 0 : size};
            else return {.at = address_of(strip), .next_column = size, .next_row = 0};
        }

        WEFT_INLINE static bool needs_strip(const plane& where, std::int64_t columns) {
            return columns > 1 && where.next_column != size;
        }

        WEFT_INLINE plane staged(std::int64_t columns) {
            return {.at = address_of(strip), .next_column = size, .next_row = size * columns};
        }
    };

    /// Takes `Count` results at a time through all phases, with their totals in registers. Returns how far that went.
    template <int Count>
    WEFT_INLINE static std::int64_t run_in_registers(const frame& call, const tile& all) {
        std::int64_t first = all.first;
        WEFT_ROLLED for (; first + Count <= all.first + all.results; first += Count) {
            alignas(Count > 1 ? 64 : 8) char totals[static_cast<unsigned>(8 * own.slots * Count)];
            run_tile<Count>(call, {.local = {.at = address_of(totals), .next_row = 0},
                                   .first = first,
                                   .results = Count,
                                   .terms = all.terms});
        }
        return first;
    }

    /// `Count` is that of the tile's results, if it is a constant.
    template <std::int64_t Count = INT64_MAX>
    WEFT_INLINE static void run_tile(const frame& call, const tile& part) {
        run_phases<Count>(call, part, indices<own.phase_count>{});
    }

    template <std::int64_t Count, int... Ps>
    WEFT_INLINE static void run_phases(const frame& call, const tile& part, std::integer_sequence<int, Ps...>) {
        (run_phase<Count, own.first_phase + Ps>(call, part,
                                                indices<Plan.phases.data[own.first_phase + Ps].access_count>{}),
         ...);
    }

    template <std::int64_t Count, int Phase, int... Accesses>
    WEFT_INLINE static void run_phase(const frame& call, const tile& part, std::integer_sequence<int, Accesses...>) {
        constexpr phase each = Plan.phases.data[Phase];
        constexpr int down = each.per_result ? none : other_than(each.inner);
        using code = loop<Plan, each.body>;
        const std::int64_t columns = count_along<each.inner>(call, part);
        const std::int64_t rows = count_along<down>(call, part);
        struct : operand<Phase, down, Accesses>... {
        } all;
        const cursor cursors[] = {static_cast<operand<Phase, down, Accesses>&>(all).open(call, part, columns, rows)...};
        constexpr bool has_copy = code::is_worth_inlining && (is_short<Phase> || are_static(each.inner, down));
        constexpr std::int64_t longest =
            Count != INT64_MAX && each.inner == kept ? Count : room_along(each.inner, none, most_columns);
        constexpr bool is_exact =
            kept != none && each.inner == kept ? Count != INT64_MAX : declared(each.inner) == longest;
        // Rows that are long enough to be aligned take the call, so that each short row need not ask.
        constexpr std::int64_t copied = !has_copy                  ? 0
                                        : is_exact || down == none ? longest
                                                                   : lesser(longest, code::longest_unaligned);
        if constexpr (copied > 0)
            if (copied == longest || columns <= copied)
                code::template run_inlined<copied, is_exact>(cursors, columns, rows);
        if constexpr (copied < longest) {
            constexpr kernel_function run_kernel = code::functions().run;
            if (columns > copied) run_kernel(cursors, columns, rows);
        }
        (static_cast<operand<Phase, down, Accesses>&>(all).close(call, part, columns, rows), ...);
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
