#pragma once

#include <weft/core/team.hpp>
#include <weft/support/vector.hpp>

// Hands out the parts of a step. Each thread starts on a range of its own, so that it finds in its cache what it wrote
// in the step before. Then it helps the others.

namespace weft::detail::simd::inline WEFT_ISA {

class part_queues {
public:
    WEFT_INLINE part_queues(std::int64_t parts, int threads) : count_(lesser(threads, most_queues)) {
        for (int q = 0; q < count_; ++q) {
            const share own{.index = q, .count = count_};
            queues_[q].next = own.begin(parts);
            queues_[q].end = own.end(parts);
        }
    }

    /// Calls `f` with parts until none is left.
    WEFT_INLINE void drain(int thread, const auto& f) {
        for (int q = 0; q < count_; ++q) {
            queue& it = queues_[(thread + q) % count_];
            while (__atomic_load_n(&it.next, __ATOMIC_RELAXED) < it.end)
                if (const std::int64_t part = __atomic_fetch_add(&it.next, 1, __ATOMIC_RELAXED); part < it.end) f(part);
        }
    }

private:
    static constexpr int most_queues = 16;  ///< further threads share them

    struct alignas(64) queue {
        std::int64_t next;
        std::int64_t end;
    };

    int count_;
    queue queues_[most_queues];
};

}  // namespace weft::detail::simd::inline WEFT_ISA
