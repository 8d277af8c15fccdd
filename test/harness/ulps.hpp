#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <random>
#include <string>
#include <vector>
#include <weft/support/config.hpp>

// Measures the error of a function in units of the last place, against its value in the next wider type.

namespace harness {

#if defined(WEFT_FAST_MATH)
inline constexpr bool fast_math = true;
#else
inline constexpr bool fast_math = false;
#endif

template <class T>
using wider = std::conditional_t<sizeof(T) == 4, double, long double>;

template <class T>
using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

/// Looks at the bits, which -ffast-math cannot assume anything about.
template <class T>
bool is_normal(T x) {
    using limits = std::numeric_limits<T>;
    const auto size = static_cast<word<T>>(std::bit_cast<word<T>>(x) << 1) >> 1;
    return size >= std::bit_cast<word<T>>(limits::min()) && size <= std::bit_cast<word<T>>(limits::max());
}

/// So many special values stand first among the `arguments`.
inline constexpr std::size_t specials = 22;

/// Special values, all bit patterns, the range where most arguments lie, and the neighbours of the zeros of sine and
/// cosine.
template <class T>
std::vector<T> arguments(std::mt19937_64& random) {
    using limits = std::numeric_limits<T>;
    std::vector<T> x{0,
                     1,
                     2,
                     T{0.5},
                     T{88.5},
                     709,
                     limits::min(),
                     limits::denorm_min(),
                     limits::max(),
                     limits::infinity(),
                     limits::quiet_NaN()};
    for (std::size_t i = x.size(); i-- > 0;) x.push_back(-x[i]);
    while (x.size() < 200'000) {
        if (const auto any = std::bit_cast<T>(static_cast<word<T>>(random())); !std::isnan(any)) x.push_back(any);
        for (const T reach : {T{2}, T{12}, T{sizeof(T) == 4 ? 110 : 760}})
            x.push_back(std::uniform_real_distribution<T>(-reach, reach)(random));
        x.push_back(static_cast<T>(static_cast<long double>(random() % (sizeof(T) == 4 ? 3000 : 700'000)) *
                                   1.57079632679489661923L));
    }
    return x;
}

/// clang would turn a plain test of the bits into a comparison, which a subnormal number passes.
template <class T>
bool is_zero(T x) {
    const volatile word<T> pattern = std::bit_cast<word<T>>(x);
    return static_cast<word<T>>(pattern << 1) == 0;
}

/// Whether -ffast-math gives a number its meaning.
template <class T>
bool is_plain(T x) {
    return is_normal(x) || is_zero(x);
}

/// The error in units of the last place of `exact`, or of `least_size` if that is greater.
template <class T>
double ulps(T got, wider<T> exact, T least_size = 0) {
    const auto rounded = static_cast<T>(exact);
    if (!fast_math && (std::isnan(rounded) || std::isnan(got))) return std::isnan(rounded) == std::isnan(got) ? 0 : 1e9;
    if (least_size == 0 && (std::bit_cast<word<T>>(got) ^ std::bit_cast<word<T>>(rounded)) >> (8 * sizeof(T) - 1) != 0)
        return 1e9;
    if (fast_math && !is_normal(got) && got != 0) return 1e9;
    if (!fast_math && std::isinf(rounded) && (std::isinf(exact) || std::isinf(got))) return got == rounded ? 0 : 1e9;
    int exponent = 0;
    std::frexp(std::max<wider<T>>({std::abs(exact), least_size, std::numeric_limits<T>::min()}), &exponent);
    return static_cast<double>(std::ldexp(std::abs(got - exact), std::numeric_limits<T>::digits - exponent));
}

template <class T>
using batch_function = void (*)(const std::vector<T>&, const std::vector<T>&, std::vector<T>&);

/// The largest error of a function so far.
template <class T>
struct gauge {
    batch_function<T> run;
    wider<T> (*exact)(wider<T>, wider<T>);
    bool (*may_cancel)(T, T) = [](T, T) { return false; };  ///< so the error of a result below 1 is absolute
    double worst = 0;
    T worst_argument = 0;

    void measure(const std::vector<T>& x, const std::vector<T>& y) {
        std::vector<T> results(x.size());
        run(x, y, results);
        for (std::size_t i = 0; i < x.size(); ++i) {
            const wider<T> wanted = exact(x[i], y[i]);
            // Rounding correctly is at most half a unit off, and far quicker to tell.
            if (std::bit_cast<word<T>>(results[i]) == std::bit_cast<word<T>>(static_cast<T>(wanted)) &&
                (worst >= 0.499 || results[i] == wanted))
                continue;
            if (fast_math && !(is_plain(x[i]) && is_plain(y[i]) && is_plain(static_cast<T>(wanted)))) continue;
            if (fast_math &&
                (is_zero(static_cast<T>(wanted)) ? results[i] == 0 : !is_normal(static_cast<T>(wanted / 4))))
                continue;
            const double error = ulps(results[i], wanted, may_cancel(x[i], y[i]) ? T{1} : T{0});
            if (error > worst) worst = error, worst_argument = x[i];
        }
    }

    void sample(long count) {
        std::mt19937_64 random(1);
        for (long done = 0; done < count; done += 200'000) {
            std::vector<T> x = arguments<T>(random), y = x;
            for (std::size_t i = 0; i < y.size(); ++i) y[i] = x[random() % (i % 4 == 0 ? specials : x.size())];
            for (std::size_t i = 0; i < specials * specials; ++i) {
                x.push_back(x[i / specials]);
                y.push_back(x[i % specials]);
            }
            measure(x, y);
        }
    }

    void sweep() {
        std::vector<T> x(1 << 12);
        word<T> pattern = 0;
        do {
            for (T& each : x) each = std::bit_cast<T>(pattern++);
            measure(x, x);
        } while (pattern != 0);
    }
};

template <class T>
void measure(const std::string& name, int arity, double bound, gauge<T> errors) {
    const char* const asked = std::getenv("WEFT_TEST_SAMPLES");
    errors.sample(asked != nullptr ? std::stol(asked) : 1);
    if (sizeof(T) == 4 && arity == 1 && std::getenv("WEFT_TEST_EVERY_FLOAT") != nullptr) errors.sweep();
    if (asked != nullptr) MESSAGE(name, ": ", errors.worst, " ULP at ", errors.worst_argument);
    INFO(name, " at ", errors.worst_argument);
    CHECK(errors.worst <= bound);
}

}  // namespace harness
