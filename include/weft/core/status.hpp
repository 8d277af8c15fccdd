#pragma once

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <utility>
#include <weft/support/config.hpp>

namespace weft {

/// The outcome of a call. Success allocates nothing.
class [[nodiscard]] status {
public:
    WEFT_INLINE status() = default;
    WEFT_INLINE explicit status(std::string failure) : message_(std::move(failure)) {}

    WEFT_INLINE bool ok() const noexcept { return message_.empty(); }
    WEFT_INLINE explicit operator bool() const noexcept { return ok(); }

    /// What went wrong, or nothing after a success.
    WEFT_INLINE const std::string& message() const noexcept { return message_; }

private:
    std::string message_;
};

/// Thrown by a call that was refused, or that met an index outside its axis.
class call_error : public std::runtime_error {
public:
    WEFT_INLINE explicit call_error(const std::string& message) : std::runtime_error(message) {}
};

}  // namespace weft

namespace weft::detail {

/// Without exceptions, a failure that nobody asked to hear of ends the process.
WEFT_INLINE void throw_if_failed(const status& outcome) {
    if (outcome.ok()) return;
#if defined(__cpp_exceptions)
    throw call_error(outcome.message());
#else
    std::abort();
#endif
}

}  // namespace weft::detail
