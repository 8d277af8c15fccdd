#pragma once

#include <weft/expr/operand.hpp>
#include <weft/ops/arithmetic.hpp>

// Assignment to a name, a port or a slice of either.

namespace weft::detail {

/// Who stands on the left.
enum class rights : unsigned char { in, scratch, out, acc, var, name, temporary };

/// `%` is `remainder` wherever C++ gives it no other meaning.
template <class T>
inline constexpr bool has_one_modulo = !std::signed_integral<T>;

template <rights Rights, class Op, class Target, class Source>
struct assignment {
    static constexpr fault problem = [] {
        using T = typename Target::element;
        constexpr bool replaces_all = Op::code == opcode::copy;
        constexpr bool only_adds = Op::code == opcode::add || Op::code == opcode::subtract;
        constexpr bool is_modulo = Op::code == opcode::remainder;
        text<8> operator_name;
        operator_name << (replaces_all ? "" : is_modulo ? "%" : Op::name) << '=';
        if (!Target::shape::known || !Source::shape::known) return fault{.why = reason::already_reported};
        if (Rights == rights::in || Rights == rights::scratch)
            return fault_in(operator_name.chars, reason::write_to_input);
        if (Rights == rights::var) return fault_in(operator_name.chars, reason::write_to_variable);
        if (Rights == rights::temporary) return fault_in(operator_name.chars, reason::write_to_temporary);
        if (Rights == rights::acc && !only_adds) return fault_in(operator_name.chars, reason::write_to_accumulator);
        if (is_modulo && !has_one_modulo<T>) return fault_in(operator_name.chars, reason::signed_modulo);
        if (is_modulo && complex_number<T>) return fault_in(operator_name.chars, reason::needs_real);
        return first_fault(check_mixed_element<T, Source>(operator_name.chars),
                           check_domain(operator_name.chars, Op::takes, type_of<part_t<T>>),
                           ops::check_fills(operator_name.chars, Source::shape::value, Target::shape::value));
    }();
};

/// Stores `value` in the selected part of `target`, or combines it with what is there by `op`.
constexpr void store(tracer& t, handle& target, const selection& part, const operation* op, int value) {
    const bool whole = part.view == entire && part.count == 0;
    const bool replaces_all = whole && op->code == opcode::copy;
    const int before = target.is_port && !replaces_all ? t.use(target.id)
                       : target.view != entire         ? target.node()
                                                       : target.id;
    const element_type type = t.g.nodes.data[value].type;
    if (before == none && !replaces_all) a_tensor_has_no_value_yet_so_start_it_from_zeros_like();
    int after = value;
    if (part.count > 0 && (op->code == opcode::add || op->code == opcode::subtract)) {
        if (op->code == opcode::subtract) value = t.map(operation_of<ops::negate>, type, value);
        after = t.replace(before, part, value, opcode::add);
    } else if (op->code != opcode::copy) {
        after = t.map(op, type, t.select(before, part), value);
        if (!whole || target.is_port) after = t.replace(before, part, after);
    } else if (!whole || target.is_port) {
        after = t.replace(before, part, value);
    }
    if (target.is_port) t.write(target.id, after);
    else
        target = {
            .graph = &t, .id = after, .where = {.file = t.where.file, .line = t.where.line, .caller = reassigned}};
}

/// `target(part) = source`, or `op=`, where the part has the type and shape `Target`. The caller checks
/// the `assignment`, which keeps the error short.
template <bool Ok, class Op, class Target, class Source>
constexpr void assign(handle& target, const selection& part, const Source& source) {
    tracer& t = enter(source, target);
    if constexpr (Ok) {
        const int first = t.g.nodes.size;
        store(t, target, part, operation_of<Op>, node_as<typename Target::element, typename Target::shape>(t, source));
        for (int id = first; t.takes_notes && id < t.g.nodes.size; ++id)
            if (t.g.nodes.data[id].kind == family::map) note_axes(t.g, id, Target::shape::value);
    } else {
        t.g.fail({.why = reason::already_reported});
        if (target.id == none) target = {.graph = &t, .id = 0};
    }
}

}  // namespace weft::detail

// The assignment operators of a class, for one reference qualifier. `...` are the first arguments of `assign`.
#define WEFT_ASSIGNMENT(symbol, Op, qualifier, Rights, ...) \
    template <::weft::detail::operand Source> \
    constexpr auto& operator symbol(Source source) qualifier { \
        using namespace ::weft::detail; \
        using self = typename std::remove_cvref_t<decltype(*this)>::typed_type; \
        assign<passes<assignment<Rights, ops::Op, self, typed_t<Source>>>, ops::Op, self>(__VA_ARGS__, source); \
        return *this; \
    }

#define WEFT_ASSIGNMENTS(qualifier, Rights, ...) \
    WEFT_ASSIGNMENT(=, copy, qualifier, Rights, __VA_ARGS__) \
    WEFT_ASSIGNMENT(+=, add, qualifier, Rights, __VA_ARGS__) \
    WEFT_ASSIGNMENT(-=, subtract, qualifier, Rights, __VA_ARGS__) \
    WEFT_ASSIGNMENT(*=, multiply, qualifier, Rights, __VA_ARGS__) \
    WEFT_ASSIGNMENT(/=, divide, qualifier, Rights, __VA_ARGS__) \
    WEFT_ASSIGNMENT(%=, remainder, qualifier, Rights, __VA_ARGS__) \
    WEFT_ASSIGNMENT(&=, logical_and, qualifier, Rights, __VA_ARGS__) \
    WEFT_ASSIGNMENT(|=, logical_or, qualifier, Rights, __VA_ARGS__) \
    WEFT_ASSIGNMENT(^=, logical_xor, qualifier, Rights, __VA_ARGS__) \
    WEFT_ASSIGNMENT(<<=, shift_left, qualifier, Rights, __VA_ARGS__) \
    WEFT_ASSIGNMENT(>>=, shift_right, qualifier, Rights, __VA_ARGS__)
