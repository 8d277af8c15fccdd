#pragma once

#include <weft/backend/cpu/simd/patterns.hpp>
#include <weft/backend/cpu/simd/vec.hpp>

// Several vectors that go through a formula together, one operation at a time. One whole chain of dependent operations
// after another is more than a processor's scheduler can overlap, and g++ keeps the order of the source.

namespace weft::detail::simd::inline WEFT_ISA {

#define WEFT_ON_EACH(op) \
    WEFT_INLINE friend auto operator op(const bundle& a, const bundle& b) { \
        return bundle<decltype(a.each[0] op b.each[0]), Is...>{(a.each[Is] op b.each[Is])...}; \
    }

/// Two or more of `One`, which is a `vec`, a `mask` or their words.
template <class One, int... Is>
struct bundle {
    template <int>
    using one = One;

    One each[sizeof...(Is)];

    WEFT_INLINE bundle(one<Is>... all) : each{all...} {}
    template <ops::scalar Number>
    WEFT_INLINE bundle(Number value) : each{one<Is>(value)...} {}

    WEFT_INLINE auto pattern() const { return bundle<typename One::words, Is...>{each[Is].pattern()...}; }
    WEFT_INLINE static bundle from_pattern(const auto& words) { return {One::from_pattern(words.each[Is])...}; }

    WEFT_ON_EACH(+)
    WEFT_ON_EACH(-)
    WEFT_ON_EACH(*)
    WEFT_ON_EACH(/)
    WEFT_ON_EACH(&)
    WEFT_ON_EACH(|)
    WEFT_INLINE friend bundle operator<<(const bundle& a, int bits) { return {(a.each[Is] << bits)...}; }
    WEFT_INLINE friend bundle operator>>(const bundle& a, int bits) { return {(a.each[Is] >> bits)...}; }
    WEFT_INLINE friend bundle operator-(const bundle& a) { return {-a.each[Is]...}; }
    WEFT_ON_EACH(<)
    WEFT_ON_EACH(<=)

    WEFT_INLINE friend bundle fused(const bundle& a, const bundle& b, const bundle& c) {
        return {fused(a.each[Is], b.each[Is], c.each[Is])...};
    }
    WEFT_INLINE friend bundle abs(const bundle& a) { return {abs(a.each[Is])...}; }
    WEFT_INLINE friend bundle larger(const bundle& a, const bundle& b) { return {larger(a.each[Is], b.each[Is])...}; }
    WEFT_INLINE friend bundle smaller(const bundle& a, const bundle& b) { return {smaller(a.each[Is], b.each[Is])...}; }
    WEFT_INLINE friend bundle times_sign(const bundle& a, const bundle& source) {
        return {times_sign(a.each[Is], source.each[Is])...};
    }
    WEFT_INLINE friend bundle scaled(const bundle& x, const bundle& n, const bundle& marked) {
        return {scaled(x.each[Is], n.each[Is], marked.each[Is])...};
    }
};

#undef WEFT_ON_EACH

template <class T, int... Is>
WEFT_INLINE bundle<vec<T>, Is...> select(const bundle<mask<T>, Is...>& c, const bundle<vec<T>, Is...>& a,
                                         const bundle<vec<T>, Is...>& b) {
    return {select(c.each[Is], a.each[Is], b.each[Is])...};
}

template <class T, class Words, int... Is>
WEFT_INLINE bundle<vec<T>, Is...> looked_up(const T* table, const bundle<Words, Is...>& index) {
    return {looked_up(table, index.each[Is])...};
}

/// A `vec` or several interleaved ones, and its element type.
template <class V>
struct real_lanes {};
template <class T>
struct real_lanes<vec<T>> : std::type_identity<T> {};
template <class T, int... Is>
struct real_lanes<bundle<vec<T>, Is...>> : std::type_identity<T> {};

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
WEFT_INLINE vec<T> largest_words(const bundle<vec<T>, First, Is...>& x) {
    vec<T> largest = x.each[First];
    return ((largest = larger_words(largest, x.each[Is])), ...);
}

/// `f` of each vector.
template <class T>
WEFT_INLINE vec<T> one_by_one(vec<T> (*f)(vec<T>), vec<T> x) {
    return f(x);
}

template <class T, int... Is>
WEFT_INLINE bundle<vec<T>, Is...> one_by_one(vec<T> (*f)(vec<T>), const bundle<vec<T>, Is...>& x) {
    return {f(x.each[Is])...};
}

}  // namespace weft::detail::simd::inline WEFT_ISA
