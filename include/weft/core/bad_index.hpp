#pragma once

#include <cstdint>
#include <weft/support/config.hpp>
#include <weft/support/text.hpp>

// What a call can find wrong only once it runs. It is found before any state changes.

namespace weft {
struct target_record;
}  // namespace weft

namespace weft::detail {

enum class index_fault : unsigned char {
    out_of_range,
    negative_count,
    falling_start,   ///< of a segment. `choices` is the start before it.
    ranks_disagree,  ///< on a condition
};

/// The first index of a call that lay outside its axis, or the first other such fault.
struct bad_index {
    bool seen;
    index_fault what;
    std::int64_t index;
    std::int64_t choices;  ///< the valid ones are 0 to `choices - 1`
    source_line where;
};

/// An element that is masked out takes the index 0. An empty axis has none, so there it takes this one.
inline constexpr std::int64_t idle_index = INT32_MIN + 0x5eed;

WEFT_HOST_DEVICE WEFT_INLINE constexpr bool is_idle(std::int64_t index, std::int64_t choices) {
    return choices <= 0 && index == idle_index;
}

/// What a built-in kernel that is called gets to know beside its arguments.
struct call_site {
    bad_index& stray;
    const source_line& where;
    const int* lists;                        ///< of the graph
    const target_record* machine = nullptr;  ///< that the plan is tuned for

    WEFT_INLINE void report(index_fault what, std::int64_t index = 0, std::int64_t choices = 0) const {
        if (!stray.seen) stray = {.seen = true, .what = what, .index = index, .choices = choices, .where = where};
    }
};

}  // namespace weft::detail
