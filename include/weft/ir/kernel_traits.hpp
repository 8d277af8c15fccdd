#pragma once

#include <weft/core/mode.hpp>
#include <weft/target/tuning.hpp>

namespace weft::detail {

struct graph;
struct any_facts;
struct operation;

/// Which elements of its operands an element of a call's result depends on.
struct batching {
    /// Index i along each of so many leading axes depends only on index i of `operands`. Axes of static extent 1 do not
    /// count.
    int axes = 0;
    unsigned operands = 0;        ///< a bit for each
    bool is_elementwise = false;  ///< each element depends only on the same element of the operands
    /// All its tensors have those axes, and its kernel gives the same bits on any part of them. So it can share a tile
    /// loop with its neighbours.
    bool takes_tiles = false;
};

/// The points of the pipeline at which an operation's own pass can run.
enum class pass_stage : unsigned char {
    simplified,         ///< right after `simplify`
    invariants_marked,  ///< `node_flags::invariant` is set. After a change, the planner simplifies and marks again.
};

/// A pass that an operation brings along. It runs once on each graph that calls any operation which points to it, so
/// other graphs do not pay for compiling it.
struct operation_pass {
    pass_stage stage;
    bool (*run)(graph&, const tuning&);  ///< returns whether it has changed the graph
};

/// What the kernel of an opaque operation or of a back end declares.
struct kernel_traits {
    unsigned modes = 0;
    unsigned in_step = 0;  ///< a bit for each operand that a result may replace
    bool has_effect = false;
    bool is_repeatable = false;    ///< the effect is only a message, so a derivative may make the call again
    bool prints = false;           ///< the effect is to write to `team::output`, which a derivative does not repeat
    bool checks_indices = false;   ///< it may report a bad index
    bool has_scratch = false;      ///< its last result is working memory
    bool shares_work = false;      ///< each thread needs that memory
    bool is_asynchronous = false;  ///< it may return before the margins of its result have arrived
    bool takes_items = false;      ///< `mapped` is set. Under some flags g++ cannot tell that from the pointer.
    bool takes_complex = false;    ///< a complex operand or result is a real one, with a last axis of its two parts
    unsigned interleaved_operands = 0;  ///< a bit for each whose two parts have to be neighbours in memory
    unsigned interleaved_results = 0;
    batching batch{};
    const operation* mapped = nullptr;  ///< the same call with a further first axis on all its tensors, for `vmap`
    const operation_pass* pass = nullptr;
    const any_facts* facts = nullptr;  ///< see operation_facts.hpp
};

}  // namespace weft::detail
