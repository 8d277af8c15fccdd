#pragma once

#include <weft/expr/tracer.hpp>
#include <weft/ops/logic.hpp>
#include <weft/ops/math.hpp>
#include <weft/ops/scalar.hpp>

// Arithmetic on nodes whose types and shapes are known only as values. Operands have one shape, and a number takes the
// type and the shape of the node beside it.
namespace weft::detail {

struct untyped {
    tracer* t;
    int id;

    constexpr node record() const { return t->g.nodes.data[id]; }
    constexpr element_type type() const { return t->g.nodes.data[id].type; }
    constexpr int shape_index() const { return t->g.nodes.data[id].shape; }
    constexpr shape extents() const { return t->g.shapes.data[shape_index()]; }
    constexpr bool is_constant() const { return t->g.nodes.data[id].kind == family::constant; }
    constexpr bool is_zero() const { return is_constant() && t->g.nodes.data[id].literal() == 0; }

    /// Another node of the same graph.
    constexpr untyped at(int other) const { return {t, other}; }

    /// `value`, with this type and shape.
    constexpr untyped like(double value) const {
        return at(t->constant(type(), shape_index(),
                              type() == element_type::f32   ? to_bits(static_cast<float>(value))
                              : type() == element_type::f64 ? to_bits(value)
                                                            : static_cast<bits>(value)));
    }

    /// `value` has this shape or rank 0, and any type.
    constexpr untyped like(untyped value) const {
        const int converted = t->convert(value.id, type());
        return at(value.shape_index() == shape_index() ? converted : t->fill(converted, shape_index()));
    }

    constexpr untyped through(int view) const { return at(t->look(id, view)); }

    template <class Op>
    constexpr untyped apply() const {
        return at(t->map(operation_of<Op>, type(), id));
    }

    template <class Op, class Other>
    constexpr untyped apply(Other other) const {
        return at(t->map(operation_of<Op>, Op::compares ? element_type::boolean : type(), id, like(other).id));
    }

    /// Folds the axes in `mask` with `Op`.
    template <class Op = ops::add>
    constexpr untyped reduced(std::int64_t mask) const {
        return mask == 0 ? *this : at(t->reduce(operation_of<Op>, type(), mask, id));
    }

    /// `a` where this holds, and `b` elsewhere.
    constexpr untyped choose(untyped a, untyped b) const {
        return at(t->map(operation_of<ops::where>, a.type(), id, a.id, b.id));
    }
    constexpr untyped choose(untyped a, double b) const { return choose(a, a.like(b)); }
    constexpr untyped choose(double a, untyped b) const { return choose(b.like(a), b); }

    constexpr untyped operator-() const { return apply<ops::negate>(); }

#define WEFT_UNTYPED(symbol, Op) \
    constexpr untyped operator symbol(untyped b) const { return apply<ops::Op>(b); } \
    constexpr untyped operator symbol(double b) const { return apply<ops::Op>(b); }
    WEFT_UNTYPED(+, add)
    WEFT_UNTYPED(-, subtract)
    WEFT_UNTYPED(*, multiply)
    WEFT_UNTYPED(/, divide)
    WEFT_UNTYPED(<, less)
    WEFT_UNTYPED(<=, less_equal)
#undef WEFT_UNTYPED

    constexpr untyped equals(auto b) const { return apply<ops::equal>(b); }
};

}  // namespace weft::detail
