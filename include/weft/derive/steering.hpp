#pragma once

#include <tuple>
#include <type_traits>
#include <utility>
#include <weft/expr/declared.hpp>

// How a graph chooses the derivative of some of its statements, and what that keeps in memory.

namespace weft::detail {

template <class Rule>
struct lambda_derivative {
    static constexpr auto derivative(const auto&... arguments) { return Rule{}(arguments...); }
};

/// What `with_derivative` returns.
template <class Function, class Rule>
struct composite {
    template <tensor_like... Xs>
        requires(sizeof...(Xs) > 0 && sizeof...(Xs) < max_operands)
    constexpr auto operator()(Xs... xs) const {
        const pinned_line pin(first_leaf(std::tie(xs...)));
        tracer& t = enter(xs...);
        const auto y = Function{}(xs...);
        using result_type = bare_t<decltype(y)>;
        if constexpr (!result_type::shape_type::known) {
            return refused(t);
        } else {
            const int inputs[] = {xs.node()...};
            const int id = t.mark(y.node(), node_role::overridden, inputs, int{sizeof...(Xs)});
            declare_derivative<lambda_derivative<Rule>, result_type>(t, id, xs...);
            return tensor_at<result_type>(t, id);
        }
    }
};

}  // namespace weft::detail

namespace weft {

/// `function`, with `derivative(gradient, arguments...)` in the place of the derivative of its statements. That returns
/// the gradient by each floating argument, in a tuple if there are several. Both are lambdas without captures.
template <class Function, class Derivative>
constexpr auto with_derivative(Function, Derivative) {
    constexpr bool captures = !std::is_empty_v<Function> || !std::is_empty_v<Derivative>;
    if constexpr (captures)
        static_assert(detail::report<std::conditional_t<
                          captures, detail::refusal<"with_derivative", detail::reason::has_captures>, Function>>);
    else return detail::composite<Function, Derivative>{};
}

/// `function(arguments...)`, of which one at least is a tensor. Nothing that it computes is merged with anything
/// outside it, and a derivative computes what lies between the arguments and the result again, instead of keeping it in
/// memory.
template <class Function, class... Arguments>
    requires(detail::tensor_like<Arguments> || ...)
constexpr auto recompute(const Function& function, const Arguments&... arguments) {
    detail::tracer& t = detail::enter(arguments...);
    const int first = t.g.nodes.size;
    const int known = t.recomputed.size;
    const int outer = std::exchange(t.epoch, t.new_epoch());
    auto result = function(arguments...);
    t.epoch = outer;
    int end = t.g.nodes.size;
    detail::for_each_leaf(result, [&](const detail::handle& each) {
        const int id = beneath(t.g, each.node());
        const int maker = t.g.nodes[id].kind == detail::family::result ? t.g.nodes[id].operand[0] : id;
        end = maker >= first ? detail::lesser(end, maker) : end;
    });
    t.recomputed.size = known;  // the outermost one decides
    t.recomputed.push({.first = first, .end = end, .epoch = t.new_epoch()});
    const detail::pinned_line pin(detail::first_leaf(result));
    return result;
}

}  // namespace weft
