#pragma once

#include <weft/backend/cuda/body.hpp>
#include <weft/backend/cuda/product_tile.hpp>
#include <weft/backend/cuda/queue.hpp>

// The plain product of matrices, on any strides. Each thread sends its results through the pointwise epilogue, which
// applies the mode. If K is split among blocks, they store their sums instead.

namespace weft::detail::gpu::inline WEFT_ISA {

/// Reads the slabs of an operand through its strides, with zeros beyond its edges. It widens 16 bits.
template <class T>
class strided_reader {
public:
    slab_place place;

    /// A line is a row of the left operand, or a column of the right one. `lines` exist from `corner` on.
    WEFT_DEVICE strided_reader(const char* corner, std::int64_t line_stride, std::int64_t depth_stride,
                               std::int64_t lines)
        : place(slab_place::of_thread(depth_stride == sizeof(T))),
          next_(corner + place.k * depth_stride + place.quad * 4 * line_stride),
          line_stride_(line_stride),
          slab_stride_(slab_depth * depth_stride),
          lines_(static_cast<int>(lesser<std::int64_t>(lines, INT32_MAX)) - place.quad * 4),
          is_packed_(line_stride == sizeof(T) &&
                     (reinterpret_cast<std::intptr_t>(corner) | depth_stride) % int{alignof(chunk<T, 4>)} == 0) {}

    template <unsigned Squares>
    WEFT_DEVICE void fetch(chunk<compute_t<T>, 4> (&held)[Squares], bool is_within_depth) {
        const int lines = is_within_depth ? lines_ : 0;
        if (is_packed_ && line_of(4 * Squares - 1) < lines) {
            WEFT_DEVICE_UNROLL(2)
            for (unsigned s = 0; s < Squares; ++s) {
                const chunk<T, 4> quad = *reinterpret_cast<const chunk<T, 4>*>(next_ + s * square_side * sizeof(T));
                held[s] = {{quad.at[0], quad.at[1], quad.at[2], quad.at[3]}};
            }
        } else {
            WEFT_DEVICE_UNROLL(8)
            for (unsigned e = 0; e < 4 * Squares; ++e)
                held[e / 4].at[e % 4] =
                    line_of(e) < lines ? *reinterpret_cast<const T*>(next_ + line_of(e) * line_stride_) : T{};
        }
        next_ += slab_stride_;
    }

private:
    WEFT_DEVICE static int line_of(unsigned element) {
        return static_cast<int>(element / 4 * square_side + element % 4);
    }

    const char* next_;
    std::int64_t line_stride_;
    std::int64_t slab_stride_;
    int lines_;  ///< from the thread's first one on
    bool is_packed_;
};

/// Its axes are columns, rows, K, and then the batch. Its first routes are the left operand and the right one. A
/// block's tile has `Squares` squares on each side. The right operand holds `Stored`, which is `T` or widens to it.
template <class T, class Stored, class Epilogue, int Batch, int Routes, int Squares = 1>
struct product_kernel {
    using element = T;
    using stored = Stored;
    using tile = product_tile<T, Squares>;
    using large = product_kernel<T, Stored, Epilogue, Batch, Routes, 2>;
    static constexpr int rank = 3 + Batch;
    static constexpr int side = tile::side;
    static constexpr unsigned shared_bytes = tile::shared_bytes;

    std::int64_t count[unsigned{rank}];
    std::int64_t blocks[unsigned{rank}];  ///< along each axis
    std::int64_t part_depth;              ///< the share of K that a block takes
    route<rank> partials;                 ///< for the sums of each share
    Stored* one;                          ///< gets a 1, the factor with which another product adds those up
    route<rank> routes[unsigned{Routes}];

    WEFT_DEVICE void run() const {
        cursor<rank, 0, 4> at{};
        unravel<rank>(blockIdx.x, blocks, at.index);
        const std::int64_t part = at.index[2];
        const std::int64_t first_column = at.index[0] *= side;
        const std::int64_t first_row = at.index[1] *= side;
        at.index[2] *= part_depth;
        tile sums;
        sums.multiply(reader_at<T>(routes[0], 1, at.index), reader_at<Stored>(routes[1], 0, at.index),
                      lesser(count[2] - at.index[2], part_depth));
        at.index[2] = part;
        if (blocks[2] > 1 && thread_in_grid() == 0) *one = Stored{1};
        sums.take_results([&](int row, int column, const chunk<T, 4>& results) {
            at.index[0] = first_column + column;
            at.index[1] = first_row + row;
            at.cover(count[0] - at.index[0], 4);
            if (at.valid == 0 || at.index[1] >= count[1]) return;
            if (blocks[2] > 1) {
                at.routes = &partials;
                at.write(0, results);
            } else {
                at.routes = routes;
                Epilogue::template run<4>(at, results);
            }
        });
    }

private:
    template <class Element>
    WEFT_DEVICE strided_reader<Element> reader_at(const route<rank>& from, int axis, const std::int64_t* corner) const {
        return strided_reader<Element>(from.origin + from.offset(corner), from.stride[axis], from.stride[2],
                                       count[axis] - corner[axis]);
    }
};

/// A kernel whose blocks each take all of K. `order` names the axes of `found` and `count` that it takes for its own,
/// or `none`.
template <class Kernel>
Kernel lay_squares(const location* found, const int* sizes, const std::int64_t* count, const int* order) {
    Kernel kernel{};
    for (int a = 0; a < Kernel::rank; ++a) {
        kernel.count[a] = order[a] == none ? 1 : count[order[a]];
        kernel.blocks[a] = a < 2 ? pieces(kernel.count[a], Kernel::side) : a == 2 ? 1 : kernel.count[a];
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
