#pragma once

#include <weft/backend/cpu/loop/body_code.hpp>
#include <weft/backend/cpu/loop/prefetch.hpp>
#include <weft/backend/cpu/loop/short_rows.hpp>
#include <weft/backend/cpu/loop/stragglers.hpp>
#include <weft/backend/cpu/simd/transpose.hpp>

// The one loop, which every body of a pointwise loop, a reduction or an epilogue runs in. Its `loop_choices` decide
// which of these parts exist:
//
//   for each block of rows                  one row, unless `rows` jams several
//     compute what is the same along a row
//     for each stretch of columns           a head up to the alignment, or what a running total may take
//       iterations with non-temporal stores
//       unrolled iterations                 first those that move whole structs
//       iterations of one whole vector      the last may overlap the one before, and then ends the row
//       iterations of one partial vector    masked or padded

namespace weft::detail::simd::inline WEFT_ISA {

template <const schedule& Plan, int Body, class = indices<listing_of<Plan, Body>.access_count>>
class loop;

template <const schedule& Plan, int Body, int... Accesses>
class loop<Plan, Body, std::integer_sequence<int, Accesses...>> {
    static constexpr const auto& text = listing_of<Plan, Body>;
    static constexpr loop_choices choices = Plan.bodies.data[Body].loop;

public:
    /// Whether a copy for constant extents would run faster than a call, and is quick to compile.
    static constexpr bool is_worth_inlining = choices.tail != tail_strategy::padded && !text.has_user_body;

    /// The longest row that gets no head up to the alignment.
    static constexpr std::int64_t longest_unaligned =
        choices.aligned == none ? INT64_MAX : target_of(Plan).loop.aligned_row - 1;

    static constexpr kernel functions() {
        kernel made;
        if constexpr (text.has_user_body) made.run = &run_flattened;
        else made.run = &run;
        if constexpr (text.reductions.count > 0) made.merge = &code::merge_rows;
        return made;
    }

    /// The caller promises rows of at most `Longest` columns, and the parts that only longer ones need are left out.
    /// Any such bound also promises that the accesses lie in the cache. With `IsExact` the rows have just that length.
    template <std::int64_t Longest, bool IsExact = false>
    WEFT_INLINE static void run_inlined(const cursor* accesses, std::int64_t columns, std::int64_t rows) {
        constexpr bool is_cached = Longest != any_length;
        constexpr bool may_stream = choices.may_stream && !is_cached;
        constexpr bool may_align = choices.aligned != none && (may_stream || Longest >= limits.aligned_row);
        constexpr bool has_stretches = text.folds_lanes && Longest > longest_stretch;
        constexpr bool goes_singly = IsExact && Longest <= limits.single_iterations * stride && takes_whole_vectors &&
                                     text.reductions.count == 0;
        // Half a vector needs no mask. A total takes its terms in the order in which the driver would give them.
        constexpr bool ends_in_half = IsExact && Longest % lanes == lanes / 2 && !text.folds_lanes;
        constexpr bool has_scalar_tail = prefers_scalar_tail && !ends_in_half;
        constexpr bool shifts_inwards = choices.shifts_inwards && !is_cached;
        const bool streams = may_stream && accesses[may_stream ? choices.aligned : 0].streams;
        [[maybe_unused]] const bool overlaps = shifts_inwards && takes_whole_vectors && !streams && columns >= lanes;
        [[maybe_unused]] const bool has_many_streams =
            choices.has_many_streams &&
            columns * rows > target_of(Plan).caches.l2 / choices.lane_bytes / text.access_count;
        const std::int64_t block = streams ? 1 : block_height(accesses, columns);
        [[maybe_unused]] address upcoming = is_cached ? 0 : accesses[0].upcoming;
        const row_pitches pitches = pitches_of(accesses);
        address places[stride_count + sizeof...(Accesses)];
        address* const at = places + stride_count;
        if constexpr (steps_down) locate(at, accesses, 0);
        std::int64_t top = 0;
        WEFT_ROLLED do {
            const std::int64_t height = lesser(block, rows - top);
            vector_register<lanes> file[size][static_cast<unsigned>(in_flight)];
            if constexpr (!steps_down) locate(at, accesses, top);
            code::start_row(file, at);
            std::int64_t head = 0;
            if constexpr (may_align)
                if (streams || columns >= limits.aligned_row) head = (-at[choices.aligned] & 63) / choices.lane_bytes;
            std::int64_t column = 0;
            do {
                const std::int64_t end = lesser(columns, may_align && column < head ? head
                                                         : has_stretches            ? column + longest_stretch
                                                                                    : columns);
                if constexpr (text.folds_lanes) code::start_totals(file, indices<1>{});
                if constexpr (may_stream)
                    for (; streams && column >= head && column + line <= end; column += line) {
                        if (upcoming == 0)
                            prefetch_operands<cache_level::second, Accesses...>(text.uses, at, column,
                                                                                streaming_distance);
                        else prefetch_upcoming(upcoming, 64);
                        WEFT_UNROLLED for (int i = 0; i < line; i += lanes)
                            code::template run<transfer_kind::streaming>(file, at, 0, column + i, lanes, indices<1>{});
                    }
                if constexpr (choices.rows == row_blocking::transposed)
                    for (; block == 1 && column + lanes <= end; column += lanes) iterate_on_strip(file, at, column);
                if constexpr (choices.rows == row_blocking::stencil)
                    for (; height == 1 && column + stride <= end; column = opaque(column + stride))
                        code::template run<transfer_kind::whole>(file, at, 0, column, lanes, indices<unroll>{});
                if constexpr (has_unrolled_iterations && Longest >= stride && !goes_singly)
                    if (column + stride <= end) {
                        if constexpr (text.folds_lanes) code::start_totals(file, indices<in_flight>{});
                        if constexpr (text.structs.count > 0)
                            iterate_on_structs(file, at, accesses, columns, column, end);
                        while (column + stride <= end) {
                            if constexpr (text.folds_lanes)
                                prefetch_upcoming(upcoming, unroll * int{sizeof(vec<float>)});
                            iterate<transfer_kind::whole, unroll, is_cached>(file, at, pitches, height, column, lanes);
                            column = opaque(column + stride);
                        }
                        if constexpr (text.folds_lanes) code::template join_totals<in_flight>(file);
                    }
                if constexpr (takes_whole_vectors && shifts_inwards)
                    WEFT_ROLLED for (; column + (overlaps ? 1 : lanes) <= end; column = opaque(column + lanes)) {
                        column = lesser(column, columns - lanes);
                        iterate<transfer_kind::whole, 1, is_cached>(file, at, pitches, height, column, lanes);
                    }
                else if constexpr (takes_whole_vectors && Longest >= lanes)
                    WEFT_ROLLED for (; column + lanes <= end;
                                     column = goes_singly ? column + lanes : opaque(column + lanes))
                        iterate<transfer_kind::whole, 1, is_cached>(file, at, pitches, height, column, lanes);
                if constexpr (has_scalar_tail) {
                    WEFT_ROLLED for (; column < end; column = opaque(column + 1))
                        iterate_partly(file, at, pitches, height, column, 1);
                } else if constexpr (has_one_partial_vector) {
                    // Without a head all rows end alike, and the compiler makes their mask once.
                    if (column < end)
                        iterate_partly(file, at, pitches, height, column,
                                       static_cast<int>((may_align ? end - column : columns) & (lanes - 1)));
                } else {
                    WEFT_ROLLED for (; column < end; column += lanes) {
                        if (has_many_streams)
                            prefetch_streams(text.uses, text.access_count, at, column, limits.column_prefetch_distance);
                        if constexpr (shifts_inwards && !has_unrolled_iterations)
                            if (columns >= lanes) column = lesser(column, columns - lanes);
                        iterate_partly(file, at, pitches, height, column,
                                       static_cast<int>(lesser<std::int64_t>(end - column, lanes)));
                    }
                }
                if constexpr (text.folds_lanes)
                    code::template finish_totals<transfer_kind::whole>(
                        file, at, 0, has_scalar_tail && columns < lanes ? 1 : lanes, indices<1>{});
                column = end;
            } while ((may_align || has_stretches) && column < columns);
            if constexpr (steps_down) WEFT_FOR_EACH(at[Accesses] += accesses[Accesses].next_row);
        }
        while ((top += block) < rows);
    }

private:
    using code = body_code<listing_of<Plan, Body>>;
    static constexpr loop_tuning limits = target_of(Plan).loop;
    static constexpr auto size = static_cast<unsigned>(Plan.bodies.data[Body].count);
    static constexpr int lanes = lanes_of(choices);
    static constexpr unsigned stride_count = text.has_strides ? sizeof...(Accesses) : 0;

#if defined(__SANITIZE_ADDRESS__)
    static constexpr int unroll = 1;  // each copy of an instrumented body takes seconds to compile
#else
    static constexpr int unroll = choices.unroll;
#endif
    static constexpr int interleave = lesser(choices.interleave, unroll);
    static constexpr int stride = unroll * lanes;
    static constexpr std::int64_t any_length = INT64_MAX;
    static constexpr bool has_unrolled_iterations =
        choices.tail != tail_strategy::padded && choices.tail != tail_strategy::scalar;
    static constexpr bool prefers_scalar_tail =
        choices.tail == tail_strategy::scalar ||
        (choices.tail == tail_strategy::whole_then_scalar && sizeof(vec<float>) < 64);
    static constexpr bool takes_whole_vectors =
        choices.tail == tail_strategy::whole_then_masked || choices.tail == tail_strategy::whole_then_scalar;
    static constexpr bool has_one_partial_vector =
        takes_whole_vectors || (choices.tail == tail_strategy::masked && unroll == 1);

    /// Each row finds its addresses from those of the row before, which spares a short one the multiplications.
    static constexpr bool steps_down = choices.rows == row_blocking::single && choices.tail != tail_strategy::padded;

    /// The vectors that have running totals of their own.
    static constexpr int in_flight = text.folds_lanes ? unroll : interleave;
    static constexpr bool has_column_totals = text.reductions.count > 0 && !text.folds_lanes;

    /// A running total in `float` takes only so many terms, and is then added to one in `double`.
    static constexpr std::int64_t most_terms = 64;
    static constexpr std::int64_t longest_stretch = most_terms * stride;

    /// The columns in a cache line. One that gets both kinds of store costs a trip to memory.
    static constexpr int line = greater_of(64 / int{sizeof(vec<float>)}, 1) * lanes;

    static constexpr std::int64_t streaming_distance =
        sizeof(vec<float>) == 64 && Plan.bodies.data[Body].cost <= limits.moderate_cost ? limits.wide_prefetch_distance
                                                                                        : limits.prefetch_distance;

    __attribute__((noinline)) static void run(const cursor* accesses, std::int64_t columns, std::int64_t rows) {
        if constexpr (choices.has_column_loop)
            if (columns == 1) return short_rows<Plan, Body, Accesses...>::run_column(accesses, rows);
        if constexpr (choices.has_short_row_loop)
            if (columns >= lanes && columns < limits.aligned_row && rows > 1)
                return short_rows<Plan, Body, Accesses...>::run(accesses, columns, rows);
        run_inlined<any_length>(accesses, columns, rows);
    }

    /// g++ would call a user's body, since that is not marked to be inlined.
    __attribute__((noinline, flatten)) static void run_flattened(const cursor* accesses, std::int64_t columns,
                                                                 std::int64_t rows) {
        run_inlined<any_length>(accesses, columns, rows);
    }

    WEFT_INLINE static std::int64_t block_height([[maybe_unused]] const cursor* accesses,
                                                 [[maybe_unused]] std::int64_t columns) {
        if constexpr (choices.rows == row_blocking::column_totals) {
            if (!code::totals_stay(accesses)) return 1;
            return lesser(columns <= limits.carried_row_length ? limits.carried_rows : limits.carried_long_rows,
                          most_terms);
        } else if constexpr (choices.rows == row_blocking::transposed) {
            return accesses[choices.transposed].next_column != choices.lane_bytes ? lanes : 1;
        } else if constexpr (choices.rows == row_blocking::iterations) {
            return INT64_MAX;
        } else {
            const bool is_long = columns * choices.lane_bytes >= limits.paired_row_bytes;
            return choices.rows == row_blocking::stencil && is_long ? 2 : 1;
        }
    }

    /// A copy of what a block of rows needs of the cursors, which the compiler would load again after each store.
    struct row_pitches {
        std::int64_t next_row[sizeof...(Accesses)];
        std::int64_t next_column;  ///< of the transposed access
    };

    WEFT_INLINE static row_pitches pitches_of([[maybe_unused]] const cursor* accesses) {
        if constexpr (choices.rows == row_blocking::single) return {};
        else
            return {.next_row = {accesses[Accesses].next_row...},
                    .next_column = accesses[greater_of(choices.transposed, 0)].next_column};
    }

    /// A padded loop has many accesses, and leaves their addresses in memory.
    WEFT_INLINE static void locate(address* at, const cursor* accesses, std::int64_t row) {
        if constexpr (choices.tail == tail_strategy::padded) {
            for (int a = 0; a < text.access_count; ++a) at[a] = accesses[a].at + row * accesses[a].next_row;
            for (int a = 0; a < int{stride_count}; ++a) at[-1 - a] = accesses[a].next_column;
        } else {
            WEFT_FOR_EACH(at[Accesses] = accesses[Accesses].at + row * accesses[Accesses].next_row);
            if constexpr (text.has_strides) WEFT_FOR_EACH(at[-1 - Accesses] = accesses[Accesses].next_column);
        }
    }

    /// g++ would give each access a pointer of its own to advance. A column that it knows, it had better see.
    WEFT_INLINE static std::int64_t opaque(std::int64_t column) {
        return __builtin_constant_p(column) ? column : in_register(column);
    }

    WEFT_INLINE static void iterate_partly(auto* file, address* at, [[maybe_unused]] const row_pitches& pitches,
                                           [[maybe_unused]] std::int64_t height, std::int64_t column, int count) {
        if constexpr (choices.tail == tail_strategy::padded) {
            padding<lanes> pads[sizeof...(Accesses)];
            if (count < lanes) [[unlikely]]
                padding<lanes>::enter(pads, at, text.uses, text.access_count, column, count);
            run_padded(file, at, column, count);
            if (count < lanes) [[unlikely]]
                padding<lanes>::leave(pads, at, text.uses, text.access_count, column, count);
        } else {
            iterate<transfer_kind::masked, 1, true>(file, at, pitches, height, column, count);
        }
    }

    /// It is not always inlined, or g++ would optimise a long body again in each function on the way to the kernel.
    __attribute__((flatten)) static void run_padded(vector_register<lanes> (*file)[static_cast<unsigned>(in_flight)],
                                                    const address* at, std::int64_t column, int count) {
        if constexpr (has_column_totals) code::start_totals(file, indices<1>{});
        code::template run<transfer_kind::padded>(file, at, 0, column, count, indices<1>{});
        if constexpr (has_column_totals)
            code::template finish_totals<transfer_kind::padded>(file, at, column, count, indices<1>{});
    }

    /// Takes so many `Vectors` from `column` on, in each of the `height` rows of the block that starts at `top`.
    template <transfer_kind How, int Vectors, bool IsCached>
    WEFT_INLINE static void iterate(auto* file, const address* top, [[maybe_unused]] const row_pitches& pitches,
                                    [[maybe_unused]] std::int64_t height, std::int64_t column, int count) {
        if constexpr (has_column_totals) code::start_totals(file, indices<lesser(Vectors, in_flight)>{});
        if constexpr (choices.rows == row_blocking::single) {
            run_vectors<How, Vectors>(file, top, column, count);
        } else if constexpr (choices.rows == row_blocking::transposed) {
            iterate_transposed<How>(file, top, pitches, height, column, count);
        } else if constexpr (choices.rows == row_blocking::iterations) {
            address places[stride_count + sizeof...(Accesses)];
            address* const at = places + stride_count;
            WEFT_FOR_EACH(at[Accesses] = top[Accesses]);
            WEFT_FOR_EACH(at[-1 - Accesses] = top[-1 - Accesses]);
            code::template hold<How>(file, top, column, count, indices<Vectors>{});
            if constexpr (text.condition != none) {
                iterate_while<How, Vectors>(file, at, pitches, height, column, count);
            } else {
                WEFT_ROLLED do run_in_block<How, Vectors>(file, at, pitches, column, count);
                while (--height > 0 && code::goes_on(file, indices<Vectors>{}));
            }
            code::template release<How>(file, top, column, count, indices<Vectors>{});
        } else if constexpr (choices.rows == row_blocking::stencil && Vectors > 1) {
            // The hardware prefetcher follows each load instruction, so the two rows must not share theirs.
            address at[] = {top[Accesses]...};
            run_in_block<How, Vectors>(file, at, pitches, column, count);
            run_in_block<How, Vectors>(file, at, pitches, column, count);
        } else {
            address at[] = {top[Accesses]...};
            WEFT_ROLLED do {
                if constexpr (has_column_totals && How == transfer_kind::whole && !IsCached)
                    prefetch_operands<cache_level::first, Accesses...>(text.uses, at, column,
                                                                       limits.column_prefetch_distance);
                run_in_block<How, Vectors>(file, at, pitches, column, count);
            }
            while (--height > 0);
        }
        if constexpr (has_column_totals)
            code::template finish_totals<How>(file, top, column, count, indices<lesser(Vectors, in_flight)>{});
    }

    /// Moves `column` on towards `end`, as far as the structs of the body lie end to end.
    WEFT_INLINE static void iterate_on_structs(auto* file, const address* at, const cursor* accesses,
                                               std::int64_t columns, std::int64_t& column, std::int64_t end) {
        constexpr listed<text, &std::remove_cvref_t<decltype(text)>::structs> structs;
        end = lesser(end, code::packed_columns(accesses, columns, structs));
        WEFT_ROLLED for (; column + stride <= end; column = opaque(column + stride))
            code::run_on_structs(file, at, column, indices<unroll>{}, structs);
    }

    /// The iterations of a loop with a condition. An `unbounded` one leaves the stragglers of whole vectors to its
    /// driver.
    template <transfer_kind How, int Vectors>
    WEFT_INLINE static void iterate_while(auto* file, address* at, const row_pitches& pitches, std::int64_t height,
                                          std::int64_t column, int count) {
        const int stragglers = height == unbounded && count == lanes ? Vectors * lanes / straggling_share : 0;
        // A body that is short enough to be interleaved gets a second copy without masks, which serves until the first
        // lane ends.
        if constexpr (Vectors > 1)
            WEFT_ROLLED for (; height > 0 && code::all_go_on(file, indices<Vectors>{}); --height) {
                code::assume_condition(file, indices<Vectors>{});
                run_in_block<How, Vectors>(file, at, pitches, column, count);
            }
        WEFT_ROLLED for (; height > 0 && code::more_go_on_than(stragglers, file, indices<Vectors>{}); --height)
            run_in_block<How, Vectors>(file, at, pitches, column, count);
    }

    /// Runs one row of a block, and moves `at` down to the next.
    template <transfer_kind How, int Vectors>
    WEFT_INLINE static void run_in_block(auto* file, address* at, const row_pitches& pitches, std::int64_t column,
                                         int count) {
        code::start_row(file, at);
        run_vectors<How, Vectors>(file, at, column, count);
        WEFT_FOR_EACH(at[Accesses] += pitches.next_row[Accesses]);
    }

    template <transfer_kind How, int Vectors>
    WEFT_INLINE static void run_vectors(auto* file, const address* at, std::int64_t column, int count) {
        constexpr int together = lesser(Vectors, interleave);
        if constexpr (choices.may_stream && How == transfer_kind::whole)
            WEFT_UNROLLED for (int v = 0; v < Vectors; ++v) prefetch_result(
                at[choices.aligned] + (column + v * lanes) * choices.lane_bytes + limits.prefetch_distance);
        // Reads at random keep the processor's own prefetcher from running far enough ahead of the rows.
        if constexpr (text.tables.count > 0 && How == transfer_kind::whole && !text.has_strides)
            WEFT_UNROLLED for (int v = 0; v < Vectors; ++v) prefetch_operands<cache_level::first, Accesses...>(
                text.uses, at, column + v * lanes, limits.prefetch_distance);
        if constexpr (Vectors == together) code::template run<How>(file, at, 0, column, count, indices<together>{});
        else
            WEFT_UNROLLED for (int v = 0; v < Vectors; v += together) code::template run<How>(
                file, at, text.folds_lanes ? v : 0, column + v * lanes, count, indices<together>{});
    }

    /// Fills the register of the transposed access for each row of a block, and runs the rest of the body on it.
    template <transfer_kind How>
    WEFT_INLINE static void iterate_transposed(auto* file, const address* top, const row_pitches& pitches,
                                               std::int64_t height, std::int64_t column, int count) {
        constexpr element_type type = text.lines[text.transposed_load].type;
        using T = element_t<type>;
        vec<T>& operand = value_in<type, type>(file[text.transposed_load][0]);
        const std::int64_t pitch = pitches.next_column;
        const auto element = [pitch](address row, std::int64_t k)
                                 WEFT_INLINE_LAMBDA { return pointer_to<T>(row + k * pitch); };
        address at[] = {top[Accesses]...};
        if (How == transfer_kind::whole && height == lanes) {
            vec<T> square[static_cast<unsigned>(lanes)];
            WEFT_UNROLLED_16 for (int k = 0; k < lanes; ++k) square[k] =
                vec<T>::load(element(at[choices.transposed], column + k));
            transpose_square(square);
            WEFT_UNROLLED_16 for (int row = 0; row < lanes; ++row) {
                operand = square[row];
                run_in_block<How, 1>(file, at, pitches, column, count);
            }
        } else {
            // What the squares leave at the edges goes one element at a time.
            WEFT_ROLLED do {
                code::start_row(file, at);
                WEFT_ROLLED for (std::int64_t k = column; k < column + count; ++k) {
                    operand = *element(at[choices.transposed], k);
                    run_vectors<transfer_kind::masked, 1>(file, at, k, 1);
                }
                WEFT_FOR_EACH(at[Accesses] += pitches.next_row[Accesses]);
            }
            while (--height > 0);
        }
    }

    /// One vector of a row, where the driver has copied the transposed access to a strip.
    WEFT_INLINE static void iterate_on_strip(auto* file, const address* at, std::int64_t column) {
        constexpr element_type type = text.lines[text.transposed_load].type;
        using T = element_t<type>;
        value_in<type, type>(file[text.transposed_load][0]) =
            vec<T>::load(pointer_to<T>(at[choices.transposed]) + column);
        run_vectors<transfer_kind::whole, 1>(file, at, column, lanes);
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
