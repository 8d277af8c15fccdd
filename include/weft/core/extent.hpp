#pragma once

#include <cstdint>
#include <weft/core/polynomial.hpp>
#include <weft/core/view.hpp>
#include <weft/support/diagnostic.hpp>
#include <weft/support/intern.hpp>

namespace weft::detail {

/// Not constexpr: reaching it stops the compilation with its name.
inline void an_extent_is_limited_to_126_characters() {}

/// An extent as a value, in normal form. Shape rules compute with these.
struct extent {
    std::int64_t size = 0;  ///< if static
    spelling form{};        ///< empty if static

    constexpr extent() = default;
    constexpr extent(std::int64_t value) : size(value) {}
    constexpr explicit extent(const polynomial& p) {
        if (p.terms.size == 0) size = p.constant;
        else form = spell(p);
        if (form.full()) an_extent_is_limited_to_126_characters();
    }

    constexpr bool is_static() const { return form.size == 0; }
    constexpr bool is(std::int64_t value) const { return form.size == 0 && size == value; }
    constexpr polynomial expanded() const {
        if (!is_static()) return read_polynomial(form.chars);
        polynomial number;  // g++ 12 can lose track of a braced list here
        number.constant = size;
        return number;
    }

    /// Whether it is below zero whatever the dims are.
    constexpr bool always_negative() const {
        const polynomial p = expanded();
        for (const monomial& term : p.terms)
            if (term.coefficient > 0) return false;
        return p.constant < 0;
    }

    /// Whether it falls as every dim grows, as `-n` and `1 - n` do.
    constexpr bool counts_down() const {
        const polynomial p = expanded();
        for (const monomial& term : p.terms)
            if (term.coefficient > 0) return false;
        return p.terms.size > 0;
    }

    constexpr std::uint64_t hash(std::uint64_t seed) const {
        for (int i = 0; i < form.size; ++i) seed = mix(seed, form.chars[i]);
        return mix(mix(seed, size), form.size);
    }

    friend constexpr bool operator==(const extent& a, const extent& b) {
        return a.size == b.size && compare(a.form.chars, b.form.chars) == 0;
    }
    friend constexpr extent operator+(const extent& a, const extent& b) {
        if (a.is_static() && b.is_static()) return a.size + b.size;
        return extent(polynomial_algebra::add(a.expanded(), b.expanded()));
    }
    friend constexpr extent operator*(const extent& a, const extent& b) {
        if (a.is_static() && b.is_static()) return a.size * b.size;
        return extent(polynomial_algebra::multiply(a.expanded(), b.expanded()));
    }
    friend constexpr extent operator-(const extent& a, const extent& b) { return a + b * extent(-1); }
    friend constexpr extent operator/(const extent& a, std::int64_t positive) {
        return extent(polynomial_algebra::divide(a.expanded(), positive));
    }

    /// Prints as a person writes it: `n - 2`.
    friend constexpr message& operator<<(message& out, const extent& e) {
        if (e.is_static()) return out << e.size;
        for (const char* at = e.form.chars; *at != 0; ++at) {
            if (*at == ')' && at[1] == '(') {
                out << ',';
            } else if (*at == '(' && at != e.form.chars && at[-1] == ')') {
                out << ' ';
            } else if (*at != '+') {
                out << *at;
            } else if (at[1] != '-') {
                out << " + ";
            } else {
                out << " - ";
                at += at[2] == '1' && at[3] == '*' ? 3 : 1;
            }
        }
        return out;
    }
};

/// The extents of a tensor, as a value.
struct extent_list {
    int rank = 0;  ///< may exceed `max_rank`, which is then reported
    extent at[max_rank + 1]{};

    constexpr void push(const extent& e) { at[lesser(rank++, max_rank)] = e; }

    constexpr extent elements() const {
        extent product = 1;
        for (int axis = 0; axis < rank; ++axis) product = product * at[axis];
        return product;
    }

    constexpr std::uint64_t hash(std::uint64_t seed) const {
        for (int axis = 0; axis < lesser(rank, max_rank); ++axis) seed = at[axis].hash(seed);
        return mix(seed, rank);
    }

    friend constexpr bool operator==(const extent_list& a, const extent_list& b) {
        bool same = a.rank == b.rank;
        for (int axis = 0; same && axis < a.rank; ++axis) same = a.at[axis] == b.at[axis];
        return same;
    }

    friend constexpr message& operator<<(message& out, const extent_list& list) {
        out << '[';
        for (int axis = 0; axis < lesser(list.rank, max_rank + 1); ++axis)
            out << (axis > 0 ? ", " : "") << list.at[axis];
        return out << ']';
    }
};

}  // namespace weft::detail
