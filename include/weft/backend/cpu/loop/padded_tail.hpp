#pragma once

#include <utility>
#include <weft/backend/cpu/simd/pack.hpp>
#include <weft/backend/frame.hpp>

// Lets a body that has no masked form take the last, partial vector of a row.

namespace weft::detail::simd::inline WEFT_ISA {

/// What a body does with an access along a row. A uniform one counts as neither read nor written.
struct access_use {
    int size = 0;
    bool is_real = false;
    bool reads = false;
    bool writes = false;
    bool strided = false;
};

/// One whole vector on the stack that stands in for the end of an access's row.
template <int Lanes>
struct padding {
    alignas(vec<float>) char vector[8 * static_cast<unsigned>(Lanes)];
    address row;          ///< where the row really starts
    std::int64_t stride;  ///< and how far apart its elements lie

    /// Copies the `count` elements from `column` on, and moves `rows` so that the body finds the copies at `column`.
    /// The spare lanes repeat the first element, so they raise no trap of their own.
    __attribute__((noinline)) static void enter(padding* pads, address* rows, const access_use* uses, int accesses,
                                                std::int64_t column, int count) {
        for (int a = 0; a < accesses; ++a) {
            const std::int64_t size = uses[a].size;
            const std::int64_t stride = pads[a].stride = uses[a].strided ? std::exchange(rows[-1 - a], size) : size;
            const address from = rows[a] + column * stride;
            const address to = address_of(pads[a].vector);
            pads[a].row = rows[a];
            if (uses[a].reads || uses[a].writes) rows[a] = to - column * size;
            if (!uses[a].reads) continue;
            const bool is_vector = uses[a].is_real && stride == size;
            if (is_vector) copy_reals<true>(to, from, size, count);
            else
                for (int i = 0; i < Lanes; ++i) copy_bytes(to + i * size, from + (i < count ? i : 0) * stride, size);
        }
    }

    /// Copies the results back, and restores `rows`.
    __attribute__((noinline)) static void leave(const padding* pads, address* rows, const access_use* uses,
                                                int accesses, std::int64_t column, int count) {
        for (int a = 0; a < accesses; ++a) {
            rows[a] = pads[a].row;
            const std::int64_t stride = pads[a].stride;
            if (uses[a].strided) rows[-1 - a] = stride;
            if (!uses[a].writes) continue;
            const std::int64_t size = uses[a].size;
            const address from = address_of(pads[a].vector);
            const address to = rows[a] + column * stride;
            const bool is_vector = uses[a].is_real && stride == size;
            if (is_vector) copy_reals<false>(to, from, size, count);
            else
                for (int i = 0; i < count; ++i) copy_bytes(to + i * stride, from + i * size, size);
        }
    }

private:
    /// A body with floating values has as many lanes as a register has of `float` or of `double`.
    template <bool Pads>
    WEFT_INLINE static void copy_reals([[maybe_unused]] address to, [[maybe_unused]] address from,
                                       [[maybe_unused]] std::int64_t size, [[maybe_unused]] int count) {
        if constexpr (Lanes == width<float>)
            if (size == 4) return copy<float, Pads>(to, from, count);
        if constexpr (Lanes <= width<float>) copy<double, Pads>(to, from, count);
    }

    template <class T, bool Pads>
    WEFT_INLINE static void copy(address to, address from, int count) {
        store<Lanes, !Pads>(load<Lanes, Pads>(pointer_to<T>(from), count), pointer_to<T>(to), count);
    }

    WEFT_INLINE static void copy_bytes(address to, address from, std::int64_t bytes) {
        __builtin_memcpy(pointer_to<char>(to), pointer_to<char>(from), static_cast<std::size_t>(bytes));
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
