// Graphs with many writes to one tensor, many live temporaries or many scans. Most are planned at run time, which is
// cheap to compile.

#include <doctest/doctest.h>

#include <harness/run_time_plan.hpp>
#include <weft/weft.hpp>

using namespace weft;

namespace {

constexpr auto n = dim<"n">;

/// Visits each number below `count` once, in no order, unless `count` is a multiple of 7.
constexpr int shuffled(int i, int count) { return i * 7 % count; }

/// Plans a graph, checks its results against the reference, and returns the plan.
detail::schedule checked_plan(auto graph) {
    detail::schedule plain;
    detail::trace(plain, graph);
    REQUIRE_MESSAGE(plain.faults.size == 0, plain.faults[0].words.chars);
    detail::schedule plan = plain;
    detail::plan_plainly(plain);
    harness::finish(plan, true);
    REQUIRE_MESSAGE(plan.faults.size == 0, plan.faults[0].words.chars);
    std::mt19937 random(1);
    auto wanted = harness::random_arguments(plan, {{"n", 5}}, true, random);
    auto got = wanted;
    REQUIRE(harness::call(plain, wanted, harness::run_nodes).ok());
    REQUIRE(harness::call(plan, got, harness::run_steps).ok());
    CHECK(harness::difference(got, wanted) == "");
    return plan;
}

detail::reason refusal_of(auto graph) {
    detail::graph g;
    detail::trace(g, graph);
    return g.faults.size > 0 ? g.faults[0].why : detail::reason::none;
}

int count_nodes(const detail::graph& g, detail::family kind) {
    return static_cast<int>(std::ranges::count(g.nodes, kind, &detail::node::kind));
}

template <int Count, int Written = Count>
constexpr void element_writes(in<double, Count> x, out<double, Count> y, out<double> total) {
    for (int i = 0; i < Written; ++i) y(shuffled(i, Count)) = x(i) * 2;
    total = sum(y);
}

TEST_CASE("hundreds of writes to single elements plan within the limits of a compiler") {
    CHECK(plan<element_writes<300>>.temporaries == 0);
}

constexpr void rows_and_pairs(in<double, 300, n> x, out<double, 300, n> y) {
    y = x;
    for (int i = 0; i < 299; ++i) {
        y(i) += x(i);
        y(window<2>(i)) *= 0.5;
    }
}

TEST_CASE("so do hundreds of writes of different sizes that overlap") {
    CHECK(plan<rows_and_pairs>.temporaries == 0);
    checked_plan(rows_and_pairs);
}

TEST_CASE("thousands of elements are written, and then read together") {
    CHECK(checked_plan(element_writes<3000>).requirements.size == 0);
}

TEST_CASE("one unwritten element among many is found") {
    CHECK(refusal_of(element_writes<100, 99>) == detail::reason::read_of_unassigned);
}

TEST_CASE("rows that are computed from earlier rows see those as they were written") {
    checked_plan([](in<double, n> x, out<double, 600, n> y) {
        y(0) = x;
        for (int i = 1; i < 600; ++i) y(i) = tanh(y(i / 2) - y(i - 1)) + x;
    });
}

template <int Last>
constexpr void row_updates(var<double, 500, n> v, out<double, n> y) {
    auto total = zeros_like(y);
    for (int i = 0; i < 499; ++i) total += update(v(i), v(i + 1) * 0.5)(i);
    y = total + update(v(Last), 1)(Last);
}

TEST_CASE("hundreds of updates of one variable read its old value, and must not meet") {
    checked_plan(row_updates<499>);
    CHECK(refusal_of(row_updates<250>) == detail::reason::updates_overlap);
}

constexpr void react(const auto& y, auto& f) {
    for (int r = 0; r < 400; ++r) {
        const auto rate = y(r % 20) * y(r / 20) * 0.01;
        f(shuffled(r, 20)) -= rate;
        f(shuffled(r / 3, 20)) += rate;
    }
}

TEST_CASE("sums into the rows of a tensor store each row once") {
    const auto into_out = [](in<double, 20, n> y, out<double, 20, n> f) {
        f = zeros_like(y);
        react(y, f);
    };
    const auto into_acc = [](in<double, 20, n> y, acc<double, 20, n> f) { react(y, f); };
    CHECK(count_nodes(checked_plan(+into_out), detail::family::insert_slice) <= 21);
    CHECK(count_nodes(checked_plan(+into_acc), detail::family::insert_slice) == 20);
}

unsigned seed = 0;

/// Writes that repeat and overlap, among reads of parts, of the whole and of old versions.
void random_writes(in<double, 6, n> x, out<double, 6, n> y, out<double, n> seen, var<double, 6, n> v) {
    std::mt19937 random(seed);
    const auto row = [&] { return static_cast<int>(random() % 5); };
    tensor<double, 6, n> t = v;
    if (random() % 2 == 0) t = zeros_like(x);
    auto earlier = t;
    auto total = zeros_like(seen);
    y = x;
    const auto change = [&](auto& target) {
        const int i = row();
        const int j = row();
        switch (random() % 12) {
        case 0: total += target(i); break;
        case 1: total += sum<0>(target(window<2>(i))); break;
        case 2: target(window<2>(i)) *= 0.5; break;
        case 3: earlier = target; break;
        case 4: total -= earlier(i); break;
        case 5: target(i) = target(j) - x(j); break;
        case 6: target(i) = x(j); break;
        default: target(i) += x(j);
        }
    };
    for (int step = 0; step < 40; ++step) {
        if (random() % 2 == 0) change(y);
        else change(t);
    }
    seen = total;
    update(v, t);
}

TEST_CASE("no write that something can see is dropped") {
    for (seed = 0; seed < 500; ++seed) {
        CAPTURE(seed);
        checked_plan(random_writes);
    }
}

TEST_CASE("the gradient by hundreds of slices is put together") {
    checked_plan([](in<double, 500> x, out<double, 500> y) {
        auto loss = zeros<double>(x);
        for (int i = 0; i < 500; ++i) loss += x(i) * x(shuffled(i, 500));
        y = grad(loss, x);
    });
}

TEST_CASE("thousands of temporaries live at once, and later ones take their places") {
    constexpr int count = 2000;
    const detail::schedule plan = checked_plan([](in<double, 16> x, out<double, 16> y) {
        tensor<double, 16> total = x;
        for (int round = 0; round < 2; ++round) {
            std::vector<tensor<double, 16>> sums{cumsum<0>(total)};
            while (sums.size() < count) sums.push_back(cumsum<0>(tanh(sums.back())));
            for (int i = 0; i < count; ++i)
                total = tanh(total + flip<0>(sums[static_cast<std::size_t>(shuffled(count - 1 - i, count))]));
        }
        y = total;
    });
    std::vector<std::int64_t> offsets(static_cast<std::size_t>(plan.buffers.size));
    std::vector<std::int64_t> heights(static_cast<std::size_t>(skyline_size(plan)));
    CHECK(count_temporaries(plan) >= 2 * count);
    CHECK(lay_out(plan, nullptr, offsets.data(), heights.data()).bytes <= (count + 10) * 16 * 8);
}

template <int Count>
constexpr void many_scans(in<double, 4, n> x, out<double, 4, n> y) {
    tensor<double, 4, n> t = x;
    for (int i = 0; i < Count; ++i) {
        const auto body = [&](auto h, auto row) { return std::pair{tanh(h * (i % 3 + 2) + row), h - row}; };
        t = scan<0>(t(0), t, body).second;
    }
    y = t;
}

TEST_CASE("scans with one body share its kernels") {
    CHECK(checked_plan(many_scans<200>).bodies.size == checked_plan(many_scans<6>).bodies.size);
}

}  // namespace
