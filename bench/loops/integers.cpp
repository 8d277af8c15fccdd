// Integers, bytes and truth values.

#include "compare.hpp"

using namespace weft;
using namespace loops;

namespace {

constexpr void choice(in<std::int32_t, n> x, out<std::int32_t, n> y) { y = where(x > 7, 3 * x + 1, x - 5); }

void choice_loop(input<std::int32_t> x, output<std::int32_t> y) {
    for (long i = 0; i < items; ++i) y[i] = x[i] > 7 ? 3 * x[i] + 1 : x[i] - 5;
}

constexpr void brighten(in<std::uint8_t, n> x, out<std::uint8_t, n> y) { y = minimum(x, 200) + 30; }

void brighten_loop(input<std::uint8_t> x, output<std::uint8_t> y) {
    for (long i = 0; i < items; ++i) y[i] = static_cast<std::uint8_t>(std::min<std::uint8_t>(x[i], 200) + 30);
}

constexpr void count_between(in<float, n> x, out<std::int64_t, 1> y) { y(0) = sum((x > 0.25) & (x < 0.5)); }

void count_between_loop(input<float> x, output<std::int64_t> y) {
    std::int64_t total = 0;
    for (long i = 0; i < items; ++i) total += x[i] > 0.25F && x[i] < 0.5F ? 1 : 0;
    y[0] = total;
}

constexpr void total(in<std::int32_t, n> x, out<std::int64_t, 1> y) { y(0) = sum(x); }

void total_loop(input<std::int32_t> x, output<std::int64_t> y) {
    std::int64_t so_far = 0;
    for (long i = 0; i < items; ++i) so_far += x[i];
    y[0] = so_far;
}

constexpr void to_reals(in<std::uint8_t, n> x, out<float, n> y) { y = cast<float>(x) / 255; }

void to_reals_loop(input<std::uint8_t> x, output<float> y) {
    for (long i = 0; i < items; ++i) y[i] = static_cast<float>(x[i]) / 255;
}

constexpr void ramp(in<double, n> x, out<double, n> y) { y = x * cast<double>(iota<n>(x)); }

void ramp_loop(input<double> x, output<double> y) {
    for (int i = 0; i < items; ++i) y[i] = x[i] * i;
}

constexpr void digits(in<std::int32_t, n> x, out<std::int32_t, n> y) { y = floor_divide(x, 10) + remainder(x, 10); }

void digits_loop(input<std::int32_t> x, output<std::int32_t> y) {
    for (long i = 0; i < items; ++i) {
        const std::int32_t tens = x[i] / 10 - (x[i] % 10 < 0 ? 1 : 0);
        y[i] = tens + x[i] - 10 * tens;
    }
}

}  // namespace

int main(int count, char** arguments) {
    return run_row(count, arguments,
                   {{"choice", [] { compare<choice, std::int32_t>(choice_loop, items, items, -20, 20); }},
                    {"bytes", [] { compare<brighten, std::uint8_t>(brighten_loop, items, items, 0, 255); }},
                    {"count", [] { compare<count_between, float, std::int64_t>(count_between_loop, items, 1, 0, 1); }},
                    {"sum", [] { compare<total, std::int32_t, std::int64_t>(total_loop, items, 1, 0, 1000); }},
                    {"cast", [] { compare<to_reals, std::uint8_t, float>(to_reals_loop, items, items, 0, 255); }},
                    {"iota", [] { compare<ramp, double>(ramp_loop, items, items, 0, 1); }},
                    {"division", [] { compare<digits, std::int32_t>(digits_loop, items, items, -1000, 1000); }}});
}
