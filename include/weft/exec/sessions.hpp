#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/type.hpp>
#include <tuple>
#include <type_traits>
#include <utility>
#include <weft/exec/argument.hpp>

// What a call knows of ports that reach other processes, without including MPI.

namespace weft::detail::inline WEFT_ISA {

/// Stands for the argument of a port that reaches other processes, during one call. `open(port)` gives the integer that
/// the port holds. `agree` is called even if the call is refused, so that the others hear of it, and `outcome` once it
/// has run.
template <class T>
concept is_session = std::remove_cvref_t<T>::is_session;

template <class Port>
concept needs_session = requires { typename Port::session; };

template <class Ports>
inline constexpr bool has_sessions = false;
template <class... Ports>
inline constexpr bool has_sessions<boost::hana::basic_tuple<boost::hana::basic_type<Ports>...>> =
    (needs_session<Ports> || ...);

/// The argument for port `Position`, or a session on it if the port needs one.
template <int Position, class... Ports, class Argument>
WEFT_INLINE decltype(auto) adapted(boost::hana::basic_tuple<boost::hana::basic_type<Ports>...>, Argument&& passed) {
    constexpr auto index =
        static_cast<std::size_t>(Position < 0 || Position >= int{sizeof...(Ports)} ? 0 : Position + 1);
    using port_type = std::tuple_element_t<index, std::tuple<int, Ports...>>;
    if constexpr (!needs_session<port_type>) return std::forward<Argument>(passed);
    else if constexpr (std::is_constructible_v<typename port_type::session, Argument&>)
        return typename port_type::session(passed);
    else return no_session{};
}

}  // namespace weft::detail::inline WEFT_ISA
