#pragma once

#include <weft/target/fusion.hpp>

namespace harness {

/// Cuts short expressions, and sends small graphs the ways of large ones.
inline constexpr weft::fusion_tuning tiny_fusion{.expression_weight = 8,
                                                 .kernel_weight = 24,
                                                 .long_kernel_weight = 40,
                                                 .long_kernel_accesses = 6,
                                                 .ordered_nodes = 40,
                                                 .negligible_weight = 2,
                                                 .unrelated_weight = 12,
                                                 .lookback = 2,
                                                 .chained_reductions = 2,
                                                 .recomputed_scalar_operations = 2,
                                                 .thin_boundary_ratio = 2,
                                                 .ordered_updates = 2,
                                                 .largest_first_buffers = 3};

}  // namespace harness
