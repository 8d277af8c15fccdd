#pragma once

#include <type_traits>
#include <utility>
#include <weft/core/dim.hpp>
#include <weft/expr/tracer.hpp>

// Shapes as types, and the bridge to the shape rules, which work on values.

namespace weft::detail {

/// The extent of a result whose operation was refused. Whatever uses it is skipped, so that one fault is one error.
inline constexpr auto unknown = unknown_form{};

constexpr extent_list list_of(const auto&... each) {
    extent_list list;
    (list.push(each), ...);
    return list;
}

/// Extents in normal form.
template <auto... Extents>
struct extents {
    static constexpr int rank = sizeof...(Extents);
    static constexpr bool known = !(std::is_same_v<const decltype(Extents), decltype(unknown)> || ...);
    static constexpr extent_list value = list_of(extent_value<Extents>...);
    static constexpr std::uint64_t key = value.hash(0);

    static constexpr const extent& get(int axis) { return value.at[axis]; }

    static constexpr int index_in(tracer& t) {
        return t.remembered(key, [&] { return t.add_shape(t.terms_of(value)); });
    }
};

template <class Source, int... Axes>
auto extents_from(std::integer_sequence<int, Axes...>) -> extents<to_argument<Source, Axes>()...>;

constexpr fault check_extents(const char* subject, const extent_list& list) {
    if (list.rank > max_rank) {
        fault problem = fault_in(subject, reason::rank_too_high);
        problem.words << ", not " << list.rank;
        problem.figures[0] = list.rank;
        return problem;
    }
    for (int axis = 0; axis < list.rank; ++axis) {
        if (!list.at[axis].always_negative()) continue;
        fault problem = fault_in(subject, reason::negative_extent);
        problem.words << ": " << list;
        problem.figures[0] = list.at[axis].size;
        return problem;
    }
    return {};
}

constexpr bool has_sum(const extent_list& list) {
    for (int axis = 0; axis < lesser(list.rank, max_rank); ++axis)
        for (const char* at = list.at[axis].form.chars; *at != 0; ++at)
            if (*at == '+') return true;
    return false;
}

/// Whether `Rule` makes an extent that is too long, which stops its evaluation. A trial tells. It is left out where
/// there are too few terms to begin with.
template <class Rule, class... Shapes>
constexpr bool outgrows_extents() {
    if constexpr (sizeof...(Shapes) <= monomials::capacity && !(has_sum(Shapes::value) || ...)) return false;
    else return !requires { typename std::integral_constant<int, Rule::apply("", Shapes::value...).to.rank>; };
}

/// What `Rule` makes of `Shapes`: its `result`, and a `problem` to report or a `shape`.
template <fixed_string Subject, class Rule, class... Shapes>
struct inferred {
    static constexpr auto result = [] {
        decltype(Rule::apply("", Shapes::value...)) outcome{};
        if (!(Shapes::known && ...)) outcome.problem.why = reason::already_reported;
        else if (outgrows_extents<Rule, Shapes...>())
            outcome.problem = fault_in(Subject.chars, reason::extent_too_long);
        else outcome = Rule::apply(Subject.chars, Shapes::value...);
        if (!outcome.problem) outcome.problem = check_extents(Subject.chars, outcome.to);
        return outcome;
    }();
    static constexpr const fault& problem = result.problem;
    static constexpr bool ok = !result.problem;

    static constexpr const extent& get(int axis) { return result.to.at[axis]; }
};

template <class Inferred>
using shape_t = decltype(extents_from<Inferred>(std::make_integer_sequence<int, Inferred::result.to.rank>{}));

/// The view that an inferred rule describes.
template <class Inferred>
constexpr int view_in(tracer& t) {
    constexpr std::uint64_t key = Inferred::result.hash();
    return t.remembered(key, [&] { return t.view_of(Inferred::result); });
}

template <class From, class To>
struct repetition {
    static constexpr ops::mapped result = ops::repeat(From::value, To::value);
};

/// Broadcasts node `id` from one shape to another that it is known to fill.
template <class From, class To>
constexpr int repeated(tracer& t, int id) {
    if constexpr (std::is_same_v<From, To>) return id;
    else return t.look(id, view_in<repetition<From, To>>(t));
}

}  // namespace weft::detail
