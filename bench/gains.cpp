// Races a graph against itself without one optimisation, which the argument names.

#include <weft/nn.hpp>

#include "race.hpp"

using namespace weft;

constexpr auto n = dim<"n">;
constexpr auto inner = range<1, -1>;

constexpr void distances(params p, in<float, n, 1024> x, out<float, n> y) {
    y = sum<1>(x * x) - 2 * matmul(x, p.get<float, 1024>("w", init::normal(0, 1)));
}

constexpr void attention(params, in<float, 12, 512, 64> x, out<float, 12, 512, 64> y) {
    y = nn::scaled_dot_product_attention(x, x, x, nn::no_mask);
}

constexpr void convolution(params p, in<float, 1, 128, 28, 28> x, out<float, 1, 128, 28, 28> y) {
    constexpr nn::conv same{.padding = 1};
    y = nn::conv2d<128, 3, same>(p / 1, relu(nn::conv2d<128, 3, same>(p / 0, x)));
}

constexpr void eight_sweeps(params, in<float, n, 4096> x, out<float, n, 4096> y) {
    tensor t = x;
    for (int i = 0; i < 8; ++i) t(inner, inner) = (t(range<0, -2>, inner) + t(range<2>, inner)) / 2;
    y = t;
}

constexpr void perceptron(params p, in<float, 16> x, out<float, 4> y) {
    y = nn::linear<4>(p / 1, relu(nn::linear<32>(p / 0, x)));
}

constexpr void squash(params, in<float, n> x, out<float, n> y) { y = tanh(exp(x)); }
constexpr void twice(params, in<float, n> x, out<float, n> y) { y = 2 * x; }
constexpr void gram(params, in<float, 256, 256> x, out<float, 256, 256> y) { y = matmul(x, x); }
constexpr void layer(params p, in<float, 16, 768> x, out<float, 16, 768> y) { y = nn::linear<768>(p, x); }

constexpr void strain(params, in<float, n, 3, 3> f, out<float, n, 3, 3> c) { c = matmul(permute<0, 2, 1>(f), f); }

constexpr void smooth(params, in<float, n> x, out<float, n> y) {
    y = scan<0>(x(0), x, [](auto h, auto sample) { return std::pair{0.9 * h + sample, h}; }).second;
}

constexpr void curvature(params, in<float, n + 2> x, out<float, n> y) {
    const auto slope = x(range<1>) - x(range<0, -1>);
    y = slope(range<1>) - slope(range<0, -1>);
}

constexpr void look_up(params, in<float, n> x, out<float, n> y) {
    y = x * take<0>(x(range<0, 256>), cast<std::int32_t>(abs(x) * 255));
}

constexpr void costly_slopes(params, in<float, n, 4096> x, out<float, n, 4096> y) {
    const auto height = exp(x);
    y = x;
    y(whole, range<1>) = height(whole, range<1>) - height(whole, range<0, -1>);
}

constexpr void time_loop(params, in<float, n, 512> x, out<float, n, 512> y) {
    const auto sweep = [](auto now, auto) {
        auto next = now;
        next(inner, inner) = (now(range<0, -2>, inner) + now(inner, range<2>)) / 2;
        return std::pair{next, std::tuple{}};
    };
    y = scan<0>(x, iota<32>(x), sweep).first;
}

constexpr void periodic(params, in<float, n, 512> x, out<float, n, 512> y) {
    y = roll<0, 1>(x) + roll<0, -1>(x) + roll<1, 1>(x) + roll<1, -1>(x) - 4 * x;
}

constexpr void stages(params, in<float, 24, n> x, out<float, 24, n> y) {
    auto rows = [&]<int... Row>(std::integer_sequence<int, Row...>) {
        return std::array{x(Row) * x(Row)...};
    }(std::make_integer_sequence<int, 24>{});
    for (int stage = 0; stage < 3; ++stage)
        for (auto& row : rows) row = row * x(stage) + x(stage + 1);
    for (int index = 0; const auto& row : rows) y(index++) = row;
}

constexpr void triangle(params, in<float, 256, 256> x, out<float, 256, 256> y) {
    y = where(expand_dims<1>(iota<256>(x)) > iota<256>(x), tanh(exp(x)), x);
}

constexpr void deposit(params, in<float, n> x, out<float, 256> y) {
    const auto wide = cast<double>(x);
    y = cast<float>(scatter_add<0>(zeros<double, 256>(x), cast<std::int32_t>(abs(x) * 255), wide * wide));
}

constexpr void kinetics(params, in<float, 30, n> x, out<float, 30, n> y) {
    y = zeros_like(x);
    for (int r = 0; r < 90; ++r) {
        const auto rate = (1 + r) * x(r % 30) * x(r * 7 % 29);
        y(r % 30) -= rate;
        y(r * 11 % 23) += rate;
    }
}

constexpr void squares(params, in<float, n, 2> z, out<float, n, 2> y) {
    y(whole, 0) = z(whole, 0) * z(whole, 0) - z(whole, 1) * z(whole, 1);
    y(whole, 1) = 2 * z(whole, 0) * z(whole, 1);
}

constexpr void ramp(params, in<float, n> x, out<float, n> y) {
    const auto steps = cast<double>(iota<16 * n>(x));
    y = x * cast<float>(mean(steps * steps));
}
constexpr void cubes(params, in<float, n> x, out<float, n> y) { y = pow(x, 3) / 6; }

constexpr void scaled_product(params, in<float, n, 1024> x, out<float, n> y) { y = matmul(3 * x, x(0)); }

template <auto F, gain Gain, std::size_t Inputs, std::size_t Outputs = Inputs>
void compare() {
    const auto x = bench::random_array<float>(Inputs), y = bench::random_array<float>(Outputs);
    weights store;
    program<F> with;
    program<F, without<Gain>> lacking;
    with.initialize(store);
    lacking(store, x, y);
    const std::vector<double> expected(y.begin(), y.end());
    bench::race race(bench::writes(y, [&](std::size_t i) { return expected[i]; }));
    race.enter("weft", [&] { with(store, x, y); });
    race.enter("without", [&] { lacking(store, x, y); });
    race.run();
}

int main(int count, char** arguments) {
    constexpr std::size_t large = std::size_t{1} << 24U, image = std::size_t{128} * 28 * 28;
    const std::pair<std::string_view, void (*)()> rows[] = {
        {"bands", compare<distances, gain::bands, large, large / 1024>},
        {"slices", compare<attention, gain::slices, std::size_t{12} * 512 * 64>},
        {"channels-last", compare<convolution, gain::channels_last, image>},
        {"winograd", compare<convolution, gain::winograd, image>},
        {"wavefronts", compare<eight_sweeps, gain::wavefronts, large>},
        {"inlining", compare<perceptron, gain::inlining, 16, 4>},
        {"interleaving", compare<squash, gain::interleaving, 2048>},
        {"vector-math", compare<squash, gain::vector_math, 2048>},
        {"streaming", compare<twice, gain::streaming, large>},
        {"tiles", compare<gram, gain::tiles, std::size_t{256} * 256>},
        {"kept-weights", compare<layer, gain::kept_weights, std::size_t{16} * 768>},
        {"unrolling", compare<strain, gain::unrolling, std::size_t{9} << 16U>},
        {"inner-scans", compare<smooth, gain::inner_scans, std::size_t{1} << 16U>},
        {"recomputation", compare<curvature, gain::recomputation, large + 2, large>},
        {"chains", compare<costly_slopes, gain::chains, large>},
        {"own-rank", compare<scaled_product, gain::own_rank, large, large / 1024>},
        {"double-buffering", compare<time_loop, gain::double_buffering, std::size_t{512} * 512>},
        {"borders", compare<periodic, gain::borders, std::size_t{512} * 512>},
        {"inner-gathers", compare<look_up, gain::inner_gathers, std::size_t{1} << 16U>},
        {"instruction-order", compare<stages, gain::instruction_order, std::size_t{24} * 200>},
        {"inner-scatters", compare<deposit, gain::inner_scatters, std::size_t{1} << 16U, 256>},
        {"long-kernels", compare<kinetics, gain::long_kernels, std::size_t{30} * 100'000>},
        {"paired-fields", compare<squares, gain::paired_fields, 4096>},
        {"integer-vectors", compare<ramp, gain::integer_vectors, 4096>},
        {"literal-operands", compare<cubes, gain::literal_operands, 4096>},
        {"skipping", compare<triangle, gain::skipping, std::size_t{256} * 256>}};
    for (const auto& [name, run] : rows)
        if (count > 1 && name == arguments[1]) return run(), 0;
    std::fputs("usage: bench_gains GAIN\n", stderr);
    return 2;
}
