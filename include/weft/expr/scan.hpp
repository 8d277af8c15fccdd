#pragma once

#include <weft/expr/carries.hpp>
#include <weft/expr/loop_builder.hpp>

namespace weft::detail {

/// Takes `Axis` out of a shape, or with `Stacks` finds its place in a shape that lacks it.
template <int Axis, bool Stacks>
struct scan_rule {
    static constexpr ops::along_axis apply(const char* subject, const extent_list& from, const extent_list& length) {
        ops::along_axis result;
        const int rank = from.rank + (Stacks ? 1 : 0);
        result.axis = ops::checked_axis(subject, Axis, rank, result.problem);
        for (int a = 0, next = 0; a < rank; ++a) {
            if (a != result.axis) result.to.push(from.at[next++]);
            else if (Stacks) result.to.push(length.at[0]);
            else ++next;
        }
        if (!Stacks && !result.problem && length.rank > 0 && from.at[result.axis] != length.at[0])
            result.problem =
                ops::clash(subject, compare(subject, "vmap") == 0 ? reason::items_differ : reason::lengths_differ,
                           length, " and ", from, length.at[0], from.at[result.axis]);
        return result;
    }
};

template <fixed_string Subject, int Axis, bool Stacks, class X, class Length>
using scanned = inferred<Subject, scan_rule<Axis, Stacks>, shape_of<X>, Length>;

/// The shape of rank 1 that has the extent of the scanned axis.
template <int Axis, class First, class... Others>
constexpr auto length_among(types<First, Others...>) {
    if constexpr (scanned<"", Axis, false, First, extents<>>::ok) return extents<First::template extent<Axis>>{};
    else return extents<>{};
}

template <fixed_string Subject, int Axis, bool Stacks, class Length, class... Tensors>
constexpr fault axis_fault_among(types<Tensors...>) {
    return first_fault(scanned<Subject, Axis, Stacks, Tensors, Length>::problem...);
}

/// This is no partial specialisation, since nvcc does not match one that has a `fixed_string`.
template <fixed_string Subject, int Axis, bool Stacks, class Length, class Tensors>
struct axes_check {
    static constexpr fault problem = axis_fault_among<Subject, Axis, Stacks, Length>(Tensors{});
};

/// The first check that what a body returns fails, or else the last. Each names few types, which keeps the error short.
template <int Axis, class Length, class Carry, class Returned>
constexpr auto check_body() {
    if constexpr (!requires { requires tree<typename Returned::second_type> && tree_with_literals<Returned>; })
        return refusal<"scan", reason::body_returns_no_pair>{};
    else if constexpr (decltype(check_carry<"scan", Carry, typename Returned::first_type>())::problem.why !=
                       reason::none)
        return check_carry<"scan", Carry, typename Returned::first_type>();
    else return axes_check<"scan", Axis, true, Length, leaves_t<typename Returned::second_type>>{};
}

/// Node `id` with its axis `from` moved to the position `to`.
constexpr int move_axis(tracer& t, int id, int from, int to) {
    return t.look(id, t.add_axis_move(t.g.nodes[id].shape, from, to));
}

/// The typed side of slices and stacks. A shape has no axis of static extent 1, so a single slice is all of its tensor.
template <fixed_string Subject, int Axis, class Length>
struct slicing_along {
    static constexpr bool loops = !Length::get(0).is(1);

    template <class Inputs>
    static constexpr auto sliced(tracer& t, loop_builder& loop, const Inputs& inputs) {
        return map_tree(inputs, [&]<class X>(const X& x) {
            using rule = scanned<Subject, Axis, false, X, Length>;
            const int axis = geometry::squeezed_axis(t.terms_of(shape_of<X>::value), rule::result.axis);
            const int id = loops ? loop.slice(move_axis(t, x.node(), axis, 0)) : t.mark(x.node(), node_role::watched);
            return plain_result<typename X::value_type>(shape_t<rule>{}, t, id);
        });
    }

    /// `ids` are the stacks of `rows`, along their first axis.
    template <class Rows>
    static constexpr auto stacked(tracer& t, const Rows& rows, const int* ids) {
        return map_tree(rows, [&]<class X>(const X&) {
            using rule = scanned<Subject, Axis, true, X, Length>;
            const int axis = geometry::squeezed_axis(t.terms_of(rule::result.to), rule::result.axis);
            const int id = *ids++;
            return plain_result<typename X::value_type>(shape_t<rule>{}, t, loops ? move_axis(t, id, 0, axis) : id);
        });
    }
};

/// The part of a scan's body that gives the next carry.
template <class Body, class Slices>
struct carry_of_body {
    template <class Carry>
    auto operator()(const Carry& carry) const
        -> decltype(std::declval<const Body&>()(carry, std::declval<const Slices&>()).first);
};

template <class Carry>
constexpr auto refused_scan(tracer& t, const Carry& start) {
    return std::pair{map_tree(start, [&](const auto&) { return refused(t); }), refused(t)};
}

struct backwards_tag {};

}  // namespace weft::detail

namespace weft {

/// As an argument of `scan`: it goes from the last slice to the first. Outputs lie at their inputs' indices.
inline constexpr detail::backwards_tag backwards{};

/// Runs `body(h, x)` for each slice `x` of `inputs` along an axis. It returns `std::pair{next h, y}`, and may capture
/// values. The result is the pair of the last `h` and of the `y`s, stacked along that axis.
///
/// Each of `start`, `inputs` and `y` is a tensor, or a pair, a tuple, an array or a struct of them. `start` may hold
/// literals. The options are `backwards` and `checkpoints<c>`.
template <int Axis, detail::tree_with_literals Start, detail::tree Inputs, class Body,
          class First = detail::all_carries, detail::tape_option Second = detail::all_carries>
    requires detail::has_tensor<Inputs> && (detail::tape_option<First> || std::is_same_v<First, detail::backwards_tag>)
constexpr auto scan(const Start& start, const Inputs& inputs, const Body& body, First = {}, Second = {},
                    detail::source_line line = detail::source_line::current()) {
    using namespace detail;
    using length = decltype(length_among<Axis>(leaves_t<Inputs>{}));
    tracer& t = enter_at(line, first_leaf(inputs));
    if constexpr (!are_known(leaves_t<Start>{})) {
        return refused_scan(t, start);
    } else if constexpr (passes<axes_check<"scan", Axis, false, length, leaves_t<Inputs>>>) {
        using along = slicing_along<"scan", Axis, length>;
        line = t.where;
        loop_builder loop(t, {.length = t.term_of(length::get(0)),
                              .descends = std::is_same_v<First, backwards_tag>,
                              .checkpoints = greater_of(checkpoints_in<First>, checkpoints_in<Second>)});
        using next_carry = carry_of_body<Body, decltype(along::sliced(t, loop, inputs))>;
        const auto carry = map_tree(first_carry<next_carry>(t, start), [&]<class X>(const X& x) {
            return tensor_at<X>(t, along::loops ? loop.carry(x.node()) : t.mark(x.node(), node_role::watched));
        });
        using carry_type = std::remove_const_t<decltype(carry)>;
        const auto slices = along::sliced(t, loop, inputs);
        loop.number_iterations();
        auto returned = body(carry, slices);
        if constexpr (passes<decltype(check_body<Axis, length, carry_type, decltype(returned)>())>) {
            int carries = 0;
            detail::vector<int> ids = nodes_in_tree(without_literals<true, carry_type>(t, returned.first));
            carries = ids.size;
            append_nodes(ids, returned.second);
            if (along::loops) ids = consecutive(loop.finish(ids), ids.size);
            {  // nvcc may not destroy `ids` if a further variable follows it in its own block
                const pinned_line pin(handle{.graph = &t, .id = 0, .where = line});
                return std::pair{tree_at(t, carry, ids.data), along::stacked(t, returned.second, ids.data + carries)};
            }
        } else {
            return refused_scan(t, start);
        }
    } else {
        return refused_scan(t, start);
    }
}

}  // namespace weft
