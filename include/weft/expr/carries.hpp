#pragma once

#include <weft/expr/trees.hpp>

// What a loop carries, as types. A literal among it becomes a tensor, whose shape follows from the body.

namespace weft::detail {

/// A literal as a tensor with the shape of `Model`, if that is one. With `TakesType` it takes its element type too.
template <bool TakesType, class Model, class Literal>
constexpr auto literal_like(tracer& t, Literal value) {
    using own = typed_t<Literal>;
    if constexpr (!tensor_like<Model>) {
        using T = element_t<type_of<typename own::element>>;
        return plain_result<T>(extents<>{}, t, node_as<T, extents<>>(t, value));
    } else {
        constexpr bool converts = TakesType && !check_element<typename Model::value_type, own>("");
        using T = std::conditional_t<converts, typename Model::value_type, element_t<type_of<typename own::element>>>;
        return plain_result<T>(shape_of<Model>{}, t, node_as<T, shape_of<Model>>(t, value));
    }
}

template <bool TakesType, class Model, class Tree>
constexpr auto without_literals(tracer& t, const Tree& whole);

template <bool TakesType, class Tree, class... Models, class... Branches>
constexpr auto branches_without_literals(tracer& t, types<Models...>, const Branches&... each) {
    if constexpr (sizeof...(Models) != sizeof...(Branches))
        return branches_without_literals<TakesType, Tree>(t, types<std::conditional_t<true, int, Branches>...>{},
                                                          each...);
    else
        return typename regrown<Tree, decltype(without_literals<TakesType, Models>(t, each))...>::type{
            without_literals<TakesType, Models>(t, each)...};
}

/// A tree of plain tensors. Each literal becomes `literal_like` what stands in its place in the tree `Model`.
template <bool TakesType, class Model, class Tree>
constexpr auto without_literals(tracer& t, const Tree& whole) {
    if constexpr (tree<Tree>) {
        return map_tree(whole, [&]<class X>(const X& x) { return tensor_at<X>(t, x.node()); });
    } else if constexpr (literal<Tree>) {
        return literal_like<TakesType, Model>(t, whole);
    } else {
        return with_branches(whole, [&](const auto&... each) {
            if constexpr (has_branches<Model>)
                return branches_without_literals<TakesType, Tree>(t, branches_t<Model>{}, each...);
            else return branches_without_literals<TakesType, Tree>(t, types<>{}, each...);
        });
    }
}

template <bool TakesType, class Model, class Tree>
using without_literals_t = decltype(without_literals<TakesType, Model>(std::declval<tracer&>(), std::declval<Tree>()));

/// Only a start with literals has to try the body. `std::is_invocable` would lengthen each error in that by five
/// frames.
template <class Start, class Next, class Carry>
concept may_widen = !tree<Start> && requires(const Next& next, const Carry& carry) { next(carry); };

/// The first carry of a loop. `Next` takes a carry, and returns the next. One literal's shape may follow from that of
/// another, so this goes on until the types settle.
template <class Next, class Model = int, int Rounds = 16, class Start>
constexpr auto first_carry(tracer& t, const Start& start) {
    using carry = without_literals_t<false, Model, Start>;
    if constexpr (Rounds == 0 || !may_widen<Start, Next, carry>) {
        return without_literals<false, Model>(t, start);
    } else {
        using next = std::invoke_result_t<const Next&, const carry&>;
        using widened = without_literals_t<false, next, Start>;
        if constexpr (std::is_same_v<widened, carry> || !are_known(leaves_t<widened>{}))
            return without_literals<false, Model>(t, start);
        else return first_carry<Next, next, Rounds - 1>(t, start);
    }
}

template <fixed_string Subject, reason Why, class Before, class After>
struct likeness_check {
    static constexpr fault problem =
        !are_known(After{}) || !are_known(Before{}) ? fault{.why = reason::already_reported}
        : std::is_same_v<Before, After>             ? fault{}
                                                    : operand_fault(Subject.chars, Why, chained(Before{}, After{}));
};

/// The check that what a body returns can be the next carry.
template <fixed_string Subject, class Carry, class Returned>
constexpr auto check_carry() {
    if constexpr (!tree_with_literals<Returned>) return refusal<Subject, reason::returns_no_tensors>{};
    else
        return likeness_check<Subject, reason::carry_differs, leaves_t<Carry>,
                              leaves_t<without_literals_t<true, Carry, Returned>>>{};
}

template <int Count>
struct checkpoint_limit {
    static_assert(Count > 0, "weft: checkpoints: a derivative needs one at least");
};

/// Without a limit.
struct all_carries {};

template <class Limit>
inline constexpr int checkpoints_in = 0;
template <int Count>
inline constexpr int checkpoints_in<checkpoint_limit<Count>> = Count;

template <class T>
concept tape_option = std::is_same_v<T, all_carries> || checkpoints_in<T> > 0;

}  // namespace weft::detail

namespace weft {

/// As the last argument of a loop: its derivative keeps at most `Count` carries, and computes the others again.
template <int Count>
inline constexpr detail::checkpoint_limit<Count> checkpoints{};

}  // namespace weft
