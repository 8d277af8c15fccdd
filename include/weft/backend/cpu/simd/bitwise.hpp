#pragma once

#include <weft/backend/cpu/simd/integers.hpp>

// The operations on the bits of integers that fit one register, of any width and signedness.

namespace weft::detail::simd::inline WEFT_ISA {

/// The bits of the narrowest lanes that one instruction shifts by a count each.
#if defined(__AVX512BW__)
inline constexpr int least_shifted_bits = 16;
#else
inline constexpr int least_shifted_bits = 32;
#endif

/// `x` shifted by `count`, which is less than the width of a lane. Narrow lanes take a step for each bit of the count,
/// of which the compiler keeps those that a literal needs.
template <opcode Code, int Step = 1, class Vector, class Words>
WEFT_INLINE Vector shifted_by(Vector x, Words count) {
    constexpr int lane_bits = 8 * sizeof(x[0]);
    if constexpr (lane_bits >= least_shifted_bits) {
        const auto own = __builtin_bit_cast(Vector, count);
        return Code == opcode::shift_left ? x << own : x >> own;
    } else if constexpr (Step < lane_bits) {
        const Vector moved = Code == opcode::shift_left ? x << Step : x >> Step;
        return shifted_by<Code, 2 * Step>((count & Step) != 0 ? moved : x, count);
    } else {
        return x;
    }
}

/// A count that is negative, or too large, shifts every bit out.
template <opcode Code, class T, int Count>
WEFT_INLINE lanes<T, Count> shift_integers(const lanes<T, Count>& a, const lanes<T, Count>& b) {
    using words = typename raw<std::make_unsigned_t<T>, Count>::type;
    constexpr std::make_unsigned_t<T> last = 8 * sizeof(T) - 1;
    const auto count = __builtin_bit_cast(words, b.at);
    const auto is_beyond = __builtin_bit_cast(words, count > last);
    if constexpr (Code == opcode::shift_right && std::is_signed_v<T>) {
        return {shifted_by<Code>(a.at, (count | is_beyond) & last)};
    } else {
        const words moved = shifted_by<Code>(__builtin_bit_cast(words, a.at), count & last);
        return {__builtin_bit_cast(typename raw<T, Count>::type, moved & ~is_beyond)};
    }
}

/// The operation `Code`, for which `is_bitwise` holds.
template <opcode Code, class T, int Count>
WEFT_INLINE lanes<T, Count> combine_bits(const lanes<T, Count>& a, const auto&... b) {
    if constexpr (Code == opcode::invert) return {~a.at};
    else if constexpr (Code == opcode::logical_and) return {(a.at & ... & b.at)};
    else if constexpr (Code == opcode::logical_or) return {(a.at | ... | b.at)};
    else if constexpr (Code == opcode::logical_xor) return {(a.at ^ ... ^ b.at)};
    else return shift_integers<Code>(a, b...);
}

}  // namespace weft::detail::simd::inline WEFT_ISA
