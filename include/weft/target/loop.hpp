#pragma once

#include <cstdint>
#include <initializer_list>
#include <weft/target/caches.hpp>

namespace weft {

/// How a pointwise loop or a reduction is laid out.
struct loop_tuning {
    // The cost of a loop body counts simple instructions for one vector, and `exp` as a dozen. These are upper bounds.

    /// A reduction that only the latency of its running totals holds up, so that it needs eight of them.
    int trivial_cost = 4;
    /// A body that waits only for its loads and stores.
    int light_cost = 8;
    /// A body that is short enough for further copies, which spare it masks near the end of a row, or a call.
    int moderate_cost = 20;
    /// A body that main memory would hold up.
    int memory_bound_cost = 40;
    /// A body whose functions still gain from four interleaved vectors, despite the spills.
    int interleaved_cost = 140;
    /// Beyond this a body has enough independent work within one vector, and is compiled once.
    int unrolled_cost = 180;
    /// Beyond this a body calls its functions, which runs as fast as inlining them and compiles far faster.
    int inlined_functions_cost = 280;
    /// A branch around the slow operations of an arm of `where` pays if they cost this much: a root and a division.
    int skipped_cost = 8;
    /// A body with more values live at once than this is reordered. Two interleaved vectors of each fill 16 registers.
    int live_values = 7;
    /// The instructions of a plan that are unrolled, from its shortest body up. A thousand take seconds to compile.
    int unrolled_instructions = 768;

    // Rows, in elements.

    /// Rows up to this length would leave half a vector empty, so the driver lays them end to end.
    std::int64_t short_row = 8;
    /// That pays from this many rows on.
    std::int64_t joined_rows = 5;
    /// Rows that end in a partial vector are joined up to this length, if that copies no more than one row.
    std::int64_t ragged_row = 31;
    /// That pays from this many rows on.
    std::int64_t joined_ragged_rows = 256;
    /// Static rows up to this length are reduced side by side, since folding the lanes would take most of the time.
    std::int64_t short_reduction = 15;
    /// From this length on, a masked head that aligns the stores to cache lines pays.
    std::int64_t aligned_row = 256;
    /// A stencil takes rows of so many bytes in pairs, since they would leave L1 before the next row reads them.
    std::int64_t paired_row_bytes = cache_sizes{}.l1 / 4;
    /// How many rows a register carries a column's total down. At most 64, which bounds the rounding error.
    std::int64_t carried_rows = 32;
    /// Rows beyond this length are separate streams to the hardware prefetcher, which follows only a few of them.
    std::int64_t carried_row_length = 64;
    /// So only this many of those are carried down.
    std::int64_t carried_long_rows = 8;

    // Main memory.

    /// From this size on, a result and one input fill the last level, so its stores are non-temporal.
    std::int64_t streaming_bytes = cache_sizes{}.last_level / 2;
    /// How many bytes ahead such a loop prefetches, and one that gathers or scatters. AMD's processors with AVX2 lose
    /// by looking further, and Intel's, whose memory has a longer latency, do best at 4096.
    std::int64_t prefetch_distance = 1024;
    /// The same for a moderate body with non-temporal stores of 64 bytes, behind which Zen 5 keeps its loads waiting.
    std::int64_t wide_prefetch_distance = 32768;
    /// The same where a loop has the lines of many rows under way, as one that goes down columns has.
    std::int64_t column_prefetch_distance = 256;
    /// A long body that goes along more rows at once than this prefetches them all, since the processor follows only so
    /// many.
    int followed_streams = 16;

    // Operands without unit stride, which go through strips on the stack.

    /// All strips of a loop, which stay in L1. At most 32 kB are used.
    std::int64_t staging_bytes = cache_sizes{}.l1;
    /// The elements of one strip, which are enough to pay for the call of a kernel.
    std::int64_t longest_strip = 1024;
    /// The rows of a strip. With sixteen, a transposed operand of `float` is read in whole cache lines.
    std::int64_t strip_rows = 16;
    /// Rows that lie a multiple of so many bytes apart compete for a few sets of L1, and do not stay there.
    std::int64_t conflicting_pitch = 2048;

    /// Up to this stride in elements, a kernel loads and stores the components of a small tensor a lane at a time. The
    /// lines that one vector touches then stay in L1 for the other components.
    std::int64_t longest_lane_stride = 144;

    // Reductions. These decide the order of their terms.

    /// The elements of a tile or a chunk: some microseconds of work, so that there are enough pieces for threads.
    std::int64_t grain = 1 << 16;
    /// A chunk has at least this many terms for each total, so that merging the totals costs little.
    std::int64_t chunk_terms = 64;
    /// The most chunks of one tile.
    std::int64_t most_chunks = 256;
    /// Along the vectors, chunks and tiles have at least this many elements, so that the unrolled loop does the work.
    std::int64_t shortest_piece = 256;
    /// The totals of a tile, which stay in L1 beside the rows that are added to them. At most 32 kB are used.
    std::int64_t totals_bytes = cache_sizes{}.l1 / 2;
    /// The slots of a tile of items that run loops of their own. They stay in L1, and the next tile arrives meanwhile.
    std::int64_t item_tile_bytes = cache_sizes{}.l1 / 4;
    /// The same with a `while_loop`, whose stragglers fill more vectors in a larger tile. At most 64 kB are used.
    std::int64_t straggling_tile_bytes = 2 * cache_sizes{}.l1;
    /// The rows that go through all phases together, and stay in L1. A longer row goes through them alone.
    std::int64_t row_tile_bytes = cache_sizes{}.l1 / 2;
    /// A tile of columns that several phases read, which stays in L2.
    std::int64_t column_tile_bytes = cache_sizes{}.l2 / 8;

    // Steps that run without a driver, which takes about 50 ns to find its way.

    /// Beyond this many elements, that time no longer counts.
    std::int64_t inlined_elements = 8192;
    /// The same for a light reduction down a few rows, whose totals the driver would pass through memory three times.
    /// Beyond this, threads may pay.
    std::int64_t inlined_flat_elements = 1 << 15;
    /// The totals that an inlined reduction keeps on the stack.
    std::int64_t inlined_totals = 1024;
    /// Up to this many terms, the columns that fill no whole vector are summed faster one by one than through a mask.
    std::int64_t single_terms = 48;
    /// A static row of up to so many unrolled iterations goes a vector at a time. The processor overlaps so few by
    /// itself, and the next step can start on the first one sooner.
    std::int64_t single_iterations = 2;
    /// With more short rows than this, a loop gains more from the driver's joining them.
    std::int64_t inlined_short_rows = 40;
    /// With more accesses than this, a step spends its time on those, with a driver or without.
    int inlined_accesses = 64;
    /// The distinct steps of a plan that are inlined. Each takes a tenth of a second or more to compile.
    int inlined_steps = 16;
    /// A step of run-time extents needs its driver too, so it is inlined only in a plan of at most this many kernels.
    int inlined_run_time_kernels = 8;
    /// A plan of at most this many steps, all of them inlined, is one function and needs no executor.
    int inlined_plan_steps = 32;

    constexpr bool is_valid() const {
        constexpr std::int64_t most = std::int64_t{1} << 40;  // so that no product of sizes overflows
        for (const std::int64_t size : {short_row, carried_rows, carried_long_rows, longest_strip, strip_rows,
                                        conflicting_pitch, grain, shortest_piece})
            if (size < 1 || size > most) return false;
        for (const std::int64_t size : {joined_rows,
                                        ragged_row,
                                        joined_ragged_rows,
                                        short_reduction,
                                        aligned_row,
                                        carried_row_length,
                                        streaming_bytes,
                                        prefetch_distance,
                                        column_prefetch_distance,
                                        staging_bytes,
                                        longest_lane_stride,
                                        chunk_terms,
                                        most_chunks,
                                        totals_bytes,
                                        row_tile_bytes,
                                        column_tile_bytes,
                                        inlined_elements,
                                        inlined_flat_elements,
                                        inlined_totals,
                                        single_terms,
                                        single_iterations,
                                        inlined_short_rows,
                                        paired_row_bytes,
                                        item_tile_bytes,
                                        straggling_tile_bytes,
                                        wide_prefetch_distance})
            if (size < 0 || size > most) return false;
        return true;
    }
};

}  // namespace weft
