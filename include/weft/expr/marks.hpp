#pragma once

#include <weft/expr/tensor.hpp>
#include <weft/ir/region.hpp>

// What a graph tells its derivatives. None of it changes a value, or reaches the planner.
namespace weft::detail {

/// Makes the readers among `count` nodes go round the marks, which become copies that nothing reads. Returns for each
/// node the one to read in its place.
constexpr vector<int> bypass_marks(graph& g, node* nodes, int count) {
    vector<int> values(count, none);
    for (int id = 0; id < count; ++id) {
        node& n = nodes[id];
        renumber_operands(g, n, values.data);
        const bool is_mark = n.code == opcode::mark;
        values.data[id] = is_mark ? n.operand[0] : id;
        if (is_mark) n = copy_node(n, n.operand[0], node_role::plain, n.where);
    }
    return values;
}

constexpr void bypass_marks(graph& g) {
    bypass_marks(g, g.nodes.data, g.nodes.size);
    if (g.regions.size == 0) return;
    g.regions.own();
    g.enclosed.own();
    for (region& body : g.regions) {
        const vector<int> values = bypass_marks(g, g.enclosed.data + body.first, body.size);
        const int first_output = g.lists.size;
        for (int i = 0; i < body.outputs; ++i) g.lists.push(values[output_of(g, body, i)]);
        body.first_output = first_output;
    }
}

template <class X>
constexpr auto marked(const X& x, node_role role) {
    tracer& t = enter(x);
    if constexpr (shape_of<X>::known)
        return plain_result<typename X::value_type>(shape_of<X>{}, t, t.mark(x.node(), role));
    else return refused(t);
}

/// Says whether `operand` of a `minimum` or a `maximum` gets all of the gradient on a tie, or none. Otherwise the two
/// share it.
template <class Result>
constexpr Result with_tie_winner(Result result, int operand, bool wins) {
    if constexpr (shape_of<Result>::known) {
        const int first = result.graph->g.nodes.data[result.id].operand[0];
        const bool is_first = first == operand || beneath(result.graph->g, first) == operand;
        result.id = result.graph->with_role(result.id,
                                            is_first == wins ? node_role::first_wins_tie : node_role::second_wins_tie);
    }
    return Result(static_cast<const handle&>(result));
}

}  // namespace weft::detail

namespace weft {

/// The value of `x`, by which a derivative can be taken. It is never merged with an equal value, so only its own uses
/// count.
template <detail::tensor_like X>
constexpr auto watch(X x) {
    return detail::marked(x, detail::node_role::watched);
}

/// The value of `x`, which derivatives take to be constant.
template <detail::tensor_like X>
constexpr auto stop_gradient(X x) {
    return detail::marked(x, detail::node_role::stopped);
}

}  // namespace weft
