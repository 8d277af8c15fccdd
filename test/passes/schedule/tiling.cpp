#include <harness/agree.hpp>
#include <harness/pool.hpp>
#include <harness/tiny_target.hpp>
#include <weft/nn/attention.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr auto inner = range<1, -1>;
using grid = tensor<double, n, m>;

// Circular buffers come round only once a grid has many more rows than a tile.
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

constexpr auto b = dim<"b">;
using queries = in<float, b, 3, n, 8>;
using keys = in<float, b, 3, m, 8>;
using mixed = out<float, b, 3, n, 8>;

const std::initializer_list<dim_values> heads = {{{"b", 2}, {"n", 17}, {"m", 33}},
                                                 {{"b", 1}, {"n", 1}, {"m", 70}},
                                                 {{"b", 0}, {"n", 4}, {"m", 4}},
                                                 {{"b", 2}, {"n", 0}, {"m", 4}},
                                                 {{"b", 2}, {"n", 5}, {"m", 0}}};

constexpr void masked(queries q, keys k, keys v, in<bool, b, 1, 1, m> mask, mixed y) {
    y = nn::scaled_dot_product_attention(q, k, 2 * v, mask);
}

constexpr void shows_scores(queries q, keys k, mixed y, out<float, b, 3, n, m> scores) {
    scores = softmax<3>(matmul(q, permute<0, 1, 3, 2>(k)));
    y = matmul(scores, k);
}

constexpr void mixes_heads(queries q, keys k, mixed y) { y = matmul(softmax<1>(matmul(q, permute<0, 1, 3, 2>(k))), k); }

constexpr void swaps_heads(queries q, keys k, mixed y) {
    y = matmul(flip<1>(softmax<3>(matmul(q, permute<0, 1, 3, 2>(k)))), k);
}

constexpr void sums_later(queries q, keys k, mixed y, out<float> total) {
    const auto weights = softmax<3>(matmul(q, permute<0, 1, 3, 2>(k)));
    y = matmul(weights, k);
    total = sum(weights * sum<3>(y, keep_dims));
}

template <auto F, class... Options>
constexpr bool holds_one_matrix =
    plan<F, Options...>.workspace_bytes(given(b, 2), given(n, 1000), given(m, 1000)) < 2 * sizeof(float) * 1000 * 1000;

/// Shared reads, a temporary that only its tile needs, and a kernel between them that has nothing to do with either.
constexpr void clusters(in<float, n, m> x, in<float, 10, m> centres, out<float, n> distances,
                        out<float, 10, m> totals) {
    const auto scores = matmul(x, transpose(centres));
    distances = min<1>(scores);
    totals = scatter_add<0>(zeros_like(centres), argmin<1>(scores), x);
}

/// A reduction and a product between the steps of a stencil.
constexpr void normalises_rows(var<double, n, m> u, in<double, m> weights, out<double, n> tops, out<double, n> sums) {
    const grid first = relaxed(u, 1);
    tops = max<1>(first);
    sums = matmul(first, weights);
    update(u, relaxed(first, 2));
}

/// Whether a plan has one tile loop, and that holds a kernel of this kind.
template <auto F, class... Options>
constexpr bool tiles(detail::step_kind kind) {
    const detail::schedule plan = detail::finished<F, Options...>::get();
    int loops = 0;
    bool holds = false;
    for (const detail::statement& each : plan.statements)
        loops += each.kind == detail::statement_kind::tile_loop ? 1 : 0;
    for (const detail::step& each : plan.steps)
        holds = holds || (each.kind == kind && tile_loop_of(plan, each) != detail::none);
    return loops == 1 && holds;
}

TEST_CASE("a product and a scatter that read one matrix share its tiles, and the scores between them shrink to one") {
    static_assert(tiles<clusters>(detail::step_kind::product) && tiles<clusters>(detail::step_kind::scatter));
    static_assert(!tiles<clusters, without<gain::bands>>(detail::step_kind::scatter));
    constexpr std::size_t scores = sizeof(float) * 1'000'000 * 10;
    CHECK(plan<clusters>.workspace_bytes(given(n, 1'000'000), given(m, 100)) < scores / 10);
    CHECK(plan<clusters, without<gain::slices>>.workspace_bytes(given(n, 1'000'000), given(m, 100)) > scores);
    agree<clusters, tuned_for<tiny_target>>({{{"n", 23}, {"m", 7}}, {{"n", 0}, {"m", 5}}, {{"n", 300}, {"m", 1}}});
}

template <class T, layout Order = row_major>
constexpr void normal_operator(in<T, n, m, Order> a, in<T, m> x, acc<T, m> y) {
    y += 2 * matmul(transpose(a), matmul(a, x)) + x;
}

constexpr void updates_and_sums(var<float, n, m> a, in<float, n> u, in<float, m> v, out<float, m> y) {
    y = matmul(u, update(a, a + expand_dims<1>(u) * v));
}

constexpr void applies_kernel(in<double, n> x, in<double, m> centres, out<double, m> y) {
    y = matmul(x, exp(expand_dims<1>(x) - centres));
}

TEST_CASE("a vector times a matrix takes its terms from the tiles in which the rows are read or made") {
    using detail::step_kind;
    static_assert(tiles<normal_operator<double>>(step_kind::product) && tiles<updates_and_sums>(step_kind::product));
    static_assert(!tiles<normal_operator<double>, without<gain::bands>>(step_kind::product));
    CHECK(plan<applies_kernel>.workspace_bytes(given(n, 10'000), given(m, 1000)) < sizeof(double) * 10'000 * 1000 / 50);
    const std::initializer_list<dim_values> few = {
        {{"n", 0}, {"m", 5}}, {{"n", 3}, {"m", 0}}, {{"n", 4}, {"m", 5}}, {{"n", 700}, {"m", 130}}};
    agree<normal_operator<double>>(few);
    agree<normal_operator<double, any_stride>, tuned_for<tiny_target>>();
    agree<updates_and_sums, tuned_for<tiny_target>>();
    agree<applies_kernel>(few);
}

TEST_CASE("threads change no bit of sums that go through tiles") {
    floats a(6000 * 700), x(700), alone(700), shared(700);
    for (std::size_t i = 0; i < a.size(); ++i) a[i] = x[i % 700] = std::sin(static_cast<float>(i));
    counting_pool pool{3};
    program<normal_operator<float>> run;
    run(a, x, alone), run(pool, a, x, shared);
    CHECK(pool.launches > 0);
    CHECK(shared == alone);
}

TEST_CASE("a reduction and a product read a stencil's circular buffer") {
    static_assert(tiles<normalises_rows>(detail::step_kind::product));
    CHECK(plan<normalises_rows>.workspace_bytes(given(n, 10'000), given(m, 100)) < sizeof(double) * 10'000 * 100 / 4);
    agree<normalises_rows, tuned_for<tiny_target>>();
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

TEST_CASE("threads change no bit of a skewed loop") {
    std::vector<double> alone(400 * 900);
    for (double phase = 0; double& each : alone) each = std::sin(++phase);
    std::vector<double> shared = alone;
    counting_pool pool{3};
    program<relax> run;
    run(given(n, 400), alone), run(pool, given(n, 400), shared);
    CHECK(pool.launches > 0);
    CHECK((alone == shared));
}

TEST_CASE("attention holds the scores of one head") {
    static_assert(holds_one_matrix<masked> && !holds_one_matrix<masked, without<gain::slices>>);
    agree<masked>(heads);
}

TEST_CASE("scores that are needed beyond their tile stay whole") {
    static_assert(!holds_one_matrix<mixes_heads> && !holds_one_matrix<swaps_heads> && !holds_one_matrix<sums_later>);
    agree<shows_scores>(heads);
    agree<mixes_heads>(heads);
    agree<swaps_heads>(heads);
    agree<sums_later>(heads);
}

TEST_CASE("threads take a head each, or share one, and change no bit") {
    program<masked> run;
    for (const auto& [batch, length] : {std::pair<std::size_t, std::size_t>{6, 40}, {1, 300}}) {
        floats x(batch * 3 * length * 8), alone = nans(x.size()), shared = alone;
        for (std::size_t i = 0; i < x.size(); ++i) x[i] = std::sin(static_cast<float>(i));
        bool mask[300];
        for (std::size_t i = 0; i < 300; ++i) mask[i] = i % 7 != 0;
        counting_pool pool{3};
        run(given(b, batch), x, x, x, std::span(mask, batch * length), alone);
        run(pool, given(b, batch), x, x, x, std::span(mask, batch * length), shared);
        CHECK(pool.launches > 0);
        CHECK(shared == alone);
    }
}

}  // namespace
