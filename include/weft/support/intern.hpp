#pragma once

#include <cstdint>
#include <weft/support/vector.hpp>

namespace weft::detail {

inline constexpr std::uint64_t hash_factor = 0x9e3779b97f4a7c15;

constexpr std::uint64_t mix(std::uint64_t hash, std::int64_t value) {
    return ((hash >> 29 ^ hash) + static_cast<std::uint64_t>(value) + 1) * hash_factor;
}

/// Keeps the elements of one table distinct. An element has a member `hash` and an `operator==`.
class intern_index {
public:
    /// The index of the element that equals `element`, which is appended if there is none.
    template <class T>
    constexpr int intern(vector<T>& table, const T& element) {
        if (indexed_ != table.size || 2 * table.size >= slots_.size) catch_up(table);
        int slot = static_cast<int>(element.hash >> 40) & (slots_.size - 1);
        for (; slots_.data[slot] >= 0; slot = (slot + 1) & (slots_.size - 1))
            if (table.data[slots_.data[slot]].hash == element.hash && table.data[slots_.data[slot]] == element)
                return slots_.data[slot];
        ++indexed_;
        return slots_.data[slot] = table.push(element);
    }

    /// Makes room for `count` elements.
    constexpr void reserve(int count) {
        int size = 16;
        while (size <= 2 * count) size *= 2;
        slots_ = vector<int>(size, -1);
        indexed_ = 0;
    }

private:
    template <class T>
    constexpr void catch_up(const vector<T>& table) {
        if (2 * table.size >= slots_.size) reserve(2 * table.size);
        for (; indexed_ < table.size; ++indexed_) {
            int slot = static_cast<int>(table.data[indexed_].hash >> 40) & (slots_.size - 1);
            while (slots_.data[slot] >= 0) slot = (slot + 1) & (slots_.size - 1);
            slots_.data[slot] = indexed_;
        }
    }

    vector<int> slots_;
    int indexed_ = 0;
};

}  // namespace weft::detail
