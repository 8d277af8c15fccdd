#pragma once

#include <utility>
#include <weft/core/type_list.hpp>
#include <weft/expr/pointwise_call.hpp>
#include <weft/ops/node_value.hpp>
#include <weft/ops/packet.hpp>

// What makes one declaration, as in expr/functions.hpp, a function of the language. All that it defines are templates,
// so a program pays for a function only if it calls it. A file of declarations names itself in `WEFT_FUNCTION_FILE`.

// Defines `function` of one operand as `ops::Op`: on tensors, on the packets of a user's body, and in derivatives.
#define WEFT_SPELLINGS_1(function, Op) \
    namespace weft { \
    WEFT_ON_TENSOR(function, Op) \
    template <detail::packet_for<detail::ops::Op> X> \
    WEFT_BODY X function(X x) { \
        return X::template of<detail::ops::Op>(x); \
    } \
    namespace detail { \
    template <class Builder> \
    constexpr node_value<Builder> function(node_value<Builder> x) { \
        return x.template apply<ops::Op>(); \
    } \
    } \
    }

// The same for two operands.
#define WEFT_SPELLINGS_2(function, Op) \
    namespace weft { \
    WEFT_ON_TENSORS(function, Op, a, b) \
    template <class A, class B> \
        requires detail::packet_for<detail::packet_among<A, B>, detail::ops::Op> \
    WEFT_BODY detail::packet_among<A, B> function(A a, B b) { \
        return detail::packet_among<A, B>::template of<detail::ops::Op>(a, b); \
    } \
    namespace detail { \
    template <class Builder, class B> \
    constexpr node_value<Builder> function(node_value<Builder> a, B b) { \
        return a.template apply<ops::Op>(b); \
    } \
    } \
    }

// Opens the declaration `ops::function_op`, whose members follow in braces. It also defines `weft::function`, and
// enters the declaration in `ops::functions` under its file and line. `Code` is for the few that a pass recognises.
// clang-format off
#define WEFT_RECOGNISED_FUNCTION(function, Arity, Takes, Code) \
    namespace weft::detail::ops { \
    struct function##_op; \
    template <> \
    struct entry_on_line<function_file::WEFT_FUNCTION_FILE, __LINE__> : pointwise<opcode::Code, domain::Takes, Arity> { \
        using type = function##_op; \
        static constexpr const char* name = #function; \
        static_assert(__LINE__ < function_file_lines); \
    }; \
    } \
    WEFT_SPELLINGS_##Arity(function, function##_op) \
    struct weft::detail::ops::function##_op : entry_on_line<function_file::WEFT_FUNCTION_FILE, __LINE__>
// clang-format on

#define WEFT_FUNCTION(name, Arity, Takes) WEFT_RECOGNISED_FUNCTION(name, Arity, Takes, function)

namespace weft::detail::ops {

/// The files in expr/ that declare functions, and the most lines that one has.
enum class function_file : unsigned char { functions, geometry, representation, special_functions };
inline constexpr int function_file_lines = 300;

/// The base of the function that is declared on this line. Other lines have no `type`.
template <function_file File, int Line>
struct entry_on_line {};

template <function_file File, int Line>
concept has_entry = requires { typename entry_on_line<File, Line>::type; };

template <function_file File, int... Lines>
inline constexpr bool has_entry_on[sizeof...(Lines)] = {has_entry<File, Lines>...};

/// The first line from `line` on that has an entry, or `none`.
template <function_file File, int... Lines>
constexpr int next_entry(std::integer_sequence<int, Lines...>, int line) {
    while (line < int{sizeof...(Lines)} && !has_entry_on<File, Lines...>[line]) ++line;
    return line < int{sizeof...(Lines)} ? line : none;
}

/// `Found`, and the functions that a file declares from line `First` up to `End`.
template <function_file File, int End, int First = 0, class... Found>
constexpr auto entries_of() {
    constexpr int line = next_entry<File>(std::make_integer_sequence<int, End>{}, First);
    if constexpr (line == none) return types<Found...>{};
    else return entries_of<File, End, line + 1, Found..., typename entry_on_line<File, line>::type>();
}

}  // namespace weft::detail::ops
