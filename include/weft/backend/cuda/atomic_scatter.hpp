#pragma once

#include <weft/backend/cuda/indexed.hpp>
#include <weft/ops/reduction.hpp>

// Scatters of wide integers, whose sums and extremes are the same in any order. Atomics on one address run one after
// another, so a block first combines its values in a hash table in shared memory, where frequent targets find a slot.

namespace weft::detail::gpu::inline WEFT_ISA {

template <class T, class Op>
inline constexpr bool has_atomics = std::is_integral_v<T> && sizeof(T) >= 4 && !std::is_same_v<Op, ops::copy>;

template <class T, class Reduction, int Rank, int Indices>
struct atomic_scatter_kernel {
    static constexpr int values_per_thread = 8;
    static constexpr unsigned shared_bytes = block_size * (sizeof(bits) + sizeof(T));

    indexing_routes<T, Rank, Indices> it;

    WEFT_DEVICE void run() const {
        auto* const targets = reinterpret_cast<unsigned long long*>(shared_memory);
        T* const totals = reinterpret_cast<T*>(targets + block_size);
        const int self = thread_in_block();
        targets[self] = 0;
        totals[self] = Reduction::template start<T>().value;
        __syncthreads();
        WEFT_DEVICE_UNROLL(1)
        for (int v = 0; v < values_per_thread; ++v) {
            const std::int64_t position = (std::int64_t{blockIdx.x} * values_per_thread + v) * block_size + self;
            if (position >= it.elements) break;
            std::int64_t index[unsigned{Rank}];
            unravel<Rank>(position, it.count, index);
            const T value = it.dense.template load<T>(it.dense.offset(index));
            std::int64_t offset = it.table.offset(index);
            if (!it.move(index, offset)) continue;
            T* const target = &it.table.template at<T>(offset);
            const auto name = reinterpret_cast<unsigned long long>(target);
            const auto slot = static_cast<unsigned>(name / sizeof(T)) * 0x9e3779b1U >> (32 - block_bits);
            unsigned long long owner = static_cast<volatile unsigned long long*>(targets)[slot];
            if (owner == 0) owner = atomicCAS(targets + slot, 0ULL, name);
            if (owner == 0 || owner == name) combine(totals + slot, value);
            else combine(target, value);
        }
        __syncthreads();
        if (targets[self] != 0)
            combine(reinterpret_cast<T*>(targets[self]), totals[self]);  // NOLINT(performance-no-int-to-ptr)
    }

    static void launch(queue& q, const step& each) {
        const atomic_scatter_kernel kernel{
            {q, each, axis_order(all_axes_of(*q.call->plan, each), dense_axis_of(q, each))}};
        q.launch(kernel, pieces(kernel.it.elements, block_size * values_per_thread));
    }

private:
    WEFT_DEVICE static void combine(T* target, T value) {
        using wrapping = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
        using ordered = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<wrapping>, wrapping>;
        if constexpr (std::is_same_v<Reduction, ops::min>)
            atomicMin(reinterpret_cast<ordered*>(target), ordered{value});
        else if constexpr (std::is_same_v<Reduction, ops::max>)
            atomicMax(reinterpret_cast<ordered*>(target), ordered{value});
        else atomicAdd(reinterpret_cast<wrapping*>(target), static_cast<wrapping>(value));
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
