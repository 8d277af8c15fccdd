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

/// A `counter` is the dim that counts the iterations of a loop.
enum class formula_kind : unsigned char { dim, counter, affine, sum, product, quotient, modulo, maximum };

/// One step in computing terms from dims. It refers only to earlier formulas.
struct formula {
    formula_kind kind;
    term a;                  ///< of a dim: its index. Of a counter: the number of iterations.
    term b;                  ///< of a counter: where its name starts in the graph's letters
    std::int64_t offset;     ///< affine: a * b + offset, with a constant b
    std::uint64_t dims;      ///< a bit for each dim that it depends on
    std::uint64_t counters;  ///< and for each counter. A counter's own bit is its highest.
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
    case formula_kind::counter: result = greater_of<std::int64_t>(a - 1, 0); break;
    case formula_kind::dim: break;
    }
    return true;
}

struct value_range {
    std::int64_t low;
    std::int64_t high;
};

/// Bounds a formula that is no dim, given bounds on its operands. Clears `fits` if it overflows.
WEFT_PER_ISA constexpr value_range bound_formula(const formula& f, value_range a, value_range b, bool& fits) {
    if (f.kind == formula_kind::modulo || f.kind == formula_kind::counter)
        return {.low = 0, .high = greater_of<std::int64_t>(f.kind == formula_kind::modulo ? b.high : a.high, 1) - 1};
    value_range found{.low = INT64_MAX, .high = INT64_MIN};
    for (int corner = 0; corner < 4; ++corner) {
        std::int64_t value = 0;
        fits = apply_formula(f, corner % 2 == 0 ? a.low : a.high, corner / 2 == 0 ? b.low : b.high, value) && fits;
        found = {.low = lesser(found.low, value), .high = greater_of(found.high, value)};
    }
    return found;
}

WEFT_INLINE constexpr std::uint64_t counters_of(const formula* formulas, term t) {
    return t >= least_constant ? 0 : formulas[t - first_formula].counters;
}

/// Bounds a term over all iterations of the loops whose counters it depends on.
WEFT_PER_ISA constexpr value_range range_of(const formula* formulas, term t, const std::int64_t* values, bool& fits) {
    if (counters_of(formulas, t) == 0) return {.low = value_of(t, values), .high = value_of(t, values)};
    const formula& f = formulas[t - first_formula];
    return bound_formula(f, range_of(formulas, f.a, values, fits), range_of(formulas, f.b, values, fits), fits);
}

/// Computes `count` formulas from the values of the dims. One that depends on a counter gets its upper bound, by which
/// the workspace is laid out. Returns false if one overflows.
WEFT_PER_ISA constexpr bool evaluate(const formula* formulas, int count, const std::int64_t* dims,
                                     std::int64_t* values) {
    bool fits = true;
    for (int i = 0; i < count; ++i) {
        const formula& f = formulas[i];
        if (f.kind == formula_kind::dim) values[i] = dims[f.a];
        else if (f.counters != 0) values[i] = range_of(formulas, first_formula + i, values, fits).high;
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
