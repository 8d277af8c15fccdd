#pragma once

#include <weft/ir/graph.hpp>

// In `repeat<n, k>`, extents and slices depend on the counter `k`. So the loop computes their formulas anew in each
// iteration. Outside the loop each of them holds its upper bound.

namespace weft::detail {

inline constexpr int max_counters = 64;

WEFT_INLINE constexpr std::uint64_t counters_of(const graph& g, term t) { return counters_of(g.formulas.data, t); }

/// The bit of a counter, without those that its number of iterations depends on.
WEFT_INLINE constexpr std::uint64_t bit_of_counter(const graph& g, term counter) {
    return counters_of(g, counter) & ~counters_of(g, g.formulas.data[counter - first_formula].a);
}

WEFT_INLINE constexpr const char* name_of_counter(const graph& g, term counter) {
    return g.letters.data + g.formulas.data[counter - first_formula].b;
}

/// The first counter among `counters` whose formula is `from` or a later one, or else 0.
WEFT_PER_ISA constexpr term next_counter(const graph& g, std::uint64_t counters, term from = first_formula) {
    for (term t = from; counters != 0 && t - first_formula < g.formulas.size; ++t)
        if (g.formulas.data[t - first_formula].kind == formula_kind::counter && (bit_of_counter(g, t) & counters) != 0)
            return t;
    return 0;
}

WEFT_PER_ISA constexpr std::uint64_t counters_of(const graph& g, const shape& s) {
    std::uint64_t found = 0;
    for (int a = 0; a < s.rank; ++a) found |= counters_of(g, s.extent[a]);
    return found;
}

/// Those that a node depends on other than through its operands.
constexpr std::uint64_t counters_of(const graph& g, const node& n) {
    std::uint64_t found = counters_of(g, g.shapes.data[n.shape]);
    if (n.kind == family::extent) found |= counters_of(g, n.extent_term());
    if (region_of(n) != none) found |= g.regions.data[n.region_index()].outer_counters;
    for (int a = 0; a < max_rank && n.view != entire; ++a)
        found |= counters_of(g, g.views.data[n.view].start[a]) | counters_of(g, g.views.data[n.view].step[a]);
    return found;
}

/// How much a term grows when its counters do by 1, as far as it is linear in them.
constexpr std::int64_t slope_of(const graph& g, term t) {
    if (counters_of(g, t) == 0) return 0;
    const formula& f = g.formulas.data[t - first_formula];
    if (f.kind == formula_kind::affine) return f.b * slope_of(g, f.a);
    if (f.kind == formula_kind::sum) return slope_of(g, f.a) + slope_of(g, f.b);
    return f.kind == formula_kind::counter ? 1 : 0;
}

/// Gives a counter a value, and computes what depends on it.
WEFT_PER_ISA constexpr void set_counter(const graph& g, term counter, std::int64_t value, std::int64_t* values) {
    const std::uint64_t bit = bit_of_counter(g, counter);
    values[counter - first_formula] = value;
    for (auto i = static_cast<int>(counter - first_formula) + 1; i < g.formulas.size; ++i)
        if (const formula& f = g.formulas.data[i]; (f.counters & bit) != 0)
            apply_formula(f, value_of(f.a, values), value_of(f.b, values), values[i]);
}

/// Puts the upper bounds back, after the counter's loop.
WEFT_PER_ISA constexpr void release_counter(const graph& g, term counter, std::int64_t* values) {
    const std::uint64_t bit = bit_of_counter(g, counter);
    bool fits = true;
    for (int i = 0; i < g.formulas.size; ++i)
        if ((g.formulas.data[i].counters & bit) != 0)
            values[i] = range_of(g.formulas.data, first_formula + i, values, fits).high;
}

/// Whether `holds()` in each iteration of the loops of `counters`. If not, `values` are those of the first that fails.
template <class Predicate>
constexpr bool in_all_iterations(const graph& g, std::uint64_t counters, std::int64_t* values, const Predicate& holds) {
    const term counter = next_counter(g, counters);
    if (counter == 0) return holds();
    const std::int64_t length = value_of(g.formulas.data[counter - first_formula].a, values);
    for (std::int64_t value = 0; value < length; ++value) {
        set_counter(g, counter, value, values);
        if (!in_all_iterations(g, counters & ~bit_of_counter(g, counter), values, holds)) return false;
    }
    release_counter(g, counter, values);
    return true;
}

}  // namespace weft::detail
