#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/support/config.hpp>

namespace weft::detail {

/// A string of exactly N - 1 characters that can be a template argument.
template <unsigned N>
struct fixed_string {
    char chars[N]{};

    constexpr fixed_string(const char (&literal)[N]) : fixed_string(literal, int{N} - 1) {}
    constexpr fixed_string(const char* source, int length) {
        for (int i = 0; i < length; ++i) chars[i] = source[i];
        chars[length] = 0;  // clang prints the array as a string only if its end has been assigned
    }
};

/// Orders two strings as `strcmp` does.
constexpr int compare(const char* a, const char* b) {
    for (; *a != 0 && *a == *b; ++a) ++b;
    return *a - *b;
}

/// A string under construction. What does not fit is dropped, and `full()` tells.
template <int Capacity>
struct text {
    char chars[static_cast<unsigned>(Capacity)]{};
    int size = 0;

    constexpr bool full() const { return size == Capacity - 1; }

    WEFT_RARE constexpr text& operator<<(char c) {
        if (size < Capacity - 1) chars[size++] = c;
        return *this;
    }
    WEFT_RARE constexpr text& operator<<(const char* more) {
        while (*more != 0 && size < Capacity - 1) chars[size++] = *more++;
        return *this;
    }
    WEFT_RARE constexpr text& operator<<(int number) { return *this << std::int64_t{number}; }
    WEFT_RARE constexpr text& operator<<(std::int64_t number) {
        if (number < 0) *this << '-';
        std::int64_t unit = 1;
        while (number / unit >= 10 || number / unit <= -10) unit *= 10;
        for (; unit > 0; unit /= 10) {
            const std::int64_t digit = number / unit % 10;
            *this << static_cast<char>('0' + (digit < 0 ? -digit : digit));
        }
        return *this;
    }
};

/// The name of a type without its scopes, cut from the compiler's name for this function.
template <class T>
constexpr text<96> find_type_name() {
    text<96> name;
    const char* at = __PRETTY_FUNCTION__;
    while (*at != 0 && !(at[0] == 'T' && at[1] == ' ' && at[2] == '=')) ++at;
    int depth = 0;
    for (at += *at != 0 ? 4 : 0; *at != 0 && at[1] != 0 && *at != ';'; ++at) {
        depth += *at == '<' ? 1 : *at == '>' ? -1 : 0;
        if (*at == ':' && depth == 0) name = {};
        else name << *at;
    }
    return name;
}

template <class T>
inline constexpr text<96> type_name = find_type_name<T>();

template <class T>
inline constexpr text<96> copied_name = [] {
    text<96> name;
    for (const char letter : T::name) name << letter;
    return name;
}();

/// What an operation or a back end is called: its member `name`, or else its type.
template <class T>
constexpr const char* declared_name() {
    if constexpr (requires { static_cast<const char*>(T::name); }) return T::name;
    else if constexpr (requires { T::name.size(); }) return copied_name<T>.chars;
    else return type_name<T>.chars;
}

/// A place in the user's source. Line 0 means that it is not known.
struct source_line {
    const char* file;
    int line;
    int caller = 0;  ///< if it is positive, a later line that has passed an operand to the helper on this one

    /// As a default argument, the caller's place.
    static constexpr source_line current(const char* in_file = __builtin_FILE(), int at_line = __builtin_LINE()) {
        return {.file = in_file, .line = at_line};
    }
};

/// The last component of a path.
WEFT_PER_ISA constexpr const char* file_name(const char* path) {
    const char* name = path;
    for (; *path != 0; ++path) name = *path == '/' ? path + 1 : name;
    return name;
}

}  // namespace weft::detail
