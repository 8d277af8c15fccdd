#pragma once

#include <weft/backend/cpu/loop/padded_tail.hpp>

// The prefetches of a loop, where the processor's own prefetcher falls behind. `at` holds the start of each access's
// row, `uses` tells what the body does with it, and a `distance` is in bytes.

namespace weft::detail::simd::inline WEFT_ISA {

enum class cache_level : unsigned char { second = 2, first = 3 };

template <cache_level Level>
WEFT_INLINE void prefetch_line(address at) {
    __builtin_prefetch(pointer_to<char>(at), 0, static_cast<int>(Level));
}

/// Where a vector fills a cache line, stores that miss queue up behind each other.
WEFT_INLINE void prefetch_result([[maybe_unused]] address at) {
    if constexpr (sizeof(vec<float>) == 64) prefetch_line<cache_level::first>(at);
}

/// The accesses that are only read.
template <cache_level Level, int... Accesses>
WEFT_INLINE void prefetch_operands(const access_use* uses, const address* at, std::int64_t column,
                                   std::int64_t distance) {
    ((uses[Accesses].reads && !uses[Accesses].writes
          ? prefetch_line<Level>(at[Accesses] + column * uses[Accesses].size + distance)
          : void()),
     ...);
}

/// All `count` accesses, in a loop that takes no time to compile.
WEFT_INLINE void prefetch_streams(const access_use* uses, int count, const address* at, std::int64_t column,
                                  std::int64_t distance) {
    WEFT_ROLLED for (int a = 0; a < count; ++a)
        prefetch_line<cache_level::second>(at[a] + column * uses[a].size + distance);
}

/// Asks for as many bytes as an iteration reads, unless nothing is `upcoming`.
WEFT_INLINE void prefetch_upcoming(address& upcoming, int bytes) {
    if (upcoming == 0) return;
    WEFT_UNROLLED for (int i = 0; i < bytes; i += 64) prefetch_line<cache_level::second>(upcoming + i);
    upcoming += bytes;
}

}  // namespace weft::detail::simd::inline WEFT_ISA
