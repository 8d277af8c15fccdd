#pragma once

#include <weft/backend/cpu/simd/folds.hpp>
#include <weft/kernels/conv/block_sums.hpp>
#include <weft/kernels/conv/listed_tiles.hpp>
#include <weft/kernels/conv/window_tile.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/target/fixed.hpp>

// The gradient of a convolution by its weights. The sums run over positions, so vectors run along the output channels,
// on a transposed panel of the result's gradient.

namespace weft::detail::simd::inline WEFT_ISA {

template <class T>
class weight_gradient {
public:
    /// `weights` is not empty.
    weight_gradient(const image_sink<T>& weights, const images<const T>& x, const images<const T>& y,
                    const ops::convolution_geometry& geometry, T* scratch, const window_tuning& tuning)
        : weights_(weights),
          x_(x),
          y_(y),
          groups_(geometry.groups),
          outputs_(weights.batch.count / groups_),
          pitch_(even_piece(pieces_of(outputs_, width<T>), pieces_of(tuning.gradient_outputs, width<T>)) * width<T>),
          uses_dots_(tuning.lanes_per_output * outputs_ <= width<T>),
          tile_(scratch, geometry, y, weights.read_only(), tuning),
          panel_(scratch + tile_capacity::elements<T>),
          sums_(panel_ + pitch_ * tile_capacity::positions) {}

    /// Shares divide the channels, so that each weight has its sum over the batch in one place.
    void run(share part) {
        const std::int64_t blocks = groups_ * pieces_of(outputs_, pitch_);
        const std::int64_t most_inputs =
            lesser(tile_.channels(), pieces_of(weights_.channels.count, pieces_of(part.count, blocks)));
        int owner = 0;
        // Lanes beyond the last channel are never used, but what the workspace holds there might be slow to multiply.
        if (outputs_ % width<T> != 0) fill_zeros(panel_, pitch_ * tile_capacity::positions);
        tile_.for_each_window_part([&](const patch& taps) {
            std::int64_t* next = tap_starts_;
            tile_.for_each_tap(taps, [&](auto, auto, auto, std::int64_t start) { *next++ = start; });
            for (std::int64_t group = 0; group < groups_; ++group) {
                for_each_interval(outputs_, pitch_, [&](interval outputs) {
                    for_each_interval(weights_.channels.count, most_inputs, [&](interval inputs) {
                        if (owner == part.index)
                            compute({.group = group,
                                     .outputs = {group * outputs_ + outputs.first, outputs.count},
                                     .inputs = inputs,
                                     .taps = taps});
                        owner = owner + 1 == part.count ? 0 : owner + 1;
                    });
                });
            }
        });
    }

private:
    static constexpr int dot_taps = register_tiles.dot_taps;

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
        block_sums<T> all(sums_, at.rows() * pitch_, sums_ + pitch_ * tile_capacity::taps);
        for (std::int64_t n = 0; n < y_.batch.count; ++n) {
            tile_.for_each_tile([&](const patch& positions) {
                all.prepare_for(positions.size());
                tile_.fill(x_, n, channels, positions, at.taps);
                const images<const T> gradient = y_.part(n, at.outputs, positions.rows, positions.columns);
                if (uses_dots_) add_along_positions(gradient, at.rows());
                else add_along_outputs(gradient, at.rows());
            });
        }
        all.finish();
        store(at);
    }

    void add_along_outputs(const images<const T>& gradient, std::int64_t rows) {
        const std::int64_t outputs = gradient.channels.count;
        const std::int64_t columns = gradient.columns.count;
        const std::int64_t k = gradient.rows.count * columns;
        if (gradient.has_packed_planes())
            store_transposed(panel_, pitch_, false, gradient.data, gradient.channels.stride, outputs, k);
        else copy_image<T>({spread(panel_, gradient, 1, pitch_), false}, gradient);
        listed_term* next = terms_;
        for (std::int64_t i = 0; i < gradient.rows.count; ++i)
            for (std::int64_t j = 0; j < columns; ++j) *next++ = {i * tile_.pitch() + j, (i * columns + j) * pitch_};
        multiply_listed<T>({.c = sums_,
                            .pitch = pitch_,
                            .adds = true,
                            .a = tile_.data(),
                            .rows = tap_starts_,
                            .b = panel_,
                            .terms = terms_,
                            .k = k},
                           rows, outputs);
    }

    /// With so few channels that most lanes would idle, vectors run along the positions instead.
    void add_along_positions(const images<const T>& gradient, std::int64_t rows) {
        const images<T> packed = spread(panel_, gradient, tile_capacity::positions, 1);
        copy_image<T>({packed, false}, gradient);
        for (std::int64_t o = 0; o < packed.channels.count; ++o)
            for_each_interval(rows, dot_taps, [&](interval taps) { add_dots(packed, o, taps); });
    }

    /// The dot products of one output channel with the runs of some taps. It skips the gaps between rows of positions.
    WEFT_INLINE void add_dots(const images<T>& gradient, std::int64_t o, interval taps) {
        register_tile<T, 1, dot_taps> sums;
        sums.clear();
        tile_starts<dot_taps> runs = tile_starts<dot_taps>::listed(tile_.data(), tap_starts_ + taps.first, taps.count);
        for (std::int64_t i = 0; i < gradient.rows.count; ++i) {
            const tile_starts<1> row{address_of(gradient.at(0, o, i))};
            add_dot_products(sums, row, runs, gradient.columns.count, [](std::int64_t) {});
            WEFT_UNROLLED for (address& run : runs.at) run += tile_.pitch() * std::int64_t{sizeof(T)};
        }
        WEFT_UNROLLED for (int j = 0; j < dot_taps; ++j) {
            if (j < taps.count) sums_[(taps.first + j) * pitch_ + o] += fold_lanes<ops::add>(sums.at[0][j]);
        }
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
        return {.data = data,
                .channels = {like.channels.count, next_channel},
                .rows = {like.rows.count, like.columns.count * step},
                .columns = {like.columns.count, step}};
    }

    const image_sink<T>& weights_;
    const images<const T>& x_;
    const images<const T>& y_;
    std::int64_t groups_;
    std::int64_t outputs_;  ///< of a group
    std::int64_t pitch_;    ///< of the panel and the sums
    bool uses_dots_;
    window_tile<T> tile_;
    T* panel_;
    T* sums_;
    std::int64_t tap_starts_[tile_capacity::taps];
    listed_term terms_[tile_capacity::positions];
};

/// `y` is the gradient by the result of convolving `x`. `scratch` is as large as `weight_gradient_room` says.
template <class T>
void find_weight_gradient(const image_sink<T>& weights, const images<const T>& x, const images<const T>& y,
                          const ops::convolution_geometry& geometry, T* scratch, const window_tuning& tuning,
                          share part = {}) {
    if (!weights.empty()) weight_gradient<T>(weights, x, y, geometry, scratch, tuning).run(part);
}

}  // namespace weft::detail::simd::inline WEFT_ISA
