#pragma once

#include <weft/backend/cpu/simd/halves.hpp>
#include <weft/backend/cpu/simd/transfers.hpp>
#include <weft/backend/cpu/simd/transpose.hpp>
#include <weft/backend/frame.hpp>
#include <weft/support/vector.hpp>

// Moves elements between lanes, and between parts of a vector and memory.

namespace weft::detail::simd::inline WEFT_ISA {

/// As `leading_lanes`, without the cost of a mask.
template <class T>
struct all_lanes {
    WEFT_INLINE vec<T> load(const T* from) const { return vec<T>::load(from); }
    WEFT_INLINE vec<T> load(const half_precision auto* from) const { return load_wide(from); }
    WEFT_INLINE void store(vec<T> value, T* to, bool adds) const { (adds ? value + load(to) : value).store(to); }
};

/// The first `count` lanes, which may be none or more than all. Memory under the others is not touched.
template <class T>
class leading_lanes {
public:
    WEFT_INLINE explicit leading_lanes(std::int64_t count)
        : count_(static_cast<int>(greater_of<std::int64_t>(lesser<std::int64_t>(count, width<T>), 0))),
          live_(select_first(count_)) {}

    /// The other lanes are 0.
    WEFT_INLINE vec<T> load(const T* from) const {
#if defined(__AVX512F__)
        if constexpr (sizeof(T) == 4) return vec<T>::from_native(_mm512_maskz_loadu_ps(live_, from));
        else return vec<T>::from_native(_mm512_maskz_loadu_pd(live_, from));
#elif defined(__AVX__)
        if constexpr (sizeof(T) == 4) return vec<T>::from_native(_mm256_maskload_ps(from, live_));
        else return vec<T>::from_native(_mm256_maskload_pd(from, live_));
#else
        return live_ == 0 ? vec<T>(0) : select(first_lanes<T>(live_), load_first(from, live_), vec<T>(0));
#endif
    }

    /// There is at least one.
    WEFT_INLINE vec<T> load(const half_precision auto* from) const {
        return select(first_lanes<T>(count_), load_wide(from, count_), vec<T>(0));
    }

    WEFT_INLINE void store(vec<T> value, T* to, bool adds) const {
        if (adds) value = value + load(to);
        store_first(value, to, count_);
    }

private:
    WEFT_INLINE static auto select_first(int count) {
#if defined(__AVX512F__)
        return static_cast<std::conditional_t<sizeof(T) == 4, __mmask16, __mmask8>>((1 << count) - 1);
#elif defined(__AVX__)
        return __builtin_bit_cast(__m256i, first_lanes<T>(count));
#else
        return count;
#endif
    }

    int count_;
    decltype(select_first(0)) live_;
};

/// The lanes of a vector, one by one.
template <class T>
struct lane_values {
    T at[static_cast<unsigned>(width<T>)];

    WEFT_INLINE explicit lane_values(vec<T> value) { value.store(at); }
};

/// Whether it pays to fetch four elements at once, and spread each by a shuffle. On AVX2 a matrix times a vector is
/// bound by its loads, and wider sets broadcast within the multiply-add.
template <class T>
inline constexpr bool spreads_quads =
#if defined(__AVX__) && !defined(__AVX512F__)
    sizeof(T) == 4;

/// Four elements, in both halves. Given the intrinsic, clang goes back to a load for each.
WEFT_INLINE vec<float> repeated_quad(const float* from) {
    vec<float> both;
    __asm__("vbroadcastf128 {%1, %0|%0, %1}"
            : "=x"(both.lanes.data)
            : "m"(*pointer_to<const __m128_u>(address_of(from))));
    return both;
}
#else
    false;
#endif

template <int Which>
constexpr int of_quad(int lane, int) {
    return lane / 4 * 4 + Which;
}

template <int First>
constexpr int every_other(int lane, int) {
    return First + 2 * lane;
}

template <int Half>
constexpr int zipped(int lane, int count) {
    return Half * count / 2 + lane / 2 + lane % 2 * count;
}

/// Up to a vector of elements that lie `step` apart. A load leaves the other lanes unspecified.
template <class T>
class spaced_lanes {
public:
    WEFT_INLINE spaced_lanes(std::int64_t count, std::int64_t step)
        : count_(lesser<std::int64_t>(count, width<T>)),
          step_(step),
          low_(step_ == 2 ? 2 * count_ - 1 : count_),
          high_(2 * count_ - 1 - width<T>) {}

    WEFT_INLINE vec<T> load(const T* from) const {
        if (count_ == 1) return *from;
        if (step_ == 1) return low_.load(from);
        if (step_ == 2) return shuffled<every_other<0>>(low_.load(from), high_.load(from + width<T>));
        lane_values<T> values(0);
        for (std::int64_t i = 0; i < count_; ++i) values.at[i] = from[i * step_];
        return vec<T>::load(values.at);
    }

    WEFT_INLINE void store(vec<T> value, T* to, bool adds) const {
        if (step_ == 1 && count_ > 1) return low_.store(value, to, adds);
        const lane_values<T> values(value);
        for (std::int64_t i = 0; i < count_; ++i) to[i * step_] = adds ? to[i * step_] + values.at[i] : values.at[i];
    }

private:
    std::int64_t count_;
    std::int64_t step_;
    leading_lanes<T> low_;
    leading_lanes<T> high_;
};

/// As `store_transposed`, for one square or less. Its rows are too many for the processor to prefetch.
template <class T>
WEFT_INLINE void store_square(T* to, std::int64_t to_pitch, bool adds, const T* from, std::int64_t from_pitch,
                              std::int64_t rows, std::int64_t columns, const auto& read, const auto& written) {
    vec<T> square[static_cast<unsigned>(width<T>)];
    WEFT_UNROLLED_16 for (int k = 0; k < width<T>; ++k) {
        __builtin_prefetch(pointer_to<T>(address_of(from) + 128), 0, 2);
        square[k] = k < rows ? read.load(from) : 0;
        from += from_pitch;
    }
    transpose_square(square);
    WEFT_UNROLLED_16 for (int k = 0; k < width<T>; ++k) {
        if (k < columns) written.store(square[k], to, adds);
        to += to_pitch;
    }
}

/// Stores or adds the transpose of `rows` by `columns` elements. Both sides have rows of unit stride.
template <class T>
void store_transposed(T* to, std::int64_t to_pitch, bool adds, const T* from, std::int64_t from_pitch,
                      std::int64_t rows, std::int64_t columns) {
    // The last squares move back over their neighbours, and so need no mask.
    const bool overlaps = !adds && lesser(rows, columns) >= width<T>;
    for (std::int64_t i = 0; i < rows; i += width<T>) {
        for (std::int64_t j = 0; j < columns; j += width<T>) {
            if (overlaps) {
                i = lesser(i, rows - width<T>);
                j = lesser(j, columns - width<T>);
            }
            T* const target = to + j * to_pitch + i;
            const T* const source = from + i * from_pitch + j;
            if (lesser(rows - i, columns - j) >= width<T>)
                store_square(target, to_pitch, adds, source, from_pitch, width<T>, width<T>, all_lanes<T>{},
                             all_lanes<T>{});
            else
                store_square(target, to_pitch, adds, source, from_pitch, rows - i, columns - j,
                             leading_lanes<T>(columns - j), leading_lanes<T>(rows - i));
        }
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
