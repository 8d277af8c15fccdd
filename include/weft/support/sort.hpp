#pragma once

#include <weft/support/vector.hpp>

namespace weft::detail {

/// The indices of `keys`, in ascending order of key. Equal keys keep their order.
template <class Key>
constexpr vector<int> sorted_order(const vector<Key>& keys) {
    const int count = keys.size;
    vector<int> order(count, 0);
    vector<int> merged(count, 0);
    for (int i = 0; i < count; ++i) order.data[i] = i;
    for (int run = 1; run < count; run *= 2) {
        for (int first = 0; first < count; first += 2 * run) {
            const int middle = lesser(first + run, count);
            const int last = lesser(first + 2 * run, count);
            for (int to = first, a = first, b = middle; to < last; ++to)
                merged.data[to] = b == last || (a < middle && keys.data[order.data[a]] <= keys.data[order.data[b]])
                                      ? order.data[a++]
                                      : order.data[b++];
        }
        int* const sorted = merged.data;
        merged.data = order.data;
        order.data = sorted;
    }
    return order;
}

/// `items` in ascending order of `keys[item]`, in linear time. Keys run from 0 to `key_count - 1`, and equal ones keep
/// their order.
constexpr vector<int> bucket_sorted(const vector<int>& items, const vector<int>& keys, int key_count) {
    vector<int> first(key_count, -1);
    vector<int> next(keys.size, -1);
    for (int i = items.size - 1; i >= 0; --i) {
        const int item = items.data[i];
        const int key = keys.data[item];
        next.data[item] = first.data[key];
        first.data[key] = item;
    }
    vector<int> order;
    order.reserve(items.size);
    for (int key = 0; key < key_count; ++key)
        for (int item = first.data[key]; item >= 0; item = next.data[item]) order.data[order.size++] = item;
    return order;
}

}  // namespace weft::detail
