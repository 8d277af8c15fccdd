#pragma once

#include <weft/backend/cpu/simd/folds.hpp>
#include <weft/kernels/conv/block_sums.hpp>
#include <weft/kernels/conv/listed_product.hpp>
#include <weft/kernels/conv/window_tile.hpp>
#include <weft/ops/arithmetic.hpp>

// The gradient of a convolution by its weights. The sums run over positions, so vectors run along the output channels,
// on a transposed panel of the result's gradient.

namespace weft::detail::simd::inline WEFT_ISA {

template <class T>
class weight_gradient : public weight_gradient_room<T> {
public:
    using weight_gradient_room<T>::most_outputs;

    /// `weights` is not empty.
    weight_gradient(const image_sink<T>& weights, const images<const T>& x, const images<const T>& y,
                    const ops::convolution_geometry& geometry, T* scratch)
        : weights_(weights),
          x_(x),
          y_(y),
          groups_(geometry.groups),
          outputs_(weights.batch.count / groups_),
          pitch_(even_piece(pieces_of(outputs_, width<T>), most_outputs / width<T>) * width<T>),
          tile_(scratch, geometry, y, weights.read_only()),
          panel_(scratch + tile::room),
          sums_(panel_ + pitch_ * tile::longest_run) {}

    /// Shares divide the channels, so that each weight has its sum over the batch in one place.
    void run(share part) {
        const std::int64_t blocks = groups_ * pieces_of(outputs_, pitch_);
        const std::int64_t most_inputs =
            lesser(tile_.channels(), pieces_of(weights_.channels.count, pieces_of(part.count, blocks)));
        int turn = 0;
        // Lanes beyond the last channel are never used, but what the workspace holds there might be slow to multiply.
        if (outputs_ % width<T> != 0) fill_zeros(panel_, pitch_ * tile::longest_run);
        tile_.for_each_window_part([&](const patch& taps) {
            std::int64_t* next = tap_starts_;
            tile_.for_each_tap(taps, [&](auto, auto, auto, std::int64_t start) { *next++ = start; });
            for (std::int64_t group = 0; group < groups_; ++group) {
                for_each_interval(outputs_, pitch_, [&](interval outputs) {
                    for_each_interval(weights_.channels.count, most_inputs, [&](interval inputs) {
                        if (turn == part.index)
                            compute({group, {group * outputs_ + outputs.first, outputs.count}, inputs, taps});
                        turn = turn + 1 == part.count ? 0 : turn + 1;
                    });
                });
            }
        });
    }

private:
    using tile = window_tile<T>;

    /// The weights whose gradients are summed together. `sums_` has a row for each of their inputs and taps.
    struct portion {
        std::int64_t group;
        interval outputs;
        interval inputs;
        patch taps;

        WEFT_INLINE std::int64_t rows() const { return inputs.count * taps.size(); }
    };

    void compute(const portion& at) {
        fill_zeros(sums_, at.rows() * pitch_);
        const interval channels{at.group * weights_.channels.count + at.inputs.first, at.inputs.count};
        block_sums<T> all(sums_, at.rows() * pitch_, sums_ + pitch_ * tile::most_taps);
        for (std::int64_t n = 0; n < y_.batch.count; ++n) {
            tile_.for_each_tile([&](const patch& positions) {
                all.prepare_for(positions.size());
                tile_.fill(x_, n, channels, positions, at.taps);
                const images<const T> gradient = y_.part(n, at.outputs, positions.rows, positions.columns);
                if (4 * outputs_ <= width<T>) add_inner_products(gradient, at.rows());
                else add_outer_products(gradient, at.rows());
            });
        }
        all.finish();
        store(at);
    }

    void add_outer_products(const images<const T>& gradient, std::int64_t rows) {
        const std::int64_t outputs = gradient.channels.count;
        const std::int64_t columns = gradient.columns.count;
        const std::int64_t depth = gradient.rows.count * columns;
        if (gradient.has_packed_planes())
            store_transposed(panel_, pitch_, false, gradient.data, gradient.channels.stride, outputs, depth);
        else copy_image<T>({spread(panel_, gradient, 1, pitch_), false}, gradient);
        listed_term* next = terms_;
        for (std::int64_t i = 0, position = 0; i < gradient.rows.count; ++i)
            for (std::int64_t j = 0; j < columns; ++j, position += pitch_) *next++ = {i * tile_.pitch() + j, position};
        multiply_listed<T>(sums_, pitch_, true, {tile_.data(), tap_starts_, panel_, terms_, depth}, rows, outputs);
    }

    /// With so few channels that most lanes would idle, vectors run along the positions instead.
    void add_inner_products(const images<const T>& gradient, std::int64_t rows) {
        const images<T> packed = spread(panel_, gradient, tile::longest_run, 1);
        copy_image<T>({packed, false}, gradient);
        for (std::int64_t o = 0; o < packed.channels.count; ++o) {
            std::int64_t row = 0;
            for (; row + 3 <= rows; row += 3) add_inner_products<3>(packed, o, row);
            for (; row < rows; ++row) add_inner_products<1>(packed, o, row);
        }
    }

    template <int Rows>
    WEFT_INLINE void add_inner_products(const images<T>& gradient, std::int64_t o, std::int64_t row) {
        vec<T> total[static_cast<unsigned>(Rows)];
        WEFT_UNROLLED for (int k = 0; k < Rows; ++k) total[k] = 0;
        for (std::int64_t j = 0; j < gradient.columns.count; j += width<T>) {
            const leading_lanes<T> live(gradient.columns.count - j);
            for (std::int64_t i = 0; i < gradient.rows.count; ++i) {
                const vec<T> factors = live.load(gradient.at(0, o, i) + j);
                const T* position = tile_.data() + i * tile_.pitch() + j;
                WEFT_UNROLLED for (int k = 0; k < Rows; ++k) total[k] =
                    fused(factors, live.load(position + tap_starts_[row + k]), total[k]);
            }
        }
        WEFT_UNROLLED for (int k = 0; k < Rows; ++k) sums_[(row + k) * pitch_ + o] += fold_lanes<ops::add>(total[k]);
    }

    void store(const portion& at) const {
        const images<T> first = weights_.part(at.outputs.first, at.inputs, at.taps.rows, at.taps.columns);
        if (first.has_packed_planes() && (first.channels.stride == at.taps.size() || at.inputs.count == 1))
            return store_transposed(first.data, weights_.batch.stride, weights_.adds, sums_, pitch_, at.rows(),
                                    at.outputs.count);
        for (std::int64_t o = 0; o < at.outputs.count; ++o)
            copy_image<T>(
                {weights_.part(at.outputs.first + o, at.inputs, at.taps.rows, at.taps.columns), weights_.adds},
                spread(sums_ + o, first.read_only(), at.taps.size() * pitch_, pitch_).read_only());
    }

    /// An image with the extents of `like`, whose planes are sequences of stride `step`.
    WEFT_INLINE static images<T> spread(T* data, const images<const T>& like, std::int64_t next_channel,
                                        std::int64_t step) {
        return {data,
                {},
                {like.channels.count, next_channel},
                {like.rows.count, like.columns.count * step},
                {like.columns.count, step}};
    }

    const image_sink<T>& weights_;
    const images<const T>& x_;
    const images<const T>& y_;
    std::int64_t groups_;
    std::int64_t outputs_;  ///< of a group
    std::int64_t pitch_;    ///< of the panel and the sums
    tile tile_;
    T* panel_;
    T* sums_;
    std::int64_t tap_starts_[tile::most_taps];
    listed_term terms_[tile::longest_run];
};

/// `y` is the gradient by the result of convolving `x`. `scratch` is as large as `weight_gradient::room` says.
template <class T>
void find_weight_gradient(const image_sink<T>& weights, const images<const T>& x, const images<const T>& y,
                          const ops::convolution_geometry& geometry, T* scratch, share part = {}) {
    if (!weights.empty()) weight_gradient<T>(weights, x, y, geometry, scratch).run(part);
}

}  // namespace weft::detail::simd::inline WEFT_ISA
