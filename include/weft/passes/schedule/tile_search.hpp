#pragma once

#include <weft/passes/schedule/dependences.hpp>
#include <weft/schedule/cost.hpp>
#include <weft/target/tuning.hpp>

// Grows a tile loop from its first kernel. Each later step joins it if that is legal and suits the step, and else moves
// before the loop or after it. The loop ends with the last kernel that gains from it.

namespace weft::detail {

/// Where a step goes when a tile loop is formed around it.
struct position {
    enum class side : unsigned char { before, inside, after };

    side is = side::inside;
    int lag = 0;

    constexpr bool operator==(const position&) const = default;
};

/// A tile loop, with a position for each step from its first kernel to its last. It has none if no loop pays.
struct tile_choice {
    tile_space tiles{};
    vector<position> positions{};
    bool is_chain = false;  ///< its kernels pass temporaries on, and none is a product
};

class tile_search {
public:
    constexpr tile_search(const schedule& plan, const tuning& how)
        : plan_(plan),
          how_(how),
          limits_(target_of(plan).tiling),
          most_lag_(may_skew(plan, how) ? limits_.most_lag : 0),
          inside_(plan),
          after_(plan),
          cached_(plan.buffers.size, {}) {}

    /// A skewed loop could not work on its interior while an asynchronous call brings the margins.
    static constexpr bool may_skew(const schedule& plan, const tuning& how) {
        return how.has(gain::wavefronts) && !has_asynchronous_calls(plan);
    }

    /// One row of a chain may be too large for the cache, so it is cut along a second axis if all its kernels can be.
    constexpr tile_choice choose_from(int first) {
        const step& leader = plan_.steps.data[first];
        tile_choice choice = grow_from(first, tiles_for(leader));
        const shape& domain = plan_.shapes.data[leader.shape];
        if (!choice.is_chain || choice.tiles.by_matrices || domain.rank < 2 ||
            !may_hold(domain, limits_.least_tile_bytes / 4, 1))
            return choice;
        for (const position& each : choice.positions)
            if (each.lag > 0) return choice;
        const tile_choice finer = grow_from(first, {.axes = 2});
        bool is_same = finer.is_chain && finer.positions.size == choice.positions.size;
        for (int k = 0; is_same && k < finer.positions.size; ++k) is_same = finer.positions[k] == choice.positions[k];
        if (is_same) choice.tiles = finer.tiles;
        return choice;
    }

private:
    /// A search that finds nothing ends after `lookahead` steps, so all searches together take linear time.
    constexpr tile_choice grow_from(int first, const tile_space& tiles) {
        start(first, tiles);
        tile_choice choice{.tiles = tiles_};
        if (!is_reused_soon(first)) return choice;
        int kept = 0;
        for (int index = first; index < plan_.steps.size && index - first - greater_of(kept, 1) < limits_.lookahead;
             ++index) {
            const step& each = plan_.steps.data[index];
            if (ends_search(each)) break;
            const position where = position_of(each);
            if (index == first && where.is != position::side::inside) break;
            choice.positions.push(where);
            if (where.is == position::side::after) after_.add(each);
            if (where.is != position::side::inside || !admit(each, where.lag)) continue;
            kept = choice.positions.size;
            choice.is_chain = chains_ && may_chain_;
        }
        choice.positions.size = kept;
        return choice;
    }

    /// Rows that a kernel of the loop leaves in the cache.
    struct cached_rows {
        int search = none;  ///< that the rest is about
        row_sweep last{};
    };

    constexpr tile_space tiles_for(const step& each) const {
        return how_.has(gain::slices) ? preferred_tiles(plan_, each) : tile_space{};
    }

    constexpr void start(int first, const tile_space& tiles) {
        ++search_;
        first_ = first;
        tiles_ = tiles;
        inside_.clear();
        after_.clear();
        kernels_ = accesses_ = last_lag_ = 0;
        pays_ = chains_ = sums_ = minds_cuts_ = false;
        may_chain_ = how_.has(gain::chains) && may_chain(plan_, plan_.steps.data[first]);
        leave_rows(plan_.steps.data[first]);
    }

    /// Whether a nearby step would gain from the rows of the first kernel. Without one no loop pays, which this finds
    /// out at a fraction of the cost of a search.
    constexpr bool is_reused_soon(int first) {
        const auto end =
            static_cast<int>(lesser<std::int64_t>(plan_.steps.size, first + std::int64_t{1} + limits_.lookahead));
        for (int index = first + 1; index < end; ++index)
            if (gains(plan_.steps.data[index])) return true;
        return is_own_chain(plan_.steps.data[first]);
    }

    constexpr bool ends_search(const step& each) const {
        if ((each.kind == step_kind::call && !is_pointwise_scan(plan_, each) && tiled_axes_of_call(each) == 0) ||
            kernels_ >= lesser(limits_.most_kernels, max_tile_kernels) ||
            accesses_ + each.access_count > max_tile_accesses)
            return true;
        // This kernel gains more from a loop of its own.
        if (!tiles_.by_matrices && tiles_for(each).by_matrices) return true;
        // A loop's temporaries all live at once, which would undo what `recompute` saves.
        return kernels_ > 0 && leading_node(plan_, each).epoch != 0 && !can_be_bound(plan_, each);
    }

    constexpr position position_of(const step& each) const {
        if (after_.hold_up(each)) return {.is = position::side::after};
        // Such an input is stored whole anyway. In the loop of its other readers, the results may not have to be.
        if (after_.share_input(each, inside_) && starts_chain(each)) return {.is = position::side::after};
        const bool waits = inside_.hold_up(each);
        // A kernel that has nothing to do with the loop could only bar later ones, unless it starts another stencil.
        const bool belongs =
            kernels_ == 0 || waits || gains(each) || (last_lag_ > 0 && can_be_bound(plan_, each)) || starts_chain(each);
        // A chain ends ahead of a kernel that it does not suit, unless that has a reason of its own.
        const bool breaks_chain = chains_ && !pays_ && !may_chain(plan_, each) && !reuses_rows(each);
        // Threads share the kernels of a loop with sums, in tiles that grow with their number.
        const bool mars_sums = (sums_ || sums_rows(plan_, each)) && (minds_cuts_ || !ignores_cuts(each));
        const bool has_driver =
            !how_.for_device || (!each.has_border && !runs_by_columns(plan_, each) && tiled_axes_of_call(each) == 0);
        if (belongs && has_driver && !breaks_chain && !mars_sums && can_be_tiled(plan_, each, tiles_.axes) &&
            suits_tiles(plan_, each, tiles_) &&
            have_same_outer_extents(plan_, each, plan_.steps.data[first_], tiles_.axes)) {
            const std::int64_t lag = inside_.least_lag(each, tiles_.axes);
            // A copy of a boundary keeps pace with the kernel before it. Running ahead would lengthen its buffer.
            if (lag != irregular && lag <= (pays_ || plan_.shapes[each.shape].rank > 1 ? most_lag_ : 0))
                return {.lag = greater_of(static_cast<int>(lag), skips_interior(each) ? last_lag_ : 0)};
        }
        return {.is = waits ? position::side::after : position::side::before};
    }

    constexpr row_sweep sweep_of(const step& each, int s) const {
        return {.kernel = &each,
                .writes = plan_.accesses.data[each.first_access + s].mode != no_mode,
                .offset = row_offset_of(plan_, each, s, tiles_.axes)};
    }

    template <class Test>
    constexpr bool any_reuse(const step& each, const Test& counts) const {
        for (int s = 0; s < each.access_count; ++s) {
            const access& it = plan_.accesses.data[each.first_access + s];
            if (it.kind != access_kind::memory || cached_.data[it.source].search != search_) continue;
            const row_sweep later = sweep_of(each, s);
            if (later.offset != irregular &&
                counts(reuse_of(plan_, plan_.buffers.data[it.source], tiles_, cached_.data[it.source].last, later)))
                return true;
        }
        return false;
    }

    constexpr bool reuses_rows(const step& each) const {
        return any_reuse(each, [](reuse kind) { return kind != reuse::negligible; });
    }

    /// Whether a kernel has some access to the rows of a large temporary that passes a test.
    template <class Test>
    constexpr bool may_chain_by(const step& each, const Test& counts) const {
        for (int s = 0; s < each.access_count && may_chain_ && may_chain(plan_, each); ++s)
            if (const access& it = plan_.accesses.data[each.first_access + s];
                it.kind == access_kind::memory && it.source >= plan_.ports.size && counts(it.source, sweep_of(each, s)))
                return true;
        return false;
    }

    constexpr bool continues_chain(const step& each) const {
        return may_chain_by(each, [&](int b, const row_sweep& own) {
            const cached_rows& rows = cached_.data[b];
            return rows.search == search_ && !rows.last.is_input && own.offset == rows.last.offset;
        });
    }

    /// Moved ahead of the loop, such a kernel would have to store all its rows.
    constexpr bool starts_chain(const step& each) const {
        return may_chain_by(each, [&](int b, const row_sweep& own) {
            return own.writes && own.offset != irregular && is_worth_tiling(plan_, plan_.buffers.data[b], tiles_);
        });
    }

    /// A loop passes its carries on from one iteration to the next.
    constexpr bool is_own_chain(const step& each) const {
        return is_pointwise_scan(plan_, each) && plan_.regions.data[each.region].condition != none &&
               starts_chain(each);
    }

    /// Whether a kernel finds rows in the cache that the loop leaves there.
    constexpr bool gains(const step& each) const { return reuses_rows(each) || continues_chain(each); }

    /// Adds a kernel to the loop. Returns whether the loop pays, and this kernel gains from it.
    constexpr bool admit(const step& each, int lag) {
        const bool gained = (kernels_ > 0 && gains(each)) || is_own_chain(each);
        pays_ = pays_ || (gained && any_reuse(each, [&](reuse kind) { return justifies_loop(kind, each, lag); }));
        chains_ = chains_ || (gained && continues_chain(each)) || is_own_chain(each);
        may_chain_ = may_chain_ && may_chain(plan_, each);
        const bool is_worth_it = pays_ || (chains_ && may_chain_);
        // Until the loop pays, only reuse that leads back to its first kernel counts. Other reuse gets a later loop.
        if (gained || is_worth_it || starts_chain(each)) leave_rows(each);
        inside_.add(each, tiles_.axes, lag);
        sums_ = sums_ || sums_rows(plan_, each);
        minds_cuts_ = minds_cuts_ || !ignores_cuts(each);
        ++kernels_;
        accesses_ += each.access_count;
        last_lag_ = lag;
        return gained && is_worth_it;
    }

    /// Passing rows on is a reason for a loop where fusion cannot do it: across a lag, or into a product.
    constexpr bool justifies_loop(reuse kind, const step& reader, int lag) const {
        switch (kind) {
        case reuse::negligible:
        case reuse::boundary: return false;
        case reuse::shared_read: return how_.has(gain::bands);
        case reuse::passed_on: return lag > 0 || reader.kind == step_kind::product;
        }
        return false;
    }

    constexpr void leave_rows(const step& each) {
        for (int s = 0; s < each.access_count; ++s) {
            row_sweep sweep = sweep_of(each, s);
            const int b = plan_.accesses.data[each.first_access + s].source;
            if (sweep.offset == irregular || !is_worth_tiling(plan_, plan_.buffers.data[b], tiles_)) continue;
            cached_rows& rows = cached_.data[b];
            sweep.is_input = !sweep.writes && (rows.search == search_ ? rows.last.is_input : kernels_ == 0);
            rows = {.search = search_, .last = sweep};
        }
    }

    const schedule& plan_;
    const tuning& how_;
    const tiling_tuning& limits_;
    int most_lag_;

    // The loop that is being grown.
    int search_ = 0;  ///< its number
    int first_ = none;
    tile_space tiles_{};
    dependences inside_;
    dependences after_;
    vector<cached_rows> cached_;  ///< for each buffer
    int kernels_ = 0;
    int accesses_ = 0;
    int last_lag_ = 0;
    bool pays_ = false;        ///< even without a chain
    bool chains_ = false;      ///< some kernel passes a temporary to another
    bool sums_ = false;        ///< some product sums over the rows
    bool minds_cuts_ = false;  ///< the bits of some kernel depend on the tiles
    bool may_chain_ = false;   ///< all its kernels suit a chain
};

}  // namespace weft::detail
