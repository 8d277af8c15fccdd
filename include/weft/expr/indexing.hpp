#pragma once

#include <weft/expr/joins.hpp>
#include <weft/expr/masking.hpp>
#include <weft/expr/slice.hpp>
#include <weft/expr/tensor.hpp>
#include <weft/ops/node_value.hpp>

// Indices that are held in tensors. One that lies outside its axis touches no memory, and the call reports it.

namespace weft::detail {

template <fixed_string Subject, class Indices>
struct index_check {
    static constexpr element_type type = type_of<typename Indices::element>;
    static constexpr fault problem = integer_index<typename Indices::element>
                                         ? fault{}
                                         : type_fault(Subject.chars, reason::needs_integer, type, type);
};

template <class Rule>
struct indices_of {
    static constexpr const ops::mapped& result = Rule::result.indices;
};

/// As the last argument of a gather or a scatter: an index outside its axis is a bad one.
struct report_outside {};

struct skip_outside_tag {};

template <class Value>
struct outside_value {
    Value value;
};

template <class T>
concept scatter_option = std::is_same_v<T, report_outside> || std::is_same_v<T, skip_outside_tag>;

template <class T>
concept gather_option = std::is_same_v<T, report_outside> || std::is_same_v<T, outside_value<decltype(T::value)>>;

/// The indices of the gather or the scatter that `Rule` describes.
template <class Rule>
class index_operand {
public:
    constexpr index_operand(tracer& t, const handle& indices)
        : index_{&t, t.convert(indices.node(), element_type::i64)} {}

    /// Makes the indices outside the axis harmless. Returns which ones lie inside, for each selected element.
    constexpr int mask_outside() {
        tracer& t = *index_.t;
        const int inside = is_inside().id;
        index_.id = masked_index(t, inside, index_.id, choices());
        return t.look(inside, view_in<indices_of<Rule>>(t));
    }

    /// The indices, with the extent of the axis in the place of those outside it.
    constexpr int moved_to_end() const { return is_inside().choose(index_, end()).id; }

    constexpr selection part() const {
        tracer& t = *index_.t;
        selection selected{.view = view_in<Rule>(t), .may_repeat = true};
        selected.move_by(t.look(index_.id, view_in<indices_of<Rule>>(t)),
                         geometry::squeezed_axis(t.terms_of(Rule::result.from), Rule::result.indexed));
        return selected;
    }

private:
    using value = node_value<tracer>;

    constexpr term choices() const { return index_.t->term_of(Rule::result.from.at[Rule::result.indexed]); }
    constexpr value end() const { return index_.like(index_.at(index_.t->scalar(choices()))); }
    constexpr value is_inside() const { return (0.0 <= index_).template apply<ops::logical_and>(index_ < end()); }

    value index_;
};

template <fixed_string Subject, ops::domain Takes, class T, class Rule, class Values>
struct values_check {
    static constexpr fault problem = first_fault(
        check_mixed_element<T, Values>(Subject.chars), check_domain(Subject.chars, Takes, type_of<part_t<T>>),
        ops::check_fills(Subject.chars, Values::shape::value, Rule::result.to));
};

template <fixed_string Subject, class Rule, class X, class Indices, class Option>
constexpr auto gathered(const X& x, const Indices& indices, [[maybe_unused]] const Option& outside) {
    using rule = inferred<Subject, Rule, shape_of<X>, shape_of<Indices>>;
    using T = typename X::value_type;
    tracer& t = enter(x);
    if constexpr (!(passes<rule> && passes<index_check<Subject, typed_t<Indices>>>)) {
        return refused(t);
    } else if constexpr (std::is_same_v<Option, report_outside>) {
        const int table = x.node();
        return result<supporting<write_mode>, T>(shape_t<rule>{}, t,
                                                 t.select(table, index_operand<rule>(t, indices).part()));
    } else if constexpr (passes<
                             values_check<Subject, ops::domain::stored, T, rule, typed_t<decltype(outside.value)>>>) {
        index_operand<rule> index(t, indices);
        const int inside = index.mask_outside();
        const int taken = t.select(x.node(), index.part());
        const int otherwise = node_as<T, shape_t<rule>>(t, outside.value);
        return plain_result<T>(shape_t<rule>{}, t,
                               t.map(operation_of<ops::where>, type_of<T>, inside, taken, otherwise));
    } else {
        return refused(t);
    }
}

/// What a scatter can combine with an element without changing a bit of it.
constexpr bits neutral_value(opcode code, element_type type) {
    if (code == opcode::add) return has_fractions(type) ? from_real(type, -0.0) : 0;
    return code == opcode::minimum ? greatest_of(type) : least_of(type);
}

template <fixed_string Subject, opcode Code, int Axis, bool Skips, class Base, class Indices, class Values>
constexpr auto scattered(const Base& base, const Indices& indices, const Values& values) {
    using T = typename Base::value_type;
    constexpr bool along = Indices::rank == Base::rank && shape_of<Values>::rank <= Base::rank;
    using places = std::conditional_t<along, ops::take_along_rule<Axis>, ops::take_rule<Axis>>;
    using rule = inferred<Subject, places, shape_of<Base>, shape_of<Indices>>;
    constexpr ops::domain takes = Code == opcode::overwrite ? ops::domain::stored : ops::domain::numbers;
    tracer& t = enter(base);
    if constexpr (!(passes<rule> && passes<index_check<Subject, typed_t<Indices>>> &&
                    passes<values_check<Subject, takes, T, rule, typed_t<Values>>>)) {
        return refused(t);
    } else if constexpr (Skips && Code == opcode::overwrite) {
        // No value leaves an element as it is, so what is skipped goes into a spare one.
        const pinned_line pin(base);
        const auto moved =
            plain_result<std::int64_t>(shape_of<Indices>{}, t, index_operand<rule>(t, indices).moved_to_end());
        const auto longer = scattered<Subject, Code, Axis, false>(pad<Axis, 0, 1>(base, T{}), moved, values);
        return tensor_at<Base>(t, weft::slice<Axis>(longer, range<0, Base::template extent<Axis>>).node());
    } else {
        const int before = base.node();
        index_operand<rule> index(t, indices);
        int terms = node_as<T, shape_t<rule>>(t, values);
        if constexpr (Skips) {
            const int neutral = t.constant(type_of<T>, t.g.nodes[terms].shape, neutral_value(Code, type_of<T>));
            terms = t.map(operation_of<ops::where>, type_of<T>, index.mask_outside(), terms, neutral);
        }
        return result<supporting<write_mode | in_place_mode>, T>(shape_of<Base>{}, t,
                                                                 t.replace(before, index.part(), terms, Code));
    }
}

}  // namespace weft::detail

namespace weft {

/// As the last argument of `take`: an index outside its axis gives `value`, and no error.
template <detail::operand Value>
constexpr detail::outside_value<Value> outside(Value value) {
    return {value};
}

/// As the last argument of a scatter: an index outside its axis drops its value, and gives no error.
inline constexpr detail::skip_outside_tag skip_outside{};

/// The slices of `x` at `indices` along an axis. The axes of `indices` replace that axis.
template <int Axis, detail::tensor_like X, detail::tensor_like Indices,
          detail::gather_option Option = detail::report_outside>
constexpr auto take(X x, Indices indices, const Option& option = {}) {
    return detail::gathered<"take", detail::ops::take_rule<Axis>>(x, indices, option);
}

/// One element of `x` for each of `indices`, which has the same rank and gives the position along an axis.
template <int Axis, detail::tensor_like X, detail::tensor_like Indices,
          detail::gather_option Option = detail::report_outside>
constexpr auto take_along(X x, Indices indices, const Option& option = {}) {
    return detail::gathered<"take_along", detail::ops::take_along_rule<Axis>>(x, indices, option);
}

/// `base` plus `values` in the places that `take` would read. If `indices` has the rank of `base` and `values` has no
/// more, in those that `take_along` would. Repeated indices add up.
template <int Axis, detail::tensor_like Base, detail::tensor_like Indices, detail::operand Values,
          detail::scatter_option Option = detail::report_outside>
constexpr auto scatter_add(Base base, Indices indices, Values values, Option = {}) {
    constexpr bool skips = std::is_same_v<Option, detail::skip_outside_tag>;
    return detail::scattered<"scatter_add", detail::opcode::add, Axis, skips>(base, indices, values);
}

/// As `scatter_add`, but `values` replace the elements. Of equal indices the last wins, in row-major order.
template <int Axis, detail::tensor_like Base, detail::tensor_like Indices, detail::operand Values,
          detail::scatter_option Option = detail::report_outside>
constexpr auto scatter(Base base, Indices indices, Values values, Option = {}) {
    constexpr bool skips = std::is_same_v<Option, detail::skip_outside_tag>;
    return detail::scattered<"scatter", detail::opcode::overwrite, Axis, skips>(base, indices, values);
}

/// As `scatter_add`, but each element becomes the least of itself and its values.
template <int Axis, detail::tensor_like Base, detail::tensor_like Indices, detail::operand Values,
          detail::scatter_option Option = detail::report_outside>
constexpr auto scatter_min(Base base, Indices indices, Values values, Option = {}) {
    constexpr bool skips = std::is_same_v<Option, detail::skip_outside_tag>;
    return detail::scattered<"scatter_min", detail::opcode::minimum, Axis, skips>(base, indices, values);
}

/// Likewise the greatest.
template <int Axis, detail::tensor_like Base, detail::tensor_like Indices, detail::operand Values,
          detail::scatter_option Option = detail::report_outside>
constexpr auto scatter_max(Base base, Indices indices, Values values, Option = {}) {
    constexpr bool skips = std::is_same_v<Option, detail::skip_outside_tag>;
    return detail::scattered<"scatter_max", detail::opcode::maximum, Axis, skips>(base, indices, values);
}

}  // namespace weft
