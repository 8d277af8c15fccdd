#pragma once

#include <weft/backend/frame.hpp>

namespace weft::detail::plain::inline WEFT_ISA {

/// Counts through the indices of a shape in row-major order.
struct counter {
    int rank;
    std::int64_t extent[max_rank]{};
    std::int64_t index[max_rank]{};
    std::int64_t position = 0;
    std::int64_t size = 1;

    counter(const frame& call, int shape_index) : rank(lesser(call.plan->shapes[shape_index].rank, max_rank)) {
        for (int a = 0; a < rank; ++a) size *= extent[a] = call.value(call.plan->shapes[shape_index].extent[a]);
    }

    bool running() const { return position < size; }

    void advance() {
        ++position;
        for (int a = rank - 1; a >= 0 && ++index[a] == extent[a]; --a) index[a] = 0;
    }

    /// The number of elements that one step along `axis` skips.
    std::int64_t pitch(int axis) const {
        std::int64_t product = 1;
        for (int a = axis + 1; a < rank; ++a) product *= extent[a];
        return product;
    }
};

/// A loop that is under way, and the one around it.
struct running_loop {
    const node* call = nullptr;
    std::int64_t iteration = 0;
    const running_loop* outer = nullptr;
};

}  // namespace weft::detail::plain::inline WEFT_ISA
