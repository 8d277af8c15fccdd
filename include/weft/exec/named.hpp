#pragma once

#include <initializer_list>
#include <tuple>
#include <type_traits>
#include <utility>
#include <weft/expr/signature.hpp>

// Arguments that go to their ports by name. They are put into the order of the ports, and the call goes on as any
// other.

namespace weft::detail {

/// `Argument` is as a forwarding reference deduces it, so this holds a temporary and refers to anything else.
template <fixed_string Name, class Argument>
struct named_argument {
    static constexpr const char* name_of_port() { return Name.chars; }

    Argument argument;
};

template <class T>
concept is_named = requires { std::remove_cvref_t<T>::name_of_port(); };

template <class T>
WEFT_INLINE decltype(auto) without_name(T&& passed) {
    if constexpr (!is_named<T>) return std::forward<T>(passed);
    else if constexpr (std::is_reference_v<decltype(passed.argument)>) return (passed.argument);
    else return std::move(passed.argument);  // NOLINT(bugprone-move-forwarding-reference): a call only looks at it
}

/// In the place of a port's position: an argument has no name, or one that no port has.
inline constexpr int unnamed = -1;
inline constexpr int misnamed_argument = -2;

template <auto F, class Argument>
constexpr int port_named_by() {
    if constexpr (is_named<Argument>) {
        using declared = graph_signature<graph_parameters<F>>;
        for (int p = 0; p < declared::count; ++p)
            if (const port_name& name = declared::names.of[p];
                name.size > 0 && compare(name.chars, std::remove_cvref_t<Argument>::name_of_port()) == 0)
                return p;
    }
    return is_named<Argument> ? misnamed_argument : unnamed;
}

template <std::size_t Count>
struct argument_order {
    std::size_t source[Count + 1]{};  ///< for each argument of the same call by position
    fault problem{};
};

constexpr fault naming_fault(reason why, const char* name) {
    fault problem = fault_in("call", why);
    problem.words << ": " << name;
    return problem;
}

/// `targets` has the port of each argument. Those without a name that no port needs come first: they are the executor
/// or the stream, and the `given`s.
template <std::size_t Count>
constexpr argument_order<Count> order_arguments(const int* targets, const port_name* ports, int size) {
    // One past the last argument for `target` that lies before `end`, or 0.
    const auto find = [&](int target, std::size_t end) {
        while (end > 0 && targets[end - 1] != target) --end;
        return end;
    };
    for (int p = 0; p < size; ++p) {
        if (ports[p].size == 0) continue;
        const std::size_t found = find(p, Count);
        if (found == 0) return {.problem = naming_fault(reason::missing_name, ports[p].chars)};
        if (find(p, found - 1) > 0) return {.problem = naming_fault(reason::name_twice, ports[p].chars)};
    }
    if (int{Count} < size) return {.problem = fault_in("call", reason::argument_count)};
    argument_order<Count> order;
    std::size_t rest = Count;
    for (std::size_t slot = Count; slot > 0; --slot) {
        const int p = size - 1 - static_cast<int>(Count - slot);
        const bool has_name = p >= 0 && ports[p].size > 0;
        order.source[slot - 1] = (has_name ? find(p, Count) : find(unnamed, rest)) - 1;
        if (!has_name) rest = order.source[slot - 1];
    }
    return order;
}

/// The arguments travel as numbers, which keeps the errors short.
template <auto F, int... Targets>
struct naming_check {
    using declared = graph_signature<graph_parameters<F>>;
    static constexpr int targets[] = {Targets..., 0};
    static constexpr auto order = order_arguments<sizeof...(Targets)>(targets, declared::names.of, declared::count);
    static constexpr fault problem = declared::problem ? fault{.why = reason::already_reported} : order.problem;
};

template <class Argument>
struct unknown_name {
    static constexpr fault problem = naming_fault(reason::unknown_name, Argument::name_of_port());
};

struct no_names {
    static constexpr fault problem{};
};

constexpr std::size_t first_misnamed(std::initializer_list<int> targets) {
    std::size_t k = 0;
    while (k < targets.size() && targets.begin()[k] != misnamed_argument) ++k;
    return k;
}

template <auto F, class... Arguments>
constexpr auto choose_naming_check() {
    constexpr std::size_t wrong = first_misnamed({port_named_by<F, Arguments>()...});
    if constexpr (!(is_named<Arguments> || ...)) return no_names{};
    else if constexpr (wrong < sizeof...(Arguments) && !graph_signature<graph_parameters<F>>::problem)
        return unknown_name<std::remove_cvref_t<std::tuple_element_t<wrong, std::tuple<Arguments...>>>>{};
    else return naming_check<F, port_named_by<F, Arguments>()...>{};
}

/// Checks the names in a call of the graph `F`.
template <auto F, class... Arguments>
using names_check = decltype(choose_naming_check<F, Arguments...>());

/// Argument `Position` of the same call without names. The `arguments` have passed `Check`.
template <class Check, std::size_t Position, class... Arguments>
WEFT_INLINE decltype(auto) by_position(std::tuple<Arguments...>& arguments) {
    return without_name(std::get<Check::order.source[Position]>(std::move(arguments)));
}

}  // namespace weft::detail

namespace weft {

/// An argument for the port of this name, which is a member of a struct of ports. Nested names have a dot between. A
/// call that names one such port names them all, in any order.
template <detail::fixed_string Name, class Argument>
WEFT_INLINE detail::named_argument<Name, Argument> named(Argument&& argument) {
    return {std::forward<Argument>(argument)};
}

}  // namespace weft
