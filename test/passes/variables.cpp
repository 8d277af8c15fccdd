#include <harness/agree.hpp>
#include <harness/operations.hpp>

using namespace weft;
using namespace harness;

namespace {

using state = var<float, n>;

constexpr void rotates(state a, state b, state c) { update(a, b), update(b, c), update(c, a); }
constexpr void fans_out(state a, state b, state c) { update(a, b), update(c, b), update(b, b + 1); }

constexpr void counts(state a, out<float, n> before, out<float, n> after, out<float, n> both) {
    auto r = update(a, a + 1);
    before = a, after = r, both = a + r;
}

constexpr void pushes(state v) { update(v, concat<0>(zeros<float, 1>(v) + 9, v(range<0, -1>))); }
constexpr void stays(state a) { update(a, a); }

constexpr void two_slices(state v) {
    update(v(range<0, 1>), v(range<-1>));
    update(v(range<-1>), v(range<0, 1>));
}

constexpr void edits(state v, out<float> old) {
    tensor next = v;
    next(range<1>) *= 2, next(0) = next(1);
    old = v(1);
    update(v, next);
}

constexpr void edits_a_part(state v) {
    tensor next = v;
    next(range<1>) *= 2;
    update(v, next);
}

constexpr void swaps_flipped(state a, state b) { update(a, flip<0>(b)), update(b, flip<0>(a)); }

constexpr void writes_a_row(var<float, n, m> cache, var<std::int64_t> position, in<float, m> row, out<float, m> total) {
    total = sum<0>(update(cache(position), row));
    update(position, remainder(position + 1, 3));
}

constexpr void adam(in<float, n> g, state w, state first, state second) {
    auto m1 = update(first, 0.9F * first + 0.1F * g);
    auto v1 = update(second, 0.999F * second + 0.001F * g * g);
    update(w, w - 1e-3F * m1 / (sqrt(v1) + 1e-8F));
}

using indices = in<std::int64_t, n>;

constexpr void scales_by_entries(in<float, m> table, indices i, state s) { update(s, s * take<0>(table, i)); }

/// It names its writes first, and its only index last.
constexpr void writes_then_scatters(state v, acc<float, n> total, indices i, var<float, m> table) {
    total += must<mode::add_to>(sum<1>(expand_dims<1>(update(v, v + 1)) * table));
    update(table, scatter_add<0>(table, i, 1));
}

/// The index comes from the cache as it is after the write.
constexpr void decodes(var<std::int64_t, n, 2> cache, var<std::int64_t> position, in<std::int64_t> token,
                       in<float, 10> table, out<float> y) {
    const auto filled = update(cache(position), token);
    update(position, position + 1);
    y = table(sum(filled));
}

constexpr void walks(state v, in<float, m> table, indices i, acc<float> total) {
    const auto add_entry = [&](auto so_far, auto index) { return std::pair{so_far + table(index), so_far}; };
    total += scan<0>(sum(update(v, v + 1)), i, add_entry).first;
}

bool names_index(const status& outcome, const std::string& index) {
    return outcome.message().find("the index " + index + " is out of range") != std::string::npos;
}

}  // namespace

TEST_CASE("a cycle of updates is one loop without a temporary") {
    static_assert(plan<rotates>.kernels == 1 && plan<rotates>.temporaries == 0);
    holds<rotates>([](auto& run) {
        floats v{1, 2, 3};
        const auto step = [&] { run(view(v.data(), {1}), view(&v[1], {1}), view(&v[2], {1})); };
        step();
        CHECK(v == floats{2, 3, 1});
        step();
        CHECK(v == floats{3, 1, 2});
    });
}

TEST_CASE("every update reads the old values") {
    holds<fans_out>([](auto& run) {
        floats v{1, 2, 3};
        run(view(v.data(), {1}), view(&v[1], {1}), view(&v[2], {1}));
        CHECK(v == floats{2, 3, 2});
    });
}

TEST_CASE("a variable reads as its old value, and its update as the new one") {
    holds<counts>([](auto& run) {
        floats a{10};
        std::vector<floats> results(3, nans(1));
        run(a, results[0], results[1], results[2]);
        CHECK(results == std::vector<floats>{{10}, {11}, {21}});
        run(a, results[0], results[1], results[2]);
        CHECK(results == std::vector<floats>{{11}, {12}, {23}});
    });
}

TEST_CASE("a variable can be shifted, although nobody reads the result") {
    holds<pushes>([](auto& run) {
        floats v{1, 2, 3};
        run(v);
        CHECK(v == floats{9, 1, 2});
    });
}

TEST_CASE("updating a variable with itself costs nothing") {
    static_assert(plan<stays>.kernels == 0);
    agree<stays>();
}

TEST_CASE("updates of disjoint slices both land, and touch nothing else") {
    holds<two_slices>([](auto& run) {
        floats v{1, 2, 3, 4};
        run(v);
        CHECK(v == floats{4, 2, 3, 1});
        CHECK(run.try_run(view(v.data(), {1})).message().find("two updates of one variable overlap") !=
              std::string::npos);
    });
}

TEST_CASE("a cycle that no loop can hold takes one temporary") {
    static_assert(plan<swaps_flipped>.temporaries == 1);
    agree<swaps_flipped>();
}

TEST_CASE("a row at a run-time position is written without a copy of the rest") {
    static_assert(plan<writes_a_row>.workspace_bytes(given(n, 1000), given(m, 1000)) <= 64);
    agree<writes_a_row>();
}

TEST_CASE("a variable is scattered into where it lies") {
    static constexpr auto f = [](var<float, n, m> table, in<std::int64_t, 4> at, in<float, 4, m> rows,
                                 out<float> before) {
        update(table, must<mode::in_place>(scatter_add<0>(table, at, rows)));
        before = sum(table);
    };
    static_assert(plan<f>.kernels == 2 && plan<f>.temporaries == 0);
    agree<f>();
}

TEST_CASE("the Adam step is one loop over the caller's memory") {
    static_assert(plan<adam>.kernels == 1 && plan<adam>.workspace_bytes(given(n, 1000)) == 0);
    each_way<adam>([](auto& run) {
        std::vector<floats> v(3, floats(19));
        run(floats(19, 1), v[0], v[1], v[2]);
        CHECK(v[0][18] == doctest::Approx(-1e-4 / std::sqrt(1e-3)).scale(0));
    });
}

TEST_CASE("partial writes to a name for a variable happen in the variable that they end up in") {
    static_assert(plan<edits_a_part>.kernels == 1 && plan<edits_a_part>.temporaries == 0);
    holds<edits>([](auto& run) {
        floats v{1, 2, 3};
        float old = 0;
        run(v, old);
        CHECK(v == floats{4, 4, 6});
        CHECK(old == 2);
    });
}

TEST_CASE("a cache for several layers is written in place, though each layer reads its own part") {
    static constexpr auto layers = [](in<float, m> x, var<float, 3, n + 1, m> cache, out<float, m> y) {
        tensor t = x;
        for (int i = 0; i < 3; ++i) t = mean<0>(update(cache(i, n), tanh(t))(i));
        y = t;
    };
    static_assert(plan<layers>.workspace_bytes(given(n, 1000), given(m, 4)) < 1000);
    agree<layers>();
}

TEST_CASE("an update's result does not show the other updates of its variable") {
    static constexpr auto rows = [](var<float, 2, n> v, out<float, n> old_first, out<float, n> new_first) {
        new_first = update(v(0), v(1) + 1)(0);
        old_first = update(v(1), v(0) + 2)(0);
    };
    static constexpr auto late = [](var<float, 2, n> v, out<float, n> y) {
        const auto first = update(v(0), v(1) + 1);
        y = update(v(1), v(0) + 2)(1) + first(1) * v(0);
    };
    agree<rows>(), agree<late>();
}

TEST_CASE("a bad index leaves a variable as it was") {
    each_way<scales_by_entries>([](auto& run) {
        floats s{5, 5};
        CHECK(names_index(run.try_run(floats{2, 3}, longs{0, -1}, s), "-1"));
        CHECK(s == floats{5, 5});
        run(floats{2, 3}, longs{0, 1}, s);
        CHECK(s == floats{10, 15});
    });
}

TEST_CASE("an index is checked ahead of the writes that are named before it") {
    const auto check = [](auto& run) {
        floats v{1, 2}, total{0, 0}, table{3, 4};
        CHECK(names_index(run.try_run(v, total, longs{0, 2}, table), "2"));
        CHECK(std::vector{v, total, table} == std::vector<floats>{{1, 2}, {0, 0}, {3, 4}});
        run(v, total, longs{0, 0}, table);
        CHECK(std::vector{v, total, table} == std::vector<floats>{{2, 3}, {14, 21}, {5, 4}});
    };
    each_way<writes_then_scatters>(check);
}

TEST_CASE("a write in place is taken back if an index that depends on it is bad") {
    each_way<decodes>([](auto& run) {
        const floats table{0, 10, 20, 30, 40, 50, 60, 70, 80, 90};
        longs cache{1, 0, 0, 2};
        std::int64_t position = 1;
        float y = 0;
        CHECK(names_index(run.try_run(cache, position, std::int64_t{5}, table, y), "11"));
        CHECK(cache == longs{1, 0, 0, 2});
        CHECK(position == 1);
        run(cache, position, std::int64_t{3}, table, y);
        CHECK(y == 70);
        CHECK(names_index(run.try_run(cache, position, std::int64_t{0}, table, y), "2"));
        CHECK(cache == longs{1, 0, 3, 3});
        CHECK(position == 2);
    });
    CHECK(plan<decodes>.workspace_bytes(given(n, 1'000'000)) == plan<decodes>.workspace_bytes(given(n, 1)));
}

TEST_CASE("a bad index in a scan leaves the state as it was") {
    each_way<walks>([](auto& run) {
        floats v{1, 2};
        float total = 100;
        CHECK(names_index(run.try_run(v, floats{10, 20}, longs{1, 7}, total), "7"));
        CHECK(v == floats{1, 2});
        CHECK(total == 100);
        run(v, floats{10, 20}, longs{1, 0}, total);
        CHECK(v == floats{2, 3});
        CHECK(total == 135);
    });
}

TEST_CASE("a gather or a scatter that replaces a variable is made in it, behind its check") {
    static constexpr auto f = [](in<float, m> table, indices i, state picked, var<float, m> counts) {
        update(picked, take<0>(table, i));
        update(counts, scatter_add<0>(zeros_like(table), i, 1));
    };
    static_assert(plan<f>.temporaries == 0);
    poisoned<f> run;
    floats picked{8, 9}, counts{5, 6, 7};
    CHECK(names_index(run.try_run(floats{1, 2, 3}, longs{2, 3}, picked, counts), "3"));
    CHECK(std::vector{picked, counts} == std::vector<floats>{{8, 9}, {5, 6, 7}});
    run(floats{1, 2, 3}, longs{2, 2}, picked, counts);
    CHECK(std::vector{picked, counts} == std::vector<floats>{{3, 3}, {0, 0, 2}});
}

TEST_CASE("work on weights stays cached when its result is added to state ahead of an index") {
    static constexpr auto f = [](params p, in<float, m> table, indices i, acc<float, 2> total, out<float, n> picked,
                                 out<float, 2> y) {
        // This counts as invariant only once the write below has been given a copy.
        const auto scaled = 3 * p.get<float, 2>("w", init::constant(1));
        total += foo(scaled);
        tensor changed = scaled;
        changed(0) = table(0);
        y = changed + flip<0>(scaled);
        picked = take<0>(table, i);
    };
    weights store;
    program<f> run;
    run.initialize(store);
    floats total{1, 2}, picked = nans(1), y = nans(2);
    stores.clear();
    for (int call = 0; call < 2; ++call) run(store, floats{7, 8}, longs{1}, total, picked, y);
    CHECK(modes_used() == "write");
    CHECK(names_index(run.try_run(store, floats{7, 8}, longs{2}, total, picked, y), "2"));
    CHECK(total == floats{13, 14});
}
