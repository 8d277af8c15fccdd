#include <doctest/doctest.h>

#include <harness/pool.hpp>
#include <sstream>
#include <weft/inspect.hpp>

using namespace weft;

namespace {

constexpr auto n = dim<"n">;
constexpr auto k = dim<"k">;
constexpr target_record tiny{.caches = {.l1 = 1 << 10, .l2 = 8 << 10}, .threads = {.least_work = 1}};
constexpr debug::roofline limits{.gb_per_second = 10, .gflop_per_second = 50};

void has(const std::string& text, std::initializer_list<const char*> parts) {
    for (const std::string part : parts) {
        INFO(part, " in\n", text);
        CHECK(text.find(part) != std::string::npos);
    }
}

/// Compilers differ in what they call the unnamed namespace.
std::string unqualified(const std::string& label) { return label.substr(label.rfind("::") + 2); }

/// Makes `events` the list of the callbacks of `run`.
void listen(auto& run, std::vector<std::string>& events) {
    const auto as = [&](const char* sign) {
        return [&events, sign, caller = std::this_thread::get_id()](const char* label) {
            events.push_back(std::this_thread::get_id() == caller ? sign + unqualified(label) : "on another thread");
        };
    };
    debug::on_kernels(run, as("+"), as("-"));
}

// clang-format off
#line 10 "solver.cpp"
constexpr void tiled(in<double, n + 2, 64> u, out<double, n, 64> v) {
    const auto once = must<mode::write>(u(range<1>) - u(range<0, -1>));
    v = once(range<1>) * once(range<0, -1>);
}

#line 20 "solver.cpp"
constexpr void small(in<float, 4> x, out<float> y) {
    const auto squares = x * x;
    y = sum(squares);
}

#line 30 "solver.cpp"
constexpr void shrinking(in<double, n> x, in<double> limit, out<double> y) {
    const auto total = repeat<n, k>(limit, [&](auto t) { return t + sum(x(range<k>)); });
    y = while_loop(total, [&](auto t) { return t > limit; }, [](auto t) { return t / 2; });
}
// clang-format on

}  // namespace

TEST_CASE("a timed tile loop has the plan and the bits of an ordinary one, on threads too") {
    constexpr std::size_t rows = 300;
    std::vector<double> u((rows + 2) * 64);
    for (std::size_t i = 0; i < u.size(); ++i) u[i] = std::sin(static_cast<double>(i));
    std::vector<double> expected(rows * 64);
    std::vector<double> v(rows * 64);
    program<tiled, tuned_for<tiny>>()(u, expected);
    program<tiled, tuned_for<tiny>, debug::timed> run;
    has(describe(run), {"no call yet"});
    std::vector<std::string> events;
    listen(run, events);
    harness::counting_pool pool{3};
    run(pool, u, v);
    CHECK(v == expected);
    CHECK(pool.launches > 0);
    CHECK(events == std::vector<std::string>{"+tiled: kernels 1 to 2, solver.cpp:11-12",
                                             "-tiled: kernels 1 to 2, solver.cpp:11-12"});

    const std::string text = describe(run);
    has(text, {"with n = 300\n", "tile loop: kernels 1 to 2", "in the mean of 1 call\n", "measured on one thread",
               "in double", "up to 3 threads", "solver.cpp:11, in kernel 1\n", "solver.cpp:12, in kernel 2\n"});
    std::string untimed;
    std::istringstream lines(text.substr(0, text.find("\ntime: ")));
    for (std::string each; std::getline(lines, each);)
        if (!each.starts_with("  time ")) untimed += each + '\n';
    CHECK(untimed == describe<tiled, tuned_for<tiny>>(given(n, 300)));
}

TEST_CASE("an inlined kernel is timed, its label outlives the program, and its rates follow from its time") {
    const float x[] = {1, 2, 3, 4};
    float y = 0;
    const char* kept = nullptr;
    {
        program<small, debug::timed> run;
        run(x, y);
        debug::reset_times(run);
        debug::on_kernels(run, [&](const char* label) { kept = label; }, nullptr);
        run(x, y);
        run(x, y);
        const std::string text = describe(run, debug::roofline{.gb_per_second = 1e-4, .gflop_per_second = 50});
        has(text, {" a call (100%): ", " GB/s, ", " GFLOP/s, ", "% of the roofline (memory)\n", "of 2 calls\n",
                   "and 50.0 GFLOP/s, as given\n", "by line:\n", "solver.cpp:2"});
        const auto& totals = detail::program_access::runner_of(run).backend().records.totals().steps[0];
        CHECK(totals.bytes == 2 * cost_of<small>().bytes);
        const std::string share = detail::percent(totals.bytes / 1e-4, totals.seconds * 1e9) + " of the roofline";
        has(text, {share.c_str()});
        has(describe(run, debug::roofline{.gb_per_second = 10, .gflop_per_second = 1e-4}), {"roofline (compute)"});
        CHECK_THROWS_AS(describe(run, debug::roofline{}), call_error);
    }
    CHECK(y == 30);
    CHECK(unqualified(kept).starts_with("small: kernel 1, solver.cpp:2"));
}

TEST_CASE("the kernels of loops count the iterations and the extents that the calls have had") {
    program<shrinking, debug::timed> run;
    std::vector<std::string> events;
    listen(run, events);
    double y = 0;
    run(std::vector<double>(4, 1.0), 1.0, y);
    CHECK(y == 11.0 / 16);
    CHECK(std::ranges::count(events, "+shrinking: kernel 1, solver.cpp:31") == 4);
    run(std::vector<double>(2, 1.0), 1.0, y);
    has(describe(run, limits), {"with n = 2\n", "with 6 runs in all", "at least", "2 calls with several sets of dims"});
    double flops = 0;
    for (const auto& each : detail::program_access::runner_of(run).backend().records.totals().steps)
        if (each.runs == 6) flops += each.flops;
    CHECK(flops == (4 + 3 + 2 + 1) + (2 + 1) + 6);
}

TEST_CASE("times and rates have three digits") {
    CHECK(detail::duration(0.0123456) == "12.3 ms");
    CHECK(detail::duration(0.9996e-3) == "1.00 ms");
    CHECK(detail::duration(250) == "250 s");
    CHECK(detail::rounded(0.05) == "0.05");
}
