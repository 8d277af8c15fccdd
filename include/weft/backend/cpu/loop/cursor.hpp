#pragma once

#include <weft/backend/frame.hpp>

// The interface between the drivers, which are plain functions that walk memory, and the kernels, which are generated
// for each body and see only rows of unit stride.

namespace weft::detail::simd::inline WEFT_ISA {

/// An access's first element, and the bytes from one row to the next. A uniform access has one element in each row.
struct cursor {
    address at;
    std::int64_t next_row;
    bool bypasses_cache = false;  ///< a hint on an access that is too large to be read from the cache later
    address wanted_next = 0;      ///< a hint on the first access: what to fetch while a phase runs on cached rows
};

/// Whether a result is so large that, with an input of its size, it fills a last-level cache of 32 MB.
WEFT_INLINE bool exceeds_cache(std::int64_t elements, element_type type) {
    return elements * size_of(type) >= 16 << 20;
}

/// How many bytes ahead a loop that exceeds the cache fetches. AMD, told by SSE4a, loses by looking further.
#if defined(__SSE4A__)
inline constexpr std::int64_t fetch_distance = 1024;
#else
inline constexpr std::int64_t fetch_distance = 4096;
#endif

/// Takes a cursor for each access of a phase. Neither count is 0.
using kernel_function = void (*)(const cursor* accesses, std::int64_t columns, std::int64_t rows);

struct kernel {
    kernel_function run;
    kernel_function merge;  ///< folds all rows of each accumulator into its first row
};

}  // namespace weft::detail::simd::inline WEFT_ISA
