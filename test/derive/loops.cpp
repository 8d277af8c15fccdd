#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

using doubles = std::vector<double>;
constexpr auto k = dim<"k">;

constexpr auto step(auto h, auto rate) { return h + 0.1 * sin(roll<0, 1>(h) * rate); }

enum class form { unrolled, taped, limited, single_slot, counted, until, in_arm };

/// Seven steps, in each way that a loop can be written.
template <form Form>
constexpr auto stepped(auto x, auto rate) {
    const auto body = [&](auto h) { return step(h, rate); };
    if constexpr (Form == form::unrolled) {
        tensor<double, n> h = x;
        for (int i = 0; i < 7; ++i) h = body(h);
        return h;
    } else if constexpr (Form == form::taped) {
        return repeat<7>(x, body);
    } else if constexpr (Form == form::limited) {
        return repeat<7>(x, body, checkpoints<3>);
    } else if constexpr (Form == form::single_slot) {
        return repeat<7>(x, body, checkpoints<1>);
    } else if constexpr (Form == form::counted) {
        return repeat(zeros<std::int32_t>(x) + 7, x, body);
    } else if constexpr (Form == form::until) {
        return while_loop(
                   std::pair{x, 0.0}, [](auto s) { return s.second < 6.5; },
                   [&](auto s) { return std::pair{body(s.first), s.second + 1}; })
            .first;
    } else {
        return cond(rate > 0, [&] { return repeat<7>(x, body); }, [&] { return sqrt(x * -rate); });
    }
}

template <form Form>
constexpr void first_order(in<double, n> x, in<double> rate, out<double, 3, n> y) {
    const auto last = stepped<Form>(x, rate);
    const auto [by_x, by_rate] = grad(sum(last * last), x, rate);
    y(0) = by_x, y(1) = by_rate, y(2) = jvp(last, x, cos(x), rate, rate);
}

template <form Form>
constexpr void second_order(in<double, n> x, in<double> rate, out<double, 3, n> y) {
    const auto last = stepped<Form>(x, rate);
    const auto slope = grad(sum(last * last), x);
    y(0) = jvp(slope, x, cos(x)), y(1) = grad(sum(slope * slope), rate), y(2) = grad(sum(jvp(last, x, x) * x), x);
}

template <auto... Limit>
constexpr void with_counter(in<double, n> x, in<double> rate, out<double, 3, n> y) {
    const auto last = repeat<n, k>(
        x,
        [&](auto h) {
            h(range<k>) *= cos(sum(h(range<0, k + 1>)) * rate + k);
            return h;
        },
        Limit...);
    const auto [end, all] =
        scan<0>(rate, last, [](auto h, auto each) { return std::pair{sin(h + each), h * each}; }, backwards, Limit...);
    const auto loss = end + sum(all * x);
    y(0) = grad(loss, x), y(1) = grad(loss, rate), y(2) = jvp(loss, x, cos(x)) - sum(grad(loss, x) * cos(x));
}

constexpr auto root_of(auto a) {
    return while_loop(a, [&](auto r) { return abs(r * r - a) > 1e-14; }, [&](auto r) { return (r + a / r) / 2; });
}

constexpr void mapped_roots(in<double, n> x, in<double>, out<double, 3, n> y) {
    const auto roots = vmap([](auto a) { return root_of(a); })(x);
    y(0) = grad(sum(roots), x), y(1) = jvp(roots, x, full_like(x, 1));
    y(2) = vmap([](auto a) { return grad(root_of(a), a); })(x);
}

constexpr void exact_roots(in<double, n> x, in<double>, out<double, 3, n> y) { y = 0.5 / sqrt(x); }

template <auto... Limit>
constexpr void long_run(in<double, 1000> x, in<double> rate, out<double, 1000> y) {
    y = grad(sum(repeat<m>(x, [&](auto h) { return step(h, rate); }, Limit...)), x);
}

template <auto F, class... Options>
doubles results_of() {
    doubles y(15);
    poisoned<F, Options...>()(doubles{0.3, 1.2, 2.5, 0.7, 9}, 0.8, y);
    return y;
}

void check_close(const doubles& got, const doubles& wanted, double tolerance = 1e-11) {
    for (std::size_t i = 0; i < got.size(); ++i) CHECK(got[i] == doctest::Approx(wanted[i]).epsilon(tolerance));
}

}  // namespace

TEST_CASE("each kind of loop has the derivatives of its unrolled form, in both modes") {
    const doubles wanted = results_of<first_order<form::unrolled>, reference>();
    check_close(results_of<first_order<form::taped>>(), wanted);
    check_close(results_of<first_order<form::limited>>(), wanted);
    check_close(results_of<first_order<form::single_slot>, reference>(), wanted);
    check_close(results_of<first_order<form::counted>, reference>(), wanted);
    check_close(results_of<first_order<form::until>>(), wanted);
    check_close(results_of<first_order<form::in_arm>>(), wanted);
}

TEST_CASE("and to second order") {
    const doubles wanted = results_of<second_order<form::taped>, reference>();
    check_close(results_of<second_order<form::unrolled>, reference>(), wanted);
    check_close(results_of<second_order<form::until>, reference>(), wanted);
    check_close(results_of<second_order<form::in_arm>, reference>(), wanted);
}

TEST_CASE("checkpoints give the gradient of a full tape, with a counter and with slices") {
    const doubles wanted = results_of<with_counter<>, reference>();
    CHECK(wanted[10] == doctest::Approx(0));
    check_close(results_of<with_counter<>>(), wanted);
    check_close(results_of<with_counter<checkpoints<2>>>(), wanted);
}

TEST_CASE("derivatives go through a mapped while_loop, from outside and from inside") {
    check_close(results_of<mapped_roots>(), results_of<exact_roots, reference>(), 1e-9);
}

TEST_CASE("sixteen checkpoints bound the memory of a thousand steps, and repeat each under three times") {
    CHECK(plan<long_run<checkpoints<16>>>.workspace_bytes(given(m, 1000)) < 24 * 8000);
    const auto advances = [](const auto& self, std::int64_t steps, std::int64_t slots) -> std::int64_t {
        if (steps <= 1) return 0;
        const std::int64_t stride = detail::binomial_stride::apply(steps, slots);
        return stride + self(self, steps - stride, slots - 1) + self(self, stride, slots);
    };
    CHECK(advances(advances, 1000, 16) == 2860);  // the least possible: 4 * 1000 - (20 choose 17)
    CHECK(advances(advances, 10, 3) == 15);
}
