#pragma once

#include <weft/expr/tensor.hpp>
#include <weft/ir/loop.hpp>

// What a graph tells its derivatives. None of it changes a value, or reaches the planner.
namespace weft::detail {

/// Makes readers go round the marks among `nodes`, which become copies that nothing reads.
constexpr void bypass_marks(node* nodes, int count) {
    for (int id = 0; id < count; ++id) {
        node& n = nodes[id];
        if (n.code == opcode::mark) n.arity = 1;
        for (int k = 0; k < n.arity; ++k)
            if (nodes[n.operand[k]].code == opcode::mark) n.operand[k] = nodes[n.operand[k]].operand[0];
    }
    for (int id = 0; id < count; ++id)
        if (nodes[id].code == opcode::mark) nodes[id].code = opcode::copy;
}

constexpr void bypass_marks(graph& g) {
    bypass_marks(g.nodes.data, g.nodes.size);
    if (g.enclosed.size > 0) g.enclosed.own();
    for (int header = 0; header < g.enclosed.size; header += enclosed_size(g.enclosed.data[header]))
        bypass_marks(g.enclosed.data + header + 1, enclosed_size(g.enclosed.data[header]) - 1);
}

template <class X>
constexpr auto marked(const X& x, mark_kind kind) {
    tracer& t = enter(x);
    if constexpr (shape_of<X>::known)
        return plain_result<typename X::value_type>(shape_of<X>{}, t, t.mark(x.node(), kind));
    else return refused(t);
}

/// The `attribute` of a `minimum` or a `maximum` says which operand gets the gradient on a tie. With 0 they share it.
template <class Result>
constexpr Result with_tie_winner(Result result, int operand, bool wins) {
    if constexpr (shape_of<Result>::known) {
        node n = result.graph->g.nodes.data[result.id];
        const int source = beneath(result.graph->g, n.operand[0]);
        n.attribute = (n.operand[0] == operand || source == operand) == wins ? 1 : 2;
        result.id = result.graph->intern(n);
    }
    return Result(static_cast<const handle&>(result));
}

}  // namespace weft::detail

namespace weft {

/// The value of `x`, by which a derivative can be taken. It is never merged with an equal value, so only its own uses
/// count.
template <detail::tensor_like X>
constexpr auto watch(X x) {
    return detail::marked(x, detail::watched);
}

/// The value of `x`, which derivatives take to be constant.
template <detail::tensor_like X>
constexpr auto stop_gradient(X x) {
    return detail::marked(x, detail::stopped);
}

}  // namespace weft
