#include <thrust/device_vector.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <weft/cublas.hpp>
#include <weft/nn.hpp>

// Prints the seconds of each row on a GPU. An argument divides the sizes, for a trial run.

using namespace weft;
using floats = thrust::device_vector<float>;

constexpr auto n = dim<"n">;

constexpr void adam(in<float, n> g, var<float, n> w, var<float, n> m, var<float, n> v) {
    const auto m1 = update(m, 0.9F * m + 0.1F * g);
    const auto v1 = update(v, 0.999F * v + 0.001F * g * g);
    update(w, w - 1e-3F * m1 / (sqrt(v1) + 1e-8F));
}

constexpr void softmax_rows(in<float, n, 1024> x, out<float, n, 1024> y) { y = softmax<1>(x); }

constexpr void layer_norm_rows(params p, in<float, n, 1024> x, out<float, n, 1024> y) { y = nn::layer_norm(p, x); }

constexpr void train(params p, in<float, 64, 784> x, in<std::int64_t, 64> labels, out<float> loss) {
    loss = nn::cross_entropy(nn::linear<10>(p / "fc2", relu(nn::linear<256>(p / "fc1", x))), labels);
    nn::sgd(nn::gradients(p, loss), 0.01);
}

void require(bool holds, const char* what) {
    if (!holds) std::fprintf(stderr, "%s is wrong\n", what), std::exit(1);
}

/// The median of five rounds, after one to warm up.
template <class Work>
void report(const char* name, std::size_t calls, const Work& work) {
    std::vector<double> rounds;
    for (int round = 0; round < 6; ++round) {
        const auto start = std::chrono::steady_clock::now();
        for (std::size_t call = 0; call < calls; ++call) work();
        require(cudaStreamSynchronize(nullptr) == cudaSuccess, name);
        rounds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(rounds.begin() + 1, rounds.end());
    std::printf("%s %g\n", name, rounds[3] / static_cast<double>(calls));
}

std::vector<float> random_floats(std::size_t count) {
    std::vector<float> all(count);
    std::minstd_rand random;
    for (float& each : all) each = std::uniform_real_distribution<float>(0, 1)(random);
    return all;
}

int main(int count, char** arguments) {
    const std::size_t divisor = count > 1 ? std::max(std::strtoul(arguments[1], nullptr, 10), 1UL) : 1;
    const auto calls = [&](std::size_t full) { return std::max<std::size_t>(full / divisor, 1); };
    {
        const std::size_t size = calls(std::size_t{1} << 28);
        floats g(size, 1), w(size), m(size), v(size);
        program<adam, on_cuda> step;
        step(g, w, m, v);
        require(std::abs(w[size - 1] + 3.16228e-3F) < 1e-7F, "adam");
        report("adam", calls(10), [&] { step(g, w, m, v); });
        report("copy", calls(10), [&] {
            cudaMemcpyAsync(w.data().get(), g.data().get(), size * sizeof(float), cudaMemcpyDeviceToDevice, nullptr);
        });
    }
    {
        const std::vector<float> host = random_floats(calls(65536) * 1024);
        floats x(host), y(host.size());
        const std::span<const float> last_row(&host[host.size() - 1024], 1024);
        std::vector<float> wanted(1024);
        program<softmax_rows, on_cuda> soft;
        report("softmax", calls(50), [&] { soft(x, y); });
        program<softmax_rows, reference>()(last_row, wanted);
        require(std::abs(y[host.size() - 1] / wanted.back() - 1) < 1e-5F, "softmax");

        program<layer_norm_rows, on_cuda> norm;
        weights gains;
        norm.initialize(gains);
        const device_weights store(gains);
        report("layer-norm", calls(50), [&] { norm(store, x, y); });
        program<layer_norm_rows, reference>()(gains, last_row, wanted);
        require(std::abs(y[host.size() - 1] - wanted.back()) < 1e-5F, "layer-norm");
    }
    program<train, on_cuda, with_cublas> step;
    weights start;
    step.initialize(start);
    device_weights store(start);
    const floats x(random_floats(64 * 784));
    const thrust::device_vector<std::int64_t> labels(64, 3);
    floats loss(1);
    const recording once = step.capture(store, x, labels, loss);
    once.replay();
    const float first = loss[0];
    report("train-step", calls(1000), [&] { once.replay(); });
    require(loss[0] < first, "train-step");
}
