#pragma once

#include <bit>
#include <weft/backend/cuda/body.hpp>
#include <weft/backend/cuda/indexed.hpp>
#include <weft/backend/cuda/sort.hpp>

// A scatter that adds many terms, in the same order each time. It sorts the terms by their targets, and sums each run
// of equal targets. The axes along which no index changes and no terms meet are its columns, which share one sort.

namespace weft::detail::gpu::inline WEFT_ISA {

/// The axes along which index `k` of a scatter changes, as a mask.
constexpr unsigned varying_axes(const schedule& plan, const step& each, int k) {
    const access& index = plan.accesses[each.first_access + 2 + k];
    unsigned axes = 0;
    for (int j = 0; j < plan.shapes[each.shape].rank && index.kind == access_kind::memory; ++j)
        if (index.view == entire || plan.views[index.view].axis[j] != none) axes |= 1U << j;
    return axes;
}

/// Those along which two elements can have one target: because the view repeats or overlaps, or an index changes.
constexpr unsigned meeting_axes(const schedule& plan, const step& each) {
    const int rank = each.table_view == entire ? 0 : plan.shapes[each.shape].rank;
    unsigned axes = 0;
    for (int j = 0; j < rank; ++j) {
        const view_map& map = plan.views[each.table_view];
        bool meets = map.axis[j] == none;
        for (int other = 0; other < rank; ++other) meets = meets || (other != j && map.axis[other] == map.axis[j]);
        for (int k = 0; k < each.access_count - 2; ++k)
            meets = meets || (indexed_axis(each.indexed_axes, k) == map.axis[j] && varying_axes(plan, each, k) != 0);
        if (meets) axes |= 1U << j;
    }
    return axes;
}

/// Those that are no columns.
constexpr unsigned sorted_axes(const schedule& plan, const step& each) {
    unsigned axes = meeting_axes(plan, each);
    for (int k = 0; k < each.access_count - 2; ++k) axes |= varying_axes(plan, each, k);
    return axes;
}

/// The elements of a step's domain along some `axes`.
inline std::int64_t elements_along(const frame& call, const step& each, unsigned axes) {
    shape part = call.plan->shapes[each.shape];
    for (int j = 0; j < part.rank; ++j)
        if ((axes >> j & 1) == 0) part.extent[j] = 1;
    return bytes_of(part, element_type::u8, call.values);
}

inline bool is_worth_sorting(const frame& call, const step& each) {
    return elements_along(call, each, meeting_axes(*call.plan, each)) >
           target_of(*call.plan).device.most_unsorted_terms;
}

/// A key is the offset of a target in the table, in as few bits as will do.
struct target_keys {
    std::int64_t lowest;
    int shift;
    std::uint64_t of_bad_index;  ///< above all others

    WEFT_HOST_DEVICE std::uint64_t key_of(std::int64_t offset) const {
        return static_cast<std::uint64_t>(offset - lowest) >> shift;
    }
    WEFT_DEVICE std::int64_t offset_of(std::uint64_t key) const {
        return static_cast<std::int64_t>(key << shift) + lowest;
    }
};

template <int Rank, int Indices>
target_keys keys_for(const indexing_routes<Rank, Indices>& it) {
    target_keys made{};
    std::int64_t highest = 0;
    std::uint64_t all_strides = 0;
    const auto take_in = [&](std::int64_t count, std::int64_t stride) {
        if (count < 2) return;
        (stride < 0 ? made.lowest : highest) += (count - 1) * stride;
        all_strides |= static_cast<std::uint64_t>(stride);
    };
    for (int a = 0; a < Rank; ++a) take_in(it.count[a], it.table.stride[a]);
    for (int k = 0; k < Indices; ++k) take_in(it.choices[k], it.moves[k]);
    made.shift = all_strides == 0 ? 0 : std::countr_zero(all_strides);
    made.of_bad_index = made.key_of(highest) + 1;
    return made;
}

/// Lists the key of each term, and its offset among the values.
template <int Rank, int Indices>
struct key_kernel {
    indexing_routes<Rank, Indices> it;
    target_keys coding;
    std::uint64_t* keys;
    std::int64_t* places;

    WEFT_DEVICE void run() const {
        if (thread_in_grid() >= it.elements) return;
        std::int64_t index[unsigned{Rank}];
        unravel<Rank>(thread_in_grid(), it.count, index);
        std::int64_t offset = it.table.offset(index);
        keys[thread_in_grid()] = it.move(index, offset) ? coding.key_of(offset) : coding.of_bad_index;
        places[thread_in_grid()] = it.dense.offset(index);
    }
};

/// Every so many sorted terms there is a mark, and a run with two marks is long. One launch gives each term of each
/// column a thread, and sums the short runs, from their first terms. Another gives each mark a thread group, and sums
/// the long runs, from their first marks.
template <class T, int Rank>
struct run_kernel {
    static constexpr unsigned shared_bytes = block_size * sizeof(bits);

    route<Rank> table;
    route<Rank> dense;
    std::int64_t count[unsigned{Rank}];  ///< of the columns
    std::int64_t columns;
    std::int64_t terms;
    target_keys coding;
    const std::uint64_t* keys;
    const std::int64_t* places;
    thread_group workers;
    int mark_spacing;
    int spacing;  ///< of the terms that have a group

    WEFT_DEVICE void run() const {
        const std::int64_t task = std::int64_t{blockIdx.x} * workers.per_block() + workers.number();
        const std::int64_t term = task / columns * spacing;
        std::int64_t index[unsigned{Rank}];
        unravel<Rank>(task % columns, count, index);
        const bool has_run = owns_run(term);
        const bool stores = has_run && workers.member() == 0;
        const std::int64_t target = table.offset(index) + (has_run ? coding.offset_of(keys[term]) : 0);
        running_total<sum, ops::sum> total{{stores ? table.template load<T>(target) : nothing}};
        if (has_run) add_terms(end_of_run(term, -1), end_of_run(term, 1), dense.offset(index), total.found.value);
        workers.combine(total);
        if (stores) table.template at<T>(target) = static_cast<T>(total.found.value);
    }

private:
    using sum = ops::sum_t<T>;

    static constexpr T nothing = static_cast<T>(-0.0);  ///< adding it changes no number

    WEFT_DEVICE bool has_key(std::int64_t term, std::uint64_t key) const {
        return term >= 0 && term < terms && keys[term] == key;
    }

    WEFT_DEVICE bool owns_run(std::int64_t term) const {
        if (term >= terms || keys[term] == coding.of_bad_index || has_key(term - spacing, keys[term])) return false;
        const std::int64_t first_mark = (term + mark_spacing - 1) / mark_spacing * mark_spacing;
        return has_key(first_mark + mark_spacing, keys[term]) == (spacing == mark_spacing);
    }

    /// The last term of a run in a direction, by a galloping search.
    WEFT_DEVICE std::int64_t end_of_run(std::int64_t term, int direction) const {
        const std::uint64_t key = keys[term];
        bool gallops = true;
        for (std::int64_t leap = 1; leap > 0; leap = gallops ? leap * 2 : leap / 2) {
            if (has_key(term + direction * leap, key)) term += direction * leap;
            else gallops = false;
        }
        return term;
    }

    WEFT_DEVICE void add_terms(std::int64_t first, std::int64_t last, std::int64_t column, sum& total) const {
        for (std::int64_t next = first + workers.member(); next <= last; next += 4 * workers.size()) {
            chunk<T, 4> values;
            WEFT_DEVICE_UNROLL(4)
            for (int k = 0; k < 4; ++k) {
                const std::int64_t term = next + k * workers.size();
                values.at[k] = term <= last ? dense.template load<T>(column + places[term]) : nothing;
            }
            WEFT_DEVICE_UNROLL(4)
            for (const T value : values.at) total = ops::add::apply(total, sum{value});
        }
    }
};

template <class T, int Rank, int Indices>
struct sorted_scatter {
    using pairs = sorted_pairs<deferred<std::uint64_t, T>, std::int64_t>;

    static std::int64_t scratch_bytes(const frame& call, const step& each) {
        if (!is_worth_sorting(call, each)) return 0;
        return pairs::scratch_bytes(elements_along(call, each, sorted_axes(*call.plan, each)));
    }

    static void launch(queue& q, const step& each, const indexing_routes<Rank, Indices>& all) {
        key_kernel<Rank, Indices> listing{.it = all, .coding = {}, .keys = nullptr, .places = nullptr};
        run_kernel<T, Rank> summing{};
        if (q.only_loads) {
            q.launch(listing, 0);
            q.launch(summing, 0);
            return pairs::load_kernels(q);
        }
        summing.columns = 1;
        for (int a = 0; a < Rank; ++a) {
            const bool is_column = (sorted_axes(*q.call->plan, each) >> (Rank - 1 - a) & 1) == 0;
            summing.count[a] = is_column ? std::exchange(listing.it.count[a], 1) : 1;
            summing.columns *= summing.count[a];
        }
        listing.it.elements = summing.terms = all.elements / summing.columns;
        listing.coding = summing.coding = keys_for(listing.it);
        pairs terms(q.scratch, summing.terms);
        listing.keys = terms.keys();
        listing.places = terms.values();
        q.launch(listing, pieces(summing.terms, block_size));
        terms.sort(q, 64 - std::countl_zero(listing.coding.of_bad_index));
        summing.table = all.table;
        summing.dense = all.dense;
        summing.keys = terms.keys();
        summing.places = terms.values();
        summing.mark_spacing = target_of(*q.call->plan).device.mark_spacing;
        summing.spacing = 1;
        q.launch(summing, pieces(all.elements, block_size));
        const int across = lesser(bits_for(summing.columns), warp_bits);
        summing.workers = {.shift = across, .width = block_bits - across};
        summing.spacing = summing.mark_spacing;
        const std::int64_t marks_but_last = (summing.terms - 1) / summing.spacing;
        q.launch(summing, pieces(marks_but_last * summing.columns, summing.workers.per_block()));
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
