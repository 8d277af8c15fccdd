// Small graphs run without drivers, and each gain has a way round it.

#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

template <auto F>
constexpr detail::simd::directness directness_of =
    detail::simd::directness_of(detail::kept_plan<F, detail::simd::backend::tables>);

using enum detail::simd::directness;

template <auto Rows, auto Depth, auto Columns>
constexpr void layer(in<float, Rows, Depth> x, in<float, Depth, Columns> w, in<float, Columns, Depth> turned,
                     in<float, Columns> bias, acc<float, Rows, Columns> y) {
    y += tanh(matmul(x, w) + bias) * matmul(x, transpose(turned));
}

TEST_CASE("static extents get code of their own") {
    static_assert(directness_of<layer<13, 5, 27>> == always);
    agree<layer<13, 5, 27>>({{}});
    agree<layer<1, 37, 3>>({{}});
    agree<layer<1, 12, 67>>({{}});
}

constexpr void statistics(in<float, n, m> x, in<float, m, n> turned, out<float, n, m> y, out<float, m> tops) {
    y = softmax<1>(x) + transpose(turned);
    tops = max<0>(x);
}

TEST_CASE("a short row whose last vector overlaps is changed once") {
    static constexpr auto f = [](in<float, m> shift, var<float, n, m> v, acc<float, n, m> total) {
        update(v, 2 * v + shift);
        total += shift;
    };
    agree<f>({{{"n", 3}, {"m", 8}}, {{"n", 5}, {"m", 17}}, {{"n", 2}, {"m", 127}}, {{"n", 2}, {"m", 129}}});
}

template <class T>
constexpr void regroups(in<T, n, m> x, in<T, m, n> turned, in<T, n, 1> mass, out<T, n, m> y) {
    y = x * mass + transpose(turned);
}

TEST_CASE("two to four sequences are interleaved and taken apart") {
    const std::initializer_list<dim_values> sizes = {{{"n", 2}, {"m", 531}}, {{"n", 3}, {"m", 531}},
                                                     {{"n", 4}, {"m", 531}}, {{"n", 531}, {"m", 2}},
                                                     {{"n", 531}, {"m", 3}}, {{"n", 531}, {"m", 4}}};
    agree<regroups<float>>(sizes);
    agree<regroups<double>>(sizes);
}

TEST_CASE("dims choose between direct code and the drivers at each call") {
    static_assert(directness_of<layer<n, m, n>> == if_small && directness_of<statistics> == if_small);
    const std::initializer_list<dim_values> sizes = {
        {{"n", 1}, {"m", 1}},   {{"n", 3}, {"m", 3}},  {{"n", 17}, {"m", 9}}, {{"n", 32}, {"m", 32}},
        {{"n", 33}, {"m", 32}}, {{"n", 40}, {"m", 2}}, {{"n", 2}, {"m", 300}}};
    agree<layer<n, m, n>>(sizes);
    agree<statistics>(sizes);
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

constexpr void twice(in<float, n> x, out<float, n> y) { y = 2 * x; }

TEST_CASE("a call that only moves its arguments follows them, and still refuses an overlap") {
    floats memory = {1, 2, 3, 4, 0, 0, 0, 0};
    const auto pair_at = [&](std::size_t first) { return std::span(memory).subspan(first, 2); };
    program<twice> run;
    run(pair_at(0), pair_at(4)), run(pair_at(2), pair_at(6));
    const floats wanted = {1, 2, 3, 4, 2, 4, 6, 8};
    CHECK(memory == wanted);
    CHECK(!run.try_run(pair_at(2), pair_at(3)).ok());
    CHECK(!run.try_run(pair_at(2), pair_at(3)).ok());
    CHECK(memory == wanted);
    run(pair_at(6), pair_at(0));
    CHECK(memory == floats{12, 16, 3, 4, 2, 4, 6, 8});
}

}  // namespace
