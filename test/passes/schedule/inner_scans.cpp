#include <harness/agree.hpp>
#include <harness/plans.hpp>
#include <harness/pool.hpp>

using namespace weft;
using namespace harness;

namespace {

template <auto F, class... Options>
constexpr auto inner_scans() {
    return steps_with<F, Options...>(&detail::step::iterates);
}

constexpr void biquad(in<float, n> x, in<float> gain, out<float, n> y) {
    const auto zero = zeros<float>(x);
    y = scan<0>(std::pair{zero, zero}, x, [&](auto past, auto sample) {
            const auto next = gain * sample + 0.5 * past.first - 0.25 * past.second;
            return std::pair{std::pair{next, past.first}, next};
        }).second;
}

template <int Axis>
constexpr void smooth(in<double, n, m> x, out<double, n, m> y) {
    y = scan<Axis>(max<Axis>(x), x, [](auto h, auto sample) { return std::pair{h + sample, 0.5 * h - sample}; }).second;
}

template <class T>
constexpr void filter_rows(in<T, n, m> x, var<T, n, m> y, out<T, n, m> slope) {
    const auto decay = [](auto h, auto sample) { return std::pair{0.5 * h + sample, 0.5 * h + sample}; };
    update(y, scan<1>(zeros<T, n>(x), y, decay).second);
    slope = grad(sum(scan<1>(zeros<T, n>(x), x, decay).second * x), x);
}

constexpr void escape(in<double, m> x, in<double, n> y, out<double, n, m> z, out<std::int64_t, n, m> count,
                      out<bool, n, m> has_left) {
    const auto zero = zeros<double, n, m>(x);
    const auto step = [&](auto state, auto iteration) {
        const auto [value, last, left] = state;
        const auto inside = abs(value) < 4;
        return std::pair{std::tuple{where(inside, 2 * value + x * expand_dims<1>(y), value),
                                    where(inside, iteration, last), left | !inside},
                         std::tuple{}};
    };
    const auto [value, last, left] =
        scan<0>(std::tuple{zero, cast<std::int64_t>(zero), zero > 0}, iota<11>(x), step).first;
    z = value, count = last, has_left = left;
}

constexpr void rotate(var<float, n, 2> v, in<float, n> angle) {
    update(v, scan<0>(v, iota<5>(v), [&](auto p, auto turn) {
                  return std::pair{p + concat<1>(-p(whole, range<1>), p(whole, range<0, 1>)) * expand_dims<1>(angle) /
                                           cast<float>(turn + 8),
                                   std::tuple{}};
              }).first);
}

template <bool HasOwnLimits>
constexpr void halve(in<double, n> x, in<double, m> limits, out<double, n> y, out<std::int32_t, n> count) {
    const auto step = [](auto state, [[maybe_unused]] auto limit) {
        const auto going = abs(state.first) > [&] {
            if constexpr (HasOwnLimits) return limit;
            else return 0.25;
        }();
        return std::pair{
            std::pair{where(going, state.first / 2, state.first), state.second + cast<std::int32_t>(going)},
            std::tuple{}};
    };
    const auto [last, steps] = scan<0>(std::pair{x, zeros<std::int32_t, n>(x)}, limits, step).first;
    y = last, count = steps;
}

template <auto F, class... Options>
constexpr auto early_exits() {
    return std::ranges::count(plan_of<F, Options...>().instructions, detail::action::test, &detail::instruction::act);
}

constexpr void shift(var<double, n> u) {
    update(u, scan<0>(u, iota<3>(u), [](auto v, auto) { return std::pair{v + flip<0>(v), std::tuple{}}; }).first);
}

}  // namespace

TEST_CASE("a scan on scalars runs inside its kernel") {
    static_assert(inner_scans<biquad>() == 1 && inner_scans<biquad, without<gain::inner_scans>>() == 0);
    agree<biquad>({{{"n", 0}}, {{"n", 1}}, {{"n", 37}}});
}

TEST_CASE("a scan along either axis of a matrix takes vectors across the other") {
    static_assert(inner_scans<smooth<0>>() == 1 && inner_scans<smooth<1>>() == 1);
    const std::initializer_list<dim_values> sizes = {
        {{"n", 3}, {"m", 2}}, {{"n", 21}, {"m", 150}}, {{"n", 150}, {"m", 21}}};
    agree<smooth<0>>(sizes);
    agree<smooth<1>>(sizes);
}

TEST_CASE("carries of several types, and the components of a small one, stay in one kernel") {
    static_assert(inner_scans<escape>() == 1 && inner_scans<rotate>() == 1);
    agree<escape>();
    agree<rotate>();
}

TEST_CASE("a masked scan ends early, unless a later slice could start a lane again") {
    static_assert(early_exits<halve<false>>() == 1 && early_exits<halve<false>, without<gain::skipping>>() == 0);
    static_assert(early_exits<halve<true>>() == 0);
    agree<halve<false>>();
    agree<halve<true>>();
}

TEST_CASE("a scan whose elements read each other stays outside its kernels") {
    static_assert(inner_scans<shift>() == 0);
    agree<shift>();
}

TEST_CASE("threads share the elements of a scan, and change no bit") {
    constexpr int rows = 4000, columns = 70;
    std::vector<double> x(std::size_t{rows} * columns), alone(x.size()), shared(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = std::sin(static_cast<double>(i));
    program<smooth<1>> run;
    counting_pool threads{3};
    run(given(n, rows), x, alone);
    run(threads, given(n, rows), x, shared);
    CHECK(threads.launches > 0);
    CHECK(alone == shared);
}

TEST_CASE("a scan along the rows goes through transposed strips, in place and backwards too") {
    static_assert(inner_scans<filter_rows<float>>() == 3);
    agree<filter_rows<float>>({{{"n", 9}, {"m", 2}}, {{"n", 70}, {"m", 37}}});
    agree<filter_rows<double>>({{{"n", 8}, {"m", 5}}, {{"n", 41}, {"m", 256}}});
}
