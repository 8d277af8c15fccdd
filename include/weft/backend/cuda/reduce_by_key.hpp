#pragma once

#include <weft/backend/cuda/vectors.hpp>
#include <weft/ops/reduction.hpp>
#include <weft/schedule/sizes.hpp>

// Reduces each run of terms with equal keys into one row of a table, in an order that only the keys and the extents
// decide. Each thread takes the same number of terms, however long the runs are. A block takes a tile of consecutive
// terms, and stores the runs that start and end in it. Of the two runs that may cross its edges it leaves partial
// totals. Those are terms with keys in their turn, and far fewer, so a further launch reduces them in the same way.

namespace weft::detail::gpu::inline WEFT_ISA {

/// The consecutive terms of one thread, if each is a vector of `width` lanes.
constexpr int terms_per_thread(int width) { return width == 1 ? 8 : 4; }

/// What one thread knows of its terms. `keys[0]` is the key of the term before them. A key that names no row of the
/// table drops its term, and such keys stand before the first term and behind the last.
template <class Wide, int Width>
struct keyed_terms {
    static constexpr int count = terms_per_thread(Width);

    std::int64_t keys[unsigned{count} + 1];
    chunk<Wide, Width> values[unsigned{count}];

    WEFT_DEVICE bool starts_run(int k) const { return keys[k + 1] != keys[k]; }
};

/// The rows that keys name. The route goes along their columns.
template <int Rank>
struct keyed_table {
    route<Rank> columns;
    vector_space<Rank> space;
    std::int64_t row_bytes;
    std::int64_t rows;

    WEFT_DEVICE bool has_row(std::int64_t key) const { return key >= 0 && key < rows; }
};

/// The vector of columns that a thread works on.
template <int Rank>
struct column_vector {
    std::int64_t position;
    std::int64_t index[unsigned{Rank}];
    int lanes;
};

/// How a block's threads lie over terms and columns.
struct tile_shape {
    thread_group workers;  ///< that share their columns
    std::int64_t terms;

    /// For rows of so many `vectors` of `width` lanes.
    static tile_shape of(std::int64_t vectors, int width) {
        const int across = lesser(bits_for(vectors), 3);
        const thread_group workers{.shift = across, .width = block_bits - across};
        return {.workers = workers, .terms = std::int64_t{workers.size()} * terms_per_thread(width)};
    }

    /// The last run ends at a term behind the last one, which needs a place too.
    std::int64_t tiles_for(std::int64_t count) const { return count / terms + 1; }
};

/// The partial totals that the tiles of one launch leave: two each. They are the terms of the next launch.
template <class Wide, int Width>
struct partial_totals {
    std::int64_t* keys;
    chunk<Wide, Width>* values;
    std::int64_t count;
    std::int64_t vectors;  ///< in each

    /// `count` is even, so the values are aligned.
    static partial_totals at(address scratch, std::int64_t count, std::int64_t vectors) {
        return {.keys = pointer_to<std::int64_t>(scratch),
                .values = pointer_to<chunk<Wide, Width>>(scratch + count * address{sizeof(std::int64_t)}),
                .count = count,
                .vectors = vectors};
    }

    static std::int64_t bytes(std::int64_t count, std::int64_t vectors) {
        const std::int64_t values = saturated_product(vectors, sizeof(chunk<Wide, Width>));
        return round_up(saturated_product(count, values + std::int64_t{sizeof(std::int64_t)}), 16);
    }

    template <int Rank>
    WEFT_DEVICE void read(std::int64_t first, const column_vector<Rank>& column, const keyed_table<Rank>&,
                          keyed_terms<Wide, Width>& to) const {
        WEFT_DEVICE_UNROLL(17)
        for (int k = 0; k <= to.count; ++k) {
            const std::int64_t term = first + k - 1;
            const bool exists = term >= 0 && term < count;
            to.keys[k] = exists ? keys[term] : -1;
            if (k > 0) to.values[k - 1] = {};
            if (k > 0 && exists && column.lanes > 0) to.values[k - 1] = values[term * vectors + column.position];
        }
    }
};

/// Reduces the terms that `Source::read` gives, in values of type `Wide`.
template <class T, class Wide, class Reduction, int Width, int Rank, class Source>
struct reduce_by_key_kernel {
    using vector = chunk<Wide, Width>;

    /// What some consecutive terms give to the run that is open behind them.
    struct open_run {
        Wide total[unsigned{Width}];
        bool starts_here;

        WEFT_DEVICE open_run with(open_run later) const {
            WEFT_DEVICE_UNROLL(4)
            for (int k = 0; k < Width; ++k)
                if (!later.starts_here) later.total[k] = Reduction::apply(total[k], later.total[k]);
            later.starts_here = later.starts_here || starts_here;
            return later;
        }

        WEFT_DEVICE open_run partner(int bit) const {
            open_run other;
            WEFT_DEVICE_UNROLL(4)
            for (int k = 0; k < Width; ++k) other.total[k] = from_partner(total[k], bit);
            other.starts_here = from_partner(starts_here, bit);
            return other;
        }
    };

    static constexpr unsigned shared_bytes = block_size * sizeof(open_run);

    Source source;
    keyed_table<Rank> table;
    Wide nothing;  ///< the total of no terms
    thread_group workers;
    unsigned batches;                  ///< of columns, for each of which a tile has a block
    partial_totals<Wide, Width> left;  ///< none if there is one tile

    WEFT_DEVICE void run() const {
        const std::int64_t tile = blockIdx.x / batches;
        column_vector<Rank> column;
        column.position = std::int64_t{blockIdx.x % batches} * workers.per_block() + workers.number();
        column.lanes = table.space.find(column.position, column.index);
        keyed_terms<Wide, Width> terms;
        source.read((tile * workers.size() + workers.member()) * terms.count, column, table, terms);

        open_run own = empty_run();
        WEFT_DEVICE_UNROLL(16)
        for (int k = 0; k < terms.count; ++k) own = own.with(run_of(terms, k));
        open_run open = total_before(own);

        WEFT_DEVICE_UNROLL(16)
        for (int k = 0; k < terms.count; ++k) {
            if (terms.starts_run(k) && open.starts_here) store(terms.keys[k], column, open);
            else if (terms.starts_run(k)) leave(2 * tile, terms.keys[k], column, open);
            open = open.with(run_of(terms, k));
        }
        if (workers.member() + 1 < workers.size()) return;
        if (!open.starts_here) leave(2 * tile, terms.keys[terms.count], column, empty_run());
        leave(2 * tile + 1, terms.keys[terms.count], column, open);
    }

private:
    WEFT_DEVICE open_run empty_run() const {
        open_run made{};
        WEFT_DEVICE_UNROLL(4)
        for (Wide& lane : made.total) lane = nothing;
        return made;
    }

    WEFT_DEVICE static open_run run_of(const keyed_terms<Wide, Width>& terms, int k) {
        open_run made{.total = {}, .starts_here = terms.starts_run(k)};
        WEFT_DEVICE_UNROLL(4)
        for (int lane = 0; lane < Width; ++lane) made.total[lane] = terms.values[k].at[lane];
        return made;
    }

    /// The exclusive scan over the workers, who are the highest bits of a thread's number.
    WEFT_DEVICE open_run total_before(open_run own) const {
        const int lane = thread_in_block() % warp_size;
        const int step = 1 << workers.shift;
        const auto from_earlier = [&](int distance) {
            return own.partner(lane ^ ((lane - distance) & (warp_size - 1)));
        };
        for (int distance = step; distance < warp_size; distance *= 2)
            if (const open_run other = from_earlier(distance); lane >= distance) own = other.with(own);
        const open_run in_warp = from_earlier(step % warp_size);
        auto* const all = reinterpret_cast<open_run*>(shared_memory);
        if (lane + step >= warp_size) all[thread_in_block() - lane + workers.number()] = own;
        __syncthreads();
        open_run before = empty_run();
        WEFT_DEVICE_UNROLL(1)
        for (int warp = 0; warp < thread_in_block() - lane; warp += warp_size)
            before = before.with(all[warp + workers.number()]);
        return lane >= step ? before.with(in_warp) : before;
    }

    WEFT_DEVICE void store(std::int64_t key, const column_vector<Rank>& column, const open_run& run) const {
        if (!table.has_row(key)) return;
        chunk<T, Width> values;
        WEFT_DEVICE_UNROLL(4)
        for (int k = 0; k < Width; ++k) values.at[k] = static_cast<T>(run.total[k]);
        const std::int64_t offset = key * table.row_bytes + table.columns.offset(column.index);
        write_vector(table.columns, {.offset = offset, .lanes = column.lanes}, values);
    }

    WEFT_DEVICE void leave(std::int64_t term, std::int64_t key, const column_vector<Rank>& column,
                           const open_run& run) const {
        if (left.count == 0 || column.lanes == 0) return;
        if (column.position == 0) left.keys[term] = key;
        WEFT_DEVICE_UNROLL(4)
        for (int k = 0; k < Width; ++k) left.values[term * left.vectors + column.position].at[k] = run.total[k];
    }
};

/// The launches that reduce terms of type `T` by `Reduction`, in vectors of `Width` columns.
template <class T, class Reduction, int Width, int Rank>
struct reduce_by_key {
    using wide = ops::accumulator_t<Reduction, T>;
    using partials = partial_totals<wide, Width>;

    /// For so many terms, each of so many vectors.
    static std::int64_t scratch_bytes(std::int64_t terms, std::int64_t vectors) {
        const std::int64_t tiles = tile_shape::of(vectors, Width).tiles_for(terms);
        if (tiles == 1) return 0;
        return lesser(partials::bytes(2 * tiles, vectors) + scratch_bytes(2 * tiles, vectors), too_many_bytes);
    }

    template <class Source>
    static void launch(queue& q, const Source& source, std::int64_t terms, const keyed_table<Rank>& table,
                       address scratch) {
        const std::int64_t vectors = table.space.vectors;
        const tile_shape shape = tile_shape::of(vectors, Width);
        const std::int64_t tiles = shape.tiles_for(terms);
        const std::int64_t batches = pieces(vectors, shape.workers.per_block());
        const std::int64_t count = tiles > 1 ? 2 * tiles : 0;
        const partials left = partials::at(scratch, count, vectors);
        q.launch(reduce_by_key_kernel<T, wide, Reduction, Width, Rank, Source>{.source = source,
                                                                               .table = table,
                                                                               .nothing = nothing(),
                                                                               .workers = shape.workers,
                                                                               .batches = unsigned(batches),
                                                                               .left = left},
                 tiles * batches);
        if (count > 0 || (q.only_loads && !std::is_same_v<Source, partials>))
            launch(q, left, count, table, scratch + partials::bytes(count, vectors));
    }

private:
    /// Adding -0 changes no number.
    static wide nothing() {
        if constexpr (std::is_same_v<Reduction, ops::sum>) return static_cast<wide>(-0.0);
        else return Reduction::template start<wide>().value;
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
