#pragma once

#include <weft/backend/cpu/simd/pack.hpp>
#include <weft/schedule/body.hpp>

// The values of a running loop body. They stand in an array on the stack, with a row for each instruction and a column
// for each vector in flight. Once all is inlined every index is a constant, and the compiler dissolves the array into
// registers. So the code of an instruction takes positions as arguments, and is instantiated only once for each form.

namespace weft::detail::simd::inline WEFT_ISA {

/// Room for so many lanes of any type.
template <int Lanes>
struct alignas(vec<float>) vector_register {
    unsigned char bytes[8 * static_cast<unsigned>(Lanes)];
};

struct value_form {
    element_type type{};
    element_type carrier{};
};

/// All that decides the code of an instruction, beside its operation.
struct instruction_form {
    action act{};
    bool uniform = false;
    store_mode mode = no_mode;
    addressing reach{};
    opcode code = opcode::none;
    bool has_narrow_terms = false;
    bool vector_math = false;
    bool is_called = false;
    bool is_guarded = false;
    bool is_packed = false;
    bool has_stored_index = false;     ///< its `home` is the access that holds its indices side by side
    bool has_literal_divisor = false;  ///< a positive integer, or one for which `has_split_reciprocal` holds
    int doubled_exponent = 0;          ///< of a `literal_power`
    int zero_arm = 0;                  ///< of a `where`: its operand that is the literal 0, if any
    int lanes = 0;
    int arity = 0;
    value_form result{};
    element_type guard_carrier{};
    value_form operand[max_map_operands]{};
};

/// How the vectors of an iteration get to memory and back.
enum class transfer_kind : unsigned char {
    whole,
    streaming,  ///< whole, with non-temporal stores
    masked,     ///< only the first `count` lanes
    padded,     ///< whole, though only the first `count` lanes may enter a total
};

template <element_type Type, element_type Carrier, int Lanes>
WEFT_INLINE auto& value_in(vector_register<Lanes>& room) {
    return *reinterpret_cast<pack<moved_t<Type>, Lanes, moved_t<Carrier>>*>(room.bytes);
}

/// Copies a value to the registers of the vectors `Vs`.
template <element_type Type, element_type Carrier, int... Vs>
WEFT_INLINE void spread(auto* to, auto& from) {
    ((value_in<Type, Carrier>(to[Vs]) = value_in<Type, Carrier>(from)), ...);
}

/// Numbers as they are, and truth values in the form that goes with `To`.
template <element_type Type, element_type To, element_type From, int Lanes>
WEFT_INLINE auto carried_as(const auto& value) {
    if constexpr (Type == element_type::boolean) return recarry<element_t<To>, element_t<From>, Lanes>(value);
    else return value;
}

/// An operand as an instruction needs it, which is with truth values in the form that goes with `Wanted`.
template <element_type Type, element_type Carrier, class Wanted, int Lanes>
WEFT_INLINE auto operand_in(vector_register<Lanes>& room) {
    if constexpr (Type == element_type::boolean)
        return recarry<Wanted, element_t<Carrier>, Lanes>(value_in<Type, Carrier>(room));
    else return value_in<Type, Carrier>(room);
}

}  // namespace weft::detail::simd::inline WEFT_ISA
