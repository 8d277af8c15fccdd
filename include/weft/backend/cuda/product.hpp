#pragma once

#include <weft/backend/cuda/body.hpp>
#include <weft/backend/cuda/queue.hpp>

// The plain product of matrices, on any strides. A block computes a square of results from slabs of both operands in
// shared memory, and each thread sends its own four rows of four through the pointwise epilogue, which applies the
// mode. If K is split among blocks, they store their sums instead.

namespace weft::detail::gpu::inline WEFT_ISA {

inline constexpr int square_side = 64;
inline constexpr int slab_depth = 16;

/// Its axes are columns, rows, K, and then the batch. Its first routes are the left operand and the right one.
template <class T, class Epilogue, int Batch, int Routes>
struct product_kernel {
    using element = T;
    static constexpr int rank = 3 + Batch;
    static constexpr int slab_pitch = square_side + 4;
    static constexpr unsigned shared_bytes = 2 * slab_depth * slab_pitch * sizeof(T);

    std::int64_t count[unsigned{rank}];
    std::int64_t blocks[unsigned{rank}];  ///< along each axis
    std::int64_t part_depth;              ///< the share of K that a block takes
    route<rank> partials;                 ///< for the sums of each share
    T* one;                               ///< gets a 1, the factor with which another product adds those up
    route<rank> routes[unsigned{Routes}];

    WEFT_DEVICE void run() const {
        cursor<rank, 0, 4> at{};
        unravel<rank>(blockIdx.x, blocks, at.index);
        const std::int64_t part = at.index[2];
        at.index[0] *= square_side;
        at.index[1] *= square_side;
        at.index[2] *= part_depth;
        const int column = thread_in_block() % 16 * 4;
        const int row = thread_in_block() / 16 * 4;
        chunk<T, 4> sums[4] = {};
        multiply(at.index, row, column, sums);
        at.index[0] += column;
        at.index[1] += row;
        at.index[2] = part;
        at.cover(count[0] - at.index[0], 4);
        if (blocks[2] > 1 && thread_in_grid() == 0) *one = T{1};
        // The rows move up, since registers cannot be indexed.
        WEFT_DEVICE_UNROLL(1)
        for (int r = 0; r < 4 && at.valid != 0 && at.index[1] < count[1]; ++r) {
            if (blocks[2] > 1) {
                at.routes = &partials;
                at.write(0, sums[0]);
            } else {
                at.routes = routes;
                Epilogue::template run<4>(at, sums[0]);
            }
            sums[0] = sums[1];
            sums[1] = sums[2];
            sums[2] = sums[3];
            ++at.index[1];
        }
    }

private:
    /// A thread's four elements of each slab of an operand, which has zeros beyond its edges. They wait in registers
    /// while the block works on the slab before.
    struct slab_reader {
        const char* next;
        std::int64_t element_stride;
        std::int64_t slab_stride;
        int k;       ///< of the first element
        int k_step;  ///< to the next one
        int place;   ///< in the slab
        int place_step;
        int inside;  ///< the first so many lie within the rows or the columns
        chunk<T, 4> held;

        WEFT_DEVICE void fetch(std::int64_t depth_left) {
            const int depth = static_cast<int>(lesser<std::int64_t>(depth_left, slab_depth));
            WEFT_DEVICE_UNROLL(4)
            for (int e = 0; e < 4; ++e)
                held.at[e] =
                    e < inside && k + e * k_step < depth ? *reinterpret_cast<const T*>(next + e * element_stride) : T{};
            next += slab_stride;
        }

        WEFT_DEVICE void store(T* slab) const {
            WEFT_DEVICE_UNROLL(4)
            for (int e = 0; e < 4; ++e) slab[place + e * place_step] = held.at[e];
        }
    };

    /// Neighbouring threads read neighbouring elements, whichever axis those lie along.
    template <int Side>
    WEFT_DEVICE slab_reader reader_at(const std::int64_t* corner) const {
        constexpr int axis = 1 - Side;
        const route<rank>& from = routes[Side];
        const bool by_depth = from.stride[2] == sizeof(T);
        const int k = by_depth ? thread_in_block() % slab_depth : thread_in_block() / square_side;
        const int i = by_depth ? thread_in_block() / slab_depth : thread_in_block() % square_side;
        const int k_step = by_depth ? 0 : block_size / square_side;
        const int i_step = by_depth ? block_size / slab_depth : 0;
        int inside = 0;
        WEFT_DEVICE_UNROLL(4)
        for (int e = 0; e < 4; ++e) inside += corner[axis] + i + e * i_step < count[axis] ? 1 : 0;
        return {.next = from.origin + from.offset(corner) + k * from.stride[2] + i * from.stride[axis],
                .element_stride = k_step * from.stride[2] + i_step * from.stride[axis],
                .slab_stride = slab_depth * from.stride[2],
                .k = k,
                .k_step = k_step,
                .place = k * slab_pitch + i,
                .place_step = k_step * slab_pitch + i_step,
                .inside = inside,
                .held = {}};
    }

    WEFT_DEVICE void multiply(const std::int64_t* corner, int row, int column, chunk<T, 4>* sums) const {
        T* const left_slab = reinterpret_cast<T*>(shared_memory);
        T* const right_slab = left_slab + slab_depth * slab_pitch;
        slab_reader left = reader_at<0>(corner);
        slab_reader right = reader_at<1>(corner);
        std::int64_t depth_left = lesser(count[2] - corner[2], part_depth);
        left.fetch(depth_left);
        right.fetch(depth_left);
        while (depth_left > 0) {
            // Sums of sums lose fewer digits than one long sum.
            chunk<T, 4> recent[4] = {};
            WEFT_DEVICE_UNROLL(1)
            for (int slab = 0; slab < 16 && depth_left > 0; ++slab) {
                left.store(left_slab);
                right.store(right_slab);
                __syncthreads();
                depth_left -= slab_depth;
                left.fetch(depth_left);
                right.fetch(depth_left);
                add_slab(left_slab + row, right_slab + column, recent);
                __syncthreads();
            }
            WEFT_DEVICE_UNROLL(16)
            for (int e = 0; e < 16; ++e)
                sums[e / 4].at[e % 4] = ops::add::apply(sums[e / 4].at[e % 4], recent[e / 4].at[e % 4]);
        }
    }

    WEFT_DEVICE static T plus_product(T sum, T a, T b) {
        if constexpr (std::is_floating_point_v<T>) return ops::multiply_add::apply(a, b, sum);
        else return ops::add::apply(sum, ops::multiply::apply(a, b));
    }

    WEFT_DEVICE static void add_slab(const T* left, const T* right, chunk<T, 4>* sums) {
        WEFT_DEVICE_UNROLL(16)
        for (int k = 0; k < slab_depth; ++k) {
            const auto a = *reinterpret_cast<const chunk<T, 4>*>(left + k * slab_pitch);
            const auto b = *reinterpret_cast<const chunk<T, 4>*>(right + k * slab_pitch);
            WEFT_DEVICE_UNROLL(16)
            for (int e = 0; e < 16; ++e)
                sums[e / 4].at[e % 4] = plus_product(sums[e / 4].at[e % 4], a.at[e / 4], b.at[e % 4]);
        }
    }
};

/// A kernel whose blocks each take all of K. `order` names the axes of `found` and `count` that it takes for its own,
/// or `none`.
template <class Kernel>
Kernel lay_squares(const location* found, const int* sizes, const std::int64_t* count, const int* order) {
    Kernel kernel{};
    for (int a = 0; a < Kernel::rank; ++a) {
        kernel.count[a] = order[a] == none ? 1 : count[order[a]];
        kernel.blocks[a] = a < 2 ? pieces(kernel.count[a], square_side) : a == 2 ? 1 : kernel.count[a];
    }
    kernel.part_depth = kernel.count[2];
    for (route<Kernel::rank>& each : kernel.routes) each = route_of<Kernel::rank>(*found++, order, 4, *sizes++);
    return kernel;
}

template <class Kernel>
void launch_squares(queue& q, const Kernel& kernel) {
    std::int64_t blocks = 1;
    for (const std::int64_t along : kernel.blocks) blocks *= along;
    q.launch(kernel, blocks);
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
