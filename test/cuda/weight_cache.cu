#include <functional>

#include "device.hpp"

using namespace weft;
using namespace harness;

namespace weight_cache {

/// The sum depends on the weights alone.
constexpr void scale(params p, in<float, n> x, out<float, n> y) { y = flip<0>(x * sum(p.get<float, 2>("w"))) + x; }

constexpr void count_up(params p) {
    const auto w = p.get<float, 2>("w");
    update(w, w + 1);
}

constexpr void adds_frozen(params p) {
    const auto total = p.get<float, 2>("total");
    update(total, total + sum(p.get<float, 2>("w")));
}

constexpr void picks(params p, out<float> y) {
    y = p.get<float, 2>("w")(cast<std::int64_t>(sum(p.get<float, 2>("w"))));
}

weights filled_with(float value) {
    weights store;
    store.set("w", floats{value, value}, {2});
    store.set("total", floats{0, 0}, {2});
    return store;
}

struct scaler {
    program<scale, on_cuda> run;
    device_floats x{floats{1}}, y{floats{0}};

    float sum_in(const device_weights& store) {
        run(store, x, y);
        return result();
    }

    float result() const { return on_host(y)[0] - 1; }
};

}  // namespace weight_cache

using namespace weight_cache;

TEST_CASE("work on weights is done again after an upload, a call or a replay has changed them") {
    device_weights store(filled_with(1));
    scaler reader;
    program<count_up, on_cuda> writer;
    const recording counts = writer.capture(store);
    const recording reads = reader.run.capture(store, reader.x, reader.y);
    const std::function<void()> changes[] = {[] {}, [&] { writer(store); }, [&] { counts.replay(); },
                                             [&] { store.upload(filled_with(4)); }};
    for (const bool replays : {false, true}) {
        store.upload(filled_with(1));
        for (float wanted = 0; const auto& change : changes) {
            change();
            wanted += 2;
            for (int call = 0; call < 2; ++call) {
                if (replays) reads.replay();
                CHECK((replays ? reader.result() : reader.sum_in(store)) == wanted);
            }
        }
    }
}

TEST_CASE("work on weights is done again for another store, and after a replay on another") {
    const device_weights first(filled_with(1)), second(filled_with(2));
    scaler reader;
    const recording on_second = reader.run.capture(second, reader.x, reader.y);
    CHECK(reader.sum_in(first) == 2);
    CHECK(reader.sum_in(second) == 4);
    CHECK(reader.sum_in(first) == 2);
    on_second.replay();
    CHECK(reader.result() == 4);
    CHECK(reader.sum_in(first) == 2);
    reader.run.reserve(given(n, 100'000));
    CHECK(reader.sum_in(first) == 2);
}

TEST_CASE("work on weights follows the launches of graphs that the caller has captured") {
    const own_stream stream(cudaStreamDefault);
    device_weights store(filled_with(1)), other(filled_with(10));
    scaler reader;
    program<count_up, on_cuda> writer;
    writer.reserve();
    const own_graph counts(stream.it, [&] { writer(stream.it, store); });
    CHECK(reader.sum_in(store) == 2);
    counts.launch(stream.it);
    CHECK(reader.sum_in(store) == 4);
    const own_graph reads(stream.it, [&] { reader.run(stream.it, store, reader.x, reader.y); });
    CHECK(reader.sum_in(other) == 20);
    reads.launch(stream.it);
    CHECK(reader.result() == 4);
    CHECK(reader.sum_in(other) == 20);
}

TEST_CASE("a bad index in the work on weights fails every call") {
    const device_weights store(filled_with(3));
    device_floats y(1);
    program<picks, on_cuda> run;
    for (int call = 0; call < 2; ++call) {
        run(store, y);
        CHECK(says(run.try_synchronize(), "6"));
    }
}

#ifdef WEFT_EMULATED_DEVICE
TEST_CASE("calls and replays leave out the work on weights that have not changed, also while they update others") {
    device_weights store(filled_with(1));
    program<adds_frozen, on_cuda> run;
    const recording recorded = run.capture(store);
    const auto kernels_of = [&](const auto& enqueue) {
        const int earlier = emulated::device.kernel_runs;
        enqueue();
        run.synchronize();
        return emulated::device.kernel_runs - earlier;
    };
    CHECK(kernels_of([&] { run(store); }) == 2);
    CHECK(kernels_of([&] { run(store); }) == 1);
    CHECK(kernels_of([&] { recorded.replay(); }) == 1);
    store.upload(filled_with(2));
    CHECK(kernels_of([&] { recorded.replay(); }) == 2);
    CHECK(kernels_of([&] { run(store); }) == 1);
    weights back;
    store.download(back);
    CHECK(back.get<float>("total")[0] == 8);
}
#endif
