#pragma once

#include <weft/backend/cpu/simd/folds.hpp>
#include <weft/backend/cpu/simd/integers.hpp>
#include <weft/backend/cpu/simd/transfers.hpp>
#include <weft/backend/cpu/simd/vec.hpp>
#include <weft/backend/frame.hpp>

// The values of a loop body, all with the same number of lanes. Floats fill one register, and doubles beside them two.
// Integers are the compiler's vectors if they fit a register, and else arrays, as bool is.

namespace weft::detail::simd::inline WEFT_ISA {

/// Two vectors whose instructions alternate: the doubles beside one register of floats, or two for a user's body.
template <class Vector>
struct interleaved_pair {
    Vector low;
    Vector high;

    interleaved_pair() = default;
    WEFT_INLINE interleaved_pair(Vector first, Vector second) : low(first), high(second) {}
    WEFT_INLINE explicit interleaved_pair(ops::scalar auto value) : low(value), high(value) {}

    template <class Other>
    WEFT_INLINE static interleaved_pair<Other> with(Other first, Other second) {
        return {first, second};
    }
};

template <class Pack>
concept is_pair = requires(Pack pack) { pack.low; };

template <class Pack>
concept is_lanes = requires(Pack pack) { pack.at; };

/// `Count` elements of type `T`. A bool that `Carrier` compared stays in that type's masks.
template <class T, int Count, class Carrier = T>
constexpr auto pack_type() {
    if constexpr (!std::is_floating_point_v<Carrier>) {
        return std::type_identity<lanes<T, Count>>{};
    } else {
        using one = std::conditional_t<std::is_same_v<T, bool>, mask<Carrier>, vec<Carrier>>;
        return std::type_identity<std::conditional_t<Count == width<Carrier>, one, interleaved_pair<one>>>{};
    }
}

template <class T, int Count, class Carrier = T>
using pack = typename decltype(pack_type<T, Count, Carrier>())::type;

template <int Count, class T>
WEFT_INLINE pack<T, Count> repeat(T value) {
    if constexpr (integer_vector<T, Count>) {
        return {typename raw<T, Count>::type{} + value};
    } else if constexpr (is_lanes<pack<T, Count>>) {
        pack<T, Count> result{};
        for (int i = 0; i < Count; ++i) result.at[i] = value;
        return result;
    } else if constexpr (is_pair<pack<T, Count>>) {
        return {value, value};
    } else {
        return value;
    }
}

/// A pack of numbers that fits one register, as the compiler's vector.
template <class T, int Count>
WEFT_INLINE auto native_of(const pack<T, Count>& value) {
    if constexpr (std::is_floating_point_v<T>) return value.as_native();
    else return __builtin_bit_cast(typename raw<T, Count>::type, value.at);
}

template <class T, int Count>
WEFT_INLINE pack<T, Count> pack_of(typename raw<T, Count>::type value) {
    if constexpr (std::is_floating_point_v<T>) return vec<T>::from_native(value);
    else if constexpr (integer_vector<T, Count>) return {value};
    else return __builtin_bit_cast(pack<T, Count>, value);
}

/// Reads `count` elements that lie `stride` bytes apart, and repeats the first in the other lanes. The vector is built
/// in a register, since a load of what several stores wrote has to wait for the cache.
template <class T, int... Lanes>
WEFT_INLINE auto load_lanes(address from, std::int64_t stride, int count, std::integer_sequence<int, Lanes...>) {
    constexpr int all = sizeof...(Lanes);
    if constexpr (std::is_floating_point_v<T> || integer_vector<T, all>)
        return pack_of<T, all>(
            typename raw<T, all>::type{*pointer_to<T>(from + (Lanes < count ? Lanes : 0) * stride)...});
    else return lanes<T, all>{{read_element(pointer_to<T>(from + (Lanes < count ? Lanes : 0) * stride))...}};
}

/// Reads `count` elements, which are `Count` unless `Partial`. Spare lanes repeat elements that exist.
template <int Count, bool Partial, class T>
WEFT_INLINE pack<T, Count> load(const T* from, int count) {
    constexpr int half = Count / 2;
    if constexpr (integer_vector<T, Count> && !Partial) {
        typename raw<T, Count>::type all;
        __builtin_memcpy(&all, from, sizeof all);
        return {all};
    } else if constexpr (integer_vector<T, Count> && sizeof(T) >= 4) {
        return load_lanes<T>(address_of(from), sizeof(T), count, std::make_integer_sequence<int, Count>{});
    } else if constexpr (is_lanes<pack<T, Count>>) {
        pack<T, Count> result{};
        for (int i = 0; i < Count; ++i) result.at[i] = read_element(from + (!Partial || i < count ? i : 0));
        return result;
    } else if constexpr (!is_pair<pack<T, Count>>) {
        if constexpr (Partial) return load_first(from, count);
        else return vec<T>::load(from);
    } else if (Partial && count < Count) {
        // Each spare lane repeats element 0, as in the packs of other types that it meets.
        const vec<T> low = load_first(from, count < half ? count : half);
        if (count <= half) return {low, *from};
        return {low, select(first_lanes<T>(count - half), load_first(from + half, count - half), vec<T>(*from))};
    } else {
        return {vec<T>::load(from), vec<T>::load(from + half)};
    }
}

template <int Count, bool Partial, class T>
WEFT_INLINE void store(const pack<T, Count>& value, T* to, int count) {
    constexpr int half = Count / 2;
    if constexpr (integer_vector<T, Count> && !Partial) {
        __builtin_memcpy(to, &value.at, sizeof value.at);
    } else if constexpr (is_lanes<pack<T, Count>>) {
        for (int i = 0; i < (Partial ? count : Count); ++i) to[i] = value.at[i];
    } else if constexpr (!is_pair<pack<T, Count>>) {
        if constexpr (Partial) store_first(value, to, count);
        else value.store(to);
    } else {
        store<half, Partial>(value.low, to, count < half ? count : half);
        if (count > half) store<half, Partial>(value.high, to + half, count - half);
    }
}

/// `Op` on packs of one form.
template <class Op, int Count, class First, class... Others>
WEFT_INLINE auto apply(const First& first, const Others&... others) {
    if constexpr (requires {
                      requires has_integer_vectors(Op::code) &&
                                   integer_vector<std::remove_cvref_t<decltype(first.at[0])>, Count>;
                  }) {
        return combine_integers<Op::code>(first, others...);
    } else if constexpr (is_lanes<First>) {
        lanes<decltype(Op::apply(first.at[0], others.at[0]...)), Count> result{};
        for (int i = 0; i < Count; ++i) result.at[i] = Op::apply(first.at[i], others.at[i]...);
        return result;
    } else if constexpr (is_pair<First>) {
        return First::with(Op::apply(first.low, others.low...), Op::apply(first.high, others.high...));
    } else {
        return Op::apply(first, others...);
    }
}

template <class T>
struct is_not_zero {
    WEFT_INLINE static mask<T> apply(vec<T> x) { return x != 0; }
};

template <class T>
struct one_where_set {
    WEFT_INLINE static vec<T> apply(mask<T> x) { return select(x, vec<T>(1), vec<T>(0)); }
};

/// The lanes of `x` in which a mask is set, or without `IfSet` is not, and zeros in the others.
template <bool IfSet>
struct masked_by {
    template <class T>
    WEFT_INLINE static vec<T> apply(mask<T> lanes, vec<T> x) {
#if defined(__x86_64__) && !defined(__AVX512F__)
        // g++ would compare the mask with zero first, since it does not know that each lane is all ones or none.
        if constexpr (!is_emulated<T>) {
            const auto ones = __builtin_bit_cast(typename vec<T>::words, lanes.lanes);
            return vec<T>::from_pattern((IfSet ? ones : ~ones) & x.pattern());
        }
#endif
        return IfSet ? select(lanes, x, vec<T>(0)) : select(lanes, vec<T>(0), x);
    }
};

/// `cast<To>` to an integer, of any elements.
template <class To, class From, int Count>
WEFT_INLINE pack<To, Count> saturate(const pack<From, Count>& value) {
    if constexpr (integer_vector<To, Count> && std::is_floating_point_v<From> && sizeof(To) <= 4 &&
                  !is_pair<pack<From, Count>>) {
        return truncate_to_integers<To>(value);
    } else {
        const auto source = __builtin_bit_cast(lanes<From, Count>, value);
        lanes<To, Count> result{};
        for (int i = 0; i < Count; ++i) result.at[i] = ops::convert<To>(source.at[i]);
        return result;
    }
}

/// `cast<To>` of elements of type `From`, which are no masks.
template <class To, class From, int Count>
WEFT_INLINE pack<To, Count> convert(const pack<From, Count>& value) {
    if constexpr (std::is_same_v<To, From>) {
        return value;
    } else if constexpr (is_pair<pack<To, Count>> && std::is_integral_v<From>) {
        // g++ 12 crashes on converting sixteen integers to double at once.
        const auto both = __builtin_bit_cast(interleaved_pair<lanes<From, Count / 2>>, value);
        return {convert<To, From, Count / 2>(both.low), convert<To, From, Count / 2>(both.high)};
#if defined(__AVX512DQ__) && !defined(__clang__)
    } else if constexpr (std::is_same_v<From, float> && std::is_same_v<To, double>) {
        // g++ would pass the doubles through the stack, here and on the way back.
        return {vec<double>::from_native(_mm512_maskz_cvtps_pd(0xff, _mm512_extractf32x8_ps(value.lanes, 0))),
                vec<double>::from_native(_mm512_maskz_cvtps_pd(0xff, _mm512_extractf32x8_ps(value.lanes, 1)))};
#elif defined(__AVX__) && !defined(__AVX512F__) && !defined(__clang__)
    } else if constexpr (std::is_same_v<From, float> && std::is_same_v<To, double>) {
        using half = xsimd::batch<double>;
        return {vec<double>(half(_mm256_cvtps_pd(_mm256_castps256_ps128(value.lanes)))),
                vec<double>(half(_mm256_cvtps_pd(_mm256_extractf128_ps(value.lanes, 1))))};
    } else if constexpr (std::is_same_v<From, double> && std::is_same_v<To, float>) {
        return vec<float>(
            xsimd::batch<float>(_mm256_set_m128(_mm256_cvtpd_ps(value.high.lanes), _mm256_cvtpd_ps(value.low.lanes))));
#endif
    } else if constexpr (std::is_integral_v<From> && sizeof(From) == 8 &&
                         std::is_same_v<pack<To, Count>, vec<double>>) {
        return to_doubles(value);
    } else if constexpr (std::is_floating_point_v<To> && integer_vector<From, Count> && sizeof(From) < 4) {
        return convert<To, std::int32_t, Count>(convert_integers<std::int32_t>(value));
    } else if constexpr (std::is_floating_point_v<To>) {
        // Compilers widen small integers well only by way of 32 bits.
        using stored = std::conditional_t<std::is_same_v<From, bool>, std::uint8_t, From>;
        using wide = std::conditional_t<(sizeof(From) < 4), std::int32_t, From>;
        const auto source = __builtin_convertvector(__builtin_bit_cast(typename raw<stored, Count>::type, value),
                                                    typename raw<wide, Count>::type);
        return __builtin_bit_cast(pack<To, Count>, __builtin_convertvector(source, typename raw<To, Count>::type));
    } else if constexpr (integer_vector<To, Count> && std::is_same_v<From, bool>) {
        return convert<To, std::uint8_t, Count>(__builtin_bit_cast(lanes<std::uint8_t, Count>, value));
    } else if constexpr (integer_vector<To, Count> && integer_vector<From, Count>) {
        return convert_integers<To>(value);
    } else if constexpr (std::is_floating_point_v<From> && !is_pair<pack<From, Count>> && sizeof(To) >= 4) {
        // Most indices fit 32 bits, and then one instruction takes them on their way to a table.
        const vec<From> least(std::is_signed_v<To> ? -0x1p31F : -1.0F);
        if (any(!both(least < value, value < vec<From>(0x1p31F)))) [[unlikely]]
            return saturate<To, From, Count>(value);
        const lanes<std::int32_t, Count> narrow{__builtin_convertvector(
            __builtin_bit_cast(typename raw<From, Count>::type, value), typename raw<std::int32_t, Count>::type)};
        return convert<To, std::int32_t, Count>(narrow);
    } else {
        return saturate<To, From, Count>(value);
    }
}

/// `cast<To>` of truth values that are masks of `Carrier`.
template <class To, class Carrier, int Count>
WEFT_INLINE pack<To, Count> from_mask(const pack<bool, Count, Carrier>& value) {
    const auto ones = apply<one_where_set<Carrier>, Count>(value);
    if constexpr (integer_vector<To, Count> && !is_pair<pack<Carrier, Count>>) {
        const auto reals = __builtin_bit_cast(typename raw<Carrier, Count>::type, ones);
        return convert<To, std::int32_t, Count>(
            {__builtin_convertvector(reals, typename raw<std::int32_t, Count>::type)});
    } else {
        return convert<To, Carrier, Count>(ones);
    }
}

/// The same truth values in the form that goes with `To`.
template <class To, class From, int Count>
WEFT_INLINE pack<bool, Count, To> recarry(const pack<bool, Count, From>& value) {
    if constexpr (std::is_same_v<pack<bool, Count, To>, pack<bool, Count, From>>) return value;
    else if constexpr (!std::is_floating_point_v<From>)
        return apply<is_not_zero<To>, Count>(convert<To, bool, Count>(value));
    else if constexpr (!std::is_floating_point_v<To>)
        return convert<bool, From, Count>(apply<one_where_set<From>, Count>(value));
    else return apply<is_not_zero<To>, Count>(convert<To, From, Count>(apply<one_where_set<From>, Count>(value)));
}

/// Reads truth values as a mask of `Carrier`. Any byte but 0 is true.
template <class Carrier, bool Partial>
WEFT_INLINE mask<Carrier> load_mask(const bool* from, int count) {
#if defined(__AVX2__) && !defined(__AVX512F__)
    if constexpr (!Partial && sizeof(mask<Carrier>) == sizeof(__m256i) && !is_emulated<Carrier>) {
        std::conditional_t<sizeof(Carrier) == 4, std::int64_t, std::int32_t> bytes = 0;
        __builtin_memcpy(&bytes, from, sizeof bytes);
        const __m256i zero = _mm256_setzero_si256();
        if constexpr (sizeof(Carrier) == 4)
            return __builtin_bit_cast(mask<Carrier>,
                                      _mm256_cmpgt_epi32(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(bytes)), zero));
        else
            return __builtin_bit_cast(mask<Carrier>,
                                      _mm256_cmpgt_epi64(_mm256_cvtepu8_epi64(_mm_cvtsi32_si128(bytes)), zero));
    }
#endif
    return recarry<Carrier, bool, width<Carrier>>(load<width<Carrier>, Partial>(from, count));
}

/// `value` in the first `count` lanes, and `filler` in the others.
template <int Count, class T>
WEFT_INLINE pack<T, Count> keep_first(pack<T, Count> value, int count, T filler) {
    if constexpr (is_lanes<pack<T, Count>>) {
        for (int i = 0; i < Count; ++i) value.at[i] = i < count ? value.at[i] : filler;
        return value;
    } else if constexpr (is_pair<pack<T, Count>>) {
        const int low = count < Count / 2 ? count : Count / 2;
        return {keep_first<Count / 2>(value.low, low, filler), keep_first<Count / 2>(value.high, count - low, filler)};
    } else {
        return select(first_lanes<T>(count), value, vec<T>(filler));
    }
}

template <class Pack>
WEFT_INLINE auto first_of(const Pack& value) {
    if constexpr (is_lanes<Pack>) return value.at[0];
    else if constexpr (is_pair<Pack>) return first_lane(value.low);
    else return first_lane(value);
}

template <class Op, int Count, class Pack>
WEFT_INLINE auto fold(const Pack& value) {
    if constexpr (is_lanes<Pack>) {
        auto total = value.at[0];
        for (int i = 1; i < Count; ++i) total = Op::apply(total, value.at[i]);
        return total;
    } else if constexpr (is_pair<Pack>) {
        return fold_lanes<Op>(Op::apply(value.low, value.high));
    } else {
        return fold_lanes<Op>(value);
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
