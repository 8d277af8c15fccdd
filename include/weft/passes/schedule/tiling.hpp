#pragma once

#include <weft/ir/geometry.hpp>
#include <weft/passes/schedule/tile_search.hpp>
#include <weft/schedule/tree.hpp>

// Puts kernels that use the same rows into one tile loop, so that the rows stay in the cache between them. A kernel
// that reads ahead of its own row lags behind the kernel that it reads from (time skewing). A temporary that only the
// loop uses is folded to the rows in flight: contracted to one tile, or circular. In Halide's terms these are
// compute_at, the sliding window, and storage folding.

namespace weft::detail {

class tiler {
public:
    constexpr tiler(schedule& plan, const tuning& how)
        : plan_(plan),
          how_(how),
          may_skew_(tile_search::may_skew(plan, how)),
          search_(plan, how),
          inside_(plan),
          accesses_(plan.buffers.size, 0) {
        for (int s = 0; s < plan.accesses.size; ++s)
            if (plan.accesses.data[s].kind == access_kind::memory) ++accesses_.data[plan.accesses.data[s].source];
    }

    /// Whether a step has rows that a later one could gain from.
    static constexpr bool may_lead(const schedule& plan, const step& each) {
        for (int s = each.first_access; s < each.first_access + each.access_count; ++s)
            if (const access& it = plan.accesses.data[s];
                it.kind == access_kind::memory && is_worth_tiling(plan, plan.buffers.data[it.source], {}))
                return !is_hoisted(plan, each);
        return false;
    }

    constexpr void run(int first) {
        while (first < plan_.steps.size) {
            if (!may_lead(plan_, plan_.steps.data[first])) {
                ++first;
                continue;
            }
            const tile_choice choice = search_.choose_from(first);
            first = choice.positions.size > 0 ? form_loop(first, choice) : first + 1;
        }
    }

private:
    /// Returns the first step after the loop.
    constexpr int form_loop(int first, const tile_choice& choice) {
        if (plan_.steps.capacity == 0) plan_.steps.own();
        if (plan_.buffers.capacity == 0) plan_.buffers.own();
        if (plan_.statements.capacity == 0) plan_.statements.own();
        vector<step> steps;
        for (int k = 0; k < choice.positions.size; ++k) steps.push(plan_.steps.data[first + k]);
        statement loop{.kind = statement_kind::tile_loop, .parent = 0, .tiles = choice.tiles};
        loop.first_step = put_back(steps, choice, position::side::before, first);
        loop.end_step = put_back(steps, choice, position::side::inside, loop.first_step);
        put_back(steps, choice, position::side::after, loop.end_step);
        for (int index = loop.first_step; index < loop.end_step; ++index)
            if (sums_rows(plan_, plan_.steps.data[index])) keep_sums(index);
        classify(loop);
        for (const int b : inside_.buffers()) loop.tiles.chained += choice.is_chain && b >= plan_.ports.size ? 1 : 0;
        const int level = wrap(plan_, loop);
        for (const int b : inside_.buffers()) choose_storage(b, level);
        return loop.end_step;
    }

    /// Puts the steps of one side into the plan from `next` on, and returns where they end.
    constexpr int put_back(const vector<step>& steps, const tile_choice& choice, position::side side, int next) {
        for (int k = 0; k < steps.size; ++k) {
            if (choice.positions.data[k].is != side) continue;
            step& moved = plan_.steps.data[next];
            const int leaf = moved.statement;
            moved = steps.data[k];
            moved.statement = leaf;
            plan_.statements.data[leaf].lag = choice.positions.data[k].lag;
            if (moved.working_memory != none) plan_.buffers.data[moved.working_memory].owner = next;
            ++next;
        }
        return next;
    }

    /// Gives a product room for its totals, and for the sums of one block of its terms.
    constexpr void keep_sums(int index) {
        step& each = plan_.steps.data[index];
        const int size = geometry(plan_).add_shape({.rank = 2, .extent = {2, plan_.shapes.data[each.shape].extent[0]}});
        each.sums_tiles = true;
        each.working_memory = plan_.buffers.push({.type = element_type::f64,
                                                  .shape = size,
                                                  .value = plan_.accesses.data[each.first_access].node,
                                                  .kind = buffer_kind::working_memory,
                                                  .owner = index});
    }

    /// Finds what the executor has to know of a loop and of its kernels.
    constexpr void classify(statement& loop) {
        tile_space& tiles = loop.tiles;
        tiles.pointwise = true;
        tiles.on_device = how_.for_device;
        inside_.clear();
        for (int index = loop.first_step; index < loop.end_step; ++index) {
            const step& each = plan_.steps.data[index];
            inside_.add(each, tiles.axes, statement_of(plan_, each).lag);
            tiles.skewed = tiles.skewed || statement_of(plan_, each).lag > 0;
            tiles.summed = tiles.summed || each.sums_tiles;
            tiles.bordered = tiles.bordered || each.has_border;
            tiles.pointwise = tiles.pointwise && is_pointwise(each) && !each.scatters;
        }
        tiles.independent = !tiles.skewed && !inside_.cross_tiles();
        for (int index = loop.first_step; index < loop.end_step && tiles.skewed && tiles.axes == 1; ++index) {
            const step& each = plan_.steps.data[index];
            plan_.statements.data[each.statement].bound = can_be_bound(plan_, each);
        }
    }

    /// Folds a temporary that only the loop uses, and leaves any other buffer whole.
    constexpr void choose_storage(int b, int level) {
        const buffer_use& use = inside_.use_of(b);
        const tile_space& tiles = plan_.statements.data[level].tiles;
        if (b < plan_.ports.size || use.accesses < accesses_.data[b] || !use.is_regular) return;
        if (use.overlap() > 0 ? !may_skew_ || use.overlap() > target_of(plan_).tiling.most_lag
                              : !how_.has(gain::slices))
            return;
        // Threads must not change where a kernel is cut, so their tiles must not straddle the end of a buffer.
        if ((tiles.independent || tiles.on_device) && use.least_delay != 0) return;
        plan_.statements.data[level].tiles.folded = true;
        plan_.buffers.data[b].level = level;
        plan_.buffers.data[b].fold = {.axes = tiles.axes, .overlap = static_cast<int>(use.overlap())};
    }

    schedule& plan_;
    const tuning& how_;
    bool may_skew_;
    tile_search search_;
    dependences inside_;    ///< of the loop that is being formed
    vector<int> accesses_;  ///< how many each buffer has in the whole plan
};

/// `gain::bands` lets it tile for shared reads, `gain::slices` contract, `gain::wavefronts` skew, and `gain::chains`
/// pass temporaries on. A device has only the second, since its launches cost more than the others would save.
constexpr void tile_kernels(schedule& plan, tuning how) {
    for (const gain each : {gain::bands, gain::wavefronts, gain::chains})
        if (how.for_device) how.gains_off |= static_cast<unsigned>(each);
    for (int first = 0; first < plan.steps.size; ++first)
        if (tiler::may_lead(plan, plan.steps.data[first])) return tiler(plan, how).run(first);
}

}  // namespace weft::detail
