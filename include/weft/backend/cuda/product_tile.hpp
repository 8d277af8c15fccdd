#pragma once

#include <weft/backend/cuda/cursor.hpp>
#include <weft/ops/arithmetic.hpp>

// The main loop of every product on the device. A block computes a tile of results from slabs of both operands in
// shared memory. Where those elements come from, and where the results go, is up to the kernel around it.

namespace weft::detail::gpu::inline WEFT_ISA {

/// A tile is made of squares. Each thread has four rows of four results in each.
inline constexpr int square_side = 64;
inline constexpr int slab_depth = 16;

/// The elements of a slab that a thread loads: at one `k`, four consecutive rows or columns of each square.
struct slab_place {
    int k;
    int quad;

    /// Neighbouring threads lie along K, or else along the rows or the columns.
    WEFT_DEVICE static slab_place of_thread(bool along_depth) {
        const int near = thread_in_block() % slab_depth;
        const int far = thread_in_block() / slab_depth;
        return {.k = along_depth ? near : far, .quad = along_depth ? far : near};
    }
};

/// A thread's part of a tile that has `Squares` squares on each side.
template <class T, int Squares>
class product_tile {
public:
    using quad = chunk<T, 4>;
    using quads = quad[unsigned{Squares}];
    static constexpr int side = Squares * square_side;

    /// Two buffers, each with a slab of both operands. The padding spreads the threads that lie along K over all banks.
    static constexpr int pitch = side + 4;
    static constexpr int slab_size = slab_depth * pitch;
    static constexpr unsigned shared_bytes = 4 * slab_size * sizeof(T);

    /// The thread's quads of rows and of columns in each square. Shared memory serves twice as many threads at once if
    /// those that differ in one of the two lowest bits read the same address.
    WEFT_DEVICE static int row_quad() {
        const int self = thread_in_block();
        return (self >> 1 & 1) | (self >> 3 & 2) | (self >> 4 & 12);
    }
    WEFT_DEVICE static int column_quad() {
        const int self = thread_in_block();
        return (self & 1) | (self >> 1 & 6) | (self >> 2 & 8);
    }

    /// A reader has a `place`. Its `fetch(quads, is_within_depth)` gives the thread's elements of the next slab, with
    /// zeros beyond K. They wait in registers while the block works on the slab before.
    template <class Left, class Right>
    WEFT_DEVICE void multiply(Left left, Right right, std::int64_t depth) {
        operands held;
        fetch(held, left, right, depth);
        while (depth > 0) {
            // Sums of sums lose fewer digits than one long sum.
            quad recent[unsigned{quad_count}] = {};
            WEFT_DEVICE_UNROLL(1)
            for (int slab = 0; slab < 16 && depth > 0; ++slab) {
                store(held, buffer(slab), left.place, right.place);
                __syncthreads();
                depth -= slab_depth;
                fetch(held, left, right, depth);
                WEFT_DEVICE_UNROLL(16)
                for (int k = 0; k < slab_depth; ++k) add_products(load(buffer(slab), k), recent);
            }
            WEFT_DEVICE_UNROLL(64)
            for (int e = 0; e < 4 * quad_count; ++e)
                sums_[e / 4].at[e % 4] = ops::add::apply(sums_[e / 4].at[e % 4], recent[e / 4].at[e % 4]);
        }
    }

    /// Calls `visit(row, column, quad)` with the place in the tile of the first of each four results. It uses the sums
    /// up.
    template <class Visit>
    WEFT_DEVICE void take_results(const Visit& visit) {
        WEFT_DEVICE_UNROLL(1)
        for (int q = 0; q < quad_count; ++q) {
            visit(q / 4 % Squares * square_side + row_quad() * 4 + q % 4,
                  q / (4 * Squares) * square_side + column_quad() * 4, sums_[0]);
            // The others move up, since registers cannot be indexed.
            WEFT_DEVICE_UNROLL(16)
            for (int later = 1; later < quad_count; ++later) sums_[later - 1] = sums_[later];
        }
    }

private:
    static constexpr int quad_count = 4 * Squares * Squares;

    /// A thread's elements of both operands at one `k`.
    struct operands {
        quads left;
        quads right;
    };

    /// Slabs take turns, so no thread stores into the buffer that another still reads.
    WEFT_DEVICE static T* buffer(int slab) { return reinterpret_cast<T*>(shared_memory) + slab % 2 * 2 * slab_size; }

    WEFT_DEVICE static quad& quad_in(T* slab, int k, int number, int square) {
        return *reinterpret_cast<quad*>(slab + k * pitch + square * square_side + number * 4);
    }

    template <class Left, class Right>
    WEFT_DEVICE static void fetch(operands& to, Left& left, Right& right, std::int64_t depth) {
        const int within = static_cast<int>(lesser<std::int64_t>(depth, slab_depth));
        left.fetch(to.left, left.place.k < within);
        right.fetch(to.right, right.place.k < within);
    }

    WEFT_DEVICE static void store(const operands& from, T* slabs, slab_place left, slab_place right) {
        WEFT_DEVICE_UNROLL(2)
        for (int s = 0; s < Squares; ++s) {
            quad_in(slabs, left.k, left.quad, s) = from.left[s];
            quad_in(slabs + slab_size, right.k, right.quad, s) = from.right[s];
        }
    }

    WEFT_DEVICE static operands load(T* slabs, int k) {
        operands to;
        WEFT_DEVICE_UNROLL(2)
        for (int s = 0; s < Squares; ++s) {
            to.left[s] = quad_in(slabs, k, row_quad(), s);
            to.right[s] = quad_in(slabs + slab_size, k, column_quad(), s);
        }
        return to;
    }

    WEFT_DEVICE static T plus_product(T sum, T a, T b) {
        if constexpr (std::is_floating_point_v<T>) return ops::multiply_add::apply(a, b, sum);
        else return ops::add::apply(sum, ops::multiply::apply(a, b));
    }

    WEFT_DEVICE static void add_products(const operands& factors, quad* sums) {
        WEFT_DEVICE_UNROLL(64)
        for (int e = 0; e < 4 * quad_count; ++e) {
            const int q = e / 4;
            sums[q].at[e % 4] = plus_product(sums[q].at[e % 4], factors.left[q / 4 % Squares].at[q % 4],
                                             factors.right[q / (4 * Squares)].at[e % 4]);
        }
    }

    quad sums_[unsigned{quad_count}] = {};
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
