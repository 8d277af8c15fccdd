#include "device.hpp"

// What one kernel takes in: borders, gathers, small axes, item loops and the iterations of a scan.

using namespace weft;
using namespace harness;

namespace fusing {

constexpr void borders(in<float, n, m> u, in<double, n, m, col_major> w, out<float, n, m> periodic,
                       out<float, n, m> streamed, out<float, n + 7, m + 9> wide, out<double, n, m> slope,
                       out<float, n> row_sums) {
    periodic = roll<0, 1>(u) + roll<1, -2>(u) + pad<1, 1, 0>(u, border::edge)(whole, range<0, -1>);
    streamed = roll<0, -1>(roll<1, 5>(exp(u)));
    wide = 2 * pad<0, 3, 4>(pad<1, 5, 4>(u, border::wrap), border::wrap) + pad<0, 7, 0>(pad<1, 0, 9>(u), border::edge);
    slope = grad(sum(w(range<1>) * w(range<0, -1>)), w);
    row_sums = sum<1>(u * roll<1, 1>(u) * roll<0, 1>(u));
}

constexpr void laplacian(in<float, n, m> u, out<float, n, m> v) {
    v = roll<0, 1>(u) + roll<0, -1>(u) + roll<1, 1>(u) + roll<1, -1>(u) - 4 * u;
}

constexpr void look_ups(in<float, n> table, in<double, n, 3> points, in<std::int32_t, n, m> neighbours,
                        out<float, n, m> looked_up, out<double, n, 3> pulls) {
    looked_up = 2 * take<0>(table, neighbours) + take<0>(table, neighbours - 1, outside(7.0F));
    pulls = sum<1>(expand_dims<1>(points) - take<0>(points, neighbours));
}

constexpr void differences(in<float, m> table, in<std::int32_t, n> at, var<float, n> y) {
    update(y, y + take<0>(table, at + 1) - take<0>(table, at));
}

constexpr void strains(in<double, n, 3, 3> f, out<double, n, 3, 3> slope) {
    slope = vmap([](tensor<double, 3, 3> item) {
        const auto square = matmul(transpose(item), item);
        return grad(sum(square * square), item);
    })(f);
}

constexpr void halvings(in<double, n, m> x, in<double> least, out<double, n, m> rest, out<std::int32_t, n, m> steps) {
    const auto of_one = [&](tensor<double> start) {
        const auto [last, count] = while_loop(
            std::pair{40 * abs(start), 0}, [&](auto state) { return state.first > abs(least) + 0.5; },
            [](auto state) { return std::pair{state.first / 2, state.second + 1}; });
        const auto chosen = cond(start > 0, [&] { return exp(last); }, [&] { return last + start; });
        return std::pair{repeat<5>(chosen, [&](auto y) { return 0.5 * y + start; }) + start, count};
    };
    std::tie(rest, steps) = vmap(vmap(of_one))(x);
}

constexpr void filters(in<float, n, m> x, in<float, n> gain, in<float, m> rate, var<float, m> state,
                       out<float, n, m> smooth, out<float, n, m> from_the_end, out<float> last) {
    const auto [end, all] = scan<0>(state, std::pair{x, gain}, [&](auto h, auto slices) {
        const auto next = h + 0.1F * rate * (slices.first * slices.second - h);
        return std::pair{next, next};
    });
    update(state, end);
    smooth = all;
    const auto biquad = [](auto h, auto column) {
        const auto next = column + 0.5F * h.first - 0.25F * h.second;
        return std::pair{std::pair{next, h.first}, next};
    };
    from_the_end = scan<1>(std::pair{zeros<float, n>(x), zeros<float, n>(x)}, x, biquad, backwards).second;
    last =
        scan<0>(zeros<float>(x), rate, [](auto sum, auto term) { return std::pair{sum + term, std::tuple{}}; }).first;
}

constexpr void decay(in<float, n, m> x, out<float, n, m> y) {
    y = scan<0>(zeros<float, m>(x), x, [](auto h, auto row) { return std::pair{0.5F * h + row, h}; }).second;
}

/// The loop of an element never ends on a stride of 0.
constexpr void strides_to_ten(in<float, m> table, in<std::int32_t, n> at, out<float, n> y) {
    y = vmap([](tensor<float> stride) {
        return while_loop(stride, [](auto sum) { return sum < 10; }, [&](auto sum) { return sum + stride; });
    })(take<0>(table, at));
}

constexpr void attend(in<float, 2, n, m, 8> q, in<float, 2, n, m, 8> k, in<float, 2, n, m, 8> v, in<float, n, m> bias,
                      out<float, 2, n, m, 8> y) {
    y = matmul(softmax<3>(matmul(q, permute<0, 1, 3, 2>(k)) + expand_dims<1>(bias)), v);
}

constexpr target_record small_tiles{.device = {.tile_bytes = 4096}};

}  // namespace fusing

using namespace fusing;

TEST_CASE("loops read and write through borders, even those that wrap several times") {
    static_assert(plan<laplacian, on_cuda>.kernels == 1);
    agree_on_device<borders>({{{"n", 1}, {"m", 1}},
                              {{"n", 2}, {"m", 3}},
                              {{"n", 37}, {"m", 5}},
                              {{"n", 3}, {"m", 1100}},
                              {{"n", 35}, {"m", 131}}});
}

TEST_CASE("loops gather single elements, and the fields of short rows") {
    static_assert(plan<look_ups, on_cuda>.workspace_bytes(given(n, 1000), given(m, 50)) == 0);
    agree_on_device<look_ups>({{{"n", 3}, {"m", 1}}, {{"n", 70}, {"m", 37}}, {{"n", 5}, {"m", 0}}});
}

TEST_CASE("a gather in a loop reports a bad index, and the call changes no state") {
    const device_floats table(floats{1, 2, 4});
    device_floats y(floats{10, 20});
    program<differences, on_cuda> run;
    const thrust::device_vector<std::int32_t> good(std::vector{0, 1});
    const thrust::device_vector<std::int32_t> bad(std::vector{0, 2});
    run(table, good, y);
    run(table, bad, y);
    const std::string message(run.try_synchronize().message());
    CHECK(message.find("index 3") != std::string::npos);
    CHECK(on_host(y) == floats{11, 22});
}

TEST_CASE("a vmap over small matrices is one kernel, with its derivative") {
    static_assert(plan<strains, on_cuda>.kernels == 1);
    agree_on_device<strains>({{{"n", 1}}, {{"n", 300}}});
}

TEST_CASE("each thread runs the loops and the branches of its item") {
    static_assert(plan<halvings, on_cuda>.kernels == 1);
    agree_on_device<halvings>({{{"n", 1}, {"m", 1}}, {{"n", 9}, {"m", 67}}, {{"n", 0}, {"m", 3}}});
}

TEST_CASE("the loop of an item ends after a bad index") {
    const device_floats table(floats{4});
    const thrust::device_vector<std::int32_t> at(std::vector{0, -1});
    device_floats y(2);
    program<strides_to_ten, on_cuda> run;
    run(table, at, y);
    CHECK(std::string(run.try_synchronize().message()).find("index -1") != std::string::npos);
}

TEST_CASE("a scan with a pointwise body is one launch") {
    agree_on_device<filters>(
        {{{"n", 1}, {"m", 1}}, {{"n", 0}, {"m", 3}}, {{"n", 4}, {"m", 0}}, {{"n", 19}, {"m", 300}}});
#if defined(WEFT_EMULATED_DEVICE)
    device_floats x(500), y(500);
    const int before = emulated::device.launches;
    program<decay, on_cuda>()(given(n, 100), x, y);
    CHECK(emulated::device.launches <= before + 3);  // the others start the carry
#endif
}

TEST_CASE("attention keeps the scores of a few matrices at a time") {
    static_assert(plan<attend, on_cuda>.workspace_bytes(given(n, 64), given(m, 2048)) < 100 << 20);
    agree_on_device<attend, tuned_for<small_tiles>>({{{"n", 3}, {"m", 5}},
                                                     {{"n", 2}, {"m", 20}},
                                                     {{"n", 5}, {"m", 20}},
                                                     {{"n", 3}, {"m", 35}},
                                                     {{"n", 0}, {"m", 2}}});
}
