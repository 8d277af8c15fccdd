#pragma once

#include <weft/interop/parameters.hpp>

// A line of text in the object file describes each export. tools/cmake/export/generate.cmake finds it there, so nothing
// has to run on the machine that builds.

namespace weft::detail::c {

class manifest {
public:
    constexpr manifest(const char* what, std::string_view name) {
        line_ << "\nweft-export " << what << ' ';
        add_name(name);
        // The generator has no list of types of its own.
        for (const element_facts& each : all_elements.by_type)
            if (each.type != element_type::invalid)
                line_ << " type:" << each.names.c << ':' << each.names.fortran << ':' << each.names.bits_in_c;
    }

    constexpr void add_flag(const char* flag) { line_ << " flag:" << flag; }

    constexpr void add_dim(std::string_view name) {
        line_ << " dim:";
        add_name(name);
    }

    constexpr void add_parameter(std::string_view name, const role& it) {
        const char* const order = it.order == row_major   ? "row_major"
                                  : it.order == col_major ? "col_major"
                                                          : "any_stride";
        line_ << " parameter:";
        add_name(name);
        line_ << ':' << it.passed_as << ':' << name_of(it.type) << ':' << it.rank << ':' << order << ':'
              << name_of(it.kind);
    }

    /// Makes the last parameter member `number`, from 1, of the `count` in a struct of ports.
    constexpr void add_membership(std::string_view whole, int number, int count) {
        line_ << ':';
        add_name(whole);
        line_ << ':' << number << ':' << count;
    }

    constexpr auto finished() { return line_ << " end\n"; }

private:
    /// The dots of a nested name become `_`, and whatever else could mean something to CMake, C or Fortran a `?`.
    constexpr void add_name(std::string_view name) {
        for (const char it : name.empty() ? "?" : name) {
            const bool plain = (it >= 'a' && it <= 'z') || (it >= 'A' && it <= 'Z') || is_digit(it) || it == '_';
            line_ << (plain ? it : it == '.' ? '_' : '?');
        }
    }

    text<16384> line_;
};

/// The manifest of `Export`, without the room to spare.
template <class Export>
constexpr auto manifest_of() {
    constexpr auto line = Export::describe().finished();
    static_assert(!line.full(), "weft: export: the names are too long");
    return fixed_string<line.size + 1>(line.chars, line.size);
}

}  // namespace weft::detail::c
