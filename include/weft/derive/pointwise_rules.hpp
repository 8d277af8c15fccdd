#pragma once

#include <weft/derive/untyped.hpp>

// The derivatives of maps and reductions. `g` is the gradient by the result `y`.
namespace weft::detail {

/// `value`, or 0 where `g` is 0. So a branch that is not taken adds no NaN, whatever its own derivative is. The
/// role lets further derivatives go to `value` alone, which is linear in `g`.
constexpr untyped unless_zero(untyped g, untyped value) {
    if (g.is_constant() || g.shape_index() != value.shape_index()) return value;
    return g.at(g.t->with_role(g.equals(0.0).choose(0.0, value).id, node_role::masks_gradient));
}

/// As one product, so that in a further derivative a `g` of 0 also cuts off the slope's own.
constexpr untyped scaled_by(untyped g, untyped slope) {
    return slope.is_constant() ? g * slope : unless_zero(g, g * slope);
}

/// Whether an operation is constant between its jumps.
constexpr bool is_flat(opcode code) {
    return code == opcode::floor || code == opcode::ceil || code == opcode::round || code == opcode::floor_divide;
}

/// Fails, for an operation that has no rule.
constexpr untyped missing_rule(const node& n, untyped g) {
    fault problem = fault_at(n.where, reason::no_derivative);
    problem.words << ": " << n.op->name;
    g.t->g.fail(problem);
    return g.at(n.operand[0]).like(0);
}

/// Whether `x` is a number that is not `y`, the minimum or the maximum `n`. Nothing loses to a NaN.
constexpr untyped loses(const node& n, untyped x, untyped y) { return n.code == opcode::maximum ? x < y : y < x; }

/// The gradient by operand `k`, which is `own`, of a minimum or a maximum. If that is NaN, both operands get `g`.
constexpr untyped extreme_rule(const node& n, int k, untyped g, untyped y, untyped own, untyped other) {
    const auto is_result = [&](untyped x) { return n.code == opcode::maximum ? y <= x : x <= y; };
    if (n.role == node_role::plain) return is_result(other).choose(is_result(own).choose(g * 0.5, 0.0), g);
    const bool wins_tie = n.role == (k == 0 ? node_role::first_wins_tie : node_role::second_wins_tie);
    return (wins_tie ? loses(n, own, y) : is_result(other)).choose(0.0, g);
}

/// The gradient by operand `k` of the built-in map `n`.
constexpr untyped map_rule(const node& n, int k, untyped g, untyped y) {
    constexpr double two_over_root_pi = 1.1283791670955126;
    const untyped a = g.at(n.operand[0]);
    const untyped b = g.at(n.operand[n.arity - 1]);
    const untyped own = g.at(n.operand[k]);
    const untyped other = k == 0 ? b : a;
    switch (n.code) {
    case opcode::copy:
    case opcode::add: return g;
    case opcode::cast: return a.like(g);
    case opcode::negate: return -g;
    case opcode::subtract: return k == 0 ? g : -g;
    case opcode::multiply: return scaled_by(g, other);
    case opcode::divide: return b.is_constant() ? g / b : scaled_by(g, k == 0 ? b.like(1) / b : -y / b);
    case opcode::remainder: return k == 0 ? b.equals(0.0).choose(0.0, g) : scaled_by(g, -a.apply<ops::floor_divide>(b));
    case opcode::minimum:
    case opcode::maximum: return extreme_rule(n, k, g, y, own, other);
    case opcode::abs: return (a < 0.0).choose(-g, a.equals(0.0).choose(0.0, g));
    case opcode::where: return n.role == node_role::masks_gradient ? g : k == 1 ? a.choose(g, 0.0) : a.choose(0.0, g);
    case opcode::pow:
        return scaled_by(g, k == 0 ? b.equals(0.0).choose(0.0, b * a.apply<ops::power>(b - 1))
                                   : y * a.equals(0.0).choose(1.0, a).apply<ops::logarithm>());
    case opcode::sqrt: return scaled_by(g, y.like(0.5) / y);
    case opcode::rsqrt: return scaled_by(g, y * -0.5 / a);
    case opcode::exp: return scaled_by(g, y);
    case opcode::expm1: return scaled_by(g, a.apply<ops::exponential>());
    case opcode::log: return scaled_by(g, a.like(1) / a);
    case opcode::log1p: return scaled_by(g, a.like(1) / (a + 1));
    case opcode::sin: return scaled_by(g, a.apply<ops::cosine>());
    case opcode::cos: return scaled_by(g, -a.apply<ops::sine>());
    case opcode::tanh: return scaled_by(g, y.like(1) - y * y);
    case opcode::sigmoid: return scaled_by(g, y * (y.like(1) - y));
    case opcode::erf: return scaled_by(g, (-a * a).apply<ops::exponential>() * two_over_root_pi);

    // No gradient reaches these: they are constant between jumps, or give no floating result.
    case opcode::floor:
    case opcode::ceil:
    case opcode::round:
    case opcode::floor_divide:
    case opcode::equal:
    case opcode::not_equal:
    case opcode::less:
    case opcode::less_equal:
    case opcode::logical_and:
    case opcode::logical_or:
    case opcode::logical_not:
    case opcode::argmin:
    case opcode::argmax:
    // The planner makes these, after all derivatives are taken.
    case opcode::multiply_add:
    case opcode::multiply_subtract:
    case opcode::subtract_product:
    // These are no built-in maps.
    case opcode::none:
    case opcode::mark:
    case opcode::scan:
    case opcode::user: break;
    }
    return missing_rule(n, g);
}

/// For each element, the product of the others that it is reduced with. It divides by no zero, and its own derivative
/// is right at a zero too.
constexpr untyped product_of_others(untyped x, std::int64_t mask, int spread) {
    const untyped is_zero = x.equals(0.0);
    const auto over_others = [&](untyped each) { return each.reduced(mask).through(spread) - each; };
    const untyped nonzero = is_zero.choose(1.0, x);
    const untyped zeros = over_others(x.like(is_zero));
    const untyped factor =
        zeros.equals(0.0).choose(1.0, zeros.equals(1.0).choose(over_others(is_zero.choose(x, 0.0)), 0.0));
    return nonzero.reduced<ops::multiply>(mask).through(spread) / nonzero * factor;
}

/// The gradient by the operand of the reduction `n`. Equal extremes share it, and an extreme that is NaN gives
/// NaN to all the elements that it was chosen from.
constexpr untyped reduce_rule(const node& n, untyped g, untyped y) {
    const untyped x = g.at(n.operand[0]);
    const int spread = g.t->add_spread(x.shape_index(), n.reduced_axes());
    if (n.code == opcode::add) return g.through(spread);
    if (n.code == opcode::multiply) return scaled_by(g.through(spread), product_of_others(x, n.reduced_axes(), spread));
    if (n.code != opcode::minimum && n.code != opcode::maximum) return missing_rule(n, g);
    const untyped lost = loses(n, x, y.through(spread));
    const untyped winners = lost.choose(0.0, x.like(1)).reduced(n.reduced_axes());
    const untyped divisor = y.equals(y).choose(winners, y.at(g.t->mark(y.id, node_role::stopped)));  // NaN where `y` is
    const untyped share = unless_zero(g, g / divisor);
    return lost.choose(0.0, share.through(spread));
}

}  // namespace weft::detail
