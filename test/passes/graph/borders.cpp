#include <harness/agree.hpp>
#include <harness/plans.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr auto inner = range<1, -1>;
constexpr auto has_border = &detail::step::has_border;

constexpr void periodic(in<float, n, m> u, out<float, n, m> v) {
    v = roll<0, 1>(u) + 2 * roll<1, -1>(u) + 3 * roll<0, -1>(roll<1, 2>(u));
}

constexpr void ghosts(in<double, n, m> u, out<double, n, m> v) {
    const auto clamped = concat<1>(u(whole, range<0, 1>), u, u(whole, range<-1>));
    const auto filled = pad<0, 1, 1>(u, 7);
    v = clamped(whole, range<2>) - 2 * clamped(whole, range<0, -2>) + filled(range<2>) * filled(range<0, -2>);
}

constexpr void stream(in<double, n, m> f, out<double, n, m> g) { g = roll<0, 1>(roll<1, -1>(f * f + 1)); }

constexpr void rotate(var<std::int32_t, n, m> u) { update(u, roll<1, 1>(u) + roll<0, -1>(u)); }

constexpr void adjoint(in<double, n, m> u, out<double, n, m> du) {
    const auto residual = u(range<2>, inner) + u(inner, range<0, -2>) - 4 * u(inner, inner);
    du = grad(sum(residual * residual), u);
}

constexpr void negated(in<double, n, m> u, in<double, n - 2, m> w, out<double, n, m> du) {
    du = grad(sum(w * w * -u(inner)), u);
}

constexpr void energy(in<double, n, m> u, out<double> total, out<double, m> columns) {
    total = sum(u * roll<0, 1>(u) + u * roll<1, -1>(u));
    columns = max<0>(pad<1, 1, 0>(u, 3)(whole, range<0, -1>) * u);
}

constexpr void insulated(in<double, n, m> u, out<double, n, m> v) {
    const auto sweep = [](auto now, auto) {
        now(inner, inner) = 0.5 * (now(range<2>, inner) + now(inner, range<0, -2>));
        now(whole, -1) = now(whole, -2), now(0) = now(1), now(whole, 0) = now(whole, 1), now(-1) = 0;
        return std::pair{now, std::tuple{}};
    };
    v = scan<0>(u, iota<3>(u), sweep).first;
}

constexpr void leapfrog(var<double, n, m> last, var<double, n, m> now) {
    const auto leap = [](auto fields, auto) {
        auto [before, u] = fields;
        before(inner, inner) = 0.5 * (u(range<2>, inner) + u(inner, range<0, -2>)) - before(inner, inner);
        return std::pair{std::pair{u, before}, std::tuple{}};
    };
    const auto [before, u] = scan<0>(std::pair{last, now}, iota<m>(now), leap).first;
    update(last, before), update(now, u);
}

constexpr void unrolled(in<float, n, m> u, out<float, n, m> v) { v = roll<0, 1>(roll<1, 0>(u)) + u; }

}  // namespace

TEST_CASE("the gradient of a slice may be an operation on one operand") { agree<negated>(); }

TEST_CASE("a reduction reads through rolls and paddings") {
    static_assert(plan<energy>.temporaries == 0 && steps_with<energy>(has_border) == 2);
    agree<energy>();
}

TEST_CASE("a boundary that conditions overwrite is copied only where there is no interior") {
    static_assert(steps_with<insulated>(&detail::step::is_overwritten) == 1);
    agree<insulated>({{{"n", 2}, {"m", 2}}, {{"n", 2}, {"m", 5}}, {{"n", 3}, {"m", 3}}, {{"n", 33}, {"m", 67}}});
}

TEST_CASE("the carries of a leapfrog scheme change places, for odd and even numbers of steps") {
    static_assert(plan<leapfrog>.kernels == 1);
    agree<leapfrog>();
}

TEST_CASE("a roll by 0 is no copy") {
    static_assert(plan<unrolled>.temporaries == 0);
    agree<unrolled>();
}

TEST_CASE("a loop reads through rolls, and copies nothing") {
    static_assert(plan_of<periodic>().steps.size == 1 && steps_with<periodic>(has_border) == 1);
    static_assert(steps_with<periodic, without<gain::borders>>(has_border) == 0);
    agree<periodic>({{{"n", 2}, {"m", 2}}, {{"n", 3}, {"m", 9}}, {{"n", 33}, {"m", 67}}, {{"n", 71}, {"m", 5}}});
}

TEST_CASE("a loop reads through a padding, and through ghost cells that repeat the edge") {
    static_assert(plan_of<ghosts>().steps.size == 1);
    agree<ghosts>({{{"n", 1}, {"m", 1}}, {{"n", 2}, {"m", 4}}, {{"n", 33}, {"m", 67}}});
}

TEST_CASE("a loop writes through a roll") {
    static_assert(plan_of<stream>().steps.size == 1);
    agree<stream>();
}

TEST_CASE("an update reads the rolls of the old value") { agree<rotate>(); }

TEST_CASE("the gradients of slices are one expression") {
    static_assert(plan_of<adjoint>().steps.size < plan_of<adjoint, without<gain::borders>>().steps.size);
    agree<adjoint>();
}
