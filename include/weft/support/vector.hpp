#pragma once

#include <weft/support/config.hpp>

namespace weft::detail {

/// A growable array for constant evaluation, where `std::vector` is slow on g++ and fails on clang with libstdc++ 12.
///
/// It can also borrow a constant array, which it copies before it first grows. The members are public because a call
/// costs a constant evaluator many times what an index does: hot loops go through `data`.
template <class T>
struct vector {
    using value_type = T;

    T* data = nullptr;
    int size = 0;
    int capacity = 0;  ///< 0 while the elements are borrowed

    constexpr vector() = default;
    constexpr vector(int count, const T& fill) : data(new T[static_cast<unsigned>(count) + 1]), capacity(count + 1) {
        while (size < count) data[size++] = fill;
    }
    constexpr vector(const vector& other) : data(other.data), size(other.size) {
        if (other.capacity > 0) reserve(size + 1);
    }
    constexpr vector(vector&& other) noexcept : data(other.data), size(other.size), capacity(other.capacity) {
        other.size = other.capacity = 0;
    }
    constexpr vector& operator=(const vector& other) {
        if (this != &other) *this = vector(other);
        return *this;
    }
    constexpr vector& operator=(vector&& other) noexcept {
        if (capacity > 0) delete[] data;
        data = other.data, size = other.size, capacity = other.capacity;
        other.size = other.capacity = 0;
        return *this;
    }
    constexpr ~vector() {
        if (capacity > 0) delete[] data;
    }

    /// Refers to `count` elements that outlive this vector. Call `own()` before changing one.
    constexpr void borrow(const T* elements, int count) {
        data = const_cast<T*>(elements);
        size = count;
    }
    constexpr void own() { reserve(size + 1); }

    constexpr void reserve(int count) {
        if (count <= capacity) return;
        T* larger = new T[static_cast<unsigned>(count)];
        for (int i = 0; i < size; ++i) larger[i] = data[i];
        if (capacity > 0) delete[] data;
        data = larger;
        capacity = count;
    }

    /// Appends an element that is not one of this vector's own, and returns its index.
    constexpr int push(const T& element) {
        if (size >= capacity) reserve(4 * size + 8);
        data[size] = element;
        return size++;
    }

    WEFT_INLINE constexpr T& operator[](int i) { return data[i]; }
    WEFT_INLINE constexpr const T& operator[](int i) const { return data[i]; }
    WEFT_INLINE constexpr T* begin() { return data; }
    WEFT_INLINE constexpr T* end() { return size > 0 ? data + size : data; }
    WEFT_INLINE constexpr const T* begin() const { return data; }
    WEFT_INLINE constexpr const T* end() const { return size > 0 ? data + size : data; }
};

template <class T>
WEFT_HOST_DEVICE WEFT_INLINE constexpr T lesser(T a, T b) {
    return b < a ? b : a;
}

template <class T>
WEFT_HOST_DEVICE WEFT_INLINE constexpr T greater_of(T a, T b) {
    return a < b ? b : a;
}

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

}  // namespace weft::detail
