#pragma once

// An executor on oneTBB. Link with -ltbb.

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <weft/weft.hpp>

namespace weft {

/// Runs a call on an arena of the host's, or else on the current one. A call completes even if the host's task group is
/// cancelled.
struct tbb_executor {
    tbb::task_arena* arena = nullptr;

    WEFT_INLINE int concurrency() const {
        return arena != nullptr ? arena->max_concurrency() : tbb::this_task_arena::max_concurrency();
    }

    WEFT_PER_ISA void run(int count, task work) const {
        const auto spread = [&] {
            // In the host's context, its cancellation would skip these tasks.
            tbb::task_group_context own(tbb::task_group_context::isolated);
            // Without isolation, a waiting thread could start a task of the host, and so enter the same program again.
            tbb::this_task_arena::isolate([&] { tbb::parallel_for(0, count, work, tbb::simple_partitioner(), own); });
        };
        if (arena != nullptr) arena->execute(spread);
        else spread();
    }
};

}  // namespace weft
