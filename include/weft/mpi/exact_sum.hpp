#pragma once

#include <cmath>
#include <weft/expr/op.hpp>
#include <weft/expr/views.hpp>
#include <weft/mpi/all_reduce.hpp>

// A sum in fixed point that is wide enough for any doubles, so nothing is rounded until the end.
namespace weft::detail {

/// Digits of 32 bits, the lowest in units of 2^-1074. Behind them lie the counts of NaN, infinity and minus infinity.
inline constexpr int digit_count = 68;
using exact_digits = tensor<std::int64_t, digit_count + 3>;

__extension__ using wide_integer = __int128;

/// Leaves every digit but the highest from 0 to 2^32 - 1.
template <class Digit>
WEFT_HOST_DEVICE WEFT_INLINE void carry_digits(Digit* digits) {
    for (int i = 0; i + 1 < digit_count; ++i) {
        digits[i + 1] += digits[i] >> 32;
        digits[i] &= 0xffffffff;
    }
}

/// What a number adds to one digit, or to one of the counts.
struct exact_term {
    int digit;
    wide_integer value;
};

WEFT_HOST_DEVICE WEFT_INLINE exact_term exact_term_of(double x) {
    const bits pattern = to_bits(x);
    const auto exponent = static_cast<int>(pattern >> 52 & 0x7ff);
    const std::int64_t fraction = pattern & ((std::int64_t{1} << 52) - 1);
    if (exponent == 0x7ff) return {.digit = digit_count + (fraction != 0 ? 0 : pattern < 0 ? 2 : 1), .value = 1};
    const std::int64_t mantissa = fraction + (exponent > 0 ? std::int64_t{1} << 52 : 0);
    const int position = exponent > 0 ? exponent - 1 : 0;
    return {.digit = position / 32,
            .value = wide_integer{pattern < 0 ? -mantissa : mantissa} * (std::int64_t{1} << position % 32)};
}

struct to_digits_op {
    static constexpr const char* name = "exact_sum";

    static exact_digits shape(auto) { return {}; }

    static void run(auto digits, auto x) {
        wide_integer totals[digit_count + 3] = {};
        x.for_each_index([&](auto... at) {
            const exact_term each = exact_term_of(static_cast<double>(x(at...)));
            totals[each.digit] += each.value;
        });
        carry_digits(totals);
        for (int i = 0; i < digit_count + 3; ++i) digits(i) = static_cast<std::int64_t>(totals[i]);
    }
};

template <class T>
struct from_digits_op {
    static constexpr const char* name = "exact_sum's rounding";

    static tensor<T> shape(exact_digits) { return {}; }

    static void run(auto y, auto all) { y() = rounded(all); }

    static T rounded(const auto& all) {
        const bool high = all(digit_count + 1) > 0;
        const bool low = all(digit_count + 2) > 0;
        if (all(digit_count) > 0 || (high && low)) return static_cast<T>(__builtin_nan(""));
        if (high || low) return from_bits<T>(high ? greatest_of(type_of<T>) : least_of(type_of<T>));
        std::int64_t digits[digit_count];
        for (int i = 0; i < digit_count; ++i) digits[i] = all(i);
        carry_digits(digits);
        const bool negative = digits[digit_count - 1] < 0;
        for (std::int64_t& each : digits) each = negative ? -each : each;
        carry_digits(digits);
        int top = digit_count - 1;
        while (top > 2 && digits[top] == 0) --top;
        // Three digits have more bits than a double. The lowest of them also stands for all that lies below.
        wide_integer leading = wide_integer{digits[top]} << 64 | wide_integer{digits[top - 1]} << 32 | digits[top - 2];
        for (int i = 0; i < top - 2; ++i) leading |= digits[i] != 0 ? 1 : 0;
        return std::ldexp(static_cast<T>(negative ? -leading : leading), 32 * (top - 2) - 1074);
    }
};

}  // namespace weft::detail

namespace weft::mpi {

/// The sum of all elements on all ranks, rounded once. Its bits do not depend on how they are spread or ordered. `x`
/// may have another shape on each rank.
template <detail::tensor_like X>
constexpr auto exact_sum(const communicator& comm, X x) {
    using namespace detail;
    using T = typename X::value_type;
    const pinned_line pin(x);
    tracer& t = enter(x);
    if constexpr (passes<domain_check<"exact_sum", ops::domain::floating, typed_t<X>>>) {
        const auto total = op<from_digits_op<T>>(all_sum(comm, op<to_digits_op>(x)));
        const int input = x.node();
        const int id = t.mark(total.node(), node_role::overridden, &input, 1);
        declare_sum(
            t, id, comm.id,
            [](tracer& graph, const int* operand, const bits* communicator, const int* gradient, int* by) {
                by[0] = untyped{&graph, *operand}
                            .like(sum_of_ranks(static_cast<int>(*communicator), {&graph, *gradient}))
                            .id;
            },
            1);
        return plain_result<T>(extents<>{}, t, id);
    } else {
        return refused(t);
    }
}

}  // namespace weft::mpi
