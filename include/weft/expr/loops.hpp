#pragma once

#include <weft/expr/carries.hpp>
#include <weft/expr/declared.hpp>
#include <weft/expr/loop_builder.hpp>
#include <weft/expr/slice.hpp>
#include <weft/ops/count_check.hpp>
#include <weft/ops/logic.hpp>
#include <weft/ops/node_value.hpp>

// The loops that slice nothing, and `cond`.

namespace weft::detail {

/// Checks that `X` is a tensor of rank 0, of `bool` or else of integers.
template <fixed_string Subject, bool IsCondition, class X>
struct scalar_check {
    static constexpr fault problem = [] {
        constexpr reason why = IsCondition ? reason::bad_condition : reason::bad_count;
        if constexpr (!tensor_like<X>) return fault_in(Subject.chars, why);
        else if constexpr (!X::shape_type::known) return fault{.why = reason::already_reported};
        else if constexpr (IsCondition ? X::rank == 0 && std::is_same_v<typename X::value_type, bool> : tensor_index<X>)
            return fault{};
        else return operand_fault(Subject.chars, why, types<X>{});
    }();
};

template <class X>
using bare_if_tensor_t = argument_t<std::remove_cvref_t<X>>;

template <fixed_string Subject, class Start>
struct start_check {
    static constexpr fault problem = !has_tensor<Start> ? fault_in(Subject.chars, reason::no_tensor_to_carry)
                                     : are_known(leaves_t<Start>{}) ? fault{}
                                                                    : fault{.why = reason::already_reported};
};

template <auto Steps>
struct steps_check {
    static constexpr fault problem =
        extent_value<Steps>.always_negative() ? fault_in("repeat", reason::negative_count) : fault{};
};

/// The nodes of `body(carry)`, given those of the carry. `IsSound` is whether the body has passed its check.
template <bool IsSound, class Carry, class Body>
constexpr vector<int> next_nodes(tracer& t, const Carry& model, const vector<int>& carries, const Body& body) {
    if constexpr (IsSound) {
        return nodes_in_tree(without_literals<true, Carry>(t, body(tree_at(t, model, carries.data))));
    } else {
        t.g.fail({.why = reason::already_reported});
        return nodes_in_tree(tree_at(t, model, carries.data));
    }
}

/// Loops call their body themselves for `Returned`, which keeps the backtrace of an error in that short.
template <fixed_string Subject, class Carry, class Returned>
using body_check_t = decltype(check_carry<Subject, Carry, Returned>());

/// The results of a loop, on its line.
template <class Carry>
constexpr auto last_carry(tracer& t, const Carry& model, const vector<int>& ids) {
    const pinned_line pin(handle{.graph = &t, .id = 0, .where = t.where});
    return tree_at(t, model, ids.data);
}

/// Stands in for the result of a loop that was refused. Without a tensor there is no tracer to tell.
template <class Start>
constexpr auto refused_loop(const Start& start) {
    if constexpr (has_tensor<Start>)
        return map_tree(start, [&](const auto&) { return refused(*first_leaf(start).graph); });
    else return start;
}

/// As the counter of a loop: it has none.
struct uncounted {};

template <class Counter>
constexpr region counted_header(tracer& t, term length, [[maybe_unused]] Counter name, int checkpoints) {
    region header{.length = length, .checkpoints = checkpoints};
    if (!is_constant(length))
        t.g.requirements.push({.kind = requirement_kind::is_count, .a = length, .where = t.where});
    if constexpr (!std::is_same_v<Counter, uncounted>) {
        const spelling letters = to_extent(name).form;
        bool is_free = is_dim_name(letters.chars) && t.open_counter(letters) == 0;
        for (const named_dim_record& each : t.g.dims) is_free = is_free && compare(each.name.chars, letters.chars) != 0;
        header.counter = is_free ? t.counter(letters, length) : 0;
        if (header.counter == 0) t.fail(reason::bad_counter);
    }
    return header;
}

/// A count as an `int64_t`, which has been checked.
constexpr int checked_count(tracer& t, int count) {
    const int wide = t.convert(count, element_type::i64);
    const int zero = t.result(t.call(operation_of<ops::count_check>, &wide, 1), 0, element_type::i64, t.add_shape({}));
    return t.map(operation_of<ops::add>, element_type::i64, wide, zero);
}

/// `add_loop` for as many iterations as the node `count` says. It fills in what the header lacks for that.
template <class Body>
constexpr vector<int> add_counted_loop(tracer& t, region header, int count, vector<int> start, const Body& body) {
    using value = node_value<tracer>;
    header.length = unbounded;
    header.remaining = start.push(count);
    header.condition = start.push((0.0 < value{&t, count}).id);
    return add_loop(t, header, start, [&](const vector<int>& carries) {
        vector<int> next = body(carries);
        const value remaining = value{&t, carries[header.remaining]} - 1.0;
        next.push(remaining.id);
        next.push((0.0 < remaining).id);
        return next;
    });
}

/// What an arm of a `cond` returns. Nothing counts as an empty tuple.
template <class Arm>
constexpr auto run_arm(const Arm& arm) {
    if constexpr (std::is_void_v<decltype(arm())>) {
        arm();
        return std::tuple{};
    } else {
        return arm();
    }
}

template <class First, class Second>
constexpr auto check_arms() {
    if constexpr (!tree_with_literals<First> || !tree_with_literals<Second>)
        return refusal<"cond", reason::returns_no_tensors>{};
    else
        return likeness_check<"cond", reason::arms_differ, leaves_t<without_literals_t<true, Second, First>>,
                              leaves_t<without_literals_t<true, First, Second>>>{};
}

template <class... Tensors>
constexpr vector<int> zeros_for([[maybe_unused]] tracer& t, types<Tensors...>) {
    vector<int> ids;
    for (const int id : std::initializer_list<int>{
             t.constant(type_of<typename Tensors::value_type>, Tensors::shape_type::index_in(t), 0)...})
        ids.push(id);
    return ids;
}

}  // namespace weft::detail

namespace weft {

/// `body(carry)`, `Steps` times. The carry is a tensor, or a pair, a tuple, an array or a struct of tensors and
/// literals. In the body the dim `Counter` counts the iterations from 0, and serves in extents, in slices and as a
/// value.
template <auto Steps, auto Counter = detail::uncounted{}, detail::tree_with_literals Start, class Body,
          detail::tape_option Limit = detail::all_carries>
constexpr auto repeat(const Start& start, const Body& body, Limit = {},
                      detail::source_line line = detail::source_line::current()) {
    using namespace detail;
    if constexpr (passes<start_check<"repeat", Start>> && passes<steps_check<Steps>>) {
        tracer& t = enter_at(line, first_leaf(start));
        auto first = first_carry<Body>(t, start);
        using returned = decltype(body(std::move(first)));
        constexpr bool is_sound = passes<body_check_t<"repeat", decltype(first), returned>>;
        const region header = counted_header(t, t.term_of(extent_value<Steps>), Counter, checkpoints_in<Limit>);
        return last_carry(t, first, add_loop(t, header, nodes_in_tree(first), [&](const detail::vector<int>& carries) {
                              return next_nodes<is_sound>(t, first, carries, body);
                          }));
    } else {
        return refused_loop(start);
    }
}

/// The same, as many times as an integer tensor of rank 0 says. A negative count fails the call.
template <detail::tensor_like Count, detail::tree_with_literals Start, class Body,
          detail::tape_option Limit = detail::all_carries>
    requires(!detail::tape_option<Body>)
constexpr auto repeat(const Count& count, const Start& start, const Body& body, Limit = {},
                      detail::source_line line = detail::source_line::current()) {
    using namespace detail;
    tracer& t = enter_at(line, count);
    if constexpr (are_known(leaves_t<Start>{}) && passes<scalar_check<"repeat", false, bare_t<Count>>>) {
        auto first = first_carry<Body>(t, start);
        using returned = decltype(body(std::move(first)));
        constexpr bool is_sound = passes<body_check_t<"repeat", decltype(first), returned>>;
        const auto iterate = [&](const detail::vector<int>& carries) {
            return next_nodes<is_sound>(t, first, carries, body);
        };
        const int checked = checked_count(t, count.node());
        return last_carry(
            t, first,
            add_counted_loop(t, {.checkpoints = checkpoints_in<Limit>}, checked, nodes_in_tree(first), iterate));
    } else {
        return map_tree(start, [&](const auto&) { return refused(t); });
    }
}

/// `body(carry)` while `condition(carry)`, a `bool` of rank 0. The carry is as in `repeat`.
template <detail::tree_with_literals Start, class Condition, class Body,
          detail::tape_option Limit = detail::all_carries>
constexpr auto while_loop(const Start& start, const Condition& condition, const Body& body, Limit = {},
                          detail::source_line line = detail::source_line::current()) {
    using namespace detail;
    if constexpr (passes<start_check<"while_loop", Start>>) {
        tracer& t = enter_at(line, first_leaf(start));
        line = t.where;
        auto first = first_carry<Body>(t, start);
        using flag = bare_if_tensor_t<decltype(condition(tree_at(t, first, nullptr)))>;
        using returned = decltype(body(std::move(first)));
        constexpr bool is_sound = passes<body_check_t<"while_loop", decltype(first), returned>>;
        if constexpr (is_sound && passes<scalar_check<"while_loop", true, flag>>) {
            // The marks let the condition take a derivative by a carry.
            const auto with_condition = [&](detail::vector<int> ids) {
                detail::vector<int> watched;
                for (const int id : ids) watched.push(t.mark(id, node_role::watched));
                ids.push(condition(tree_at(t, first, watched.data)).node());
                return ids;
            };
            const detail::vector<int> starts = with_condition(nodes_in_tree(first));
            t.where = line;
            const region header{
                .length = unbounded, .condition = starts.size - 1, .checkpoints = checkpoints_in<Limit>};
            return last_carry(t, first, add_loop(t, header, starts, [&](const detail::vector<int>& carries) {
                                  return with_condition(next_nodes<true>(t, first, carries, body));
                              }));
        } else {
            return refused_loop(start);
        }
    } else {
        return refused_loop(start);
    }
}

/// What `if_true()` returns if `flag`, a `bool` of rank 0, holds, and else what `if_false()` returns. The other is not
/// run. A literal takes the type and the shape of what the other arm has in its place.
template <detail::tensor_like Flag, class IfTrue, class IfFalse>
constexpr auto cond(const Flag& flag, const IfTrue& if_true, const IfFalse& if_false,
                    detail::source_line line = detail::source_line::current()) {
    using namespace detail;
    using first = decltype(run_arm(if_true));
    using second = decltype(run_arm(if_false));
    tracer& t = enter_at(line, flag);
    if constexpr (!passes<scalar_check<"cond", true, bare_t<Flag>>>) {
        return refused(t);
    } else if constexpr (passes<decltype(check_arms<first, second>())>) {
        using result_type = without_literals_t<true, second, first>;
        const int holds = flag.node();
        const int fails = t.map(operation_of<ops::logical_not>, element_type::boolean, holds);
        detail::vector<int> ids = zeros_for(t, leaves_t<result_type>{});
        ids = when(t, holds, ids,
                   [&](const auto&) { return nodes_in_tree(without_literals<true, second>(t, run_arm(if_true))); });
        ids = when(t, fails, ids,
                   [&](const auto&) { return nodes_in_tree(without_literals<true, first>(t, run_arm(if_false))); });
        return last_carry(t, result_type{}, ids);
    } else {
        return refused(t);
    }
}

}  // namespace weft
