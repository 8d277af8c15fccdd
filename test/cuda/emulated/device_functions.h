#pragma once

// What a kernel can call on the emulated device.

#include <type_traits>

namespace emulated {

long long shuffle(long long value, int bit);

/// The most basic blocks that one thread has gone through. Only code built with -fsanitize-coverage=trace-pc counts.
extern long long most_steps;

}  // namespace emulated

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are CUDA's

void __syncthreads();
inline void __threadfence_system() {}

/// Blocks run one after another, so a thread that sleeps until another block has done something would never wake.
[[noreturn]] void __nanosleep(unsigned nanoseconds);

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

template <class T>
T atomicCAS(T* at, T expected, T value) {
    const T old = *at;
    if (old == expected) *at = value;
    return old;
}

template <class T>
T atomicMin(T* at, T value) {
    return atomicCAS(at, *at, value < *at ? value : *at);
}

template <class T>
T atomicMax(T* at, T value) {
    return atomicCAS(at, *at, *at < value ? value : *at);
}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
