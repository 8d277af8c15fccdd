#pragma once

#include <weft/backend/cpu/runtime/cursor.hpp>
#include <weft/backend/cpu/simd/shuffles.hpp>

// Copies between strided memory and the packed strips that kernels work on.

namespace weft::detail::simd::inline WEFT_ISA {

/// Two axes of memory, with strides in bytes.
struct plane {
    address at;
    std::int64_t next_column;
    std::int64_t next_row;
};

WEFT_INLINE plane moved(const plane& p, std::int64_t columns, std::int64_t rows) {
    return {
        .at = p.at + columns * p.next_column + rows * p.next_row, .next_column = p.next_column, .next_row = p.next_row};
}

WEFT_INLINE plane transposed(const plane& p) {
    return {.at = p.at, .next_column = p.next_row, .next_row = p.next_column};
}

/// A shuffle that adds what vector `Source` of `Ways` contributes to vector `Result`. `Zips` tells whether the
/// sequences are to be interleaved, or taken apart.
template <bool Zips, int Ways, int Result, int Source>
constexpr int regrouped(int lane, int count) {
    const int element = Result * count + lane;
    const int place = Zips ? element % Ways * count + element / Ways : Ways * lane + Result;
    return place / count == Source ? count + place % count : Source == 1 && place < count ? place : lane;
}

template <bool Zips, int Ways, int Result = 0, class T>
WEFT_INLINE void store_regrouped(const vec<T>* sources, address to, std::int64_t next) {
    vec<T> result = shuffled<regrouped<Zips, Ways, Result, 1>>(sources[0], sources[1]);
    if constexpr (Ways > 2) result = shuffled<regrouped<Zips, Ways, Result, 2>>(result, sources[2]);
    if constexpr (Ways > 3) result = shuffled<regrouped<Zips, Ways, Result, 3>>(result, sources[3]);
    __builtin_memcpy(pointer_to<char>(to), &result, sizeof result);
    if constexpr (Result + 1 < Ways) store_regrouped<Zips, Ways, Result + 1>(sources, to + next, next);
}

/// Interleaves sequences that lie `pitch` apart, or does the reverse. Returns how far whole vectors went.
template <class T, bool Zips, int Ways>
std::int64_t regroup(address to, address from, std::int64_t pitch, std::int64_t length) {
    constexpr std::int64_t bytes = sizeof(vec<T>);
    for (std::int64_t left = length; left >= width<T>; left -= width<T>) {
        vec<T> sources[static_cast<unsigned>(Ways)];
        WEFT_UNROLLED for (int i = 0; i < Ways; ++i) {
            sources[i] = vec<T>::load(pointer_to<T>(from + i * (Zips ? pitch : bytes)));
        }
        store_regrouped<Zips, Ways>(sources, to, Zips ? bytes : pitch);
        from += Zips ? bytes : Ways * bytes;
        to += Zips ? Ways * bytes : bytes;
    }
    return length / width<T> * width<T>;
}

template <class T, bool Zips>
WEFT_INLINE auto regrouper(std::int64_t ways) {
    return ways == 2 ? regroup<T, Zips, 2> : ways == 3 ? regroup<T, Zips, 3> : regroup<T, Zips, 4>;
}

template <int Size>
void copy_plane(plane to, plane from, std::int64_t columns, std::int64_t rows) {
    if constexpr (Size >= 4) {
        using T = std::conditional_t<Size == 4, float, double>;
        if (rows >= 2 && rows <= 4 && columns >= width<T> && to.next_column == Size && from.next_row == Size &&
            from.next_column == rows * Size) {
            const std::int64_t done = regrouper<T, false>(rows)(to.at, from.at, to.next_row, columns);
            to = moved(to, done, 0);
            from = moved(from, done, 0);
            columns -= done;
        } else if (columns >= 2 && columns <= 4 && rows >= width<T> && to.next_column == Size &&
                   to.next_row == columns * Size && from.next_row == Size) {
            const std::int64_t done = regrouper<T, true>(columns)(to.at, from.at, from.next_column, rows);
            to = moved(to, 0, done);
            from = moved(from, 0, done);
            rows -= done;
        } else if (lesser(columns, rows) >= 8) {
            if (to.next_column == Size && from.next_row == Size && from.next_column != Size)
                return store_transposed(pointer_to<T>(to.at), to.next_row / Size, false, pointer_to<T>(from.at),
                                        from.next_column / Size, columns, rows);
            if (from.next_column == Size && to.next_row == Size && to.next_column != Size)
                return store_transposed(pointer_to<T>(to.at), to.next_column / Size, false, pointer_to<T>(from.at),
                                        from.next_row / Size, rows, columns);
        }
    }
    if (columns < rows) {
        const std::int64_t longer = rows;
        to = transposed(to);
        from = transposed(from);
        rows = columns;
        columns = longer;
    }
    for (std::int64_t row = 0; row < rows; ++row) {
        const address target = to.at + row * to.next_row;
        const address source = from.at + row * from.next_row;
        if (to.next_column == Size && from.next_column == Size && columns > 16) {
            __builtin_memcpy(pointer_to<char>(target), pointer_to<char>(source),
                             static_cast<std::size_t>(columns) * Size);
            continue;
        }
        for (std::int64_t column = 0; column < columns; ++column)
            __builtin_memcpy(pointer_to<char>(target + column * to.next_column),
                             pointer_to<char>(source + column * from.next_column), Size);
    }
}

/// Copies elements of `size` bytes between planes that do not overlap. It is a template, as are all its callers, so
/// that a program which copies nothing does not compile the transpositions.
template <class = void>
void copy_plane(int size, const plane& to, const plane& from, std::int64_t columns, std::int64_t rows) {
    if (size == 4) copy_plane<4>(to, from, columns, rows);
    else if (size == 8) copy_plane<8>(to, from, columns, rows);
    else if (size == 2) copy_plane<2>(to, from, columns, rows);
    else copy_plane<1>(to, from, columns, rows);
}

/// Writes the numbers that `from` would have as addresses.
inline void count_into(const plane& to, const plane& from, std::int64_t columns, std::int64_t rows) {
    constexpr int width = sizeof(vec<double>) / sizeof(double);
    const std::int64_t step = from.next_column;
    raw<std::int64_t, width>::type ramp{};
    for (int lane = 0; lane < width; ++lane) ramp[lane] = lane * step;
    for (std::int64_t row = 0; row < rows; ++row) {
        std::int64_t* const numbers = pointer_to<std::int64_t>(to.at + row * to.next_row);
        const std::int64_t first = from.at + row * from.next_row;
        std::int64_t column = 0;
        for (auto next = ramp + first; column + width <= columns; column += width) {
            __builtin_memcpy(numbers + column, &next, sizeof next);
            next += width * step;
        }
        for (; column < columns; ++column) numbers[column] = first + column * step;
    }
}

/// Sets `count` packed elements to `pattern`.
WEFT_INLINE void fill(int size, address to, bits pattern, std::int64_t count) {
    auto repeated = static_cast<std::uint64_t>(pattern) << (64 - 8 * size) >> (64 - 8 * size);
    for (int bytes = size; bytes < 8; bytes *= 2) repeated |= repeated << (8 * bytes);
    const auto all = vec<double>::from_pattern(vec<double>::words(repeated));
    std::int64_t done = 0;
    for (; done + std::int64_t{sizeof all} <= count * size; done += std::int64_t{sizeof all})
        __builtin_memcpy(pointer_to<char>(to + done), &all, sizeof all);
    for (; done < count * size; done += size)
        if (size == 8) __builtin_memcpy(pointer_to<char>(to + done), &repeated, 8);
        else if (size == 4) __builtin_memcpy(pointer_to<char>(to + done), &repeated, 4);
        else if (size == 2) __builtin_memcpy(pointer_to<char>(to + done), &repeated, 2);
        else __builtin_memcpy(pointer_to<char>(to + done), &repeated, 1);
}

}  // namespace weft::detail::simd::inline WEFT_ISA
