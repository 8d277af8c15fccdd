#pragma once

#include <cstdint>
#include <weft/support/config.hpp>
#include <weft/support/text.hpp>

// The normal form of an extent is a spelling such as `2*b*s+-1` or `(n+1)/2`: a sum of products of dims, floor
// quotients and positive parts, in alphabetical order. A positive part is spelled `max(n+-5)(0)`, since a dim's name
// may have a comma. Two extents are the same if their spellings are.

namespace weft::detail {

using spelling = text<128>;

WEFT_INLINE constexpr std::int64_t floor_quotient(std::int64_t a, std::int64_t positive) {
    return a / positive - (a % positive < 0 ? 1 : 0);
}

WEFT_INLINE constexpr std::int64_t floor_remainder(std::int64_t a, std::int64_t positive) {
    return a % positive < 0 ? a % positive + positive : a % positive;
}

WEFT_INLINE constexpr std::int64_t common_divisor(std::int64_t a, std::int64_t b) {
    while (b != 0) {
        const std::int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a < 0 ? -a : a;
}

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_punctuation(char c) { return c == 0 || c == '+' || c == '*' || c == '/' || c == '(' || c == ')'; }

constexpr std::int64_t read_number(const char*& at) {
    const std::int64_t sign = *at == '-' ? -1 : 1;
    if (sign < 0) ++at;
    std::int64_t number = 0;
    while (is_digit(*at)) number = 10 * number + (*at++ - '0');
    return sign * number;
}

/// Evaluates a spelling in an algebra that has `number`, `dim`, `add`, `multiply`, `divide` and `maximum`.
template <class Algebra>
struct spelling_reader {
    using value = decltype(static_cast<Algebra*>(nullptr)->number(0));

    Algebra& algebra;
    const char* at;

    constexpr value sum() {
        value result = product();
        while (*at == '+') {
            ++at;
            result = algebra.add(result, product());
        }
        return result;
    }
    constexpr value product() {
        value result = factor();
        while (*at == '*' || *at == '/') {
            if (*at++ == '*') result = algebra.multiply(result, factor());
            else result = algebra.divide(result, read_number(at));
        }
        return result;
    }
    constexpr value factor() {
        if (*at == '-' || is_digit(*at)) return algebra.number(read_number(at));
        if (*at == '(') {
            ++at;
            value inner = sum();
            ++at;
            return inner;
        }
        spelling name;
        while (!is_punctuation(*at)) name << *at++;
        if (*at != '(') return algebra.dim(name);
        const value first = factor();
        const value second = factor();
        if (compare(name.chars, "max") == 0) return algebra.maximum(first, second);
        return negated(algebra.maximum(negated(first), negated(second)));
    }
    constexpr value negated(const value& x) { return algebra.multiply(x, algebra.number(-1)); }
};

struct monomial {
    std::int64_t coefficient = 0;
    spelling factors{};  ///< dims, bracketed quotients and positive parts, sorted and joined by `*`
};

/// Not constexpr: reaching it stops the compilation with its name.
inline void an_extent_is_limited_to_12_terms() {}

/// Of fixed size, since g++ 12 caches the results of constexpr calls together with their freed allocations.
struct monomials {
    static constexpr int capacity = 12;

    monomial items[capacity]{};
    int size = 0;

    constexpr int push(const monomial& term) {
        if (size == capacity) an_extent_is_limited_to_12_terms();
        items[size] = term;
        return size++;
    }
    constexpr monomial& operator[](int i) { return items[i]; }
    constexpr monomial* begin() { return items; }
    constexpr monomial* end() { return items + size; }
    constexpr const monomial* begin() const { return items; }
    constexpr const monomial* end() const { return items + size; }
};

struct polynomial {
    monomials terms{};
    std::int64_t constant = 0;

    constexpr void add(std::int64_t coefficient, const spelling& factors) {
        int at = 0;
        while (at < terms.size && compare(terms[at].factors.chars, factors.chars) < 0) ++at;
        if (at == terms.size || compare(terms[at].factors.chars, factors.chars) != 0) {
            for (int i = terms.push({}); i > at; --i) terms[i] = terms[i - 1];
            terms[at] = {0, factors};
        }
        terms[at].coefficient += coefficient;
        if (terms[at].coefficient != 0) return;
        for (--terms.size; at < terms.size; ++at) terms[at] = terms[at + 1];
    }
};

/// The factor that starts at `at`, which moves on to the next.
constexpr spelling next_factor(const char*& at) {
    spelling factor;
    for (int depth = 0; *at != 0 && (depth > 0 || *at != '*'); ++at) {
        depth += *at == '(' ? 1 : *at == ')' ? -1 : 0;
        factor << *at;
    }
    if (*at == '*') ++at;
    return factor;
}

constexpr spelling merge_factors(const char* a, const char* b) {
    spelling merged;
    while (*a != 0 || *b != 0) {
        const char* after_a = a;
        const char* after_b = b;
        const spelling first = next_factor(after_a);
        const spelling second = next_factor(after_b);
        const bool from_a = *b == 0 || (*a != 0 && compare(first.chars, second.chars) <= 0);
        if (merged.size > 0) merged << '*';
        merged << (from_a ? first.chars : second.chars);
        (from_a ? a : b) = from_a ? after_a : after_b;
    }
    return merged;
}

constexpr bool is_lone_quotient(const monomial& term) {
    const char* at = term.factors.chars;
    return term.coefficient == 1 && next_factor(at).chars[0] == '(' && *at == 0;
}

constexpr spelling spell(const polynomial& p) {
    spelling result;
    for (const monomial& term : p.terms) {
        if (result.size > 0) result << '+';
        if (term.coefficient != 1) result << term.coefficient << '*';
        const int bracket = is_lone_quotient(term) ? 1 : 0;
        for (int i = bracket; i < term.factors.size - bracket; ++i) result << term.factors.chars[i];
    }
    if (p.constant != 0 && result.size > 0) result << '+';
    if (p.constant != 0 || result.size == 0) result << p.constant;
    return result;
}

struct polynomial_algebra {
    static constexpr polynomial number(std::int64_t value) { return {{}, value}; }

    static constexpr polynomial dim(const spelling& name) {
        polynomial result;
        result.add(1, name);
        return result;
    }

    static constexpr polynomial add(const polynomial& a, const polynomial& b) {
        polynomial result = a;
        for (const monomial& term : b.terms) result.add(term.coefficient, term.factors);
        result.constant += b.constant;
        return result;
    }

    static constexpr polynomial multiply(const polynomial& a, const polynomial& b) {
        polynomial result = number(a.constant * b.constant);
        for (const monomial& y : b.terms) result.add(a.constant * y.coefficient, y.factors);
        for (const monomial& x : a.terms) {
            result.add(x.coefficient * b.constant, x.factors);
            for (const monomial& y : b.terms)
                result.add(x.coefficient * y.coefficient, merge_factors(x.factors.chars, y.factors.chars));
        }
        return result;
    }

    /// Whole multiples of the divisor leave the quotient, so that what stays has coefficients below it.
    static constexpr polynomial divide(const polynomial& p, std::int64_t divisor) {
        polynomial whole = number(floor_quotient(p.constant, divisor));
        polynomial rest = number(p.constant - whole.constant * divisor);
        std::int64_t shared = divisor;
        for (const monomial& term : p.terms) {
            const std::int64_t times = floor_quotient(term.coefficient, divisor);
            whole.add(times, term.factors);
            rest.add(term.coefficient - times * divisor, term.factors);
            shared = common_divisor(shared, term.coefficient);
        }
        if (rest.terms.size == 0) return whole;
        for (monomial& term : rest.terms) term.coefficient /= shared;
        rest.constant /= shared;
        return add(whole, irreducible_quotient(rest, divisor / shared));
    }

    /// One operand plus the positive part of a difference. The difference starts with a positive coefficient, so the
    /// order of the operands does not matter.
    static constexpr polynomial maximum(const polynomial& a, const polynomial& b) {
        const polynomial excess = add(a, multiply(b, number(-1)));
        if (excess.terms.size == 0) return excess.constant > 0 ? a : b;
        if (excess.terms.items[0].coefficient < 0) return maximum(b, a);
        bool never_negative = excess.constant >= 0;
        for (const monomial& term : excess.terms) never_negative = never_negative && term.coefficient > 0;
        if (never_negative) return a;
        spelling part;
        part << "max(" << spell(excess).chars << ")(0)";
        return add(b, dim(part));
    }

private:
    /// A quotient of a quotient becomes one: (q/e + r)/d is (q + e*r)/(e*d).
    static constexpr polynomial irreducible_quotient(const polynomial& p, std::int64_t divisor);
};

constexpr polynomial polynomial_algebra::irreducible_quotient(const polynomial& p, std::int64_t divisor) {
    for (const monomial& term : p.terms) {
        if (!is_lone_quotient(term)) continue;
        polynomial_algebra algebra;
        spelling_reader<polynomial_algebra> reader{algebra, term.factors.chars + 1};
        const polynomial dividend = reader.factor();
        const std::int64_t inner = read_number(++reader.at);
        polynomial others = p;
        others.add(-1, term.factors);
        return divide(add(dividend, multiply(others, number(inner))), inner * divisor);
    }
    const spelling dividend = spell(p);
    bool is_name = true;
    for (int i = 0; i < dividend.size; ++i) is_name = is_name && !is_punctuation(dividend.chars[i]);
    spelling quotient;
    quotient << (is_name ? "(" : "((") << dividend.chars << (is_name ? "/" : ")/") << divisor << ')';
    return dim(quotient);
}

constexpr polynomial read_polynomial(const char* source) {
    polynomial_algebra algebra;
    return spelling_reader<polynomial_algebra>{algebra, source}.sum();
}

}  // namespace weft::detail
