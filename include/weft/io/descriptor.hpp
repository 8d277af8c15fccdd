#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <system_error>
#include <utility>
#include <weft/io/failure.hpp>

namespace weft::detail::io::inline WEFT_ISA {

/// Some systems refuse to read or write 2 GiB at once.
inline constexpr std::size_t longest_transfer = std::size_t{1} << 30;

/// Owns an open file, or is negative.
struct descriptor {
    int number = -1;

    descriptor() = default;
    descriptor(const descriptor&) = delete;
    descriptor& operator=(const descriptor&) = delete;
    ~descriptor() { close(); }

    bool close() { return number < 0 || ::close(std::exchange(number, -1)) == 0 || errno == EINTR; }
};

/// Repeats a system call that a signal has interrupted.
template <class Call>
auto uninterrupted(Call call) {
    auto result = call();
    while (result < 0 && errno == EINTR) result = call();
    return result;
}

inline status system_failure(const char* what, int code = errno) {
    return status(std::string(what) + ": " + std::generic_category().message(code));
}

/// The system would take the part before a null character for the whole path.
inline status check_path(const std::filesystem::path& path) {
    return path.native().find('\0') == std::string::npos ? status() : status("the path has a null character");
}

inline status check_regular(const struct stat& facts) {
    if (S_ISREG(facts.st_mode)) return {};
    return status(S_ISDIR(facts.st_mode) ? "it is a folder" : "it is not a regular file");
}

}  // namespace weft::detail::io::inline WEFT_ISA
