#pragma once

#include <weft/ir/verify.hpp>
#include <weft/passes/bands.hpp>
#include <weft/passes/demands.hpp>
#include <weft/passes/fuse.hpp>
#include <weft/passes/lower.hpp>
#include <weft/passes/messages.hpp>
#include <weft/passes/ownership.hpp>
#include <weft/passes/place_addends.hpp>
#include <weft/passes/shape_loops.hpp>
#include <weft/passes/simplify.hpp>
#include <weft/passes/sink_views.hpp>
#include <weft/passes/stack_buffers.hpp>
#include <weft/passes/storage.hpp>
#include <weft/passes/sums.hpp>

namespace weft::detail {

inline constexpr int pass_count = 13;

/// Runs passes `first` to `last - 1` on a traced graph, at compile time or at run time. A fault ends the planning.
constexpr void run_passes(schedule& plan, int first, int last, bool fusing) {
    for (int pass = first; pass < last && plan.faults.size == 0; ++pass) {
        switch (pass) {
        case 0:
            simplify(plan), plan.operations.push(count_operations(plan)), pack_messages(plan), mark_steady_work(plan);
            break;
        case 1: fusing ? sink_views(plan) : void(); break;
        case 2: flatten_sums(plan), pair_addends(plan); break;
        case 3: fusing ? fuse_multiply_adds(plan) : void(), hasten_updates(plan); break;
        case 4: settle_ownership(plan), advance_steady_work(plan); break;
        case 5: fuse(plan, fusing); break;
        case 6: assign_storage(plan); break;
        case 7: place_addends(plan), check_demands(plan); break;
        case 8: lower(plan); break;
        case 9: shape_loops(plan), keep_steady_work(plan); break;
        case 10: fusing ? find_bands(plan) : void(); break;
        case 11: find_lifetimes(plan), stack_buffers(plan); break;
        default: verify(plan);
        }
    }
}

}  // namespace weft::detail
