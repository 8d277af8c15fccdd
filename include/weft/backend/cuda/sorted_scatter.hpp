#pragma once

#include <bit>
#include <numeric>
#include <weft/backend/cuda/reduce_by_key.hpp>
#include <weft/backend/cuda/scatter_axes.hpp>
#include <weft/backend/cuda/sort.hpp>

// A scatter of many values, which meet in the same order each time. It sorts them by their targets, and reduces each
// run of equal targets. A term is a value with all its columns, so those share one sort.

namespace weft::detail::gpu::inline WEFT_ISA {

/// Lists a word for each of some terms: the key of its target, and below that its position.
template <class T, int Rank, int Indices>
struct key_kernel {
    indexing_routes<T, Rank, Indices> it;  ///< the table's strides count in keys
    std::int64_t first_key;                ///< of the table's origin
    std::int64_t bad_key;                  ///< above all others
    int position_bits;
    std::int64_t first;
    std::int64_t count;
    std::uint64_t* words;

    WEFT_DEVICE void run() const {
        const std::int64_t position = thread_in_grid();
        if (position >= count) return;
        std::int64_t index[unsigned{Rank}];
        unravel<Rank>(first + position, it.count, index);
        std::int64_t key = first_key + it.table.offset(index);
        if (!it.move(index, key)) key = bad_key;
        words[position] = static_cast<std::uint64_t>(key) << position_bits | static_cast<std::uint64_t>(position);
    }

    /// Numbers the targets with keys that are as short as will do. Returns the bytes from one key to the next.
    std::int64_t number_targets() {
        const auto each_stride = [&](const auto& visit) {
            for (int a = 0; a < Rank; ++a) visit(it.count[a], it.table.stride[a]);
            for (int k = 0; k < Indices; ++k) visit(it.choices[k], it.moves[k]);
        };
        std::int64_t unit = 0;
        each_stride([&](std::int64_t extent, std::int64_t stride) { unit = std::gcd(unit, extent > 1 ? stride : 0); });
        first_key = 0;
        bad_key = 1;
        each_stride([&](std::int64_t extent, std::int64_t& stride) {
            stride = extent > 1 && unit > 0 ? stride / unit : 0;
            if (stride < 0) first_key -= (extent - 1) * stride;
            bad_key += (extent - 1) * (stride < 0 ? -stride : stride);
        });
        return unit;
    }
};

/// The terms in the order of their keys. They lie along `Rank` axes, and have `ColumnRank` axes of columns.
template <class T, int Rank, int ColumnRank>
struct sorted_terms {
    const std::uint64_t* words;
    int position_bits;
    std::int64_t first;  ///< the term that has position 0
    std::int64_t count;
    route<Rank> along;
    std::int64_t extents[unsigned{Rank}];
    route<ColumnRank> columns;

    /// Outside the terms it has the key -1.
    WEFT_DEVICE std::int64_t word_at(std::int64_t term) const {
        return term >= 0 && term < count ? static_cast<std::int64_t>(words[term]) : -1;
    }

    WEFT_DEVICE std::int64_t key_in(std::int64_t word) const { return word >> position_bits; }

    WEFT_DEVICE std::int64_t offset_in(std::int64_t word) const {
        std::int64_t index[unsigned{Rank}];
        unravel<Rank>(first + (word < 0 ? 0 : word & ((std::int64_t{1} << position_bits) - 1)), extents, index);
        return along.offset(index);
    }
};

/// The first term of each run takes in what the table holds.
template <class T, class Reduction, int Rank, int ColumnRank>
struct scattered_terms : sorted_terms<T, Rank, ColumnRank> {
    template <class Wide, int Width>
    WEFT_DEVICE void read(std::int64_t start, const column_vector<ColumnRank>& column,
                          const keyed_table<ColumnRank>& table, keyed_terms<Wide, Width>& to) const {
        constexpr unsigned terms = keyed_terms<Wide, Width>::count;
        vector_place of_values[terms];
        vector_place of_bases[terms];
        to.keys[0] = this->key_in(this->word_at(start - 1));
        WEFT_DEVICE_UNROLL(16)
        for (int k = 0; k < to.count; ++k) {
            const std::int64_t word = this->word_at(start + k);
            const std::int64_t key = to.keys[k + 1] = this->key_in(word);
            const int lanes = table.has_row(key) ? column.lanes : 0;
            of_values[k] = {.offset = this->offset_in(word) + this->columns.offset(column.index), .lanes = lanes};
            of_bases[k] = {.offset = key * table.row_bytes + table.columns.offset(column.index),
                           .lanes = to.starts_run(k) ? lanes : 0};
        }
        chunk<T, Width> values[terms];
        chunk<T, Width> bases[terms];
        read_vectors(this->columns, of_values, values);
        read_vectors(table.columns, of_bases, bases);
        WEFT_DEVICE_UNROLL(16)
        for (int k = 0; k < to.count; ++k) {
            WEFT_DEVICE_UNROLL(4)
            for (int lane = 0; lane < Width; ++lane) {
                Wide& value = to.values[k].at[lane];
                value = static_cast<Wide>(values[k].at[lane]);
                if (to.starts_run(k)) value = Reduction::apply(static_cast<Wide>(bases[k].at[lane]), value);
            }
        }
    }
};

/// Copies the last term of each run. A thread takes one vector of one term.
template <class T, int Width, int Rank, int ColumnRank>
struct last_term_kernel {
    sorted_terms<T, Rank, ColumnRank> terms;
    keyed_table<ColumnRank> table;

    WEFT_DEVICE void run() const {
        const std::int64_t term = thread_in_grid() / table.space.vectors;
        const std::int64_t word = terms.word_at(term);
        const std::int64_t key = terms.key_in(word);
        if (!table.has_row(key) || key == terms.key_in(terms.word_at(term + 1))) return;
        std::int64_t index[unsigned{ColumnRank}];
        const int lanes = table.space.find(thread_in_grid() - term * table.space.vectors, index);
        const vector_place from{.offset = terms.offset_in(word) + terms.columns.offset(index), .lanes = lanes};
        const vector_place to{.offset = key * table.row_bytes + table.columns.offset(index), .lanes = lanes};
        write_vector(table.columns, to, read_vector<T, Width>(terms.columns, from));
    }
};

/// `Op` is a reduction, or `copy`. The terms lie along `Rank` axes, and `Columns` axes are columns.
template <class T, class Op, int Rank, int Columns, int Indices>
struct sorted_scatter {
    static std::int64_t scratch_bytes(const frame& call, const step& each) {
        const unsigned axes = column_axes(*call.plan, each);
        const std::int64_t terms = elements_along(call, each, ~axes);
        std::int64_t bytes = sorter::scratch_bytes(terms);
        if constexpr (!keeps_last) bytes += reducer::scratch_bytes(terms, vectors_along(call, each, axes));
        return lesser(bytes, too_many_bytes);
    }

    static void launch(queue& q, const step& each) {
        const unsigned axes = column_axes(*q.call->plan, each);
        const indexing_routes<T, Rank, Indices> along(q, each, axis_order(all_axes_of(*q.call->plan, each) & ~axes));
        const indexing_routes<T, column_rank, Indices> across(q, each, axis_order(axes));
        key_kernel<T, Rank, Indices> listing{
            .it = along, .first_key = 0, .bad_key = 0, .position_bits = 0, .first = 0, .count = 0, .words = nullptr};
        const std::int64_t row_bytes = listing.number_targets();
        keyed_table<column_rank> table{.columns = across.table,
                                       .space = vector_space<column_rank>::of(across.count, width),
                                       .row_bytes = row_bytes,
                                       .rows = listing.bad_key};
        table.columns.origin = pointer_to<char>(address_of(table.columns.origin) - listing.first_key * row_bytes);
        table.space.require_whole(table.columns, width);
        allow_steps<T>(table.columns, row_bytes);
        term_list terms = list_of(along, across.dense, table.space);

        // A word has 63 bits, so the terms of a vast table may have to be sorted in several batches.
        const int key_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(listing.bad_key)));
        terms.position_bits = listing.position_bits = 63 - key_bits;
        const std::int64_t batch = std::int64_t{1} << terms.position_bits;
        do {
            terms.first = listing.first;
            terms.count = listing.count = lesser(along.elements - listing.first, batch);
            sorter words(q.scratch, terms.count);
            listing.words = words.data();
            q.launch(listing, pieces(terms.count, block_size));
            if (q.only_loads) sorter::load_kernels(q);
            else words.sort(q, terms.position_bits, 63);
            terms.words = words.data();
            combine(q, terms, table);
            listing.first += terms.count;
        } while (listing.first < along.elements && !q.only_loads);
    }

private:
    static constexpr bool keeps_last = std::is_same_v<Op, ops::copy>;
    static constexpr int column_rank = greater_of(Columns, 1);
    static constexpr int width = Columns > 0 ? vector_width<T> : 1;

    using sorter = sorted_words<deferred<std::uint64_t, T>>;
    using reducer = reduce_by_key<T, Op, width, column_rank>;
    using term_list = sorted_terms<T, Rank, column_rank>;

    static std::int64_t vectors_along(const frame& call, const step& each, unsigned axes) {
        const unsigned fastest = std::bit_floor(axes);
        return saturated_product(pieces(elements_along(call, each, fastest), width),
                                 elements_along(call, each, axes & ~fastest));
    }

    static term_list list_of(const indexing_routes<T, Rank, Indices>& along, const route<column_rank>& columns,
                             const vector_space<column_rank>& space) {
        term_list made{};
        made.along = along.dense;
        made.columns = columns;
        space.require_whole(made.columns, width);
        for (int a = 0; a < Rank; ++a) {
            made.extents[a] = along.count[a];
            allow_steps<T>(made.columns, along.dense.stride[a]);
        }
        return made;
    }

    static void combine(queue& q, const term_list& terms, const keyed_table<column_rank>& table) {
        if constexpr (keeps_last)
            q.launch(last_term_kernel<T, width, Rank, column_rank>{terms, table},
                     pieces(terms.count * table.space.vectors, block_size));
        else
            reducer::launch(q, scattered_terms<T, Op, Rank, column_rank>{terms}, terms.count, table,
                            q.scratch + sorter::scratch_bytes(terms.count));
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
