#pragma once

#include <utility>
#include <weft/backend/frame.hpp>
#include <weft/ops/reduction.hpp>

// Single elements of any type, as bit patterns.

namespace weft::detail::plain::inline WEFT_ISA {

/// Calls `f` with a zero of `type`.
template <class Function>
bits with_type(element_type type, const Function& f) {
    switch (type) {
    case element_type::f32: return f(float{});
    case element_type::f64: return f(double{});
    case element_type::i32: return f(std::int32_t{});
    case element_type::i64: return f(std::int64_t{});
    case element_type::u8: return f(std::uint8_t{});
    default: return f(false);
    }
}

inline bits read(element_type type, address at) {
    return with_type(type, [&]<class T>(T) { return to_bits(read_element(pointer_to<T>(at))); });
}

inline void write(element_type type, address at, bits value) {
    with_type(type, [&]<class T>(T) { return *pointer_to<T>(at) = from_bits<T>(value), value; });
}

inline bits converted(element_type from, element_type to, bits value) {
    return with_type(from, [&]<class From>(From) {
        return with_type(to, [&]<class To>(To) { return to_bits(ops::convert<To>(from_bits<From>(value))); });
    });
}

/// Integers wrap.
inline bits sum_of(element_type type, bits a, bits b) {
    return with_type(type, [&]<class T>(T) { return to_bits(ops::add::apply(from_bits<T>(a), from_bits<T>(b))); });
}

/// `a * b + c`, rounded twice. Integers wrap.
inline bits product_plus(element_type type, bits a, bits b, bits c) {
    return with_type(type, [&]<class T>(T) {
        return to_bits(ops::add::apply(ops::multiply::apply(from_bits<T>(a), from_bits<T>(b)), from_bits<T>(c)));
    });
}

using element_function = bits (*)(const bits (&operands)[max_map_operands]);

template <class Op, class T, int... Ks>
bits apply_to_first(const bits* operands, std::integer_sequence<int, Ks...>) {
    return to_bits(Op::apply(from_bits<T>(operands[Ks])...));
}

/// `Op` on elements of type `T`. For argmax and argmin, whether the first beats the second.
template <class Op, class T>
bits apply_to_bits(const bits (&operands)[max_map_operands]) {
    if constexpr (ops::finds_index(Op::code)) {
        return to_bits(Op::beats(from_bits<T>(operands[0]), from_bits<T>(operands[1])));
    } else if constexpr (Op::code == opcode::where) {
        return operands[operands[0] != 0 ? 1 : 2];
    } else {
        return apply_to_first<Op, T>(operands, std::make_integer_sequence<int, ops::arity_of<Op>()>{});
    }
}

}  // namespace weft::detail::plain::inline WEFT_ISA
