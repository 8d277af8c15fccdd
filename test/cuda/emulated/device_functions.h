#pragma once

// What a kernel can call on the emulated device.

#include <type_traits>

namespace emulated {

long long shuffle(long long value, int bit);

}  // namespace emulated

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are CUDA's

void __syncthreads();
inline void __threadfence_system() {}

template <class T>
T __shfl_xor_sync(unsigned, T value, int bit) {
    return static_cast<T>(emulated::shuffle(value, bit));
}

// Threads change only at barriers and shuffles.
template <class T>
T atomicAdd(T* at, T value) {
    const T old = *at;
    if constexpr (std::is_same_v<T, int>)
        *at = static_cast<int>(static_cast<unsigned>(old) + static_cast<unsigned>(value));
    else *at += value;
    return old;
}

inline int atomicCAS(int* at, int expected, int value) {
    const int old = *at;
    return *at = old == expected ? value : old, old;
}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
