#pragma once

#include <weft/schedule/cost.hpp>
#include <weft/schedule/product_blocks.hpp>
#include <weft/schedule/skyline.hpp>
#include <weft/schedule/tree.hpp>

// The layout of the workspace for given extents. Lifetimes and the stacking order are fixed by the plan, and only the
// offsets wait for the call. No offset falls when an extent grows, which is what `reserve` relies on.

namespace weft::detail {

/// Whether a scatter keeps a sum for each element of its table. Else it keeps one for each of its terms, which it
/// numbers in 32 bits. The sizes are in bytes of `double`.
WEFT_INLINE constexpr bool sums_by_table(std::int64_t table, std::int64_t terms) {
    return table <= terms || terms / 8 > UINT32_MAX;
}

/// Threads that take whole tiles each need their own copy of a folded buffer.
WEFT_INLINE constexpr int copies_of(const schedule& plan, const buffer& folded, int threads) {
    return plan.statements.data[folded.level].tiles.independent ? threads : 1;
}

/// Room for the rows that a folded buffer holds at once. It bounds what any `tile_height` needs, since that height
/// itself falls as rows grow. A spare row leaves room to pad the others.
WEFT_PER_ISA constexpr std::int64_t folded_bytes_of(const schedule& plan, const buffer& memory,
                                                    const std::int64_t* values, int threads) {
    const statement& loop = plan.statements.data[memory.level];
    const std::int64_t row = row_bytes_of(plan, memory, memory.fold.axes, values);
    const std::int64_t tile = greater_of(saturated_product(row, least_height_of(plan, loop, values)),
                                         tile_bytes_of(plan, loop.tiles, threads) + row);
    const std::int64_t one = tile + saturated_product(row, memory.fold.overlap);
    return saturated_product(round_up(one, workspace_alignment), copies_of(plan, memory, threads));
}

/// What a temporary takes of the workspace.
WEFT_PER_ISA constexpr std::int64_t bytes_of(const schedule& plan, const buffer& memory, const std::int64_t* values,
                                             int threads = 1) {
    const std::int64_t whole = bytes_of(plan.shapes.data[memory.shape], memory.type, values);
    if (is_folded(memory)) return lesser(whole, folded_bytes_of(plan, memory, values, threads));
    if (memory.owner == none || plan.steps.data[memory.owner].kind != step_kind::scatter) return whole;
    const std::int64_t terms = bytes_of(plan.shapes.data[plan.steps.data[memory.owner].shape], memory.type, values);
    return terms / 8 <= few_scattered_terms ? 0 : sums_by_table(whole, terms) ? whole : terms;
}

/// The cached buffers lie at the bottom of the workspace, and their sizes are static.
WEFT_PER_ISA constexpr std::int64_t kept_bytes(const schedule& plan) {
    std::int64_t bytes = 0;
    for (const buffer& each : plan.buffers)
        if (is_cached(each))
            bytes += round_up(bytes_of(plan.shapes[each.shape], each.type, nullptr), workspace_alignment);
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
inline constexpr std::int64_t access_record_bytes = 192;

WEFT_PER_ISA constexpr int most_accesses(const schedule& plan) {
    int most = 1;
    for (const step& each : plan.steps) most = greater_of(most, each.access_count);
    return most;
}

/// The scratch that each thread needs for a step other than a product.
WEFT_PER_ISA constexpr std::int64_t shared_scratch_of(const schedule& plan, const step& each,
                                                      const std::int64_t* values) {
    if (is_reduction(each)) return slot_bytes;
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

/// Fills `offsets`, which has an entry for each buffer. `heights` is working memory of `skyline_size`.
WEFT_PER_ISA constexpr workspace_layout lay_out(const schedule& plan, const std::int64_t* values, std::int64_t* offsets,
                                                std::int64_t* heights, int threads = 1) {
    std::int64_t top = 0;
    std::int64_t scratch = 0;
    for (int s = 0; s < plan.steps.size; ++s) {
        if (threads > 1) scratch = greater_of(scratch, shared_scratch_of(plan, plan.steps.data[s], values));
        if (plan.steps.data[s].kind != step_kind::product) continue;
        scratch = greater_of(scratch, product_scratch_bytes(plan, plan.steps.data[s], values));
    }
    skyline filled(plan, heights);
    for (const int b : plan.stacking) {
        const buffer& memory = plan.buffers.data[b];
        const std::int64_t bytes = round_up(bytes_of(plan, memory, values, threads), workspace_alignment);
        offsets[b] = filled.stack(memory.first_step, memory.last_step, bytes);
        top = greater_of(top, lesser(too_many_bytes, offsets[b] + bytes));
    }
    const std::int64_t each = scratch + (threads > 1 ? most_accesses(plan) * access_record_bytes : 0);
    return {.scratch = top,
            .bytes = each < too_many_bytes / threads ? top + threads * each : too_many_bytes,
            .scratch_bytes = scratch};
}

}  // namespace weft::detail
