#pragma once

#include <weft/target/window.hpp>

namespace harness {

/// Blocks so small that a convolution of a few channels and positions has several of each kind.
inline constexpr weft::window_tuning tiny_window{.tile_bytes = 512,
                                                 .tile_positions = 11,
                                                 .tile_taps = 7,
                                                 .tile_outputs = 3,
                                                 .gradient_outputs = 1,
                                                 .lanes_per_output = 2,
                                                 .packed_channels = 1,
                                                 .winograd_extent = 1,
                                                 .mc = 5,
                                                 .kc = 7,
                                                 .squares = 7,
                                                 .few_inputs = 2,
                                                 .few_inputs_squares = 2,
                                                 .many_inputs = 20,
                                                 .many_inputs_squares = 1,
                                                 .blocks_per_thread = 1};

}  // namespace harness
