#pragma once

#include <cstdint>
#include <weft/core/polynomial.hpp>
#include <weft/support/vector.hpp>

namespace weft::detail {

/// An integer that may depend on dims: an extent, a start or a step. A constant stands for itself, and costs nothing.
/// Anything else is `first_formula` plus an index into the graph's formulas.
using term = std::int64_t;

inline constexpr term first_formula = INT64_MIN;
inline constexpr term least_constant = INT64_MIN / 2;

WEFT_INLINE constexpr bool is_constant(term t) { return t >= least_constant; }

/// The value of `t`, given the values of all formulas.
WEFT_INLINE constexpr std::int64_t value_of(term t, const std::int64_t* values) {
    return t >= least_constant ? t : values[t - first_formula];
}

enum class formula_kind : unsigned char { dim, affine, sum, product, quotient, modulo, maximum };

/// One step in computing terms from dims. It refers only to earlier formulas.
struct formula {
    formula_kind kind;
    term a;  ///< of a dim: its index
    term b;
    std::int64_t offset;  ///< affine: a * b + offset, with a constant b
    std::uint64_t dims;   ///< a bit for each dim that it depends on
    std::uint64_t hash;

    constexpr bool operator==(const formula&) const = default;
};

// nvcc has no overflow builtins in constant evaluation.

/// Returns false if it overflows.
WEFT_INLINE constexpr bool checked_sum(std::int64_t a, std::int64_t b, std::int64_t& result) {
    result = static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
    return ((a ^ result) & (b ^ result)) >= 0;
}

/// Returns false if it overflows.
WEFT_INLINE constexpr bool checked_product(std::int64_t a, std::int64_t b, std::int64_t& result) {
#if defined(__CUDACC__)
    result = static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
    return a == 0 || (a == -1 ? b != INT64_MIN : result / a == b);
#else
    return !__builtin_mul_overflow(a, b, &result);
#endif
}

/// Computes a formula that is no dim from its operands. Returns false if it overflows.
WEFT_INLINE constexpr bool apply_formula(const formula& f, std::int64_t a, std::int64_t b, std::int64_t& result) {
    switch (f.kind) {
    case formula_kind::sum: return checked_sum(a, b, result);
    case formula_kind::affine:
    case formula_kind::product: return checked_product(a, b, result) && checked_sum(result, f.offset, result);
    case formula_kind::quotient: result = floor_quotient(a, b); break;
    case formula_kind::modulo: result = b > 0 ? floor_remainder(a, b) : 0; break;
    case formula_kind::maximum: result = greater_of(a, b); break;
    case formula_kind::dim: break;
    }
    return true;
}

/// Computes `count` formulas from the values of the dims. Returns false if one overflows.
WEFT_PER_ISA constexpr bool evaluate(const formula* formulas, int count, const std::int64_t* dims,
                                     std::int64_t* values) {
    bool fits = true;
    for (int i = 0; i < count; ++i) {
        const formula& f = formulas[i];
        if (f.kind == formula_kind::dim) values[i] = dims[f.a];
        else fits = apply_formula(f, value_of(f.a, values), value_of(f.b, values), values[i]) && fits;
    }
    return fits;
}

/// A term as `scale * base + offset`. A constant has scale 0.
struct linear_term {
    term base = 0;
    std::int64_t scale = 0;
    std::int64_t offset = 0;
};

constexpr linear_term as_linear(const formula* formulas, term t) {
    if (t >= least_constant) return {.offset = t};
    const formula& f = formulas[t - first_formula];
    if (f.kind == formula_kind::affine) return {.base = f.a, .scale = f.b, .offset = f.offset};
    return {.base = t, .scale = 1};
}

}  // namespace weft::detail
