#include <harness/agree.hpp>
#include <weft/inspect.hpp>

using namespace weft;
using namespace harness;

namespace {

using doubles = std::vector<double>;
constexpr auto k = dim<"k">;
constexpr auto j = dim<"j">;

constexpr void doubled(in<double, n> x, out<double, n> y, out<double, n> once, out<double, n> never) {
    const auto twice = [](auto h) { return 2 * h; };
    y = repeat<n>(x, twice), once = repeat<1>(x, twice), never = repeat<0>(x, twice);
}

constexpr void counted(in<std::int32_t> count, var<double, n> x) {
    update(x, repeat(count, x, [](auto h) { return h + 1; }));
}

constexpr void factorise(var<double, n, n> a) {
    update(a, repeat<n, k>(a, [](auto lu) {
               lu(range<k + 1>, range<k, k + 1>) /= lu(range<k, k + 1>, range<k, k + 1>);
               lu(range<k + 1>, range<k + 1>) -= lu(range<k + 1>, range<k, k + 1>) * lu(range<k, k + 1>, range<k + 1>);
               return lu;
           }));
}

constexpr void triangle(in<double, n> x, out<double> total, out<double, n> centred) {
    total = repeat<n, k>(sum(x * 0), [&](auto outer) {
        return repeat<k + 1, j>(outer, [&](auto inner) { return inner + sum(x(range<j, k + 1>)) * j; });
    });
    centred = repeat<n - 1, k>(x, [&](auto h) {
        const auto products = expand_dims<1>(x(range<0, k + 1>)) * h(range<k>);
        h(k) = sum(cumsum<0>(products)) * 0.001 + sum(reshape<(k + 1) * (n - k)>(products)(range<0, to_end, 2>)) * 0.01;
        return h;
    });
}

constexpr void overruns(var<double, n> x) {
    update(x, repeat<n, k>(x, [](auto h) {
               h(k) = h(k + 1);
               return h;
           }));
}

constexpr void too_few(var<double, n> x) {
    update(x, repeat<n - 3>(x, [](auto h) { return h + 1; }));
}

constexpr void root(in<double> a, out<double> y, out<std::int32_t> steps) {
    const auto [last, count] = while_loop(
        std::tuple{a, 0}, [&](auto s) { return abs(std::get<0>(s) * std::get<0>(s) - a) > 1e-12; },
        [&](auto s) { return std::tuple{(std::get<0>(s) + a / std::get<0>(s)) / 2, std::get<1>(s) + 1}; });
    y = last, steps = count;
}

struct diffusion {
    tensor<double, n> u;
    tensor<double> time;
};

constexpr void diffuses(var<double, n> u, in<double> end, out<double> reached) {
    const auto last = while_loop(
        diffusion{u, zeros<double>(u)}, [&](auto s) { return s.time < abs(end); },
        [](diffusion s) {
            const auto dt = 0.25 / (1 + max(abs(s.u)) / 64);
            s.u(range<1, -1>) += dt * (s.u(range<2>) - 2 * s.u(range<1, -1>) + s.u(range<0, -2>));
            return diffusion{s.u, s.time + dt};
        });
    update(u, last.u), reached = last.time;
}

template <class A, class B, class C>
struct triple {
    A a;
    B b;
    C c;
};

constexpr void from_literals(in<double, n> x, out<double, n> y, out<double, n> z) {
    const auto last = repeat<3>(triple<double, double, decltype(x * 1)>{0.5, 1.0, x * 1},
                                [](auto s) { return std::tuple{s.a + s.c, s.b * s.a, s.c}; });
    y = last.a, z = last.b;
}

constexpr void chooses(in<bool> flag, in<bool> other, in<double, n> x, in<std::int64_t> i, out<double> y,
                       out<double, n> z) {
    y = cond(flag, [&] { return x(i); }, [] { return -1; }) + cond(other, [&] { return x(i); }, [] { return 0; });
    z = cond(flag, [&] { return x + 1; }, [&] { return x; });
}

constexpr void chases(in<std::int64_t, n> next, var<std::int64_t> at) {
    update(at, while_loop(at, [](auto i) { return i != 2; }, [&](auto i) { return next(i); }));
}

constexpr void from_the_end(in<double, n> x, out<double, n> y, out<double> last) {
    const auto [h, all] = scan<0>(0.0, x, [](auto s, auto each) { return std::pair{2 * s + each, s}; }, backwards);
    y = all, last = h;
}

constexpr void wide(in<double, n> x, out<double, n> y) {
    std::array<tensor<double, n>, 260> start;
    for (std::size_t i = 0; i < start.size(); ++i) start[i] = i == 0 ? tensor(x + 0.0) : zeros_like(x);
    y = repeat<m>(start, [](auto all) {
        auto next = all;
        for (std::size_t i = 1; i < all.size(); ++i) next[i] = all[i] + all[i - 1];
        return next;
    })[255];
}

}  // namespace

TEST_CASE("repeat runs its body as often as an extent says") {
    each_way<doubled>([](auto& run) {
        doubles y(3), once(3), never(3);
        run(doubles{1, 2, 3}, y, once, never);
        CHECK(y == doubles{8, 16, 24});
        CHECK(once == doubles{2, 4, 6});
        CHECK(never == doubles{1, 2, 3});
    });
}

TEST_CASE("a negative count fails with its line, and leaves the state") {
    each_way<counted>([](auto& run) {
        doubles x{1, 2};
        run(3, x), run(0, x);
        CHECK(run.try_run(-2, x).message().find(": the count -2 is negative") != std::string::npos);
        CHECK(x == doubles{4, 5});
    });
    doubles x{1, 2};
    CHECK(program<too_few>().try_run(x).message().find("the count -1 is negative") != std::string::npos);
}

TEST_CASE("the counter of a loop serves in slices and extents, and as a value") {
    each_way<factorise>([](auto& run) {
        doubles a{2, 1, 1, 4, 5, 3, 8, 10, 10};
        run(a);
        CHECK(a == doubles{2, 1, 1, 2, 3, 1, 4, 2, 4});
    });
    CHECK(plan<factorise>.workspace_bytes(given(n, 1000)) < 9000);
    holds<triangle>([](auto& run) {
        double total = 0;
        doubles centred(3);
        run(doubles{1, 2, 4}, total, centred);
        CHECK(total == 2 + 6 + 8);
    });
}

TEST_CASE("a slice that does not fit in some iteration fails before anything is written") {
    each_way<overruns>([](auto& run) {
        doubles x{1, 2, 3};
        CHECK(run.try_run(x).message().find("the slice does not fit: 4 is beyond 3, with n = 3, at k = 2") !=
              std::string::npos);
        CHECK(x == doubles{1, 2, 3});
    });
}

TEST_CASE("while_loop runs until its condition fails, which may be at once") {
    each_way<root>([](auto& run) {
        double y = 0;
        std::int32_t steps = -1;
        run(4.0, y, steps);
        CHECK(y == doctest::Approx(2).epsilon(1e-13));
        CHECK(steps == 5);
        run(1.0, y, steps);
        CHECK(steps == 0);
    });
    agree<diffuses>();
}

TEST_CASE("a literal in a start takes the shape that the body gives it") {
    each_way<from_literals>([](auto& run) {
        doubles y(2), z(2);
        run(doubles{1, 2}, y, z);
        CHECK(y == doubles{3.5, 6.5});
        CHECK(z == doubles{0.5 * 1.5 * 2.5, 0.5 * 2.5 * 4.5});
    });
}

TEST_CASE("cond does not run the other arm") {
    each_way<chooses>([](auto& run) {
        double y = 0;
        doubles z(2);
        run(false, false, doubles{5, 6}, std::int64_t{9}, y, z);
        CHECK(y == -1);
        CHECK(z == doubles{5, 6});
        run(true, true, doubles{5, 6}, std::int64_t{1}, y, z);
        CHECK(y == 12);
        CHECK(z == doubles{6, 7});
        CHECK(!run.try_run(false, true, doubles{5, 6}, std::int64_t{9}, y, z).ok());
    });
}

TEST_CASE("a bad index ends a loop that would otherwise go on for ever") {
    each_way<chases>([](auto& run) {
        std::int64_t at = 0;
        CHECK(!run.try_run(longs{1, 7, 0}, at).ok());
        CHECK(at == 0);
        run(longs{1, 2, 0}, at);
        CHECK(at == 2);
    });
}

TEST_CASE("a scan goes backwards, and leaves its outputs at their inputs' indices") {
    each_way<from_the_end>([](auto& run) {
        doubles y(3);
        double last = 0;
        run(doubles{1, 2, 3}, y, last);
        CHECK(y == doubles{8, 3, 0});
        CHECK(last == 17);
    });
}

TEST_CASE("a loop carries over 256 tensors") {
    doubles y(2);
    program<wide>()(given(m, 257), doubles{1, 2}, y);
    CHECK(y == doubles{257 * 128, 257 * 256});
}

TEST_CASE("a listing names each kind of loop") {
    CHECK(describe<factorise>(given(n, 5)).find("n iterations of k") != std::string::npos);
    CHECK(describe<root>().find("while_loop: kernel 2, while its condition holds") != std::string::npos);
}
