#pragma once

#include <utility>
#include <weft/backend/cpu/simd/transpose.hpp>
#include <weft/backend/frame.hpp>

// Loads and stores two neighbouring fields of structs that lie `stride` bytes apart. Each transfer moves both fields of
// a struct, and one shuffle within blocks of 16 bytes sorts them, so it takes half the work of going a lane at a time.

namespace weft::detail::simd::inline WEFT_ISA {

template <class T>
class field_pairs {
public:
    /// The first fields, or with a `Field` of 1 the second. The compiler shares the loads between the two.
    template <int Field>
    WEFT_INLINE static vec<T> load(address from, std::int64_t stride) {
        const auto low = vec<T>::from_native(load_blocks<blocks>(from, stride));
        const auto high = vec<T>::from_native(load_blocks<blocks>(from + per_block / 2 * stride, stride));
        return shuffled<unzipped<Field>>(low, high);
    }

    WEFT_INLINE static void store(vec<T> first, vec<T> second, address to, std::int64_t stride) {
        store_blocks<blocks>(__builtin_bit_cast(words<blocks>, shuffled<zipped<0>>(first, second).as_native()), to,
                             stride);
        store_blocks<blocks>(__builtin_bit_cast(words<blocks>, shuffled<zipped<1>>(first, second).as_native()),
                             to + per_block / 2 * stride, stride);
    }

private:
    static constexpr int per_block = 16 / sizeof(T);
    static constexpr int blocks = width<T> / per_block;

    template <int Blocks>
    using words = typename raw<double, 2 * Blocks>::type;

    template <int Field>
    static constexpr int unzipped(int lane, int count) {
        const int place = 2 * (lane % per_block) + Field;
        return lane / per_block * per_block + place % per_block + place / per_block * count;
    }

    template <int Half>
    static constexpr int zipped(int lane, int count) {
        return lane / per_block * per_block + (Half * per_block + lane % per_block) / 2 + lane % 2 * count;
    }

    /// The lanes of `a` and then `b`, from `First` on.
    template <int First, class Vector, int... Lanes>
    WEFT_INLINE static auto lanes_from(Vector a, Vector b, std::integer_sequence<int, Lanes...>) {
        return __builtin_shufflevector(a, b, (First + Lanes)...);
    }

    /// Each block has the first half of the structs that a block of the result has.
    template <int Blocks>
    WEFT_INLINE static words<Blocks> load_blocks(address from, std::int64_t stride) {
        if constexpr (Blocks > 1) {
            return lanes_from<0>(load_blocks<Blocks / 2>(from, stride),
                                 load_blocks<Blocks / 2>(from + Blocks / 2 * per_block * stride, stride),
                                 std::make_integer_sequence<int, 2 * Blocks>{});
        } else if constexpr (sizeof(T) == 8) {
            return read<words<1>>(from);
        } else {
            return words<1>{read<double>(from), read<double>(from + stride)};
        }
    }

    template <int Blocks>
    WEFT_INLINE static void store_blocks(words<Blocks> value, address to, std::int64_t stride) {
        if constexpr (Blocks > 1) {
            constexpr std::make_integer_sequence<int, Blocks> half;
            store_blocks<Blocks / 2>(lanes_from<0>(value, value, half), to, stride);
            store_blocks<Blocks / 2>(lanes_from<Blocks>(value, value, half), to + Blocks / 2 * per_block * stride,
                                     stride);
        } else if constexpr (sizeof(T) == 8) {
            write(value, to);
        } else {
            write(double{value[0]}, to);
            write(double{value[1]}, to + stride);
        }
    }

    template <class Bytes>
    WEFT_INLINE static Bytes read(address from) {
        Bytes value;
        __builtin_memcpy(&value, pointer_to<char>(from), sizeof value);
        return value;
    }

    WEFT_INLINE static void write(auto value, address to) {
        __builtin_memcpy(pointer_to<char>(to), &value, sizeof value);
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
