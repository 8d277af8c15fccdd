#include <harness/agree.hpp>
#include <harness/operations.hpp>
#include <weft/extend.hpp>

using namespace weft;
using namespace harness;

namespace {

using line = in<float, n>;

/// Takes the operations of these names on rows of floats, if a region has at least `Least` nodes, and computes them
/// one element at a time.
template <int Least, detail::fixed_string... Names>
struct by_element {
    using modes = mode_list<mode::write, mode::add_to>;

    static constexpr bool takes(ir::map n) { return n.holds<float>() && n.rank() == 1 && (n.is(Names.chars) || ...); }
    static constexpr bool accepts(ir::graph region) { return region.size() - region.port_count() >= Least; }

    static void run(auto region, const auto& outputs, const auto& inputs) {
        std::apply([](auto... each) { (note(each), ...); }, outputs);
        for (std::int64_t i = 0; i < region.value(region.graph.output(0).extent(0)); ++i) {
            const auto given = std::apply([&](auto... each) { return floats{each(i)...}; }, inputs);
            const auto values = ir::translate<float>(
                region.graph, ir::cases{[&](ir::port p, auto) { return given[static_cast<std::size_t>(p.position())]; },
                                        [](ir::constant c, auto) { return c.value<float>(); },
                                        [](ir::map each, ir::operands<float> x) {
                                            if (each.arity() == 2) return each.is("+") ? x[0] + x[1] : x[0] * x[1];
                                            return each.is("sin")   ? std::sin(x[0])
                                                   : each.is("cos") ? std::cos(x[0])
                                                   : each.is("exp") ? std::exp(x[0])
                                                                    : -x[0];
                                        }});
            int r = 0;
            std::apply([&](auto... each) { ((each(i) = values.output(r++)), ...); }, outputs);
        }
    }
};

using sines = by_element<1, "sin", "+">;

/// The regions of a graph, as in "2>1 1>1" for their numbers of inputs and outputs.
template <auto F, class... Options>
std::string regions() {
    std::string all;
    for (const ir::node each : graph_of<F, Options...>) {
        ir::visit(each,
                  ir::cases{[&](ir::call) { all += (all.empty() ? "" : " ") + std::to_string(each.arity()) + ">0"; },
                            [&](ir::result) { ++all.back(); }, [](ir::node) {}});
    }
    return all;
}

TEST_CASE("a value that is used twice is one input, and one output") {
    static constexpr auto f = [](line d, out<float, n> y) {
        const auto s = sin(d) + sin(d);
        y = cos(s) - cos(s);
    };
    CHECK(regions<f, sines>() == "1>1");
    agree<f, sines>();
}

TEST_CASE("results used as p, q, p are two outputs, and the caller's stay independent") {
    static constexpr auto f = [](line x, out<float, n> first, out<float, n> second, out<float, n> third) {
        const auto p = sin(x);
        const auto q = p + 1;
        first = p, second = q, third = p;
    };
    CHECK(regions<f, sines>() == "1>2");
    static_assert(plan<f, sines>.temporaries == 0);
    agree<f, sines>();
}

TEST_CASE("two tensors of one name, type and line are two inputs") {
    static constexpr auto f = [](line x, line z, out<float, n> y) {
        const auto named = [](tensor<float, n> t) { return cos(t); };
        y = named(x) + named(z);
    };
    CHECK(regions<f, sines>() == "2>1");
    agree<f, sines>();
}

TEST_CASE("a region never surrounds a node that it lacks") {
    static constexpr auto f = [](line x, out<float, n> y) {
        const auto e = exp(x);
        y = sin(e) + cos(e);
    };
    using lacking_cos = by_element<1, "exp", "sin", "+">;
    CHECK(regions<f, lacking_cos>() == "1>2 2>1");
    agree<f, lacking_cos>();
}

TEST_CASE("of two convex regions that wait for each other, one is split") {
    static constexpr auto f = [](line a, line b, out<float, n> y, out<float, n> z) {
        const auto a1 = sin(a);
        const auto b1 = sin(b);
        y = a1 + cos(b1);
        z = b1 + cos(a1);
    };
    CHECK(regions<f, sines>() == "1>1 2>2 2>1");
    agree<f, sines>();
}

TEST_CASE("a region does not reorder effects") {
    static constexpr auto f = [](line x, out<float, n> y, out<float, n> z) {
        const auto early = sin(x);
        y = stamp(early);
        z = early + stamp(x);
    };
    CHECK(regions<f, sines>() == "1>1 1>1 1>1 2>1");
    floats y(1);
    floats z(1);
    stamp_op::calls = 0;
    program<f, sines>()(floats{0}, y, z);
    CHECK((y[0] == 1 && z[0] == 2));
}

/// Takes every call that it is offered, and computes the results of `two`.
template <class... Modes>
struct forks {
    static constexpr bool takes_calls = true;
    using modes = mode_list<Modes...>;

    static constexpr bool takes(ir::call) { return true; }

    static void run(auto region, const auto& outputs, const auto& inputs) {
        constexpr ir::node call = decltype(region)::graph.output(0).operand(0);
        const auto& a = std::get<call.operand(0).id()>(inputs);
        const auto& b = std::get<call.operand(1).id()>(inputs);
        int r = 0;
        const auto store = [&](const auto& y) {
            const bool is_first = ir::result{region.graph.output(r++)}.position() == 0;
            for (std::int64_t i = 0; i < a.size(); ++i) y(i) = is_first ? a(i) + 1 : a(i) - b(a.size() - 1 - i);
        };
        std::apply([&](const auto&... each) { (store(each), ...); }, outputs);
    }
};

TEST_CASE("a back end that asks for calls gets each as a region of its own") {
    using adding_forks = forks<mode::write, mode::add_to>;
    static constexpr auto f = [](line x, out<float, n> y, acc<float, n> total) {
        const auto [p, q] = two(sin(x), full_like(x, 3));
        y = sin(p) * q;
        total += must<mode::add_to>(std::get<1>(two(p, p)));
    };
    CHECK(regions<f, adding_forks>() == "2>2 1>1");
    CHECK(regions<f, adding_forks, sines, adding_forks>() == "1>1 2>2 1>1 1>1");
    CHECK(regions<f, forks<mode::write>>() == "2>2 2>2");
    agree<f, adding_forks>();
    agree<f, sines, forks<mode::write>>();
}

TEST_CASE("no back end is offered an effect, or a call that it did not ask for") {
    struct greedy {
        static constexpr bool takes(ir::node) { return true; }
    };
    static constexpr auto stamped = [](line x, out<float, n> y) { y = stamp(x); };
    static constexpr auto mirrored = [](line x, out<float, n> y) { y = foo(x); };
    static_assert(graph_of<stamped, forks<mode::write>>.output(0).operand(1).is(stamp));
    static_assert(graph_of<mirrored, greedy>.output(0).operand(1).is(foo));
}

constexpr void two_regions(line x, out<float, n> y) { y = sin(sin(sin(cos(sin(x) * 2)))); }

TEST_CASE("a rejected region leaves no trace, and the next back end is asked") {
    using choosy = by_element<3, "sin">;
    using never = by_element<99, "sin", "cos", "*">;
    constexpr ir::graph before = graph_of<two_regions>;
    constexpr ir::graph after = graph_of<two_regions, never>;
    REQUIRE(before.size() == after.size());
    for (const ir::node each : before)
        CHECK(is_same_node(detail::graph{}, detail::handles::record(each), detail::handles::record(after[each.id()])));
    static_assert(plan<two_regions, never>.kernels == 1);
    CHECK(regions<two_regions, choosy>() == "1>1");
    CHECK(regions<two_regions, never, choosy, sines>() == "1>1 1>1");
    static_assert(graph_of<two_regions, choosy, sines>.output(0).operand(1).name() !=
                  graph_of<two_regions, sines, choosy>.output(0).operand(1).name());
    agree<two_regions, never, choosy, sines>();
}

TEST_CASE("a running mean stays a variable, and the ports stay as they were") {
    static constexpr auto f = [](line unused, in<float, m, n> x, var<float, n> running, out<float, n> y) {
        static_cast<void>(unused);
        y = sin(update(running, 0.9F * running + 0.1F * mean<0>(x))) + running;
    };
    using arithmetic = by_element<1, "sin", "+", "*">;
    constexpr ir::graph g = graph_of<f, arithmetic>;
    static_assert(g.port_count() == 4 && ir::port{g[2]}.kind() == ir::port_kind::var &&
                  ir::port_of(g.output(0)).position() == 2);
    CHECK(regions<f, arithmetic>() == "2>2");
    agree<f, arithmetic>();
}

TEST_CASE("a region is asked to add to its output, and to take over a minus sign") {
    static constexpr auto f = [](line x, acc<float, n> total) {
        total += sin(x);
        total -= must<mode::add_to>(exp(x));
    };
    using unary = by_element<1, "sin", "exp", "unary -", "+", "-">;
    static_assert(plan<f, unary>.kernels == 2 && plan<f, unary>.temporaries == 0);
    agree<f, unary>();
    floats total{5};
    stores.clear();
    program<f, unary>()(floats{0}, total);
    CHECK(modes_used() == "add_to add_to");
    CHECK(total[0] == 4);
}

TEST_CASE("what must demands holds with a back end too") {
    static constexpr auto f = [](line x, var<float, n> v, out<float, n> y) {
        y = sin(must<mode::write>(sin(x)));
        update(v, must<mode::in_place>(sin(v)));
    };
    CHECK(regions<f, sines>() == "1>1 1>1");
    agree<f, sines>();
}

TEST_CASE("a region with too many inputs is cut") {
    static constexpr auto f = [](in<float, 40, n> rows, out<float, n> y) {
        y = rows(0);
        for (int i = 1; i < 40; ++i) y += rows(i);
    };
    CHECK(regions<f, sines>() == "32>1 9>1");
    agree<f, sines>();
}

constexpr void layers(line x, out<float, n> y) {
    tensor t = x;
    for (int i = 0; i < 333; ++i) t = cos(t + sin(t));
    y = t;
}

TEST_CASE("the equal regions of a long graph share one kernel") {
    static_assert(plan<layers, sines>.kernels == 666);
    static_assert(detail::finished<layers, sines>::get().regions.size == 1);
}

}  // namespace
