#include <complex>

#include "compare.hpp"

// Complex formulas against loops over std::complex. Those spell their products out, since the operator's test for
// infinities would keep them from vectors.

using namespace weft;
using namespace std::complex_literals;
using loops::items;
using loops::n;
using loops::side;
using number = std::complex<double>;
using input = loops::input<number>;
using output = loops::output<number>;

inline number times(number a, number b) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

constexpr void product(in<number, 2, n> x, out<number, n> y) { y = x(0) * x(1) + x(0); }
constexpr void quotient(in<number, 2, n> x, out<number, n> y) { y = x(0) / x(1); }
constexpr void phase(in<number, 2, n> x, out<number, n> y) { y = x(0) * exp(1i * x(1)); }
constexpr void overlap(in<number, 2, n> x, out<number> y) { y = sum(conj(x(0)) * x(1)); }
constexpr void applied(in<number, n + 1, n> x, out<number, n> y) { y = matmul(x(range<1>), x(0)); }
constexpr void links(in<number, 2, n, 3, 3> x, out<number, n, 3, 3> y) { y = matmul(x(0), x(1)); }

template <auto F>
void compare(auto loop, long inputs, long results, long length) {
    const auto numbers = [](std::span<double> parts) { return reinterpret_cast<number*>(parts.data()); };
    const auto x = bench::random_array<double>(2 * static_cast<std::size_t>(inputs));
    const auto y = bench::random_array<double>(2 * static_cast<std::size_t>(results));
    std::vector<double> expected(y.size());
    loop(numbers(x), numbers(expected));
    bench::race race([&](const auto& work) {
        std::ranges::fill(y, NAN);
        work();
        return bench::error_of(y, [&](std::size_t i) { return expected[i]; });
    });
    program<F> run;
    race.enter("weft", [&] {
        run(given(n, length), std::span(numbers(x), x.size() / 2), std::span(numbers(y), y.size() / 2));
    });
    race.enter("loop", [&] { loop(numbers(x), numbers(y)); });
    race.run();
}

template <auto F>
void compare_pointwise(auto formula) {
    constexpr long count = items / 4;
    compare<F>(
        [formula](input x, output y) {
            for (long i = 0; i < count; ++i) y[i] = formula(x[i], x[count + i]);
        },
        2 * count, count, count);
}

void overlap_loop(input x, output y) {
    number total = 0;
    for (long i = 0; i < items / 4; ++i) total += times(conj(x[i]), x[items / 4 + i]);
    *y = total;
}

void applied_loop(input x, output y) {
    for (long i = 0; i < side; ++i) {
        number total = 0;
        for (long j = 0; j < side; ++j) total += times(x[(i + 1) * side + j], x[j]);
        y[i] = total;
    }
}

constexpr long sites = 1024;

void links_loop(input x, output y) {
    for (long s = 0; s < sites; ++s)
        for (long i = 0; i < 3; ++i)
            for (long j = 0; j < 3; ++j) {
                number total = 0;
                for (long k = 0; k < 3; ++k) total += times(x[9 * s + 3 * i + k], x[9 * (sites + s) + 3 * k + j]);
                y[9 * s + 3 * i + j] = total;
            }
}

int main(int count, char** arguments) {
    return loops::run_row(
        count, arguments,
        {{"product", [] { compare_pointwise<product>([](number a, number b) { return times(a, b) + a; }); }},
         {"quotient", [] { compare_pointwise<quotient>([](number a, number b) { return a / b; }); }},
         {"phase", [] { compare_pointwise<phase>([](number a, number b) { return times(a, exp(times(1i, b))); }); }},
         {"overlap", [] { compare<overlap>(overlap_loop, items / 2, 1, items / 4); }},
         {"applied", [] { compare<applied>(applied_loop, (side + 1) * side, side, side); }},
         {"links", [] { compare<links>(links_loop, 18 * sites, 9 * sites, sites); }}});
}
