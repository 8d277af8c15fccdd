#pragma once

#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <weft/core/dim.hpp>
#include <weft/expr/signature.hpp>
#include <weft/interop/device_side.hpp>

// The parameters of a graph's `run` in C. Each has a `type`, a `role` in the manifest, and makes a C++ `argument`.

namespace weft::detail::c {

/// What the generator of the header and the module knows of a parameter.
struct role {
    const char* passed_as;
    element_type type;
    int rank = 0;
    layout order = any_stride;
    port_kind kind = port_kind::in;
};

}  // namespace weft::detail::c

namespace weft::detail::c::inline WEFT_ISA {

template <class Dim>
struct dim_parameter {
    using type = std::int64_t;
    static constexpr c::role role{.passed_as = "dim", .type = element_type::i64};
    static given_extent<Dim> argument(type value) { return {value}; }
};

template <class Port>
struct foreign_parameter {
    using port = Port;
    using type = typename Port::foreign_type;
    static_assert(type_of<type> != element_type::invalid, "weft: export: a foreign_type is one of the element types");
    static constexpr c::role role{.passed_as = "value", .type = type_of<type>};
    static auto argument(type value) { return Port::from_foreign(value); }
};

template <side Where>
struct store_parameter {
    using type = store*;
    static constexpr c::role role{.passed_as = "store", .type = element_type::u8};

    static auto& argument(type passed) {
        if constexpr (Where == side::host) return passed->tensors;
        else return *static_cast<deferred<device_weights, store_parameter>*>(passed->on_device.get());
    }
};

template <class T, port_kind Kind>
struct scalar_parameter {
    static constexpr bool by_value = Kind == port_kind::in;
    using type = std::conditional_t<by_value, T, T*>;
    static constexpr c::role role{.passed_as = by_value ? "value" : "pointer", .type = type_of<T>, .kind = Kind};

    static auto argument(type passed) {
        if constexpr (by_value) return passed;
        else return std::span<T>(passed, 1);
    }
};

/// It is passed as a C `bool` is. Taking it as a byte keeps the compiler from assuming that it is 0 or 1.
template <>
struct scalar_parameter<bool, port_kind::in> {
    using type = unsigned char;
    static constexpr c::role role{.passed_as = "value", .type = element_type::boolean};
    static bool argument(type passed) { return passed != 0; }
};

template <class T, port_kind Kind, int Rank, layout Order>
struct array_parameter {
    using element = std::conditional_t<Kind == port_kind::in, const T, T>;
    static constexpr auto rank = static_cast<std::size_t>(Rank);
    using type = array<element, rank>;
    static constexpr c::role role{.passed_as = "array", .type = type_of<T>, .rank = Rank, .order = Order, .kind = Kind};

    static view<element, rank> argument(const type& passed) {
        return [&]<std::size_t... Axes>(std::index_sequence<Axes...>) {
            return view<element, rank>(passed.data, {passed.extents[Axes]...}, {passed.strides[Axes]...});
        }(std::make_index_sequence<rank>{});
    }
};

template <class Port, side Where>
constexpr auto parameter_for() {
    using element = typename Port::value_type;
    constexpr int rank = Port::shape_type::value.rank;
    if constexpr (requires { typename Port::foreign_type; }) return foreign_parameter<Port>{};
    else if constexpr (Port::kind == port_kind::params) return store_parameter<Where>{};
    else if constexpr (rank == 0) return scalar_parameter<element, Port::kind>{};
    else return array_parameter<element, Port::kind, rank, Port::order>{};
}

template <std::size_t Index, class T>
struct c_member {
    T value;
};

/// A struct of ports. In C it has a member for each port, without the nesting.
template <class Positions, class... Members>
struct struct_parameter;

template <std::size_t... Positions, class... Members>
struct struct_parameter<std::index_sequence<Positions...>, Members...> {
    /// These bases lie as the members of C's struct do, and it is passed as that is.
    struct type : c_member<Positions, typename Members::type>... {};
    using members = types<Members...>;

    static auto values(const type& passed) {
        return std::make_tuple(static_cast<const c_member<Positions, typename Members::type>&>(passed).value...);
    }
};

/// Any other parameter is its own one member.
template <class Member>
struct plain_parameter {
    using type = typename Member::type;
    using members = types<Member>;

    static auto values(const type& passed) { return std::make_tuple(passed); }
};

/// For a parameter of a graph, which has these `Ports`.
template <class Parameter, side Where, class... Ports>
constexpr auto whole_parameter_for(types<Ports...>) {
    if constexpr (port_struct<Parameter>)
        return struct_parameter<std::index_sequence_for<Ports...>, decltype(parameter_for<Ports, Where>())...>{};
    else return plain_parameter<decltype(parameter_for<Parameter, Where>())>{};
}

constexpr int count_names(std::string_view names) {
    int count = 1;
    for (const char letter : names) count += letter == ',' ? 1 : 0;
    return count;
}

}  // namespace weft::detail::c::inline WEFT_ISA
