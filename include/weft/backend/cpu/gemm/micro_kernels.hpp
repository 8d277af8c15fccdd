#pragma once

#include <weft/backend/cpu/simd/shuffles.hpp>

// The two innermost loops of all products and convolutions. Each keeps a tile of sums in registers, and walks along K.
//
//     outer product: vectors run along the columns of B and C, and each element of A is broadcast
//     dot product:   vectors run along K in both operands, and each sum's lanes are added up afterwards
//
// Their callers say where the operands are, and what becomes of the sums. B may hold a `Stored` type of 16 bits, also
// in its panels, which is widened as it is loaded.

namespace weft::detail::simd::inline WEFT_ISA {

template <class T, int Rows, int Columns>
struct register_tile {
    vec<T> at[static_cast<unsigned>(Rows)][static_cast<unsigned>(Columns)];

    WEFT_INLINE void clear() {
        WEFT_UNROLLED for (int i = 0; i < Rows; ++i) { WEFT_UNROLLED for (int j = 0; j < Columns; ++j) at[i][j] = 0; }
    }

    WEFT_INLINE void add(const register_tile& other) {
        WEFT_UNROLLED for (int i = 0; i < Rows; ++i) {
            WEFT_UNROLLED for (int j = 0; j < Columns; ++j) at[i][j] = at[i][j] + other.at[i][j];
        }
    }

    /// Adds `a(i) * b(j)` to each sum. An operand that is used several times is loaded once.
    template <class A, class B>
    WEFT_INLINE void add_products(const A& a, const B& b) {
        if constexpr (Rows == 1) {
            const vec<T> factor = a(0);
            WEFT_UNROLLED for (int j = 0; j < Columns; ++j) at[0][j] = fused(factor, b(j), at[0][j]);
        } else {
            vec<T> row[static_cast<unsigned>(Columns)];
            WEFT_UNROLLED for (int j = 0; j < Columns; ++j) row[j] = in_register(b(j));
            WEFT_UNROLLED for (int i = 0; i < Rows; ++i) {
                const vec<T> factor = Columns > 1 ? in_register(a(i)) : a(i);
                WEFT_UNROLLED for (int j = 0; j < Columns; ++j) at[i][j] = fused(factor, row[j], at[i][j]);
            }
        }
    }
};

/// The sums that a tile may hold. The other registers hold its operands.
inline constexpr int accumulators = register_count * 3 / 4;

/// The copies of so many sums that keep two pipes of multiply-adds busy, when each has a latency of four cycles.
constexpr int chains_for(int sums) { return sums <= 2 ? 4 : sums <= 4 ? 2 : 1; }

/// Calls `add_step` so many times. With several `Chains`, the steps go to as many copies of the sums in rotation, which
/// changes the order of the additions. `Unroll` changes no order.
template <int Chains, int Unroll = 1, class Tile, class Step>
WEFT_INLINE void accumulate(Tile& sums, std::int64_t steps, const Step& add_step) {
    if constexpr (Chains > 1) {
        if (steps >= 2 * Chains) {
            Tile copies[static_cast<unsigned>(Chains - 1)];
            WEFT_UNROLLED for (int c = 0; c < Chains - 1; ++c) copies[c].clear();
            for (std::int64_t rounds = steps / Chains; rounds > 0; --rounds) {
                add_step(sums);
                WEFT_UNROLLED for (int c = 0; c < Chains - 1; ++c) add_step(copies[c]);
            }
            WEFT_UNROLLED for (int c = 0; c < Chains - 1; ++c) sums.add(copies[c]);
            steps %= Chains;
        }
    }
    if constexpr (Unroll > 1) {
        for (std::int64_t rounds = steps / Unroll; rounds > 0; --rounds) {
            WEFT_UNROLLED for (int u = 0; u < Unroll; ++u) add_step(sums);
        }
        steps %= Unroll;
    }
    WEFT_ROLLED for (; steps > 0; --steps) add_step(sums);
}

/// The outer-product micro-kernel. `a(i)` is row `i`'s element of A in every lane, `b(j)` is vector `j` of a row of B,
/// and `advance()` moves each of them one step along K. With one chain, a sum takes its terms in the order of K, so its
/// bits do not depend on the shape of the tile.
template <int Chains = 1, int Unroll = 1, class T, int Rows, int Vectors, class A, class B>
WEFT_INLINE void add_outer_products(register_tile<T, Rows, Vectors>& sums, A a, B b, std::int64_t k) {
    accumulate<Chains, Unroll>(sums, k, [&](register_tile<T, Rows, Vectors>& chain) WEFT_INLINE_LAMBDA {
        chain.add_products(a, b);
        a.advance();
        b.advance();
    });
}

/// Where each row or column of a tile starts in its operand.
template <int Count>
struct tile_starts {
    address at[static_cast<unsigned>(Count)];

    /// Only `count` exist. The others repeat the last, so that the tile may read them and then drop their sums.
    WEFT_INLINE static tile_starts strided(address first, std::int64_t stride, std::int64_t count) {
        tile_starts starts;
        starts.at[0] = first;
        WEFT_UNROLLED for (int i = 1; i < Count; ++i) starts.at[i] = starts.at[i - 1] + (i < count ? stride : 0);
        return starts;
    }

    /// The same from a list of offsets, in elements.
    template <class T>
    WEFT_INLINE static tile_starts listed(const T* base, const std::int64_t* offsets, std::int64_t count) {
        tile_starts starts;
        WEFT_UNROLLED for (int i = 0; i < Count; ++i) {
            starts.at[i] = in_register(address_of(base + offsets[lesser<std::int64_t>(i, count - 1)]));
        }
        return starts;
    }
};

/// The dot-product micro-kernel. Each row of `a` and each column of `b` is `k` consecutive elements. A sum's bits
/// depend on `Chains`, and not on the shape of the tile. `before_step` gets the offset in bytes of each whole vector.
/// B holds `Stored`, if that is given.
template <int Chains = 1, class Stored = void, class T, int Rows, int Columns, class Hook>
WEFT_INLINE void add_dot_products(register_tile<T, Rows, Columns>& sums, const tile_starts<Rows>& a,
                                  const tile_starts<Columns>& b, std::int64_t k, const Hook& before_step) {
    using of_b = std::conditional_t<std::is_void_v<Stored>, T, Stored>;
    constexpr int shrinks = sizeof(of_b) < sizeof(T) ? 1 : 0;
    std::int64_t offset = 0;
    const auto add_vectors = [&](register_tile<T, Rows, Columns>& chain, const auto& lanes) WEFT_INLINE_LAMBDA {
        chain.add_products(
            [&](int i) WEFT_INLINE_LAMBDA { return lanes.load(pointer_to<T>(a.at[i] + offset)); },
            [&](int j) WEFT_INLINE_LAMBDA { return lanes.load(pointer_to<of_b>(b.at[j] + (offset >> shrinks))); });
        offset += std::int64_t{sizeof(vec<T>)};
    };
    // Unsigned, the quotient and the remainder are a shift and a mask.
    const auto vectors = static_cast<std::int64_t>(static_cast<std::uint64_t>(k) / width<T>);
    const std::int64_t rest = k - vectors * width<T>;
    accumulate<Chains>(sums, vectors, [&](register_tile<T, Rows, Columns>& chain) WEFT_INLINE_LAMBDA {
        before_step(offset);
        add_vectors(chain, all_lanes<T>{});
    });
    if (rest > 0) add_vectors(sums, leading_lanes<T>(rest));
}

}  // namespace weft::detail::simd::inline WEFT_ISA
