#include <algorithm>
#include <set>
#include <weft/cublas.hpp>
#include <weft/cudnn.hpp>
#include <weft/nn.hpp>

#include "device.hpp"

using namespace weft;
using namespace harness;

namespace networks {

constexpr void gemms(in<float, n, m> a, in<float, n, m, col_major> b, in<float> rate, in<double, 2, 3, n, m> batch,
                     var<float, m, m> w, out<float, n, n, col_major> c, acc<double, 2, 3, n, n> totals) {
    update(w, w - 0.5F * matmul(transpose(a), b));
    c = rate * matmul(a, transpose(b));
    totals += matmul(batch, transpose(batch(0, 0)));
}

constexpr nn::conv uneven{.stride = {2, 1}, .padding = {1, 2}, .dilation = {1, 2}, .groups = 2};

constexpr void images(in<double, n, 4, 7, m> x, in<double, 6, 2, 3, 2> w, in<double, 6> bias,
                      out<double, n, 6, 4, m + 2> y, acc<double, n, 4, 7, m> by_x, out<double, 6, 2, 3, 2> by_w,
                      out<double, n, 4, m + 1> lopsided) {
    y = nn::conv2d<uneven>(x, w, bias);
    const auto pooled = nn::max_pool2d<nn::pool{.kernel = 3, .stride = 2, .padding = 1}>(y);
    const auto smooth =
        nn::avg_pool2d<nn::pool{.kernel = 2, .stride = 1, .padding = 1, .count_include_pad = false}>(pooled);
    const auto [dx, dw] = grad(sum(smooth * smooth), x, w);
    by_x += dx, by_w = dw;
    lopsided =
        nn::conv1d<nn::conv{.padding = 0, .padding_after = 2}>(x(whole, range<0, 2>, 0), w(range<0, 4>, whole, 0));
}

constexpr void train(params p, in<float, n, 1, 4, 4> x, in<std::int64_t, n> labels, out<float> loss) {
    const auto features = relu(nn::conv2d<4, 3>(p / "conv", x));
    const auto hidden = nn::layer_norm(p / "norm", nn::dropout(p, reshape<n, 16>(features), 0.25));
    loss = nn::cross_entropy(nn::linear<3>(p / "fc", hidden), labels);
    nn::adam(nn::gradients(p, loss), 0.02);
}

constexpr void normed(params p, in<float, n, 1024> x, out<float, n, 1024> y) { y = nn::layer_norm(p, x); }

static_assert(plan<normed, on_cuda>.kernels == 1);

/// The gradient by `y` is a constant, and `x` is both operands of one convolution.
constexpr void odd_operands(in<double, 2, 1, n> x, in<double, 3, 1, 2> w, out<double, 3, 1, 2> by_w,
                            acc<double, 2, 2, 1> squares) {
    const auto y = nn::conv1d(x, w);
    by_w = grad(sum(y), w), squares += nn::conv1d(x, x);
}

template <auto F, class... Options>
constexpr int calls_named(std::string_view name) {
    int count = 0;
    for (const ir::node each : graph_of<F, Options...>)
        count += ir::visit(
            each, ir::cases{[&](ir::call call) { return call.name() == name ? 1 : 0; }, [](ir::node) { return 0; }});
    return count;
}

#if defined(WEFT_EMULATED_DEVICE)
/// Those since the last call of this, sorted and without repeats.
std::string library_calls() {
    const std::vector<std::string> all = std::exchange(emulated::device.library_calls, {});
    std::string joined;
    for (const std::string& each : std::set(all.begin(), all.end())) joined += (joined.empty() ? "" : ", ") + each;
    return joined;
}
#endif

}  // namespace networks

using namespace networks;

TEST_CASE("cuBLAS takes transposes, constant factors and sums, and leaves odd strides to the plain kernel") {
    agree_on_device<gemms, with_cublas>(
        {{{"n", 5}, {"m", 7}}, {{"n", 1}, {"m", 3}}, {{"n", 3}, {"m", 1}}, {{"n", 3}, {"m", 0}}});
#if defined(WEFT_EMULATED_DEVICE)
    CHECK(library_calls() == "gemm x1, gemm x1 adds, gemm x3 adds, gemm x6 adds");
#endif
    device_floats a(floats{1, 2, 3, 4}), b(floats{1, 0, 0, 1}), w(4), c(4);
    thrust::device_vector<double> batch(24), totals(24);
    program<gemms, on_cuda, with_cublas>()(view(a.data().get() + 2, {2, 2}, {-2, 1}), b, 2.F, batch, w, c, totals);
    CHECK(on_host(w) == floats{-1.5F, -0.5F, -2, -1});
    CHECK(on_host(c) == floats{6, 2, 8, 4});
}

TEST_CASE("convolution and pooling and their gradients agree with the reference, through cuDNN and without") {
    const std::initializer_list<dim_values> sizes = {{{"n", 2}, {"m", 5}}, {{"n", 0}, {"m", 3}}};
    agree_on_device<images, with_cudnn>(sizes);
#if defined(WEFT_EMULATED_DEVICE)
    // Padded arrays go to the plain kernels, and so does what cuDNN refuses.
    std::erase_if(emulated::device.library_calls, [](const std::string& each) { return each.starts_with("gemm"); });
    CHECK(library_calls() == "forward, to input adds, to weights");
    emulated::device.supports_convolutions = false;
    agree_on_device<images, with_cudnn>(sizes);
    emulated::device.supports_convolutions = true;
#endif
}

TEST_CASE("cuDNN is a back end, which takes the convolutions and leaves the poolings") {
    static_assert(calls_named<images, with_cudnn>("cuDNN") == 4 && calls_named<images, with_cudnn>("conv") == 0);
    static_assert(calls_named<odd_operands, with_cudnn>("cuDNN") == 2);
    static_assert(plan<odd_operands, on_cuda, with_cudnn>.temporaries == 0);
    agree_on_device<odd_operands, with_cudnn>({{{"n", 4}}, {{"n", 7}}, {{"n", 2001}}});
#if defined(WEFT_EMULATED_DEVICE)
    CHECK(library_calls().find("forward adds") != std::string::npos);
#endif
}

TEST_CASE("a replayed training step follows the host's, with the same random numbers") {
    constexpr std::size_t batch = 12;
    floats x(batch * 16);
    longs labels(batch);
    for (std::size_t i = 0; i < x.size(); ++i)
        labels[i / 16] = static_cast<std::int64_t>(i / 16 % 3), x[i] = std::sin(static_cast<float>(i * i % 48));
    weights wanted, got;
    program<train, reference> oracle;
    program<train, on_cuda, with_cublas, with_cudnn> step;
    oracle.initialize(wanted, 1), step.initialize(got, 1);
    device_weights store(got);
    const device_floats device_x(x);
    const thrust::device_vector<std::int64_t> device_labels(labels);
    device_floats device_loss(1);
    const recording once = step.capture(store, device_x, device_labels, device_loss);
    floats losses(12);
    for (float& loss : losses) {
        oracle(wanted, x, labels, loss), once.replay();
        CHECK(on_host(device_loss)[0] == doctest::Approx(loss).epsilon(1e-3));
    }
    CHECK(losses.back() < losses.front() * 0.7F);
    step.synchronize(), store.download(got);
    CHECK(got.get<std::int64_t>("random.calls")[0] == 12);
    for (std::size_t i = 0; i < 48; ++i)
        CHECK(got.get<float>("fc.weight")[i] == doctest::Approx(wanted.get<float>("fc.weight")[i]).epsilon(1e-3));

    // A bad label changes no weight, no moment and no counter.
    labels[5] = 3;
    const device_longs bad_labels(labels);
    step(store, device_x, bad_labels, device_loss);
    weights after;
    CHECK(says(store.try_download(after), "the index 3 is out of range"));
    store.download(after);
    for (const stored_tensor& each : got) CHECK(std::ranges::equal(each.bytes(), after.find(each.name())->bytes()));
}

#if defined(WEFT_EMULATED_DEVICE)
namespace networks {
constexpr void both(in<float, 1, 1, n> x, in<float, n, n> a, out<float, 1, 1, 1> y, out<float, n, n> b) {
    y = nn::conv1d(x, x), b = matmul(a, a);
}
}  // namespace networks

TEST_CASE("TF32 is used only on request, the libraries allocate nothing in a call, and their failures are statuses") {
    device_floats x(2), a(4), y(1), b(4);
    program<both, on_cuda, with_cublas, with_cudnn, allow_tf32> run;
    run.reserve(given(n, 2)), library_calls();
    const emulated::observations before = emulated::device;
    run(x, a, y, b);
    CHECK(library_calls() == "forward tf32, gemm x1 tf32");
    CHECK((emulated::device.allocations == before.allocations && emulated::device.late_loads == before.late_loads));
    emulated::device.failing_in = 3;  // a call first looks at its stream twice, and orders it
    CHECK(says(run.try_run(x, a, y, b), "cuDNN: "));
    emulated::device.failing_in = 4;
    CHECK(says(run.try_run(x, a, y, b), "cuBLAS: "));
}
#endif
