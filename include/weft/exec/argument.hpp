#pragma once

#include <span>
#include <type_traits>
#include <weft/backend/frame.hpp>
#include <weft/core/store_access.hpp>
#include <weft/core/view.hpp>
#include <weft/exec/foreign.hpp>
#include <weft/exec/givens.hpp>
#include <weft/exec/items.hpp>

// What a caller may pass for a port.

namespace weft::detail {

/// A view as the caller wrote it, or a contiguous range, which has rank 0 and its size as its first extent.
struct argument {
    address origin;
    std::int64_t extents[max_rank];
    std::int64_t strides[max_rank];
    std::int64_t rank;
    claims claimed{};
};

template <class T>
inline constexpr bool is_view = false;

template <class T, std::size_t Rank>
inline constexpr bool is_view<view<T, Rank>> = true;

/// The elements of `Argument`, with their constness, or void if it has none.
template <class Argument>
constexpr auto elements_of() {
    using plain = std::remove_reference_t<Argument>;
    if constexpr (is_view<std::remove_const_t<plain>>) return std::remove_pointer<decltype(plain::data)>{};
    else if constexpr (mdspan_like<plain>) return std::type_identity<typename plain::element_type>{};
    else if constexpr (eigen_array<plain> || kokkos_view<plain>) return std::type_identity<range_item_t<plain>>{};
    else if constexpr (contiguous<plain>) return std::type_identity<typename item_form<range_item_t<plain>>::element>{};
    else if constexpr (number<plain>) return std::type_identity<plain>{};
    else return std::type_identity<void>{};
}

template <class Argument>
using elements_t = typename decltype(elements_of<Argument>())::type;

/// Stands for an argument that cannot start the session of its port.
struct no_session {};

/// What the checks need to know of an argument's type. It travels as a number, which keeps their errors short.
struct argument_traits {
    enum class kind : unsigned char {
        other,
        no_session,
        unevaluated,  ///< an expression of Eigen's
        unstrided,    ///< an mdspan or a Kokkos view that no view can stand for
        claimed,      ///< its type and its rank are known only at run time
        value,
        range,
        nested,  ///< a range of arrays, which also serves as a range on a port of rank 0 or 1
        vector,  ///< a view of rank 2 that also serves as one of rank 1
        view,
        store,
        given,
        unknown_given
    } is;
    element_type type;
    unsigned char rank;  ///< of a view or a nested array
    enum class tenure : unsigned char { constant, temporary, lasting } elements;

    /// Whether it tells the extent of a dim, and is for no port.
    constexpr bool gives_dim() const { return is == kind::given || is == kind::unknown_given; }
};

/// `Argument` is as a forwarding reference deduces it.
template <const schedule& Plan, class Argument>
constexpr int traits_of() {
    using plain = std::remove_cvref_t<Argument>;
    using element = elements_t<Argument>;
    using kind = argument_traits::kind;
    using tenure = argument_traits::tenure;
    constexpr bool lasts = std::is_lvalue_reference_v<Argument> || is_view<plain> ||
                           std::ranges::enable_borrowed_range<plain> || eigen_borrower<plain> || mdspan_like<plain> ||
                           kokkos_view<plain>;
    argument_traits traits{.is = std::is_void_v<element> ? kind::other
                                 : number<plain>         ? kind::value
                                                         : kind::range,
                           .type = type_of<std::remove_const_t<element>>,
                           .rank = 0,
                           .elements = std::is_const_v<element> ? tenure::constant
                                       : lasts                  ? tenure::lasting
                                                                : tenure::temporary};
    if constexpr (contiguous<plain>) {
        traits.is = rank_of_range<plain> > 1 ? kind::nested : kind::range;
        traits.rank = rank_of_range<plain>;
    }
    if constexpr (is_view<plain>) {
        traits.is = kind::view;
        traits.rank = std::extent_v<decltype(plain::extents)>;
    }
    if constexpr (eigen_array<plain>) {
        traits.is = plain::IsVectorAtCompileTime ? kind::vector : kind::view;
        traits.rank = 2;
    } else if constexpr (eigen_expression<plain>) {
        traits.is = kind::unevaluated;
    }
    if constexpr (mdspan_like<plain>) {
        traits.is = strided_mdspan<plain> ? kind::view : kind::unstrided;
        traits.rank = plain::rank();
    }
    if constexpr (kokkos_view<plain>) {
        traits.is = strided_kokkos_view<plain> ? kind::view : kind::unstrided;
        traits.rank = int{plain::rank};
    }
    if constexpr (dlpack_tensor<plain>) traits.is = kind::claimed;
    if constexpr (std::is_same_v<plain, no_session>) traits.is = kind::no_session;
    if constexpr (std::is_same_v<plain, weights>) {
        traits.is = kind::store;
        if (std::is_const_v<std::remove_reference_t<Argument>>) traits.elements = tenure::constant;
    }
    if constexpr (is_given<plain>)
        traits.is = dim_index<Plan, typename plain::dim> == none ? kind::unknown_given : kind::given;
    return __builtin_bit_cast(int, traits);
}

/// The ports that are no weights.
WEFT_PER_ISA constexpr int count_parameters(const graph& g) {
    int count = 0;
    while (count < g.ports.size && g.ports.data[count].store == none) ++count;
    return count;
}

constexpr bool is_written(const graph& g, int position) {
    for (const port& each : g.ports)
        if (each.store == position && each.kind == port_kind::var) return true;
    return g.ports[position].kind != port_kind::in && g.ports[position].kind != port_kind::params;
}

constexpr fault check_argument(argument_traits passed, const graph& g, int position) {
    const port& target = g.ports[position];
    using kind = argument_traits::kind;
    using tenure = argument_traits::tenure;
    const int rank = target.declared.rank;
    const bool is_writable = passed.elements == tenure::lasting ||
                             (passed.elements == tenure::temporary && target.kind == port_kind::scratch);
    reason why = reason::none;
    if (target.kind == port_kind::params) why = passed.is == kind::store ? why : reason::argument_not_a_store;
    else if (passed.is == kind::claimed) return {};
    else if (passed.is == kind::no_session) why = reason::argument_not_a_communicator;
    else if (passed.is == kind::unevaluated) why = reason::argument_unevaluated;
    else if (passed.is == kind::unstrided) why = reason::argument_unstrided;
    else if (passed.is == kind::other || passed.is == kind::store || passed.gives_dim() ||
             (passed.is == kind::value && rank > 0))
        why = reason::argument_kind;
    else if (passed.type != target.type) why = reason::argument_type;
    else if (passed.rank != rank && (passed.is == kind::view || (passed.is == kind::vector && rank != 1) ||
                                     (passed.is == kind::nested && rank > 1)))
        why = reason::argument_rank;
    if (why == reason::none && is_written(g, position) && !is_writable) why = reason::argument_not_writable;
    if (why == reason::none) return {};
    fault problem = fault_in("call", why);
    spell_port(problem.words << ": ", g, position);
    if (why == reason::argument_type)
        problem.words << " takes " << name_of(target.type) << ", not " << name_of(passed.type);
    if (why == reason::argument_rank) problem.words << " has rank " << rank << ", not " << int{passed.rank};
    return problem;
}

constexpr fault check_arguments(const graph& g, const int* codes, int count) {
    for (; count > 0 && __builtin_bit_cast(argument_traits, *codes).gives_dim(); --count)
        if (__builtin_bit_cast(argument_traits, *codes++).is == argument_traits::kind::unknown_given)
            return fault_in("call", reason::unknown_dim);
    fault problem;
    if (count != count_parameters(g)) {
        problem = fault_in("call", reason::argument_count);
        problem.words << ": " << count << " and " << count_parameters(g);
    }
    for (int p = 0; p < count && !problem; ++p)
        problem = check_argument(__builtin_bit_cast(argument_traits, codes[p]), g, p);
    return problem;
}

template <const schedule& Plan, int... Traits>
struct call_check {
    static constexpr int codes[] = {Traits..., 0};
    static constexpr fault problem = check_arguments(Plan, codes, sizeof...(Traits));
};

}  // namespace weft::detail
