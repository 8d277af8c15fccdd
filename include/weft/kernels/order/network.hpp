#pragma once

#include <weft/expr/joins.hpp>
#include <weft/expr/slice.hpp>
#include <weft/ops/node_value.hpp>
#include <weft/target/fixed.hpp>

// Sorts and searches short static rows by pointwise operations on their slices, which fuse, and whose vectors run
// across the rows.
//
// The network is that of bubble sort. It only exchanges neighbours, so it is stable without comparing positions, and
// each comparator takes under half the operations that one of a smaller network would. Pass `i` settles place `i`, so
// the first `k` places take `k` passes.

namespace weft::detail {

template <class X, int Axis>
inline constexpr bool has_short_axis =
    shape_of<X>::get(Axis).is_static() && shape_of<X>::get(Axis).size <= most_compared_elements;

/// The type in which the graph selects among positions beside elements of `T`. It fills the same lanes.
template <class T>
using position_beside = std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>;

/// Whether `high` is NaN, or at least `low`.
template <class Value>
constexpr Value are_in_order(Value low, Value high) {
    const Value at_least = low <= high;
    if (!is_floating(low.type())) return at_least;
    return at_least.template apply<ops::logical_or>(high.template apply<ops::not_equal>(high));
}

/// The first values of `x` in the order, and their positions, with the shape that `Rule` gives.
template <class Rule, bool Descends, class X>
constexpr auto sorted_by_network(const X& x) {
    using T = typename X::value_type;
    using value = node_value<deferred<tracer, X>>;
    constexpr int axis = Rule::result.axis;
    constexpr int length = X::template extent<axis>;
    tracer& t = enter(x);
    value values[most_compared_elements]{};
    value positions[most_compared_elements]{};
    for (int i = 0; i < length; ++i) {
        values[i] = {&t, t.look(x.node(), t.add_stretch(t.terms_of(shape_of<X>::value), axis, i, 1))};
        positions[i] = {&t, t.constant(type_of<position_beside<T>>, values[i].shape_index(), i)};
    }
    const auto exchange_unless = [](value stays, value* pair) {
        const value first = stays.choose(pair[0], pair[1]);
        pair[1] = stays.choose(pair[1], pair[0]);
        pair[0] = first;
    };
    assembly all_values(t, type_of<T>, Rule::result.to, axis);
    assembly all_positions(t, element_type::i64, Rule::result.to, axis);
    for (int place = 0; place < Rule::get(axis).size; ++place) {
        for (int i = length - 2; i >= place; --i) {
            const value stays =
                Descends ? are_in_order(values[i + 1], values[i]) : are_in_order(values[i], values[i + 1]);
            exchange_unless(stays, values + i);
            exchange_unless(stays, positions + i);
        }
        all_values.append(values[place].id, 1);
        all_positions.append(t.convert(positions[place].id, element_type::i64), 1);
    }
    return std::pair{plain_result<T>(shape_t<Rule>{}, t, all_values.id()),
                     plain_result<std::int64_t>(shape_t<Rule>{}, t, all_positions.id())};
}

/// `searchsorted`, by a comparison with each entry of the table.
template <bool IsRight, class Table, class X>
constexpr auto searched_linearly(const Table& table, const X& x) {
    using value = node_value<deferred<tracer, X>>;
    tracer& t = enter(x);
    const value each{&t, x.node()};
    value position{&t, t.constant(type_of<position_beside<typename X::value_type>>, each.shape_index(), 0)};
    for (int i = 0; i < Table::template extent<0>; ++i) {
        const value entry = each.like(each.at(table(i).node()));
        position = IsRight ? are_in_order(entry, each).choose(i + 1, position)
                           : are_in_order(each, entry).choose(position, i + 1);
    }
    return plain_result<std::int64_t>(shape_of<X>{}, t, t.convert(position.id, element_type::i64));
}

}  // namespace weft::detail
