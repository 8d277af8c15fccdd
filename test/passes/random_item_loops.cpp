#include <doctest/doctest.h>

#include <cstdlib>
#include <harness/run_time_plan.hpp>
#include <harness/small_tensors.hpp>
#include <harness/tiny_target.hpp>

using namespace weft;

namespace {

using T = std::int64_t;
constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;

unsigned current_seed = 0;

/// Makes random statements on the numbers and vectors of one item. The integers wrap, so every result is exact.
struct one_item {
    using number = tensor<T>;
    using triple = tensor<T, 3>;

    std::mt19937* random;
    std::vector<number> numbers;
    std::vector<triple> triples;
    bool is_simple = false;  ///< no loop is nested, and none has a count to check
    int depth = 0;           ///< of the loops around it

    [[nodiscard]] int below(std::size_t count) const { return static_cast<int>((*random)() % count); }

    /// Favours the latest values, so that chains grow.
    template <class Value>
    [[nodiscard]] Value any(const std::vector<Value>& pool) const {
        const auto among = below(2) == 0 ? std::min<std::size_t>(2, pool.size()) : pool.size();
        return pool[pool.size() - 1 - static_cast<std::size_t>(below(among))];
    }

    void write_some(std::size_t most) {
        for (int count = 1 + below(most); count > 0; --count) write(any(numbers), any(numbers), any(triples));
    }

    void write(const number& a, const number& b, triple v) {
        switch (below(depth == 0 ? 14 : depth == 1 && !is_simple && below(8) == 0 ? 11 : 10)) {
        case 0: return numbers.push_back(a * b + 1);
        case 1: return numbers.push_back(where(a < b, a - b, v(below(3))));
        case 2: return numbers.push_back(sum(v * any(triples)));
        case 3: return numbers.push_back(cond(a < b, [&] { return max(v); }, [&] { return a + 3; }));
        case 4: return numbers.push_back(argmax<0>(v) + a);
        case 5: return triples.push_back(a * v + any(triples));
        case 6: return triples.push_back(flip<0>(v) - roll<0, 1>(any(triples)));
        case 7: return triples.push_back(concat<0>(v(range<1>), expand_dims<0>(a)) + iota<3>(v));
        case 8: return triples.push_back(matmul(expand_dims<1>(v) * any(triples), v));
        case 9: v(below(3)) += a; return triples.push_back(v);
        default: return loop(a, b, v);
        }
    }

    void loop(const number& a, const number& b, const triple& v) {
        const auto body = [&](auto state) {
            one_item inner = *this;
            ++inner.depth;
            inner.numbers.push_back(std::get<0>(state));
            inner.numbers.push_back(std::get<1>(state));
            inner.triples.push_back(std::get<2>(state));
            inner.write_some(4);
            const number first = inner.any(inner.numbers);
            const number second = inner.any(inner.numbers);
            return std::tuple{first, second, inner.any(inner.triples), number(std::get<3>(state) + 1)};
        };
        if (below(8) == 0) return triples.push_back(repeat<2>(v, [&](auto w) { return w * w + v; }));
        const std::tuple start{a, b, v, number(remainder(any(numbers), 7))};
        const auto goes_on = [](auto state) { return std::get<3>(state) < 5; };
        const int kind = is_simple ? 2 * below(2) : below(4);
        const auto [x, y, w, count] = kind == 0   ? repeat<3>(start, body)
                                      : kind == 1 ? repeat(remainder(any(numbers), 4), start, body)
                                                  : while_loop(start, goes_on, body);
        if (below(4) == 0) numbers.push_back(count);
        if (below(2) == 0) numbers.push_back(y);
        numbers.push_back(x);
        if (below(4) > 0) triples.push_back(w);
    }
};

/// Items with loops of their own, among statements on all of them.
template <layout Order>
void random_items(in<T, n, 3, 3, Order> a, in<T, n, 3, Order> b, in<T, n> c, in<T> shared, in<T, 3> direction,
                  var<T, n, 3, Order> u, var<T, n> v, acc<T, n> total, out<T, n, 3, any_stride> y) {
    std::mt19937 random(current_seed);
    authoring::small_tensors<n> all(current_seed, remainder(c, 2));
    all.scalars = {c, v}, all.vectors = {b, u}, all.matrices = {a};
    const auto physics = [&](auto first, auto second, auto triple) {
        one_item own{.random = &random, .numbers = {shared * 2, shared, first, second}, .triples = {direction, triple}};
        own.write_some(6);
        const auto number = own.any(own.numbers);
        return std::pair{number, own.any(own.triples)};
    };
    for (int rounds = 1 + all.below(2); rounds > 0; --rounds) {
        if (all.below(2) == 0) all.write_some(3);
        const auto first = all.below(4) == 0 ? take<0>(all.any(all.scalars), remainder(c, 2)) : all.any(all.scalars);
        const auto second = all.below(8) == 0 ? tensor<T, n>(roll<0, 1>(v) + iota<n>(v)) : all.any(all.scalars);
        const auto [numbers, triples] = vmap(physics)(first, second, all.any(all.vectors));
        all.scalars.push_back(numbers);
        all.vectors.push_back(triples);
    }
    if (all.below(3) == 0) all.write_some(3);
    update(u, all.any(all.vectors));
    update(v, all.any(all.scalars));
    total += all.any(all.scalars);
    y = all.any(all.vectors);
}

/// Nothing but the physics of one item, on an array of structs or a struct of arrays.
template <layout Order>
void random_physics(in<T, n, 3, Order> b, in<T, n> c, in<T> shared, var<T, n, 3, Order> u, out<T, n> y) {
    std::mt19937 random(current_seed);
    const auto physics = [&](auto number, auto first, auto second) {
        one_item own{
            .random = &random, .numbers = {number * shared, number}, .triples = {first, second}, .is_simple = true};
        own.write_some(5);
        const auto last = own.any(own.numbers);
        return std::pair{last, own.any(own.triples)};
    };
    const auto [numbers, triples] = vmap(physics)(c, b, u);
    y = numbers;
    update(u, triples);
}

/// Items on a grid, of which a row or a column shares some values.
template <layout Order>
void random_grid(in<T, n> row, in<T, m> column, in<T, 3> direction, var<T, n, m, Order> u, out<T, n> sums) {
    std::mt19937 random(current_seed);
    const auto along_row = [&](auto of_row, auto points) {
        return vmap([&](auto of_column, auto point) {
            one_item own{.random = &random, .numbers = {of_row, of_column, point}, .triples = {direction}};
            own.write_some(6);
            return own.any(own.numbers);
        })(column, points);
    };
    const auto next = vmap(along_row)(row, u);
    if (random() % 2 == 0) update(u, next);
    sums = random() % 2 == 0 ? tensor<T, n>(sum<1>(next)) : row;
}

struct {
    unsigned loops = 0;
    unsigned in_a_row = 0;  ///< kernels with several
    unsigned in_tile_loops = 0;
    unsigned gathering = 0;
} reached;

/// What goes wrong with `graph`.
std::string trouble_with(auto graph, const target_record& machine) {
    detail::schedule plain;
    detail::trace(plain, graph);
    if (plain.faults.size > 0) return plain.faults[0].words.chars;
    detail::schedule plan = plain;
    detail::plan_plainly(plain);
    harness::finish(plan, true, machine);
    if (plan.faults.size > 0) return plan.faults[0].words.chars;
    for (const detail::step& each : plan.steps) {
        if (!each.has_item_loops) continue;
        ++reached.loops;
        reached.in_a_row += each.phase_count > 3;
        reached.in_tile_loops += tile_loop_of(plan, each) != detail::none;
        reached.gathering += each.gathers;
    }
    std::mt19937 random(current_seed);
    const std::int64_t sizes[] = {2, 3, 5, 9, 21, 1, 0};
    const harness::dim_values dims{{"n", sizes[random() % 5]}, {"m", sizes[random() % 7]}};
    auto wanted = harness::random_arguments(plan, dims, random() % 2 == 0, random);
    auto got = wanted;
    std::string refusals = harness::call(plain, wanted, harness::run_nodes).message();
    refusals += harness::call(plan, got, harness::run_steps, 1 + static_cast<int>(random() % 3)).message();
    return refusals + harness::difference(got, wanted);
}

unsigned graph_count() {
    const char* const asked = std::getenv("WEFT_TEST_GRAPHS");
    return asked != nullptr ? static_cast<unsigned>(std::stoul(asked)) : 2000;
}

}  // namespace

TEST_CASE("the random physics of an item needs no temporary, and no kernel around its loops") {
    unsigned with_loops = 0;
    for (current_seed = 0; current_seed < graph_count(); ++current_seed) {
        CAPTURE(current_seed);
        detail::schedule plan;
        if (current_seed % 2 == 0) detail::trace(plan, random_physics<row_major>);
        else detail::trace(plan, random_physics<col_major>);
        harness::finish(plan, true);
        REQUIRE(plan.faults.size == 0);
        CHECK(count_temporaries(plan) == 0);
        // The output with a small axis has a flat loop of its own if its components never meet.
        CHECK(plan.steps.size <= 2);
        CHECK(std::ranges::count(plan.steps, detail::step_kind::scan, &detail::step::kind) == 0);
        with_loops += std::ranges::any_of(plan.steps, &detail::step::has_item_loops);
        CHECK(trouble_with(random_physics<row_major>, default_target) == "");
    }
    CHECK(with_loops > graph_count() / 4);
}

TEST_CASE("the plans of random items with loops of their own verify, and compute what the reference does") {
    static constexpr target_record long_kernels{
        .loop = harness::tiny_loop, .tiling = harness::tiny_tiling, .threads = harness::tiny_threads};
    static constexpr target_record all_unrolled{.fusion = {.long_axis = 0}};
    reached = {};
    const unsigned count = graph_count();
    for (current_seed = 0; current_seed < count; ++current_seed) {
        CAPTURE(current_seed);
        const target_record& machine = current_seed % 3 == 0    ? harness::tiny_target
                                       : current_seed % 11 == 0 ? all_unrolled
                                                                : long_kernels;
        if (current_seed % 4 == 0) {
            CHECK(trouble_with(random_items<col_major>, machine) == "");
            CHECK(trouble_with(random_grid<col_major>, machine) == "");
        } else {
            CHECK(trouble_with(random_items<row_major>, machine) == "");
            CHECK(trouble_with(random_grid<row_major>, machine) == "");
        }
    }
    CHECK(reached.loops > count / 2);
    CHECK(reached.in_a_row > count / 10);
    CHECK(reached.in_tile_loops > count / 10);
    CHECK(reached.gathering > count / 50);
}
