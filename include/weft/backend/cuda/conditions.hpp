#pragma once

#include <weft/backend/cuda/queue.hpp>
#include <weft/ops/node_value.hpp>

// The kernels that decide whether a loop goes on. They are templates so that only the plans with loops compile them.

namespace weft::detail::gpu::inline WEFT_ISA {

/// Tells a conditional node whether its loop makes a further iteration. After a bad index the values mean nothing,
/// and the loop might never end, so it stops.
template <class = void>
struct test_kernel {
    cudaGraphConditionalHandle node;
    loop_state* state;
    std::int64_t limit;          ///< of the iterations, in the first test of a loop. In the later ones it is `none`.
    const bool* condition;       ///< or null
    const int* call_has_failed;  ///< or null

    WEFT_DEVICE void run() const {
        if (thread_in_block() != 0) return;
        const std::int64_t remaining = limit != none ? limit : state->remaining;
        const bool goes_on = remaining > 0 && (condition == nullptr || read_element(condition)) &&
                             (call_has_failed == nullptr || *call_has_failed == 0);
        state->remaining = goes_on ? remaining - 1 : 0;
        cudaGraphSetConditional(node, goes_on ? 1 : 0);
    }
};

/// Tells a switch node the value of a counter.
template <class = void>
struct case_kernel {
    cudaGraphConditionalHandle node;
    loop_state* state;
    const std::int64_t* counter;

    WEFT_DEVICE void run() const {
        if (thread_in_block() != 0) return;
        state->counter = *counter;
        cudaGraphSetConditional(node, static_cast<unsigned>(state->counter));
    }
};

/// Sets `found` if any element of a condition is true.
template <class = void>
struct any_kernel {
    route<max_rank> condition;
    std::int64_t count[max_rank];
    std::int64_t elements;
    bool* found;

    WEFT_DEVICE void run() const {
        if (thread_in_grid() >= elements) return;
        std::int64_t index[max_rank];
        unravel<max_rank>(thread_in_grid(), count, index);
        if (condition.load<bool>(condition.offset(index))) *found = true;
    }
};

/// Where the device will hold whether any element of a condition is true.
template <class Queue>
const bool* any_of(Queue& q, const box& size, const location& condition, loop_state* state) {
    if (size.rank == 0) return pointer_to<bool>(condition.origin);
    any_kernel<deferred<void, Queue>> kernel{};
    int order[max_rank];
    list_axes_from_last(size, order, kernel.count);
    kernel.condition = route_of<max_rank>(condition, order);
    kernel.elements = size.elements();
    kernel.found = &state->any;
    if (!q.only_loads && !q.failed()) q.check(cudaMemsetAsync(kernel.found, 0, sizeof(bool), q.on), "clearing memory");
    q.launch_always(kernel, pieces(kernel.elements, block_size));
    return kernel.found;
}

/// Reports a count that is negative. Its result is 0.
template <class = void>
struct count_check_kernel {
    std::int64_t* result;
    const std::int64_t* count;
    stray_reporter stray;
    source_line where;

    WEFT_DEVICE void run() const {
        if (thread_in_block() != 0) return;
        if (*count < 0)
            stray.report(
                {.seen = true, .what = index_fault::negative_count, .index = *count, .choices = 0, .where = where});
        *result = 0;
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
