#pragma once

#include <cstdint>
#include <initializer_list>

namespace weft {

/// How the matrix product C = A B is blocked. A is M x K and B is K x N, and the block sizes have BLIS's names. The
/// register tile, MR x NR, follows from the instruction set. schedule/product_blocks.hpp has the limits to which these
/// values are clamped.
struct gemm_tuning {
    /// KC, in bytes. A 32nd of L1, which then holds MR rows of A beside the panel of B that passes
    /// through.
    std::int64_t kc_bytes = 1024;

    /// NC, which is rounded down to a power of two. A packed KC x NC block of B fills half of L2.
    std::int64_t nc = 256;

    /// MC: the rows whose partial sums wait in the scratch for the next block of K. B is packed again for each such
    /// block of rows, which takes about 1% of the time at this height.
    std::int64_t mc = 240;

    /// NC for a product of one row. Two such rows of `float` sums fill half of L1.
    std::int64_t row_nc = 2048;

    /// The terms that are added in `float`, before their sum is added to one in `double`. docs/numerics.md allows no
    /// more than this default.
    std::int64_t float_terms = 4096;

    /// With up to so many rows of A, packing B would take as long as the product.
    std::int64_t unpacked_rows = 2;

    /// An unpacked B whose rows have at least so many bytes is read `streams` rows at a time, from end to end. The
    /// processor prefetches that many sequential streams, but not a walk down the columns.
    std::int64_t long_row_bytes = 1024;
    std::int64_t streams = 8;

    /// How many rows ahead a kernel prefetches an operand that it reads once: enough to cover the latency of memory.
    std::int64_t prefetch_rows = 8;

    /// A transposed A is packed if its stride along K has more bytes than this. Its lines then share few cache sets,
    /// and would be evicted between one panel of B and the next.
    std::int64_t packed_a_stride = 2048;

    /// Where packing B would transpose it, and N is at least so many times M, it is cheaper to transpose A and C.
    std::int64_t transposing_ratio = 3;

    /// From this K on, a matrix times its own transpose computes half of its sums, and copies the others.
    std::int64_t symmetric_k = 32;

    /// Adding up the lanes of a dot product costs as much as so many vectors of K. The dot micro-kernel is chosen where
    /// the outer product would waste more than that on padded lanes.
    std::int64_t fold_vectors = 12;

    /// Threads get blocks that are halved until each has so many, which evens out their loads.
    std::int64_t blocks_per_thread = 8;

    /// A block with no more rows than this is halved only to occupy an idle thread, since each half reads all of B.
    std::int64_t thread_rows = 48;

    /// A product is inlined up to so many multiplications, elements of B, and elements of C. Beyond them the driver's
    /// start of some 100 ns does not count, and reading B unpacked or keeping C on the stack would leave the cache.
    std::int64_t inlined_work = 1 << 18;
    std::int64_t inlined_b = 1 << 16;
    std::int64_t inlined_c = 1 << 12;

    /// A product that is a single tile of this height gets that tile inlined too, since a call would double its time.
    std::int64_t inlined_tile_rows = 4;

    /// An inlined product caches a transposed copy of weights with at least so many columns. With fewer, the outer
    /// product has too few independent sums to beat dot products.
    std::int64_t cached_columns = 16;

    constexpr bool is_valid() const {
        for (const std::int64_t size : {mc, float_terms, streams, blocks_per_thread, inlined_tile_rows})
            if (size < 1 || size > INT32_MAX) return false;
        for (const std::int64_t size : {kc_bytes, nc, row_nc, unpacked_rows, prefetch_rows, transposing_ratio,
                                        symmetric_k, fold_vectors, inlined_b, inlined_c})
            if (size < 0 || size > INT32_MAX) return false;
        return true;
    }
};

}  // namespace weft
