#pragma once

#include <weft/ir/graph.hpp>

namespace weft::detail {

enum class action : unsigned char { load, literal, apply, store, reduce };

/// One line of a loop's body. Operands are positions within the body, and accesses count from the phase's first.
struct instruction {
    action act;
    element_type type;
    element_type carrier;  ///< a bool that comes from comparing floats stays a mask of their width
    bool uniform;          ///< computed once, ahead of the innermost loop. A uniform reduction folds across lanes.
    store_mode mode;
    opcode code;
    const operation* op;
    int a;
    int b;
    int c;  ///< of a sum: its terms before they were widened, if it may add those pairwise
    int access;
    bits literal;  ///< of an `apply`: its further operands, as `further_operand` packs them
};

/// Operand `k` of a line, from the fourth on. Each takes twelve bits, and 0 stands for `none`.
constexpr bits further_operand(int k, int position) { return bits{position + 1} << (12 * (k - 3)); }

constexpr int operand_of(const instruction& line, int k) {
    return k == 0   ? line.a
           : k == 1 ? line.b
           : k == 2 ? line.c
                    : static_cast<int>(line.literal >> (12 * (k - 3)) & 4095) - 1;
}

constexpr int arity_of(const instruction& line) {
    int arity = 1;
    while (arity < max_map_operands && operand_of(line, arity) != none) ++arity;
    return arity;
}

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
