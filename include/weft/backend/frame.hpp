#pragma once

#include <cstdint>
#include <weft/core/team.hpp>
#include <weft/schedule/tree.hpp>

// What a call hands to a back end.

namespace weft::detail {

/// An address as a number, so that strides may lead anywhere on the way to an element.
using address = std::intptr_t;

template <class T>
WEFT_INLINE T* pointer_to(address at) {
    return reinterpret_cast<T*>(at);  // NOLINT(performance-no-int-to-ptr)
}

WEFT_INLINE address address_of(const void* pointer) { return reinterpret_cast<address>(pointer); }

/// g++ warns if memory that has no values yet is passed as const.
WEFT_INLINE address address_of(void* pointer) { return reinterpret_cast<address>(pointer); }

/// Where the elements of a tensor are. Strides are in bytes, one for each axis of its shape in the plan.
struct strided {
    address origin;
    std::int64_t stride[max_rank];
};

/// Gives a temporary the strides of packed elements.
WEFT_INLINE void pack_strides(const graph& g, const buffer& temporary, const std::int64_t* values, strided& memory) {
    const shape& s = g.shapes[temporary.shape];
    std::int64_t stride = size_of(temporary.type);
    for (int level = 0; level < s.rank; ++level) {
        const int a = temporary.col_major ? level : s.rank - 1 - level;
        memory.stride[a] = stride;
        stride *= value_of(s.extent[a], values);
    }
}

/// The other processes of a call. `agree` tells them whether this one has met a bad index, and returns whether none
/// has.
struct peers {
    bool (*agree)(const void* argument, const bad_index& own);
    const void* argument;
};

/// A part of a kernel's domain: one index of each of its first `axes - 1` axes, and up to `rows` of the next.
struct tile_window {
    int axes;
    std::int64_t first[max_rank];
    std::int64_t rows;
};

/// One call: its plan, the values of its extents, and where its memory is. Each thread works on a copy.
struct frame {
    const schedule* plan;
    const std::int64_t* values;  ///< of the formulas
    strided* buffers;
    address scratch;
    bad_index stray;
    bool stale = true;  ///< the cached buffers have to be filled
    team threads{};     ///< their scratch starts at `scratch`
    int thread = 0;     ///< that this copy belongs to
    const peers* others = nullptr;
    const tile_window* tile = nullptr;  ///< on a device: what the kernels that are launched now keep to

    WEFT_INLINE constexpr std::int64_t value(term t) const { return value_of(t, values); }

    WEFT_INLINE void report(std::int64_t index, std::int64_t choices, const source_line& where) {
        if (!is_idle(index, choices))
            call_site{.stray = stray, .where = where, .lists = nullptr}.report(index_fault::out_of_range, index,
                                                                               choices);
    }

    /// Whether the call may go on to change its state. A back end asks once, at the gate.
    WEFT_INLINE bool passes_gate() {
        if (others != nullptr && !others->agree(others->argument, stray)) stray.seen = true;
        return !stray.seen;
    }
};

}  // namespace weft::detail
