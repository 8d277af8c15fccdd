#pragma once

#include <weft/schedule/tiles.hpp>
#include <weft/schedule/tree.hpp>

// Checks that the tree computes what its steps would if they ran whole, one after another.

namespace weft::detail {

class tree_verifier {
public:
    constexpr explicit tree_verifier(const schedule& plan) : plan_(plan) {}

    /// What is wrong with the tree, or an empty string.
    constexpr const char* run() {
        require(plan_.statements.data[0].end_step == plan_.steps.size, "the tree does not hold each step once");
        for (const step& each : plan_.steps)
            if (each.iterates)
                require(plan_.steps.size == 1 && is_pointwise(each),
                        "a kernel runs the iterations of more than itself");
        for (const step& each : plan_.steps)
            require(each.iterates || !does_work(each) || !is_tiled_body(plan_),
                    "a scan in tiles has no kernel to run it");
        for (int index = 0; index < plan_.statements.size; ++index) {
            const statement& each = plan_.statements.data[index];
            if (each.kind != statement_kind::kernel) check_children(index);
            if (each.kind == statement_kind::tile_loop) check_tile_loop(index);
            if (is_branch_on(each, branch_condition::cache_is_stale)) check_hoisted(each);
        }
        for (int b = plan_.ports.size; b < plan_.buffers.size; ++b)
            if (const buffer& memory = plan_.buffers.data[b]; is_folded(memory))
                require(!is_cached(memory) && plan_.statements.data[memory.level].tiles.axes == memory.fold.axes &&
                            plan_.statements.data[memory.level].kind == statement_kind::tile_loop,
                        "a folded buffer has no tile loop");
        return complaint_;
    }

private:
    /// When the kernels of a loop touch row r of a buffer: in the tile that holds row r + delay.
    struct delays {
        int loop = none;  ///< that the rest is about
        bool written = false;
        bool regular = true;
        std::int64_t least = INT64_MAX;
        std::int64_t greatest = INT64_MIN;
        std::int64_t greatest_written = INT64_MIN;
    };

    constexpr void require(bool holds, const char* otherwise) {
        if (!holds && *complaint_ == 0) complaint_ = otherwise;
    }

    constexpr void check_children(int index) {
        const statement* const all = plan_.statements.data;
        int next_step = all[index].first_step + (all[index].kind == statement_kind::loop ? 1 : 0);
        bool in_order = true;
        for (int child = all[index].first_child; child != none && in_order; child = all[child].next) {
            in_order = all[child].parent == index && all[child].first_step == next_step &&
                       (all[child].kind != statement_kind::kernel || plan_.steps.data[next_step].statement == child);
            next_step = all[child].end_step;
        }
        require(in_order && next_step == all[index].end_step, "the tree does not hold each step once");
    }

    constexpr void check_hoisted(const statement& branch) {
        for (int index = branch.first_step; index < branch.end_step; ++index) {
            const step& each = plan_.steps.data[index];
            for (int s = each.first_access; s < each.first_access + each.access_count; ++s)
                if (const access& it = plan_.accesses.data[s];
                    it.kind == access_kind::memory && it.source < plan_.ports.size)
                    require(plan_.ports.data[it.source].invariant, "a hoisted step uses a port that changes");
        }
    }

    constexpr void check_tile_loop(int index) {
        const statement& loop = plan_.statements.data[index];
        if (delays_.size == 0) delays_ = vector<delays>(plan_.buffers.size, {});
        int accesses = 0;
        for (int k = loop.first_step; k < loop.end_step; ++k) {
            const step& each = plan_.steps.data[k];
            const statement& own = statement_of(plan_, each);
            require(can_be_tiled(plan_, each, loop.tiles.axes) && own.lag >= 0 &&
                        have_same_outer_extents(plan_, each, plan_.steps.data[loop.first_step], loop.tiles.axes) &&
                        ((is_pointwise(each) && !each.scatters) || !loop.tiles.pointwise),
                    "a kernel cannot run in the tiles of its loop");
            require(each.sums_tiles == sums_rows(plan_, each) && (ignores_cuts(each) || !loop.tiles.summed),
                    "sums over rows depend on the tiles");
            require(!loop.tiles.independent || (own.lag == 0 && !own.bound), "independent tiles depend on each other");
            // A kernel's own accesses need no order among them, so all are compared before any is noted.
            for (int s = 0; s < each.access_count; ++s) check_order(index, each, s);
            for (int s = 0; s < each.access_count; ++s) note_access(index, each, s);
            accesses += each.access_count;
        }
        require(loop.end_step - loop.first_step <= max_tile_kernels && accesses <= max_tile_accesses,
                "a tile loop is too large for its executor");
    }

    constexpr std::int64_t delay_of(int loop, const step& each, int s) const {
        const std::int64_t offset = row_offset_of(plan_, each, s, plan_.statements.data[loop].tiles.axes);
        return offset == irregular ? irregular : statement_of(plan_, each).lag - offset;
    }

    /// No kernel reaches a row before an earlier kernel has, if either writes it.
    constexpr void check_order(int loop, const step& each, int s) {
        const access& it = plan_.accesses.data[each.first_access + s];
        if (it.kind != access_kind::memory) return;
        const delays& earlier = delays_.data[it.source];
        if (earlier.loop != loop || (it.mode == no_mode && !earlier.written)) return;
        const std::int64_t delay = delay_of(loop, each, s);
        require(earlier.regular && delay != irregular &&
                    delay >= (it.mode == no_mode ? earlier.greatest_written : earlier.greatest),
                "a kernel overtakes an earlier one in its tile loop");
    }

    constexpr void note_access(int index, const step& each, int s) {
        const access& it = plan_.accesses.data[each.first_access + s];
        if (it.kind != access_kind::memory) return;
        delays& all = delays_.data[it.source];
        if (all.loop != index) all = {.loop = index};
        const std::int64_t delay = delay_of(index, each, s);
        all.written = all.written || it.mode != no_mode;
        all.regular = all.regular && delay != irregular;
        if (all.regular) {
            all.least = lesser(all.least, delay);
            all.greatest = greater_of(all.greatest, delay);
            if (it.mode != no_mode) all.greatest_written = greater_of(all.greatest_written, delay);
        }
        const statement& loop = plan_.statements.data[index];
        const buffer& memory = plan_.buffers.data[it.source];
        require(it.source < plan_.ports.size ||
                    (memory.first_step <= loop.first_step && memory.last_step >= loop.end_step - 1),
                "a buffer does not outlive its tile loop");
        require(!is_folded(memory) || (all.regular && all.greatest - all.least <= memory.fold.overlap),
                "a folded buffer loses a row");
        require(!loop.tiles.independent || !all.written || (all.regular && all.least == all.greatest),
                "independent tiles depend on each other");
    }

    const schedule& plan_;
    vector<delays> delays_;  ///< for each buffer
    const char* complaint_ = "";
};

}  // namespace weft::detail
