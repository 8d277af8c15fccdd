// Networks that take one sample at a time: `mlp` or `lstm`.

#include <weft/nn.hpp>

#include "race.hpp"

using namespace weft;

// The wider layers have ten times the weights, within 3%.
constexpr int units = bench::scale == 1 ? 64 : 224, cells = bench::scale == 1 ? 32 : 104;

template <class T>
constexpr void mlp(params p, in<T, 16> x, out<T, 4> y) {
    y = nn::linear<4>(p / 2, tanh(nn::linear<units>(p / 1, tanh(nn::linear<units>(p / 0, x)))));
}

template <class T>
constexpr void lstm(params p, in<T, 1> x, var<T, cells> hidden, var<T, cells> cell, out<T, 1> y) {
    const auto gates = reshape<4, cells>(nn::linear<4 * cells>(p / "input", x) +
                                         nn::linear<4 * cells>(p / "own", hidden, nn::no_bias));
    const auto next = update(cell, sigmoid(gates(1)) * cell + sigmoid(gates(0)) * tanh(gates(2)));
    y = nn::linear<1>(p / "output", update(hidden, sigmoid(gates(3)) * tanh(next)));
}

#if defined(WEFT_WITH_EIGEN)
/// A layer of fixed size. Eigen is fastest on columns, unless they are shorter than a vector.
template <int Outputs, int Inputs>
struct layer {
    Eigen::Matrix < float, Outputs, Inputs, Outputs<8 ? Eigen::RowMajor : Eigen::ColMajor> weight;
    Eigen::Vector<float, Outputs> bias;

    layer(const weights& store, const std::string& name) {
        for (int i = 0; i < Outputs * Inputs; ++i)
            weight(i / Inputs, i % Inputs) = store.get<float>(name + ".weight")[static_cast<std::size_t>(i)];
        if (store.find(name + ".bias") != nullptr) bias = decltype(bias)::Map(store.get<float>(name + ".bias").data());
    }

    template <bool Lazily>
    Eigen::Vector<float, Outputs> times(const auto& x) const {
        if constexpr (Lazily) return weight.lazyProduct(x);
        else return weight * x;
    }
};
#endif

void race_mlp() {
    const auto x = bench::random_array<float>(16), y = bench::random_array<float>(4);
    const auto exact = bench::in_double<mlp<double>>(4, std::vector<double>(x.begin(), x.end()));
    bench::race race(bench::writes(y, [&](std::size_t i) { return exact[i]; }));
    weights store;
    program<mlp<float>> run;
    run.initialize(store);
    race.enter("weft", [&] { run(store, x, y); });
#if defined(WEFT_WITH_EIGEN)
    const layer<units, 16> first(store, "0");
    const layer<units, units> second(store, "1");
    const layer<4, units> third(store, "2");
    const auto in_eigen = [&](auto lazily) {
        using wide = Eigen::Vector<float, units>;
        const wide a =
            (first.times<lazily>(Eigen::Vector<float, 16>::MapAligned(x.data())) + first.bias).array().tanh();
        const wide b = (second.times<lazily>(a) + second.bias).array().tanh();
        Eigen::Vector4f::MapAligned(y.data()) = third.times<lazily>(b) + third.bias;
    };
    race.enter_eigen([&] { in_eigen(std::false_type{}); });
    race.enter_eigen([&] { in_eigen(std::true_type{}); }, "-lazy");
#endif
    race.run();
}

void race_lstm() {
    const auto x = bench::random_array<float>(1), y = bench::random_array<float>(1);
    const auto hidden = bench::random_array<float>(cells), cell = bench::random_array<float>(cells);
    std::vector<double> exact_hidden(cells, 0.25), exact_cell(cells, -0.5);
    const auto exact =
        bench::in_double<lstm<double>>(1, std::vector<double>{x[0]}, std::span(exact_hidden), std::span(exact_cell));
    bench::race race([&](const auto& work) {
        std::ranges::fill(hidden, 0.25F), std::ranges::fill(cell, -0.5F), y[0] = NAN;
        work();
        return std::max(bench::error_of(y, [&](std::size_t i) { return exact[i]; }),
                        bench::error_of(cell, [&](std::size_t i) { return exact_cell[i]; }));
    });
    weights store;
    program<lstm<float>> run;
    run.initialize(store);
    race.enter("weft", [&] { run(store, x, hidden, cell, y); });
#if defined(WEFT_WITH_EIGEN)
    const layer<4 * cells, 1> input(store, "input");
    const layer<4 * cells, cells> own(store, "own");
    const layer<1, cells> output(store, "output");
    const auto in_eigen = [&](auto lazily) {
        auto h = Eigen::Vector<float, cells>::MapAligned(hidden.data()),
             c = Eigen::Vector<float, cells>::MapAligned(cell.data());
        const Eigen::Array<float, 4 * cells, 1> gates = own.times<lazily>(h) + input.weight * x[0] + input.bias;
        const auto sigmoid = [&](int first) { return 0.5F + 0.5F * (0.5F * gates.segment<cells>(first)).tanh(); };
        c.array() = sigmoid(cells) * c.array() + sigmoid(0) * gates.segment<cells>(2 * cells).tanh();
        h.array() = sigmoid(3 * cells) * c.array().tanh();
        y[0] = output.weight.dot(h) + output.bias[0];
    };
    race.enter_eigen([&] { in_eigen(std::false_type{}); });
    race.enter_eigen([&] { in_eigen(std::true_type{}); }, "-lazy");
#endif
    race.run();
}

int main(int count, char** arguments) { count > 1 && std::string(arguments[1]) == "lstm" ? race_lstm() : race_mlp(); }
