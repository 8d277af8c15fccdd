#include <harness/agree.hpp>
#include <harness/plans.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr auto inner = range<1, -1>;

template <auto F, class... Options>
constexpr auto second_buffers() {
    return std::ranges::count_if(plan_of<F, Options...>().buffers, detail::is_second_buffer);
}

constexpr auto relaxed(const auto& start, const auto& times) {
    const auto step = [](auto now, auto) {
        auto next = now;
        next(inner, inner) = 0.25 * (now(range<2>, inner) + now(inner, range<0, -2>));
        return std::pair{next, std::tuple{}};
    };
    return scan<0>(start, times, step).first;
}

constexpr void relax(var<double, n, n> u, in<double, m> times) { update(u, relaxed(u, times)); }

constexpr void relax_and_compare(var<double, n, n> u, in<double, m> times, out<double, n, n> change) {
    const auto next = relaxed(u, times);
    change = next - u;
    update(u, next);
}

constexpr void decay(var<float, n> u) {
    update(u, scan<0>(u, iota<3>(u), [](auto v, auto) { return std::pair{v - v * v / 64, std::tuple{}}; }).first);
}

constexpr void solve_columns(in<double, n, m> a, var<double, n, m> u) {
    const auto down = [](auto above, auto level) { return std::pair{level - above / 2, level + above}; };
    const auto swept = scan<1>(u(whole, 0), a * u + 1, down).second;
    update(u, flip<1>(scan<1>(a(whole, 0), flip<1>(swept), down).second) * a);
}

}  // namespace

TEST_CASE("a stencil in a scan alternates between two buffers, for any number of steps") {
    static_assert(second_buffers<relax>() == 1 && second_buffers<relax, without<gain::double_buffering>>() == 0);
    const std::initializer_list<dim_values> sizes = {
        {{"n", 9}, {"m", 0}}, {{"n", 3}, {"m", 1}}, {{"n", 37}, {"m", 2}}, {{"n", 70}, {"m", 5}}};
    agree<relax>(sizes);
    agree<relax_and_compare>(sizes);
}

TEST_CASE("a carry lives in the variable that it starts from and updates") {
    CHECK(plan<decay>.workspace_bytes(given(n, 1 << 20)) < 1 << 20);
    agree<decay>();
}

TEST_CASE("sweeps along the last axis share a tile loop with the kernels around them") {
    CHECK(plan<solve_columns>.workspace_bytes(given(n, 1 << 14), given(m, 64)) < 1 << 20);
    agree<solve_columns>({{{"n", 3}, {"m", 1}}, {{"n", 21}, {"m", 13}}, {{"n", 1500}, {"m", 40}}});
}
