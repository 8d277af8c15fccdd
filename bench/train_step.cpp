#include <weft/nn.hpp>

#include "race.hpp"

using namespace weft;

constexpr std::size_t batch = std::size_t{64} * bench::scale;
constexpr float rate = 0.01F;

template <class T>
constexpr void train(params p, in<T, batch, 784> x, in<std::int64_t, batch> labels, out<T> loss) {
    loss = nn::cross_entropy(nn::linear<10>(p / "fc2", relu(nn::linear<256>(p / "fc1", x))), labels);
    nn::sgd(nn::gradients(p, loss), rate);
}

#if defined(WEFT_WITH_EIGEN)
/// The same step, differentiated by hand. Each sample is a column, and the updates are the products' own sums.
struct in_eigen {
    Eigen::MatrixXf w1, w2, hidden{256, batch}, back{256, batch}, scores{10, batch};
    Eigen::VectorXf b1, b2;

    explicit in_eigen(const weights& store)
        : w1(Eigen::MatrixXf::Map(store.get<float>("fc1.weight").data(), 784, 256).transpose()),
          w2(Eigen::MatrixXf::Map(store.get<float>("fc2.weight").data(), 256, 10).transpose()),
          b1(Eigen::VectorXf::Map(store.get<float>("fc1.bias").data(), 256)),
          b2(Eigen::VectorXf::Map(store.get<float>("fc2.bias").data(), 10)) {}

    float step(const float* samples, const std::int64_t* labels) {
        const auto x = Eigen::MatrixXf::MapAligned(samples, 784, batch);
        hidden.noalias() = w1 * x;
        hidden = (hidden.colwise() + b1).cwiseMax(0.0F);
        scores.noalias() = w2 * hidden;
        float loss = 0;
        for (int i = 0; i < int{batch}; ++i) {
            auto own = scores.col(i).array();
            own += b2.array();
            own = (own - own.maxCoeff()).exp();
            own /= own.sum();
            loss -= std::log(own[labels[i]]);
            own[labels[i]] -= 1;
        }
        scores *= rate / batch;
        back.noalias() = w2.transpose() * scores;
        back = (hidden.array() > 0).select(back, 0.0F);
        w2.noalias() -= scores * hidden.transpose(), b2 -= scores.rowwise().sum();
        w1.noalias() -= back * x.transpose(), b1 -= back.rowwise().sum();
        return loss / batch;
    }
};
#endif

int main() {
    const auto x = bench::random_array<float>(batch * 784, 0, 1);
    const auto labels = bench::random_array<std::int64_t>(batch, 0, 10);
    weights store(bench::memory(std::size_t{1} << 20U));
    program<train<float>> step;
    step.initialize(store);

    weights exact;
    program<train<double>, reference>::initialize(exact);
    double exact_loss = 0;
    for (int i = 0; i < 2; ++i)
        program<train<double>, reference>()(exact, std::vector<double>(x.begin(), x.end()), labels, exact_loss);

    // The second loss shows whether the first step was right.
    float loss = 0;
    bench::race race([&](const auto& work) { return work(), work(), std::abs(loss / exact_loss - 1); });
#if defined(WEFT_WITH_EIGEN)
    in_eigen peer(store);
    race.enter_eigen([&] { loss = peer.step(x.data(), labels.data()); });
#endif
    race.enter("weft", [&] { step(store, x, labels, loss); });
    race.run();
}
