#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <vector>
#include <weft/linalg.hpp>

// Checks what defines each result, on matrices that are hard for one algorithm or another.

namespace hard {

using namespace weft;
using wide = long double;

inline constexpr auto items = dim<"items">;
inline constexpr auto m = dim<"m">;
inline constexpr auto n = dim<"n">;

template <class T>
struct batch {
    long count;
    long rows;
    long columns;
    std::vector<T> all = std::vector<T>(static_cast<std::size_t>(count * rows * columns), 7);

    T& at(long item, long i, long j = 0) { return all[static_cast<std::size_t>((item * rows + i) * columns + j)]; }
    wide operator()(long item, long i, long j = 0) const { return const_cast<batch&>(*this).at(item, i, j); }
    view<T, 3> matrices() { return {all.data(), {count, rows, columns}}; }

    wide largest(long item) const {
        wide found = 0;
        for (long i = 0; i < rows * columns; ++i) found = std::max(found, std::abs((*this)(item, 0, i)));
        return found;
    }

    bool has_nan(long item) const {
        for (long i = 0; i < rows * columns; ++i)
            if (std::isnan((*this)(item, 0, i))) return true;
        return false;
    }
};

enum class kind : unsigned char { random, graded, clustered, zero, diagonal, ones, rank_one, huge, tiny, integers };
inline constexpr long kinds = 10;

inline kind kind_of(long item) { return static_cast<kind>(item % kinds); }

template <class T>
batch<T> matrices(long count, long rows, long columns) {
    std::mt19937 random(1);
    const auto draw = [&] { return std::uniform_real_distribution<T>(-1, 1)(random); };
    constexpr int range = std::numeric_limits<T>::max_exponent - 12;
    batch<T> made{count, rows, columns};
    for (long item = 0; item < count; ++item) {
        std::vector<T> factors(static_cast<std::size_t>(rows + columns));
        std::ranges::generate(factors, draw);
        const T spread = std::exp2(-50 * std::abs(draw()));
        for (long i = 0; i < rows; ++i) {
            for (long j = 0; j < columns; ++j) {
                const T left = factors[static_cast<std::size_t>(i)];
                const T right = factors[static_cast<std::size_t>(j)];
                const T choices[kinds] = {draw(),
                                          draw() * std::exp2(20 * (left + right)),
                                          (i == j ? 1 : 0) + (item % 3 == 0 ? left * right : 0) + spread * draw(),
                                          0,
                                          i == j ? std::ldexp(draw(), static_cast<int>(left * range)) : 0,
                                          1,
                                          left * right,
                                          std::ldexp(draw(), range),
                                          std::ldexp(draw(), 20 - range),
                                          std::round(2 * draw())};
                made.at(item, i, j) = choices[item % kinds];
            }
        }
    }
    return made;
}

/// The greatest of `error(i, j)`, in units of the precision of `T` at `scale`. A NaN counts as infinite.
template <class T>
double worst(long rows, long columns, wide scale, const auto& error) {
    wide found = 0;
    for (long i = 0; i < rows * columns; ++i) {
        const wide each = std::abs(error(i / columns, i % columns));
        found = std::isnan(each) ? std::numeric_limits<wide>::infinity() : std::max(found, each);
    }
    return found == 0 ? 0 : static_cast<double>(found / scale / std::numeric_limits<T>::epsilon());
}

wide total(long count, const auto& term) {
    wide found = 0;
    for (long k = 0; k < count; ++k) found += term(k);
    return found;
}

/// How far the first `count` of some vectors are from orthonormal.
template <class T>
double skewness(long count, long length, const auto& element) {
    return worst<T>(count, count, 1, [&](long i, long j) {
        return total(length, [&](long k) { return element(i, k) * element(j, k); }) - (i == j ? 1 : 0);
    });
}

/// Runs `call(a)`, which returns some batches. With a NaN in one item and an infinity in another, the rest keep their
/// bits.
template <class T>
auto with_isolated_items(batch<T> a, const auto& call) {
    const auto clean = call(a);
    if (a.all.empty()) return clean;
    a.at(1, a.rows - 1, 0) = std::numeric_limits<T>::quiet_NaN();
    a.at(2, 0, 0) = std::numeric_limits<T>::infinity();
    const auto spoilt = call(a);
    bool shows_nan = false;
    for (std::size_t r = 0; r < clean.size(); ++r) {
        const auto size = static_cast<std::size_t>(clean[r].rows * clean[r].columns);
        shows_nan = shows_nan || spoilt[r].has_nan(1);
        CHECK(std::memcmp(clean[r].all.data(), spoilt[r].all.data(), size * sizeof(T)) == 0);
        CHECK(std::memcmp(&clean[r].all[3 * size], &spoilt[r].all[3 * size],
                          (clean[r].all.size() - 3 * size) * sizeof(T)) == 0);
    }
    CHECK(shows_nan);
    return clean;
}

template <class T, auto M, auto N, auto K = min_extent(M, N)>
constexpr void orthogonal_factors(in<T, items, M, N> a, out<T, items, M, K> q, out<T, items, K, N> r,
                                  out<T, items, M, K> u, out<T, items, K> s, out<T, items, K, N> vh) {
    std::tie(q, r) = linalg::qr(a);
    std::tie(u, s, vh) = linalg::svd(a);
}

template <class T, auto M, auto N, class... Options>
void check_qr_and_svd(long rows, long columns, long count = 2 * kinds + 1) {
    const long k = std::min(rows, columns);
    const batch<T> a = matrices<T>(count, rows, columns);
    const auto found = with_isolated_items(a, [&](batch<T> given) {
        std::vector<batch<T>> y{
            {count, rows, k}, {count, k, columns}, {count, rows, k}, {count, k, 1}, {count, k, columns}};
        program<orthogonal_factors<T, M, N>, Options...>()(given.matrices(), y[0].all, y[1].all, y[2].all, y[3].all,
                                                           y[4].all);
        return y;
    });
    const batch<T>&q = found[0], &r = found[1], &u = found[2], &s = found[3], &vh = found[4];
    const double bound = 4 * static_cast<double>(rows + columns);
    for (long b = 0; b < count; ++b) {
        CAPTURE(b);
        const wide scale = k > 0 ? s(b, 0) : 0;
        REQUIRE(worst<T>(rows, columns, scale, [&](long i, long j) {
                    return total(std::min(k, j + 1), [&](long l) { return q(b, i, l) * r(b, l, j); }) - a(b, i, j);
                }) <= bound);
        REQUIRE(worst<T>(k, k, 1, [&](long i, long j) { return j < i ? r(b, i, j) : 0; }) == 0);
        REQUIRE(worst<T>(rows, columns, scale, [&](long i, long j) {
                    return total(k, [&](long l) { return u(b, i, l) * s(b, l) * vh(b, l, j); }) - a(b, i, j);
                }) <= bound);
        REQUIRE(skewness<T>(k, rows, [&](long j, long i) { return q(b, i, j); }) <= bound);
        REQUIRE(skewness<T>(k, rows, [&](long j, long i) { return u(b, i, j); }) <= bound);
        REQUIRE(skewness<T>(k, columns, [&](long i, long j) { return vh(b, i, j); }) <= bound);
        for (long i = 0; i < k; ++i) REQUIRE(s(b, i) >= (i + 1 < k ? s(b, i + 1) : 0));
    }
}

template <class T, auto N>
constexpr void symmetric_factors(in<T, items, N, N> a, out<T, items, N> w, out<T, items, N, N> v,
                                 out<T, items, N, N> l) {
    std::tie(w, v) = linalg::eigh(a);
    l = linalg::cholesky(a);
}

/// The upper triangles differ from the lower ones, and must not be read.
template <class T, auto N, class... Options>
void check_eigh_and_cholesky(long side, long count = 2 * kinds + 1) {
    const batch<T> a = matrices<T>(count, side, side);
    const auto found = with_isolated_items(a, [&](batch<T> given) {
        std::vector<batch<T>> y{{count, side, 1}, {count, side, side}, {count, side, side}};
        program<symmetric_factors<T, N>, Options...>()(given.matrices(), y[0].all, y[1].all, y[2].all);
        return y;
    });
    const batch<T>&w = found[0], &v = found[1], &l = found[2];
    const double bound = 8 * static_cast<double>(side);
    for (long b = 0; b < count && side > 0; ++b) {
        CAPTURE(b);
        const wide scale = w.largest(b);
        const auto residual = [&](const auto& term) {
            return worst<T>(side, side, scale, [&](long i, long j) {
                return total(side, [&](long k) { return term(i, j, k); }) - a(b, std::max(i, j), std::min(i, j));
            });
        };
        REQUIRE(residual([&](long i, long j, long k) { return v(b, i, k) * w(b, k) * v(b, j, k); }) <= bound);
        REQUIRE(skewness<T>(side, side, [&](long j, long i) { return v(b, i, j); }) <= bound);
        for (long i = 1; i < side; ++i) REQUIRE(w(b, i - 1) <= w(b, i));
        if (w(b, 0) > scale / 1000)
            REQUIRE(residual([&](long i, long j, long k) { return l(b, i, k) * l(b, j, k); }) <= bound);
        if (w(b, 0) < -scale / 1000 || scale == 0) REQUIRE(l.has_nan(b));
    }
}

template <class T, auto N>
constexpr void solutions(in<T, items, N, N> a, out<T, items, N> x, out<T, items, N, N> inverse,
                         out<T, items> determinant, out<T, items> sign, out<T, items> logarithm) {
    x = linalg::solve(a, zeros<T, N>(a) + 1);
    inverse = linalg::inv(a);
    determinant = linalg::det(a);
    std::tie(sign, logarithm) = linalg::slogdet(a);
}

template <class T, auto N, class... Options>
void check_solutions(long side, long count = 2 * kinds + 1) {
    const batch<T> a = matrices<T>(count, side, side);
    const auto found = with_isolated_items(a, [&](batch<T> given) {
        std::vector<batch<T>> y{{count, side, 1}, {count, side, side}, {count, 1, 1}, {count, 1, 1}, {count, 1, 1}};
        program<solutions<T, N>, Options...>()(given.matrices(), y[0].all, y[1].all, y[2].all, y[3].all, y[4].all);
        return y;
    });
    const batch<T>&x = found[0], &inverse = found[1], &determinant = found[2], &sign = found[3], &logarithm = found[4];
    const double bound = 8 * static_cast<double>(side);
    for (long b = 0; b < count; ++b) {
        CAPTURE(b);
        if (kind_of(b) == kind::zero || (kind_of(b) == kind::ones && side > 1)) {
            REQUIRE((x.has_nan(b) && inverse.has_nan(b)));
            REQUIRE((determinant(b, 0) == 0 && sign(b, 0) == 0 && std::isinf(logarithm(b, 0))));
        }
        if (kind_of(b) != kind::random && kind_of(b) != kind::huge && kind_of(b) != kind::diagonal) continue;
        REQUIRE(worst<T>(side, 1, a.largest(b) * x.largest(b), [&](long i, long) {
                    return total(side, [&](long k) { return a(b, i, k) * x(b, k); }) - 1;
                }) <= bound);
        REQUIRE(worst<T>(side, side, a.largest(b) * inverse.largest(b), [&](long i, long j) {
                    return total(side, [&](long k) { return a(b, i, k) * inverse(b, k, j); }) - (i == j ? 1 : 0);
                }) <= 8 * bound);
        // No partial product may leave the range if the whole one is within it.
        if (std::abs(logarithm(b, 0)) > std::log(std::numeric_limits<T>::max()) - 2) continue;
        REQUIRE(static_cast<double>(determinant(b, 0) / (sign(b, 0) * std::exp(logarithm(b, 0)))) ==
                doctest::Approx(1).epsilon(1e-3));
    }
}

}  // namespace hard
