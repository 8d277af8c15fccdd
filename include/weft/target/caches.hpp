#pragma once

#include <cstdint>

namespace weft {

/// The data caches that one core can count on, in bytes.
struct cache_sizes {
    std::int64_t l1 = 32 << 10;
    std::int64_t l2 = 512 << 10;
    std::int64_t last_level = 32 << 20;

    constexpr bool is_valid() const { return l1 > 0 && l2 > 0 && last_level > 0; }
};

}  // namespace weft
