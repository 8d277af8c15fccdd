#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/concat.hpp>
#include <boost/hana/type.hpp>
#include <utility>

namespace weft::detail {

/// A list of types. It is a Hana tuple, spelled so that a template can deduce its members.
template <class... Ts>
using types = boost::hana::basic_tuple<boost::hana::basic_type<Ts>...>;

template <class... Ts>
constexpr std::index_sequence_for<Ts...> positions_in(types<Ts...>) {
    return {};
}

/// The members of all the lists, in order.
template <class First = types<>, class... Others>
constexpr auto chained(First first = {}, Others... others) {
    if constexpr (sizeof...(Others) == 0) return first;
    else return boost::hana::concat(first, chained(others...));
}

}  // namespace weft::detail
