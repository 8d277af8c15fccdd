#pragma once

#include <weft/expr/tensor.hpp>
#include <weft/ops/view_rules.hpp>

// Tensors that are put together from pieces, each of which is computed straight into its place.

namespace weft::detail {

/// Fills a tensor along one axis, from the front.
class assembly {
public:
    constexpr assembly(tracer& t, element_type type, const extent_list& extents, int axis)
        : t_(t), whole_(t.terms_of(extents)), axis_(axis), id_(t.uninitialized(type, t.add_shape(whole_))) {}

    constexpr void append(int piece, term length) {
        if (length == 0) return;
        id_ = t_.fill_gap(id_, t_.add_stretch(whole_, axis_, filled_, length), piece);
        filled_ = t_.add(filled_, length);
    }

    /// Appends `length` copies of a value of rank 0.
    constexpr void append_fill(int value, term length) {
        shape piece = whole_;
        piece.extent[axis_] = length;
        if (!is_constant(length)) t_.require_at_most(0, length);
        append(t_.fill(value, t_.add_shape(piece)), length);
    }

    /// Appends a part of a tensor that has the result's shape.
    constexpr void append_stretch(int source, term start, term length) {
        append(t_.look(source, t_.add_stretch(whole_, axis_, start, length)), length);
    }

    /// A result without pieces has no elements, and any source of its shape stands for it.
    constexpr int id() {
        const node n = t_.g.nodes.data[id_];
        return n.kind == family::uninitialized ? t_.constant(n.type, n.shape, 0) : id_;
    }

private:
    tracer& t_;
    shape whole_;
    int axis_;
    int id_;
    term filled_ = 0;
};

template <fixed_string Subject, class T, class... Typed>
struct element_check {
    static constexpr fault problem = first_fault(check_mixed_element<T, Typed>(Subject.chars)...);
};

template <class T, class Typed>
struct fill_check {
    static constexpr fault problem =
        first_fault(check_mixed_element<T, Typed>("pad"), ops::check_fills("pad", Typed::shape::value, {}));
};

}  // namespace weft::detail

namespace weft {

/// Joins tensors along an axis that they all have.
template <int Axis, detail::tensor_like First, detail::tensor_like... Others>
constexpr auto concat(First first, Others... others) {
    using namespace detail;
    using T = mixed_t<typename First::value_type, typed_t<Others>...>;
    using rule = inferred<"concat", ops::concat_rule<Axis>, shape_of<First>, shape_of<Others>...>;
    tracer& t = enter(first);
    if constexpr (passes<rule> && passes<element_check<"concat", T, typed_t<First>, typed_t<Others>...>>) {
        constexpr int axis = rule::result.axis;
        assembly joined(t, type_of<T>, rule::result.to, axis);
        joined.append(node_as<T, shape_of<First>>(t, first), t.term_of(shape_of<First>::get(axis)));
        (joined.append(node_as<T, shape_of<Others>>(t, others), t.term_of(shape_of<Others>::get(axis))), ...);
        return plain_result<T>(shape_t<rule>{}, t, joined.id());
    } else {
        return refused(t);
    }
}

/// Puts `Before` and `After` copies of `value`, a literal or a tensor of rank 0, around an axis.
template <int Axis, auto Before, auto After, detail::tensor_like X, detail::operand Value = int>
constexpr auto pad(X x, Value value = 0) {
    using namespace detail;
    using T = typename X::value_type;
    using rule = inferred<"pad", ops::pad_rule<Axis, Before, After>, shape_of<X>>;
    tracer& t = enter(x);
    if constexpr (passes<rule> && passes<fill_check<T, typed_t<Value>>>) {
        const int fill = node_as<T, extents<>>(t, value);
        assembly padded(t, type_of<T>, rule::result.to, rule::result.axis);
        padded.append_fill(fill, t.term_of(extent_value<Before>));
        padded.append(x.node(), t.term_of(shape_of<X>::get(rule::result.axis)));
        padded.append_fill(fill, t.term_of(extent_value<After>));
        return plain_result<T>(shape_t<rule>{}, t, padded.id());
    } else {
        return refused(t);
    }
}

/// Moves each element `shift` places up an axis. Those that leave at one end enter at the other. The shift is an
/// integer or an extent.
template <int Axis, detail::tensor_like X, detail::extent_argument Shift>
constexpr auto roll(X x, Shift shift) {
    using namespace detail;
    using T = typename X::value_type;
    using rule = inferred<"roll", ops::axis_rule<Axis>, shape_of<X>>;
    tracer& t = enter(x);
    if constexpr (passes<rule>) {
        const int id = x.node();
        const term size = t.term_of(shape_of<X>::get(rule::result.axis));
        const term wrapped = t.modulo(t.term_of(to_extent(shift)), size);
        if (wrapped == 0) return plain_result<T>(shape_of<X>{}, t, id);
        assembly rolled(t, type_of<T>, rule::result.to, rule::result.axis);
        rolled.append_stretch(id, t.subtract(size, wrapped), wrapped);
        rolled.append_stretch(id, 0, t.subtract(size, wrapped));
        return plain_result<T>(shape_of<X>{}, t, rolled.id());
    } else {
        return refused(t);
    }
}

/// The same, with the shift as a template argument.
template <int Axis, auto Shift, detail::tensor_like X>
constexpr auto roll(X x) {
    const detail::pinned_line pin(x);
    return roll<Axis>(x, Shift);
}

}  // namespace weft
