#include <thrust/device_vector.h>

#include <cstdio>
#include <weft/cuda.hpp>
#include <weft/nn.hpp>
using namespace weft;

// Fits a tiny network to a curve on the GPU, and then calls it from a kernel of its own.

constexpr int points = 64;

constexpr auto network(params p, auto x) { return nn::linear<1>(p / "out", tanh(nn::linear<8>(p / "in", x))); }

constexpr void train(params p, in<float, points, 1> x, out<float> loss) {
    const auto error = network(p, x) - sin(2 * x);
    loss = mean(error * error);
    nn::sgd(nn::gradients(p, loss), 0.1);
}

constexpr void predict(params p, in<float, 1> x, out<float, 1> y) { y = network(p, x); }

__global__ void deviations(per_thread<predict> model, const float* x, float* deviation) {
    float y[1];
    model(x + threadIdx.x, y);
    deviation[threadIdx.x] = y[0] - sinf(2 * x[threadIdx.x]);
}

int main() {
    program<train, on_cuda> step;
    if (const status ready = step.try_reserve(); !ready.ok()) return std::puts(ready.message().c_str()), 77;

    std::vector<float> grid(points);
    for (std::size_t i = 0; i < points; ++i) grid[i] = 2 * static_cast<float>(i) / points - 1;

    weights first;
    step.initialize(first);
    device_weights store(first);
    thrust::device_vector<float> x(grid), loss(1);
    step(store, x, loss);  // enqueued on the default stream
    const recording again = step.capture(store, x, loss);
    for (int i = 0; i < 100; ++i) again.replay();
    step.synchronize();

    thrust::device_vector<float> deviation(points);
    cudaLaunchConfig_t config{};
    config.gridDim = 1, config.blockDim = points;
    if (cudaLaunchKernelEx(&config, deviations, per_thread<predict>(store), x.data().get(), deviation.data().get()) !=
        cudaSuccess)
        return 1;
    const float last = loss[0], middle = deviation[points / 2];
    std::printf("loss %g, deviation at 0: %g\n", last, middle);
    return last < 0.05F && middle * middle < 0.05F ? 0 : 1;
}
