#include <future>
#include <optional>
#include <thread>
#include <weft/extend.hpp>

#include "device.hpp"

using namespace weft;
using namespace harness;

namespace streams {

constexpr void count_up(params p) {
    const auto w = p.get<float, 2>("w");
    update(w, w + 1);
}

constexpr void look_up(params p, in<std::int64_t, n> rows, out<float, n> y) {
    y = flip<0>(take<0>(p.get<float, 2>("w"), rows)) + 0.5F;
}

constexpr void first_weight(params p, out<float> y) { y = p.get<float, 2>("w")(0); }

__global__ void read_first(per_thread<first_weight> graph, float* y) {
    if (own_index() == 0) graph(y);
}

weights filled_with(float value) {
    weights store;
    store.set("w", floats{value, value}, {2});
    return store;
}

float downloaded(const device_weights& store) {
    weights back;
    REQUIRE(store.try_download(back).message() == "");
    return back.get<float>("w")[0];
}

/// Whether a capture that another thread has under way is still valid after `action()`.
template <class Action>
bool spares_capture(const Action& action, unsigned stream_flags = cudaStreamNonBlocking) {
    const own_stream stream(stream_flags);
    std::promise<void> has_begun, may_end;
    bool holds = false;
    std::thread other([&] {
        holds = cudaStreamBeginCapture(stream.it, cudaStreamCaptureModeGlobal) == cudaSuccess;
        has_begun.set_value();
        may_end.get_future().wait();
        cudaGraph_t graph = nullptr;
        holds = cudaStreamEndCapture(stream.it, &graph) == cudaSuccess && holds;
        if (holds) cudaGraphDestroy(graph);
    });
    has_begun.get_future().wait();
    action();
    may_end.set_value();
    other.join();
    static_cast<void>(cudaGetLastError());
    return holds;
}

}  // namespace streams

using namespace streams;

TEST_CASE("a download waits for the calls, the replays and the caller's own graphs on a non-blocking stream") {
    const own_stream stream;
    device_weights store(filled_with(0));
    program<count_up, on_cuda> step;
    for (int i = 0; i < 100; ++i) step(stream.it, store);
    CHECK(downloaded(store) == 100);
    const recording again = step.capture(store);
    for (int i = 0; i < 10; ++i) again.replay(stream.it);
    CHECK(downloaded(store) == 110);

    device_weights other(filled_with(0));
    const own_graph graph(stream.it, [&] { step(stream.it, other); });
    graph.launch(stream.it);
    CHECK(downloaded(other) == 1);
}

TEST_CASE("calls, uploads and per_thread take effect on a store in the order in which they are made, on any streams") {
    const own_stream first, second;
    device_weights store(filled_with(0));
    const device_longs rows(1);
    device_floats y(1);
    program<count_up, on_cuda> step;
    program<look_up, on_cuda> read;
    step(first.it, store);
    read(second.it, store, rows, y);
    CHECK(on_host(y, second.it)[0] == 1.5F);

    read(second.it, store, rows, y);
    step(first.it, store);
    REQUIRE(cudaStreamSynchronize(first.it) == cudaSuccess);
    CHECK(on_host(y, second.it)[0] == 1.5F);

    read(second.it, store, rows, y);
    store.upload(filled_with(7));
    CHECK(on_host(y, second.it)[0] == 2.5F);

    step(first.it, store);
    step(second.it, store);
    REQUIRE(launch_for(1, nullptr, read_first, per_thread<first_weight>(store), y.data().get()) == cudaSuccess);
    CHECK(on_host(y)[0] == 9);
}

TEST_CASE("a bad index is reported once, by the next call, replay, download or synchronize") {
    const own_stream stream;
    const device_weights store(filled_with(1));
    const device_longs good(1), bad(1, 5);
    device_floats y(1);
    program<look_up, on_cuda> read;
    const recording sound = read.capture(store, good, y), faulty = read.capture(store, bad, y);
    const char* const words = "the index 5 is out of range: it must be at least 0 and below 2";
    weights back;

    read(store, bad, y);
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    CHECK(says(store.try_download(back), words));
    CHECK(back.size() == 0);
    CHECK(store.try_download(back).ok());

    faulty.replay();
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    CHECK(says(read.try_run(store, good, y), words));
    CHECK(on_host(y)[0] == 0.5F);

    read(store, bad, y);
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    CHECK(says(sound.try_replay(), words));
    sound.replay();
    CHECK(read.try_synchronize().ok());
    CHECK(on_host(y)[0] == 1.5F);

    read(stream.it, store, bad, y);
    CHECK(says(read.try_synchronize(), words));

    program<look_up, on_cuda>()(stream.it, store, bad, y);
    program<look_up, on_cuda>()(stream.it, store, good, y);
    CHECK(says(store.try_download(back), words));
    CHECK(store.try_download(back).ok());
}

TEST_CASE("another thread's capture holds while programs, recordings and stores start, grow and end") {
    const device_longs few(1), many(1000);
    device_floats y(1), ys(1000);
    CHECK(spares_capture([&] {
        device_weights store(filled_with(1));
        program<look_up, on_cuda> read;
        CHECK(read.try_run(store, few, y).message() == "");
        const std::size_t before = read.workspace().size();
        CHECK(read.try_run(store, many, ys).message() == "");
        CHECK(read.workspace().size() > before);
        read.capture(store, few, y).replay();
        read.synchronize();
        CHECK(downloaded(store) == 1);
    }));
    CHECK(on_host(ys) == floats(1000, 1.5F));
}

TEST_CASE("what would void a capture is refused, and the capture holds") {
    const own_stream stream;
    device_weights store(filled_with(1));
    weights back;
    program<count_up, on_cuda> step;
    const recording again = step.capture(store);
    const own_graph empty(stream.it, [&] {
        CHECK(says(store.try_download(back, stream.it), "being captured"));
        CHECK(says(store.try_upload(filled_with(2), stream.it), "being captured"));
        CHECK(says(step.try_synchronize(stream.it), "being captured"));
        CHECK(says(again.try_replay(stream.it), "being captured"));
    });
    const auto use_default_stream = [&] {
        CHECK(says(store.try_download(back), "cudaErrorStreamCaptureImplicit"));
        CHECK(says(again.try_replay(), "cudaErrorStreamCaptureImplicit"));
        CHECK(says(step.try_run(store), "cudaErrorStreamCaptureImplicit"));
    };
    CHECK(spares_capture(use_default_stream, cudaStreamDefault));
    CHECK(downloaded(store) == 1);
}

TEST_CASE("the caller's own graph outlives the growth of its program") {
    const own_stream stream;
    const device_weights store(filled_with(1));
    const device_longs few(3), many(1000);
    device_floats y(3), ys(1000);
    program<look_up, on_cuda> read;
    read.reserve(given(n, 3));
    const own_graph graph(stream.it, [&] { read(stream.it, store, few, y); });
    read(stream.it, store, many, ys);
    graph.launch(stream.it);
    CHECK(on_host(y, stream.it) == floats(3, 1.5F));
}

TEST_CASE("a recording refuses a store that has been replaced, and follows one that has moved") {
    device_weights store(filled_with(0));
    const recording again = program<count_up, on_cuda>().capture(store);
    device_weights moved = std::move(store);
    again.replay();
    CHECK(downloaded(moved) == 1);
    moved = device_weights(filled_with(5));
    CHECK(says(again.try_replay(), "capture the call again"));
}

TEST_CASE("initialize makes up no weight in a loaded store that has been to the device and back") {
    weights loaded, back;
    loaded.set("module.w", floats{1, 2}, {2});
    detail::store_access::mark_loaded(loaded);
    detail::store_access::mark_from_file(*loaded.find("module.w"));
    device_weights(loaded).download(back);
    CHECK(says(program<look_up, on_cuda>::try_initialize(back), "module.w"));
}

TEST_CASE("managed memory binds, and pinned memory is refused") {
    const device_weights store(filled_with(1));
    const device_longs rows(1);
    void* managed = nullptr;
    void* pinned = nullptr;
    REQUIRE(cudaMallocManaged(&managed, sizeof(float)) == cudaSuccess);
    REQUIRE(cudaMallocHost(&pinned, sizeof(float)) == cudaSuccess);
    program<look_up, on_cuda> read;
    read(store, rows, std::span(static_cast<float*>(managed), 1));
    read.synchronize();
    CHECK(*static_cast<float*>(managed) == 1.5F);
    CHECK(says(read.try_run(store, rows, std::span(static_cast<float*>(pinned), 1)), "it is a host pointer"));
    CHECK(cudaFree(managed) == cudaSuccess);
    CHECK(cudaFreeHost(pinned) == cudaSuccess);
}

#if defined(WEFT_EMULATED_DEVICE)
namespace streams {

/// Its launch has no blocks, which it leaves as the last error.
struct careless_op {
    template <auto N>
    static tensor<float, N> shape(tensor<float, N>) {
        return {};
    }
    static void run(auto, operand<float, 1>) {}
    static void launch(cudaStream_t stream, auto, operand<float, 1>) {
        emulated::launch({0, 64, 0, stream}, [] {});
    }
};

constexpr void careless(in<float, n> x, out<float, n> y) { y = op<careless_op>(x); }

}  // namespace streams

TEST_CASE("stores, recordings and synchronize keep to their device when another one is current") {
    emulated::device.devices = 2;
    {
        device_weights store(filled_with(0));
        program<count_up, on_cuda> step;
        const recording again = step.capture(store);
        for (int i = 0; i < 100; ++i) step(store);
        cudaSetDevice(1);
        CHECK(downloaded(store) == 100);
        again.replay();
        step.synchronize();
        CHECK(downloaded(store) == 101);
        const own_stream foreign;
        CHECK(says(again.try_replay(foreign.it), "the stream is on device 1, but the program is on device 0"));

        cudaSetDevice(0);
        weights unrelated;
        unrelated.set("other", floats{1}, {1});
        device_weights grown(unrelated);
        cudaSetDevice(1);
        grown.upload(filled_with(3));
        CHECK(emulated::device.current_device == 1);
        cudaSetDevice(0);
        CHECK(step.try_run(grown).message() == "");
        CHECK(downloaded(grown) == 4);
        cudaSetDevice(1);
    }
    CHECK(emulated::device.current_device == 1);
    cudaSetDevice(0);
    emulated::device.devices = 1;
}

TEST_CASE("memory is freed only after the kernels that use it, even if cudaFree does not wait") {
    const own_stream stream;
    const device_longs few(1), many(1000);
    device_floats y(1), ys(1000);
    emulated::device.waits_to_free = false;
    std::optional<device_weights> store(filled_with(1));
    std::optional<program<look_up, on_cuda>> read(std::in_place);
    (*read)(stream.it, *store, few, y);
    (*read)(stream.it, *store, many, ys);
    store.reset();
    CHECK(on_host(y, stream.it)[0] == 1.5F);

    store.emplace(filled_with(2));
    read->capture(*store, many, ys).replay(stream.it);
    read.reset();
    CHECK(on_host(ys, stream.it)[0] == 2.5F);
    emulated::device.waits_to_free = true;
}

TEST_CASE("after a kernel has failed, every call, replay, upload and download says so, and nothing leaks") {
    const std::size_t blocks = emulated::device.blocks_in_use;
    {
        const own_stream stream;
        device_weights store(filled_with(0));
        program<count_up, on_cuda> step;
        const recording again = step.capture(store);
        REQUIRE(emulated::launch({1, 1, 0, stream.it}, emulated::fail_kernel) == cudaSuccess);
        step(stream.it, store);
        weights back = filled_with(7);
        CHECK(says(store.try_download(back), "cudaErrorLaunchFailure"));
        CHECK(back.get<float>("w")[0] == 7);
        CHECK(says(step.try_run(store), "cudaErrorLaunchFailure"));
        CHECK(says(again.try_replay(), "cudaErrorLaunchFailure"));
        CHECK(says(store.try_upload(back), "cudaErrorLaunchFailure"));
        CHECK(says(step.try_synchronize(), "cudaErrorLaunchFailure"));
    }
    emulated::recover();
    CHECK(emulated::device.blocks_in_use == blocks);
}

TEST_CASE("an upload that fails adds no tensor without values") {
    for (int call = 0; emulated::device.failing_in < 0; ++call) {
        device_weights store;
        emulated::device.failing_in = call;
        const bool ok = store.try_upload(filled_with(1)).ok();
        CHECK(ok == (emulated::device.failing_in >= 0));
        CHECK(store.size() == (ok ? 1 : 0));
    }
    emulated::device.failing_in = -1;
}

TEST_CASE("an error that the caller has left pending does not hide the same error of a launch hook") {
    device_floats x(2), y(2);
    program<careless, on_cuda> run;
    CHECK(says(run.try_run(x, y), "careless_op"));
    REQUIRE(emulated::launch({0, 64, 0, nullptr}, [] {}) == cudaErrorInvalidConfiguration);
    CHECK(says(run.try_run(x, y), "careless_op"));
}

TEST_CASE("the emulated default stream is one for each device, and waits for blocking streams only") {
    const own_stream blocking(cudaStreamDefault), non_blocking;
    std::string order;
    emulated::enqueue(non_blocking.it, [&] { order += 'n'; });
    emulated::enqueue(blocking.it, [&] { order += 'b'; });
    emulated::enqueue(nullptr, [&] { order += 'd'; });
    emulated::device.current_device = 1;
    cudaStreamSynchronize(nullptr);
    CHECK(order.empty());
    emulated::device.current_device = 0;
    cudaStreamSynchronize(nullptr);
    CHECK(order == "bd");
    cudaDeviceSynchronize();
    CHECK(order == "bdn");
}

TEST_CASE("an illegal call voids an emulated capture") {
    void* memory = nullptr;
    CHECK(!spares_capture([&] { CHECK(cudaMalloc(&memory, 4) != cudaSuccess); }));
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaThreadExchangeStreamCaptureMode(&mode);
    CHECK(spares_capture([&] { CHECK(cudaMalloc(&memory, 4) == cudaSuccess); }));
    CHECK(!spares_capture([] { CHECK(cudaDeviceSynchronize() != cudaSuccess); }));
    CHECK(!spares_capture([&] { CHECK(cudaMemsetAsync(memory, 0, 4, nullptr) != cudaSuccess); }, cudaStreamDefault));
    cudaThreadExchangeStreamCaptureMode(&mode);
    CHECK(cudaFree(memory) == cudaSuccess);
}
#endif
