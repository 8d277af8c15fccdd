#pragma once

#include <weft/backend/cuda/built_in.hpp>
#include <weft/backend/cuda/segment_sums.hpp>
#include <weft/kernels/sparse/operations.hpp>

// The launches of the operations on sparse rows. Their scratch holds the flags of bad indices, then the marks of the
// tiles, and then the partial totals.

namespace weft::detail::gpu::inline WEFT_ISA {

inline constexpr std::int64_t segment_flag_bytes = sizeof(path_point);

/// What all these operations do first: check the starts, and find `marks` points that lie so many `items` apart.
template <class Start>
starts_kernel<Start> launch_on_starts(queue& q, const step& each, const weft::operand<Start, 1>& starts,
                                      std::int64_t entries, std::int64_t marks, std::int64_t items) {
    const starts_kernel<Start> kernel{
        .list = {.starts = starts, .segments = starts.extent(0) - 1, .entries = entries},
        .faults = {.stray = q.stray, .where = each.where, .flags = pointer_to<segment_flags>(q.scratch)},
        .marks = pointer_to<path_point>(q.scratch + segment_flag_bytes),
        .mark_count = marks,
        .items_between_marks = items};
    if (!q.only_loads && !q.failed())
        q.check(cudaMemsetAsync(kernel.faults.flags, 0, sizeof(segment_flags), q.on), "clearing memory");
    q.launch(kernel, kernel.blocks());
    return kernel;
}

/// The sums of `Terms` over the segments that access `StartsAt` bounds. Access `EntriesAt` has a row for each entry.
template <class Result, class Terms, class Starts, int StartsAt, class Entries, int EntriesAt>
struct segment_sums {
    static std::int64_t scratch_bytes(const frame& call, const step& each) {
        const layout it = layout_of(call, each);
        return lesser(it.totals_at() + it.total_bytes() + reducer::scratch_bytes(2 * it.tiles, it.space.vectors),
                      too_many_bytes);
    }

    static void enqueue(queue& q, const step& each, const Terms& terms) {
        const layout it = layout_of(*q.call, each);
        const auto y = matrix_rows<T>::of(Result::argument(argument_of(q, each, 0)), q.scratch);
        const starts_kernel marked = launch_on_starts(q, each, Starts::argument(argument_of(q, each, StartsAt)),
                                                      it.entries, it.tiles + 1, it.items_in_tile);
        const tiles all{.list = marked.list,
                        .faults = marked.faults,
                        .marks = marked.marks,
                        .count = it.tiles,
                        .terms = terms,
                        .sums = {.columns = y.columns, .space = it.space, .row_bytes = y.row_bytes, .rows = y.rows},
                        .left = partials::at(q.scratch + it.totals_at(), 2 * it.tiles, it.space.vectors)};
        const std::int64_t columns = greater_of<std::int64_t>(it.space.length, 1);
        q.launch(staged{all, static_cast<unsigned>(columns)}, it.is_walked ? 0 : it.tiles * columns);
        if constexpr (width > 1) {
            walked_sums_kernel<tiles, width>::launch(q, all, it.is_walked && terms.has_packed_columns());
            walked_sums_kernel<tiles, 1>::launch(q, all, it.is_walked && !terms.has_packed_columns());
        }
        reducer::launch(q, all.left, all.left.count, all.sums, q.scratch + it.totals_at() + it.total_bytes());
        const std::int64_t blocks = lesser<std::int64_t>(pieces(y.rows * it.space.length, block_size), block_size);
        q.launch(void_sums_kernel<T>{.sums = all.sums, .flags = all.faults.flags, .threads = blocks * block_size},
                 blocks);
    }

private:
    static constexpr int width = Result::rank == 1 ? 1 : vector_width<typename Result::element>;

    using T = typename Result::element;
    using reducer = reduce_by_key<T, ops::sum, width, 1>;
    using partials = typename reducer::partials;
    using tiles = segment_tiles<T, typename Starts::element, Terms, width>;
    using staged = staged_sums_kernel<tiles>;

    struct layout {
        vector_space<1> space;  ///< of the columns
        std::int64_t entries;
        bool is_walked;
        std::int64_t tiles;
        std::int64_t items_in_tile;

        std::int64_t totals_at() const { return segment_flag_bytes + saturated_product(tiles + 1, sizeof(path_point)); }
        std::int64_t total_bytes() const { return partials::bytes(2 * tiles, space.vectors); }
    };

    /// No extent that grows makes the tiles fewer, so `reserve` covers all smaller calls.
    static layout layout_of(const frame& call, const step& each) {
        const device_tuning& sizes = target_of(*call.plan).device;
        const auto y = Result::argument(argument_of(call, each, 0));
        const std::int64_t columns = Result::rank == 1 ? 1 : y.extent(Result::rank - 1);
        const std::int64_t entries = Entries::argument(argument_of(call, each, EntriesAt)).extent(0);
        const std::int64_t items = entries + y.extent(0);
        const bool is_walked = columns > sizes.most_staged_columns;
        const std::int64_t enough = lesser<std::int64_t>(items / sizes.least_walked_items, sizes.walked_tiles);
        const std::int64_t count = 1 + (is_walked ? greater_of(enough, items / sizes.most_walked_items) : 0);
        const std::int64_t fitting = greater_of(count, items / staged::items + 1);
        return {.space = vector_space<1>::of(&columns, width),
                .entries = entries,
                .is_walked = is_walked,
                .tiles = fitting,
                .items_in_tile = items / fitting + 1};
    }
};

template <class Result, class Values, class Starts>
struct built_in_driver<ops::user_call<segment_sum_op, ops::slots<Result>, ops::slots<>, ops::slots<Values, Starts>>>
    : segment_sums<Result, stored_terms<typename Result::element>, Starts, 2, Values, 1> {
    static void launch(queue& q, const step& each) {
        using rows = matrix_rows<typename Result::element>;
        built_in_driver::enqueue(q, each, {rows::of(Values::argument(argument_of(q, each, 1)), q.scratch)});
    }
};

template <class Result, class Starts, class Columns, class Values, class X>
struct built_in_driver<
    ops::user_call<sparse_product_op, ops::slots<Result>, ops::slots<>, ops::slots<Starts, Columns, Values, X>>>
    : segment_sums<Result, product_terms<typename Result::element, typename Columns::element>, Starts, 1, Values, 3> {
    static void launch(queue& q, const step& each) {
        using rows = matrix_rows<typename Result::element>;
        using indices = matrix_rows<typename Columns::element>;
        built_in_driver::enqueue(q, each,
                                 {.indices = indices::of(Columns::argument(argument_of(q, each, 2)), q.scratch),
                                  .values = rows::of(Values::argument(argument_of(q, each, 3)), q.scratch),
                                  .x = rows::of(X::argument(argument_of(q, each, 4)), q.scratch)});
    }
};

template <class Op, class Result, class Starts>
    requires std::is_base_of_v<segment_finder, Op>
struct built_in_driver<ops::user_call<Op, ops::slots<Result>, ops::slots<>, ops::slots<Starts>>> {
    static std::int64_t scratch_bytes(const frame&, const step&) { return segment_flag_bytes; }

    static void launch(queue& q, const step& each) {
        using sink = typename Result::template sink_in<write_mode>;
        using kernel = segment_of_entry_kernel<typename Starts::element, sink>;
        const sink y = Result::template result<write_mode, ~0U>(argument_of(q, each, 0));
        const starts_kernel checked =
            launch_on_starts(q, each, Starts::argument(argument_of(q, each, 1)), y.size(), 0, 0);
        q.launch(kernel{.list = checked.list, .flags = checked.faults.flags, .y = y},
                 pieces(y.size(), block_size * kernel::entries_per_thread));
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
