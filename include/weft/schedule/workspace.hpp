#pragma once

#include <weft/schedule/schedule.hpp>

// The layout of the workspace for given extents. Lifetimes and the stacking order are fixed by the plan, and only the
// offsets wait for the call. No offset falls when an extent grows, which is what `reserve` relies on.

namespace weft::detail {

inline constexpr std::int64_t workspace_alignment = 64;

/// Sizes saturate here, so that sums of them cannot overflow. No machine has that much memory.
inline constexpr std::int64_t too_many_bytes = std::int64_t{1} << 60;

WEFT_INLINE constexpr std::int64_t round_up(std::int64_t value, std::int64_t unit) {
    return (value + unit - 1) / unit * unit;
}

WEFT_PER_ISA constexpr std::int64_t bytes_of(const shape& s, element_type type, const std::int64_t* values,
                                             int first_axis = 0) {
    std::int64_t bytes = size_of(type);
    for (int a = first_axis; a < s.rank; ++a) {
        const std::int64_t count = value_of(s.extent[a], values);
        if (count <= 0) return 0;
        if (!checked_product(bytes, count, bytes) || bytes > too_many_bytes) bytes = too_many_bytes;
    }
    return bytes;
}

/// The rows that a wavefront takes at a time have about this size: little of the cache, or enough work for the threads.
WEFT_INLINE constexpr std::int64_t turn_bytes(int threads) { return threads > 1 ? std::int64_t{threads} << 19 : 65536; }

/// Whether a scatter keeps a sum for each element of its table. Else it keeps one for each of its terms, which it
/// numbers in 32 bits. The sizes are in bytes of `double`.
WEFT_INLINE constexpr bool sums_by_table(std::int64_t table, std::int64_t terms) {
    return table <= terms || terms / 8 > UINT32_MAX;
}

/// What a temporary takes of the workspace. Each thread has a slice of its own.
WEFT_PER_ISA constexpr std::int64_t bytes_of(const schedule& plan, const buffer& memory, const std::int64_t* values,
                                             int threads = 1) {
    const shape& s = plan.shapes.data[memory.shape];
    const std::int64_t bytes = bytes_of(s, memory.type, values, memory.sliced);
    if (memory.terms != none) {
        const std::int64_t terms = bytes_of(plan.shapes.data[memory.terms], memory.type, values);
        return terms / 8 <= few_scattered_terms ? 0 : sums_by_table(bytes, terms) ? bytes : terms;
    }
    if (memory.sliced > 0) return round_up(lesser(bytes, too_many_bytes / threads), workspace_alignment) * threads;
    if (memory.ring == 0 || bytes == 0 || bytes == too_many_bytes) return bytes;
    const std::int64_t rows = value_of(s.extent[memory.col_major ? s.rank - 1 : 0], values);
    return lesser(bytes, bytes / rows * lesser<std::int64_t>(memory.ring, rows) + turn_bytes(threads));
}

/// The memory in which a product packs a block of its right operand, and keeps the partial sums of a block of results.
struct product_scratch {
    std::int64_t panel_bytes;
    std::int64_t sums_bytes;
};

WEFT_PER_ISA constexpr product_scratch scratch_of(const schedule& plan, const step& product,
                                                  const std::int64_t* values) {
    if (product.kind != step_kind::product || (product.attribute & has_rows) == 0 ||
        (product.attribute & has_columns) == 0)
        return {0, 0};
    const shape& result = plan.shapes.data[product.shape];
    const std::int64_t size = size_of(plan.accesses.data[product.first_access].type);
    const std::int64_t rows = value_of(result.extent[2 * result.rank - 3 - product.inner], values);
    const std::int64_t columns =
        round_up(lesser(value_of(result.extent[product.inner], values), block_columns), panel_unit);
    const std::int64_t depth = value_of(product.depth, values);
    return {lesser(depth, block_depth_bytes / size) * columns * size,
            depth > block_depth_bytes / size ? round_up(lesser(rows, block_rows), 24) * columns * size : 0};
}

/// The memory above that, in which a deep product of `float` keeps the totals of a block of results in `double`.
WEFT_PER_ISA constexpr std::int64_t totals_bytes_of(const schedule& plan, const step& product,
                                                    const std::int64_t* values) {
    if (plan.accesses.data[product.first_access].type != element_type::f32 ||
        value_of(product.depth, values) <= segment_depth)
        return 0;
    const std::int64_t results = bytes_of(plan.shapes.data[product.shape], element_type::f64, values);
    const std::int64_t most = count_matrix_axes(product) == 2 ? block_rows * block_columns : widest_row;
    return round_up(lesser(results, most * 8), workspace_alignment);
}

/// The kept buffers lie at the bottom of the workspace, and their sizes are static.
WEFT_PER_ISA constexpr std::int64_t kept_bytes(const schedule& plan) {
    std::int64_t bytes = 0;
    for (const buffer& each : plan.buffers)
        if (each.kept) bytes += round_up(bytes_of(plan.shapes[each.shape], each.type, nullptr), workspace_alignment);
    return bytes;
}

struct workspace_layout {
    std::int64_t scratch;  ///< the offset of the products' scratch, above the temporaries
    std::int64_t bytes;
    std::int64_t scratch_bytes;  ///< of each thread
};

/// The most memory that the totals of one tile of a reduction take.
inline constexpr std::int64_t slot_bytes = 32768;

/// Above their scratch, threads each have this much for every access of a step.
inline constexpr std::int64_t access_record_bytes = 128;

WEFT_PER_ISA constexpr int most_accesses(const schedule& plan) {
    int most = 1;
    for (const step& each : plan.steps) most = greater_of(most, each.access_count);
    return most;
}

/// The scratch that each thread needs for a step other than a product.
WEFT_PER_ISA constexpr std::int64_t shared_scratch_of(const schedule& plan, const step& each,
                                                      const std::int64_t* values) {
    if (each.kind == step_kind::loop && each.attribute != 0) return slot_bytes;
    if (each.kind != step_kind::call || !each.op->kernel.shares_work || !each.op->kernel.has_scratch) return 0;
    const access* last = plan.accesses.data + each.first_access;
    while (last[1].mode != no_mode) ++last;
    return round_up(bytes_of(plan.shapes[last->shape], last->type, values), workspace_alignment);
}

/// Whether `lay_out` can find any bytes for one thread.
constexpr bool needs_workspace(const schedule& plan) {
    for (const step& each : plan.steps)
        if (each.kind == step_kind::product) return true;
    return plan.stacking.size > 0;
}

/// Fills `offsets`, which has an entry for each buffer. `heights` is working memory with an entry for each step.
WEFT_PER_ISA constexpr workspace_layout lay_out(const schedule& plan, const std::int64_t* values, std::int64_t* offsets,
                                                std::int64_t* heights, int threads = 1) {
    std::int64_t top = 0;
    std::int64_t scratch = 0;
    for (int s = 0; s < plan.steps.size; ++s) {
        heights[s] = 0;
        if (threads > 1) scratch = greater_of(scratch, shared_scratch_of(plan, plan.steps.data[s], values));
        if (plan.steps.data[s].kind != step_kind::product) continue;
        const product_scratch needs = scratch_of(plan, plan.steps.data[s], values);
        scratch = greater_of(scratch,
                             needs.panel_bytes + needs.sums_bytes + totals_bytes_of(plan, plan.steps.data[s], values));
    }
    for (int i = 0; i < plan.stacking.size; ++i) {
        const buffer& memory = plan.buffers.data[plan.stacking.data[i]];
        std::int64_t offset = 0;
        for (int s = memory.first_step; s <= memory.last_step; ++s) offset = heights[s] > offset ? heights[s] : offset;
        const std::int64_t end =
            lesser(too_many_bytes, offset + round_up(bytes_of(plan, memory, values, threads), workspace_alignment));
        for (int s = memory.first_step; s <= memory.last_step; ++s) heights[s] = end;
        offsets[plan.stacking.data[i]] = offset;
        top = greater_of(top, end);
    }
    const std::int64_t each = scratch + (threads > 1 ? most_accesses(plan) * access_record_bytes : 0);
    return {top, each < too_many_bytes / threads ? top + threads * each : too_many_bytes, scratch};
}

}  // namespace weft::detail
