#include <harness/agree.hpp>
#include <harness/plans.hpp>
#include <harness/pool.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr auto gathers = &detail::step::gathers;
constexpr auto scatters = &detail::step::scatters;

constexpr void interpolate(in<double, m, any_stride> table, in<double, n> x, out<double, n> y) {
    const auto cell = cast<std::int32_t>(abs(sin(x)) * 1.5);
    y = x * take<0>(table, cell) + take<0>(table, cell + 1);
}

constexpr void sparse_product(in<float, n, m> values, in<std::int32_t, n, m> columns, in<float, n> x, out<float, n> y) {
    y = sum<1>(values * take<0>(x, remainder(columns, 3)));
}

constexpr void shuffle(var<float, n> v, in<std::uint8_t, n> from) { update(v, take<0>(v, remainder(from, 3)) + v); }

constexpr void push(in<float, m> field, in<std::int32_t, n> cell, var<float, n> speed) {
    update(speed, speed + take<0>(field, cell));
}

constexpr void deposit(in<double, n> x, out<double, 5> charge) {
    const auto cell = cast<std::int64_t>(abs(sin(x)) * 3.9);
    charge = scatter_add<0>(scatter_add<0>(zeros<double, 5>(x), cell, x), cell + 1, x * x);
}

constexpr void springs(in<double, n, 3> x, in<std::int32_t, m, 2> ends, out<double, n, 3> force) {
    const auto from = remainder(ends(whole, 0), 3), to = remainder(ends(whole, 1), 3);
    const auto gap = take<0>(x, to) - take<0>(x, from);
    force = scatter_add<0>(scatter_add<0>(zeros_like(x), from, gap), to, -2 * gap);
}

template <class T, class Index>
constexpr void tally(in<Index, n> bins, var<T, m> counts) {
    update(counts, scatter_add<0>(counts, bins, 1));
}

constexpr void tally_next(in<std::int32_t, n> bins, out<double, 4> counts) {
    counts = scatter_add<0>(zeros<double, 4>(bins), bins + 2, 1);
}

/// Long runs of one bin, and then bins that change at each element.
template <class T, class Index>
void check_tally() {
    static_assert(steps_with<tally<T, Index>>(scatters) == 1);
    constexpr std::size_t count = 300'003;
    std::vector<Index> bins(count, 1);
    for (std::size_t i = 299'000; i < count; ++i) bins[i] = static_cast<Index>(i % 3);
    std::vector<T> counts(3, 1);
    program<tally<T, Index>> run;
    counting_pool threads{3};
    run(threads, bins, counts);
    const std::vector<T> wanted{335, 299'335, 336};
    CHECK(counts == wanted);
    bins[1234] = 3;
    CHECK(!run.try_run(bins, counts).ok());
    CHECK(counts == wanted);
}

}  // namespace

TEST_CASE("one loop does several scatters into a table") {
    static_assert(plan<deposit>.kernels == 2 && steps_with<deposit>(scatters) == 1);
    static_assert(steps_with<deposit, without<gain::inner_scatters>>(scatters) == 0);
    agree<deposit>();
}

TEST_CASE("rows of three are gathered and scattered with no temporary") {
    static_assert(plan<springs>.temporaries == 0);
    agree<springs>();
}

TEST_CASE("a scatter in a loop counts each element once, and a bad index changes no variable") {
    check_tally<double, std::int32_t>();
    check_tally<double, std::int64_t>();
    check_tally<std::int32_t, std::uint8_t>();
}

TEST_CASE("a literal that is added to an index counts towards its bounds, and a bad index drops only its own term") {
    std::vector<std::int32_t> bins(40, -2);
    std::vector<double> counts(4);
    program<tally_next> run;
    run(bins, counts);
    CHECK(counts == std::vector<double>{40, 0, 0, 0});
    for (const std::int32_t bad : {-3, 2, INT32_MAX}) {
        bins[9] = bad;
        CHECK(!run.try_run(bins, counts).ok());
        CHECK(counts == std::vector<double>{39, 0, 0, 0});
    }
}

TEST_CASE("a loop gathers with indices that it computes") {
    static_assert(plan_of<interpolate>().steps.size == 1 && steps_with<interpolate>(gathers) == 1);
    static_assert(steps_with<interpolate, without<gain::inner_gathers>>(gathers) == 0);
    agree<interpolate>();
}

TEST_CASE("a reduction gathers") {
    static_assert(steps_with<sparse_product>(gathers) == 1);
    agree<sparse_product>();
}

TEST_CASE("an update gathers from the old value") { agree<shuffle>(); }

TEST_CASE("a bad index in a loop is reported, by any thread, and changes no variable") {
    static_assert(steps_with<push>(gathers) == 1);
    const floats field{1, 2, 3};
    program<push> run;
    counting_pool threads{3};
    for (const std::size_t count : {5U, 400'003U}) {
        for (const std::int32_t bad : {-1, 3, INT32_MAX, INT32_MIN}) {
            CAPTURE(count);
            CAPTURE(bad);
            std::vector<std::int32_t> cell(count, 2);
            floats speed(count, 1);
            cell[bad < 0 ? count - 1 : count / 2] = bad;
            const status outcome = run.try_run(threads, field, cell, speed);
            CHECK(outcome.message().find(std::to_string(bad)) != std::string::npos);
            CHECK(std::ranges::count(speed, 1.0F) == std::ssize(speed));
            cell.assign(count, 1);
            run(threads, field, cell, speed);
            CHECK(std::ranges::count(speed, 3.0F) == std::ssize(speed));
        }
    }
    CHECK(threads.launches > 0);
}
