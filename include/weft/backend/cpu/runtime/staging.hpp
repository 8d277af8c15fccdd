#pragma once

#include <weft/backend/cpu/runtime/cursor.hpp>
#include <weft/backend/cpu/simd/shuffles.hpp>
#include <weft/backend/cpu/simd/zip.hpp>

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

/// Interleaves sequences that lie `pitch` apart, or does the reverse. Returns how far whole vectors went.
template <class T, bool Zips, int Ways>
std::int64_t regroup_rows(address to, address from, std::int64_t pitch, std::int64_t length) {
    constexpr std::int64_t bytes = sizeof(vec<T>);
    for (std::int64_t left = length; left >= width<T>; left -= width<T>) {
        typename raw<T, width<T>>::type all[static_cast<unsigned>(Ways)];
        WEFT_UNROLLED for (int i = 0; i < Ways; ++i)
            __builtin_memcpy(all + i, pointer_to<char>(from + i * (Zips ? pitch : bytes)), bytes);
        regroup<Zips, Ways>(all);
        WEFT_UNROLLED for (int i = 0; i < Ways; ++i)
            __builtin_memcpy(pointer_to<char>(to + i * (Zips ? bytes : pitch)), all + i, bytes);
        from += Zips ? bytes : Ways * bytes;
        to += Zips ? Ways * bytes : bytes;
    }
    return length / width<T> * width<T>;
}

template <class T, bool Zips>
WEFT_INLINE auto regrouper(std::int64_t ways) {
    return ways == 2 ? regroup_rows<T, Zips, 2> : ways == 3 ? regroup_rows<T, Zips, 3> : regroup_rows<T, Zips, 4>;
}

/// Copies a plane that has no room for squares.
template <int Size>
WEFT_INLINE void copy_rows(plane to, plane from, std::int64_t columns, std::int64_t rows) {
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

/// So many planes, each so many bytes after the one before.
struct plane_batch {
    std::int64_t count = 1;
    std::int64_t next_to = 0;
    std::int64_t next_from = 0;
};

/// Copies planes whose target has unit stride along the columns, and whose source has it along the rows. It takes the
/// widest squares that fit, and the last ones move back over their neighbours. The source's rows are too many for the
/// processor to prefetch.
template <class T, int Side = width<T>>
void copy_squares(const plane& to, const plane& from, std::int64_t columns, std::int64_t rows,
                  const plane_batch& batch) {
    if constexpr (Side > 4)
        if (lesser(columns, rows) < Side) return copy_squares<T, Side / 2>(to, from, columns, rows, batch);
    const std::int64_t to_pitch = to.next_row;
    const std::int64_t from_pitch = from.next_column;
    const plane_batch planes = batch;
    for (std::int64_t column = 0; column < columns; column += Side) {
        for (std::int64_t row = 0; row < rows; row += Side) {
            address target = moved(to, lesser(column, columns - Side), lesser(row, rows - Side)).at;
            address source = moved(from, lesser(column, columns - Side), lesser(row, rows - Side)).at;
            WEFT_ROLLED for (std::int64_t left = planes.count; left > 0; --left) {
                typename raw<T, Side>::type square[static_cast<unsigned>(Side)];
                WEFT_UNROLLED_16 for (int k = 0; k < Side; ++k) {
                    if (Side == width<T>) __builtin_prefetch(pointer_to<char>(source + k * from_pitch + 128), 0, 2);
                    __builtin_memcpy(square + k, pointer_to<char>(source + k * from_pitch), sizeof *square);
                }
                transpose_natives<Side>(square);
                WEFT_UNROLLED_16 for (int k = 0; k < Side; ++k)
                    __builtin_memcpy(pointer_to<char>(target + k * to_pitch), square + k, sizeof *square);
                target += planes.next_to;
                source += planes.next_from;
            }
        }
    }
}

template <int Size>
void copy_plane(plane to, plane from, std::int64_t columns, std::int64_t rows, const plane_batch& batch = {}) {
    using T = std::conditional_t<Size == 4, float, double>;
    if constexpr (Size >= 4) {
        const std::int64_t shorter = lesser(columns, rows);
        if (shorter > 4 || (shorter == 4 && greater_of(columns, rows) < 2 * width<T>)) {
            if (to.next_column == Size && from.next_row == Size && from.next_column != Size)
                return copy_squares<T>(to, from, columns, rows, batch);
            if (from.next_column == Size && to.next_row == Size && to.next_column != Size)
                return copy_squares<T>(transposed(to), transposed(from), rows, columns, batch);
        }
    }
    for (std::int64_t i = 0; i < batch.count; ++i) {
        copy_rows<Size>(to, from, columns, rows);
        to.at += batch.next_to;
        from.at += batch.next_from;
    }
}

/// Copies elements of `size` bytes between planes that do not overlap. It is a template, as are all its callers, so
/// that a program which copies nothing does not compile the transpositions.
template <class = void>
void copy_plane(int size, const plane& to, const plane& from, std::int64_t columns, std::int64_t rows,
                const plane_batch& batch = {}) {
    if (size == 4) copy_plane<4>(to, from, columns, rows, batch);
    else if (size == 8) copy_plane<8>(to, from, columns, rows, batch);
    else if (size == 2) copy_plane<2>(to, from, columns, rows, batch);
    else copy_plane<1>(to, from, columns, rows, batch);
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
