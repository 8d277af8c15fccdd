#pragma once

#include <concepts>
#include <limits>
#include <type_traits>
#include <weft/expr/shape.hpp>
#include <weft/ops/complex.hpp>
#include <weft/ops/pointwise.hpp>

// What may stand beside an operator, and how it becomes a node.

namespace weft::detail {

/// Not constexpr: reaching it stops the compilation with its name.
inline void a_tensor_has_no_value_yet_so_start_it_from_zeros_like() {}

/// In place of the caller of a name's line.
inline constexpr int reassigned = -1;

// The types that a user's tensors are made of. It has no functions, so a user's unqualified call finds none of
// `detail`.
namespace inert {

/// The untyped part of a tensor.
struct handle {
    tracer* graph = nullptr;
    int id = none;
    bool is_port = false;  ///< `id` is a port, whose contents may still change
    source_line where{};   ///< where this copy was made, which is how an operator learns its line
    int view = entire;     ///< the value is this view of `id`, which gets its node only when it is read

    /// The line of a copy that is made at `line`. Within a composite that is the user's. A value from a later
    /// line can only have come as an argument, unless a loop has reassigned its name.
    constexpr source_line line_of_copy(source_line line) const {
        if (id != none && graph->pinned > 0) return graph->where;
        if (where.line == line.line) line.caller = where.caller;
        else if (const int latest = greater_of(where.caller, where.line);
                 latest > line.line && where.caller != reassigned && compare(where.file, line.file) == 0)
            line.caller = latest;
        return line;
    }

    constexpr int node() const {
        if (id == none) a_tensor_has_no_value_yet_so_start_it_from_zeros_like();
        return is_port ? graph->read(id) : view == entire ? id : graph->look(id, view);
    }
};

/// The modes of a family of operations, for `must` to check on the user's line.
template <unsigned Modes>
struct supporting {
    static constexpr unsigned modes = Modes;
};

}  // namespace inert

using inert::handle;
using inert::supporting;

template <class T>
concept tensor_like = std::derived_from<std::remove_cvref_t<T>, handle>;

/// A number, or an extent, which takes the type of the tensor beside it.
template <class T>
concept literal = number<T> || symbolic<T>;

template <class T>
concept operand = tensor_like<T> || literal<T>;

template <class... Ts>
concept operands = (operand<Ts> && ...) && (tensor_like<Ts> || ...);

/// An operand's element type and shape, without the rest of its type, so that checks are instantiated once.
template <class T, class Shape, bool IsLiteral = false>
struct typed {
    using element = T;
    using shape = Shape;
    static constexpr bool is_literal = IsLiteral;
};

template <class Operand>
struct operand_traits {
    using type = typed<std::conditional_t<symbolic<Operand>, std::int64_t, Operand>, extents<>, true>;
};

template <tensor_like Operand>
struct operand_traits<Operand> {
    using type = typed<typename Operand::value_type, typename Operand::shape_type>;
};

template <class Operand>
using typed_t = typename operand_traits<Operand>::type;

/// The same with the type of a part, for the check of what also takes complex numbers.
template <class Typed>
using parts_typed = typed<part_t<typename Typed::element>, typename Typed::shape>;

template <class Operand>
using shape_of = typename typed_t<Operand>::shape;

/// The tracer of the first tensor, which is told the line.
template <class First, class... Others>
constexpr tracer& enter(const First& first, const Others&... others) {
    if constexpr (tensor_like<First>) {
        if (first.id == none) a_tensor_has_no_value_yet_so_start_it_from_zeros_like();
        if (first.graph->pinned == 0) first.graph->where = first.where;
        return *first.graph;
    } else {
        return enter(others...);
    }
}

constexpr tracer& enter_at(source_line where, const handle& value) {
    return enter(handle{.graph = value.graph, .id = value.id, .where = where});
}

/// While it lives, all nodes belong to the line of `value`, or to the one that `t` was last told. They are part of
/// the composite `function`, unless that is empty.
class pinned_line {
public:
    constexpr explicit pinned_line(tracer& t, const char* function = __builtin_FUNCTION())
        : tracer_(t), function_(function), first_(t.g.nodes.size), first_enclosed_(t.g.enclosed.size) {
        ++tracer_.pinned;
    }
    constexpr explicit pinned_line(const handle& value, const char* function = __builtin_FUNCTION())
        : pinned_line(enter(value), function) {}
    constexpr ~pinned_line() {
        --tracer_.pinned;
        if (tracer_.takes_notes) note_composite(tracer_.g, first_, first_enclosed_, function_);
    }
    pinned_line(const pinned_line&) = delete;
    pinned_line& operator=(const pinned_line&) = delete;

private:
    tracer& tracer_;
    const char* function_;
    int first_;
    int first_enclosed_;
};

template <class T, class Literal>
constexpr bits literal_bits(tracer& t, Literal value) {
    bool fits = true;
    if constexpr (half_precision<Literal> && !std::is_same_v<T, Literal>) {
        return literal_bits<T>(t, static_cast<float>(value));
    } else if constexpr (half_precision<T>) {
        const auto is_infinite = [](double x) { return x == __builtin_inf() || x == -__builtin_inf(); };
        fits = is_infinite(static_cast<double>(value)) || !is_infinite(static_cast<double>(T(value)));
    } else if constexpr (std::is_floating_point_v<Literal> && is_floating(type_of<T>) && sizeof(T) < sizeof(Literal)) {
        // From half a step above the greatest finite number on, a literal would round to infinity.
        constexpr Literal greatest = std::numeric_limits<T>::max();
        constexpr Literal epsilon = std::numeric_limits<T>::epsilon();
        constexpr Literal limit = greatest / (2 - epsilon) * (2 - epsilon / 2);
        const bool finite = value == value && value != __builtin_inf() && value != -__builtin_inf();
        fits = !finite || (value < limit && value > -limit);
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<Literal, bool>) {
        const auto wide = static_cast<std::int64_t>(value);
        fits = std::is_signed_v<Literal> && wide < 0
                   ? wide >= least_of(type_of<T>)
                   : static_cast<std::uint64_t>(wide) <= static_cast<std::uint64_t>(greatest_of(type_of<T>));
    }
    if (fits) return to_bits(static_cast<T>(value));
    t.fail(reason::literal_out_of_range);
    return 0;
}

/// The node of an operand, with the element type `T` and the shape `Shape`, which it is known to fit.
template <class T, class Shape, class Operand>
constexpr int node_as(tracer& t, const Operand& value) {
    if constexpr (complex_number<Operand>)
        return t.map(operation_of<deferred<ops::make_complex, T>>, type_of<T>,
                     node_as<part_t<T>, Shape>(t, value.real()), node_as<part_t<T>, Shape>(t, value.imag()));
    else if constexpr (complex_number<T> && host_number<Operand>)
        return t.constant(type_of<T>, Shape::index_in(t), literal_bits<part_t<T>>(t, value));
    else if constexpr (complex_number<T> && !std::is_same_v<typename typed_t<Operand>::element, T>)
        return t.convert(node_as<part_t<T>, Shape>(t, value), type_of<T>);
    else if constexpr (tensor_like<Operand> && std::is_same_v<shape_of<Operand>, Shape>) return value.node();
    else if constexpr (tensor_like<Operand>) return repeated<shape_of<Operand>, Shape>(t, value.node());
    else if constexpr (symbolic<Operand>)
        return repeated<extents<>, Shape>(t, t.convert(t.scalar(t.term_of(to_extent(value))), type_of<T>));
    else return t.constant(type_of<T>, Shape::index_in(t), literal_bits<T>(t, value));
}

constexpr fault type_fault(const char* subject, reason why, element_type first, element_type second) {
    fault problem = fault_in(subject, why);
    problem.words << ": " << name_of(first);
    if (second != first) problem.words << " and " << name_of(second);
    return problem;
}

/// Why an operation does not take elements of `type`, or `none`.
constexpr reason outside_domain(ops::domain takes, element_type type) {
    if (type == element_type::invalid) return reason::unknown_element_type;
    if (takes != ops::domain::stored && is_complex(type)) return reason::needs_real;
    if (takes != ops::domain::stored && is_storage_only(type)) return reason::needs_cast;
    const bool is_truth = type == element_type::boolean;
    switch (takes) {
    case ops::domain::numbers: return is_truth ? reason::needs_number : reason::none;
    case ops::domain::floating: return is_floating(type) ? reason::none : reason::needs_floating;
    case ops::domain::truth: return is_truth ? reason::none : reason::needs_bool;
    case ops::domain::integers: return is_floating(type) || is_truth ? reason::needs_integer_type : reason::none;
    case ops::domain::integral: return is_floating(type) ? reason::needs_integral_type : reason::none;
    case ops::domain::stored:
    case ops::domain::any: break;
    }
    return reason::none;
}

constexpr fault check_domain(const char* subject, ops::domain takes, element_type type) {
    const reason why = outside_domain(takes, type);
    if (why == reason::none) return {};
    if (why != reason::unknown_element_type) return type_fault(subject, why, type, type);
    fault problem = fault_in(subject, why);
    list_element_types(problem.words << ": use ");
    return problem;
}

/// Whether an operand can have the element type `T`.
template <class T, class Typed>
constexpr fault check_element(const char* subject) {
    using given = typename Typed::element;
    if (!Typed::shape::known) return {.why = reason::already_reported};
    constexpr bool is_real_literal = Typed::is_literal && !complex_number<given>;
    if (is_real_literal     ? std::is_integral_v<given> || !std::is_integral_v<T>
        : Typed::is_literal ? complex_number<T>
                            : std::is_same_v<given, T>)
        return {};
    return type_fault(subject, is_real_literal ? reason::floating_literal : reason::types_differ, type_of<T>,
                      type_of<given>);
}

/// The same for an operand that goes through `node_as`, which makes a real tensor complex.
template <class T, class Typed>
constexpr fault check_mixed_element(const char* subject) {
    if constexpr (std::is_same_v<typename Typed::element, part_t<T>>) return check_element<part_t<T>, Typed>(subject);
    else return check_element<T, Typed>(subject);
}

/// `T`, or the complex type of its precision if one of `Typed` is complex.
template <class T, class... Typed>
using mixed_t = std::conditional_t<std::is_floating_point_v<T> && (complex_number<typename Typed::element> || ...),
                                   std::complex<T>, T>;

constexpr fault first_fault(const auto&... problems) {
    fault first;
    ((first = first ? first : problems), ...);
    return first;
}

/// Checks the element type of the only operand.
template <fixed_string Subject, ops::domain Takes, class Typed>
struct domain_check {
    static constexpr fault problem = Typed::shape::known
                                         ? check_domain(Subject.chars, Takes, type_of<typename Typed::element>)
                                         : fault{.why = reason::already_reported};
};

}  // namespace weft::detail
