#pragma once

#include <weft/expr/functions.hpp>
#include <weft/expr/tracer.hpp>
#include <weft/ir/region.hpp>
#include <weft/ops/node_value.hpp>
#include <weft/ops/reduction.hpp>

namespace weft::detail {

/// A node of the graph that is being traced, whose type and shape are known only as values.
using untyped = node_value<tracer>;

constexpr void refuse_derivative(tracer& t, const node& n, const char* name) {
    fault problem = fault_at(n.where, reason::no_derivative);
    problem.words << ": " << name;
    t.g.fail(problem);
}

/// The derivative of a loop computes its body again.
constexpr void require_repeatable(tracer& t, const node& loop) {
    if (!is_repeatable(t.g, loop)) refuse_derivative(t, loop, "a loop whose body has an effect of your own");
}

}  // namespace weft::detail
