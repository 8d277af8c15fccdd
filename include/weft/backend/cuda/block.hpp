#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <weft/core/element.hpp>
#include <weft/support/vector.hpp>

// A kernel is a struct of arguments with a `run`. This is all that it knows of the threads around it.

#if !defined(__CUDACC__) && !defined(WEFT_EMULATED_DEVICE)
#error "weft: on_cuda needs nvcc: put this program in a .cu file"
#endif

#define WEFT_DEVICE __device__ __forceinline__

#if defined(__CUDA_ARCH__)
#define WEFT_DEVICE_UNROLL(count) _Pragma(WEFT_QUOTE(unroll(count)))
#else
#define WEFT_DEVICE_UNROLL(count)
#endif

namespace weft::detail::gpu {

/// As many bytes as a kernel's `shared_bytes` asks for.
alignas(16) extern __shared__ bits shared_memory[];

inline namespace WEFT_ISA {

inline constexpr int block_bits = 8;
inline constexpr int block_size = 1 << block_bits;
inline constexpr int warp_bits = 5;
inline constexpr int warp_size = 1 << warp_bits;

/// Lets a kernel run only if its call has met no bad index, or only if it has. Without a flag it always runs.
struct condition {
    const int* call_has_failed = nullptr;
    bool runs_after_failure = false;

    WEFT_DEVICE bool holds() const {
        return call_has_failed == nullptr || (*call_has_failed != 0) == runs_after_failure;
    }
};

/// The blocks that have to fit one multiprocessor. Unless it is told that one will do, the assembler spills registers
/// to make room for more.
template <class Kernel>
constexpr int least_blocks_of() {
    if constexpr (requires { Kernel::least_blocks; }) return Kernel::least_blocks;
    else return 1;
}

template <class Kernel>
__global__ void __launch_bounds__(block_size, least_blocks_of<Kernel>())
    entry(const __grid_constant__ Kernel kernel, condition only_if) {
    if (only_if.holds()) kernel.run();
}

WEFT_DEVICE int thread_in_block() { return static_cast<int>(threadIdx.x); }
WEFT_DEVICE std::int64_t thread_in_grid() { return std::int64_t{blockIdx.x} * block_size + threadIdx.x; }

/// The value of the thread whose number in the warp differs in `bit`. The whole warp has to call it.
template <class T>
WEFT_DEVICE T from_partner(T value, int bit) {
    using word = std::conditional_t<sizeof(T) == 8, long long, int>;
    return from_bits<T>(__shfl_xor_sync(~0U, static_cast<word>(to_bits(value)), bit));
}

/// The threads of a block whose numbers differ only in `width` bits, from bit `shift` on. If `shift` is not 0, those
/// are the highest bits.
struct thread_group {
    int shift;
    int width;

    WEFT_HOST_DEVICE int size() const { return 1 << width; }
    WEFT_HOST_DEVICE int per_block() const { return block_size >> width; }
    WEFT_DEVICE int member() const { return thread_in_block() >> shift & (size() - 1); }
    WEFT_DEVICE int number() const {
        return shift == 0 ? thread_in_block() >> width : thread_in_block() & (per_block() - 1);
    }

    /// Gives all members the same fold of their totals, in a fixed order. The whole block has to call it, and have
    /// room for a `Total` of each thread.
    template <class Total>
    WEFT_DEVICE void combine(Total& total) const {
        Total unused = total;
        combine(total, unused);
    }

    /// The same, which also puts the totals of the earlier members ahead of `before`.
    template <class Total>
    WEFT_DEVICE void combine(Total& total, Total& before) const {
        const int self = thread_in_block();
        const int end = size() << shift;
        int bit = 1 << shift;
        for (; bit < end && bit < warp_size; bit *= 2) {
            const Total other = total.partner(bit);
            const bool is_later = (self & bit) != 0;
            if (is_later) before = other.with(before);
            total = (is_later ? other : total).with(is_later ? total : other);
        }
        if (bit == end) return;
        auto* const all = reinterpret_cast<Total*>(shared_memory);
        all[self] = total;
        __syncthreads();
        const int first = self & ~(end - bit);
        total = all[first];
        WEFT_DEVICE_UNROLL(1)
        for (int other = first + bit; other < first + end - bit + 1; other += bit) {
            if (other == self) before = total.with(before);
            total = total.with(all[other]);
        }
        __syncthreads();
    }
};

/// Splits `position` into an index for each of the first `Rank` axes, of which the first runs fastest.
template <int Rank>
WEFT_HOST_DEVICE WEFT_INLINE void unravel(std::int64_t position, const std::int64_t* count, std::int64_t* index) {
    WEFT_DEVICE_UNROLL(8)
    for (int a = 0; a < Rank; ++a) {
        const std::int64_t rest = a == Rank - 1 || position < count[a] ? 0 : position / count[a];
        index[a] = position - rest * count[a];
        position = rest;
    }
}

/// An access as a kernel sees it.
template <int Rank>
struct route {
    char* origin;
    bits value;                           ///< in place of the origin: a constant, or the start of an iota
    std::int64_t stride[unsigned{Rank}];  ///< in bytes, or for an iota in ones
    std::int64_t lane_stride;             ///< from one lane of a vector to the next
    std::int64_t vector_stride;           ///< from one vector of a chunk to the next
    bool is_packed;                       ///< the lanes of each vector are consecutive, and it is aligned

    WEFT_HOST_DEVICE WEFT_INLINE std::int64_t offset(const std::int64_t* index) const {
        std::int64_t sum = 0;
        WEFT_DEVICE_UNROLL(8)
        for (int a = 0; a < Rank; ++a) sum += index[a] * stride[a];
        return sum;
    }

    /// From the start of a chunk whose vectors have `width` lanes.
    WEFT_HOST_DEVICE WEFT_INLINE std::int64_t offset_of_lane(int k, int width) const {
        return k / width * vector_stride + k % width * lane_stride;
    }

    template <class T>
    WEFT_HOST_DEVICE WEFT_INLINE T& at(std::int64_t bytes) const {
        return *reinterpret_cast<T*>(origin + bytes);
    }

    template <class T>
    WEFT_HOST_DEVICE WEFT_INLINE T load(std::int64_t bytes) const {
        return read_element(reinterpret_cast<const T*>(origin + bytes));
    }
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::gpu
