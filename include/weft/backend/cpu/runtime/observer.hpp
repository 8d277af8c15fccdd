#pragma once

#include <weft/schedule/statement.hpp>

namespace weft::detail::simd::inline WEFT_ISA {

/// Whoever runs the steps of a plan tells an observer of each. This one is that of an ordinary program, and leaves no
/// code. An observer is copied freely.
struct unobserved {
    /// Around a step outside a tile loop, on the calling thread.
    WEFT_INLINE static void start(int /*step*/) {}
    WEFT_INLINE static void finish(int /*step*/) {}

    /// Around a whole tile loop, likewise.
    WEFT_INLINE static void start_tiles(const statement&) {}
    WEFT_INLINE static void finish_tiles(const statement&) {}

    /// Around one tile of a step, on any thread. The second gets what the first has returned.
    WEFT_INLINE static int start_tile() { return 0; }
    WEFT_INLINE static void finish_tile(int /*step*/, int /*started*/) {}
};

}  // namespace weft::detail::simd::inline WEFT_ISA
