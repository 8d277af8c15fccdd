// Structs of ports, arguments by name, and ranges of arrays and of structs.

#include <doctest/doctest.h>

#include <array>
#include <harness/pool.hpp>
#include <harness/words.hpp>
#include <span>
#include <vector>
#include <weft/inspect.hpp>
#include <weft/weft.hpp>

using namespace weft;
using harness::says;

namespace {

using doubles = std::vector<double>;

constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;

struct gas {
    in<double, n> rho, energy;
    in<double> gamma;
    WEFT_NAMES(rho, energy, gamma);
};

constexpr auto pressure_of(const gas& q) { return (q.gamma - 1) * q.rho * q.energy; }

constexpr void pressure(gas q, out<double, n> p) { p = pressure_of(q); }

template <template <class, auto...> class Port>
struct flow {
    std::array<Port<double, n>, 2> velocity;
    WEFT_NAMES(velocity);
};

struct face {
    gas left, right;
    flow<var> state;
    params model;
    out<double, n> slope;
    WEFT_NAMES(left, right, state, model, slope);
};

constexpr void kick(in<double> dt, face f, acc<double, m> counts) {
    const auto jump = pressure_of(f.left) - pressure_of(f.right);
    update(f.state.velocity[1], f.state.velocity[0] + dt * jump + f.model.get<double>("bias"));
    f.slope = grad(sum(jump), f.left.rho);
    counts += 1;
}

struct wide {
    in<double> a, b, c, d, e, f, g, h, i, j, k, l, o, p, q, r, s, t, u, v, w, x, y, z;
    out<double> result;
    WEFT_NAMES(a, b, c, d, e, f, g, h, i, j, k, l, o, p, q, r, s, t, u, v, w, x, y, z, result);
};

constexpr void first_less_last(wide all) { all.result = all.a - all.z; }

struct particle {
    char species;
    std::array<double, 3> position;
    double velocity[3];
    double mass;
};

constexpr void drift(var<double, n, 3> x, in<double, n, 3> v, in<double, n, any_stride> mass) {
    update(x, x + v / expand_dims<1>(mass));
}

constexpr void traces(in<double, n, 2, 2> a, out<double, n> y) { y = a(whole, 0, 0) + a(whole, 1, 1); }

}  // namespace

TEST_CASE("the members of a struct of ports are passed by name in any order, or by position") {
    const doubles rho{1, 2};
    const doubles energy{10, 20};
    doubles p(2);
    program<pressure> run;
    run(named<"gamma">(1.5), named<"energy">(energy), named<"rho">(rho), p);
    CHECK(p == doubles{5, 20});
    const auto gamma = named<"gamma">(3.0);
    harness::counting_pool threads{2};
    run(threads, given(n, 2), named<"energy">(doubles{1, 1}), p, gamma, named<"rho">(view(rho.data(), {2})));
    CHECK(p == doubles{2, 4});
    run(rho, energy, 2.0, p);
    CHECK(p == doubles{10, 40});
}

TEST_CASE("structs of ports nest, and hold arrays of ports, state and weights") {
    weights store;
    program<kick> run;
    run.initialize(store);
    doubles u{1};
    doubles v{0};
    doubles slope{0};
    doubles counts{7, 8};
    run(0.5, counts, named<"state.velocity.1">(v), named<"state.velocity.0">(u), named<"slope">(slope),
        named<"right.rho">(doubles{1}), named<"right.energy">(doubles{2}), named<"right.gamma">(2.0),
        named<"left.rho">(doubles{3}), named<"left.energy">(doubles{5}), named<"left.gamma">(3.0),
        named<"model">(store));
    CHECK(u == doubles{1});
    CHECK(v == doubles{15});
    CHECK(slope == doubles{10});
    CHECK(counts == doubles{8, 9});
    CHECK(describe<kick>().find("\nstate.velocity.1: var double[n]\n") != std::string::npos);
}

TEST_CASE("a struct takes 25 ports") {
    double result = 0;
    [&]<int... Ks>(std::integer_sequence<int, Ks...>) {
        program<first_less_last, reference>()(double{Ks}..., result);
    }(std::make_integer_sequence<int, 24>{});
    CHECK(result == -23);
}

TEST_CASE("a refusal names its port, and the other one that it disagrees with") {
    program<pressure> run;
    doubles two(2);
    doubles three(3);
    const auto refusal = [&](auto& rho, auto& energy, auto& p) {
        return run.try_run(named<"energy">(energy), named<"rho">(rho), named<"gamma">(1.4), p);
    };
    CHECK(says(refusal(two, three, two), "pressure: energy: it has 3 elements, but needs 2, with n = 2 from rho"));
    CHECK(says(refusal(two, two, three), "port 3 (the 4th, out): it has 3 elements, but needs 2, with n = 2 from rho"));
    CHECK(says(refusal(two, two, two), "port 3 (the 4th, out): it is written, and overlaps rho"));
    CHECK(run.try_run(given(n, 3), two, two, 1.4, three).message().ends_with("but needs 3, with n = 3"));
}

TEST_CASE("one member of each struct binds where it lies") {
    std::vector<particle> particles{{'a', {1, 2, 3}, {2, 4, 6}, 2}, {'b', {4, 5, 6}, {4, 0, -4}, 4}};
    const std::span<const particle> fixed(particles);
    program<drift> run;
    run(member(particles, &particle::position), member(fixed, &particle::velocity), member(fixed, &particle::mass));
    CHECK(particles[0].position == std::array<double, 3>{2, 4, 6});
    CHECK(particles[1].position == std::array<double, 3>{5, 5, 5});
    CHECK(particles[1].species == 'b');
    const auto x = member(particles, &particle::position);
    CHECK(says(run.try_run(x, x, member(fixed, &particle::mass)), "overlaps port 1"));
    std::vector<particle> none;
    CHECK(run.try_run(member(none, &particle::position), member(none, &particle::velocity), doubles()).ok());
    static_assert(std::is_same_v<decltype(member(std::span(none), &particle::mass)), view<double, 1>>);
    static_assert(std::is_same_v<decltype(member(std::vector<particle>(), &particle::mass)), view<const double, 1>>);
}

TEST_CASE("a range of arrays has their axes too") {
    std::vector<std::array<double, 3>> x{{1, 2, 3}, {4, 5, 6}};
    const std::array<double, 3> v[] = {{1, 1, 1}, {2, 2, 2}};
    program<drift> run;
    run(x, v, doubles{1, 0.5});
    CHECK(x == std::vector<std::array<double, 3>>{{2, 3, 4}, {8, 9, 10}});
    const std::vector<std::array<double, 2>> pairs(3);
    CHECK(says(run.try_run(x, pairs, doubles(2)), "the argument is [3, 2], and the port [2, 3]"));
    const std::vector<std::array<std::array<double, 2>, 2>> matrices{{{{1, 2}, {3, 4}}}};
    doubles y(1);
    program<traces>()(matrices, y);
    CHECK(y == doubles{5});
}
