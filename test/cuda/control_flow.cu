#include <deque>
#include <functional>
#include <weft/cublas.hpp>
#include <weft/extend.hpp>

#include "device.hpp"

using namespace weft;
using namespace harness;

namespace control_flow {

using doubles = std::vector<double>;
using device_doubles = thrust::device_vector<double>;
constexpr auto k = dim<"k">;
constexpr auto j = dim<"j">;
constexpr auto inner = range<1, -1>;

constexpr auto smoothed(auto u) {
    u(inner) = 0.25 * (u(range<2>) + u(range<0, -2>)) + 0.5 * u(inner);
    return u;
}

/// The carry of the first loop has a second buffer. The last two carries of the leapfrog take turns.
constexpr void stencils(in<std::int32_t> steps, var<double, n> u, var<double, n> wave) {
    update(u, repeat(steps, u, [](auto h) { return smoothed(h); }));
    const auto leap = [](auto state) {
        auto [before, now, count] = state;
        before(inner) = 0.5 * (now(range<2>) + now(range<0, -2>)) - before(inner);
        return std::tuple{now, before, count + 1};
    };
    const auto goes_on = [&](auto state) { return std::get<2>(state) < steps; };
    update(wave, std::get<1>(while_loop(std::tuple{u, wave, 0}, goes_on, leap)));
}

constexpr void long_repeat(var<double, n> u, out<double, m> unused) {
    update(u, repeat<m>(u, [](auto h) { return smoothed(h) + 1; }));
    unused = 0;
}

/// The rows are strided, and come last first. One stack is of another type and rank.
constexpr void long_scan(in<double, n, m> x, out<double, n, m> y, out<float, m> sums) {
    const auto step = [](auto h, auto row) {
        const auto next = smoothed(h) / 2 + row;
        return std::pair{next, std::pair{flip<0>(next), cast<float>(sum(h))}};
    };
    const auto [all, totals] = scan<0>(zeros<double, n>(x), transpose(x), step, backwards).second;
    y = transpose(all);
    sums = totals;
}

/// The counter is an extent, a value, an index that a gather reads from memory, and the first value of a carry.
constexpr void triangle(in<double, n> x, out<double> total) {
    total = repeat<n, k>(sum(x * 0), [&](auto outer) {
        const auto counter = zeros<std::int64_t>(x) + k;
        const auto add = [&](auto state) {
            return std::pair{state.first + sum(x(range<j, k + 1>)) * x(state.second) * j,
                             floor_divide(state.second, 2)};
        };
        return repeat<k + 1, j>(std::pair{outer, counter}, add).first;
    });
}

/// A scan holds a `cond`, one of whose arms holds a loop that ends on a sum.
constexpr void nested(in<double, m, n> rows, out<double, m, n> y) {
    const auto visit = [](auto level, auto row) {
        const auto halved = [&] {
            return while_loop(row, [&](auto h) { return sum(h * h) > level; }, [](auto h) { return smoothed(h) / 2; });
        };
        const auto next = cond(row(0) > 0, halved, [&] { return flip<0>(row); });
        return std::pair{level / 2, next};
    };
    y = scan<0>(0.5, rows, visit).second;
}

/// Each row makes its own iterations.
constexpr void masked(in<double, m, n> rows, out<double, m, n> y) {
    y = vmap([](auto row) {
        return while_loop(row, [](auto h) { return sum(h * h) > 0.1; }, [](auto h) { return flip<0>(h) / 2; });
    })(rows);
}

/// It ends only at the place 2. The scatter is long enough to sort.
constexpr void chase(in<std::int64_t, n> next, in<std::int64_t, m> bins, var<std::int64_t> at, var<double, n> counts) {
    const auto hop = [&](auto state) {
        return std::pair{next(state.first), scatter_add<0>(state.second, bins, zeros<double, m>(bins) + 1)};
    };
    const auto [place, all] = while_loop(std::pair{at, counts}, [](auto state) { return state.first != 2; }, hop);
    update(at, place);
    update(counts, all);
}

constexpr void powers(in<std::int32_t> steps, in<double, n, n> a, out<double, n, n> y) {
    y = repeat(steps, a, [&](auto h) { return matmul(h, a); });
}

template <class Sink>
__global__ void mirror_kernel(Sink y, operand<double, 1> x, double factor) {
    if (const std::int64_t i = own_index(); i < x.size()) y(i) = factor * x(x.size() - 1 - i);
}

/// With a factor of 13 it waits, which no capture allows.
struct mirror_op {
    template <auto N>
    static tensor<double, N> shape(tensor<double, N>) {
        return {};
    }

    static void run(auto y, operand<double, 1> x, double factor) {
        for (std::int64_t i = 0; i < x.size(); ++i) y(i) = factor * x(x.size() - 1 - i);
    }

    template <class Sink>
    static cudaError_t launch(cudaStream_t stream, Sink y, operand<double, 1> x, double factor) {
        if (factor == 13)
            if (const cudaError_t waited = cudaStreamSynchronize(stream); waited != cudaSuccess) return waited;
        return launch_for(x.size(), stream, mirror_kernel<Sink>, y, x, factor);
    }
};

template <int Factor>
constexpr void hooked(in<std::int32_t> steps, var<double, n> x) {
    update(x, repeat(steps, x, [](auto h) { return op<mirror_op>(h, double{Factor}); }));
}

doubles ramp(std::size_t count) {
    doubles all(count);
    for (std::size_t i = 0; i < count; ++i) all[i] = static_cast<double>(i * i % 17);
    return all;
}

/// What `stencils` leaves of two ramps.
std::pair<doubles, doubles> after_stencils(int steps, std::size_t count) {
    std::pair all{ramp(count), ramp(count)};
    program<stencils, reference>()(steps, all.first, all.second);
    return all;
}

}  // namespace control_flow

using namespace control_flow;

TEST_CASE("a loop with a count or a condition leaves alternating carries in place, after any number of iterations") {
    const own_stream stream;
    program<stencils, on_cuda> run;
    const thrust::device_vector<std::int32_t> count(std::vector<std::int32_t>{0});
    device_doubles u(300), wave(300);
    run.reserve(given(n, 300));
    const own_graph graph(stream.it, [&] { run(stream.it, count, u, wave); });
    const recording recorded = run.capture(count, u, wave);
    const std::function<void()> ways[] = {[&] { run(stream.it, count, u, wave); }, [&] { recorded.replay(stream.it); },
                                          [&] { graph.launch(stream.it); }};
    for (const std::int32_t steps : {3, 0, 1, 2, 4}) {
        for (const auto& way : ways) {
            const doubles first = ramp(300);
            for (device_doubles* each : {&u, &wave})
                REQUIRE(cudaMemcpyAsync(each->data().get(), first.data(), sizeof(double) * 300, cudaMemcpyHostToDevice,
                                        stream.it) == cudaSuccess);
            REQUIRE(cudaMemcpyAsync(const_cast<std::int32_t*>(count.data().get()), &steps, sizeof steps,
                                    cudaMemcpyHostToDevice, stream.it) == cudaSuccess);
            way();
            CHECK(std::pair{on_host(u, stream.it), on_host(wave, stream.it)} == after_stencils(steps, 300));
        }
    }
}

TEST_CASE("calls of a loop on more arrays and sizes than it keeps graphs for follow each other") {
    program<stencils, on_cuda> run;
    std::deque<std::pair<device_doubles, device_doubles>> all;
    for (std::size_t i = 0; i < 36; ++i) all.emplace_back(ramp(70 + i / 18), ramp(70 + i / 18));
    for (int steps = 0; auto& [u, wave] : all) run(steps++ % 5, u, wave);
    for (int steps = 0; const auto& [u, wave] : all)
        CHECK(std::pair{on_host(u), on_host(wave)} == after_stencils(steps++ % 5, u.size()));
}

TEST_CASE("a capture holds while a program with a loop starts, makes its graphs and ends") {
    const own_stream captured, other;
    device_doubles u(ramp(70)), wave(ramp(70));
    const own_graph graph(captured.it, [&] { program<stencils, on_cuda>()(other.it, 3, u, wave); });
    CHECK(on_host(wave) == after_stencils(3, 70).second);
}

TEST_CASE("a negative count is a bad index on the device, and leaves the state") {
    program<stencils, on_cuda> run;
    device_doubles u(ramp(5)), wave(ramp(5));
    run(-2, u, wave);
    CHECK(says(run.try_synchronize(), "-2"));
    CHECK(on_host(u) == ramp(5));
    CHECK(on_host(wave) == ramp(5));
    run(2, u, wave);
    CHECK(on_host(wave) == after_stencils(2, 5).second);
}

TEST_CASE("long repeats and scans, counters, nested loops and masked loops agree with the reference on the device") {
    agree_on_device<long_repeat>({{{"n", 70}, {"m", 3}}, {{"n", 70}, {"m", 131}}});
    agree_on_device<long_scan>({{{"n", 70}, {"m", 3}}, {{"n", 66}, {"m", 71}}});
    agree_on_device<triangle>({{{"n", 0}}, {{"n", 5}}});
    agree_on_device<nested>({{{"n", 70}, {"m", 4}}, {{"n", 3}, {"m", 0}}});
    agree_on_device<masked>({{{"n", 20}, {"m", 7}}});
}

TEST_CASE("a bad index ends a loop on the device, and its body may sort") {
    program<chase, on_cuda> run;
    const device_longs bins(longs(100, 1));
    device_longs at(longs{0});
    device_doubles counts(doubles(4, 0));
    const device_longs astray(longs{1, 9, 2, 2}), sound(longs{1, 3, 2, 2});
    run(astray, bins, at, counts);
    CHECK(says(run.try_synchronize(), "9"));
    CHECK(on_host(at) == longs{0});
    CHECK(on_host(counts) == doubles(4, 0));
    run(sound, bins, at, counts);
    CHECK(run.try_synchronize().message() == "");
    CHECK(on_host(at) == longs{2});
    CHECK(on_host(counts) == doubles{0, 300, 0, 0});
}

TEST_CASE("the body of a loop may call cuBLAS and a launch hook") {
    const std::size_t size = 64;
    doubles twice(size * size, 0);
    for (std::size_t i = 0; i < size; ++i) twice[i * size + i] = 2;
    const device_doubles a(twice);
    device_doubles y(size * size), x(doubles{1, 2, 3});
    program<powers, on_cuda, with_cublas>()(given(n, 64), 3, a, y);
    CHECK(on_host(y)[size + 1] == 16);
    program<hooked<2>, on_cuda>()(3, x);
    CHECK(on_host(x) == doubles{24, 16, 8});
}

TEST_CASE("a hook that cannot be captured fails the call of its loop") {
    device_doubles x(doubles{1, 2, 3});
    program<hooked<13>, on_cuda> run;
    for (int call = 0; call < 2; ++call) CHECK(says(run.try_run(3, x), "mirror_op"));
    CHECK(on_host(x) == doubles{1, 2, 3});
}

#ifdef WEFT_EMULATED_DEVICE
TEST_CASE("a call with a loop does not wait, and makes no new graph for arguments that it has met") {
    program<stencils, on_cuda> run;
    device_doubles u(ramp(70)), wave(ramp(70));
    run.reserve(given(n, 70));
    const emulated::observations first = emulated::device;
    run(1, u, wave);
    run(2, wave, u);
    const int instantiations = emulated::device.instantiations;
    run(3, u, wave);
    run(4, wave, u);
    CHECK(instantiations > first.instantiations);
    CHECK(emulated::device.instantiations == instantiations);
    CHECK(emulated::device.waits == first.waits);
    CHECK(emulated::device.allocations == first.allocations);
    CHECK(emulated::device.late_loads == first.late_loads);
}

TEST_CASE("a repeat or a scan of 10,000 iterations takes under a hundred launches") {
    device_doubles u(ramp(70)), unused(10'001), x(30'003), y(30'003);
    device_floats sums(10'001);
    emulated::device.runs_kernels = false;
    const int first = emulated::device.launches;
    program<long_repeat, on_cuda>()(u, unused);
    const int earlier = emulated::device.launches;
    CHECK(earlier - first < 100);
    program<long_scan, on_cuda>()(given(n, 3), x, y, sums);
    CHECK(emulated::device.launches - earlier < 100);
    emulated::device.runs_kernels = true;
}

TEST_CASE("any failure of CUDA while a loop becomes a graph is reported, and leaks nothing") {
    device_doubles u(ramp(70)), wave(ramp(70));
    const std::size_t blocks = emulated::device.blocks_in_use;
    int failures = 0;
    for (bool has_failed = true; has_failed; ++failures) {
        program<stencils, on_cuda> run;
        run.reserve(given(n, 70));
        emulated::device.failing_in = failures;
        const bool ok = run.try_run(1, u, wave).ok();
        has_failed = std::exchange(emulated::device.failing_in, -1) < 0;
        CHECK(ok == !has_failed);
    }
    CHECK(failures > 40);
    CHECK(emulated::device.blocks_in_use == blocks);
}
#endif
