#pragma once

#include <initializer_list>
#include <numeric>
#include <weft/ir/graph.hpp>

// Products of extents in a form that shows which divides which. Equal terms are found by their index, but `(3 * n) * m`
// and `3 * (n * m)` are two terms.
namespace weft::detail {

struct factored {
    std::int64_t coefficient = 1;
    std::int64_t symbols = 1;  ///< the product of a prime for each factor that depends on dims

    constexpr bool operator==(const factored&) const = default;

    constexpr factored operator*(const factored& other) const {
        return {.coefficient = coefficient * other.coefficient, .symbols = symbols * other.symbols};
    }

    /// Requires that `divisor` divides this.
    constexpr factored operator/(const factored& divisor) const {
        return {.coefficient = coefficient / divisor.coefficient, .symbols = symbols / divisor.symbols};
    }

    /// Whether this is positive, and divides `other` for every value of the dims.
    constexpr bool divides(const factored& other) const {
        return coefficient > 0 && other.coefficient % coefficient == 0 && other.symbols % symbols == 0;
    }
};

/// Turns the terms of one graph into that form. A quotient counts as one factor, and so does a sum, unless a reshape
/// shows its factors: [n, m + 1] into [n * m + n].
WEFT_ON_DEMAND
class factorizer {
public:
    constexpr explicit factorizer(const graph& g) : g_(g) {
        for (const vector<node>* nodes : {&g.nodes, &g.enclosed}) {
            for (const node& n : *nodes) {
                if (n.role != node_role::reshape) continue;
                const view_map& map = g.views[n.view];
                factor_sums(g.shapes[map.shape], g.shapes[map.source]);
                factor_sums(g.shapes[map.source], g.shapes[map.shape]);
            }
        }
    }

    constexpr factored operator()(term value) {
        if (is_constant(value)) return {.coefficient = value};
        for (const factored_sum& each : sums_)
            if (each.sum == value) return each.factors;
        const formula& f = formula_of(value);
        if (f.kind == formula_kind::product || (f.kind == formula_kind::affine && f.offset == 0)) {
            const factored first = (*this)(f.a);
            return first * (*this)(f.b);
        }
        const linear_term whole = as_linear(g_.formulas.data, value);
        const std::int64_t common = std::gcd(whole.scale, whole.offset);
        const linear_term rest{.base = whole.base, .scale = whole.scale / common, .offset = whole.offset / common};
        return {.coefficient = common, .symbols = prime_of(rest)};
    }

private:
    struct symbol {
        linear_term factor;
        std::int64_t prime;
    };

    struct factored_sum {
        term sum;
        factored factors;
    };

    constexpr const formula& formula_of(term value) const {
        return g_.formulas[static_cast<int>(value - first_formula)];
    }

    /// The two shapes have equally many elements.
    constexpr void factor_sums(const shape& own, const shape& other) {
        for (int a = 0; a < own.rank; ++a) {
            const term value = own.extent[a];
            if (is_constant(value) || formula_of(as_linear(g_.formulas.data, value).base).kind != formula_kind::sum)
                continue;
            const factored rest = count_without(own, a);
            const factored total = count_without(other, none);
            if (rest.divides(total) && total / rest != (*this)(value))
                sums_.push({.sum = value, .factors = total / rest});
        }
    }

    constexpr factored count_without(const shape& s, int axis) {
        factored count;
        for (int a = 0; a < s.rank; ++a)
            if (a != axis) count = count * (*this)(s.extent[a]);
        return count;
    }

    constexpr std::int64_t prime_of(const linear_term& factor) {
        for (const symbol& each : symbols_)
            if (each.factor.base == factor.base && each.factor.scale == factor.scale &&
                each.factor.offset == factor.offset)
                return each.prime;
        std::int64_t prime = 2;
        while (has_known_factor(prime)) ++prime;
        symbols_.push({.factor = factor, .prime = prime});
        return prime;
    }

    constexpr bool has_known_factor(std::int64_t number) const {
        for (const symbol& each : symbols_)
            if (number % each.prime == 0) return true;
        return false;
    }

    const graph& g_;
    vector<symbol> symbols_;
    vector<factored_sum> sums_;
};

}  // namespace weft::detail
