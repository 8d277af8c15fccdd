#pragma once

#include <cstdint>
#include <initializer_list>

namespace weft {

/// How a convolution or a pooling is blocked. kernels/conv/scratch.hpp has the capacities to which these values are
/// clamped.
struct window_tuning {
    /// A direct convolution copies the input under a tile of positions. The copy takes an eighth of L2, which
    /// leaves room for the weights and the sums.
    std::int64_t tile_bytes = 65536;

    /// The positions in such a tile, and the taps over all its channels, which are one block of K. Both are long enough
    /// that the start and the end of a register tile do not count.
    std::int64_t tile_positions = 384;
    std::int64_t tile_taps = 256;

    /// The output channels that share one copy of the input, in a direct convolution and in the weights' gradient.
    /// Their sums stay in L2.
    std::int64_t tile_outputs = 128;
    std::int64_t gradient_outputs = 96;

    /// The weights' gradient uses dot products along the positions if its output channels fill no more than one lane
    /// in so many.
    std::int64_t lanes_per_output = 4;

    /// Weights are packed only for at least so many channels, or twice as many if the input must first be transposed
    /// to NHWC. Fewer would leave most of a register tile empty. Winograd needs as many input channels.
    std::int64_t packed_channels = 16;

    /// Winograd's method needs a result of at least so many rows and columns. In a smaller one, much of the work on its
    /// squares of 2 x 2 would be wasted.
    std::int64_t winograd_extent = 4;

    /// MC and KC of a convolution with packed weights. The windows of that block stay in L2, and a panel in L1.
    std::int64_t mc = 96;
    std::int64_t kc = 256;

    /// The squares of 2 x 2 results that Winograd's method transforms together. More of them share each pass over the
    /// weights. With up to `few_inputs` input channels, fewer keep the transformed input in L2. With over
    /// `many_inputs`, fewer bound the scratch.
    std::int64_t squares = 54;
    std::int64_t few_inputs = 64;
    std::int64_t few_inputs_squares = 30;
    std::int64_t many_inputs = 512;
    std::int64_t many_inputs_squares = 18;

    /// Threads divide positions or images alone if each then has so many blocks, which evens out their loads.
    /// Otherwise they divide the channels.
    std::int64_t blocks_per_thread = 4;

    /// The operations that a pooling takes for each element of its input, in NCHW and in NHWC. They decide how many
    /// threads pay off.
    std::int64_t pooling_cost = 8;
    std::int64_t nhwc_pooling_cost = 2;

    constexpr bool is_valid() const {
        for (const std::int64_t size :
             {tile_positions, tile_taps, tile_outputs, gradient_outputs, lanes_per_output, packed_channels, mc, kc,
              squares, few_inputs_squares, many_inputs_squares, blocks_per_thread})
            if (size < 1 || size > INT32_MAX) return false;
        return tile_bytes >= 0 && pooling_cost >= 0 && nhwc_pooling_cost >= 0;
    }
};

}  // namespace weft
