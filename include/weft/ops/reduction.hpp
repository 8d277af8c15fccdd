#pragma once

#include <weft/ops/arithmetic.hpp>

// The reductions. A declaration has, for a running value of type `T`:
//
//   state<T>                      what is known of some terms. `each_field` visits its members.
//   start<T>()                    the state of no terms
//   of_term(term, position)       the state of one. The cumulative form starts here, and so keeps a leading -0.
//   step(state, term, position)   the state with one more term
//   merge(earlier, later)         the state of the terms of both, for lanes, tiles and threads
//   finish(state)                 the result. After each step, it is the cumulative form.
//
// `reduction` tells the planner which `T` goes with which terms, and the first field of `start`.

namespace weft::detail::ops {

/// The terms are held as they are.
WEFT_PER_ISA constexpr element_type same_type(element_type terms) { return terms; }
WEFT_PER_ISA constexpr bits zero_of(element_type) { return 0; }
WEFT_PER_ISA constexpr bits one_of(element_type type) { return small_number(type, 1); }

/// `Identity` as a constant, which device code can read.
template <class T, bits (*Identity)(element_type)>
inline constexpr bits identity_in = Identity(type_of<T>);

/// A reduction whose state is one element, which the pointwise `Op` combines with the next. It keeps the code and the
/// `apply` of `Op`, so a back end can fold whole vectors of states.
template <class Op, element_type (*Accumulator)(element_type), bits (*Identity)(element_type)>
struct folding : Op {
    static constexpr reduction_facts reduction{.accumulator = Accumulator, .identity = Identity};
    static constexpr int arity = 1;
    static void derivative() = delete;  // that of `Op` would be wrong

    template <class T>
    struct state {
        static constexpr int fields = 1;
        T value;

        WEFT_BODY void each_field(const auto& visit) { visit(value); }
    };

    template <class T>
    WEFT_BODY static state<T> start() {
        return {from_bits<T>(identity_in<T, Identity>)};
    }
    template <class T>
    WEFT_BODY static state<T> of_term(T term, std::int64_t) {
        return {term};
    }
    template <class T>
    WEFT_BODY static state<T> step(state<T> earlier, T term, std::int64_t) {
        return {Op::apply(earlier.value, term)};
    }
    template <class T>
    WEFT_BODY static state<T> merge(state<T> earlier, state<T> later) {
        return {Op::apply(earlier.value, later.value)};
    }
    template <class T>
    WEFT_BODY static T finish(state<T> all) {
        return all.value;
    }
};

struct sum : folding<add, accumulator_of, zero_of> {
    static constexpr const char* name = "sum";
    static constexpr auto derivative(const auto& d) { return d.gradient.spread_to(d.x, d.reduced_axes); }
};

struct prod : folding<multiply, same_type, one_of> {
    static constexpr const char* name = "prod";

    /// The slope by each element is the product of the others. This form divides by no zero, and its own derivative is
    /// right at a zero too.
    static constexpr auto derivative(const auto& d) {
        const auto spread = [&](auto reduced) { return reduced.spread_to(d.x, d.reduced_axes); };
        const auto sum_of_others = [&](auto each) { return spread(each.reduced(d.reduced_axes)) - each; };
        const auto is_zero = d.x.equals(0.0);
        const auto nonzero = is_zero.choose(1.0, d.x);
        const auto zeros = sum_of_others(d.x.like(is_zero));
        const auto lone_zero = sum_of_others(is_zero.choose(d.x, 0.0));
        const auto factor = zeros.equals(0.0).choose(1.0, zeros.equals(1.0).choose(lone_zero, 0.0));
        const auto slope = spread(nonzero.template reduced<prod>(d.reduced_axes)) / nonzero * factor;
        return scaled_by(spread(d.gradient), slope);
    }
};

template <class Extreme, bits (*Identity)(element_type)>
struct extreme : folding<Extreme, same_type, Identity> {
    /// Equal extremes share the gradient, and one that is NaN gives NaN to all the elements that it was chosen from.
    static constexpr auto derivative(const auto& d) {
        const auto lost = Extreme::loses(d.x, d.result.spread_to(d.x, d.reduced_axes));
        const auto winners = lost.choose(0.0, d.x.like(1)).reduced(d.reduced_axes);
        const auto divisor = d.result.equals(d.result).choose(winners, __builtin_nan(""));
        return lost.choose(0.0, unless_zero(d.gradient, d.gradient / divisor).spread_to(d.x, d.reduced_axes));
    }
};

struct max : extreme<maximum, least_of> {
    static constexpr const char* name = "max";
};

struct min : extreme<minimum, greatest_of> {
    static constexpr const char* name = "min";
};

/// Its second operand holds the position of each term. The first wins a tie, in any order of visits.
template <opcode Code, bits (*Identity)(element_type)>
struct index_of_extreme : pointwise<Code, domain::any, 2> {
    static constexpr reduction_facts reduction{.accumulator = same_type, .identity = Identity};
    static constexpr auto derivative = zero_derivative;

    /// Whether `a` is more extreme than `b`, as elements or as vectors. NaN beats every number.
    template <class V>
    WEFT_BODY static auto beats(V a, V b) {
        // NOLINTNEXTLINE(misc-redundant-expression): NaN
        return either(Code == opcode::argmax ? b < a : a < b, both(a != a, b == b));
    }

    /// Whether the element `a` at index `i` replaces `b` at `j`.
    template <scalar T>
    WEFT_BODY static bool replaces(T a, std::int64_t i, T b, std::int64_t j) {
        return beats(a, b) || (!beats(b, a) && i < j);
    }

    template <class T>
    struct state {
        static constexpr int fields = 2;
        T value;
        std::int64_t index;

        WEFT_BODY void each_field(const auto& visit) {
            visit(value);
            visit(index);
        }
    };

    template <class T>
    WEFT_BODY static state<T> start() {
        return {.value = from_bits<T>(identity_in<T, Identity>), .index = INT64_MAX};
    }
    template <class T>
    WEFT_BODY static state<T> of_term(T term, std::int64_t position) {
        return {.value = term, .index = position};
    }
    template <class T>
    WEFT_BODY static state<T> step(state<T> earlier, T term, std::int64_t position) {
        return merge(earlier, of_term(term, position));
    }
    template <class T>
    WEFT_BODY static state<T> merge(state<T> earlier, state<T> later) {
        return replaces(later.value, later.index, earlier.value, earlier.index) ? later : earlier;
    }
    template <class T>
    WEFT_BODY static std::int64_t finish(state<T> all) {
        return all.index;
    }
};

struct argmax : index_of_extreme<opcode::argmax, least_of> {
    static constexpr const char* name = "argmax";
};

struct argmin : index_of_extreme<opcode::argmin, greatest_of> {
    static constexpr const char* name = "argmin";
};

using reductions = types<sum, prod, max, min, argmax, argmin>;

WEFT_INLINE constexpr bool finds_index(opcode code) { return code == opcode::argmax || code == opcode::argmin; }

/// The type in which `Reduction` runs over terms of type `T`.
template <class Reduction, class T>
using accumulator_t = element_t<Reduction::reduction.accumulator(type_of<T>)>;

/// The type in which many terms of type `T` are added up.
template <class T>
using sum_t = accumulator_t<sum, T>;

/// A state that is kept as one bit pattern for each field.
template <class State>
WEFT_BODY State load_state(const bits* from) {
    State loaded{};
    loaded.each_field([&]<class Field>(Field& field) WEFT_INLINE_LAMBDA { field = from_bits<Field>(*from++); });
    return loaded;
}

template <class State>
WEFT_BODY void store_state(State stored, bits* to) {
    stored.each_field([&](auto field) WEFT_INLINE_LAMBDA { *to++ = to_bits(field); });
}

}  // namespace weft::detail::ops
