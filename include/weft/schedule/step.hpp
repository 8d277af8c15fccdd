#pragma once

#include <weft/core/gain.hpp>
#include <weft/ir/graph.hpp>

namespace weft::detail {

enum class step_kind : unsigned char {
    loop,     ///< phases, run tile by tile over the kept axes
    product,  ///< accesses a and b, then one phase that is the tail
    cumsum,   ///< accesses source and result
    gather,   ///< accesses table, result, indices...
    scatter,  ///< accesses base, value, indices...
    call,     ///< accesses results..., operands...
    scan,     ///< the same, and the steps of its body follow it
};

/// A step has a phase for each reduction in a chain of them, and one for what lies between two.
inline constexpr int max_phases = 12;

/// One kernel.
struct step {
    step_kind kind;
    int shape;
    std::int64_t attribute;  ///< that of the node it is built around: for a loop, the mask of reduced axes
    int view;                ///< of a gather or a scatter. Of a loop: a hole that it need not fill.
    term depth;              ///< of a product; of a scan, the number of turns
    int first_phase;
    int phase_count;
    int first_access;
    int access_count;
    int slots;
    int inner;  ///< with `nested_axis`, the order in which a loop cuts its kept axes into tiles
    source_line where;
    int band = 0;                   ///< how many steps, from this one on, take turns on stretches of their first axis
    int shared = none;              ///< the buffer that those steps read more than once
    const operation* op = nullptr;  ///< of a call
    int group = none;
    bool once = false;  ///< it runs only when the kept buffers are stale
    int buffer =
        none;  ///< of a product: its kept panels. Of a scatter: its sums. Of a scan: the first port of its body.
    int inner_steps = 0;       ///< of a scan
    int lag = none;            ///< in a band that is a wavefront: the rows that it stays behind the front
    bool fixed = false;        ///< it has code of its own, and is never cut
    bool before_gate = false;  ///< it checks indices, or makes or undoes a write that an index depends on
    bool is_gate = false;      ///< a call that has met a bad index stops ahead of it
    unsigned gains_off = 0;

    WEFT_INLINE constexpr bool has(gain wanted) const { return (gains_off & static_cast<unsigned>(wanted)) == 0; }
};

/// The limits of one wavefront.
inline constexpr int most_wave_steps = 40;
inline constexpr int most_wave_accesses = 256;

/// A loop whose stores have all become unnecessary is no kernel, and nor is a scan, which only runs others.
constexpr bool does_work(const step& each) {
    return each.phase_count > 0 || (each.kind > step_kind::product && each.kind != step_kind::scan);
}

WEFT_INLINE constexpr bool is_reduced(const step& each, int axis) {
    return each.kind == step_kind::loop && axis != none && (each.attribute >> axis & 1) != 0;
}

WEFT_INLINE constexpr bool skips_interior(const step& each) {
    return each.kind == step_kind::loop && each.view != entire;
}

}  // namespace weft::detail
