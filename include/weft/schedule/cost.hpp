#pragma once

#include <weft/schedule/sizes.hpp>
#include <weft/schedule/strides.hpp>
#include <weft/schedule/tiles.hpp>

// The cost model: what a tile loop gains, how large its tiles are, and how much work a kernel is. All its numbers come
// from the plan's target. The planner takes an extent that only a call knows to be large.

namespace weft::detail {

/// Whether a tensor's axes from `first_axis` on can hold `count` elements.
constexpr bool may_hold(const shape& s, std::int64_t count, int first_axis = 0) {
    for (int a = first_axis; a < s.rank; ++a)
        if (!is_constant(s.extent[a])) return true;
    return bytes_of(s, element_type::u8, nullptr, first_axis) >= count;
}

/// Whether a step multiplies a batch of matrices by other matrices. A product by weights does not: all its batch shares
/// one packed operand.
constexpr bool is_batched_product(const schedule& plan, const step& each) {
    const int batch_axes = plan.shapes.data[each.shape].rank - 2;
    return is_matrix_product(each) && batch_axes > 0 && each.working_memory == none &&
           !repeats_along(plan, plan.accesses.data[each.first_access + 1].view, batch_axes);
}

/// The tiles that suit a kernel best: whole matrices of a batched product if they are large, and else rows.
constexpr tile_space preferred_tiles(const schedule& plan, const step& each) {
    const shape& domain = plan.shapes.data[each.shape];
    if (is_batched_product(plan, each) &&
        may_hold(domain, target_of(plan).tiling.least_matrix_elements, domain.rank - 2))
        return {.axes = domain.rank - 2, .by_matrices = true};
    return {};
}

/// Whether a phase copies the bytes of its first access to its second. Loading a `bool` makes it 0 or 1.
WEFT_INLINE constexpr bool is_plain_copy(const schedule& plan, const phase& loop) {
    const access* const it = plan.accesses.data + loop.first_access;
    return plan.bodies.data[loop.body].count == 2 && loop.access_count == 2 && it[0].kind == access_kind::memory &&
           it[0].type != element_type::boolean && it[1].mode == write_mode;
}

/// Whether a tile loop can call a kernel's body on rows where they lie. Only then is a tile of a few rows cheap.
constexpr bool can_be_bound(const schedule& plan, const step& each) {
    const shape& domain = plan.shapes.data[each.shape];
    if (!is_pointwise(each) || each.phase_count != 1 || each.has_border || domain.rank < 2 || domain.rank > 3)
        return false;
    if (skips_interior(each) && !is_plain_copy(plan, plan.phases.data[each.first_phase])) return false;
    const term columns = domain.extent[each.inner];
    return (each.inner == 0 || each.inner == domain.rank - 1) &&
           (!is_constant(columns) || columns >= target_of(plan).tiling.least_row_elements) &&
           needs_no_strips(plan, plan.phases.data[each.first_phase]);
}

/// Whether a kernel that can be tiled is about as fast in these tiles as it is whole.
constexpr bool suits_tiles(const schedule& plan, const step& each, const tile_space& tiles) {
    if (tiles.by_matrices && each.kind != step_kind::loop && !is_batched_product(plan, each)) return false;
    if (skips_interior(each) && !can_be_bound(plan, each)) return false;
    // A tile across a buffer's layout would use only a part of each cache line.
    const bool by_columns = runs_by_columns(plan, each);
    for (int s = each.first_access; s < each.first_access + each.access_count; ++s) {
        if (plan.accesses.data[s].kind != access_kind::memory) continue;
        const buffer& memory = plan.buffers.data[plan.accesses.data[s].source];
        if (plan.shapes.data[memory.shape].rank > 1 && memory.col_major != by_columns) return false;
    }
    return true;
}

/// Whether a buffer has rows, and may leave the cache between two kernels that each run whole.
constexpr bool is_worth_tiling(const schedule& plan, const buffer& memory, const tile_space& tiles) {
    const shape& s = plan.shapes.data[memory.shape];
    const bool takes_vectors = !tiles.by_matrices && plan.nodes.size <= target_of(plan).tiling.chained_vector_nodes;
    return s.rank >= tiles.axes + (takes_vectors ? 0 : 1) &&
           may_hold(s, target_of(plan).tiling.least_buffer_bytes / size_of(memory.type));
}

/// How a kernel of a tile loop goes through the rows of a buffer.
struct row_sweep {
    const step* kernel = nullptr;
    bool writes = false;
    std::int64_t offset = 0;
    bool is_input = false;  ///< the loop's first kernel reads these rows, and none has written them
};

/// What a kernel gains from finding rows in the cache that an earlier one has left there.
enum class reuse : unsigned char {
    negligible,
    shared_read,  ///< both read the same rows, which so come from memory once
    boundary,     ///< the earlier one has only copied their ends
    passed_on,    ///< the rows go from one kernel to the next, and need never reach memory
};

/// Whether a kernel is as fast and as accurate in the short tiles of a chain. A product is bound by its arithmetic, and
/// a scatter of `float` into a large table would round its sums after each tile.
constexpr bool may_chain(const schedule& plan, const step& each) {
    return each.kind != step_kind::product &&
           (each.kind != step_kind::scatter || plan.accesses.data[each.first_access].type != element_type::f32);
}

/// Rows that pass to or from a product of matrices count for nothing, since that is bound by its arithmetic. A product
/// with a vector is bound by memory. Otherwise a shared read counts only for the loop's inputs: else each residual
/// layer would draw in the next, with all their temporaries alive.
constexpr reuse reuse_of(const schedule& plan, const buffer& memory, const tile_space& tiles, const row_sweep& earlier,
                         const row_sweep& later) {
    if (tiles.by_matrices && earlier.writes && !later.writes) return reuse::passed_on;
    if (skips_interior(*earlier.kernel)) return can_be_bound(plan, *later.kernel) ? reuse::boundary : reuse::negligible;
    const term rows = plan.shapes.data[memory.shape].extent[row_axis_of(plan, memory, tiles.axes)];
    const bool is_matrix = plan.shapes.data[memory.shape].rank > tiles.axes;
    if (is_matrix && (earlier.is_input || is_vector_product(*later.kernel)) && !later.writes && earlier.offset == 0 &&
        later.offset == 0 && (!is_constant(rows) || rows > target_of(plan).tiling.wide_product_rows))
        return reuse::shared_read;
    return can_be_bound(plan, *earlier.kernel) && can_be_bound(plan, *later.kernel) ? reuse::passed_on
                                                                                    : reuse::negligible;
}

/// The bytes of a tile in the widest buffer of its loop. Threads and the instruction set have a say only where that
/// changes no bit.
WEFT_INLINE constexpr std::int64_t tile_bytes_of(const schedule& plan, const tile_space& tiles, int threads,
                                                 int vector_bytes = 0) {
    const tiling_tuning& sizes = target_of(plan).tiling;
    if (tiles.on_device) return target_of(plan).device.tile_bytes;
    // A kernel with borders starts anew for each cell.
    if (is_chain(tiles))
        return greater_of(sizes.short_tile_bytes / (tiles.bordered ? 1 : tiles.chained), sizes.least_tile_bytes);
    const bool is_wavefront = tiles.skewed && tiles.pointwise;
    if (threads > 1 && (is_wavefront || tiles.summed)) {
        const std::int64_t part = tiles.summed ? sizes.summed_thread_bytes : sizes.thread_tile_bytes;
        return saturated_product(greater_of(part, greater_of(sizes.tile_bytes, sizes.short_tile_bytes)), threads);
    }
    if (!is_wavefront || !tiles.folded) return tiles.by_matrices ? sizes.short_tile_bytes : sizes.tile_bytes;
    return vector_bytes >= 64 && !tiles.bordered ? lesser(sizes.wide_vector_tile_bytes, sizes.short_tile_bytes)
                                                 : sizes.short_tile_bytes;
}

/// The fewest rows for which the products of a tile loop repay reading their right operands, its scans and calls fill
/// their vectors, and its stencils on matrices take rows in pairs.
WEFT_PER_ISA constexpr std::int64_t least_height_of(const schedule& plan, const statement& loop,
                                                    const std::int64_t* values) {
    const tiling_tuning& sizes = target_of(plan).tiling;
    std::int64_t rows = 1;
    if (loop.tiles.by_matrices) return rows;
    if (loop.tiles.pointwise)
        return loop.tiles.skewed && plan.shapes.data[plan.steps.data[loop.first_step].shape].rank == 2 ? 2 : rows;
    for (int index = loop.first_step; index < loop.end_step; ++index) {
        const shape& result = plan.shapes.data[plan.steps.data[index].shape];
        if (is_pointwise_scan(plan, plan.steps.data[index]) && result.rank == loop.tiles.axes)
            rows = greater_of(rows, sizes.scanned_rows);
        if (const int axes = tiled_axes_of_call(plan.steps.data[index]); axes > 0) {
            std::int64_t items = 1;
            for (int a = loop.tiles.axes; a < axes; ++a)
                items = saturated_product(items, value_of(result.extent[a], values));
            rows = greater_of(rows, sizes.called_items / greater_of<std::int64_t>(items, 1));
        }
        if (plan.steps.data[index].kind != step_kind::product) continue;
        if (is_vector_product(plan.steps.data[index])) {
            rows = greater_of(rows, sizes.vector_product_rows);
            continue;
        }
        const bool is_wide = value_of(result.extent[result.rank - 1], values) > sizes.narrow_columns;
        rows = greater_of(
            rows, is_wide ? greater_of(sizes.wide_product_rows, sizes.narrow_product_rows) : sizes.narrow_product_rows);
    }
    return rows;
}

/// The rows that fit the bytes of a tile, which may be none.
WEFT_PER_ISA constexpr std::int64_t fitting_rows(const schedule& plan, const statement& loop,
                                                 const std::int64_t* values, int threads, int vector_bytes) {
    std::int64_t widest_row = 1;
    std::int64_t widest_temporary = 1;
    for (int index = loop.first_step; index < loop.end_step; ++index) {
        const step& each = plan.steps.data[index];
        for (int s = 0; s < each.access_count; ++s) {
            if (row_offset_of(plan, each, s, loop.tiles.axes) == irregular) continue;
            const buffer& memory = plan.buffers.data[plan.accesses.data[each.first_access + s].source];
            const std::int64_t bytes = row_bytes_of(plan, memory, loop.tiles.axes, values);
            widest_row = greater_of(widest_row, bytes);
            if (is_folded(memory)) widest_temporary = greater_of(widest_temporary, bytes);
        }
    }
    // What a chain reads from elsewhere only has to stay in L2 from its first kernel to its last.
    const std::int64_t room = tile_bytes_of(plan, loop.tiles, threads, vector_bytes);
    if (!is_chain(loop.tiles)) return room / widest_row;
    return lesser(room / widest_temporary, greater_of(room, target_of(plan).tiling.tile_bytes) / widest_row);
}

/// A loop that is tiled along several axes keeps to the first in a call whose slabs are small.
WEFT_PER_ISA constexpr statement tiled_for_call(const schedule& plan, const statement& loop,
                                                const std::int64_t* values) {
    if (loop.tiles.axes == 1 || loop.tiles.skewed || (loop.tiles.by_matrices && !loop.tiles.on_device)) return loop;
    statement coarse = loop;
    coarse.tiles.axes = 1;
    return fitting_rows(plan, coarse, values, 1, 0) > 0 ? coarse : loop;
}

/// The rows of a tile. Where it can be, that is a multiple of the lanes of any vector, or else of the two rows that a
/// stencil takes together.
WEFT_PER_ISA constexpr std::int64_t tile_height(const schedule& plan, const statement& loop, const std::int64_t* values,
                                                int threads, int vector_bytes) {
    const std::int64_t rows =
        greater_of(fitting_rows(plan, loop, values, threads, vector_bytes), least_height_of(plan, loop, values));
    return rows >= 16 ? rows / 16 * 16 : rows >= 2 ? rows / 2 * 2 : rows;
}

/// The pitch that keeps long rows alike in a cache line, and five lines apart in the sets of L1.
WEFT_INLINE constexpr std::int64_t padded_row(const schedule& plan, std::int64_t bytes) {
    constexpr std::int64_t distance = 5 * workspace_alignment;
    const std::int64_t critical = target_of(plan).tiling.critical_stride;
    const std::int64_t lines = round_up(bytes, workspace_alignment);
    return bytes < critical ? bytes : lines % critical < distance ? lines + distance : lines;
}

/// Whether a phase could gain from non-temporal stores: it fills a whole result, which it does not also read.
WEFT_INLINE constexpr bool could_stream(const schedule& plan, const step& each, const phase& loop) {
    const access& last = plan.accesses.data[loop.first_access + loop.access_count - 1];
    return each.kind == step_kind::loop && !loop.per_result && last.kind == access_kind::memory &&
           last.mode == write_mode;
}

/// The rough number of simple operations that a phase does for each element.
WEFT_INLINE constexpr std::int64_t work_per_element(const schedule& plan, const phase& loop) {
    return greater_of(plan.bodies.data[loop.body].cost, 1);
}

}  // namespace weft::detail
