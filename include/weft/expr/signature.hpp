#pragma once

#include <array>
#include <string_view>
#include <type_traits>
#include <utility>
#include <weft/expr/params.hpp>
#include <weft/expr/type_lists.hpp>

// The parameters of a graph are ports, or structs of them. All that follows the trace sees one flat list of ports, in
// which a struct's members have names.

/// Makes the struct that it stands in a struct of ports, which can be a parameter of a graph. It lists all members, in
/// their order. Each is a port, another such struct, or a `std::array` of either.
#define WEFT_NAMES(...) \
    static constexpr const char* weft_names() { return #__VA_ARGS__; } \
    constexpr auto weft_members() const { return ::weft::detail::list_members(__VA_ARGS__); } \
    static_assert(true)

namespace weft::detail {

/// Name number `index` of a list with commas between, or nothing if there are fewer.
constexpr std::string_view name_at(std::string_view names, int index) {
    std::size_t first = 0;
    for (; first < names.size() && (index > 0 || names[first] == ' '); ++first) index -= names[first] == ',' ? 1 : 0;
    std::size_t end = first;
    while (end < names.size() && names[end] != ',') ++end;
    while (end > first && names[end - 1] == ' ') --end;
    return names.substr(first, end - first);
}

template <class T>
concept port_struct = requires { T::weft_names(); };

/// The position of a port, or of the first in a struct or an array.
template <class T>
constexpr int first_port_in(const T& part) {
    if constexpr (port_struct<T>) return part.weft_members().first_port;
    else if constexpr (port_like<T>) return part.id;
    else if constexpr (std::is_same_v<T, params>) return params_access::position_of(part);
    else if constexpr (requires { part.front(); }) return first_port_in(part.front());
    else return none;
}

template <class... Members>
struct member_list {
    using type = types<Members...>;
    int first_port;
    bool is_in_order;
};

template <class... Members>
constexpr member_list<Members...> list_members(const Members&... members) {
    const int firsts[] = {first_port_in(members)...};
    bool is_in_order = true;
    for (std::size_t k = 1; k < sizeof...(Members); ++k) is_in_order = is_in_order && firsts[k - 1] < firsts[k];
    return {.first_port = firsts[0], .is_in_order = is_in_order};
}

/// The members of a struct of ports, or the elements of an array in one. Anything else has none.
template <class T>
struct parts_of : std::type_identity<types<>> {};

template <port_struct T>
struct parts_of<T> : std::type_identity<typename decltype(std::declval<const T&>().weft_members())::type> {};

template <class T, std::size_t>
struct element_at : std::type_identity<T> {};

template <class T, std::size_t... Ks>
auto repeated(std::index_sequence<Ks...>) -> types<typename element_at<T, Ks>::type...>;

template <class T, std::size_t Size>
struct parts_of<std::array<T, Size>> : std::type_identity<decltype(repeated<T>(std::make_index_sequence<Size>{}))> {};

template <class T>
using parts_t = typename parts_of<T>::type;

template <class T>
concept has_parts = !std::is_same_v<parts_t<T>, types<>>;

/// The list, with its ports in the place of each struct or array.
template <class... Parts>
constexpr auto flattened(types<Parts...> all) {
    if constexpr (!(has_parts<Parts> || ...)) return all;
    else if constexpr (sizeof...(Parts) == 1) return flattened(parts_t<Parts>{}...);
    else return chained(flattened(types<Parts>{})...);
}

template <class... Ts>
constexpr int length_of(types<Ts...>) {
    return sizeof...(Ts);
}

/// The ports that come before part `index`.
template <class... Parts>
constexpr int ports_before(types<Parts...>, std::size_t index) {
    const int counts[] = {length_of(decltype(flattened(types<Parts>{})){})..., 0};
    int total = 0;
    for (std::size_t k = 0; k < index; ++k) total += counts[k];
    return total;
}

/// As in `left.velocity.0`. It is empty for a port that is a parameter itself.
using port_name = text<96>;

/// Whether two names differ only between `.` and `_`. Other languages have `_` for both.
constexpr bool are_alike(const port_name& a, const port_name& b) {
    bool alike = a.size == b.size;
    for (int i = 0; alike && i < a.size; ++i)
        alike = (a.chars[i] == '.' ? '_' : a.chars[i]) == (b.chars[i] == '.' ? '_' : b.chars[i]);
    return alike;
}

template <class T>
constexpr fault misnamed() {
    fault problem = fault_in("graph", reason::names_incomplete);
    problem.words << ": " << type_name<T>.chars;
    return problem;
}

/// Writes the names of the ports in a `T` that is called `path`, and advances `next` past them.
template <class T, class... Parts>
constexpr void write_names(types<Parts...>, port_name*& next, const port_name& path, fault& problem) {
    if constexpr (sizeof...(Parts) == 0) {
        *next++ = path;
        if (port_like<T> || std::is_same_v<T, params> || problem) return;
        problem = fault_in("graph", path.size > 0 ? reason::member_not_a_port : reason::not_a_port);
        if (path.size > 0) problem.words << ": " << path.chars;
    } else {
        if (!port_struct<T> && path.size == 0) problem = fault_in("graph", reason::not_a_port);
        if (!requires { T{std::declval<Parts>()...}; }) problem = misnamed<T>();
        int index = 0;
        const auto next_path = [&] {
            port_name longer = path;
            if (path.size > 0) longer << '.';
            if constexpr (port_struct<T>)
                for (const char letter : name_at(T::weft_names(), index++)) longer << letter;
            else longer << index++;
            return longer;
        };
        WEFT_FOR_EACH(write_names<Parts>(parts_t<Parts>{}, next, next_path(), problem));
    }
}

template <std::size_t Count>
struct port_names {
    port_name of[Count + 1]{};
    fault problem{};
};

template <class Parameters>
struct graph_signature;

template <class... Parameters>
struct graph_signature<types<Parameters...>> {
    using ports = decltype(flattened(types<Parameters...>{}));
    static constexpr int count = length_of(ports{});

    static constexpr auto names = [] {
        port_names<std::size_t{count}> found;
        [[maybe_unused]] port_name* next = found.of;
        WEFT_FOR_EACH(write_names<Parameters>(parts_t<Parameters>{}, next, {}, found.problem));
        for (int p = 0; p < count && !found.problem; ++p)
            for (int earlier = 0; found.of[p].size > 0 && earlier < p && !found.problem; ++earlier)
                if (are_alike(found.of[p], found.of[earlier])) {
                    found.problem = fault_in("graph", reason::names_repeat);
                    found.problem.words << ": " << found.of[p].chars;
                }
        return found;
    }();
    static constexpr fault problem = names.problem;
};

/// A parameter of the graph, whose ports start at `first`.
template <class T>
constexpr T open_ports(tracer& t, int first) {
    if constexpr (!has_parts<T>) {
        return T(t, first);
    } else {
        return [&]<class... Parts, std::size_t... Ks>(types<Parts...> parts, std::index_sequence<Ks...>) {
            T whole{open_ports<Parts>(t, first + ports_before(parts, Ks))...};
            if constexpr (port_struct<T>)
                if (!whole.weft_members().is_in_order) t.g.fail(misnamed<T>());
            return whole;
        }(parts_t<T>{}, positions_in(parts_t<T>{}));
    }
}

template <class Result, class... Parameters>
auto parameters_of(Result (*)(Parameters...)) -> types<std::remove_cvref_t<Parameters>...>;

/// Anything that is not a function, or a lambda that converts to one, has this bad parameter.
auto parameters_of(...) -> types<int>;

template <class Function>
constexpr auto list_parameters(Function f) {
    if constexpr (requires { +f; }) return decltype(parameters_of(+f)){};
    else return types<int>{};
}

/// The types of the parameters of the graph `F`.
template <auto F>
using graph_parameters = decltype(list_parameters(F));

/// The types of its ports.
template <auto F>
using graph_ports = typename graph_signature<graph_parameters<F>>::ports;

}  // namespace weft::detail
