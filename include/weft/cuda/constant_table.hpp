#pragma once

#include <weft/backend/cuda/built_in.hpp>
#include <weft/expr/tables.hpp>

// A long `constant` travels in the arguments of kernels, so it needs no memory on the host that a capture has to keep.

namespace weft::detail::gpu::inline WEFT_ISA {

template <class T, int Bytes>
struct table_kernel {
    static constexpr int capacity = Bytes / int{sizeof(T)};

    T* to;
    std::int64_t stride;
    int count;
    T values[unsigned{capacity}];

    WEFT_DEVICE void run() const {
        if (thread_in_grid() < count) to[thread_in_grid() * stride] = values[thread_in_grid()];
    }

    static void launch(queue& q, const located& table, const int* halves) {
        for (std::int64_t first = 0; first < table.extent[0]; first += capacity) {
            table_kernel kernel{
                .to = pointer_to<T>(address_of(table.origin) + first * table.stride[0] * address{sizeof(T)}),
                .stride = table.stride[0],
                .count = static_cast<int>(lesser<std::int64_t>(table.extent[0] - first, capacity)),
                .values = {}};
            for (int i = 0; i < kernel.count; ++i) kernel.values[i] = table_op<T>::element(halves, first + i);
            q.launch(kernel, pieces(kernel.count, block_size));
        }
    }
};

template <class T>
struct built_in_driver<table_op<T>> {
    static std::int64_t scratch_bytes(const frame&, const step&) { return 0; }

    /// A launch takes time for all its arguments, so a short table has a kernel with fewer. The other has nearly as
    /// many as CUDA allows.
    static void launch(queue& q, const step& each) {
        const schedule& plan = *q.call->plan;
        const located table = argument_of(q, each, 0);
        const int* const halves = plan.lists.data + immediate_of(*q.call, plan.accesses[each.first_access + 1]);
        using small = table_kernel<T, 4000>;
        if (table.extent[0] <= small::capacity) small::launch(q, table, halves);
        else table_kernel<T, 32000>::launch(q, table, halves);
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
