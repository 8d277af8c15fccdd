#pragma once

#include <weft/target/gemm.hpp>

namespace harness {

/// Blocks so small that a product of a few dozen rows, columns and terms has several of each kind.
inline constexpr weft::gemm_tuning tiny_gemm{.kc_bytes = 32,
                                             .nc = 32,
                                             .mc = 19,
                                             .row_nc = 21,
                                             .float_terms = 24,
                                             .long_row_bytes = 48,
                                             .streams = 3,
                                             .prefetch_rows = 1,
                                             .packed_a_stride = 0,
                                             .transposing_ratio = 1,
                                             .fold_vectors = 0,
                                             .thread_rows = 1,
                                             .inlined_work = 24,
                                             .inlined_b = 12,
                                             .inlined_c = 12,
                                             .cached_columns = 2};

}  // namespace harness
