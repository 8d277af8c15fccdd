#pragma once

#include <memory>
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
    constexpr vector(int count, const T& fill) : data(allocate(count + 1)), size(count), capacity(count + 1) {
        for (int i = 0; i < count; ++i) data[i] = fill;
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
        if (capacity > 0) release();
        data = other.data;
        size = other.size;
        capacity = other.capacity;
        other.size = other.capacity = 0;
        return *this;
    }
    constexpr ~vector() {
        if (capacity > 0) release();
    }

    /// Refers to `count` elements that outlive this vector. Call `own()` before changing one.
    constexpr void borrow(const T* elements, int count) {
        data = const_cast<T*>(elements);
        size = count;
    }
    constexpr void own() { reserve(size); }

    constexpr void reserve(int count) {
        if (count <= capacity) return;
        T* larger = allocate(count);
        for (int i = 0; i < size; ++i) larger[i] = data[i];
        if (capacity > 0) release();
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

private:
    // `new T[count]` runs the default member initialisers on all the room, which costs g++ five times as much as
    // filling it. These versions let a constant evaluation assign to raw memory instead, as any program may at run
    // time.
    static constexpr bool leaves_room_raw = WEFT_DETAIL_GCC > 0 && WEFT_DETAIL_GCC < 15 && __is_trivially_copyable(T) &&
                                            !__is_trivially_constructible(T);

    static constexpr T* allocate(int count) {
        if constexpr (leaves_room_raw) return std::allocator<T>().allocate(static_cast<unsigned>(count));
        else return new T[static_cast<unsigned>(count)];
    }

    constexpr void release() {
        if constexpr (leaves_room_raw) std::allocator<T>().deallocate(data, static_cast<unsigned>(capacity));
        else delete[] data;
    }
};

template <class T>
WEFT_HOST_DEVICE WEFT_INLINE constexpr T lesser(T a, T b) {
    return b < a ? b : a;
}

template <class T>
WEFT_HOST_DEVICE WEFT_INLINE constexpr T greater_of(T a, T b) {
    return a < b ? b : a;
}

}  // namespace weft::detail
