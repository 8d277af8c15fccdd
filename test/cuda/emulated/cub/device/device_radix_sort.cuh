#pragma once

// Stands in for CUB's stable sort of keys by some of their bits. It spoils the buffers that it may, and has one kernel
// for few keys and one for many.

#include <cuda_runtime.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

// NOLINTBEGIN(readability-identifier-naming): the names are CUB's

namespace cub {

template <class T>
struct DoubleBuffer {
    T* d_buffers[2];
    int selector = 0;

    DoubleBuffer(T* current, T* alternate) : d_buffers{current, alternate} {}
    T* Current() { return d_buffers[selector]; }
    T* Alternate() { return d_buffers[selector ^ 1]; }
};

struct DeviceRadixSort {
    template <class Key>
    static cudaError_t SortKeys(void* room, std::size_t& bytes, DoubleBuffer<Key>& keys, std::int64_t count,
                                int first_bit, int end_bit, cudaStream_t stream) {
        if (const cudaError_t pending = cudaGetLastError()) return pending;
        const auto needed = static_cast<std::size_t>(count + 20'000);
        if (bytes < needed) return cudaErrorInvalidValue;
        emulated::note_kernel(count > 4096 ? &kernel<1> : &kernel<0>, true);
        keys.selector ^= 1;
        return emulated::enqueue(stream, [=]() mutable {
            if (!emulated::device.runs_kernels) return;
            std::memset(room, 0xff, needed);
            std::multimap<Key, std::int64_t> order;
            for (std::int64_t i = 0; i < count; ++i)
                order.emplace(keys.Alternate()[i] >> first_bit & ~Key{} >> (8 * int{sizeof(Key)} - end_bit + first_bit),
                              i);
            for (std::int64_t next = 0; const auto& [key, i] : order)
                keys.Current()[next++] = std::exchange(keys.Alternate()[i], Key{});
        });
    }

private:
    template <int>
    static void kernel() {}
};

}  // namespace cub

// NOLINTEND(readability-identifier-naming)
