#pragma once

#include <type_traits>
#include <utility>
#include <weft/expr/complex/split.hpp>
#include <weft/expr/marks.hpp>
#include <weft/expr/signature.hpp>
#include <weft/expr/tracer.hpp>
#include <weft/ir/port_rules.hpp>
#include <weft/ir/rebuilder.hpp>

// Runs the user's function, and returns the graph that it leaves behind.

namespace weft::detail {

/// Refuses a graph that still needs a value from inside the body of a loop or a `vmap`.
constexpr void check_placeholders(graph& g) {
    const vector<int> uses = count_uses(g);
    for (int id = 0; id < g.nodes.size; ++id)
        if (uses.data[id] > 0 && (is_placeholder(g.nodes.data[id]) || is_guarded(g.nodes.data[id])))
            g.fail(fault_at(g.nodes.data[id].where, reason::body_leaks));
}

/// Moves the weights' nodes up behind the other ports, and makes those that nothing updates read-only.
constexpr void gather_weights(tracer& t) {
    graph& g = t.g;
    vector<int> order(g.ports.size, none);
    for (int id = 0; id < g.nodes.size; ++id) {
        if (g.nodes.data[id].kind == family::port) order.data[g.nodes.data[id].port_index()] = id;
        else order.push(id);
    }
    renumber(g, order);
    for (port& each : g.ports)
        if (each.store != none) {
            each.kind = port_kind::in;
            each.invariant = true;
        }
    for (const int root : g.roots) {
        port& target = g.ports[origin_of(g, root)];
        if (target.store != none) {
            target.kind = port_kind::var;
            target.invariant = false;
        }
    }
}

/// Turns what the ports hold at the end into roots, and checks the rules that need the whole graph.
constexpr void finish_trace(tracer& t) {
    graph& g = t.g;
    for (int p = 0; p < g.ports.size - t.weights.size; ++p) {
        if (t.contents(p) != p) {
            g.roots.push(t.contents(p));
        } else if (g.ports[p].kind == port_kind::out) {
            fault problem = fault_at({}, reason::never_assigned);
            spell_port(problem.words << ": ", g, p);
            problem.figures[0] = p;
            g.fail(problem);
        }
    }
    if (g.faults.size == 0 && t.extension) t.extension->finish(t);
    if (g.faults.size > 0) return;
    if (t.has_marks()) bypass_marks(g);
    if (t.has_bodies) check_placeholders(g);
    if (t.weights.size > 0) gather_weights(t);
    if (t.updated_at.size > 1) update_checker(t, t.updated_at).run();
    if (g.faults.size == 0 && t.touches_unassigned) assignment_checker(t).run();
    if (g.faults.size == 0 && t.split_complex != nullptr) t.split_complex(g);
}

template <class... Ports>
constexpr void add_ports(tracer& t, types<Ports...>, const port_name* names) {
    WEFT_FOR_EACH(t.add_port(Ports::kind, type_of<typename Ports::value_type>, Ports::order, Ports::shape_type::value));
    for (int p = 0; p < t.g.ports.size; ++p) {
        t.g.ports[p].name = {.first = t.g.letters.size, .size = names[p].size};
        for (int i = 0; i < names[p].size; ++i) t.g.letters.push(names[p].chars[i]);
    }
}

/// For a parameter that is a reference. A lambda around the call would add kilobytes to each of g++'s backtraces.
template <class T>
constexpr T& as_lvalue(T&& temporary) {
    return static_cast<T&>(temporary);
}

template <class Function, class... Parameters, std::size_t... Indices>
constexpr void trace_into(graph& g, Function f, types<Parameters...> all, std::index_sequence<Indices...>,
                          bool takes_notes) {
    using declared = graph_signature<decltype(all)>;
    tracer t(g);
    t.takes_notes = takes_notes;
    add_ports(t, typename declared::ports{}, declared::names.of);
    f(as_lvalue(open_ports<Parameters>(t, ports_before(all, Indices)))...);
    finish_trace(t);
}

/// Adds the graph of `f` to the empty `g`. It also works at run time.
template <class Function>
constexpr void trace(graph& g, Function f, bool takes_notes = false) {
    using parameters = decltype(list_parameters(f));
    if constexpr (static_cast<bool>(graph_signature<parameters>::problem)) g.fail(graph_signature<parameters>::problem);
    else trace_into(g, f, parameters{}, positions_in(parameters{}), takes_notes);
}

}  // namespace weft::detail
