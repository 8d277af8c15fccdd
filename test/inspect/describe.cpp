#include <fstream>
#include <harness/agree.hpp>
#include <harness/operations.hpp>
#include <harness/words.hpp>
#include <weft/extend.hpp>
#include <weft/inspect.hpp>

using namespace weft;
using namespace harness;

namespace {

using line = in<float, n>;

void has(const std::string& text, std::initializer_list<const char*> parts) {
    for (const std::string part : parts) {
        INFO(part, " in\n", text);
        CHECK(text.find(part) != std::string::npos);
    }
}

#line 100 "model.cpp"
constexpr void layer(in<float, n, 32> x, in<float, 32, 32> w, acc<float, n, 32> y) {
    const auto hidden = tanh(matmul(x, w));
    y += matmul(hidden, w);
}

TEST_CASE("the listing gives each kernel's lines, operations, modes and costs") {
    has(describe<layer>(given(n, 10)),
        {"layer: 4 nodes, 2 kernels, 1 temporary\nwith n = 10\n", "port 2: acc float[n, 32]",
         "kernel 1: product, from model.cpp:101\n  computes  matmul, tanh\n",
         "  reads     port 0, port 1\n  stores    t1 (write)\n", "costs     6.7 kB moved, 20.8 kFLOP",
         "stores    port 2 (add_to)\n  costs     7.9 kB moved", "t1: float[n, 32], 1.3 kB, kernels 1 to 2\n",
         "  needed    matmul at model.cpp:102 takes its operands from memory", "(lower bound 1280)"});
    const std::string bytes = "workspace: " + std::to_string(plan<layer>.workspace_bytes(given(n, 1000))) + " bytes";
    has(describe<layer>(), {"n = 1000 (assumed)", bytes.c_str()});
    CHECK(cost_of<layer>(given(n, 10)).flops == 2 * (2 * 10 * 32 * 32 + 10 * 32));
    CHECK(cost_of<layer>(given(n, 10)).bytes == 4 * (2 * 32 * 32 + 5 * 10 * 32));
    has(describe<layer, no_fusion>(), {"4 kernels"});
    has(describe<layer>(given(n, -1)), {"mean nothing"});
}

TEST_CASE("each temporary and each copy has its reason") {
    static constexpr auto unadded = [](line a, acc<float, n> y) { y += writing_foo(a); };
    static constexpr auto turned = [](var<float, n, n> a) { update(a, transpose(a)); };
    static constexpr auto flattened = [](in<float, n, m> a, out<float> y) { y = max(cumsum<0>(reshape<n * m>(a))); };
    static constexpr auto demanded = [](line a, out<float> y) { y = sum(must<mode::write>(exp(a))); };
    static constexpr auto twice = [](line a, out<float, n> y, out<float, n> z) { y = z = std::get<0>(two(a, a)); };
    static constexpr auto shifted = [](line a, out<float, n> y) { y = a / sum(exp(flip<0>(a)) * a(0)) + foo(a)(1); };
    has(describe<unadded>(), {"call of foo", "foo has no add_to"});
    has(describe<turned>(), {"a copy: the elements move within the memory that they come from",
                             "copies    into port 0, because its destination is still in use"});
    has(describe<flattened>(), {"needs packed elements", "cumsum stores its result in memory"});
    has(describe<demanded>(), {"must<mode::write> demands it"});
    has(describe<twice>(), {"result 1 (skip)", ", because the value is needed in two places"});
    has(describe<shifted>(), {"reads it through a view"});
}

TEST_CASE("the listing shows staging, tiles, recomputation and boundaries") {
    static constexpr auto fields = [](in<float, n, 3> a, out<float, n> y) { y = a(whole, 2); };
    static constexpr auto column = [](in<float, n, m> a, out<float, n> y) { y = a(whole, 2); };
    static constexpr auto curved = [](in<float, n + 2> a, out<float, n> y) {
        const auto slope = a(range<1>) - a(range<0, -1>);
        y = slope(range<1>) * slope(range<0, -1>);
    };
    static constexpr auto sweeps = [](in<float, n, 1024> a, out<float, n, 1024> y) {
        const auto height = exp(a);
        tensor next = a;
        next(range<1>, range<1>) = height(range<1>, range<1>) - height(range<0, -1>, range<1>);
        y = next;
    };
    has(describe<fields>(), {"  stages    port 0 a lane at a time or in whole structs\n"});
    has(describe<column>(), {"  stages    port 0 through strips\n"});
    has(describe<curved>(), {"  repeats   -, -\n"});
    has(describe<sweeps>(), {" rows at a time", "  fills     only the boundary\n"});
}

TEST_CASE("a cut has its true reason") {
    static constexpr auto crossed = [](in<float, n, n> a, out<float, n> y, out<float, n> z) {
        const auto both = exp(a);
        y = sum<0>(both), z = sum<1>(both);
    };
    static constexpr auto waiting = [](line a, out<float> y) {
        const auto both = exp(a);
        y = sum(both * cumsum<0>(sin(both)));
    };
    static constexpr auto heavy = [](line a, out<float, n> y) {
        tensor t = a;
        for (int i = 0; i < 120; ++i) t = abs(t) - a;
        y = t;
    };
    has(describe<crossed>(), {"the two reduce different axes"});
    has(describe<waiting>(), {"in that kernel needs a kernel between the two"});
    has(describe<heavy, without<gain::long_kernels>>(), {"one kernel would be too long"});
}

#line 150 "model.cpp"
constexpr auto east(auto u) { return u(range<1>); }
constexpr auto limited(auto a, auto b) { return where(a * b > 0, a, b); }
constexpr void with_helpers(in<float, n + 1> u, in<float, n + 1> v, out<float, n> y) {
    y = 2 * limited(east(u), east(v)) + east(u);
}

TEST_CASE("a kernel belongs to the statement that calls a helper") {
    has(describe<with_helpers>(), {"kernel 1: loop, from model.cpp:153 (by way of 151)\n"});
}

TEST_CASE("every node belongs to a line of the user's") {
    static constexpr auto f = [](in<float, n, n> a, in<std::int64_t, n> i, var<float, n, n> v, out<float, n> y) {
        auto t = relu(clip(a, 0, 1)) + softmax<0>(a) * log_softmax<1>(a) + variance<0>(a) + mean<1>(a) + cumsum<0>(a);
        t = take<0>(t, i) + scatter_add<0>(t, i, a) + take_along<0>(a, expand_dims<0>(i)) + roll<0, 1>(t) + copy(a);
        t(0) += pad<0, 1, 0>(concat<0>(t(1, range<2>), t(2, range<0, 1>))) + cast<float>(argmax<0>(t));
        y = where(any_of<0>(t > 0) & all_of<1>(t > 1), prod<0>(t), std::get<1>(two(sum<0>(t), t(i(0)))));
        update(v(window<1>(i(1))), matmul(y, foo(a)));
    };
    for (const ir::node each : graph_of<f>) {
        CAPTURE(std::string(each.name()));
        CHECK((each.arity() == 0 || each.file().ends_with("model.cpp")));
    }
}

struct hostile_op {
    static constexpr const char* name = "\"];}<b>&amp;\\N\n\xff\xc3\xa9";
    static auto apply(auto x) { return x; }
};

struct hostile_backend {
    static constexpr const char* name = "</text>\\";
    static constexpr bool takes(ir::map n) { return n.is("sin") || n.is("*"); }
};

constexpr auto odd = dim<"a<b&\"c">;

#line 200 "<we&ird>.cpp"
constexpr void awkward_names(in<float, odd, odd> x, var<float, odd, odd> v, out<float, odd> y) {
    const auto t = foo(matmul(op<hostile_op>(x), 2 * sin(x))) + foo(v);
    y = sum<0>(t * transpose(t));
    update(v(0), y);
}

// pictures.py hands these to Graphviz and to an XML parser.
TEST_CASE("the pictures have a cluster for each kernel and a box for each temporary") {
    const std::string dot = describe_dot<awkward_names, hostile_backend>();
    const std::string svg = describe_svg<awkward_names, hostile_backend>();
    CHECK(count_in(dot, "subgraph cluster_") == plan<awkward_names, hostile_backend>.kernels);
    CHECK(count_in(svg, "<title>") == plan<awkward_names, hostile_backend>.temporaries);
    CHECK(count_in(dot, "region of") == 2);
    CHECK((std::ofstream("awkward.dot") << dot).good());
    CHECK((std::ofstream("awkward.svg") << svg).good());
}

}  // namespace
