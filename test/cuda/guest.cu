#include <weft/extend.hpp>

#include "device.hpp"

using namespace weft;
using namespace harness;

namespace guest {

template <class Sink>
__global__ void mirror_kernel(Sink y, operand<float, 1> x, float factor) {
    if (const std::int64_t i = own_index(); i < x.size()) y(i) = factor * x(x.size() - 1 - i);
}

template <class... Modes>
struct mirror_op {
    using modes = mode_list<Modes...>;

    template <auto N>
    static tensor<float, N> shape(tensor<float, N>) {
        return {};
    }
    static void run(auto y, operand<float, 1> x, float factor) {
        for (std::int64_t i = 0; i < x.size(); ++i) y(i) = factor * x(x.size() - 1 - i);
    }
    template <class Sink>
    static cudaError_t launch(cudaStream_t stream, Sink y, operand<float, 1> x, float factor) {
        return factor == 13 ? cudaErrorInvalidValue : launch_for(x.size(), stream, mirror_kernel<Sink>, y, x, factor);
    }
};

constexpr void hooks(in<float, n> x, acc<float, n> total, out<float, n> y, out<float, n> z) {
    total += must<mode::add_to>(op<mirror_op<mode::write, mode::add_to>>(x, 2.F));
    y = op<mirror_op<mode::add_to>>(x, 3.F);
    z = op<mirror_op<mode::write>>(full_like(x, 5), 4.F);
}

#ifdef __CUDACC__
/// The usual way to launch, which only nvcc can read.
struct chevron_op : mirror_op<mode::write> {
    template <class Sink>
    static void launch(cudaStream_t stream, Sink y, operand<float, 1> x, float factor) {
        mirror_kernel<<<unsigned(x.size() / 64 + 1), 64, 0, stream>>>(y, x, factor);
    }
};

constexpr void chevrons(in<float, n> x, out<float, n> y) { y = op<chevron_op>(x, 2.F); }
#endif

constexpr void unlucky(in<float, n> x, out<float, n> y) { y = op<mirror_op<mode::write>>(x, 13.F); }

template <class Sink>
__global__ void sine_kernel(Sink y, operand<float, 1> x) {
    if (const std::int64_t i = own_index(); i < x.size()) y(i) = sinf(x(i));
}

struct sines {
    static constexpr bool takes(ir::map it) { return it.is("sin"); }

    template <class Region, class Sink>
    static void launch(cudaStream_t stream, Region, const std::tuple<Sink>& y, const std::tuple<operand<float, 1>>& x) {
        launch_for(std::get<0>(x).size(), stream, sine_kernel<Sink>, std::get<0>(y), std::get<0>(x));
    }
};

constexpr void wave(in<float, n> x, out<float, n> y) { y = sin(x) + 1; }

constexpr void step(in<float> rate, in<std::int64_t, n> rows, var<float, n> w) {
    update(w, w + rate * flip<0>(take<0>(w, rows)));
}

/// A loop, a launch hook and a scan each write state.
constexpr void stateful(in<float, 3> x, in<std::int64_t, n> rows, var<float, n> w, acc<float, 3> total,
                        var<float, 3> decayed) {
    total += must<mode::add_to>(op<mirror_op<mode::write, mode::add_to>>(x, 2.F));
    const auto [last, all] = scan<0>(decayed, x, [](auto h, auto each) { return std::pair{h * 0.5F + each, h}; });
    update(decayed, last);
    update(w, w + take<0>(x, rows));
}

constexpr void tiny(params p, in<float, 4> x, in<float> scale, in<float, 3, 4, col_major> skip, out<float, 3> y,
                    acc<std::int64_t> best) {
    const auto hidden = tanh(matmul(p.get<float, 6, 4>("w1", init::normal(0, 1)) * 2, x) + 1);
    y = softmax<0>(matmul(hidden, p.get<float, 6, 3>("w2", init::normal(0, 1))) * scale + matmul(skip, x));
    best += argmax<0>(y);
}

__global__ void for_each_point(per_thread<tiny> net, const float* points, const float* skip, float* ys,
                               std::int64_t* bests, int count) {
    const std::int64_t i = own_index();
    if (i >= count) return;
    float y[3];
    net(points + 4 * i, 0.5F, skip, y, bests[i]);
    for (int k = 0; k < 3; ++k) ys[3 * i + k] = y[k];
}

}  // namespace guest

using namespace guest;

TEST_CASE("opaque operations and back ends run through their launch hooks, in every mode") {
    agree_on_device<hooks>();
#ifdef __CUDACC__
    agree_on_device<chevrons>();
#endif
    static_assert(plan<wave, on_cuda, sines>.kernels == 2);
    agree_on_device<wave, sines>();
    device_floats x(3), y(3);
    CHECK(says(program<unlucky, on_cuda>().try_run(x, y), "mirror_op"));
}

TEST_CASE("after reserve, a call on the caller's stream neither allocates nor waits, and can be captured") {
    device_floats w(floats{1, 2, 3});
    const device_longs rows(longs{0, 1, 2});
    const own_stream stream;
    program<step, on_cuda> run;
    cudaGraph_t graph = nullptr;
    REQUIRE(cudaStreamBeginCapture(stream.it, cudaStreamCaptureModeGlobal) == cudaSuccess);
    CHECK(says(run.try_run(stream.it, 1.F, rows, w), "call reserve first"));
    REQUIRE(cudaStreamEndCapture(stream.it, &graph) == cudaSuccess);
    cudaGraphDestroy(graph);

    run.reserve(given(n, 100));
#if defined(WEFT_EMULATED_DEVICE)
    const emulated::observations before = emulated::device;
#endif
    run(stream.it, 1.F, rows, w);
    REQUIRE(cudaStreamBeginCapture(stream.it, cudaStreamCaptureModeGlobal) == cudaSuccess);
    CHECK(run.try_run(stream.it, 10.F, rows, w).ok());
    REQUIRE(cudaStreamEndCapture(stream.it, &graph) == cudaSuccess);
#if defined(WEFT_EMULATED_DEVICE)
    CHECK(emulated::device.allocations == before.allocations);
    CHECK(emulated::device.waits == before.waits);
    CHECK(emulated::device.late_loads == before.late_loads);
    CHECK(on_host(w) == floats{1, 2, 3});
#endif
    CHECK(on_host(w, stream.it) == floats{4, 4, 4});
    cudaGraphExec_t ready = nullptr;
    REQUIRE(cudaGraphInstantiate(&ready, graph, 0) == cudaSuccess);
    CHECK(cudaGraphLaunch(ready, stream.it) == cudaSuccess);
    CHECK(on_host(w, stream.it) == floats{44, 44, 44});
    cudaGraphExecDestroy(ready), cudaGraphDestroy(graph);
}

TEST_CASE("a recording replays its own numbers, and outlives the growth and the end of its program") {
    device_floats w(floats{1, 2, 3}), larger(1000);
    const device_longs rows(longs{0, 1, 2}), more(1000);
    recording once;
    CHECK(says(once.try_replay(), "empty"));
    {
        program<step, on_cuda> run;
        once = run.capture(1.F, rows, w);
        program<step, on_cuda> moved = std::move(run);
        moved(7.F, more, larger);
    }
    CHECK(on_host(w) == floats{1, 2, 3});
    once.replay(), once.replay();
    CHECK(on_host(w) == floats{8, 8, 8});
}

TEST_CASE("a call or a replay that meets a bad index leaves its state as it was, whichever kernel writes that") {
    device_floats w(floats{1, 2, 3}), total(3, 10), decayed(3, 8);
    const device_floats x(floats{1, 2, 4});
    const device_longs good(longs{0, 1, 2}), bad(longs{0, 7, 2});
    device_longs rows(3);
    program<stateful, on_cuda> run;
    run.reserve(given(n, 3));
    const own_stream stream;
    const auto state = [&] { return std::vector{on_host(w), on_host(total), on_host(decayed)}; };
    const auto use = [&](const device_longs& from) {
        REQUIRE(cudaMemcpyAsync(rows.data().get(), from.data().get(), 3 * sizeof(std::int64_t),
                                cudaMemcpyDeviceToDevice, stream.it) == cudaSuccess);
    };
#if defined(WEFT_EMULATED_DEVICE)
    const emulated::observations before = emulated::device;
#endif
    const recording again = run.capture(x, rows, w, total, decayed);
    const auto first = state();
    for (const bool replays : {false, true}) {
        use(bad);
        if (replays) again.replay(stream.it);
        else run(stream.it, x, rows, w, total, decayed);
        CHECK(says(run.try_synchronize(), "the index 7 is out of range: it must be at least 0 and below 3"));
        CHECK((state() == first));
    }
    use(good);
    again.replay(stream.it);
    CHECK(run.try_synchronize().ok());
    CHECK((state() == std::vector{floats{2, 4, 7}, floats{18, 14, 12}, floats(3, 6.25F)}));
#if defined(WEFT_EMULATED_DEVICE)
    CHECK(emulated::device.allocations == before.allocations);
#endif
}

namespace guest {

struct cell {
    in<float, n> rho;
    in<float> gamma;
    WEFT_NAMES(rho, gamma);
};

constexpr void scaled(cell q, out<float, n> p) { p = q.gamma * q.rho; }

}  // namespace guest

TEST_CASE("arguments go by name on a device too") {
    const device_floats rho(3, 2);
    device_floats p(3);
    program<guest::scaled, on_cuda> run;
    run(cudaStream_t{}, named<"gamma">(1.5F), named<"rho">(rho), p);
    CHECK(on_host(p) == floats(3, 3));
    CHECK(says(run.try_run(named<"gamma">(1.5F), named<"rho">(floats(3)), p), "rho: it is a host pointer"));
}

TEST_CASE("host memory is refused before anything runs") {
    device_floats w(3, 1);
    floats host(3);
    const device_longs rows(3);
    program<step, on_cuda> run;
    for (int again = 0; again < 2; ++again)
        CHECK(says(run.try_run(1.F, rows, host), "port 2 (the 3rd, var): it is a host pointer"));
    CHECK(says(run.try_run(std::span(host.data(), 1), rows, w), "port 0"));
    CHECK(says(run.try_run(1.F, device_longs(2), w), "but needs"));
    std::vector<std::byte> borrowed(1024);
    CHECK(says(program<step, on_cuda>(borrowed).try_run(1.F, rows, w), "the borrowed workspace: it is a host pointer"));
    CHECK(on_host(w) == floats(3, 1));

    device_floats room(plan<step, on_cuda>.workspace_bytes(given(n, 3)) / sizeof(float));
    program<step, on_cuda>(std::as_writable_bytes(std::span(room.data().get(), room.size())))(1.F, rows, w);
    CHECK(on_host(w) == floats(3, 2));
    CHECK(says(run.try_reserve(given(n, std::int64_t{1} << 40)), "out of memory"));
    CHECK(cudaGetLastError() == cudaSuccess);
}

TEST_CASE("a DLPack tensor binds if it is on the device") {
    struct tensor_record {
        void* data;
        struct {
            int device_type, device_id;
        } device;
        int ndim;
        struct {
            std::uint8_t code, bits;
            std::uint16_t lanes;
        } dtype;
        std::int64_t *shape, *strides;
        std::uint64_t byte_offset;
    };
    device_floats w(3, 1);
    const device_longs rows(3);
    std::int64_t length = 3;
    tensor_record packed{w.data().get(), {2, 0}, 1, {2, 32, 1}, &length, nullptr, 0};
    program<step, on_cuda> run;
    run(1.F, rows, packed);
    CHECK(on_host(w) == floats(3, 2));
    packed.device.device_type = 1;
    CHECK(says(run.try_run(1.F, rows, packed), "not in CUDA device memory"));
}

TEST_CASE("each thread of a kernel calls a small graph") {
    constexpr int count = 70;
    weights store;
    program<tiny, reference> oracle;
    oracle.initialize(store);
    floats points(4 * count), skip(12);
    for (std::size_t i = 0; i < points.size(); ++i) skip[i % 12] = points[i] = std::sin(static_cast<float>(i));
    const device_floats device_points(points), device_skip(skip);
    device_floats ys(3 * count);
    device_longs bests(count, 10);
    const device_weights on_device(store);
    REQUIRE(launch_for(count, nullptr, for_each_point, per_thread<tiny>(on_device), device_points.data().get(),
                       device_skip.data().get(), ys.data().get(), bests.data().get(), count) == cudaSuccess);
    const floats got = on_host(ys);
    for (std::size_t i = 0; i < count; ++i) {
        floats y(3);
        std::int64_t best = 10;
        oracle(store, std::span(points).subspan(4 * i, 4), 0.5F, skip, y, best);
        for (std::size_t k = 0; k < 3; ++k) CHECK(got[3 * i + k] == doctest::Approx(y[k]));
        CHECK(on_host(bests)[i] == best);
    }
    CHECK_THROWS_WITH(static_cast<void>(per_thread<tiny>(device_weights())), doctest::Contains("\"w1\""));
}

TEST_CASE("weights go to the device and back, and a clash changes nothing") {
    weights store, other, back;
    store.set("a", floats{1, 2}, {2}), store.set("empty", floats{}, {0});
    device_weights on_device(store);
    other.set("b", longs{7}, {}), other.set("a", floats{5}, {1});
    CHECK(says(on_device.try_upload(other), "\"a\" is float[1], but would replace float[2]"));
    CHECK(says(on_device.try_download(other), "\"a\""));
    CHECK((on_device.size() == 2 && other.size() == 2));
    store.set("a", floats{3, 4}, {2}), store.set("b", longs{8}, {});
    on_device.upload(store), on_device.download(back);
    CHECK((back.size() == 3 && back.get<float>("a")[1] == 4 && back.get<std::int64_t>("b")[0] == 8));
}

#if defined(WEFT_EMULATED_DEVICE)
TEST_CASE("a missing device and another device each get a message") {
    device_floats w(3);
    const device_longs rows(3);
    program<step, on_cuda> run, other;
    emulated::device.devices = 0;
    CHECK(says(run.try_run(1.F, rows, w), "there is no GPU, or no driver"));
    CHECK(says(device_weights().try_upload(weights()), "there is no GPU, or no driver"));
    emulated::device.devices = 2;
    CHECK(run.try_run(1.F, rows, w).ok());
    emulated::device.current_device = 1;
    CHECK(says(run.try_run(1.F, rows, w), "the current device is 1, but the program is on device 0"));
    CHECK(says(other.try_run(1.F, rows, w), "it is on device 0, but the program is on device 1"));
    emulated::device.devices = 1, emulated::device.current_device = 0;
}

TEST_CASE("whichever call of CUDA fails, the failure is a status, and nothing leaks") {
    device_floats w(3);
    const device_longs rows(3);
    const std::size_t blocks = emulated::device.blocks_in_use;
    int failures = 0;
    for (bool has_failed = true; has_failed; failures += has_failed ? 1 : 0) {
        emulated::device.failing_in = failures;
        program<step, on_cuda> run;
        recording once;
        const bool ok = run.try_run(1.F, rows, w).ok() && run.try_capture(once, 1.F, rows, w).ok() &&
                        once.try_replay().ok() && run.try_synchronize().ok();
        has_failed = std::exchange(emulated::device.failing_in, -1) < 0;
        CHECK(ok == !has_failed);
    }
    CHECK(failures > 20);
    CHECK(emulated::device.blocks_in_use == blocks);
}

namespace guest {

__global__ void lonely_barrier() {
    if (threadIdx.x > 0) __syncthreads();
}

__global__ void lonely_shuffle() {
    if (threadIdx.x > 0) __shfl_xor_sync(~0U, 1, 1);
}

}  // namespace guest

TEST_CASE("the emulated device notices threads that would wait for ever") {
    for (const auto kernel : {lonely_barrier, lonely_shuffle}) {
        cudaLaunchConfig_t config{1, 64, 0, nullptr};
        CHECK(emulated::launch(config, kernel) == cudaSuccess);
        CHECK(cudaStreamSynchronize(nullptr) != cudaSuccess);
        emulated::device.hang.clear(), static_cast<void>(cudaGetLastError());
    }
}
#endif
