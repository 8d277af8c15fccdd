#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <weft/core/element.hpp>
#include <weft/core/view.hpp>
#include <weft/support/diagnostic.hpp>
#include <weft/support/intern.hpp>

// What stores, files and programs all know of a named tensor: its form, and how its name is hashed and quoted.

namespace weft {
template <class T>
class npy_array;
}  // namespace weft

namespace weft::detail {

/// The element type and the extents of a stored tensor.
struct stored_form {
    element_type type{};
    int rank = 0;
    std::int64_t extents[max_rank]{};

    /// Negative if an extent is, or if the size overflows.
    WEFT_PER_ISA std::int64_t bytes() const {
        std::int64_t size = size_of(type);
        bool empty = false;
        for (int a = 0; a < rank; ++a) {
            if (extents[a] < 0 || extents[a] > (std::int64_t{1} << 57) / size) return -1;
            size *= extents[a] > 0 ? extents[a] : 1;
            empty = empty || extents[a] == 0;
        }
        return empty ? 0 : size;
    }

    /// The same extents with another type.
    WEFT_INLINE stored_form as(element_type other) const {
        stored_form form = *this;
        form.type = other;
        return form;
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

/// What `load_options::narrow_to_float` makes of a type.
WEFT_INLINE element_type narrow_type_of(element_type type) {
    return type == element_type::f64 ? element_type::f32 : type == element_type::c128 ? element_type::c64 : type;
}

/// Ends a complaint about a type that the option would have let through.
inline constexpr const char* narrowing_advice = ": to round it, load it with {.narrow_to_float = true}";

template <class Range>
inline constexpr bool is_npy_array = false;

template <class T>
inline constexpr bool is_npy_array<npy_array<T>> = true;

template <class T>
WEFT_INLINE stored_form form_of_array(const npy_array<T>& array) {
    stored_form form{.type = type_of<T>, .rank = 0, .extents = {}};
    for (const std::int64_t extent : array.extents()) form.extents[form.rank++] = extent;
    return form;
}

/// Copies a caller's elements into a store, where a bool is always 0 or 1.
WEFT_PER_ISA inline void copy_elements(std::byte* to, const void* from, const stored_form& form) {
    const std::int64_t size = form.bytes();
    if (size > 0) __builtin_memmove(to, from, static_cast<std::size_t>(size));
    if (form.type == element_type::boolean)
        for (std::int64_t i = 0; i < size; ++i) to[i] = to[i] != std::byte{0} ? std::byte{1} : std::byte{0};
}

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
