#include <harness/agree.hpp>
#include <harness/pool.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr auto inner = range<1, -1>;
using grid = tensor<double, n, m>;

// Rings come round only once a grid has many more rows than a turn takes.
const std::initializer_list<dim_values> sizes = {{{"n", 2}, {"m", 2}},    {{"n", 4}, {"m", 5}},
                                                 {{"n", 330}, {"m", 37}}, {{"n", 23}, {"m", 1100}},
                                                 {{"n", 2200}, {"m", 4}}, {{"n", 24}, {"m", 1024}}};

constexpr auto average(grid u) {
    return 0.25 * (u(range<0, -2>, inner) + u(range<2>, inner) + u(inner, range<0, -2>) + u(inner, range<2>));
}

constexpr grid relaxed(grid t, int sweeps) {
    for (int i = 0; i < sweeps; ++i) t(inner, inner) = average(t);
    return t;
}

constexpr void relax(var<double, n, m> u) { update(u, relaxed(u, 5)); }

constexpr void by_columns(var<double, n, m, col_major> u) { update(u, relaxed(u, 3)); }

constexpr void shows_a_step(in<double, n, m> u, out<double, n, m> half, out<double, n, m> last, out<double> total) {
    const grid first = relaxed(u, 1), second = relaxed(first, 1);
    half = second;
    last = relaxed(second, 2) + u;
    total = sum(first);
}

constexpr void leapfrog(var<double, n, m> before, var<double, n, m> now) {
    grid a = before, b = now;
    for (int i = 0; i < 3; ++i) {
        grid next = a;
        next(inner, inner) = average(b) - a(inner, inner);
        a = b, b = next;
    }
    update(before, a), update(now, b);
}

constexpr void turns_over(var<double, n, m> u) { update(u, relaxed(flip<0>(relaxed(u, 2)), 2)); }

constexpr void in_space(var<float, n, 5, m> u) {
    tensor t = u;
    for (int i = 0; i < 3; ++i)
        t(inner, inner, inner) =
            (t(range<0, -2>, inner, inner) + t(range<2>, range<2>, inner) + t(inner, range<0, -2>, range<2>)) / 3;
    update(u, t);
}

TEST_CASE("the steps of a stencil hold rows, and not grids") {
    constexpr std::size_t one_grid = sizeof(double) * 1000 * 1000;
    CHECK(plan<relax>.workspace_bytes(given(n, 1000), given(m, 1000)) < one_grid / 10);
    CHECK(plan<relax, without<gain::wavefronts>>.workspace_bytes(given(n, 1000), given(m, 1000)) >= one_grid);
    agree<relax>(sizes);
    agree<by_columns>(sizes);
    agree<in_space>(sizes);
}

TEST_CASE("a step that is read later, further back or upside down keeps its rows") {
    agree<shows_a_step>(sizes);
    agree<leapfrog>(sizes);
    agree<turns_over>(sizes);
}

TEST_CASE("threads change no bit of a wavefront") {
    std::vector<double> alone(400 * 900);
    for (double phase = 0; double& each : alone) each = std::sin(++phase);
    std::vector<double> shared = alone;
    counting_pool pool{3};
    program<relax> run;
    run(given(n, 400), alone), run(pool, given(n, 400), shared);
    CHECK(pool.launches > 0);
    CHECK((alone == shared));
}

}  // namespace
