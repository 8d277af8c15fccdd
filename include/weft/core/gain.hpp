#pragma once

namespace weft {

/// An optimisation that the option `without` turns off.
enum class gain : unsigned {
    bands = 1U << 0,              ///< kernels that read one matrix share a tile loop over its rows
    slices = 1U << 1,             ///< attention goes through its matrices one at a time
    channels_last = 1U << 2,      ///< a convolution's weights are folded and packed once, and its channels lie last
    winograd = 1U << 3,           ///< such a convolution of 3 by 3 taps takes 16 multiplications in the place of 36
    wavefronts = 1U << 4,         ///< the time steps of a stencil are skewed, and go through the rows together
    inlining = 1U << 5,           ///< a small kernel runs without a driver
    interleaving = 1U << 6,       ///< a loop has several vectors in flight
    vector_math = 1U << 7,        ///< weft's own `exp`, `tanh` and their kin, in the place of the C library's
    streaming = 1U << 8,          ///< a loop that exceeds the cache fetches ahead, and stores past the cache
    tiles = 1U << 9,              ///< a product packs its right operand, and keeps a tile of sums in registers
    kept_weights = 1U << 10,      ///< a product's weights are packed once, and not in each call
    unrolling = 1U << 11,         ///< small static axes are unrolled, and vectors run along the long ones
    inner_scans = 1U << 12,       ///< a pointwise loop runs inside a kernel, with the carries in registers
    recomputation = 1U << 13,     ///< a cheap value is computed again for each view of it, and not stored
    chains = 1U << 14,            ///< kernels that pass large temporaries on share a tile loop
    own_rank = 1U << 15,          ///< work on a row or a scalar is not repeated for a whole matrix
    double_buffering = 1U << 16,  ///< a stencil in a scan alternates between two buffers, and copies nothing back
    borders = 1U << 17,        ///< a loop reads or writes through `roll`, `pad` or ghost cells, which so copy nothing
    inner_gathers = 1U << 18,  ///< a loop gathers single elements itself, on indices that stay in registers
    instruction_order = 1U << 19,  ///< a long loop body computes one result after the other, and so spills less
    skipping = 1U << 20,           ///< vectors skip a slow arm of `where`, or the rest of a scan, that no lane takes
    inner_scatters = 1U << 21,     ///< a loop adds single elements to a table itself
    long_kernels = 1U << 22,       ///< a long formula stays one kernel, whose values need no memory
    paired_fields = 1U << 23,      ///< neighbouring fields of structs are loaded or stored together
    integer_vectors = 1U << 24,    ///< narrow integers fill a register, and `iota` is counted in one
    literal_operands = 1U << 25,   ///< a literal divisor or exponent takes cheaper code
};

}  // namespace weft
