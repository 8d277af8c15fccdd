#pragma once

#include <weft/backend/cpu/simd/patterns.hpp>
#include <weft/backend/cpu/simd/vec.hpp>

// Several vectors that go through a formula together, one operation at a time. One whole chain of dependent operations
// after another is more than a processor's scheduler can overlap, and g++ keeps the order of the source.

namespace weft::detail::simd::inline WEFT_ISA {

#define WEFT_ON_EACH(op) \
    WEFT_INLINE friend auto operator op(const interleaved& a, const interleaved& b) { \
        return interleaved<decltype(a.each[0] op b.each[0]), Is...>{(a.each[Is] op b.each[Is])...}; \
    }

/// Two or more of `One`, which is a `vec`, a `mask` or their words.
template <class One, int... Is>
struct interleaved {
    template <int>
    using one = One;

    One each[sizeof...(Is)];

    WEFT_INLINE interleaved(one<Is>... all) : each{all...} {}
    template <ops::scalar Number>
    WEFT_INLINE interleaved(Number value) : each{one<Is>(value)...} {}

    WEFT_INLINE auto pattern() const { return interleaved<typename One::words, Is...>{each[Is].pattern()...}; }
    WEFT_INLINE static interleaved from_pattern(const auto& words) { return {One::from_pattern(words.each[Is])...}; }

    WEFT_ON_EACH(+)
    WEFT_ON_EACH(-)
    WEFT_ON_EACH(*)
    WEFT_ON_EACH(/)
    WEFT_ON_EACH(&)
    WEFT_ON_EACH(|)
    WEFT_INLINE friend interleaved operator<<(const interleaved& a, int bits) { return {(a.each[Is] << bits)...}; }
    WEFT_INLINE friend interleaved operator>>(const interleaved& a, int bits) { return {(a.each[Is] >> bits)...}; }
    WEFT_INLINE friend interleaved operator-(const interleaved& a) { return {-a.each[Is]...}; }
    WEFT_ON_EACH(<)
    WEFT_ON_EACH(<=)

    WEFT_INLINE friend interleaved fused(const interleaved& a, const interleaved& b, const interleaved& c) {
        return {fused(a.each[Is], b.each[Is], c.each[Is])...};
    }
    WEFT_INLINE friend interleaved abs(const interleaved& a) { return {abs(a.each[Is])...}; }
    WEFT_INLINE friend interleaved larger(const interleaved& a, const interleaved& b) {
        return {larger(a.each[Is], b.each[Is])...};
    }
    WEFT_INLINE friend interleaved smaller(const interleaved& a, const interleaved& b) {
        return {smaller(a.each[Is], b.each[Is])...};
    }
    WEFT_INLINE friend interleaved times_sign(const interleaved& a, const interleaved& source) {
        return {times_sign(a.each[Is], source.each[Is])...};
    }
    WEFT_INLINE friend interleaved scaled(const interleaved& x, const interleaved& n, const interleaved& marked) {
        return {scaled(x.each[Is], n.each[Is], marked.each[Is])...};
    }
};

#undef WEFT_ON_EACH

template <class T, int... Is>
WEFT_INLINE interleaved<vec<T>, Is...> select(const interleaved<mask<T>, Is...>& c, const interleaved<vec<T>, Is...>& a,
                                              const interleaved<vec<T>, Is...>& b) {
    return {select(c.each[Is], a.each[Is], b.each[Is])...};
}

template <class T, class Words, int... Is>
WEFT_INLINE interleaved<vec<T>, Is...> looked_up(const T* table, const interleaved<Words, Is...>& index) {
    return {looked_up(table, index.each[Is])...};
}

/// A `vec` or several interleaved ones, and its element type.
template <class V>
struct real_lanes {};
template <class T>
struct real_lanes<vec<T>> : std::type_identity<T> {};
template <class T, int... Is>
struct real_lanes<interleaved<vec<T>, Is...>> : std::type_identity<T> {};

template <class V>
using lane_t = typename real_lanes<V>::type;

template <class V>
using words_of = decltype(std::declval<V>().pattern());

/// One vector whose lanes are the greatest among all the vectors, by `larger_words`.
template <class T>
WEFT_INLINE vec<T> largest_words(vec<T> x) {
    return x;
}

template <class T, int First, int... Is>
WEFT_INLINE vec<T> largest_words(const interleaved<vec<T>, First, Is...>& x) {
    vec<T> largest = x.each[First];
    return ((largest = larger_words(largest, x.each[Is])), ...);
}

/// `f` of each vector.
template <class T>
WEFT_INLINE vec<T> one_by_one(vec<T> (*f)(vec<T>), vec<T> x) {
    return f(x);
}

template <class T, int... Is>
WEFT_INLINE interleaved<vec<T>, Is...> one_by_one(vec<T> (*f)(vec<T>), const interleaved<vec<T>, Is...>& x) {
    return {f(x.each[Is])...};
}

}  // namespace weft::detail::simd::inline WEFT_ISA
