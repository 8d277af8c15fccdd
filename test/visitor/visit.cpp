#include <harness/agree.hpp>
#include <harness/operations.hpp>
#include <memory>
#include <weft/extend.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr void sample(in<float, 2 * n + 1, 1, 8> x, in<float, 8, 3> w, out<float, 2 * n + 1> y) {
    y = foo(cumsum<0>(sum<1, 2>(tanh(matmul(x, w)) * 0.5F)));
}

template <int Blocks>
constexpr void residual(in<float, n> x, out<float, n> y) {
    tensor t = x;
    for (int i = 0; i < Blocks; ++i) t = t + tanh(t);
    y = t;
}

constexpr int count_of(const ir::graph& g, std::string_view name) {
    int count = 0;
    for (const ir::node each : g) count += each.is(name) ? 1 : 0;
    return count;
}

static_assert(count_of(graph_of<sample>, "matmul") == 1 && count_of(graph_of<sample>, "sum") == 1);
static_assert(count_of(graph_of<sample>, "foo") == 0, "a user's operation never passes for a built-in one");

TEST_CASE("nodes tell their kind, type, shape and line") {
    constexpr ir::graph g = graph_of<sample>;
    REQUIRE((g.port_count() == 3 && g.output_count() == 1));
    CHECK(ir::port_of(g.output(0)).kind() == ir::port_kind::out);
    const ir::node result = g.output(0).operand(1);
    CHECK((result.is(foo) && !result.is(writing_foo) && result.holds<float>() && result.rank() == 1));
    CHECK(result.extent(0).text() == "2 * n + 1");
    CHECK((result.line() == 12 && result.file().ends_with("visit.cpp")));
    CHECK((g[0].rank() == 2 && g[0].extent(1) == 8));
}

constexpr auto weigh = ir::cases{
    [](ir::product, int& total, int heavy) { total += heavy; },
    [](ir::constant c, int& total, int) { total += static_cast<int>(20 * c.value<float>()); },
    [](ir::node, int&, int) {},
};

constexpr int weight_of(const ir::graph& g) {
    int total = 0;
    for (int round = 0; round < 2; ++round)
        for (const ir::node each : g) ir::visit(each, weigh, total, 100);
    return total;
}

TEST_CASE("the plain visitor dispatches, passes arguments on, and remembers nothing") {
    static_assert(weight_of(graph_of<sample>) == 220);
    CHECK(weight_of(graph_of<sample>) == 220);
}

TEST_CASE("the default handler is an error that names the node") {
    const auto until_cumsum = ir::cases{[](ir::port, auto) { return 0; }, [](ir::constant, auto) { return 0; },
                                        [](ir::view, auto) { return 0; }, [](ir::product, auto) { return 0; },
                                        [](ir::map, auto) { return 0; },  [](ir::reduce, auto) { return 0; }};
    CHECK_THROWS_WITH_AS(ir::translate<int>(graph_of<sample>, until_cumsum),
                         "weft: visit.cpp:12: the visitor has no handler for cumsum", ir::unsupported_node);
    CHECK_THROWS_WITH(ir::visit(graph_of<residual<1>>[2], [](ir::port) {}),
                      "weft: visit.cpp:18: the visitor has no handler for tanh");
}

constexpr void shuffles(params p, in<std::int32_t, n> i, in<float, n, 4> x, out<float, 5, 4> y) {
    y = scatter_add<0>(p.get<float, 5, 4>("base"), i,
                       x * transpose(take<1>((p / "inner").get<float, 4, 7>("table"), i)));
}

TEST_CASE("a port tells the name of its weight, and an index the axis along which it moves") {
    std::string seen;
    const auto note = ir::cases{
        [&](ir::port each) { seen += each.weight_name().empty() ? "" : "<" + std::string(each.weight_name()) + ">"; },
        [&](ir::gather each) { seen += "gather " + std::to_string(each.moved_axis(1)); },
        [&](ir::scatter each) { seen += "scatter " + std::to_string(each.moved_axis(2)); }, [](ir::node) {}};
    for (const ir::node each : graph_of<shuffles>) ir::visit(each, note);
    for (const char* wanted : {"<base>", "<inner.table>", "gather 1", "scatter 0"})
        CHECK_MESSAGE(seen.find(wanted) != std::string::npos, seen);
}

/// The number of paths from the input, which a visitor without memory would have to walk.
constexpr auto count_paths = ir::cases{
    [](ir::port p, ir::operands<double>) { return p.position() == 0 ? 1.0 : 0.0; },
    [](ir::node, ir::operands<double> in) { return in.size() == 1 ? in[0] : in[0] + in[1]; },
};

TEST_CASE("fifty residual blocks cost visits linear in their number") {
    static_assert(ir::translate<double>(graph_of<residual<50>>, count_paths).output(0) == 0x1p50);
    static_assert(ir::translate<double>(graph_of<residual<50>>, count_paths).visits() == 103);
    int visits = 0;
    const auto counting = [&](auto kind, ir::operands<double> in) { return ++visits, count_paths(kind, in); };
    CHECK(ir::translate<double>(graph_of<residual<50>>, counting).output(0) == 0x1p50);
    CHECK(visits == 103);
}

constexpr auto depth = [](ir::node, ir::operands<int> in) { return in.size() == 0 ? 0 : 1 + in[in.size() - 1]; };

constexpr void chain(in<float, n> x, out<float, n> y) {
    tensor t = x;
    for (int i = 0; i < 5000; ++i) t = sin(t);
    y = t;
}

TEST_CASE("a chain of 5,000 nodes works") {
    static_assert(ir::translate<int>(graph_of<chain>, depth).output(0) == 5001);
    CHECK(ir::translate<int>(graph_of<chain>, depth).output(0) == 5001);
    const auto same = [](ir::node, int, int context) { return context; };
    CHECK(ir::translate<int>(graph_of<chain>, 0, same, [](ir::node each, ir::operands<int> in, int) {
              return depth(each, in);
          }).visits() == 5003);
}

TEST_CASE("the output type need not be copyable or have a default") {
    using text = std::unique_ptr<const std::string>;
    const auto printed = ir::translate<text>(graph_of<residual<1>>, [](ir::node each, ir::operands<text> in) {
        std::string words(each.name());
        for (int k = 0; k < in.size(); ++k) words += (k == 0 ? "(" : ", ") + *in[k];
        return std::make_unique<const std::string>(words + (in.size() > 0 ? ")" : ""));
    });
    CHECK(*printed.output(0) == "splice(port, +(port, tanh(port)))");
}

constexpr void differences(in<float> x, in<float> z, out<float> y) {
    tensor a = x;
    tensor b = z;
    for (int i = 0; i < 30; ++i) {
        const auto next = a - b;
        b = a + b, a = next;
    }
    y = a;
}

/// Pushes signs down to the ports, where x is 1 and z is 0.
constexpr auto signed_value(const ir::graph& g) {
    return ir::translate<double>(
        g, 1.0, [](ir::node each, int k, double sign) { return each.is("-") && k == 1 ? -sign : sign; },
        ir::cases{[](ir::port p, ir::operands<double>, double sign) { return p.position() == 0 ? sign : 0; },
                  [](ir::node, ir::operands<double> in, double) { return in[0] + in[1]; }});
}

TEST_CASE("a loop shows how it runs, and its body") {
    static constexpr auto f = [](in<float, n> x, in<int, n> i, out<float, n> y) {
        const auto grown = while_loop(x, [](auto h) { return max(h) < 9; }, [&](auto h) { return exp(h) + x; });
        y = scan<0>(
                x(0), scatter_min<0>(grown, i, x), [](auto h, auto e) { return std::pair{h + e, h}; }, backwards)
                .second;
    };
    std::string seen;
    for (const ir::node each : graph_of<f>)
        ir::visit(each,
                  ir::cases{[&](ir::call loop) {
                                REQUIRE(loop.is_loop());
                                seen += std::string(loop.name()) + (loop.is_backwards() ? " backwards " : " ");
                                for (const int figure : {loop.carries(), loop.slices(), loop.condition()})
                                    seen += std::to_string(figure) + " ";
                                CHECK(loop.body().output_count() >= loop.carries());
                            },
                            [&](ir::scatter write) { seen += write.keeps_least() ? "least " : ""; }, [](ir::node) {}});
    CHECK(seen == "while_loop 2 0 1 least scan backwards 1 1 -1 ");
}

TEST_CASE("with a context, each pair of node and context is visited once") {
    constexpr ir::graph g = graph_of<differences>;
    static_assert(signed_value(g).visits() > g.size() && signed_value(g).visits() < 2 * g.size());
    float y = 0;
    program<differences>()(1.0F, 0.0F, y);
    CHECK(signed_value(g).output(0) == doctest::Approx(y).epsilon(0.0001));
    static constexpr auto effect = [](in<float, n> x) { stamp(x); };
    CHECK(ir::translate<int>(graph_of<effect>, 0, [](auto...) { return 0; }, [](auto...) { return 0; }).visits() == 2);
}

}  // namespace
