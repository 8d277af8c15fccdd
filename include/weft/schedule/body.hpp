#pragma once

#include <weft/ir/graph.hpp>

namespace weft::detail {

enum class action : unsigned char { load, literal, apply, store, reduce };

/// One instruction of a loop body. Operands are positions within the body, and accesses count from the phase's first.
/// It has no default member initialisers, which constant evaluation would run on the spare room of every table.
struct instruction {
    action act;
    element_type type;
    element_type carrier;  ///< a bool that comes from comparing floats stays a mask of their width
    bool uniform;          ///< computed once, ahead of the innermost loop. A uniform reduction folds across lanes.
    store_mode mode;
    opcode code;
    const operation* op;
    int arity;
    int operand[max_map_operands];
    int access;        ///< of a load, a store or a reduction. That of `argmax` has the indices in the next one.
    int narrow_terms;  ///< of a sum: its terms before they were widened, if it may add a few of those pairwise
    bits literal;

    /// One without operands, access or operation.
    static constexpr instruction of(action act, element_type type) {
        return {.act = act,
                .type = type,
                .carrier = type,
                .uniform = act == action::literal,
                .mode = no_mode,
                .code = opcode::none,
                .op = nullptr,
                .arity = 0,
                .operand = {},
                .access = none,
                .narrow_terms = none,
                .literal = 0};
    }
};

/// A loop body. Equal bodies exist once, so equal layers share their code.
struct body {
    int first;
    int count;
    unsigned gains_off = 0;
};

/// One loop over a step's indices, or over those that its reductions keep.
struct phase {
    int body;
    int first_access;
    int access_count;
    int inner;        ///< the axis that runs along the vectors, or `none`
    bool per_result;  ///< runs over the kept axes only
};

}  // namespace weft::detail
