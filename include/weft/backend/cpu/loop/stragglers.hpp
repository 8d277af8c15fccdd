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

    /// The loop has a condition, which the last instruction of its body tests, and has no slices.
    straggler_packer(const context& run, const phase& loop)
        : run_(run),
          loop_(loop),
          lines_(run.call.plan->instructions.data + run.call.plan->bodies[loop.body].first),
          count_(run.call.plan->bodies[loop.body].count),
          condition_(lines_[lines_[count_ - 1].partner].access) {}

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
    static void copy_element(address to, address from, std::int64_t size) {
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

    /// Accesses that share a register share a strip.
    void run_packed(const int* items, int count, const auto& cursor_of) {
        const auto copy = [&](const instruction& line, bool is_back) {
            const cursor own = cursor_of(line.access);
            const cursor strip = run_.cursors[line.access];
            for (std::int64_t i = 0; i < count; ++i) {
                const address packed = strip.at + i * strip.next_column;
                const address apart = own.at + items[i] * own.next_column;
                copy_element(is_back ? apart : packed, is_back ? packed : apart, strip.next_column);
            }
        };
        for (int i = 0; i < count_; ++i) {
            const instruction& line = lines_[i];
            if (line.reach != addressing::held) continue;
            run_.cursors[line.access] = {.at = address_of(strips_ + lines_[line.home].access * count),
                                         .next_row = 0,
                                         .next_column = size_of(line.type)};
            if (line.home == i) copy(line, false);
        }
        run_kernel(count);
        for (int i = 0; i < count_; ++i)
            if (lines_[i].act == action::store) copy(lines_[i], true);
    }

    const context& run_;
    const phase& loop_;
    const instruction* lines_;
    int count_;
    int condition_;  ///< the access that stores it
    int items_[stretch / straggling_share + 1];
    alignas(64) std::int64_t strips_[room];
};

}  // namespace weft::detail::simd::inline WEFT_ISA
