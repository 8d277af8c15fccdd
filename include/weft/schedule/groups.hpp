#pragma once

#include <weft/schedule/step.hpp>

namespace weft::detail {

/// What the passes have decided about one node.
struct placement {
    int group;   ///< the step that computes it, or `none`
    int origin;  ///< the node at the start of its chain of mutations, or itself
    int floor;   ///< of an insert_slice: when its region is free. 2g is the start of step g, and 2g + 1 is after its
                 ///< loads.
    int buffer;  ///< where it is stored, or `none`
    int region;  ///< the view of that buffer which it fills
    bool own_store;  ///< false if an insert_slice of it puts it there
    int sum = none;  ///< of a result that its call adds to an accumulator: the node that this completes
};

/// The nodes that share a kernel.
struct group {
    step_kind kind;
    int shape;
    std::int64_t reduced;
    int kept_shape;  ///< with `spread`, `none` unless it reduces
    int spread;      ///< the view that repeats a reduction's result along the reduced axes
    int weight;
    int first_member;
    int member_count;
    int interior = entire;     ///< a view of its result that it need not fill, if any
    bool before_gate = false;  ///< it checks indices, or makes or undoes a write that an index depends on
    int later_accesses = 0;    ///< the loads and writes that it has taken in beyond the weight of a short kernel
    bool scatters = false;     ///< so it has to stay a pointwise loop
    bool has_border = false;   ///< some view in it may have one
    int item_loops = 0;        ///< with any it stays a pointwise loop, and takes neither a scatter nor a border
    int item_operands = 0;     ///< of all those
};

}  // namespace weft::detail
