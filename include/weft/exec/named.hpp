#pragma once

#include <tuple>
#include <type_traits>
#include <utility>
#include <weft/core/status.hpp>
#include <weft/expr/signature.hpp>

// Arguments that go to their ports by name. They are put into the order of the ports, and the call goes on as any other.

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
constexpr const char* name_of_argument() {
    if constexpr (is_named<T>) return std::remove_cvref_t<T>::name_of_port();
    else return nullptr;
}

template <class T>
WEFT_INLINE decltype(auto) without_name(T&& passed) {
    if constexpr (!is_named<T>) return std::forward<T>(passed);
    else if constexpr (std::is_reference_v<decltype(passed.argument)>) return (passed.argument);
    else return std::move(passed.argument);  // NOLINT(bugprone-move-forwarding-reference): a call only looks at it
}

template <std::size_t Count>
struct argument_order {
    std::size_t source[Count]{};  ///< for each argument of the call by position
    fault problem{};
};

/// `passed` has a name or null for each argument. Those without a name that no port needs come first: they are the
/// executor or the stream, and the `given`s.
template <std::size_t Count>
constexpr argument_order<Count> order_arguments(const char* const (&passed)[Count], const port_name* ports, int size) {
    const auto refused = [](reason why, const char* name) {
        argument_order<Count> failed{.problem = fault_in("call", why)};
        if (*name != 0) failed.problem.words << ": " << name;
        return failed;
    };
    const auto last_with = [&](const char* name, std::size_t end) {
        while (end > 0 && (*name == 0 ? passed[end - 1] != nullptr
                                      : passed[end - 1] == nullptr || compare(passed[end - 1], name) != 0))
            --end;
        return end;
    };
    for (std::size_t k = 0; k < Count; ++k) {
        if (passed[k] == nullptr) continue;
        bool is_known = false;
        for (int p = 0; p < size; ++p) is_known = is_known || (ports[p].size > 0 && compare(ports[p].chars, passed[k]) == 0);
        if (!is_known) return refused(reason::unknown_name, passed[k]);
        if (last_with(passed[k], k) > 0) return refused(reason::name_twice, passed[k]);
    }
    for (int p = 0; p < size; ++p)
        if (ports[p].size > 0 && last_with(ports[p].chars, Count) == 0) return refused(reason::missing_name, ports[p].chars);
    argument_order<Count> order;
    std::size_t unnamed = Count + 1;
    for (std::size_t slot = Count; slot > 0; --slot) {
        const int p = size - 1 - static_cast<int>(Count - slot);
        const bool has_name = p >= 0 && ports[p].size > 0;
        if (!has_name) unnamed = last_with("", unnamed - 1);
        if (unnamed == 0 || int{Count} < size) return refused(reason::argument_count, "");
        order.source[slot - 1] = (has_name ? last_with(ports[p].chars, Count) : unnamed) - 1;
    }
    return order;
}

template <class Signature, class... Arguments>
struct naming_check {
    static constexpr const char* passed[] = {name_of_argument<Arguments>()...};
    static constexpr auto order = order_arguments(passed, Signature::names.of, Signature::count);
    static constexpr fault problem = Signature::problem ? fault{.why = reason::already_reported} : order.problem;
};

/// Calls `run` with the arguments of the graph `F` in the order of its ports, and without their names.
template <auto F, class Run, std::size_t... Positions, class... Arguments>
WEFT_INLINE auto call_by_position(const Run& run, std::index_sequence<Positions...>, Arguments&&... arguments) {
    using check = naming_check<graph_signature<graph_parameters<F>>, Arguments...>;
    if constexpr (passes<check>) {
        auto all = std::forward_as_tuple(std::forward<Arguments>(arguments)...);
        return run(without_name(std::get<check::order.source[Positions]>(std::move(all)))...);
    } else {
        return status();
    }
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
