#pragma once

#include <doctest/doctest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <span>
#include <sstream>
#include <string>
#include <vector>
#include <weft/core/status.hpp>

// For tests that make files, which they keep in strings.

namespace harness {

/// A new folder, which is removed with all that it holds.
struct scratch_folder {
    std::filesystem::path path;

    scratch_folder() {
        std::string name = std::filesystem::temp_directory_path() / "weft-XXXXXX";
        if (::mkdtemp(name.data()) == nullptr) std::abort();
        path = name;
    }
    scratch_folder(const scratch_folder&) = delete;
    scratch_folder& operator=(const scratch_folder&) = delete;
    ~scratch_folder() { std::filesystem::remove_all(path); }

    std::filesystem::path operator/(const std::string& name) const { return path / name; }
    auto entries() const { return std::distance(std::filesystem::directory_iterator(path), {}); }
};

inline void write_file(const std::filesystem::path& path, const std::string& contents) {
    std::ofstream(path, std::ios::binary) << contents;
}

inline std::string read_file(const std::filesystem::path& path) {
    std::ostringstream contents;
    contents << std::ifstream(path, std::ios::binary).rdbuf();
    return contents.str();
}

inline std::span<const std::byte> bytes_of(const std::string& contents) { return std::as_bytes(std::span(contents)); }

template <class T>
std::string packed(std::initializer_list<T> elements) {
    return {reinterpret_cast<const char*>(elements.begin()), elements.size() * sizeof(T)};
}

template <class Range>
auto listed(const Range& elements) {
    return std::vector(elements.begin(), elements.end());
}

inline void check_refused(const weft::status& outcome, const std::string& words) {
    CHECK_MESSAGE(outcome.message().find(words) != std::string::npos, "wanted `", words, "` in: ", outcome.message());
}

/// Calls `reader` with each prefix of a file, which it must refuse, and with the file changed in one byte.
template <class Reader>
void damage(const std::string& file, Reader reader) {
    CHECK(reader(bytes_of(file)));
    for (std::size_t at = 0; at < file.size(); ++at) {
        CHECK_FALSE(reader(listed(bytes_of(file).first(at))));
        for (const char letter : std::string("\0\xff\"'{}[](),:-09", 15)) {
            std::vector<std::byte> changed = listed(bytes_of(file));
            changed[at] = static_cast<std::byte>(letter);
            reader(changed);
        }
    }
}

}  // namespace harness
