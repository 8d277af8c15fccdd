#pragma once

#include <weft/core/conversion.hpp>
#include <weft/ir/builder.hpp>

// Arithmetic on nodes whose types and shapes are known only as values, which is what derivatives are written in.
// Operands have one shape, and a number takes the type and the shape of the node beside it.

namespace weft::detail {

// The derivatives of these are themselves written in this arithmetic.
namespace ops {
struct cast;
struct conjugate;
struct negate;
struct add;
struct subtract;
struct multiply;
struct divide;
struct equal;
struct less;
struct less_equal;
struct where;
struct sum;
}  // namespace ops

/// `T`, but looked at only once a template of `Later` is instantiated.
template <class T, class Later>
using deferred = typename std::conditional<true, T, Later>::type;

/// A node of the graph that `t` builds.
template <class Builder>
struct node_value {
    Builder* t;
    int id;

    constexpr node record() const { return t->g.nodes.data[id]; }
    constexpr element_type type() const { return t->g.nodes.data[id].type; }
    constexpr int shape_index() const { return t->g.nodes.data[id].shape; }
    constexpr shape extents() const { return t->g.shapes.data[shape_index()]; }
    constexpr bool is_constant() const { return t->g.nodes.data[id].kind == family::constant; }
    constexpr bool is_zero() const { return is_constant() && t->g.nodes.data[id].literal() == 0; }

    /// Another node of the same graph.
    constexpr node_value at(int other) const { return {t, other}; }

    /// `value`, with this type and shape.
    constexpr node_value like(double value) const {
        return at(t->constant(type(), shape_index(), from_real(type(), value)));
    }

    /// `value` has this shape or rank 0, and any type.
    constexpr node_value like(node_value value) const {
        value = value.as(type());
        return value.shape_index() == shape_index() ? value : value.spread_to(*this, (1U << max_rank) - 1);
    }

    /// The same value in another type.
    constexpr node_value as(element_type other) const {
        return other == type() ? *this : at(t->map(operation_of<deferred<ops::cast, Builder>>, other, id));
    }

    /// The same value in a type that has arithmetic. The gradient by a `float16` is one, so its sums go through
    /// `float`.
    constexpr node_value computed() const { return as(compute_type_of(type())); }

    constexpr node_value through(int view) const { return at(t->look(id, view)); }

    /// Repeats this along `axes`, to the shape of `whole`.
    constexpr node_value spread_to(node_value whole, unsigned axes) const {
        return through(t->add_spread(whole.shape_index(), axes));
    }

    template <class Op>
    constexpr node_value apply() const {
        constexpr bool tests = is_comparison(Op::code);
        return at(t->map(operation_of<Op>, tests ? element_type::boolean : type(), id));
    }

    template <class Op, class Other>
    constexpr node_value apply(Other other) const {
        constexpr bool compares = is_comparison(Op::code);
        if (is_storage_only(type()))
            return computed().template apply<Op>(other).as(compares ? element_type::boolean : type());
        return at(t->map(operation_of<Op>, compares ? element_type::boolean : type(), id, like(other).id));
    }

    /// Reduces the axes in `mask`.
    template <class Reduction = ops::sum>
    constexpr node_value reduced(std::int64_t mask) const {
        if (mask != 0 && is_storage_only(type())) return computed().template reduced<Reduction>(mask).as(type());
        return mask == 0 ? *this : at(t->reduce(operation_of<Reduction>, type(), mask, id));
    }

    /// `a` where this holds, and `b` elsewhere.
    constexpr node_value choose(node_value a, node_value b) const {
        return at(t->map(operation_of<deferred<ops::where, Builder>>, a.type(), id, a.id, b.id));
    }
    constexpr node_value choose(node_value a, double b) const { return choose(a, a.like(b)); }
    constexpr node_value choose(double a, node_value b) const { return choose(b.like(a), b); }

    /// The complex conjugate, which a real value is itself.
    constexpr node_value conjugated() const {
        return is_complex(type()) && !is_constant() ? apply<ops::conjugate>() : *this;
    }

    constexpr node_value operator-() const { return apply<ops::negate>(); }

#define WEFT_NODE_OPERATOR(symbol, Op) \
    friend constexpr node_value operator symbol(node_value a, node_value b) { return a.template apply<ops::Op>(b); } \
    friend constexpr node_value operator symbol(node_value a, double b) { return a.template apply<ops::Op>(b); } \
    friend constexpr node_value operator symbol(double a, node_value b) { return b.like(a) symbol b; }
    WEFT_NODE_OPERATOR(+, add)
    WEFT_NODE_OPERATOR(-, subtract)
    WEFT_NODE_OPERATOR(*, multiply)
    WEFT_NODE_OPERATOR(/, divide)
    WEFT_NODE_OPERATOR(<, less)
    WEFT_NODE_OPERATOR(<=, less_equal)
#undef WEFT_NODE_OPERATOR

    constexpr node_value equals(auto b) const { return apply<ops::equal>(b); }
};

}  // namespace weft::detail
