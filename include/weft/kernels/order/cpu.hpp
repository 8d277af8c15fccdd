#pragma once

#include <weft/core/sink.hpp>
#include <weft/core/team.hpp>
#include <weft/kernels/order/keys.hpp>
#include <weft/kernels/order/stable_sort.hpp>
#include <weft/support/vector.hpp>

// Sorting and searching on the CPU. Threads take whole rows, and each sorts their keys in its own scratch.

namespace weft::detail::simd::inline WEFT_ISA {

/// The elements of an operand or a result along one axis.
template <class T>
struct strided_row {
    T* data;
    std::int64_t stride;
    std::int64_t length;

    WEFT_INLINE auto operator()(std::int64_t i) const { return read_element(data + i * stride); }
    WEFT_INLINE T& at(std::int64_t i) const { return data[i * stride]; }
};

/// Row `number` along `axis`, in row-major order. A tensor of rank 0 is one row.
template <class T>
WEFT_INLINE strided_row<T> row_along(T* data, const auto& all, int axis, std::int64_t number) {
    if (all.rank == 0) return {.data = data, .stride = 0, .length = 1};
    for (int a = all.rank - 1; a >= 0; --a) {
        if (a == axis) continue;
        const std::int64_t outer = number < all.extent(a) ? 0 : number / all.extent(a);
        data += (number - outer * all.extent(a)) * all.stride(a);
        number = outer;
    }
    return {.data = data, .stride = all.stride(axis), .length = all.extent(axis)};
}

/// Calls `sort_row(result, operand, scratch)` for each row along `axis`.
void sort_each_row(const auto& y, const auto& x, int axis, const teamwork<std::int64_t>& work, const auto& sort_row) {
    if (y.size() == 0) return;
    constexpr double work_per_element = 64;
    const std::int64_t rows = y.size() / y.extent(axis);
    work.split(rows == 1 ? 0 : work_per_element * static_cast<double>(x.size()), [&](share part, auto scratch) {
        for (std::int64_t r = part.begin(rows), end = part.end(rows); r < end; ++r)
            sort_row(row_along(y.data(mode::write{}), y, axis, r), row_along(x.data(), x, axis, r), scratch);
    });
}

/// Equal keys may stand for different bits, as those of -0 and +0 do. Such elements are copied in the order of `x`.
template <class T>
void sort_values(strided_row<T> y, strided_row<const T> x, std::span<std::int64_t> scratch) {
    struct [[gnu::may_alias]] entry {
        sort_key<T> key;
    };
    auto* const room = reinterpret_cast<entry*>(scratch.data());
    for (std::int64_t i = 0; i < x.length; ++i) room[i].key = sort_key_of<false>(x(i));
    const entry* const ordered = stable_sort(room, room + x.length, x.length);
    std::int64_t source = 0;
    for (std::int64_t i = 0; i < x.length; ++i) {
        const sort_key<T> key = ordered[i].key;
        if (std::is_floating_point_v<T> && (key == sort_key_of<false>(T{}) || key == greatest_value<sort_key<T>>)) {
            if (i == 0 || ordered[i - 1].key != key) source = 0;
            while (sort_key_of<false>(x(source)) != key) ++source;
            y.at(i) = x(source++);
        } else {
            y.at(i) = element_of_key<T>(key);
        }
    }
}

/// Whether an element of the block of `x` from `first` on is NaN or above `bound`. The compiler vectorises this.
template <int Block, class T>
WEFT_INLINE bool has_greater(const T* first, T bound) {
    sort_key<T> any = 0;
    for (int i = 0; i < Block; ++i) any |= !(read_element(first + i) <= bound);
    return any != 0;
}

/// The positions of the first elements of `x` in the order, as many as `y` has. Candidates collect in half of the
/// scratch. Whenever that is full, the best of them stay, and the worst of those bars the way for later ones.
template <bool Descends, class T>
void find_first(strided_row<std::int64_t> y, strided_row<const T> x, std::span<std::int64_t> scratch) {
    struct [[gnu::may_alias]] entry {
        sort_key<T> key;
        std::int64_t position;
    };
    constexpr int block = 16;
    const auto capacity = static_cast<std::int64_t>(scratch.size_bytes() / sizeof(entry) / 2);
    auto* const room = reinterpret_cast<entry*>(scratch.data());
    std::int64_t count = 0;
    const auto keep_best = [&] {
        const entry* const ordered = stable_sort(room, room + capacity, count);
        count = y.length;
        for (std::int64_t i = 0; ordered != room && i < count; ++i) room[i] = ordered[i];
    };
    for (; count < capacity; ++count) room[count] = {sort_key_of<Descends>(x(count)), count};
    keep_best();
    for (std::int64_t next = capacity; next < x.length;) {
        const entry worst = room[y.length - 1];
        if (const T bound = x(worst.position); Descends && x.stride == 1)
            while (next + block < x.length && !has_greater<block>(x.data + next, bound)) next += block;
        for (const std::int64_t end = lesser(next + block, x.length); next < end && count < capacity; ++next) {
            room[count] = {sort_key_of<Descends>(x(next)), next};
            count += room[count].key < worst.key;
        }
        if (count == capacity) keep_best();
    }
    if (count > y.length) keep_best();
    for (std::int64_t i = 0; i < y.length; ++i) y.at(i) = room[i].position;
}

/// Whether `x` is a number whose place is behind an `entry` of the table.
template <bool IsRight, class T>
WEFT_INLINE bool lies_behind(T x, T entry) {
    return IsRight ? entry <= x : entry < x;
}

/// Binary searches for `Count` values from `first` on, in lockstep. So their loads overlap, and no branch depends on
/// one.
template <bool IsRight, unsigned Count, class T>
WEFT_INLINE void search_some(strided_row<std::int64_t> y, strided_row<const T> table, strided_row<const T> x,
                             std::int64_t first) {
    T values[Count];
    std::int64_t low[Count];
    bool has_nan = false;
    WEFT_UNROLLED for (unsigned k = 0; k < Count; ++k) {
        values[k] = x(first + k);
        low[k] = 0;
        has_nan |= values[k] != values[k];
    }
    for (std::int64_t left = table.length; left > 0; left /= 2) {
        const std::int64_t step = left - left / 2;
        const strided_row<const T> ahead{.data = &table.at(step - 1), .stride = table.stride, .length = 0};
        WEFT_UNROLLED for (unsigned k = 0; k < Count; ++k) {
            low[k] += step & -std::int64_t{lies_behind<IsRight>(values[k], ahead(low[k]))};
        }
    }
    WEFT_UNROLLED for (unsigned k = 0; k < Count; ++k) y.at(first + k) = low[k];
    for (unsigned k = 0; has_nan && k < Count; ++k)
        y.at(first + k) = place_in<IsRight>(table, table.length, x(first + k));
}

template <bool IsRight, class T>
void search_row(strided_row<std::int64_t> y, strided_row<const T> table, strided_row<const T> x, std::int64_t first,
                std::int64_t end) {
    constexpr unsigned width = 8;
    while (first + width <= end) {
        search_some<IsRight, width>(y, table, x, first);
        first += width;
        // Values that are themselves in order often have the place of the one before.
        const std::int64_t place = y(first - 1);
        if (place == 0 || place == table.length) continue;
        const T low = table(place - 1);
        const T high = table(place);
        for (; first < end && lies_behind<IsRight>(x(first), low) > lies_behind<IsRight>(x(first), high); ++first)
            y.at(first) = place;
    }
    for (; first < end; ++first) search_some<IsRight, 1>(y, table, x, first);
}

/// Threads take equal parts of the values, in row-major order.
template <bool IsRight, class T, int Rank>
void search_each(const auto& y, const weft::operand<T, 1>& table, const weft::operand<T, Rank>& x,
                 const teamwork<>& work) {
    if (y.size() == 0) return;
    constexpr double work_per_value = 64;
    const std::int64_t length = Rank == 0 ? 1 : x.extent(greater_of(Rank - 1, 0));
    work.split(work_per_value * static_cast<double>(x.size()), [&](share part, auto) {
        const std::int64_t first = part.begin(x.size());
        const std::int64_t end = part.end(x.size());
        for (std::int64_t r = first / length; r * length < end; ++r)
            search_row<IsRight>(row_along(y.data(mode::write{}), y, Rank - 1, r), row_along(table.data(), table, 0, 0),
                                row_along(x.data(), x, Rank - 1, r), greater_of<std::int64_t>(first - r * length, 0),
                                lesser(length, end - r * length));
    });
}

}  // namespace weft::detail::simd::inline WEFT_ISA
