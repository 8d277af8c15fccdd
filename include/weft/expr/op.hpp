#pragma once

#include <type_traits>
#include <utility>
#include <weft/expr/declared.hpp>
#include <weft/expr/opaque.hpp>
#include <weft/expr/pointwise.hpp>
#include <weft/ops/user_map.hpp>
#include <weft/ops/user_view.hpp>
#include <weft/support/members.hpp>

// Users' own operations. docs/operations.md says what each kind of struct declares.

namespace weft::detail {

template <class Op, class... Typed>
using user_map_for = ops::user_map<Op, decltype(leading_element<Typed...>()), int{sizeof...(Typed)}>;

enum class body_kind : unsigned char { unfit, computes, compares };

template <class Op, class T, class... Each>
constexpr body_kind kind_of_body() {
    using value = ops::body_value<Op, T>;
    if constexpr (requires(std::conditional_t<true, value, Each>... operands) { Op{}.apply(operands...); }) {
        using returned = decltype(Op{}.apply(std::conditional_t<true, value, Each>{}...));
        if (std::is_same_v<returned, value>) return body_kind::computes;
        if (std::is_same_v<returned, decltype(value{} < value{})>) return body_kind::compares;
        if (std::is_arithmetic_v<value> && std::is_arithmetic_v<returned>) return body_kind::computes;
    }
    return body_kind::unfit;
}

template <class Op, class... Typed>
struct body_check {
    using adapter = user_map_for<Op, Typed...>;
    using operands_check = pointwise_check<adapter, typed_t<bool>, Typed...>;
    using element = typename operands_check::element;

    static constexpr fault problem = [] {
        if constexpr (static_cast<bool>(operands_check::problem)) return operands_check::problem;
        else if constexpr (sizeof...(Typed) > max_map_operands)
            return fault_in(adapter::name, reason::too_many_operands);
        else if constexpr (kind_of_body<Op, element, Typed...>() != body_kind::unfit) return fault{};
        else return type_fault(adapter::name, reason::body_does_not_fit, type_of<element>, type_of<element>);
    }();
};

template <class Op, bool Ok, class... Operands>
constexpr auto call_body(const Operands&... values) {
    using check = body_check<Op, typed_t<Operands>...>;
    if constexpr (!Ok) return refused(enter(values...));
    else if constexpr (kind_of_body<Op, typename check::element, Operands...>() == body_kind::computes)
        return pointwise<typename check::adapter, true>(values...);
    else return pointwise<ops::not_equal, true>(pointwise<typename check::adapter, true>(values...), 0);
}

constexpr ops::mapped refused_view(const fault& problem) {
    ops::mapped result;
    result.problem = problem;
    return result;
}

template <class Op, class... Arguments>
struct view_rule {
    static constexpr ops::mapped result = refused_view(fault_in(declared_name<Op>(), reason::view_does_not_fit));
    static constexpr const fault& problem = result.problem;
};

template <class Op, tensor_like X>
struct view_rule<Op, X> {
    static constexpr auto find_result() {
        if constexpr (requires {
                          { Op{}.shape(bare_t<X>{}) } -> tensor_like;
                      })
            return decltype(Op{}.shape(bare_t<X>{})){};
        else return tensor<float, unknown>{};
    }
    using made = decltype(find_result());

    static constexpr ops::source_indices indices =
        ops::declared_indices<Op>(std::make_integer_sequence<int, made::rank>{});

    static constexpr ops::mapped result = [] {
        if (!X::shape_type::known) return refused_view({.why = reason::already_reported});
        if (!made::shape_type::known || !std::is_same_v<typename made::value_type, typename X::value_type>)
            return refused_view(operand_fault(declared_name<Op>(), reason::no_shape_rule, types<X>{}));
        return ops::declared_view(declared_name<Op>(), X::shape_type::value, made::shape_type::value, indices);
    }();
    static constexpr const fault& problem = result.problem;
};

/// Demands that every index of a declared view lies within its operand.
constexpr void require_within(tracer& t, const ops::mapped& rule, const ops::source_indices& indices) {
    for (int a = 0; a < indices.rank && !rule.to.elements().is(0); ++a) {
        term ends[] = {indices.at[a].start, indices.at[a].start + 1};
        for (int j = 0; j < rule.to.rank; ++j) {
            term& end = ends[indices.at[a].step[j] > 0 ? 1 : 0];
            end = t.add(end, t.multiply(t.subtract(t.term_of(rule.to.at[j]), 1), indices.at[a].step[j]));
        }
        t.require_at_most(0, ends[0]);
        t.require_at_most(ends[1], t.term_of(rule.from.at[a]));
    }
}

template <class Op, bool Ok, class X, class... Others>
constexpr auto call_view(const X& x, const Others&... others) {
    tracer& t = enter(x, others...);
    if constexpr (Ok) {
        using rule = view_rule<Op, X>;
        require_within(t, rule::result, rule::indices);
        return typename rule::made(handle{.graph = &t, .id = t.look(x.node(), view_in<rule>(t)), .where = t.where});
    } else {
        return refused(t);
    }
}

/// An attribute may also be an enumerator.
template <class... Ts>
concept call_arguments = ((operand<Ts> || std::is_enum_v<Ts>) && ...) && (tensor_like<Ts> || ...);

template <class Op>
struct user_function {
    using declared = Op;

    template <class... Arguments>
        requires call_arguments<Arguments...>
    constexpr auto operator()(Arguments... arguments) const {
        constexpr int kinds = int{declares_body<Op>} + int{declares_kernel<Op>} + int{declares_view<Op>};
        if constexpr (kinds != 1 || !std::is_empty_v<Op>) {
            static_assert(report<std::conditional_t<true, refusal<"op", reason::not_an_operation>, Op>>);
            return refused(enter(arguments...));
        } else if constexpr (!declares_kernel<Op> && ops::effect_of<Op>()) {
            static_assert(report<std::conditional_t<true, refusal<"op", reason::effect_needs_kernel>, Op>>);
            return refused(enter(arguments...));
        } else if constexpr (declares_body<Op>) {
            constexpr bool ok = passes<body_check<Op, typed_t<Arguments>...>>;
            // The first return settles the type, so that a derivative can call its own operation.
            if (!ok || !declares_derivative<Op>) return call_body<Op, ok>(arguments...);
            const auto y = call_body<Op, ok>(arguments...);
            const pinned_line pin(y);
            if constexpr (ok && declares_derivative<Op>)
                declare_derivative<Op, bare_t<decltype(y)>>(
                    *y.graph, y.node(), static_cast<std::conditional_t<true, decltype((y)), Arguments>>(y)...);
            return y;
        } else if constexpr (declares_kernel<Op>) {
            constexpr bool ok = passes<opaque_check<Op, Arguments...>>;
            if (!ok || !declares_derivative<Op>) return call_opaque<Op, ok>(arguments...);
            if constexpr (ok && declares_derivative<Op>) {
                const auto y = call_opaque<Op, ok>(arguments...);
                const handle first = first_leaf(y);
                const pinned_line pin(first);
                declare_derivative<Op, std::remove_const_t<decltype(y)>>(
                    *first.graph, first.graph->g.nodes[first.id].operand[0], arguments...);
                return y;
            } else {
                return call_opaque<Op, ok>(arguments...);
            }
        } else {
            return call_view<Op, passes<view_rule<Op, Arguments...>>>(arguments...);
        }
    }

    /// The gradient by each floating operand, given that by the result, or a tuple of those by the results.
    template <class Gradient, class... Arguments>
        requires declares_derivative<Op> && call_arguments<Arguments...>
    constexpr auto derivative(Gradient gradient, Arguments... arguments) const {
        using returned = decltype(Op{}.derivative(gradient, arguments...));
        if constexpr (passes<decltype(check_derivative_of<returned>(tensors_of<Arguments...>{}))>)
            return Op{}.derivative(gradient, arguments...);
        else return refused(enter(arguments...));
    }
};

}  // namespace weft::detail

namespace weft {

/// The function of the language that the struct `Op` declares: pointwise, opaque, or a view.
template <class Op>
inline constexpr detail::user_function<Op> op{};

}  // namespace weft
