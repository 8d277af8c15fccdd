#pragma once

#include <weft/expr/trees.hpp>

// A derivative that a user has written is a function of typed tensors, and the graph has only nodes. So each call
// leaves behind a plain function that knows the types.
//
// A derivative may call its own operation, and so reach these functions while they are being instantiated. clang needs
// them to return `auto`, so each starts with a `return` that settles the type.
namespace weft::detail {

template <class Returned, class... Tensors>
struct derivative_check {
    template <class X>
    using if_floating = std::conditional_t<has_fractions(type_of<typename X::value_type>), X, int>;

    template <class... Found>
    static constexpr bool matches(types<Found...>) {
        return std::is_same_v<tensors_of<Found...>, tensors_of<if_floating<Tensors>...>>;
    }

    static constexpr fault problem =
        matches(typename results_in<Returned>::type{})
            ? fault{}
            : operand_fault("derivative", reason::derivative_does_not_fit, types<Tensors...>{});
};

template <class Returned, class... Tensors>
auto check_derivative_of(types<Tensors...>) -> derivative_check<Returned, Tensors...>;

/// Stands for an attribute of a call, or for an operand of this type and shape.
template <class Argument>
constexpr auto as_argument() {
    if constexpr (tensor_like<Argument>) return bare_t<Argument>{};
    else return Argument{};
}

template <class Argument>
using argument_t = decltype(as_argument<Argument>());

template <class Argument>
constexpr bits attribute_bits(const Argument& value) {
    if constexpr (tensor_like<Argument>) return 0;
    else if constexpr (std::is_floating_point_v<Argument> || half_precision<Argument>)
        return to_bits(static_cast<double>(value));
    else return static_cast<bits>(value);
}

template <class Argument>
constexpr Argument restored(tracer& t, int id, bits attribute) {
    if constexpr (tensor_like<Argument>) return tensor_at<Argument>(t, id);
    else if constexpr (std::is_floating_point_v<Argument> || half_precision<Argument>)
        return static_cast<Argument>(from_bits<double>(attribute));
    else return static_cast<Argument>(attribute);
}

template <class Argument>
constexpr bool is_floating_tensor() {
    if constexpr (tensor_like<Argument>) return has_fractions(type_of<typename Argument::value_type>);
    else return false;
}

/// The `derivative_function` for `Rule{}.derivative(gradient, arguments...)`, where the gradient is a `Returned`.
template <class Rule, class Returned, class Positions, class... Arguments>
struct typed_derivative;

template <class Rule, class Returned, std::size_t... Ks, class... Arguments>
struct typed_derivative<Rule, Returned, std::index_sequence<Ks...>, Arguments...> {
    static constexpr auto apply(tracer& t, const int* operands, const bits* attributes, const int* gradients, int* by) {
        if (t.g.faults.size > 0) return;
        const auto gradient = map_tree(Returned{}, [&]<class X>(const X&) { return tensor_at<X>(t, *gradients++); });
        const auto found = Rule{}.derivative(gradient, restored<Arguments>(t, operands[Ks], attributes[Ks])...);
        using check = decltype(check_derivative_of<std::remove_const_t<decltype(found)>>(tensors_of<Arguments...>{}));
        if constexpr (passes<check>) {
            int next = 0;
            vector<int> ids;
            append_nodes(ids, found);
            ((by[Ks] = is_floating_tensor<Arguments>() ? ids[next++] : none), ...);
        }
    }
};

/// Gives node `id` the derivative of `Rule`. It has an operand for each of `arguments`.
template <class Rule, class Returned, class... Arguments>
constexpr auto declare_derivative(tracer& t, int id, const Arguments&... arguments) {
    if (t.g.faults.size > 0) return;
    if constexpr ((is_floating_tensor<Arguments>() || ...)) {
        (t.attributes.push(attribute_bits(arguments)), ...);
        using typed = typed_derivative<Rule, Returned, std::index_sequence_for<Arguments...>, argument_t<Arguments>...>;
        t.declare(id, &typed::apply, int{sizeof...(Arguments)});
    }
}

}  // namespace weft::detail
