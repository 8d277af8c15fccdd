#pragma once

#include <weft/backend/cuda/lines.hpp>
#include <weft/backend/cuda/queue.hpp>

// The plain product of matrices, on any strides. A block computes a square of results from slabs of both operands in
// shared memory, and each thread sends its own four rows of four through the pointwise epilogue, which applies the
// mode.

namespace weft::detail::gpu::inline WEFT_ISA {

inline constexpr int square_side = 64;

/// Its axes are columns, rows, depth, and then the batch. Its first routes are the left operand and the right one.
template <class T, class Epilogue, int Batch, int Routes>
struct product_kernel {
    static constexpr int rank = 3 + Batch;
    static constexpr int slab_depth = 16;
    static constexpr int slab_pitch = square_side + 4;
    static constexpr unsigned shared_bytes = 2 * slab_depth * slab_pitch * sizeof(T);

    std::int64_t count[unsigned{rank}];
    std::int64_t squares[unsigned{rank}];  ///< along each axis
    route<rank> routes[unsigned{Routes}];

    WEFT_DEVICE void run() const {
        cursor<rank, 0> at{};
        at.routes = routes;
        unravel<rank>(blockIdx.x, squares, at.index);
        at.index[0] *= square_side;
        at.index[1] *= square_side;
        const int column = thread_in_block() % 16 * 4, row = thread_in_block() / 16 * 4;
        chunk<T, 4> sums[4] = {};
        // Sums of sums lose fewer digits than one long sum.
        for (std::int64_t first = 0; first < count[2]; first += 16 * slab_depth) {
            chunk<T, 4> parts[4] = {};
            WEFT_DEVICE_UNROLL(1)
            for (at.index[2] = first; at.index[2] < lesser<std::int64_t>(count[2], first + 16 * slab_depth);
                 at.index[2] += slab_depth)
                add_slab(at.index, row, column, parts);
            WEFT_DEVICE_UNROLL(16)
            for (int e = 0; e < 16; ++e)
                sums[e / 4].at[e % 4] = ops::add::apply(sums[e / 4].at[e % 4], parts[e / 4].at[e % 4]);
        }
        at.index[0] += column;
        at.index[1] += row;
        at.valid = static_cast<int>(lesser<std::int64_t>(count[0] - at.index[0], 4));
        // The rows move up, since registers cannot be indexed.
        WEFT_DEVICE_UNROLL(1)
        for (int r = 0; r < 4 && at.valid > 0 && at.index[1] < count[1]; ++r) {
            Epilogue::template run<4>(at, sums[0]);
            sums[0] = sums[1];
            sums[1] = sums[2];
            sums[2] = sums[3];
            ++at.index[1];
        }
    }

private:
    /// Copies the part of an operand that starts at `corner`, and has zeros beyond its edges.
    template <int Side>
    WEFT_DEVICE void fetch(const std::int64_t* corner, T* slab) const {
        constexpr int axis = 1 - Side;
        const route<rank>& from = routes[Side];
        const std::int64_t start = from.offset(corner);
        const bool by_depth = from.stride[2] == sizeof(T);
        WEFT_DEVICE_UNROLL(4)
        for (int e = thread_in_block(); e < slab_depth * square_side; e += block_size) {
            const int k = by_depth ? e % slab_depth : e / square_side, i = by_depth ? e / slab_depth : e % square_side;
            const bool exists = corner[2] + k < count[2] && corner[axis] + i < count[axis];
            slab[k * slab_pitch + i] =
                exists ? from.template at<T>(start + k * from.stride[2] + i * from.stride[axis]) : T{};
        }
    }

    WEFT_DEVICE static T plus_product(T sum, T a, T b) {
        if constexpr (std::is_floating_point_v<T>) return ops::multiply_add::apply(a, b, sum);
        else return ops::add::apply(sum, ops::multiply::apply(a, b));
    }

    WEFT_DEVICE void add_slab(const std::int64_t* corner, int row, int column, chunk<T, 4>* sums) const {
        T* const left = reinterpret_cast<T*>(shared_memory);
        T* const right = left + slab_depth * slab_pitch;
        fetch<0>(corner, left);
        fetch<1>(corner, right);
        __syncthreads();
        WEFT_DEVICE_UNROLL(4)
        for (int k = 0; k < slab_depth; ++k) {
            const auto a = *reinterpret_cast<const chunk<T, 4>*>(left + k * slab_pitch + row);
            const auto b = *reinterpret_cast<const chunk<T, 4>*>(right + k * slab_pitch + column);
            WEFT_DEVICE_UNROLL(16)
            for (int e = 0; e < 16; ++e)
                sums[e / 4].at[e % 4] = plus_product(sums[e / 4].at[e % 4], a.at[e / 4], b.at[e % 4]);
        }
        __syncthreads();
    }
};

/// `order` names the axes of `found` and `count` that the kernel takes for its own, or `none`.
template <class Kernel>
void launch_squares(queue& q, const location* found, const int* sizes, const std::int64_t* count, const int* order) {
    Kernel kernel{};
    std::int64_t blocks = 1;
    for (int a = 0; a < Kernel::rank; ++a) {
        kernel.count[a] = order[a] == none ? 1 : count[order[a]];
        blocks *= kernel.squares[a] = a < 2 ? pieces(kernel.count[a], square_side) : a == 2 ? 1 : kernel.count[a];
    }
    for (route<Kernel::rank>& each : kernel.routes) each = route_of<Kernel::rank>(*found++, order, 4, *sizes++);
    q.launch(kernel, blocks);
}

template <class Kernel>
void launch_product(queue& q, const step& each) {
    constexpr auto routes = std::extent_v<decltype(Kernel::routes)>;
    location found[routes];
    int sizes[routes];
    const loop_nest nest(*q.call, each, found, sizes);
    for (int side = 0; side < 2; ++side)
        if (const int cell = q.cell_of[each.first_access + side]; cell != none)
            found[side].origin = address_of(q.cells + cell);
    constexpr int batch = Kernel::rank - 3;
    int order[max_rank + 1] = {batch + 1, batch, batch + 2};
    for (int a = 0; a < batch; ++a) order[3 + a] = batch - 1 - a;
    if (each.inner == batch) {
        std::swap(order[0], order[1]);
        std::swap(found[0], found[1]);
    }
    launch_squares<Kernel>(q, found, sizes, nest.domain.count, order);
}

constexpr bool takes_squares(const step& each) {
    return each.kind == step_kind::product && (each.matrix_axes & has_rows) != 0 &&
           (each.matrix_axes & has_columns) != 0;
}

template <const schedule& Plan, int Step>
constexpr auto product_driver() {
    using types = step_types<Plan, Step, product_form::tail>;
    constexpr step each = Plan.steps.data[Step];
    using T = element_t<Plan.accesses.data[each.first_access].type>;
    return &launch_product<
        product_kernel<T, decltype(types::phases()), Plan.shapes.data[each.shape].rank - 2, types::routes>>;
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
