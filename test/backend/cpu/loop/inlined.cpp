// Small steps run without drivers, and each gain has a way round it.

#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

template <auto F>
constexpr detail::simd::executor_use executor_use_of =
    detail::simd::executor_use_of(detail::kept_plan<F, detail::simd::backend::tables>);

using enum detail::simd::executor_use;

template <auto Rows, auto Depth, auto Columns>
constexpr void layer(in<float, Rows, Depth> x, in<float, Depth, Columns> w, in<float, Columns, Depth> other,
                     in<float, Columns> bias, acc<float, Rows, Columns> y) {
    y += tanh(matmul(x, w) + bias) * matmul(x, transpose(other));
}

TEST_CASE("static extents get code of their own") {
    static_assert(executor_use_of<layer<13, 5, 27>> == never);
    agree<layer<13, 5, 27>>({{}});
    agree<layer<1, 37, 3>>({{}});
    agree<layer<1, 12, 67>>({{}});
    agree<layer<2, 7, 20>>({{}});
}

constexpr void statistics(in<float, n, m> x, in<float, m, n> other, out<float, n, m> y, out<float, m> tops) {
    y = softmax<1>(x) + transpose(other);
    tops = max<0>(x);
}

TEST_CASE("the end of a short row is changed once") {
    static constexpr auto f = [](in<float, m> shift, var<float, n, m> v, acc<float, n, m> total) {
        update(v, 2 * v + shift);
        total += shift;
    };
    agree<f>({{{"n", 3}, {"m", 8}}, {{"n", 5}, {"m", 17}}, {{"n", 2}, {"m", 127}}, {{"n", 2}, {"m", 129}}});
}

template <class T>
constexpr void regroups(in<T, n, m> x, in<T, m, n> other, in<T, n, 1> mass, out<T, n, m> y) {
    y = x * mass + transpose(other);
}

TEST_CASE("two to four sequences are interleaved and taken apart") {
    const std::initializer_list<dim_values> sizes = {{{"n", 2}, {"m", 531}}, {{"n", 3}, {"m", 531}},
                                                     {{"n", 4}, {"m", 531}}, {{"n", 531}, {"m", 2}},
                                                     {{"n", 531}, {"m", 3}}, {{"n", 531}, {"m", 4}}};
    agree<regroups<float>>(sizes);
    agree<regroups<double>>(sizes);
}

TEST_CASE("dims choose between inlined code and the drivers at each call") {
    static_assert(executor_use_of<layer<n, m, n>> == if_large && executor_use_of<statistics> == if_large);
    const std::initializer_list<dim_values> sizes = {
        {{"n", 1}, {"m", 1}},   {{"n", 3}, {"m", 3}},  {{"n", 17}, {"m", 9}}, {{"n", 32}, {"m", 32}},
        {{"n", 33}, {"m", 32}}, {{"n", 40}, {"m", 2}}, {{"n", 2}, {"m", 300}}};
    agree<layer<n, m, n>>(sizes);
    agree<statistics>(sizes);
}

template <class T>
constexpr void down_columns(in<T, n, m> x, out<T, m> sums, out<T, m> tops) {
    sums = sum<0>(x);
    tops = max<0>(x);
}

constexpr target_record inlining_only_flat{.loop = {.inlined_elements = 1, .inlined_totals = 0}};

TEST_CASE("the totals of a few rows stay in registers, however many columns there are") {
    const std::initializer_list<dim_values> sizes = {
        {{"n", 1}, {"m", 16}},  {{"n", 3}, {"m", 27}},   {{"n", 8}, {"m", 63}},  {{"n", 32}, {"m", 41}},
        {{"n", 33}, {"m", 41}}, {{"n", 3}, {"m", 4107}}, {{"n", 9}, {"m", 1027}}};
    agree<down_columns<float>>(sizes);
    agree<down_columns<double>>(sizes);

    floats x(3 * 59);
    for (float next = 0; float& each : x) each = next++;
    floats sums = nans(59), tops = nans(59);
    program<down_columns<float>, tuned_for<inlining_only_flat>>()(x, sums, tops);
    for (std::size_t j = 0; j < sums.size(); ++j) {
        CHECK(sums[j] == 3 * x[59 + j]);
        CHECK(tops[j] == x[118 + j]);
    }
}

constexpr void network(params p, in<float, n, 24> x, out<float, n, 40> y) {
    y = softmax<1>(tanh(matmul(x, p.get<float, 24, 40>("w", init::normal(0, 0.2)))));
}

template <class... Options>
floats network_on(std::size_t rows) {
    floats x(rows * 24), y = nans(rows * 40);
    for (float phase = 0; float& each : x) each = std::sin(++phase);
    weights store;
    program<network, Options...> run;
    run.initialize(store);
    run(store, x, y);
    return y;
}

TEST_CASE("a gain that is off changes only the rounding") {
    static_assert(plan<network>.kept_bytes() > 0 && plan<network, without<gain::kept_weights>>.kept_bytes() == 0);
    const floats wanted = network_on<reference>(19);
    for (const floats& got : {network_on<>(19), network_on<without<gain::kept_weights, gain::interleaving>>(19),
                              network_on<without<gain::tiles, gain::vector_math, gain::streaming, gain::bands>>(19)})
        for (std::size_t i = 0; i < wanted.size(); ++i) CHECK(got[i] / wanted[i] == doctest::Approx(1).epsilon(1e-5));
}

struct inlined_count {
    int steps = 0;
    int distinct = 0;
};

template <auto F, class... Options>
constexpr inlined_count inlined_in = [] {
    const detail::schedule& steps = detail::kept_plan<F, detail::simd::backend::tables, Options...>;
    inlined_count count;
    for (int s = 0; s < steps.steps.size; ++s) {
        count.steps += steps.steps[s].inlined ? 1 : 0;
        count.distinct += steps.steps[s].inlined && model_of(steps, s) == s ? 1 : 0;
    }
    return count;
}();

constexpr void deep(in<float, 5, 12> x, in<float, 12, 12> w, out<float, 5, 12> y) {
    tensor t = x;
    for (int i = 0; i < 20; ++i) t = softmax<1>(matmul(t, w)) - 0.1F;
    y = t;
}

constexpr target_record inlining_one{.loop = {.inlined_steps = 1}};

TEST_CASE("the small steps of a large graph are inlined, and equal ones share their code") {
    static_assert(inlined_in<deep>.steps == 40 && inlined_in<deep>.distinct <= 5);
    static_assert(inlined_in<deep, tuned_for<inlining_one>>.distinct == 1);
    agree<deep>({{}});
}

constexpr void stacked_layers(params p, in<float, 24> x, out<float, 24> y) {
    tensor t = x;
    for (int i = 0; i < 4; ++i) t = tanh(matmul((p / i).get<float, 24, 24>("w", init::normal(0, 0.3)), t));
    y = t;
}

constexpr void halves_third(params p) { update((p / 2).get<float, 24, 24>("w"), (p / 2).get<float, 24, 24>("w") / 2); }

TEST_CASE("layers that share their code keep panels of their own, and pack them again when a weight changes") {
    static_assert(inlined_in<stacked_layers>.distinct < inlined_in<stacked_layers>.steps &&
                  plan<stacked_layers>.kept_bytes() > 0);
    const floats x(24, 0.5F);
    floats got = nans(24), wanted = got;
    weights store;
    program<stacked_layers> run;
    run.initialize(store);
    for (int call = 0; call < 4; ++call) {
        if (call == 2) program<halves_third>()(store);
        run(store, x, got);
        program<stacked_layers, reference>()(store, x, wanted);
        for (std::size_t i = 0; i < got.size(); ++i) CHECK(got[i] == doctest::Approx(wanted[i]).epsilon(1e-5));
    }
}

template <int Axis, auto Rows, auto Columns>
constexpr void recurs(in<float, Rows, Columns> x, in<float, 11, 11> w, out<float, Rows, Columns> y) {
    y = scan<Axis>(zeros<float, 11>(x), x, [&](auto h, auto each) {
            const auto next = tanh(matmul(w, h) + each);
            return std::pair{next - mean(next), next};
        }).second;
}

TEST_CASE("the steps of a scan's body are inlined, whatever the strides of its slices") {
    static_assert(inlined_in<recurs<0, n, 11>>.steps >= 2 && inlined_in<recurs<1, 11, n>>.steps >= 2);
    agree<recurs<0, n, 11>>({{{"n", 1}}, {{"n", 5}}});
    agree<recurs<1, 11, n>>({{{"n", 1}}, {{"n", 5}}});
}

constexpr void looks_up(in<float, 7, 12> table, in<std::int64_t, 3> rows, out<float, 3> y) {
    y = sum<1>(exp(take<0>(table, rows)));
}

TEST_CASE("a step is inlined beside one that needs its driver") {
    static_assert(inlined_in<looks_up>.steps == 1 && executor_use_of<looks_up> == always);
    floats y = nans(3);
    program<looks_up> run;
    run(floats(84, 0), longs{6, 0, 2}, y);
    CHECK(y == floats{12, 12, 12});
    CHECK(!run.try_run(floats(84, 0), longs{7, 0, 2}, y).ok());
}

constexpr void strided(in<float, n, m, any_stride> x, acc<float, n, m, any_stride> y, out<float, m, any_stride> tops) {
    y += 2 * x;
    tops = max<0>(x);
}

TEST_CASE("an inlined step reads, adds to and writes ports of any stride") {
    static_assert(executor_use_of<strided> == if_large);
    agree<strided>();
}

}  // namespace

namespace {

constexpr void flat_sums(in<float, n, m> x, out<float, m> y) { y = sum<0>(x); }

constexpr target_record few_totals{.loop = {.inlined_totals = 4}};

}  // namespace

TEST_CASE("the last columns of a flat sum fit the totals on the stack, however few a target allows") {
    agree<flat_sums, tuned_for<few_totals>>({{{"n", 8}, {"m", 15}}, {{"n", 8}, {"m", 31}}, {{"n", 8}, {"m", 7}}});
}
