#pragma once

#include <bit>
#include <cstdint>
#include <weft/ir/shape.hpp>
#include <weft/support/vector.hpp>
#include <weft/target/fixed.hpp>

namespace weft::detail {

/// Hands out stretches of an address space that grows as needed, and takes them back, each in constant time. Like a
/// `malloc` with segregated fits, it joins free neighbours and keeps a list of them for each power of two.
class free_list {
public:
    /// Returns the block that holds the bytes.
    constexpr int take(std::int64_t bytes) {
        int index = find_free(bytes);
        if (index == none && top_ != none && blocks_[top_].is_free) index = top_;
        if (index == none) index = insert_after(top_, top_ == none ? 0 : blocks_[top_].end);
        else unlist(index);
        const std::int64_t end = blocks_[index].start + bytes;
        if (end < blocks_[index].end) {
            const int rest = insert_after(index, end);
            blocks_[rest].end = blocks_[index].end;
            enlist(rest);
        }
        blocks_[index].end = end;
        return index;
    }

    constexpr std::int64_t start_of(int index) const { return blocks_[index].start; }

    constexpr void give_back(int index) {
        if (const int above = blocks_[index].above; above != none && blocks_[above].is_free) {
            unlist(above);
            join_with_next(index);
        }
        if (const int below = blocks_[index].below; below != none && blocks_[below].is_free) {
            unlist(below);
            join_with_next(below);
            index = below;
        }
        enlist(index);
    }

private:
    static constexpr int classes = 64;
    static constexpr int tries = planner_limits.free_blocks_tried;

    struct block {
        std::int64_t start = 0;
        std::int64_t end = 0;
        int below = none;
        int above = none;
        bool is_free = false;
        int previous = none;  ///< in the list of its class
        int next = none;
    };

    static constexpr int class_of(std::int64_t bytes) {
        return 63 - std::countl_zero(static_cast<std::uint64_t>(bytes));
    }

    constexpr int& list_of(int index) {
        return first_free_.data[class_of(blocks_.data[index].end - blocks_.data[index].start)];
    }

    constexpr int find_free(std::int64_t bytes) const {
        const int own = class_of(bytes);
        int index = first_free_.data[own];
        for (int i = 0; i < tries && index != none; ++i) {
            if (blocks_.data[index].end - blocks_.data[index].start >= bytes) return index;
            index = blocks_.data[index].next;
        }
        for (int larger = own + 1; larger <= highest_class_; ++larger)
            if (first_free_.data[larger] != none) return first_free_.data[larger];
        return none;
    }

    constexpr void enlist(int index) {
        int& first = list_of(index);
        block& it = blocks_.data[index];
        it.is_free = true;
        it.previous = none;
        it.next = first;
        if (first != none) blocks_.data[first].previous = index;
        first = index;
        highest_class_ = greater_of(highest_class_, class_of(it.end - it.start));
    }

    constexpr void unlist(int index) {
        block& it = blocks_.data[index];
        it.is_free = false;
        (it.previous == none ? list_of(index) : blocks_.data[it.previous].next) = it.next;
        if (it.next != none) blocks_.data[it.next].previous = it.previous;
    }

    /// Adds an empty block.
    constexpr int insert_after(int below, std::int64_t start) {
        const int above = below == none ? none : blocks_.data[below].above;
        const int index = blocks_.push({.start = start, .end = start, .below = below, .above = above});
        if (below != none) blocks_.data[below].above = index;
        (above == none ? top_ : blocks_.data[above].below) = index;
        return index;
    }

    constexpr void join_with_next(int index) {
        block& it = blocks_.data[index];
        it.end = blocks_.data[it.above].end;
        it.above = blocks_.data[it.above].above;
        (it.above == none ? top_ : blocks_.data[it.above].below) = index;
    }

    vector<block> blocks_;
    vector<int> first_free_{classes, none};
    int highest_class_ = 0;
    int top_ = none;
};

}  // namespace weft::detail
