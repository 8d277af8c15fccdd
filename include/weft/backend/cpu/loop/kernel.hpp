#pragma once

#include <weft/backend/cpu/loop/merge.hpp>
#include <weft/backend/cpu/loop/registers.hpp>
#include <weft/backend/cpu/simd/transfers.hpp>

// Generates the loop of one body: a wide loop that interleaves several packs, and a masked one for the rest of a row.

namespace weft::detail::simd::inline WEFT_ISA {

template <class Body>
class loop {
public:
    /// The columns in one turn of the wide loop.
    static constexpr int stride = Body::count * Body::traits.interleaved;

    static void run(const cursor* accesses, std::int64_t columns, std::int64_t rows) {
        run_inline(accesses, columns, rows);
        if (bypasses_cache(accesses)) finish_bypassing();
    }

    /// If it bypasses the cache, `finish_bypassing` must follow.
    WEFT_INLINE static void run_inline(const cursor* accesses, std::int64_t columns, std::int64_t rows) {
        if constexpr (Body::traits.goes_down)
            if (rows > 1 && state::totals_stay(accesses)) return run_down(accesses, columns, rows);
        if constexpr (Body::traits.folds && Body::traits.cost <= 40)
            if (columns < stride) return run_short(accesses, columns, rows);
        if constexpr (Body::traits.overlaps)
            if (columns >= Body::count && columns < 128) return run_overlapping(accesses, columns, rows);
        run_across(accesses, columns, rows);
    }

    /// g++ would call a user's body, since that is not marked to be inlined.
    __attribute__((flatten)) static void run_flattened(const cursor* accesses, std::int64_t columns,
                                                       std::int64_t rows) {
        run_inline(accesses, columns, rows);
        if (bypasses_cache(accesses)) finish_bypassing();
    }

    /// For a stencil. Long rows go in pairs, so that the lower one finds most of its operands in L1.
    static void run_in_pairs(const cursor* accesses, std::int64_t columns, std::int64_t rows) {
        if (rows == 1 || columns < 4096 / int{sizeof(vec<float>)} * Body::count || bypasses_cache(accesses))
            return run(accesses, columns, rows);
        for (std::int64_t top = 0; top < rows; top += 2) {
            const std::int64_t bottom = lesser(top + 1, rows - 1);
            state upper, lower;
            upper.start_row(accesses, top), lower.start_row(accesses, bottom);
            const std::int64_t head = upper.unaligned_head();
            std::int64_t paired = head;
            for (; top < bottom && paired + stride <= columns; paired = in_register(paired + stride))
                run_turn(upper, paired), run_turn(lower, paired);
            WEFT_ROLLED for (std::int64_t row = top; row <= bottom; ++row) {
                state s;
                s.start_row(accesses, row);
                std::int64_t column = 0;
                for (; column < head; column += Body::count) s.run_partial(column, count_from(column, head));
                for (column = paired; column + Body::count <= columns; column += Body::count) s.run(column, one{});
                if (column < columns) s.run_partial(column, count_from(column, columns));
            }
        }
    }

    /// Rows that are shorter than the wide loop. They all end in the same mask. Neither count is 0.
    WEFT_INLINE static void run_short(const cursor* accesses, std::int64_t columns, std::int64_t rows) {
        const std::int64_t last = (columns - 1) & -Body::count;
        std::int64_t row = 0;
        do {
            state s;
            s.start_row(accesses, row);
            if constexpr (Body::traits.folds) s.start_totals(one{});
            if (Body::traits.only_folds && last > 0) [[likely]] {
                std::int64_t column = 0;
                WEFT_ROLLED do s.run(column, one{});
                while ((column = in_register(column + Body::count)) < last);
                s.run_ending(columns, columns - last);
            } else {
                for (std::int64_t column = 0; column < last; column = in_register(column + Body::count))
                    s.run(column, one{});
                s.run_partial(last, static_cast<int>(columns - last));
            }
            if constexpr (Body::traits.folds) s.template finish_totals<1>();
        } while (++row < rows);
    }

    /// Rows of one to three elements, which go one by one, in the order in which lanes are folded.
    WEFT_INLINE static void run_narrow(const cursor* accesses, std::int64_t columns, std::int64_t rows) {
        std::int64_t row = 0;
        WEFT_ROLLED do {
            state s;
            s.start_row(accesses, row);
            s.template run_alone<true>(0);
            if (columns > 2) [[likely]]
                s.template run_alone<false>(2);
            if (columns > 1) [[likely]]
                s.template run_alone<false>(1);
            s.template finish_totals<0>();
        }
        while (++row < rows);
    }

    /// Two elements of one row, which in each access that is read lie `next_columns` bytes apart.
    WEFT_INLINE static void run_pair(const cursor* accesses, const std::int64_t* next_columns) {
        state s;
        s.start_row(accesses, 0);
        s.run_pair(next_columns);
    }

    /// Goes down the rows from `row` up to `end`, at some packs of columns.
    template <bool Partial>
    WEFT_INLINE static void run_column(const cursor* accesses, std::int64_t row, std::int64_t end, std::int64_t column,
                                       int count, auto some) {
        state s;
        s.start_totals(some);
        WEFT_ROLLED do {
            s.start_row(accesses, row);
            s.template run_in_column<Partial>(column, count, some);
        }
        while (++row < end);
        s.template finish_column<Partial>(column, count, some);
    }

    /// One row of `Columns` elements, whose access `Held` is in registers.
    template <int Held, int Columns, class T>
    WEFT_INLINE static void run_held(const cursor* accesses, std::int64_t row, const vec<T>* held) {
        state s;
        s.start_row(accesses, row);
        run_held_from<Held, Columns, 0>(s, held);
    }

private:
    static constexpr int interleaved = Body::traits.interleaved;
    static constexpr int packs_down = Body::traits.cost <= 8 ? lesser(interleaved, 2) : 1;
    /// With few registers, the sums that wait for their turn leave room for only one pack.
    static constexpr int packs_held = register_count > 16 ? interleaved : 1;
    /// The columns in a cache line. One that is stored partly past the cache and partly into it costs a trip to memory.
    static constexpr int line = greater_of(64 / int{sizeof(vec<float>)}, 1) * Body::count;
    using state = registers<Body>;
    using all = packs<interleaved>;
    using one = packs<1>;

    WEFT_INLINE static bool bypasses_cache(const cursor* accesses) {
        return Body::traits.may_bypass && accesses[Body::lines[Body::size - 1].access].bypasses_cache;
    }

    WEFT_INLINE static void run_across(const cursor* accesses, std::int64_t columns, std::int64_t rows) {
        // A running total in float takes only so many elements, and is then added to one in double.
        const std::int64_t stretch = Body::traits.folds ? 64 * stride : columns;
        const bool bypasses = bypasses_cache(accesses);
        [[maybe_unused]] address wanted = accesses[0].wanted_next;
        for (std::int64_t row = 0; row < rows; ++row) {
            state s;
            s.start_row(accesses, row);
            const std::int64_t head = bypasses || columns >= 256 ? s.unaligned_head() : 0;
            for (std::int64_t column = 0; column < columns;) {
                const std::int64_t end = lesser(columns, column < head ? head : column + stretch);
                if constexpr (Body::traits.folds) s.start_totals(all{});
                if constexpr (Body::traits.may_bypass)
                    for (; bypasses && column >= head && column + line <= end; column += line) {
                        if (wanted == 0) s.fetch_ahead(column);
                        else fetch(wanted, 64);
                        WEFT_UNROLLED for (int i = 0; i < line; i += Body::count) s.run_bypassing(column + i);
                    }
                if constexpr (!Body::traits.is_long)
                    for (; column + stride <= end; column = in_register(column + stride)) {
                        if constexpr (Body::traits.folds) fetch(wanted, interleaved * int{sizeof(vec<float>)});
                        run_turn(s, column);
                    }
                if constexpr (Body::traits.folds && Body::traits.cost <= 4)
                    for (; column + Body::count <= end; column += Body::count) s.run(column, one{});
                for (; column < end; column += Body::count) s.run_partial(column, count_from(column, end));
                column = end;
                if constexpr (Body::traits.folds) s.template finish_totals<interleaved>();
            }
        }
    }

    WEFT_INLINE static void run_turn(state& s, std::int64_t column) {
        if constexpr (Body::traits.is_light) {
            WEFT_UNROLLED for (int i = 0; i < stride; i += Body::count) s.run(column + i, one{});
        } else if constexpr (interleaved == 8) {
            // g++ would spill a total, to hold the operands of eight packs at once.
            s.run(column, packs<4>{}), s.run(column, std::integer_sequence<int, 4, 5, 6, 7>{});
        } else {
            s.run(column, all{});
        }
    }

    /// Asks for as many bytes as a turn of a loop reads, unless nothing is `wanted`.
    WEFT_INLINE static void fetch(address& wanted, int bytes) {
        if (wanted == 0) return;
        WEFT_UNROLLED for (int i = 0; i < bytes; i += 64) __builtin_prefetch(pointer_to<char>(wanted + i), 0, 2);
        wanted += bytes;
    }

    WEFT_INLINE static int count_from(std::int64_t column, std::int64_t end) {
        return static_cast<int>(lesser<std::int64_t>(end - column, Body::count));
    }

    /// Rows of a few packs, of which the last overlaps its neighbour and so needs no mask. That one is computed first,
    /// since the result may lie over an operand.
    WEFT_INLINE static void run_overlapping(const cursor* accesses, std::int64_t columns, std::int64_t rows) {
        const std::int64_t last = columns - Body::count;
        for (std::int64_t row = 0; row < rows; ++row) {
            state s;
            typename state::file ending;
            s.start_row(accesses, row);
            s.run_up_to_store(ending, last);
            for (std::int64_t column = 0; column < last; column = in_register(column + Body::count))
                s.run(column, one{});
            s.run_store(ending, last);
        }
    }

    WEFT_INLINE static void run_down(const cursor* accesses, std::int64_t columns, std::int64_t rows) {
        const std::int64_t height = rows_down(columns);
        for (std::int64_t top = 0; top < rows; top += height) {
            const std::int64_t end = lesser(rows, top + height);
            std::int64_t column = 0;
            for (; column + packs_down * Body::count <= columns; column += packs_down * Body::count)
                run_column<false>(accesses, top, end, column, Body::count, packs<packs_down>{});
            for (; column < columns; column += Body::count)
                run_column<true>(accesses, top, end, column, count_from(column, columns), one{});
        }
    }

    template <int Held, int Columns, int First, class T>
    WEFT_INLINE static void run_held_from(state& s, const vec<T>* held) {
        constexpr int whole = lesser(packs_held, (Columns - First) / Body::count);
        if constexpr (First < Columns) {
            s.template run_held<Held, First, lesser(Columns - First, Body::count)>(held + First / Body::count,
                                                                                   packs<greater_of(whole, 1)>{});
            if constexpr (whole > 0) run_held_from<Held, Columns, First + whole * Body::count>(s, held);
        }
    }
};

constexpr bool is_in_wavefront(const schedule& plan, int body) {
    for (const step& each : plan.steps)
        if (statement_of(plan, each).bound && !skips_interior(each) && plan.phases[each.first_phase].body == body)
            return true;
    return false;
}

template <const schedule& Plan, int Index>
constexpr kernel kernel_of() {
    using Body = body_of<Plan, Index>;
    kernel made{};
    if constexpr (Body::traits.has_user_body) made.run = &loop<Body>::run_flattened;
    else made.run = &loop<Body>::run;
    if constexpr (Body::traits.merges) made.merge = &merge_rows<Body>;
    if constexpr (Body::traits.cost <= 20 && !Body::traits.has_user_body)
        if constexpr (is_in_wavefront(Plan, Index)) made.run = &loop<Body>::run_in_pairs;
    return made;
}

}  // namespace weft::detail::simd::inline WEFT_ISA
