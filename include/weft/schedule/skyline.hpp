#pragma once

#include <weft/schedule/sizes.hpp>

namespace weft::detail {

/// The numbers that the skyline of a plan needs.
WEFT_INLINE constexpr int skyline_size(const schedule& plan) { return 4 * plan.steps.size; }

/// How high the workspace is filled at each step. It is a segment tree, so a long lifetime costs little more than a
/// short one. Entry 1 stands for all steps, entry i for what 2i and 2i + 1 do, and the last half for one step each.
class skyline {
public:
    WEFT_INLINE constexpr skyline(const schedule& plan, std::int64_t* memory)
        : steps_(plan.steps.size), throughout_(memory), starting_(memory + 2 * steps_) {
        for (int i = 0; i < 4 * steps_; ++i) memory[i] = 0;
    }

    /// Puts `bytes` on top of all that lives from step `first` to step `last`, and returns its offset.
    WEFT_PER_ISA constexpr std::int64_t stack(int first, int last, std::int64_t bytes) {
        if (first > last) return 0;
        std::int64_t offset = 0;
        int covering[64];  // the entries that make up the lifetime
        int count = 0;
        for (int low = first + steps_, end = last + steps_ + 1; low < end; end /= 2) {
            if (low % 2 != 0) covering[count++] = low;
            if (end % 2 != 0) covering[count++] = end - 1;
            low = (low + 1) / 2;
        }
        for (int k = 0; k < count; ++k)
            if (starting_[covering[k]] > offset) offset = starting_[covering[k]];
        for (int i = first + steps_; i > 0; i /= 2)
            if (throughout_[i] > offset) offset = throughout_[i];
        const std::int64_t top = lesser(too_many_bytes, offset + bytes);
        for (int k = 0; k < count; ++k) throughout_[covering[k]] = top;
        for (int i = first + steps_; i > 0 && starting_[i] < top; i /= 2) starting_[i] = top;
        return offset;
    }

private:
    // Two lifetimes meet if either holds the first step of the other.
    int steps_;
    std::int64_t* throughout_;  ///< the top of the buffers that live through all the steps of an entry
    std::int64_t* starting_;    ///< the top of those that start at one of them
};

}  // namespace weft::detail
