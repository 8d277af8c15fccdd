#pragma once

#include <utility>
#include <weft/backend/frame.hpp>
#include <weft/ops/reduction.hpp>

// Single elements of any type, as bit patterns.

namespace weft::detail::plain::inline WEFT_ISA {

using detail::converted;

inline bits read(element_type type, address at) {
    bits pattern = 0;
    __builtin_memcpy(&pattern, pointer_to<char>(at), static_cast<std::size_t>(size_of(type)));
    return wrapped_to(type, pattern);
}

inline void write(element_type type, address at, bits value) {
    __builtin_memcpy(pointer_to<char>(at), &value, static_cast<std::size_t>(size_of(type)));
}

using element_function = bits (*)(const bits (&operands)[max_map_operands]);

template <class Op, class T, int... Ks>
bits apply_to_first(const bits* operands, std::integer_sequence<int, Ks...>) {
    using result = std::conditional_t<is_comparison(Op::code), bool, T>;
    return to_bits(static_cast<result>(Op::apply(from_bits<T>(operands[Ks])...)));
}

/// The pointwise `Op` on elements of type `T`.
template <class Op, class T>
bits apply_to_bits(const bits (&operands)[max_map_operands]) {
    if constexpr (Op::code == opcode::where) return operands[operands[0] != 0 ? 1 : 2];
    else if constexpr (Op::code == opcode::copy) return operands[0];
    else return apply_to_first<Op, T>(operands, std::make_integer_sequence<int, Op::arity>{});
}

/// `Op` on two elements of any type. Integers go through the widest type of their sign, and wrap.
template <class Op>
bits combined(element_type type, bits a, bits b) {
    if (is_unsigned(type)) return wrapped_to(type, apply_to_bits<Op, std::uint64_t>({a, b}));
    if (is_integer(type)) return wrapped_to(type, apply_to_bits<Op, std::int64_t>({a, b}));
    return with_real_type(type, [&]<class T>(T) { return apply_to_bits<Op, T>({a, b}); });
}

inline bits sum_of(element_type type, bits a, bits b) { return combined<ops::add>(type, a, b); }

inline bits scattered(opcode code, element_type type, bits before, bits value) {
    if (code == opcode::minimum) return combined<ops::minimum>(type, before, value);
    return code == opcode::maximum ? combined<ops::maximum>(type, before, value) : value;
}

/// `a * b + c`, rounded twice. Integers wrap.
inline bits product_plus(element_type type, bits a, bits b, bits c) {
    return sum_of(type, combined<ops::multiply>(type, a, b), c);
}

/// The state of any reduction, as a bit pattern for each field.
struct reduction_state {
    static constexpr int most_fields = 4;
    bits field[most_fields];
};

/// A reduction on terms of one type. It widens them to its accumulator, and rounds the result.
struct reduction_functions {
    void (*start)(reduction_state&) = nullptr;
    void (*of_term)(reduction_state&, bits term, std::int64_t position) = nullptr;
    void (*step)(reduction_state&, bits term, std::int64_t position) = nullptr;
    bits (*finish)(const reduction_state&) = nullptr;
};

template <class Reduction, class T>
struct reduction_on_bits {
    using wide = ops::accumulator_t<Reduction, T>;
    using state = typename Reduction::template state<wide>;
    static_assert(state::fields <= reduction_state::most_fields);

    static void start(reduction_state& all) { ops::store_state(Reduction::template start<wide>(), all.field); }

    static void of_term(reduction_state& all, bits term, std::int64_t position) {
        ops::store_state(Reduction::of_term(static_cast<wide>(from_bits<T>(term)), position), all.field);
    }

    static void step(reduction_state& all, bits term, std::int64_t position) {
        const auto earlier = ops::load_state<state>(all.field);
        ops::store_state(Reduction::step(earlier, static_cast<wide>(from_bits<T>(term)), position), all.field);
    }

    static bits finish(const reduction_state& all) {
        using result = std::conditional_t<ops::finds_index(Reduction::code), std::int64_t, T>;
        return to_bits(static_cast<result>(Reduction::finish(ops::load_state<state>(all.field))));
    }

    static constexpr reduction_functions functions{.start = start, .of_term = of_term, .step = step, .finish = finish};
};

}  // namespace weft::detail::plain::inline WEFT_ISA
