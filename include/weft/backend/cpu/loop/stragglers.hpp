#pragma once

#include <weft/backend/cpu/runtime/context.hpp>

// The items of a `while_loop` end at different iterations, and a vector would wait for its last. So a kernel leaves its
// vectors once few of their lanes go on. These stragglers are packed into full vectors, and the kernel runs on those.

namespace weft::detail::simd::inline WEFT_ISA {

/// At most one lane in so many is left as a straggler.
inline constexpr int straggling_share = 4;

class straggler_packer {
    static constexpr int room = 2048;  ///< for so many elements of all accesses
    static constexpr int stretch = 2048;

public:
    static constexpr int most_accesses = room;

    /// `condition` is the access that stores the condition of the loop.
    straggler_packer(const context& run, const phase& loop, int condition)
        : run_(run), loop_(loop), accesses_(run.call.plan->accesses.data + loop.first_access), condition_(condition) {}

    /// Takes all items of a row to their ends. `cursor_of(s)` is where access `s` starts.
    void finish_row(std::int64_t columns, const auto& cursor_of) {
        for (std::int64_t first = 0; first < columns; first += stretch) {
            const auto moved_cursor = [&](int s) {
                cursor it = cursor_of(s);
                it.at += first * it.next_column;
                return it;
            };
            for (int s = 0; s < loop_.access_count; ++s) run_.cursors[s] = moved_cursor(s);
            const auto length = static_cast<int>(lesser<std::int64_t>(stretch, columns - first));
            run_kernel(length);
            for (int left = select(moved_cursor(condition_), length, [](int i) { return i; }); left > 0;
                 left = select(moved_cursor(condition_), left, [&](int i) { return items_[i]; }))
                for (int done = 0, batch = room / loop_.access_count; done < left; done += batch)
                    run_packed(items_ + done, lesser(batch, left - done), moved_cursor);
        }
    }

private:
    static void copy_element(address to, address from, int size) {
        if (size == 8) __builtin_memcpy(pointer_to<char>(to), pointer_to<char>(from), 8);
        else if (size == 4) __builtin_memcpy(pointer_to<char>(to), pointer_to<char>(from), 4);
        else __builtin_memcpy(pointer_to<char>(to), pointer_to<char>(from), static_cast<std::size_t>(size));
    }

    void run_kernel(int columns) const { run_.kernels[loop_.body].run(run_.cursors, columns, unbounded); }

    /// Lists those of so many `candidates` that go on, and returns their number.
    int select(const cursor& going, int candidates, const auto& candidate) {
        int count = 0;
        for (int i = 0; i < candidates; ++i) {
            const int item = items_[count] = candidate(i);
            count += read_element(pointer_to<bool>(going.at + item * going.next_column)) ? 1 : 0;
        }
        return count;
    }

    void run_packed(const int* items, int count, const auto& cursor_of) {
        const auto for_each_element = [&](bool stores_only, const auto& visit) {
            for (int s = 0; s < loop_.access_count; ++s) {
                if (accesses_[s].uniform || (stores_only && accesses_[s].mode == no_mode)) continue;
                const cursor own = cursor_of(s);
                const address strip = address_of(strips_ + s * count);
                const int size = size_of(accesses_[s].type);
                run_.cursors[s] = {.at = strip, .next_row = 0, .next_column = size};
                for (std::int64_t i = 0; i < count; ++i)
                    visit(strip + i * size, own.at + items[i] * own.next_column, size);
            }
        };
        for_each_element(false, [](address strip, address own, int size) { copy_element(strip, own, size); });
        run_kernel(count);
        for_each_element(true, [](address strip, address own, int size) { copy_element(own, strip, size); });
    }

    const context& run_;
    const phase& loop_;
    const access* accesses_;
    int condition_;
    int items_[stretch / straggling_share + 1];
    alignas(64) std::int64_t strips_[room];
};

}  // namespace weft::detail::simd::inline WEFT_ISA
