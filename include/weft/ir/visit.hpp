#pragma once

#include <concepts>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <weft/ir/kinds.hpp>

// The plain visitor, which only dispatches.

namespace weft::ir {

/// Thrown at run time for a node that a visitor has no handler for.
class unsupported_node : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace weft::ir

namespace weft::detail {

[[noreturn]] inline void throw_unsupported(const ir::node& n) {
    std::string words = "weft: ";
    if (n.line() > 0) words += file_name(handles::record(n).where.file) + (':' + std::to_string(n.line())) + ": ";
    (words += "the visitor has no handler for ") += n.name();
#if defined(__cpp_exceptions)
    throw ir::unsupported_node(words);
#else
    std::abort();
#endif
}

/// What the visitor returns for the first kind that it takes.
template <class Visitor, class... Extra, class First, class... Others>
constexpr auto result_of_visit(kind_list<First, Others...>) {
    if constexpr (std::is_invocable_v<Visitor, First, Extra...>) {
        return std::type_identity<std::invoke_result_t<Visitor, First, Extra...>>{};
    } else {
        static_assert(sizeof...(Others) > 0, "weft: the visitor takes no kind of node with these arguments");
        if constexpr (sizeof...(Others) > 0) return result_of_visit<Visitor, Extra...>(kind_list<Others...>{});
    }
}

}  // namespace weft::detail

namespace weft::ir::inline WEFT_ISA {

/// The default handler: an error that names the node. It is a compile error in a constant evaluation.
template <std::derived_from<node> Node>
[[noreturn]] constexpr void unsupported(const Node& n) {
    using signal = void (*)();
    const signal stop = detail::with_kind<signal>(n, []<class Kind>(Kind kind) -> signal {
        if constexpr (std::is_same_v<Kind, map> || std::is_same_v<Kind, call> || std::is_same_v<Kind, result>)
            return detail::handles::record(kind).op->unhandled;
        else return &detail::the_visitor_has_no_handler_for<Kind>;
    });
    // g++ rejects a constexpr function that throws unconditionally, before it ever gets to `stop`.
    for (;; stop())
        if (!std::is_constant_evaluated()) detail::throw_unsupported(n);
}

/// Joins lambdas into one visitor.
template <class... Handlers>
struct cases : Handlers... {
    using Handlers::operator()...;
};

template <class... Handlers>
cases(Handlers...) -> cases<Handlers...>;

/// Calls `visitor(kind, extra...)` with `n` as the type of its kind, and remembers nothing. A handler for `ir::node`
/// takes the kinds that have none of their own. Without one, those are `unsupported`. What a handler returns is
/// converted to `Result`.
template <class Result, class Visitor, class... Extra>
constexpr Result visit_as(const node& n, Visitor&& visitor, Extra&&... extra) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): this reports a kind that the visitor lacks
    static_assert(sizeof(detail::result_of_visit<Visitor&, Extra...>(detail::families)) > 0);
    return detail::with_kind<Result>(n, [&]<class Kind>(Kind kind) -> Result {
        if constexpr (std::is_invocable_v<Visitor&, Kind, Extra...>)
            return visitor(kind, std::forward<Extra>(extra)...);
        else unsupported(kind);
    });
}

/// The same, for handlers that all return one type.
template <class Visitor, class... Extra>
constexpr decltype(auto) visit(const node& n, Visitor&& visitor, Extra&&... extra) {
    using returned = typename decltype(detail::result_of_visit<Visitor&, Extra...>(detail::families))::type;
    return visit_as<returned>(n, visitor, std::forward<Extra>(extra)...);
}

}  // namespace weft::ir::inline WEFT_ISA
