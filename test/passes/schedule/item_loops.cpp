#include <cfenv>
#include <harness/agree.hpp>
#include <harness/plans.hpp>
#include <harness/pool.hpp>
#include <weft/inspect.hpp>

using namespace weft;
using namespace harness;

namespace {

using doubles = std::vector<double>;

template <auto F, class... Options>
constexpr auto item_loops() {
    return std::ranges::count_if(plan_of<F, Options...>().phases,
                                 [](const detail::phase& each) { return each.region != detail::none; });
}

template <auto F>
constexpr bool is_one_kernel = plan<F>.kernels == 1 && plan<F>.temporaries == 0;

/// Some of these have several tiles.
const std::initializer_list<dim_values> sizes = {{{"n", 0}, {"m", 3}},   {{"n", 1}, {"m", 1}},
                                                 {{"n", 17}, {"m", 5}},  {{"n", 3}, {"m", 1700}},
                                                 {{"n", 90}, {"m", 67}}, {{"n", 2500}, {"m", 2}}};

constexpr auto root_of(auto a) {
    return while_loop(a + 1, [&](auto x) { return x * x - a > 1e-3 * a; }, [&](auto x) { return (x + a / x) / 2; });
}

/// Gradient descent on an energy of three coordinates, and then the force that is left.
constexpr auto relaxed(auto start, auto stiffness, auto pull) {
    const auto energy = [&](auto p) { return (2 + stiffness) * sum(p * p) / 4 + sum(pull * p) + p(0) * p(1) / 8; };
    const auto descend = [&](auto state) {
        const auto [p, change, tries] = state;
        const auto slope = grad(energy(p), p);
        return std::tuple{p - slope / 2, max(abs(slope)), tries + 1};
    };
    const auto goes_on = [](auto state) { return (std::get<1>(state) > 0.01) & (std::get<2>(state) < 9); };
    const auto end = while_loop(std::tuple{2 * start, 1.0, 0}, goes_on, descend);
    const auto last = watch(std::get<0>(end));
    return cond(
        std::get<2>(end) < 9, [&] { return grad(energy(last), last) + start; },
        [&] { return last * std::get<1>(end); });
}

constexpr void on_structs(var<double, n, 3> p, in<double, n> stiffness, in<double, 3> pull) {
    update(p, vmap([&](auto own, auto k) { return relaxed(own, tanh(k), pull); })(p, stiffness));
}

constexpr void on_arrays(in<double, 3, n> p, in<double> stiffness, in<double, 3> pull, out<double, 3, n> q) {
    q = vmap<1>([&](auto own) { return relaxed(own, tanh(stiffness), pull); })(p);
}

constexpr void on_grid(in<double, m> x, in<float, n> y, out<double, n, m> z, out<std::int32_t, n, m> count) {
    const auto point = [](auto a, auto b) {
        const auto [last, steps] = while_loop(
            std::pair{a * a, 0}, [](auto s) { return (s.first < 2) & (s.second < 20); },
            [&](auto s) { return std::pair{1.25 * s.first + cast<double>(abs(b)), s.second + 1}; });
        return std::pair{last - a, steps - 1};
    };
    std::tie(z, count) = vmap([&](auto b) { return vmap([&](auto a) { return point(a, b); })(x); })(y);
}

constexpr void by_columns(in<double, n, m, col_major> a, out<double, n, m, col_major> y) {
    y = vmap(vmap([](auto each) { return root_of(exp(each)); }))(a);
}

constexpr void in_a_row(in<double, n> a, acc<double, n> total, out<double, n> first) {
    const auto [once, twice] = vmap([](auto each) {
        const auto shared = exp(each);
        const auto root = root_of(shared);
        return std::pair{root, root_of(root + shared) * shared + root};
    })(a);
    first = once;
    total += twice;
}

constexpr void with_slope(in<double, n> a, out<double, n> slope) {
    slope = vmap([](auto each) { return jvp(root_of(exp(each)), each, zeros_like(each) + 1); })(a);
}

constexpr void too_many(in<double, n> a, out<double, n> y) {
    y = vmap([](auto each) {
        tensor<double> x = exp(each);
        for (int i = 0; i < 6; ++i) x = root_of(x);
        return x;
    })(a);
}

/// The time is one number for all items, and the last carry takes the place of the first.
constexpr void swing(var<float, n> angle, var<float, n> speed, in<float> dt, in<float, m>) {
    const auto last = repeat<m>(std::tuple{angle, speed, 0.f, angle}, [&](auto state) {
        const auto [x, v, t, before] = state;
        return std::tuple{before + v * (dt / 4096), v - (x - cos(t)) / 4096, t + 0.125f, x};
    });
    update(angle, std::get<0>(last));
    update(speed, std::get<1>(last));
}

constexpr void alone(var<float, n> x, in<float, n> a) {
    update(x, repeat<3>(x, [&](auto h) { return h / 2 + a; }));
}

constexpr void counted(in<std::int32_t> times, in<double, n> x, out<double, n> y) {
    y = 2 * repeat(times, x + cast<double>(iota<n>(x)), [](auto h) { return h / 2 + 1; });
}

constexpr void halve(in<double, n> x, out<double, n> y, out<std::int32_t, n> count) {
    std::tie(y, count) = repeat<40>(std::pair{3 * x, zeros<std::int32_t, n>(x)}, [](auto state) {
        const auto going = abs(state.first) > 0.25;
        return std::pair{where(going, state.first / 2, state.first), state.second + cast<std::int32_t>(going)};
    });
}

constexpr void with_neighbours(in<double, n, m> a, in<double, m, m> b, out<double, n> y, out<double, n, m> z) {
    const auto roots = vmap(vmap([](auto each) { return root_of(each * each + 1); }));
    y = sum<1>(roots(matmul(a, b)));
    z = roll<1, 0>(roots(roll<1, 1>(a) + a)) * 2;
}

constexpr void in_time(var<double, n> u) {
    update(u, repeat<3>(u, [](auto v) { return vmap([](auto each) { return root_of(exp(each)); })(v - mean(v)); }));
}

constexpr void mirrored(var<double, n> u) {
    update(u, repeat<3>(u, [](auto v) { return v / 2 + flip<0>(v); }));
}

constexpr void looked_up(in<std::int32_t, n> i, in<double, m> table, out<double, n> y) {
    y = vmap([&](auto index) {
        const auto step = table(index);
        return while_loop(step, [](auto x) { return x < 10; }, [&](auto x) { return x + step; });
    })(i);
}

constexpr void looked_up_earlier(in<std::int32_t, n> i, in<double, m> table, out<double, n> y) {
    y = vmap([](auto step) {
        return while_loop(step, [](auto x) { return x < 10; }, [&](auto x) { return x + step; });
    })(zeros<double, n>(i) + min(table(i)));
}

constexpr void only_if_positive(in<double, n> a, out<double, n> y) {
    y = vmap([](auto each) { return cond(each > 0, [&] { return log(root_of(each)); }, [] { return -1; }); })(a);
}

}  // namespace

TEST_CASE("an item's grad, while_loop and cond are one kernel without a workspace, on structs as on arrays") {
    static_assert(is_one_kernel<on_structs> && is_one_kernel<on_arrays>);
    static_assert(plan<on_structs>.workspace_bytes(given(n, 10'000'000)) == 0);
    static_assert(plan<on_arrays>.workspace_bytes(given(n, 10'000'000)) == 0);
    static_assert(item_loops<on_structs, without<gain::inner_scans>>() == 0);
    agree<on_structs>(sizes);
    agree<on_arrays>(sizes);
}

TEST_CASE("the items of a loop may have several axes, in either order") {
    static_assert(is_one_kernel<on_grid> && is_one_kernel<by_columns>);
    static_assert(plan_of<by_columns>().steps[0].inner == 0);
    agree<on_grid>(sizes);
    agree<by_columns>(sizes);
}

TEST_CASE("up to five item loops share a kernel, which computes a value once for all of them") {
    static_assert(is_one_kernel<in_a_row> && item_loops<in_a_row>() == 2);
    static_assert(std::ranges::count(plan_of<in_a_row>().instructions, detail::opcode::function,
                                     &detail::instruction::code) == 1);
    static_assert(plan<too_many>.kernels == 2 && item_loops<too_many>() == 6);
    agree<in_a_row>(sizes);
    agree<too_many>(sizes);
}

TEST_CASE("the tangents of a loop are further carries in its kernel") {
    static_assert(is_one_kernel<with_slope>);
    agree<with_slope>(sizes);
}

TEST_CASE("a loop beyond the budget of nodes stays a scan") {
    static constexpr target_record few_nodes{.fusion = {.item_loop_nodes = 40}};
    static_assert(item_loops<on_structs, tuned_for<few_nodes>>() == 0);
    agree<on_structs, tuned_for<few_nodes>>(sizes);
}

TEST_CASE("a pointwise repeat is an item loop, also with carries and a count that the items share") {
    static_assert(is_one_kernel<swing> && item_loops<counted>() == 1 && plan<counted>.temporaries <= 2);
    agree<swing>({{{"n", 37}, {"m", 0}}, {{"n", 37}, {"m", 1}}, {{"n", 2500}, {"m", 6}}});
    each_way<counted>([](auto& run) {
        doubles y(3);
        run(0, doubles{2, 5, 8}, y);
        CHECK(y == doubles{4, 12, 20});
        run(2, doubles{2, 5, 8}, y);
        CHECK(y == doubles{4, 6, 8});
        CHECK(!run.try_run(-1, doubles{2, 5, 8}, y).ok());
    });
}

TEST_CASE("a repeat with no work around it runs where its carry lies") {
    static_assert(is_one_kernel<alone> && item_loops<alone>() == 0);
    agree<alone>();
}

TEST_CASE("a masked repeat ends early") {
    static_assert(is_one_kernel<halve> && item_loops<halve>() == 1);
    static_assert(std::ranges::count(plan_of<halve>().instructions, detail::action::test, &detail::instruction::act) ==
                  1);
    agree<halve>(sizes);
}

TEST_CASE("products, reductions and borders have kernels of their own beside an item loop") {
    static_assert(item_loops<with_neighbours>() == 2);
    agree<with_neighbours>();
}

TEST_CASE("an item loop runs in the body of another loop") {
    static_assert(item_loops<in_time>() == 1);
    agree<in_time>();
}

TEST_CASE("a loop whose elements read each other is no item loop") {
    static_assert(item_loops<mirrored>() == 0);
    agree<mirrored>();
}

TEST_CASE("an item loop does not start after a bad index, on threads either") {
    static_assert(is_one_kernel<looked_up> && item_loops<looked_up_earlier>() == 1);
    const auto check = [](auto run) {
        for (const int count : {1, 3}) {
            counting_pool threads{count};
            std::vector<std::int32_t> indices(100'000, 1);
            doubles y(indices.size());
            run(threads, indices, doubles{0, 4}, y);
            CHECK(y == doubles(y.size(), 12));
            indices[70'000] = 2;
            CHECK(!run.try_run(threads, indices, doubles{0, 4}, y).ok());
        }
    };
    check(program<looked_up>());
    check(program<looked_up_earlier>());
}

TEST_CASE("the items that skip a loop raise no trap in it or around it") {
    static_assert(is_one_kernel<only_if_positive>);
    doubles y(5);
    std::feclearexcept(FE_ALL_EXCEPT);
    program<only_if_positive>()(doubles{1, 0, -1, -1e300, 1}, y);
    CHECK(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) == 0);
    agree<only_if_positive>(sizes);
}

TEST_CASE("the listing names the item loops of a kernel") {
    CHECK(describe<on_structs>().find("while_loop with 6 carries in registers, while any item goes on") !=
          std::string::npos);
    CHECK(describe<with_neighbours>().find("shares its kernel only with pointwise work") != std::string::npos);
}

TEST_CASE("the verifier finds a damaged item loop") {
    using detail::schedule;
    const auto last_access = [](schedule& plan, int p) -> detail::access& {
        return plan.accesses[plan.phases[p].first_access + plan.phases[p].access_count - 1];
    };
    const auto complaint = [](const auto& damage) {
        schedule plan = plan_of<in_a_row>();
        plan.phases.own();
        plan.accesses.own();
        plan.instructions.own();
        damage(plan);
        return std::string(detail::verifier(plan).run());
    };
    CHECK(complaint([](schedule&) {}) == "");
    CHECK(complaint([](schedule& plan) { plan.phases[3].region = detail::none; }) == "a slot is overwritten");
    CHECK(complaint([](schedule& plan) { std::swap(plan.phases[0], plan.phases[1]); }) ==
          "a slot is read before it is filled");
    CHECK(complaint([](schedule& plan) { std::swap(plan.phases[3], plan.phases[4]); }) ==
          "a kernel stores ahead of its item loop");
    CHECK(complaint([&](schedule& plan) { last_access(plan, 2).source = 0; }) == "a slot is filled twice");
    CHECK(complaint([](schedule& plan) {
              const detail::body& code = plan.bodies[plan.phases[1].body];
              plan.instructions[code.first + code.count - 1].partner = detail::none;
          }) == "an item loop does not test its condition");
}
