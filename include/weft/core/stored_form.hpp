#pragma once

#include <cstdint>
#include <string_view>
#include <weft/core/element.hpp>
#include <weft/core/view.hpp>
#include <weft/support/diagnostic.hpp>
#include <weft/support/intern.hpp>

// What stores, files and programs all know of a named tensor: its form, and how its name is hashed and quoted.

namespace weft::detail {

/// The element type and the extents of a stored tensor.
struct stored_form {
    element_type type;
    int rank;
    std::int64_t extents[max_rank];

    /// Negative if an extent is, or if the size overflows.
    WEFT_PER_ISA std::int64_t bytes() const {
        std::int64_t size = size_of(type);
        bool empty = false;
        for (int a = 0; a < rank; ++a) {
            if (extents[a] < 0 || extents[a] > (std::int64_t{1} << 57) / size) return -1;
            size *= extents[a] > 0 ? extents[a] : 1, empty = empty || extents[a] == 0;
        }
        return empty ? 0 : size;
    }

    WEFT_PER_ISA bool operator==(const stored_form& other) const {
        for (int a = 0; a < rank && rank == other.rank; ++a)
            if (extents[a] != other.extents[a]) return false;
        return type == other.type && rank == other.rank;
    }

    /// As in `float[256, 784]`.
    WEFT_RARE friend message& operator<<(message& out, const stored_form& form) {
        out << name_of(form.type) << '[';
        for (int a = 0; a < form.rank; ++a) out << (a > 0 ? ", " : "") << form.extents[a];
        return out << ']';
    }
};

WEFT_PER_ISA constexpr std::uint64_t hash_of_name(std::string_view name) {
    std::uint64_t hash = 0;
    for (const char letter : name) hash = mix(hash, static_cast<unsigned char>(letter));
    return hash;
}

/// Starts a complaint about a tensor. A long name is cut, so that the rest has room.
WEFT_RARE inline message& about_tensor(message& out, std::string_view name) {
    out << '"';
    for (const char letter : name.substr(0, 200)) out << (static_cast<unsigned char>(letter) < ' ' ? '?' : letter);
    return out << (name.size() > 200 ? "...\"" : "\"");
}

}  // namespace weft::detail
