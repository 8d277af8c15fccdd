#pragma once

#include <weft/expr/loop_builder.hpp>
#include <weft/expr/trees.hpp>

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
                ops::clash(subject, reason::lengths_differ, length, " and ", from, length.at[0], from.at[result.axis]);
        return result;
    }
};

template <int Axis, bool Stacks, class X, class Length>
using scanned = inferred<"scan", scan_rule<Axis, Stacks>, shape_of<X>, Length>;

/// The shape of rank 1 that has the extent of the scanned axis.
template <int Axis, class First, class... Others>
constexpr auto length_among(types<First, Others...>) {
    if constexpr (scanned<Axis, false, First, extents<>>::ok) return extents<First::template extent<Axis>>{};
    else return extents<>{};
}

template <int Axis, bool Stacks, class Length, class... Tensors>
constexpr fault check_axes(types<Tensors...>) {
    return first_fault(scanned<Axis, Stacks, Tensors, Length>::problem...);
}

template <int Axis, bool IsCarryKnown, class Inputs>
struct scan_check {
    using length = decltype(length_among<Axis>(Inputs{}));

    static constexpr fault problem =
        IsCarryKnown ? check_axes<Axis, false, length>(Inputs{}) : fault{.why = reason::already_reported};
};

template <class Before, class After>
struct carry_check {
    static constexpr fault problem = !are_known(After{}) ? fault{.why = reason::already_reported}
                                     : std::is_same_v<Before, After>
                                         ? fault{}
                                         : operand_fault("scan", reason::carry_differs, chained(Before{}, After{}));
};

template <int Axis, class Length, class Outputs>
struct stack_check {
    static constexpr fault problem = check_axes<Axis, true, Length>(Outputs{});
};

/// The first check that what a body returns fails, or else the last. Each names few types, which keeps the error short.
template <int Axis, class Length, class Carry, class Returned>
constexpr auto check_body() {
    if constexpr (!tree<Returned> || !requires { typename Returned::second_type; })
        return refusal<"scan", reason::body_returns_no_pair>{};
    else if constexpr (!std::is_same_v<Carry, leaves_t<typename Returned::first_type>>)
        return carry_check<Carry, leaves_t<typename Returned::first_type>>{};
    else return stack_check<Axis, Length, leaves_t<typename Returned::second_type>>{};
}

/// Node `id` with its axis `from` moved to the position `to`.
constexpr int move_axis(tracer& t, int id, int from, int to) {
    return t.look(id, t.add_axis_move(t.g.nodes[id].shape, from, to));
}

/// Numbers the iterations of a scan for as long as it lives, so that random numbers differ between them.
class iteration_counter {
public:
    constexpr iteration_counter(tracer& t, loop_builder& loop, term length) : t_(t), outer_(t.iteration) {
        if (length == 1) return;
        t.iteration = loop.slice(t.iota(t.add_shape(vector_shape(length))));
        if (outer_ == none) return;
        const int before = t.map(operation_of<ops::multiply>, element_type::i64, outer_, t.scalar(length));
        t.iteration = t.map(operation_of<ops::add>, element_type::i64, before, t.iteration);
    }
    constexpr ~iteration_counter() { t_.iteration = outer_; }
    iteration_counter(const iteration_counter&) = delete;
    iteration_counter& operator=(const iteration_counter&) = delete;

private:
    tracer& t_;
    int outer_;
};

/// The typed side of a scan. A shape has no axis of static extent 1, so a single iteration needs no loop.
template <int Axis, class Length>
class scanner {
public:
    constexpr explicit scanner(tracer& t)
        : t_(t),
          line_(t.where),
          length_(t.term_of(Length::get(0))),
          loop_(t, length_, false),
          requirements_(t.g.requirements.size) {}

    template <class Carry>
    constexpr auto carried(const Carry& start) {
        return map_tree(start, [&]<class X>(const X& x) {
            return tensor_at<X>(t_, loops ? loop_.carry(x.node()) : t_.mark(x.node(), node_role::watched));
        });
    }

    template <class Inputs>
    constexpr auto sliced(const Inputs& inputs) {
        return map_tree(inputs, [&]<class X>(const X& x) {
            using rule = scanned<Axis, false, X, Length>;
            const int axis = geometry::squeezed_axis(t_.terms_of(shape_of<X>::value), rule::result.axis);
            const int id =
                loops ? loop_.slice(move_axis(t_, x.node(), axis, 0)) : t_.mark(x.node(), node_role::watched);
            return plain_result<typename X::value_type>(shape_t<rule>{}, t_, id);
        });
    }

    constexpr iteration_counter count_iterations() { return {t_, loop_, length_}; }

    template <class Carry, class Returned>
    constexpr auto finish(const Carry& carry, const Returned& returned) {
        t_.where = line_;
        if (t_.extension) t_.extension->end_loop(t_, requirements_, length_);
        vector<int> outputs;
        append_nodes(outputs, returned);
        const int first = loops ? loop_.finish(outputs) : none;
        int position = 0;
        const auto next = [&] { return loops ? first + position++ : outputs[position++]; };
        const auto stack = [&]<class X>(const X&) {
            using rule = scanned<Axis, true, X, Length>;
            const int axis = geometry::squeezed_axis(t_.terms_of(rule::result.to), rule::result.axis);
            return plain_result<typename X::value_type>(shape_t<rule>{}, t_,
                                                        loops ? move_axis(t_, next(), 0, axis) : next());
        };
        const pinned_line pin(handle{.graph = &t_, .id = 0, .where = line_});
        return std::pair{map_tree(carry, [&]<class X>(const X&) { return tensor_at<X>(t_, next()); }),
                         map_tree(returned.second, stack)};
    }

private:
    static constexpr bool loops = !Length::get(0).is(1);

    tracer& t_;
    source_line line_;
    term length_;
    loop_builder loop_;
    int requirements_;  ///< those before the body's
};

template <class Carry>
constexpr auto refused_scan(tracer& t, const Carry& start) {
    return std::pair{map_tree(start, [&](const auto&) { return refused(t); }), refused(t)};
}

}  // namespace weft::detail

namespace weft {

/// Runs `body(h, x)` for each slice `x` of `inputs` along an axis. It returns `std::pair{next h, y}`, and may capture
/// values. The result is the pair of the last `h` and of the `y`s, stacked along that axis.
///
/// Each of `start`, `inputs` and `y` is a tensor or a tuple of tensors.
template <int Axis, detail::tree Carry, detail::tree Inputs, class Body>
    requires(!std::is_same_v<detail::leaves_t<Inputs>, detail::types<>>)
constexpr auto scan(const Carry& start, const Inputs& inputs, const Body& body,
                    detail::source_line line = detail::source_line::current()) {
    using namespace detail;
    using check = scan_check<Axis, are_known(leaves_t<Carry>{}), leaves_t<Inputs>>;
    using length = typename check::length;
    tracer& t = enter_at(line, first_leaf(inputs));
    if constexpr (passes<check>) {
        scanner<Axis, length> loop(t);
        const auto carry = loop.carried(start);
        const auto slices = loop.sliced(inputs);
        const iteration_counter counter = loop.count_iterations();
        auto returned = body(carry, slices);
        using body_check = decltype(check_body<Axis, length, leaves_t<Carry>, decltype(returned)>());
        if constexpr (passes<body_check>) return loop.finish(carry, returned);
        else return refused_scan(t, start);
    } else {
        return refused_scan(t, start);
    }
}

}  // namespace weft
