#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/length.hpp>
#include <boost/hana/type.hpp>
#include <type_traits>
#include <utility>
#include <weft/expr/complex/split.hpp>
#include <weft/expr/marks.hpp>
#include <weft/expr/params.hpp>
#include <weft/expr/tracer.hpp>
#include <weft/ir/port_rules.hpp>
#include <weft/ir/rebuilder.hpp>

// Runs the user's function, and returns the graph that it leaves behind.

namespace weft::detail {

template <class... Ports>
using port_list = boost::hana::basic_tuple<boost::hana::basic_type<std::remove_cvref_t<Ports>>...>;

template <class... Ports>
auto parameters_of(void (*)(Ports...)) -> port_list<Ports...>;

/// Anything that is not a function returning void, or a lambda that converts to one, has this bad parameter.
auto parameters_of(...) -> port_list<int>;

template <class Function>
constexpr auto ports_of(Function f) {
    if constexpr (requires { +f; }) return decltype(parameters_of(+f)){};
    else return port_list<int>{};
}

/// The ports of the graph `F`, as a Hana sequence of types.
template <auto F>
inline constexpr auto graph_ports = ports_of(F);

template <class Ports>
struct signature_check;

template <class... Ports>
struct signature_check<boost::hana::basic_tuple<boost::hana::basic_type<Ports>...>> {
    static constexpr fault problem =
        ((port_like<Ports> || std::is_same_v<Ports, params>) && ...) ? fault{} : fault_in("graph", reason::not_a_port);
};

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
            problem.words << ": port " << p;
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

template <class Function, class... Ports, int... Indices>
constexpr void trace_into(graph& g, Function f, boost::hana::basic_tuple<boost::hana::basic_type<Ports>...>,
                          std::integer_sequence<int, Indices...>) {
    tracer t(g);
    (t.add_port(Ports::kind, type_of<typename Ports::value_type>, Ports::order, Ports::shape_type::value), ...);
    [&](Ports... ports) { f(ports...); }(Ports(t, Indices)...);
    finish_trace(t);
}

/// Adds the graph of `f` to the empty `g`. It also works at run time.
template <class Function>
constexpr void trace(graph& g, Function f) {
    using ports = decltype(ports_of(f));
    if constexpr (passes<signature_check<ports>>)
        trace_into(g, f, ports{},
                   std::make_integer_sequence<int, static_cast<int>(decltype(boost::hana::length(ports{}))::value)>{});
    else g.fail({.why = reason::already_reported});
}

}  // namespace weft::detail
