#include <harness/agree.hpp>
#include <optional>
#include <thread>

using namespace weft;
using namespace harness;
using doctest::Contains;

namespace {

constexpr void scales(in<float, n> x, params p, out<float, n> y) {
    y = x * (p / "layers" / 3).get<float>("gain", init::constant(2));
}

constexpr void counts(params p) {
    update(p.get<float>("layers.3.gain"), (p / "layers.3").get<float>("gain") + 1);
    update(p.state<std::int64_t, n>("seen")(0), 7);
}

/// Doubles its operand, and counts its calls.
struct costly_op {
    static inline int calls = 0;
    static tensor<float, 4> shape(tensor<float, 4>);
    static void run(auto y, auto x) {
        ++calls;
        for (int i = 0; i < 4; ++i) y(i) = 2 * x(i);
    }
};

constexpr void folds(params p, in<float, n, 4> x, out<float, n, 4> y) {
    const auto calls = p.state<std::int64_t>("calls");
    update(calls, calls + 1);
    y = matmul(x * (op<costly_op>(p.get<float, 4>("scale", init::constant(1))) + 1),
               transpose(p.get<float, 4, 4>("matrix", init::constant(1))));
}

constexpr void trains(params p) {
    update(p.get<float, 4>("scale"), p.get<float, 4>("scale") + 1);
    update(p.get<float, 4, 4>("matrix"), p.get<float, 4, 4>("matrix") * 2);
}

constexpr void wide(params p, in<float, n, 300> x, out<float, n, 270> y) {
    y = matmul(x, transpose(p.get<float, 270, 300>("weight", init::normal(0, 0.1))));
}

constexpr void copies(params from, params to) {
    update(to.get<float, 4>("scale"), flip<0>(from.get<float, 4>("scale")));
}

constexpr void starts(params p, out<float> y) {
    y = sum(p.get<float, 10000>("uniform", init::uniform(1, 3))) +
        sum(p.get<float, 10000>("normal", init::normal(1, 2))) + sum(p.get<float, 10000>("fan", init::fan_in(16)));
}

float first_of(auto& run, weights& store, std::size_t rows = 3) {
    floats y = nans(4 * rows);
    run(store, floats(4 * rows, 1), y);
    return y.at(0);
}

}  // namespace

TEST_CASE("graphs share a store, and a name is one variable") {
    weights store;
    program<scales>::initialize(store);
    program<counts>::initialize(store, 0, given(n, 2));
    each_way<scales>([&](auto& run) {
        const float gain = store.get<float>("layers.3.gain")[0];
        program<counts>()(store);
        floats y = nans(2);
        run(floats{1, 10}, std::as_const(store), y);
        CHECK(y == floats{gain + 1, 10 * gain + 10});
    });
    CHECK(store.get<float>("layers.3.gain")[0] == 8);
    CHECK(store.get<std::int64_t>("seen")[0] == 7);
    CHECK(store.size() == 2);
}

TEST_CASE("a weight that is missing or has another form is named, and nothing changes") {
    weights store;
    program<trains> run;
    CHECK_THROWS_WITH(run(store), Contains(R"("scale", float[4], is not in the store)"));
    store.set("matrix", floats(12), {4, 3});
    CHECK_THROWS_WITH(run.initialize(store),
                      Contains(R"("matrix" is float[4, 3] in the store, but the graph needs float[4, 4])"));
    CHECK(store.size() == 1);
    store.set("scale", floats(4), {4});
    CHECK_THROWS_WITH(run(store), Contains("float[4, 3]"));
    CHECK(store.get<float>("scale")[0] == 0);
    CHECK_THROWS_WITH(store.set("scale", floats(2), {2}), Contains("is float[4], not float[2]"));
    CHECK_THROWS_WITH(store.set("new", floats(3), {2}), Contains("3 elements are no float[2]"));
    CHECK_THROWS_WITH(store.get<double>("scale"), Contains("is float[4], not double"));
    CHECK_THROWS_WITH(store.get<float>("new"), Contains("is missing"));
}

TEST_CASE("work on weights alone is done once, and again after any change") {
    std::optional<weights> store(std::in_place);
    program<folds> run;
    run.initialize(*store);
    const auto gives = [&](float expected, int calls, std::size_t rows = 3) {
        costly_op::calls = 0;
        CHECK(first_of(run, *store, rows) == expected);
        std::ranges::fill(run.workspace(), std::byte{0xff});
        CHECK(first_of(run, *store, rows) == expected);
        CHECK(costly_op::calls == calls);
    };
    floats none;
    run.reserve(given(n, 5));
    run(*store, none, none);
    gives(12, 0);
    gives(12, 0, 5);
    program<trains>()(*store);
    gives(40, 1);
    store->set("matrix", floats(16, 1), {4, 4});
    gives(20, 1);
    gives(20, 1, 5000);
    store.emplace();
    run.initialize(*store);
    gives(12, 1);
    weights copy = *store;
    program<trains>()(copy);
    *store = std::move(copy);
    gives(40, 1);
    const program<folds> heir = std::move(run);
    gives(40, 1, 5000);
}

TEST_CASE("a borrowed workspace keeps that work only if it is exclusive") {
    weights store;
    program<folds>::initialize(store);
    std::vector<std::byte> memory(plan<folds>.workspace_bytes(given(n, 3)));
    program<folds> shared(memory), alone(memory, exclusive);
    costly_op::calls = 0;
    for (int call = 0; call < 2; ++call)
        CHECK((std::ranges::fill(memory, std::byte{0xff}), first_of(shared, store)) == 12);
    CHECK(costly_op::calls == 2);
    for (int call = 0; call < 2; ++call) CHECK(first_of(alone, store) == 12);
    CHECK(costly_op::calls == 3);
}

TEST_CASE("threads share a store for reading, each with its own packed weights") {
    weights store;
    program<wide>::initialize(store, 1);
    floats x(std::size_t{9} * 300), wanted(std::size_t{9} * 270);
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i % 7) - 3;
    program<wide, reference>()(store, x, wanted);
    std::vector<floats> got(2, nans(wanted.size()));
    {
        const auto work = [&](floats& y) {
            program<wide> run;
            for (int call = 0; call < 20; ++call) run(std::as_const(store), x, y);
        };
        std::thread first(work, std::ref(got[0])), second(work, std::ref(got[1]));
        first.join();
        second.join();
    }
    CHECK(got[0] == got[1]);
    for (std::size_t i = 0; i < wanted.size(); ++i) CHECK(got[0][i] == doctest::Approx(wanted[i]).epsilon(1e-4));
}

TEST_CASE("two params ports take two stores, and not one for both") {
    weights from, to;
    from.set("scale", floats{1, 2, 3, 4}, {4});
    program<copies> run;
    run.initialize<1>(to);
    run(std::as_const(from), to);
    CHECK(to.get<float>("scale")[0] == 4);
    CHECK_THROWS_WITH(run(to, to), Contains("overlaps the weight \"scale\""));
}

TEST_CASE("first values follow their rules, and depend only on the seed and the name") {
    weights store, same, other;
    program<starts>::initialize(store, 1), program<starts>::initialize(other, 2);
    same.set("uniform", floats(10000), {10000});
    program<starts>::initialize(same, 1);
    CHECK(std::ranges::equal(store.get<float>("normal"), same.get<float>("normal")));
    CHECK(!std::ranges::equal(store.get<float>("normal"), other.get<float>("normal")));
    const auto has = [&](const char* name, double mean, double deviation) {
        double total = 0, squares = 0;
        for (const double each : store.get<float>(name)) total += each, squares += (each - mean) * (each - mean);
        CHECK(std::abs(total / 10000 - mean) < 0.04 * deviation);
        CHECK(std::abs(std::sqrt(squares / 10000) - deviation) < 0.03 * deviation);
    };
    has("uniform", 2, 1 / std::sqrt(3)), has("normal", 1, 2), has("fan", 0, 0.25 / std::sqrt(3));
}

TEST_CASE("a store in an arena refuses what does not fit, and stays usable") {
    std::byte arena[1024];
    weights store(arena);
    CHECK(program<starts>::try_initialize(store).message().find("no memory") != std::string::npos);
    CHECK(store.size() == 0);
    program<folds> run;
    run.initialize(store);
    CHECK(first_of(run, store) == 12);
}
