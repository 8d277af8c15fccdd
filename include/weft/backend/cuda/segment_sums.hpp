#pragma once

#include <weft/backend/cuda/reduce_by_key.hpp>
#include <weft/backend/cuda/segment_terms.hpp>

// Sums over segments, a tile of the merge path at a time. A tile stores the sums of the segments that lie within it.
// For its first and its last segment it leaves partial totals, which `reduce_by_key` adds.

namespace weft::detail::gpu::inline WEFT_ISA {

/// The part of the merge path between two marks.
struct path_tile {
    std::int64_t number;
    path_point first;
    path_point last;
};

/// What the tiles of one launch share. The columns of `sums` are in vectors of `Width` lanes.
template <class T, class Start, class Terms, int Width>
struct segment_tiles {
    using wide = ops::sum_t<T>;
    using start = Start;

    segment_list<Start> list;
    segment_faults faults;
    const path_point* marks;
    std::int64_t count;
    Terms terms;
    keyed_table<1> sums;
    partial_totals<wide, Width> left;

    /// With bad starts it has no entries and no segments.
    WEFT_DEVICE path_tile tile(std::int64_t number) const {
        const path_point first = marks[number];
        const path_point last = marks[number + 1];
        const bool is_sound = faults.flags->has_bad_start == 0;
        return {.number = number,
                .first = first,
                .last = {.segment = is_sound ? last.segment : -1, .entry = is_sound ? last.entry : first.entry}};
    }

    /// Segments behind the last one are empty.
    WEFT_DEVICE Start start_of(std::int64_t r) const { return list.starts(lesser(r, list.segments)); }

    /// Takes what a tile has found for segment `r`, in `Lanes` columns from `column` on.
    template <int Lanes>
    WEFT_DEVICE void put(const path_tile& own, std::int64_t r, std::int64_t column,
                         const chunk<wide, Lanes>& total) const {
        if (sums.space.length == 0) return;
        const bool is_first = r == own.first.segment;
        if (is_first || r == own.last.segment) {
            leave(2 * own.number + (is_first ? 0 : 1), r, column, total);
            if (own.first.segment == own.last.segment) leave(2 * own.number + 1, r, column, chunk<wide, Lanes>{});
            return;
        }
        chunk<T, Lanes> values;
        WEFT_DEVICE_UNROLL(4)
        for (int k = 0; k < Lanes; ++k) values.at[k] = static_cast<T>(total.at[k]);
        write_vector(sums.columns, {.offset = r * sums.row_bytes + sums.columns.offset(&column), .lanes = Lanes},
                     values);
    }

private:
    template <int Lanes>
    WEFT_DEVICE void leave(std::int64_t term, std::int64_t r, std::int64_t column,
                           const chunk<wide, Lanes>& total) const {
        if (column == 0) left.keys[term] = r;
        chunk<wide, Width>& to = left.values[term * left.vectors + column / Width];
        if constexpr (Lanes == Width) to = total;
        else to.at[column % Width] = total.at[0];
    }
};

/// For few columns. A block takes one column of a tile, and its threads load neighbouring terms into shared memory.
/// They sum those in groups of 16. Then each segment gets a thread, which takes whole groups where it can.
template <class Tiles>
struct staged_sums_kernel {
    static constexpr int terms_per_thread = 8;
    static constexpr int items = block_size * terms_per_thread;
    static constexpr int group = 16;
    static constexpr unsigned shared_bytes = items / group * (group + 1) * sizeof(bits);
    static constexpr int least_blocks = sizeof(typename Tiles::start) < 8 ? 5 : 4;  ///< as many as fit without spills

    Tiles it;
    unsigned columns;  ///< at least 1, since terms without columns may still have bad indices

    WEFT_DEVICE void run() const {
        const path_tile tile = it.tile(blockIdx.x / columns);
        const int self = thread_in_block();
        const auto count = static_cast<int>(tile.last.entry - tile.first.entry);
        const term_batch batch{.origin = tile.first.entry,
                               .first = threadIdx.x,
                               .step = block_size,
                               .last = static_cast<unsigned>(count - 1),
                               .column = blockIdx.x % columns};
        std::int64_t r = tile.first.segment + self;
        auto begin = it.start_of(r);
        auto end = it.start_of(r + 1);
        wide* const own = &term(self);
        const auto stage = [&](int k, int, wide value) { own[k * (block_size + block_size / group)] = value; };
        if (count > 0) it.terms.template read<terms_per_thread, 1>(batch, it.faults, stage);
        __syncthreads();
        if (self < count / group) {
            wide total{};
            WEFT_DEVICE_UNROLL(16)
            for (int k = 0; k < group; ++k) total = ops::add::apply(total, (&term(self * group))[k]);
            total_of_group(self) = total;
        }
        __syncthreads();
        WEFT_DEVICE_UNROLL(1)
        for (; r <= tile.last.segment; r += block_size) {
            const auto low = static_cast<int>(greater_of<std::int64_t>(begin - tile.first.entry, 0));
            const auto high = static_cast<int>(lesser<std::int64_t>(end - tile.first.entry, count));
            begin = it.start_of(r + block_size);
            end = it.start_of(r + block_size + 1);
            it.put(tile, r, batch.column, chunk<wide, 1>{sum(low, high)});
        }
    }

private:
    using wide = typename Tiles::wide;

    /// The total of a group lies behind its terms, which also spreads the groups over the banks.
    WEFT_DEVICE static wide& term(int i) {
        return reinterpret_cast<wide*>(shared_memory)[i + static_cast<int>(static_cast<unsigned>(i) / group)];
    }
    WEFT_DEVICE static wide& total_of_group(int g) { return (&term(0))[g * (group + 1) + group]; }

    WEFT_DEVICE static wide sum(int begin, int end) {
        const int first_group = (begin + group - 1) / group;
        const int end_group = end / group;
        wide total{};
        int i = begin;
        if (first_group < end_group) {
            WEFT_DEVICE_UNROLL(1)
            for (; i < first_group * group; ++i) total = ops::add::apply(total, term(i));
            WEFT_DEVICE_UNROLL(4)
            for (int g = first_group; g < end_group; ++g) total = ops::add::apply(total, total_of_group(g));
            i = end_group * group;
        }
        WEFT_DEVICE_UNROLL(1)
        for (; i < end; ++i) total = ops::add::apply(total, term(i));
        return total;
    }
};

/// For many columns. A thread takes `Width` of them through a tile, and its neighbours take the next ones. No bit
/// depends on `Width`.
template <class Tiles, int Width>
struct walked_sums_kernel {
    static constexpr int terms_at_once = 4;
    static constexpr int least_blocks = 3;

    Tiles it;

    WEFT_DEVICE void run() const {
        const std::int64_t vectors = it.sums.space.length / Width;
        const std::int64_t number = thread_in_grid() / vectors;
        if (number >= it.count) return;
        const path_tile tile = it.tile(number);
        term_batch batch{.origin = tile.first.entry,
                         .first = 0,
                         .step = 1,
                         .last = 0,
                         .column = (thread_in_grid() - number * vectors) * Width};
        WEFT_DEVICE_UNROLL(1)
        for (std::int64_t r = tile.first.segment; r <= tile.last.segment; ++r) {
            const auto end =
                static_cast<unsigned>(lesser<std::int64_t>(it.start_of(r + 1), tile.last.entry) - batch.origin);
            chunk<wide, Width> total{};
            const auto add = [&](int k, int lane, wide term) {
                const bool exists = batch.first + static_cast<unsigned>(k) < end;
                total.at[lane] = ops::add::apply(total.at[lane], exists ? term : wide{});
            };
            WEFT_DEVICE_UNROLL(1)
            for (batch.last = end - 1; batch.first < end; batch.first += terms_at_once)
                it.terms.template read<terms_at_once, Width>(batch, it.faults, add);
            batch.first = end;
            it.put(tile, r, batch.column, total);
        }
    }

    /// A kernel that is not chosen is still loaded ahead of the first call.
    static void launch(queue& q, const Tiles& all, bool is_chosen) {
        q.launch(walked_sums_kernel{all},
                 is_chosen ? pieces(all.count * (all.sums.space.length / Width), block_size) : 0);
    }

private:
    using wide = typename Tiles::wide;
};

/// After a bad index, makes all sums zero, as they are on the host.
template <class T>
struct void_sums_kernel {
    keyed_table<1> sums;
    const segment_flags* flags;
    std::int64_t threads;

    WEFT_DEVICE void run() const {
        if (flags->has_bad_start == 0 && flags->has_bad_column == 0) return;
        const std::int64_t columns = sums.space.length;
        WEFT_DEVICE_UNROLL(1)
        for (std::int64_t i = thread_in_grid(); i < sums.rows * columns; i += threads)
            sums.columns.template at<T>(i / columns * sums.row_bytes + i % columns * sums.columns.stride[0]) = T{};
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
