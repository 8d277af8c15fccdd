#pragma once

#include <weft/backend/frame.hpp>
#include <weft/schedule/workspace.hpp>

// Where the rows of a folded buffer lie during one run of its tile loop.

namespace weft::detail::inline WEFT_ISA {

/// How one access goes round its buffer. It is located as if the buffer were whole, and then shifted.
struct fold_path {
    std::int64_t offset;      ///< the buffer's row at the kernel's row 0
    std::int64_t period;      ///< the rows after which it comes round, or 0 if it never does
    std::int64_t pitch;       ///< the bytes from one row to the next
    std::int64_t copy_bytes;  ///< from one thread's copy of the buffer to the next

    struct stretch {
        address shift;      ///< from where a row would lie in a whole buffer
        std::int64_t rows;  ///< that follow from there without coming round
    };

    WEFT_INLINE stretch from(std::int64_t row, int thread) const {
        if (period == 0) return {.shift = 0, .rows = INT64_MAX};
        const std::int64_t slot = (row + offset) % period;
        return {.shift = thread * copy_bytes - (row + offset - slot) * pitch, .rows = period - slot};
    }
};

/// Gives buffer `b` its strides for tiles of `height` rows along `tiled` axes, and returns the path of an access at
/// `offset`. A buffer that has room for all its elements stays whole.
inline fold_path fold_buffer(frame& call, int b, int tiled, std::int64_t height, std::int64_t offset) {
    const schedule& plan = *call.plan;
    const buffer& memory = plan.buffers[b];
    const shape& s = plan.shapes[memory.shape];
    const std::int64_t room = bytes_of(plan, memory, call.values, call.threads.size);
    std::int64_t stride = row_bytes_of(plan, memory, tiled, call.values);
    fold_path path{.offset = offset, .period = 0, .pitch = stride, .copy_bytes = 0};
    if (room < bytes_of(s, memory.type, call.values)) {
        path.period = height + memory.fold.overlap;
        path.copy_bytes = room / copies_of(plan, memory, call.threads.size);
        if (memory.fold.overlap > 0 && padded_row(plan, stride) <= path.copy_bytes / path.period)
            path.pitch = stride = padded_row(plan, stride);
    }
    for (int axes = tiled; axes > 0; --axes) {
        const int a = row_axis_of(plan, memory, axes);
        call.buffers[b].stride[a] = stride;
        stride = path.period == 0 ? stride * call.value(s.extent[a]) : 0;
    }
    return path;
}

}  // namespace weft::detail::inline WEFT_ISA
