#pragma once

#include <weft/mpi/conditions.hpp>
#include <weft/mpi/device/messages.hpp>

// The device forms of `rank`, `size`, the all-reduces, and the agreement on a condition.

namespace weft::detail::gpu::inline WEFT_ISA {

template <bool IsSize>
struct device_call<rank_op<IsSize>> : communicating_call {
    template <class, store_mode, class Queue>
    static void enqueue(Queue& q, located* places) {
        using number = deferred<std::int64_t, Queue>;
        if (q.only_loads) return store_value<number>(q, places[0], 0);
        const mpi_session& session = session_at(q, places[1]);
        store_value<number>(q, places[0], IsSize ? session.size() : session.rank());
    }
};

/// A fold of weft's own is a function of the host, so its elements go there in any case.
template <class Fold, class T>
struct device_call<all_reduce_op<Fold, T>> : communicating_call {
    template <class, store_mode Mode>
    static void enqueue(queue& q, located* places) {
        if (q.only_loads) return;
        using op = all_reduce_op<Fold, T>;
        mpi_session& session = session_at(q, places[1]);
        const std::int64_t count = q.fetch(static_cast<const std::int64_t*>(places[3].origin));
        if (count == 0) return;
        const std::int64_t bytes = count * std::int64_t{sizeof(T)};
        const auto copy = [&](void* to, const void* from, cudaMemcpyKind way) {
            if (!q.failed()) q.check(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), way, q.on), "copying");
        };
        void* const result = places[0].origin;
        const void* const operand = Mode == write_mode ? places[2].origin : result;
        if (!op::is_own && mpi_takes_device_memory()) {
            if (Mode == write_mode) copy(result, operand, cudaMemcpyDeviceToDevice);
            if (q.wait()) return op::reduce(session, static_cast<T*>(result), count);
        }
        message_buffer buffer(q, false);
        copy(buffer.room(bytes), operand, cudaMemcpyDeviceToHost);
        void* const elements = buffer.wait();
        op::reduce(session, static_cast<T*>(elements), count);
        copy(result, elements, cudaMemcpyHostToDevice);
    }
};

template <class = void>
struct report_kernel {
    stray_reporter stray;
    bad_index details;

    WEFT_DEVICE void run() const {
        if (thread_in_block() == 0) stray.report(details);
    }
};

template <>
struct device_call<agreement_op> : communicating_call {
    template <class, store_mode, class Queue>
    static void enqueue(Queue& q, located* places) {
        using verdict = agreement_op::verdict;
        verdict found = verdict::differs;
        if (!q.only_loads) {
            const bool holds = q.fetch(static_cast<const bool*>(places[2].origin));
            found = agreement_op::compare(session_at(q, places[1]), holds, q.has_met_bad_index() || q.failed());
        }
        const bad_index details{
            .seen = true, .what = index_fault::ranks_disagree, .index = 0, .choices = 0, .where = q.calling->where};
        if (found == verdict::differs)
            q.launch(report_kernel<deferred<void, Queue>>{.stray = q.stray, .details = details}, 1);
        store_value<deferred<bool, Queue>>(q, places[0], found == verdict::holds);
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
