#pragma once

#include <weft/derive/untyped.hpp>

namespace weft::detail {

/// The gradient by operand `k` of the map or the reduction `n`, from the `derivative` that its operation declares.
/// `gradient` is the one by `result`, the value of `n`.
constexpr untyped declared_rule(const node& n, int k, untyped gradient, untyped result) {
    const int found = n.op->derivative(*gradient.t, n, k, gradient.id, result.id);
    if (found != none) return gradient.at(found);
    fault problem = fault_at(n.where, reason::no_derivative);
    problem.words << ": " << n.op->name;
    gradient.t->g.fail(problem);
    return gradient.at(n.operand[k]).like(0);
}

}  // namespace weft::detail
