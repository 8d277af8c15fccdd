#include <doctest/doctest.h>
#include <harness/run_time_plan.hpp>

using namespace weft;

namespace {

constexpr auto n = dim<"n">;

std::int64_t vectors = 0;

void count_vectors(const detail::simd::cursor*, std::int64_t columns, std::int64_t rows) {
    vectors += (columns + 15) / 16 * rows;
}

/// How many vectors of 16 lanes the kernels of a graph are asked for, on 16,000 points.
std::int64_t vectors_of(auto graph) {
    detail::schedule plan;
    detail::trace(plan, graph);
    detail::run_passes(plan, 0, detail::pass_count, {.gains_off = detail::gains_off<without<gain::unrolling>>});
    std::mt19937 random(1);
    auto arrays = harness::random_arguments(plan, {{"n", 16'000}}, false, random);
    vectors = 0;
    const status outcome = harness::call(plan, arrays, [](detail::frame& call) {
        const std::vector<detail::simd::kernel> kernels(
            8, {count_vectors, [](const detail::simd::cursor*, std::int64_t, std::int64_t) {}});
        detail::location locations[16];
        detail::simd::cursor cursors[16];
        for (const detail::step& each : call.plan->steps)
            (is_reduction(each) ? detail::simd::run_reduction<>
                                : detail::simd::run_pointwise<>)({call, kernels.data(), locations, cursors}, each);
    });
    REQUIRE(outcome.ok());
    return vectors;
}

}  // namespace

TEST_CASE("data with a short last axis fills every vector, even where that axis is not unrolled") {
    using points = in<float, n, 3>;
    CHECK(vectors_of([](points x, out<float, n, 3> y) { y = 2 * x; }) == 3000);
    CHECK(vectors_of([](points x, in<float, 3> shift, out<float, n, 3> y) { y = x + shift; }) == 3000);
    CHECK(vectors_of([](points x, in<float, n, 1> mass, out<float, n, 3> y) { y = x * mass; }) == 3000);
    CHECK(vectors_of([](points x, out<float, 3> y) { y = sum<0>(x); }) == 3001);
    CHECK(vectors_of([](points x, out<float, n> y) { y = sum<1>(x); }) == 4000);
}
