#pragma once

#include <tuple>
#include <utility>
#include <weft/derive/forward.hpp>
#include <weft/derive/rows.hpp>
#include <weft/expr/tensor.hpp>

// Derivatives as functions of the language. docs/derivatives.md has the rules.
namespace weft::detail {

/// A tensor of `float16` or of complex numbers has derivatives, as one of `float` does.
template <fixed_string Subject, class Typed>
using floating_check =
    domain_check<Subject, ops::domain::floating,
                 typed<element_t<compute_type_of(part_of(type_of<typename Typed::element>))>, typename Typed::shape>>;

/// Checks that all of `Tensors` are floating, and that `Seed` fits `Result`. A loss, whose seed is a literal, is real.
template <fixed_string Subject, class Result, class Seed, class... Tensors>
struct derive_check {
    static constexpr fault problem = first_fault(
        Seed::is_literal && complex_number<typename Result::element> ? fault_in(Subject.chars, reason::needs_real)
                                                                     : floating_check<Subject, Result>::problem,
        floating_check<Subject, Tensors>::problem..., check_element<typename Result::element, Seed>(Subject.chars),
        Seed::is_literal&& Result::shape::rank > 0
            ? ops::clash(Subject.chars, reason::not_a_loss, Result::shape::value, " is not ", {})
            : ops::check_same(Subject.chars, Seed::shape::value, Result::shape::value));
};

template <class Y, class X>
struct jacobian_check {
    static constexpr ops::shaped result = [] {
        const extent_list& y = Y::shape::value;
        const extent_list& x = X::shape::value;
        ops::shaped found{.to = y,
                          .problem = first_fault(domain_check<"jacobian", ops::domain::floating, Y>::problem,
                                                 domain_check<"jacobian", ops::domain::floating, X>::problem)};
        bool fits = y.rank > 0 && y.rank < max_rank && y.rank == x.rank && y.at[y.rank - 1].is_static() &&
                    y.at[y.rank - 1].size <= 64;
        for (int a = 0; fits && a + 1 < y.rank; ++a) fits = y.at[a] == x.at[a];
        if (fits) found.to.push(x.at[x.rank - 1]);
        else if (!found.problem) found.problem = ops::clash("jacobian", reason::no_jacobian, y, " by ", x);
        return found;
    }();
    static constexpr const fault& problem = result.problem;
    static constexpr const extent& get(int axis) { return result.to.at[axis]; }
};

/// The node of a value by which a derivative is asked for. Any other value may have been merged with an equal one.
constexpr int source_node_of(tracer& t, const handle& x) {
    const int id = x.node();
    const node& n = t.g.nodes[id];
    const bool is_source = n.kind == family::port
                               ? t.g.ports[n.port_index()].kind != port_kind::out
                               : is_placeholder(n) || (n.code == opcode::mark && n.role == node_role::watched);
    if (!is_source) t.fail(reason::not_watched);
    return id;
}

/// One tensor, or a tuple of several.
template <class... Tensors>
constexpr auto one_or_tuple(const Tensors&... tensors) {
    if constexpr (sizeof...(Tensors) == 1) return (tensors, ...);
    else return std::tuple<Tensors...>(tensors...);
}

template <bool Ok, class Y, class Seed, class... Xs, std::size_t... Ks>
constexpr auto pulled_back(std::index_sequence<Ks...>, const Y& y, const Seed& seed, const Xs&... xs) {
    const pinned_line pin(y, "");
    tracer& t = enter(y);
    if constexpr (Ok) {
        vector<int> sources;
        (sources.push(source_node_of(t, xs)), ...);
        const int result = y.node();
        const vector<int> found = pull_back(t, result, node_as<typename Y::value_type, shape_of<Y>>(t, seed), sources);
        return one_or_tuple(tensor_at<Xs>(t, found[int{Ks}])...);
    } else {
        return one_or_tuple(refused(enter(xs))...);
    }
}

template <class Y, class X, class Tangent, class... Others>
struct tangents_check {
    static constexpr fault problem = [] {
        const fault own = first_fault(derive_check<"jvp", Y, Y>::problem, derive_check<"jvp", X, Tangent>::problem);
        if constexpr (sizeof...(Others) == 0) return own;
        else return first_fault(own, tangents_check<Y, Others...>::problem);
    }();
};

}  // namespace weft::detail

namespace weft {

/// The gradient of a loss of rank 0 by each of `xs`: one tensor, or a tuple. Each is a port, a weight or a `watch(e)`.
template <detail::tensor_like Loss, detail::tensor_like... Xs>
    requires(sizeof...(Xs) > 0)
constexpr auto grad(Loss loss, const Xs&... xs) {
    using namespace detail;
    using check = derive_check<"grad", typed_t<Loss>, typed_t<int>, typed_t<Xs>...>;
    return pulled_back<passes<check>>(std::index_sequence_for<Xs...>{}, loss, 1, xs...);
}

/// The same for `sum(y * gradient)`, with `gradient` held constant.
template <detail::tensor_like Y, detail::tensor_like Gradient, detail::tensor_like... Xs>
    requires(sizeof...(Xs) > 0)
constexpr auto vjp(Y y, const Gradient& gradient, const Xs&... xs) {
    using namespace detail;
    using check = derive_check<"vjp", typed_t<Y>, typed_t<Gradient>, typed_t<Xs>...>;
    return pulled_back<passes<check>>(std::index_sequence_for<Xs...>{}, y, gradient, xs...);
}

/// The derivative of `y` along a direction: `jvp(y, x, dx)`, or `jvp(y, a, da, b, db)`.
template <detail::tensor_like Y, detail::tensor_like... Pairs>
    requires(sizeof...(Pairs) > 0 && sizeof...(Pairs) % 2 == 0)
constexpr auto jvp(Y y, const Pairs&... pairs) {
    using namespace detail;
    tracer& t = enter(y);
    if constexpr (passes<tangents_check<typed_t<Y>, typed_t<Pairs>...>>) {
        detail::vector<int> sources;
        detail::vector<int> tangents;
        ((sources.size == tangents.size ? sources.push(source_node_of(t, pairs)) : tangents.push(pairs.node())), ...);
        return tensor_at<Y>(t, push_forward(t, detail::vector<int>(1, y.node()), sources, tangents)[0]);
    } else {
        return refused(t);
    }
}

/// The Jacobian of each row of `y`, [rows..., m], by that row of `x`, [rows..., n], as [rows..., m, n].
template <detail::tensor_like Y, detail::tensor_like X>
constexpr auto jacobian(Y y, const X& x) {
    using namespace detail;
    using check = jacobian_check<typed_t<Y>, typed_t<X>>;
    tracer& t = enter(y);
    if constexpr (passes<check>) {
        const int source = source_node_of(t, x);
        if (t.extension && t.extension->mixes_rows(t, y.node(), source)) t.fail(reason::rows_are_mixed);
        const shape of_result = t.terms_of(shape_of<Y>::value);
        const int id = row_jacobian(t, y.node(), source, of_result, t.terms_of(check::result.to));
        return plain_result<typename X::value_type>(shape_t<check>{}, t, id);
    } else {
        return refused(t);
    }
}

}  // namespace weft
