#pragma once

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>
#include <weft/core/status.hpp>
#include <weft/core/store_access.hpp>

namespace weft {

/// Thrown by a load or a save that failed.
class file_error : public std::runtime_error {
public:
    WEFT_INLINE explicit file_error(const std::string& message) : std::runtime_error(message) {}
};

}  // namespace weft

namespace weft::detail::io::inline WEFT_ISA {

/// Text from a file, made short and safe to print.
inline std::string in_quotes(std::string_view words) {
    message out;
    return about_tensor(out, words).chars;
}

inline std::string spelled(const stored_form& form) {
    message out;
    return (out << form).chars;
}

/// Adds to a failure which function met it, and in which file.
inline status reported(const char* function, const std::string& file, const status& outcome) {
    return outcome ? status() : status(std::string("weft: ") + function + ": " + file + ": " + outcome.message());
}

/// Without exceptions, a failure that nobody asked to hear of ends the process.
inline void insist_on(const status& outcome) {
    if (outcome.ok()) return;
#if defined(__cpp_exceptions)
    throw file_error(outcome.message());
#else
    std::abort();
#endif
}

}  // namespace weft::detail::io::inline WEFT_ISA
