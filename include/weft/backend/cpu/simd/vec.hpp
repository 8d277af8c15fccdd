#pragma once

// g++ 12 warns about its own AVX-512 intrinsics, wherever they are inlined.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include <cstdint>
#include <type_traits>
#include <weft/ops/scalar.hpp>
#include <xsimd/xsimd.hpp>

// How AVX-512 takes the square root of floats: with 1 by refining an estimate, and with 0 by the instruction. The bits
// are the same. Intel's divider needs 19 cycles for sixteen floats, and the refinement a quarter of that. Zen's divider
// is faster than both, so the default is 0 where the compiler builds for Zen.
#if !defined(WEFT_REFINE_SQRT)
#if defined(__znver1__) || defined(__znver2__) || defined(__znver3__) || defined(__znver4__) || defined(__znver5__)
#define WEFT_REFINE_SQRT 0
#else
#define WEFT_REFINE_SQRT 1
#endif
#endif

// One register of floats or doubles. This is the only header that includes xsimd. weft uses just what versions 8 to 14
// agree on, and not their `max`, their `!=` or their negation, which mishandle NaN or -0. A function may use their math
// if that passes test/backend/accuracy.cpp.

namespace weft::detail::simd::inline WEFT_ISA {

template <class T>
inline constexpr int width = static_cast<int>(xsimd::batch<T>::size);

/// xsimd can play a register of any width with an array, which no instruction takes.
template <class T>
inline constexpr bool is_emulated = std::is_class_v<typename xsimd::batch<T>::register_type>;

#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr int register_count = 32;
#else
inline constexpr int register_count = 16;
#endif

template <class T>
using word_t = word_of_size<sizeof(T)>;

template <class T>
inline constexpr int fraction_bits = sizeof(T) == 4 ? 23 : 52;

template <class T>
inline constexpr word_t<T> sign_bit = word_t<T>{1} << (8 * sizeof(T) - 1);

/// The compiler's own vector, for shuffles and conversions. Wider than a register, it must not be passed by value.
template <class T, int Count>
struct raw {
    using type [[gnu::vector_size(sizeof(T) * static_cast<unsigned>(Count))]] = T;
};

template <class T>
struct mask {
    xsimd::batch_bool<T> lanes;

    WEFT_INLINE friend mask operator!(mask a) { return {~a.lanes}; }
    WEFT_INLINE friend mask either(mask a, mask b) { return {a.lanes | b.lanes}; }
    WEFT_INLINE friend mask both(mask a, mask b) { return {a.lanes & b.lanes}; }
    WEFT_INLINE friend bool any(mask a) { return xsimd::any(a.lanes); }
};

template <class T>
struct vec {
    using batch = xsimd::batch<T>;
    using words = xsimd::batch<word_t<T>>;
    using native = typename raw<T, width<T>>::type;

    batch lanes;

    vec() = default;
    template <ops::scalar Number>
    WEFT_INLINE vec(Number value) : lanes(static_cast<T>(value)) {}

    /// Hides the value from `-ffast-math`, whose reassociation would undo every range reduction.
    WEFT_INLINE explicit vec(batch value) : lanes(value) {
#if defined(WEFT_FAST_MATH)
        hide();
#endif
    }

    /// Keeps the optimiser from seeing how the value was computed.
    WEFT_INLINE void hide() {
        if constexpr (is_emulated<T>) __asm__("" : "+m"(lanes.data));
        else WEFT_OPAQUE(lanes.data);
    }

    WEFT_INLINE static vec load(const T* from) { return vec(batch::load_unaligned(from)); }
    WEFT_INLINE void store(T* to) const { lanes.store_unaligned(to); }

    /// g++ keeps a struct in memory if that is cast as a whole, so these cast its register.
    WEFT_INLINE native as_native() const { return __builtin_bit_cast(native, lanes.data); }
    WEFT_INLINE static vec from_native(auto value) {
        vec made;
        made.lanes.data = __builtin_bit_cast(typename batch::register_type, value);
        return made;
    }

    WEFT_INLINE words pattern() const { return __builtin_bit_cast(words, lanes); }
    WEFT_INLINE static vec from_pattern(words value) { return vec(__builtin_bit_cast(batch, value)); }

    WEFT_INLINE friend vec operator+(vec a, vec b) { return vec(a.lanes + b.lanes); }
    WEFT_INLINE friend vec operator-(vec a, vec b) { return vec(a.lanes - b.lanes); }
    /// The compiler folds its own negation into a multiply-add.
    WEFT_INLINE friend vec operator-(vec a) {
#if defined(__x86_64__) && !defined(WEFT_FAST_MATH)
        if constexpr (!is_emulated<T>) return vec(batch(-a.lanes.data));
#endif
        return from_pattern(a.pattern() ^ words(sign_bit<T>));
    }

    /// It is rounded, like `ops::rounded_product`.
    WEFT_INLINE friend vec operator*(vec a, vec b) {
        vec product(a.lanes * b.lanes);
        product.hide();
        return product;
    }

    /// xsimd 8 multiplies and then adds on AVX-512. Where it does so on emulated lanes, g++ would fuse some of them.
    WEFT_INLINE friend vec fused(vec a, vec b, vec c) {
#if defined(__AVX512F__)
        if constexpr (sizeof(T) == 4) return vec(batch(_mm512_fmadd_ps(a.lanes, b.lanes, c.lanes)));
        else return vec(batch(_mm512_fmadd_pd(a.lanes, b.lanes, c.lanes)));
#else
        if constexpr (is_emulated<T>) return a * b + c;
        else return vec(xsimd::fma(a.lanes, b.lanes, c.lanes));
#endif
    }

    WEFT_INLINE friend vec operator/(vec a, vec b) {
#if defined(WEFT_FAST_MATH) && defined(__x86_64__)
        // The compiler would put an estimate in its place, which gives 0 for a large divisor and not 1 for x / x.
        if constexpr (sizeof(T) == 4 && !is_emulated<T>) {
#if defined(__AVX__)
            __asm__("vdivps {%1, %0, %0|%0, %0, %1}" : "+v"(a.lanes.data) : "v"(b.lanes.data));
#else
            __asm__("divps {%1, %0|%0, %1}" : "+x"(a.lanes.data) : "x"(b.lanes.data));
#endif
            return a;
        }
#elif defined(__aarch64__)
        // xsimd 8 refines an estimate, which is not correctly rounded.
        if constexpr (sizeof(T) == 4) return vec(batch(vdivq_f32(a.lanes, b.lanes)));
#endif
        return vec(a.lanes / b.lanes);
    }

    WEFT_INLINE friend mask<T> operator==(vec a, vec b) { return {a.lanes == b.lanes}; }
    WEFT_INLINE friend mask<T> operator!=(vec a, vec b) { return !(a == b); }
    WEFT_INLINE friend mask<T> operator<(vec a, vec b) { return {a.lanes < b.lanes}; }
    WEFT_INLINE friend mask<T> operator<=(vec a, vec b) { return {a.lanes <= b.lanes}; }
    WEFT_INLINE friend vec select(mask<T> c, vec a, vec b) { return vec(xsimd::select(c.lanes, a.lanes, b.lanes)); }

    WEFT_INLINE friend vec sqrt(vec a) {
#if defined(__AVX512F__) && WEFT_REFINE_SQRT
        // Away from the ends of the range, two refinements of an estimate give the correctly rounded root.
        if constexpr (sizeof(T) == 4) {
            const words offset = a.pattern() - words(0x20000000U);
            if (_mm512_cmpge_epu32_mask(offset, words(0x40000000U)) == 0) {
                const vec inverse(batch(_mm512_maskz_rsqrt14_ps(static_cast<__mmask16>(-1), a.lanes)));
                const vec rough = a * inverse;
                const vec half = inverse * vec(0.5);
                const vec error = fused(-rough, half, vec(0.5));
                const vec root = fused(rough, error, rough);
                return fused(fused(-root, root, a), fused(half, error, half), root);
            }
        }
#endif
#if defined(WEFT_FAST_MATH) && defined(__x86_64__)
        // As with division, the compiler would put an estimate in its place.
        if constexpr (sizeof(T) == 4 && !is_emulated<T>) {
#if defined(__AVX__)
            __asm__("vsqrtps %0, %0" : "+v"(a.lanes.data));
#else
            __asm__("sqrtps %0, %0" : "+x"(a.lanes.data));
#endif
            return a;
        }
#elif defined(__aarch64__)
        // xsimd 8 refines an estimate, which gives NaN at infinity.
        if constexpr (sizeof(T) == 4) return vec(batch(vsqrtq_f32(a.lanes)));
#endif
        return vec(xsimd::sqrt(a.lanes));
    }
    WEFT_INLINE friend vec abs(vec a) { return from_pattern(a.pattern() & words(sign_bit<T> - 1)); }

    /// `a`, negated where `source` has its sign bit set.
    WEFT_INLINE friend vec times_sign(vec a, vec source) {
        return from_pattern(a.pattern() ^ (source.pattern() & words(sign_bit<T>)));
    }

    /// `b < a ? a : b`, so `b` if either is NaN.
    WEFT_INLINE friend vec larger(vec a, vec b) {
#if defined(__AVX512F__)
        if constexpr (sizeof(T) == 4) return vec(batch(_mm512_max_ps(a.lanes, b.lanes)));
        else return vec(batch(_mm512_max_pd(a.lanes, b.lanes)));
#elif defined(__AVX__)
        if constexpr (sizeof(T) == 4) return vec(batch(_mm256_max_ps(a.lanes, b.lanes)));
        else return vec(batch(_mm256_max_pd(a.lanes, b.lanes)));
#else
        return select(b < a, a, b);
#endif
    }

    /// `a < b ? a : b`, so `b` if either is NaN.
    WEFT_INLINE friend vec smaller(vec a, vec b) {
#if defined(__AVX512F__)
        if constexpr (sizeof(T) == 4) return vec(batch(_mm512_min_ps(a.lanes, b.lanes)));
        else return vec(batch(_mm512_min_pd(a.lanes, b.lanes)));
#elif defined(__AVX__)
        if constexpr (sizeof(T) == 4) return vec(batch(_mm256_min_ps(a.lanes, b.lanes)));
        else return vec(batch(_mm256_min_pd(a.lanes, b.lanes)));
#else
        return select(a < b, a, b);
#endif
    }

    /// `x`, with NaN where `a` or `b` has one.
    WEFT_INLINE friend vec propagate_nan(vec x, vec a, vec b) {
#if defined(__AVX__) && !defined(__AVX512F__)
        if constexpr (sizeof(T) == 4) return vec(x.lanes | batch(_mm256_cmp_ps(a.lanes, b.lanes, _CMP_UNORD_Q)));
        else return vec(x.lanes | batch(_mm256_cmp_pd(a.lanes, b.lanes, _CMP_UNORD_Q)));
#else
        return select(both(a == a, b == b), x, from_pattern(words(sign_bit<T> - 1)));
#endif
    }

#if defined(__SSE4_1__)
    WEFT_INLINE friend vec round(vec a) { return vec(xsimd::nearbyint(a.lanes)); }
    WEFT_INLINE friend vec floor(vec a) { return vec(xsimd::floor(a.lanes)); }
    WEFT_INLINE friend vec ceil(vec a) { return vec(xsimd::ceil(a.lanes)); }
#else
    WEFT_INLINE friend vec round(vec a) {
        const vec no_fraction(word_t<T>{1} << fraction_bits<T>);
        return select(abs(a) < no_fraction, times_sign(abs(a) + no_fraction - no_fraction, a), a);
    }
    WEFT_INLINE friend vec floor(vec a) { return select(a < round(a), round(a) - 1, round(a)); }
    WEFT_INLINE friend vec ceil(vec a) { return -floor(-a); }
#endif
};

template <class T>
WEFT_INLINE T first_lane(vec<T> x) {
    return x.as_native()[0];
}

/// Keeps the compiler from loading `x` again for each of its uses.
template <class T>
WEFT_INLINE vec<T> in_register(vec<T> x) {
#if defined(__x86_64__)
    if constexpr (!is_emulated<T>) __asm__("" : "+v"(x.lanes.data));
#endif
    return x;
}

/// Keeps g++ from splitting an address into a base and an offset, which would take more registers than there are.
template <class Address>
    requires std::is_scalar_v<Address>
WEFT_INLINE Address in_register(Address at) {
    __asm__("" : "+r"(at));
    return at;
}

}  // namespace weft::detail::simd::inline WEFT_ISA

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif
