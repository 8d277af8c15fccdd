#pragma once

#include <iterator>
#include <span>
#include <type_traits>
#include <weft/backend/frame.hpp>
#include <weft/core/view.hpp>

// What a caller may pass for a port, and the record that it becomes.

namespace weft::detail {

/// A view as the caller wrote it, or a contiguous range, which has rank 0 and its size as its first extent.
struct argument {
    address origin;
    std::int64_t rank;
    std::int64_t extents[max_rank];
    std::int64_t strides[max_rank];
};

template <class T>
inline constexpr bool is_view = false;

template <class T, std::size_t Rank>
inline constexpr bool is_view<view<T, Rank>> = true;

template <class Range>
concept contiguous = requires(Range& range) {
    { range.begin() } -> std::contiguous_iterator;
    range.data();
    range.size();
};

/// The elements of `Argument`, with their constness, or void if it has none.
template <class Argument>
constexpr auto elements_of() {
    using plain = std::remove_reference_t<Argument>;
    if constexpr (is_view<std::remove_const_t<plain>>) return std::remove_pointer<decltype(plain::data)>{};
    else if constexpr (contiguous<plain>) return std::remove_pointer<decltype(std::declval<plain&>().data())>{};
    else if constexpr (std::is_arithmetic_v<std::remove_all_extents_t<plain>>) return std::remove_all_extents<plain>{};
    else return std::type_identity<void>{};
}

template <class Argument>
using elements_t = typename decltype(elements_of<Argument>())::type;

/// Why an `Argument`, as a forwarding reference deduces it, cannot bind to port `position`.
template <class Argument>
constexpr fault check_argument(const port& target, int position) {
    using plain = std::remove_cvref_t<Argument>;
    using element = elements_t<Argument>;
    constexpr element_type type = type_of<std::remove_const_t<element>>;
    constexpr bool outlives_call = std::is_lvalue_reference_v<Argument> || is_view<plain> || std::ranges::enable_borrowed_range<plain>;
    int rank = target.declared.rank;
    if constexpr (is_view<plain>) rank = static_cast<int>(std::extent_v<decltype(plain::extents)>);
    const bool writable = !std::is_const_v<element> && (outlives_call || target.kind == port_kind::scratch);
    const reason why = std::is_void_v<element> || (std::is_arithmetic_v<plain> && rank > 0) ? reason::argument_kind
                       : type != target.type                                                ? reason::argument_type
                       : rank != target.declared.rank                                       ? reason::argument_rank
                       : target.kind != port_kind::in && !writable                          ? reason::argument_not_writable
                                                                                            : reason::none;
    if (why == reason::none) return {};
    fault problem = fault_in("call", why);
    problem.words << ": port " << position;
    if (why == reason::argument_type) problem.words << " takes " << name_of(target.type) << ", not " << name_of(type);
    if (why == reason::argument_rank) problem.words << " has rank " << target.declared.rank << ", not " << rank;
    return problem;
}

template <const schedule& Plan, class... Arguments>
struct arguments_check {
    static constexpr fault problem = [] {
        fault first;
        if (Plan.ports.size != static_cast<int>(sizeof...(Arguments))) {
            first = fault_in("call", reason::argument_count);
            first.words << ": " << static_cast<int>(sizeof...(Arguments)) << " and " << Plan.ports.size;
        }
        [[maybe_unused]] int position = 0;
        ((first = first ? first : check_argument<Arguments>(Plan.ports[position], position), ++position), ...);
        return first;
    }();
};

template <class T>
WEFT_INLINE void note(T& field, T value, bool& changed) {
    changed |= field != value;
    field = value;
}

template <class Array, std::size_t... Axes>
WEFT_INLINE auto view_of_array(Array& array, std::index_sequence<Axes...>) {
    return view<std::remove_all_extents_t<Array>, sizeof...(Axes)>(pointer_to<std::remove_all_extents_t<Array>>(address_of(array)), {std::extent_v<Array, Axes>...});
}

/// Writes `source` into `to`, and sets `changed` if that held anything else. A nested array of the port's `Rank` keeps
/// its shape.
template <int Rank, class Source>
WEFT_INLINE void record(argument& to, const Source& source, bool& changed) {
    if constexpr (is_view<Source>) {
        note(to.origin, address_of(source.data), changed);
        note<std::int64_t>(to.rank, Rank, changed);
        for (int a = 0; a < Rank; ++a) note(to.extents[a], source.extents[a], changed), note(to.strides[a], source.strides[a], changed);
    } else if constexpr (Rank > 1 && std::rank_v<Source> == Rank) {
        record<Rank>(to, view_of_array(source, std::make_index_sequence<std::rank_v<Source>>{}), changed);
    } else if constexpr (contiguous<const Source>) {
        note(to.origin, address_of(source.data()), changed);
        note<std::int64_t>(to.rank, 0, changed);
        note(to.extents[0], static_cast<std::int64_t>(source.size()), changed);
    } else {
        constexpr std::size_t element_size = sizeof(std::remove_all_extents_t<Source>);
        note(to.origin, address_of(&source), changed);
        note<std::int64_t>(to.rank, 0, changed);
        note<std::int64_t>(to.extents[0], sizeof(Source) / element_size, changed);
    }
}

}  // namespace weft::detail
