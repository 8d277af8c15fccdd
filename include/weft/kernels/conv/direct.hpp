#pragma once

#include <weft/backend/cpu/simd/transfers.hpp>
#include <weft/kernels/conv/block_sums.hpp>
#include <weft/kernels/conv/listed_tiles.hpp>
#include <weft/kernels/conv/window_tile.hpp>

// Convolution and its transpose. Vectors run along the positions of a tile, and the weights are read where they are.

namespace weft::detail::simd::inline WEFT_ISA {

/// The weights of the first group, from output to input channels.
template <class T>
struct filter_bank {
    images<const T> weights;
    std::int64_t next_group;
    channel_values<T> bias;
};

/// Whether a tap beyond the input multiplies a zero, or is no term at all. An infinite weight tells them apart.
enum class overhang : bool { is_zero, is_absent };

template <class T>
class correlator {
public:
    /// `y` is not empty.
    correlator(const image_sink<T>& y, const images<const T>& x, const filter_bank<T>& filters,
               const ops::convolution_geometry& geometry, overhang beyond, T* scratch, const window_tuning& tuning)
        : y_(y),
          x_(x),
          filters_(filters.weights),
          next_group_(filters.next_group),
          bias_(filters.bias),
          geometry_(geometry),
          beyond_(beyond),
          most_outputs_(tuning.tile_outputs),
          tile_(scratch, geometry, y.read_only(), filters.weights, tuning),
          sums_(scratch + tile_capacity::elements<T>) {}

    /// Does every `part.count`th portion.
    void run(share part) {
        int owner = 0;
        const std::int64_t block = lesser(filters_.batch.count, most_outputs_);
        for (std::int64_t o = 0; o < block; ++o) filter_starts_[o] = o * filters_.batch.stride;
        for_each_interval(filters_.batch.count, block, [&](interval outputs) {
            for (std::int64_t n = 0; n < y_.batch.count; ++n)
                for (std::int64_t group = 0; group < geometry_.groups; ++group)
                    tile_.for_each_tile([&](const patch& positions) {
                        if (owner == part.index)
                            compute({.image = n, .group = group, .outputs = outputs, .positions = positions});
                        owner = owner + 1 == part.count ? 0 : owner + 1;
                    });
        });
    }

private:
    /// The results that are summed together.
    struct portion {
        std::int64_t image;
        std::int64_t group;
        interval outputs;
        patch positions;
    };

    void compute(const portion& at) {
        const std::int64_t length = tile_.run_length(at.positions);
        const std::int64_t pitch = pieces_of(length, width<T>) * width<T>;
        bool begun = false;
        block_sums<T> all(sums_, at.outputs.count * pitch, sums_ + at.outputs.count * pitch);
        tile_.for_each_window_part([&](const patch& taps) {
            list_terms(taps);
            for_each_interval(filters_.channels.count, tile_.channels(), [&](interval inputs) {
                tile_.fill(x_, at.image, {first_input(at) + inputs.first, inputs.count}, at.positions, taps);
                const T* weights = filter(at, 0, inputs.first, taps.rows.first, taps.columns.first);
                all.prepare_for(inputs.count * taps.size());
                multiply_listed<T>({.c = sums_,
                                    .pitch = pitch,
                                    .adds = begun,
                                    .a = weights,
                                    .rows = filter_starts_,
                                    .b = tile_.data(),
                                    .terms = terms_,
                                    .k = inputs.count * taps.size()},
                                   at.outputs.count, length);
                begun = true;
            });
        });
        all.finish();
        if (!begun) fill_zeros(sums_, at.outputs.count * pitch);

        const images<T> sums{.data = sums_,
                             .channels = {at.outputs.count, pitch},
                             .rows = {at.positions.rows.count, tile_.pitch()},
                             .columns = {at.positions.columns.count, 1}};
        if (beyond_ == overhang::is_absent && has_nan(sums_, at.outputs.count * pitch)) redo_nans(sums, at);
        const interval channels{at.group * filters_.batch.count + at.outputs.first, at.outputs.count};
        copy_image<T>({y_.part(at.image, channels, at.positions.rows, at.positions.columns), y_.adds}, sums.read_only(),
                      bias_.from(channels.first));
    }

    /// The list depends only on the shape of `taps`, so most calls make it once.
    void list_terms(const patch& taps) {
        if (taps.rows.count == listed_.rows.count && taps.columns.count == listed_.columns.count) return;
        listed_ = taps;
        listed_term* next = terms_;
        tile_.for_each_tap(taps, [&](std::int64_t c, std::int64_t i, std::int64_t j, std::int64_t start) {
            *next++ = {c * filters_.channels.stride + i * filters_.rows.stride + j * filters_.columns.stride, start};
        });
    }

    WEFT_INLINE std::int64_t first_input(const portion& at) const { return at.group * filters_.channels.count; }

    WEFT_INLINE const T* filter(const portion& at, std::int64_t o, std::int64_t c, std::int64_t i,
                                std::int64_t j) const {
        return filters_.at(at.outputs.first + o, c, i, j) + at.group * next_group_;
    }

    static bool has_nan(const T* values, std::int64_t count) {
        mask<T> found = first_lanes<T>(0);
        for (std::int64_t i = 0; i < count; i += width<T>)
            found = either(found, vec<T>::load(values + i) != vec<T>::load(values + i));
        return any(found);
    }

    WEFT_ONCE void redo_nans(const images<T>& sums, const portion& at) const {
        for (std::int64_t o = 0; o < sums.channels.count; ++o)
            for (std::int64_t i = 0; i < sums.rows.count; ++i)
                for (std::int64_t j = 0; j < sums.columns.count; ++j)
                    if (T& sum = *sums.at(0, o, i, j); __builtin_isnan(sum))
                        sum = sum_inside(at, o, at.positions.rows.first + i, at.positions.columns.first + j);
    }

    /// One result, from the taps that lie on the input. It stops at a NaN, so that a model full of them stays fast.
    T sum_inside(const portion& at, std::int64_t o, std::int64_t row, std::int64_t column) const {
        const auto& [down, across, groups] = geometry_;
        const std::int64_t top = row * down.stride - down.before;
        const std::int64_t left = column * across.stride - across.before;
        const interval rows = within(x_.rows.count, top, down.dilation, filters_.rows.count);
        const interval columns = within(x_.columns.count, left, across.dilation, filters_.columns.count);
        T sum = 0;
        for (std::int64_t c = 0; c < filters_.channels.count && !__builtin_isnan(sum); ++c)
            for (std::int64_t i = rows.first; i < rows.first + rows.count; ++i)
                for (std::int64_t j = columns.first; j < columns.first + columns.count; ++j)
                    sum += *filter(at, o, c, i, j) *
                           *x_.at(at.image, first_input(at) + c, top + i * down.dilation, left + j * across.dilation);
        return sum;
    }

    const image_sink<T>& y_;
    const images<const T>& x_;
    const images<const T>& filters_;
    std::int64_t next_group_;
    channel_values<T> bias_;
    const ops::convolution_geometry& geometry_;
    overhang beyond_;
    std::int64_t most_outputs_;
    window_tile<T> tile_;
    T* sums_;
    patch listed_{};
    listed_term terms_[tile_capacity::taps];
    std::int64_t filter_starts_[tile_capacity::outputs];
};

/// `weights` lead from the channels of `y` to those of a group of `x`. `scratch` is as large as `correlator_room`
/// says.
template <class T>
void convolve(const image_sink<T>& y, const images<const T>& x, const images<const T>& weights, channel_values<T> bias,
              const ops::convolution_geometry& geometry, T* scratch, const window_tuning& tuning, share part = {}) {
    if (y.empty()) return;
    const std::int64_t outputs = pieces_of(weights.batch.count, geometry.groups);
    filter_bank<T> filters{.weights = weights, .next_group = outputs * weights.batch.stride, .bias = bias};
    filters.weights.batch.count = outputs;
    correlator<T>(y, x, filters, geometry, overhang::is_zero, scratch, tuning).run(part);
}

/// Along one axis of a transposed convolution, the results from `phase` on that lie a stride apart. They are a
/// convolution of stride 1 with some of the taps, in reverse.
struct transposed_phase {
    strided_axis results;
    strided_axis taps{0, 0};
    std::int64_t last_tap = 0;
    ops::sliding along{};

    WEFT_INLINE transposed_phase(std::int64_t phase, strided_axis all_results, strided_axis all_taps,
                                 const ops::sliding& forward)
        : results{pieces_of(all_results.count - phase, forward.stride), all_results.stride * forward.stride} {
        const tap_cycle cycle(forward);
        for (std::int64_t tap = 0; tap < lesser(cycle.period, all_taps.count); ++tap) {
            if ((phase + forward.before - tap * forward.dilation) % forward.stride != 0) continue;
            taps = {pieces_of(all_taps.count - tap, cycle.period), -cycle.period * all_taps.stride};
            last_tap = tap + (taps.count - 1) * cycle.period;
            along = {.stride = 1,
                     .dilation = cycle.shift,
                     .before = (last_tap * forward.dilation - phase - forward.before) / forward.stride};
        }
    }
};

/// The adjoint of `convolve` with the same weights and geometry, plus a bias.
template <class T>
void convolve_transposed(const image_sink<T>& x, const images<const T>& y, const images<const T>& weights,
                         channel_values<T> bias, const ops::convolution_geometry& geometry, T* scratch,
                         const window_tuning& tuning, share part = {}) {
    if (x.empty()) return;
    const strided_axis inputs{weights.batch.count / geometry.groups, weights.batch.stride};
    for (std::int64_t i = 0; i < lesser(geometry.rows.stride, x.rows.count); ++i) {
        const transposed_phase down(i, x.rows, weights.rows, geometry.rows);
        for (std::int64_t j = 0; j < lesser(geometry.columns.stride, x.columns.count); ++j) {
            const transposed_phase across(j, x.columns, weights.columns, geometry.columns);
            const image_sink<T> results{{.data = x.at(0, 0, i, j),
                                         .batch = x.batch,
                                         .channels = x.channels,
                                         .rows = down.results,
                                         .columns = across.results},
                                        x.adds};
            const T* last = weights.empty() ? weights.data : weights.at(0, 0, down.last_tap, across.last_tap);
            const filter_bank<T> filters{.weights = {.data = last,
                                                     .batch = weights.channels,
                                                     .channels = inputs,
                                                     .rows = down.taps,
                                                     .columns = across.taps},
                                         .next_group = inputs.count * inputs.stride,
                                         .bias = bias};
            const ops::convolution_geometry dense{
                .rows = down.along, .columns = across.along, .groups = geometry.groups};
            correlator<T>(results, y, filters, dense, overhang::is_absent, scratch, tuning).run(part);
        }
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
