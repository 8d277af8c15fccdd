#include <weft/nn.hpp>

#include "race.hpp"

using namespace weft;

constexpr std::size_t batch = 64;
constexpr float rate = 0.01F;

template <class T>
constexpr void train(params p, in<T, batch, 784> x, in<std::int64_t, batch> labels, out<T> loss) {
    loss = nn::cross_entropy(nn::linear<10>(p / "fc2", relu(nn::linear<256>(p / "fc1", x))), labels);
    nn::sgd(nn::gradients(p, loss), rate);
}

int main() {
    const auto x = bench::random_array<float>(batch * 784, 0, 1);
    const auto labels = bench::random_array<std::int64_t>(batch, 0, 10);
    weights store(std::as_writable_bytes(bench::random_array<float>(1 << 18)));
    program<train<float>> step;
    step.initialize(store);

    weights exact;
    program<train<double>, reference>::initialize(exact);
    double exact_loss = 0;
    program<train<double>, reference>()(exact, std::vector<double>(x.begin(), x.end()), labels, exact_loss);

    float loss = 0;
    bench::race race([&](const auto& work) {
        work();
        double error = std::abs(loss / exact_loss - 1);
        for (const stored_tensor& each : store)
            error = std::max(error, bench::error_of(store.get<float>(each.name()),
                                                    [&](std::size_t i) { return exact.get<double>(each.name())[i]; }));
        return error;
    });
    race.enter("weft", [&] { step(store, x, labels, loss); });
    race.run();
}
