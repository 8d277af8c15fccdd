#include <cfenv>
#include <harness/agree.hpp>
#include <harness/pool.hpp>
#include <weft/nn.hpp>

// Also built with ThreadSanitizer.

using namespace weft;
using namespace harness;

namespace {

constexpr auto k = dim<"k">;

template <auto F, std::size_t... Ports>
status call_on(program<F>& run, counting_pool& pool, const std::vector<array>& arrays, std::index_sequence<Ports...>) {
    static constexpr const detail::schedule& plan = detail::kept_plan<F, detail::table_list<>, reference>;
    return run.try_run(
        pool, arrays[Ports]
                  .template argument<detail::element_t<plan.ports[Ports].type>, plan.ports[Ports].declared.rank>()...);
}

/// Checks that threads are used, and that they change no bit.
template <auto F>
void same_on_any_threads(std::initializer_list<dim_values> sizes, int least_launches = 1) {
    static constexpr const detail::schedule& plan = detail::kept_plan<F, detail::table_list<>, reference>;
    constexpr auto ports = std::make_index_sequence<static_cast<std::size_t>(plan.ports.size)>{};
    std::mt19937 random(1);
    program<F> run;
    for (const dim_values& dims : sizes) {
        INFO("sizes ", &dims - sizes.begin());
        auto start = random_arguments(plan, dims, true, random);
        for (array& each : start)
            for (std::int64_t i = 0; each.target().kind == detail::port_kind::in &&
                                     each.type() == detail::element_type::f32 && i < each.size();
                 ++i)
                each.set_real(i, each.real(i) * 1.001 + 0.0003);
        auto serial = start;
        counting_pool alone{1};
        REQUIRE(call_on(run, alone, serial, ports).message() == "");
        CHECK(alone.launches == 0);
        for (const int threads : {2, 3, 7}) {
            CAPTURE(threads);
            auto got = start;  // NOLINT(performance-unnecessary-copy-initialization): the call writes it
            counting_pool pool{threads};
            std::ranges::fill(run.workspace(), std::byte{0xff});
            REQUIRE(call_on(run, pool, got, ports).message() == "");
            CHECK(pool.launches >= least_launches);
            CHECK(pool.launches < 1'000'000);
            for (std::size_t p = 0; p < got.size(); ++p) {
                std::int64_t differences = 0;
                for (std::int64_t i = 0; i < got[p].size(); ++i)
                    differences += got[p].get(i) != serial[p].get(i) ? 1 : 0;
                CAPTURE(p);
                CHECK(differences == 0);
                CHECK(got[p].guards_hold());
            }
        }
    }
}

constexpr void pointwise(in<float, n, m> a, in<float, m> b, var<float, n, m, col_major> v) {
    update(v, tanh(a * b + v) / 3 + cast<float>(iota<m>(a)));
}
constexpr void one_row(in<float, n> a, out<float, n> y) { y = exp(a) * a + sin(a); }

constexpr void reductions(in<float, n, m> a, out<float> total, acc<float, m> columns, out<float, n, m> rows,
                          out<std::int64_t> top) {
    total = variance(a), columns += sum<0>(a * a), rows = softmax<1>(a), top = argmax(a);
}

constexpr void product(in<float, n, k> a, in<float, m, k> b, in<float, m> bias, out<float, n, m> y) {
    y = relu(matmul(a, transpose(b)) + bias);
}
constexpr void thin_products(in<float, 3, n, k> a, in<float, k, 5> b, in<float, k> v, out<float, 3, n, 5> y,
                             out<float, 3, n> z) {
    y = matmul(a, b), z = matmul(a, v);
}

constexpr void indexed(in<float, n, m> a, in<std::int64_t, n> i, var<float, 3, m> table, out<float, n, m> y,
                       out<float, n, m> z) {
    update(table, scatter_add<0>(table, i, a));
    y = cumsum<0>(take<0>(a, i));
    z = scatter_add<1>(a, broadcast<n, m>(expand_dims<1>(i)), a);
}

constexpr void convolves(in<float, n, 6, m, m> x, in<float, 8, 6, 3, 3> w, out<float, n, 6, m, m> dx,
                         out<float, 8, 6, 3, 3> dw) {
    const auto y = nn::max_pool2d<2>(nn::conv2d<nn::conv{.padding = 1}>(x, w));
    const auto [by_x, by_w] = vjp(y, y, x, w);
    dx = by_x, dw = by_w;
}

constexpr void looks_up(in<float, 4, 64> table, in<std::int64_t, n> i, out<float, n, 64> y) { y = take<0>(table, i); }
constexpr void thirds(in<float, n> a, out<float, n> y) { y = a / 3; }
constexpr void totals(in<std::int64_t, n, m> a, out<std::int64_t, 2> y, out<std::int64_t, m> columns) {
    y(0) = sum(a), y(1) = argmax(a), columns = max<0>(a);
}

}  // namespace

TEST_CASE("pointwise loops") {
    same_on_any_threads<pointwise>({{{"n", 301}, {"m", 257}}, {{"n", 3}, {"m", 30011}}, {{"n", 30011}, {"m", 3}}});
    same_on_any_threads<one_row>({{{"n", 100003}}});
}

TEST_CASE("reductions") {
    same_on_any_threads<reductions>({{{"n", 701}, {"m", 503}}, {{"n", 2}, {"m", 200003}}, {{"n", 120011}, {"m", 3}}},
                                    3);
}

TEST_CASE("products") {
    same_on_any_threads<product>({{{"n", 250}, {"m", 270}, {"k", 300}},
                                  {{"n", 2}, {"m", 1500}, {"k", 513}},
                                  {{"n", 3001}, {"m", 1}, {"k", 400}}});
    same_on_any_threads<thin_products>({{{"n", 997}, {"k", 401}}});
}

TEST_CASE("gathers, scatters and running sums") { same_on_any_threads<indexed>({{{"n", 700}, {"m", 200}}}, 3); }

TEST_CASE("convolution and pooling, forward and backward") {
    same_on_any_threads<convolves>({{{"n", 5}, {"m", 48}}, {{"n", 1}, {"m", 120}}}, 5);
}

TEST_CASE("a long reduction, which is cut into chunks, loses no element") {
    longs a(std::size_t{100001} * 5), y(2), columns(5);
    for (std::size_t i = 0; i < a.size(); ++i) a[i] = static_cast<std::int64_t>(i % 400000);
    counting_pool pool{3};
    program<totals>()(pool, a, y, columns);
    CHECK(y == longs{399999L * 400000 / 2 + 100004L * 100005 / 2, 399999});
    CHECK(columns == longs{399995, 399996, 399997, 399998, 399999});
}

TEST_CASE("small work stays on the calling thread") {
    counting_pool pool{4};
    floats a(4096, 1), y(4096);
    program<one_row>()(pool, a, y);
    program<product>()(pool, given(k, 64), a, a, floats(64), y);
    CHECK(pool.launches == 0);
    CHECK(y[0] == 64);
}

TEST_CASE("the first bad index is the one that is reported") {
    counting_pool pool{4};
    longs i(9000);
    floats y(i.size() * 64);
    i[100] = 17, i[8000] = 99;
    CHECK(program<looks_up>().try_run(pool, floats(256), i, y).message().find("index 17 ") != std::string::npos);
    CHECK(pool.launches == 1);
}

TEST_CASE("tasks round as the caller does") {
    // Its threads start from the default environment, as those of a pool that is older than the caller's choice do.
    struct older_pool : counting_pool {
        void run(int count, task work) {
            const int chosen = std::fegetround();
            std::fesetround(FE_TONEAREST), counting_pool::run(count, work), std::fesetround(chosen);
        }
    } pool{{2}};
    const floats a(1 << 20, 1);
    floats y(a.size());
    std::fesetround(FE_DOWNWARD);
    program<thirds>()(pool, a, y);
    std::fesetround(FE_TONEAREST);
    CHECK(pool.launches == 1);
    CHECK(std::ranges::max(y) == std::nextafter(1 / 3.F, 0.F));
}

TEST_CASE("a workspace for threads has the size that the plan gives") {
    counting_pool pool{3};
    program<product> run;
    run.reserve(pool, given(n, 300), given(m, 300), given(k, 300));
    CHECK(run.workspace().size() == plan<product>.workspace_bytes(3, given(n, 300), given(m, 300), given(k, 300)));
    CHECK(run.workspace().size() > 2 * plan<product>.workspace_bytes(given(n, 300), given(m, 300), given(k, 300)));
}
