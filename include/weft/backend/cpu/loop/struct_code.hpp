#pragma once

#include <weft/backend/cpu/loop/register_file.hpp>
#include <weft/backend/cpu/runtime/cursor.hpp>
#include <weft/backend/cpu/simd/zip.hpp>

// Loads and stores the fields of structs that lie end to end, in whole vectors. It does the work of all their
// instructions at once.

namespace weft::detail::simd::inline WEFT_ISA {

/// Whether that beats so many `transfers` of single fields or pairs, for structs of `size` elements.
constexpr bool pays_to_regroup(int size, int transfers) {
    // AVX2 has no instruction that shuffles two vectors across their halves.
    const int shuffle_cost = sizeof(vec<float>) == 32 ? 3 : 1;
    return size * zip_shuffles(size) * shuffle_cost < transfers;
}

/// The struct whose lowest field is instruction `First` of the listing `Text`.
template <const auto& Text, int First, class = std::make_integer_sequence<int, Text.lines[First].field.count>>
class struct_code;

template <const auto& Text, int First, int... Fields>
class struct_code<Text, First, std::integer_sequence<int, Fields...>> {
public:
    /// How many of a row's `columns` can go this way. A load that skips the last fields would reach beyond the row.
    WEFT_INLINE static std::int64_t reach(const cursor* accesses, std::int64_t columns) {
        if constexpr (source != none) columns = struct_code<Text, source>::reach(accesses, columns);
        const bool is_packed = (lies_in_place<Fields>(accesses) && ...);
        return !is_packed ? 0 : position<size - 1> == none ? columns - 1 : columns;
    }

    template <int... Vs>
    WEFT_INLINE static void load([[maybe_unused]] auto* file, [[maybe_unused]] const address* rows,
                                 [[maybe_unused]] std::int64_t column) {
        if constexpr (first.act == action::load || source != none)
            (load_vector(file, Vs, rows, column + Vs * lanes), ...);
    }

    template <int... Vs>
    WEFT_INLINE static void store([[maybe_unused]] auto* file, [[maybe_unused]] const address* rows,
                                  [[maybe_unused]] std::int64_t column) {
        if constexpr (first.act == action::store)
            (store_vector(file, Vs, start(rows, first.access, column + Vs * lanes)), ...);
    }

private:
    static constexpr const instruction& first = Text.lines[First];
    static constexpr int size = sizeof...(Fields);
    static constexpr int lanes = Text.forms[First].lanes;
    using T = moved_t<first.type>;
    using native = typename raw<T, lanes>::type;
    static constexpr std::int64_t element_bytes = sizeof(T);

    /// The instruction of a field, or `none`.
    template <int Field>
    static constexpr int position = Text.position_of(First, Field);

    /// The struct whose fields a store only permutes, or `none`.
    static constexpr int source = Text.permuted_struct(First);

    /// The register that a store takes a field from.
    template <int Field>
    static constexpr int stored = source != none ? position<Field> : Text.lines[position<Field>].operand[0];

    template <int Field>
    WEFT_INLINE static bool lies_in_place([[maybe_unused]] const cursor* accesses) {
        if constexpr (position<Field> == none) return true;
        else {
            const cursor& lowest = accesses[first.access];
            const cursor& own = accesses[Text.lines[position<Field>].access];
            return own.at == lowest.at + Field * element_bytes && own.next_row == lowest.next_row &&
                   own.next_column == size * element_bytes;
        }
    }

    WEFT_INLINE static T* start(const address* rows, int access, std::int64_t column) {
        return pointer_to<T>(rows[access]) + column * size;
    }

    WEFT_INLINE static native read(const T* from, int vector) {
        return native_of<T, lanes>(simd::load<lanes, false>(from + vector * lanes, lanes));
    }

    template <int Field>
    WEFT_INLINE static void keep([[maybe_unused]] auto* file, [[maybe_unused]] int v, [[maybe_unused]] native value) {
        if constexpr (position<Field> != none)
            value_in<first.type, first.type>(file[position<Field>][v]) = pack_of<T, lanes>(value);
    }

    /// A store that only permutes keeps its source in the registers of its own instructions, which have no other use.
    WEFT_INLINE static void load_vector(auto* file, int v, const address* rows, std::int64_t column) {
        constexpr int access = Text.lines[source != none ? source : First].access;
        native all[] = {read(start(rows, access, column), Fields)...};
        if constexpr (source == none) regroup<false, size>(all);
        (keep<Fields>(file, v, all[Fields]), ...);
    }

    static constexpr int origin_of(int element) {
        return element / size * size +
               Text.lines[Text.lines[Text.position_of(First, element % size)].operand[0]].field.index;
    }

    WEFT_INLINE static void store_vector(auto* file, int v, T* to) {
        native all[] = {native_of<T, lanes>(value_in<first.type, first.type>(file[stored<Fields>][v]))...};
        const auto write = [to](native value, int vector) WEFT_INLINE_LAMBDA {
            simd::store<lanes, false>(pack_of<T, lanes>(value), to + vector * lanes, lanes);
        };
        if constexpr (source != none) {
            (write(permuted<origin_of, Fields, size - 1>(all, std::make_integer_sequence<int, lanes>{}), Fields), ...);
        } else {
            regroup<true, size>(all);
            (write(all[Fields], Fields), ...);
        }
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
