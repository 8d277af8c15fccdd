// Races the short formula that the argument names against the plain loop for it.

#include <map>
#include <weft/weft.hpp>

#include "race.hpp"

using namespace weft;

namespace {

constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;
constexpr long items = 1 << 15;
constexpr long side = 256;

template <class T>
using input = const T* __restrict;
template <class T>
using output = T* __restrict;

/// `F` and `loop` fill `results` elements from an array of `inputs`, whose values lie from `low` to `high`.
template <auto F, class In, class Out = In>
void compare(auto loop, long inputs, long results, double low, double high, auto... givens) {
    const auto x = bench::random_array<In>(static_cast<std::size_t>(inputs), low, high);
    const auto y = bench::random_array<Out>(static_cast<std::size_t>(results), 0, 1);
    std::vector<Out> expected(y.size());
    loop(x.data(), expected.data());
    bench::race race([&](const auto& work) {
        std::ranges::fill(y, Out{99});
        work();
        return bench::error_of(y, [&](std::size_t i) { return static_cast<double>(expected[i]); });
    });
    program<F> run;
    race.enter("weft", [&] { run(givens..., x, y); });
    race.enter("loop", [&] { loop(x.data(), y.data()); });
    race.run();
}

constexpr void biquad(in<float, n> x, out<float, n> y) {
    const auto step = [](auto past, auto sample) {
        const auto next = sample - 0.25 * past.second + 0.5 * past.first;
        return std::pair{std::pair{next, past.first}, next};
    };
    y = scan<0>(std::pair{zeros<float>(x), zeros<float>(x)}, x, step).second;
}

void biquad_loop(input<float> x, output<float> y) {
    float first = 0, second = 0;
    for (long i = 0; i < items; ++i) second = std::exchange(first, y[i] = x[i] - 0.25F * second + 0.5F * first);
}

constexpr void smooth_rows(in<double, n, m> x, out<double, n, m> y) {
    y = scan<1>(zeros<double, n>(x), x, [](auto h, auto sample) {
            return std::pair{0.9 * h + sample, 0.9 * h + sample};
        }).second;
}

void smooth_rows_loop(input<double> x, output<double> y) {
    for (long row = 0; row < side * side; row += side) {
        double h = 0;
        for (long i = row; i < row + side; ++i) y[i] = h = 0.9 * h + x[i];
    }
}

template <long Size>
constexpr void squares(in<double, n, Size, Size> a, out<double, n, Size, Size> c) {
    c = matmul(a, a);
}

template <long Size>
void squares_loop(input<double> a, output<double> c) {
    for (long item = 0; item < items * 4; item += Size * Size)
        for (long i = 0; i < Size && item + Size * Size <= items * 4; ++i)
            for (long j = 0; j < Size; ++j) {
                double total = 0;
                for (long k = 0; k < Size; ++k) total += a[item + i * Size + k] * a[item + k * Size + j];
                c[item + i * Size + j] = total;
            }
}

template <long Size>
void compare_squares() {
    constexpr long count = items * 4 / (Size * Size) * Size * Size;
    compare<squares<Size>, double>(squares_loop<Size>, count, count, -1, 1);
}

constexpr void cross(in<double, n, 2, 3> x, out<double, n, 3> y) {
    const auto a = x(whole, 0), b = x(whole, 1);
    y = roll<1, -1>(a) * roll<1, 1>(b) - roll<1, 1>(a) * roll<1, -1>(b);
}

void cross_loop(input<double> x, output<double> y) {
    for (long i = 0; i < items; ++i)
        for (long c = 0; c < 3; ++c)
            y[3 * i + c] = x[6 * i + (c + 1) % 3] * x[6 * i + 3 + (c + 2) % 3] -
                           x[6 * i + (c + 2) % 3] * x[6 * i + 3 + (c + 1) % 3];
}

constexpr void directions(in<float, n, 3> x, out<float, n, 3> y) { y = x / sqrt(sum<1>(x * x, keep_dims)); }

void directions_loop(input<float> x, output<float> y) {
    for (long i = 0; i < 3 * items; i += 3) {
        const float length = std::sqrt(x[i] * x[i] + x[i + 1] * x[i + 1] + x[i + 2] * x[i + 2]);
        for (long c = 0; c < 3; ++c) y[i + c] = x[i + c] / length;
    }
}

constexpr void interpolate(in<double, n> x, out<double, n> y) {
    const auto table = x(range<0, 257>);
    const auto place = x * 256;
    const auto cell = cast<std::int32_t>(place);
    const auto left = take<0>(table, cell);
    y = left + (place - cast<double>(cell)) * (take<0>(table, cell + 1) - left);
}

void interpolate_loop(input<double> x, output<double> y) {
    for (long i = 0; i < items; ++i) {
        const auto cell = static_cast<std::int32_t>(x[i] * 256);
        y[i] = x[cell] + (x[i] * 256 - cell) * (x[cell + 1] - x[cell]);
    }
}

constexpr void histogram(in<std::uint8_t, n> x, out<std::int32_t, 256> y) {
    y = scatter_add<0>(zeros<std::int32_t, 256>(x), x, 1);
}

void histogram_loop(input<std::uint8_t> x, output<std::int32_t> y) {
    std::fill(y, y + 256, 0);
    for (long i = 0; i < items; ++i) ++y[x[i]];
}

constexpr void integers(in<std::int32_t, n> x, out<std::int32_t, n> y) { y = where(x > 7, 3 * x + 1, x - 5); }

void integers_loop(input<std::int32_t> x, output<std::int32_t> y) {
    for (long i = 0; i < items; ++i) y[i] = x[i] > 7 ? 3 * x[i] + 1 : x[i] - 5;
}

constexpr void downsample(in<float, 2 * n, 2 * m> x, out<float, n, m> y) { y = sum<1, 3>(reshape<n, 2, m, 2>(x)); }

void downsample_loop(input<float> x, output<float> y) {
    for (long i = 0; i < side; ++i)
        for (long j = 0, at = 4 * side * i; j < side; ++j, at += 2)
            y[i * side + j] = x[at] + x[at + 1] + x[at + 2 * side] + x[at + 2 * side + 1];
}

constexpr void periodic(in<double, n, m> u, out<double, n, m> v) {
    v = roll<0, 1>(u) + roll<0, -1>(u) + roll<1, 1>(u) + roll<1, -1>(u) - 4 * u;
}

void periodic_loop(input<double> u, output<double> v) {
    for (long i = 0; i < side; ++i) {
        const double *row = u + i * side, *above = u + (i + side - 1) % side * side, *below = u + (i + 1) % side * side;
        const auto at = [&](long j, long left, long right) {
            v[i * side + j] = above[j] + below[j] + row[left] + row[right] - 4 * row[j];
        };
        at(0, side - 1, 1);
        for (long j = 1; j < side - 1; ++j) at(j, j - 1, j + 1);
        at(side - 1, side - 2, 0);
    }
}

constexpr void power(in<double, n> x, out<double, n> y) { y = pow(x, 1.4); }

void power_loop(input<double> x, output<double> y) {
    for (long i = 0; i < items; ++i) y[i] = std::pow(x[i], 1.4);
}

}  // namespace

int main(int count, char** arguments) {
    constexpr long grid = side * side;
    const std::map<std::string_view, void (*)()> rows = {
        {"biquad", [] { compare<biquad, float>(biquad_loop, items, items, -1, 1); }},
        {"scan-rows", [] { compare<smooth_rows, double>(smooth_rows_loop, grid, grid, -1, 1, given(n, side)); }},
        {"products-2", compare_squares<2>},
        {"products-3", compare_squares<3>},
        {"products-8", compare_squares<8>},
        {"cross", [] { compare<cross, double>(cross_loop, 6 * items, 3 * items, -1, 1); }},
        {"directions", [] { compare<directions, float>(directions_loop, 3 * items, 3 * items, 1, 2); }},
        {"interpolate", [] { compare<interpolate, double>(interpolate_loop, items, items, 0, 1); }},
        {"histogram", [] { compare<histogram, std::uint8_t, std::int32_t>(histogram_loop, items, 256, 0, 255); }},
        {"integers", [] { compare<integers, std::int32_t>(integers_loop, items, items, -20, 20); }},
        {"downsample",
         [] { compare<downsample, float>(downsample_loop, 4 * grid, grid, -1, 1, given(n, side), given(m, side)); }},
        {"periodic", [] { compare<periodic, double>(periodic_loop, grid, grid, -1, 1, given(n, side)); }},
        {"power", [] { compare<power, double>(power_loop, items, items, 0.1, 10); }}};
    if (count < 2 || !rows.contains(arguments[1])) return std::fputs("usage: bench_loops FORMULA\n", stderr), 2;
    rows.at(arguments[1])();
}
