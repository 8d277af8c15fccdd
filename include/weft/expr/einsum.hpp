#pragma once

#include <tuple>
#include <weft/expr/complex/functions.hpp>
#include <weft/expr/indexing.hpp>
#include <weft/expr/matmul.hpp>
#include <weft/expr/reductions.hpp>
#include <weft/expr/sources.hpp>
#include <weft/expr/views.hpp>
#include <weft/ops/contraction_order.hpp>
#include <weft/target/fixed.hpp>
#include <weft/target/fusion.hpp>

// Products in Einstein's notation, as the views, sums and calls of `matmul` that one would write by hand.

namespace weft::detail {

template <fixed_string Subject, class Notation, class... Typed>
struct contraction_plan {
    using element = mixed_t<decltype(leading_element<Typed...>()), Typed...>;

    static constexpr auto value = [] {
        const extent_list* const shapes[] = {&Typed::shape::value...};
        auto written = Notation::read(Typed::shape::value...);
        written.problem =
            first_fault(check_mixed_element<element, Typed>(Subject.chars)...,
                        check_domain(Subject.chars, ops::domain::numbers, type_of<part_t<element>>), written.problem);
        return ops::contraction<sizeof...(Typed)>(Subject.chars, written, shapes);
    }();
    static constexpr const fault& problem = value.written.problem;
};

/// A tensor with a letter for each axis.
template <std::uint64_t Letters, class X>
struct lettered {
    static constexpr ops::letters axes{Letters};
    X value;
};

template <std::uint64_t Letters, class X>
constexpr lettered<Letters, bare_t<X>> with_letters(const X& x) {
    return {x};
}

/// The view of `x` with the axes `To`.
template <std::uint64_t To, std::uint64_t From, class X>
constexpr auto arranged(const lettered<From, X>& x) {
    return viewed<inferred<"einsum", ops::arrange_rule<From, To>, shape_of<X>>>(x.value);
}

/// Sums along the axes in `Mask`. Integers keep their type, as in `matmul`.
template <unsigned Mask, int... Axes, class X>
constexpr auto summed_along(const X& x) {
    if constexpr (Mask != 0) return summed_along<Mask&(Mask - 1), Axes..., __builtin_ctz(Mask)>(x);
    else if constexpr (sizeof...(Axes) == 0) return x;
    else return cast<typename X::value_type>(sum<Axes...>(x, keep_dims));
}

/// Sums over all letters that are not `Kept`.
template <ops::letter_set Kept, std::uint64_t Letters, class X>
constexpr auto summed_to(const lettered<Letters, X>& x) {
    constexpr std::uint64_t rest = ops::letters{Letters}.only(Kept).word;
    return with_letters<rest>(
        arranged<rest>(with_letters<Letters>(summed_along<ops::letters{Letters}.axes_outside(Kept)>(x.value))));
}

/// Takes the diagonal wherever a letter comes again, from axis `Axis` on. Such an axis is left with extent 1.
template <std::uint64_t Letters, int Axis = 0, class X>
constexpr auto diagonals_of(const X& x) {
    constexpr ops::letters axes{Letters};
    constexpr ops::letters earlier{Letters & ((std::uint64_t{1} << 8 * Axis) - 1)};
    if constexpr (Axis == X::rank) {
        return with_letters<Letters>(x);
    } else if constexpr ((earlier.set() & ops::letters::bit(axes[Axis])) == 0) {
        return diagonals_of<Letters, Axis + 1>(x);
    } else {
        constexpr int first = __builtin_ctz(~axes.axes_outside(ops::letters::bit(axes[Axis])));
        constexpr const extent& length = shape_of<X>::get(Axis);
        const auto index = iota<X::template extent<Axis>>(x);
        const auto row = viewed<inferred<"einsum", ops::along_rule<first, X::rank>, shape_of<decltype(index)>>>(index);
        if constexpr (std::is_arithmetic_v<typename X::value_type> &&
                      (!length.is_static() || length.size > fusion_tuning{}.small_axis)) {
            return diagonals_of<Letters, Axis + 1>(take_along<Axis>(x, row));
        } else {
            // The mask folds away where the axes are unrolled.
            const auto on_diagonal = row == moveaxis<first, Axis>(row);
            return diagonals_of<Letters, Axis + 1>(summed_along<1U << Axis>(where(on_diagonal, x, 0)));
        }
    }
}

/// The shape with these letters, where one that is in `Merged` stands for all of those.
template <class Plan, std::uint64_t Letters, ops::letter_set Merged = 0>
struct lettered_shape {
    static constexpr ops::shaped result = [] {
        ops::shaped found;
        for (int a = 0; a < ops::letters{Letters}.size(); ++a) {
            const ops::letter_set own = ops::letters::bit(ops::letters{Letters}[a]);
            extent product = 1;
            for (ops::letter_set left = (own & Merged) != 0 ? Merged : own; left != 0; left &= left - 1)
                product = product * Plan::value.extents[__builtin_ctzll(left)];
            found.to.push(product);
        }
        return found;
    }();
    static constexpr const extent& get(int axis) { return result.to.at[axis]; }
};

/// Merges the axes `Group` into one, which has the last of those letters and lies in its place. That needs no copy if
/// `x` is computed, and has them in this order.
template <class Plan, std::uint64_t Group, std::uint64_t Letters, class X>
constexpr auto with_merged(const lettered<Letters, X>& x) {
    constexpr ops::letters group{Group};
    if constexpr (group.size() <= 1) {
        return x;
    } else {
        constexpr ops::letters merged = ops::letters{Letters}.only(~group.set() | ops::letters::bit(group.last()));
        using shape_type = shape_t<lettered_shape<Plan, merged.word, group.set()>>;
        return with_letters<merged.word>(reshaped_to<shape_type>(arranged<merged.expanded(group).word>(x)));
    }
}

/// The product of `a` and `b` by `matmul`, with its axes as near to the order `Wanted` as that allows. Each operand has
/// one axis as the rows or the columns, and is a batch along its others, since merging those could cost a copy.
template <class Plan, std::uint64_t Wanted, class A, class B>
constexpr auto multiplied_as_matrices(const A& a, const B& b) {
    constexpr ops::letters wanted{Wanted};
    constexpr ops::letter_set summed = A::axes.set() & ~wanted.set();
    constexpr ops::letters of_a = wanted.only(~B::axes.set());
    constexpr ops::letters of_b = wanted.only(~A::axes.set());
    if constexpr (of_a.size() > 0 && of_b.size() > 0 && wanted.only(of_a.set() | of_b.set()).last() == of_a.last()) {
        return multiplied_as_matrices<Plan, Wanted>(b, a);
    } else {
        constexpr bool is_a_larger = Plan::value.size_of(A::axes.set()) >= Plan::value.size_of(B::axes.set());
        constexpr ops::letters depth = (is_a_larger ? A::axes : B::axes).only(summed);
        // Columns that would leave vectors empty are merged, if that copy of `b` is no larger than the result.
        constexpr ops::letters last_of_b = ops::letters{} + of_b.last();
        constexpr bool merges_columns = of_b.size() > 1 &&
                                        Plan::value.size_of(last_of_b.set()) < least_unmerged_columns &&
                                        Plan::value.size_of(of_a.set()) >= Plan::value.size_of(summed);
        constexpr ops::letters columns = merges_columns ? of_b : last_of_b;
        constexpr ops::letters batch = wanted.only(~(columns.set() | ops::letters::bit(of_a.last())));
        const auto left = arranged<(batch + of_a.last() + depth.last()).word>(with_merged<Plan, depth.word>(a));
        const auto right = arranged<(batch + depth.last() + columns.last()).word>(
            with_merged<Plan, columns.word>(with_merged<Plan, depth.word>(b)));
        constexpr std::uint64_t made = (batch + of_a.last() + columns.last()).expanded(columns).word;
        return summed_to<wanted.set()>(
            with_letters<made>(reshaped_to<shape_t<lettered_shape<Plan, made>>>(matmul(left, right))));
    }
}

/// The product of `a` and `b`, summed over the letters that `Wanted` lacks.
template <class Plan, std::uint64_t Wanted, class A, class B>
constexpr auto multiplied(const A& a, const B& b) {
    constexpr ops::letters wanted{Wanted};
    constexpr int summed = A::axes.only(~wanted.set()).size();
    constexpr bool a_has_all = (B::axes.set() & ~A::axes.set()) == 0;
    constexpr bool b_has_all = (A::axes.set() & ~B::axes.set()) == 0;
    // Where no element of the larger operand is used twice, a loop that sums as it multiplies is as fast as `matmul`,
    // and needs no merged axes.
    if constexpr (summed == 0 || (a_has_all && b_has_all) || (summed > 1 && (a_has_all || b_has_all))) {
        constexpr std::uint64_t all = (summed == 0 ? wanted : a_has_all ? A::axes : B::axes).word;
        const auto left = arranged<all>(a);
        return summed_to<wanted.set()>(with_letters<all>(left * arranged<all>(b)));
    } else {
        return multiplied_as_matrices<Plan, Wanted>(a, b);
    }
}

template <class Plan, int Position, class... Xs>
constexpr auto factor_at(const std::tuple<Xs...>& given) {
    constexpr ops::factor own = Plan::value.factors[Position];
    if constexpr (own.left == none) {
        return summed_to<own.kept>(diagonals_of<Plan::value.written.of[Position].word>(std::get<Position>(given)));
    } else {
        const auto a = factor_at<Plan, own.left>(given);
        const auto b = factor_at<Plan, own.right>(given);
        constexpr bool is_last = Position == 2 * int{sizeof...(Xs)} - 2;
        constexpr ops::letters order = is_last ? Plan::value.written.result : decltype(a)::axes;
        return multiplied<Plan, order.only(own.kept).with(decltype(b)::axes, own.kept).word>(a, b);
    }
}

template <class Plan, bool Ok, class... Operands>
constexpr auto contracted(const Operands&... values) {
    tracer& t = enter(values...);
    const pinned_line pin(t);
    if constexpr (Ok) {
        const std::tuple<decltype(as_tensor<typename Plan::element>(t, values))...> given{
            as_tensor<typename Plan::element>(t, values)...};
        return arranged<Plan::value.written.result.word>(factor_at<Plan, 2 * int{sizeof...(Operands)} - 2>(given));
    } else {
        return refused(t);
    }
}

template <int Axis, class A, class B>
struct vecdot_check {
    using element = mixed_t<typename A::element, B>;
    using first = inferred<"vecdot", ops::move_axis_rule<Axis, -1>, typename A::shape>;
    using second = inferred<"vecdot", ops::move_axis_rule<Axis, -1>, typename B::shape>;

    static constexpr fault problem = [] {
        if (first::problem || second::problem) return first_fault(first::problem, second::problem);
        const bool is_same_length = first::get(A::shape::rank - 1) == second::get(B::shape::rank - 1);
        return first_fault(check_mixed_element<element, A>("vecdot"), check_mixed_element<element, B>("vecdot"),
                           check_domain("vecdot", ops::domain::numbers, type_of<part_t<element>>),
                           is_same_length ? fault{}
                                          : ops::clash("vecdot", reason::inner_extents_differ, A::shape::value, " and ",
                                                       B::shape::value),
                           ops::broadcast_together("vecdot", first::result.to, second::result.to).problem);
    }();
};

}  // namespace weft::detail

namespace weft {

/// The sum of products that NumPy's `einsum` gives for this string. Three or more operands are multiplied in the order
/// that takes the fewest multiplications, where a run-time extent counts as large.
template <detail::fixed_string Subscripts, class... Operands>
    requires detail::operands<Operands...>
constexpr auto einsum(Operands... values) {
    using namespace detail;
    using found = contraction_plan<"einsum", ops::einsum_notation<Subscripts>, typed_t<Operands>...>;
    return contracted<found, passes<found>>(values...);
}

/// Sums products over the last `First` axes of `a` and as many first axes of `b`. With further arguments, their first
/// half are the axes of `a`, and their second half those of `b`. The result has the other axes of `a`, then those of
/// `b`.
template <int First = 2, int... Others, detail::tensor_like A, detail::tensor_like B>
constexpr auto tensordot(A a, B b) {
    using namespace detail;
    using found = contraction_plan<"tensordot", ops::tensordot_notation<First, Others...>, typed_t<A>, typed_t<B>>;
    return contracted<found, passes<found>>(a, b);
}

/// The dot products of the vectors along an axis of `a`, which is conjugated, and of `b`. The other axes are broadcast.
template <int Axis = -1, detail::tensor_like A, detail::tensor_like B>
constexpr auto vecdot(A a, B b) {
    using namespace detail;
    const pinned_line pin(a);
    if constexpr (!passes<vecdot_check<Axis, typed_t<A>, typed_t<B>>>) {
        return refused(enter(a));
    } else if constexpr (Axis >= 0 && A::rank != B::rank) {
        const auto first = moveaxis<Axis, -1>(a);
        return weft::vecdot(first, moveaxis<Axis, -1>(b));
    } else {
        return cast<mixed_t<typename A::value_type, typed_t<B>>>(sum<Axis>(conj(a) * b));
    }
}

}  // namespace weft
