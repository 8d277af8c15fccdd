#include <harness/agree.hpp>
#include <harness/operations.hpp>
#include <weft/extend.hpp>

using namespace weft;
using namespace harness;

namespace {

/// x / sqrt(y) becomes x * rsqrt(y).
struct reciprocal_roots {
    static constexpr ir::node rewrite(ir::map n, ir::rewriter& r) {
        if (!n.is("/") || !n.operand(1).is("sqrt")) return n;
        return r.make("*", n.operand(0), r.make("rsqrt", n.operand(1).operand(0)));
    }
};

/// Not exact, so that results show whether it has run.
struct clipped_tanh {
    static constexpr ir::node rewrite(ir::map n, ir::rewriter& r) {
        return n.is("tanh") ? r.make("minimum", r.make("maximum", n.operand(0), -1), 1) : n;
    }
};

template <auto F, class... Options>
constexpr int count_of(std::string_view name) {
    int count = 0;
    for (const ir::node each : graph_of<F, Options...>) count += each.name() == name ? 1 : 0;
    return count;
}

TEST_CASE("a pass replaces nodes, and what it makes is merged") {
    static constexpr auto f = [](in<float, n> x, var<float, n> v, acc<float, n> total) {
        const auto size = x * x + 1;
        update(v, v / sqrt(size));
        total += must<mode::add_to>(x / sqrt(size));
    };
    static_assert(count_of<f, reciprocal_roots>("rsqrt") == 1 && count_of<f, reciprocal_roots>("sqrt") == 0);
    static_assert(plan<f, reciprocal_roots>.kernels == 1);
    agree<f, reciprocal_roots>();
}

constexpr void residual(in<float, n> x, out<float, n> y) {
    tensor t = x;
    for (int i = 0; i < 50; ++i) t = t + tanh(t);
    y = t;
}

TEST_CASE("a pass rewrites the bodies of loops, the arms of a cond, and what vmap has mapped") {
    static constexpr auto f = [](in<float, n> x, out<float, 4, n> y) {
        const auto step = [](auto h) { return tanh(h) * 2; };
        const auto nested = [&](auto h) { return cond(sum(h) > 0, [&] { return step(h); }, [&] { return h; }); };
        y(0) = repeat<2>(x, nested);
        y(1) = while_loop(x, [](auto h) { return max(h) < 0.9F; }, step);
        y(2) = vmap([&](auto each) { return while_loop(each, [](auto h) { return h < 0.9F; }, step); })(x);
        y(3) = scan<0>(0.0F, x, [&](auto h, auto each) { return std::pair{step(h + each), h}; }).second;
    };
    floats y(8);
    program<f, clipped_tanh>()(floats{0.125F, 0.25F}, y);
    CHECK(y == floats{0.5F, 1, 0.5F, 1, 1, 1, 0, 0.25F});
}

TEST_CASE("a pass keeps sharing, and reference ignores it") {
    static_assert(plan<residual, clipped_tanh>.nodes == 150);
    floats y(2);
    program<residual, clipped_tanh>()(floats{0.25, -2}, y);
    CHECK(y == floats{49, -52});
    program<residual, reference, clipped_tanh>()(floats{0.25, -2}, y);
    CHECK(y[0] != 49);
}

constexpr void chain(in<float, n> x, out<float, n> y) {
    tensor t = x;
    for (int i = 0; i < 5000; ++i) t = i == 2500 ? tensor(tanh(t)) : tensor(sin(t));
    y = t;
}

TEST_CASE("a pass takes a chain of 5,000 nodes") {
    CHECK(graph_of<chain, clipped_tanh>.size() == graph_of<chain>.size() + 3);
}

struct squared_op {
    WEFT_HOST_DEVICE static auto apply(auto x) { return x * x; }
};

struct tanh_to_square {
    static constexpr ir::node rewrite(ir::map n, ir::rewriter& r) {
        return n.is("tanh") ? r.make<float>(op<squared_op>, n.operand(0)) : n;
    }
};

TEST_CASE("passes run in their order, and can bring in a user's operation") {
    static constexpr auto f = [](in<float> x, out<float> y) { y = tanh(x); };
    float y = 0;
    program<f, tanh_to_square, clipped_tanh>()(3.0F, y);
    CHECK(y == 9);
    program<f, clipped_tanh, no_fusion, tanh_to_square>()(3.0F, y);
    CHECK(y == 1);
}

/// Writes out what `foo` does.
struct inline_foo {
    static constexpr ir::node rewrite(ir::result each, ir::rewriter& r) {
        if (!each.is(foo) || r.is_a<tensor<float, dim<"absent">>>(each) || !r.is_a<tensor<float, n>>(each)) return each;
        return r.node_of(2 * flip<0>(r.as<tensor<float, n>>(each.operand(0).operand(0))));
    }
};

TEST_CASE("a pass can use the whole language") {
    static constexpr auto f = [](in<float, n> a, in<float, m> b, out<float, n> y, out<float, m> z) {
        y = foo(a) + 1, z = foo(b);
    };
    static_assert(plan<f, inline_foo>.kernels == 2 && plan<f>.kernels == 3);
    agree<f, inline_foo>();
}

struct all_to_zero {
    static constexpr ir::node rewrite(ir::node n, ir::rewriter& r) { return r.constant_like(n, 0); }
};

TEST_CASE("no pass can lose a write to a port, or an effect") {
    static constexpr auto f = [](in<float, n> x, var<float, n> v, out<float, n> y) {
        y = stamp(x);
        update(v(0), sum(x));
    };
    floats v{1, 2};
    floats y = nans(2);
    stamp_op::calls = 0;
    program<f, all_to_zero>()(floats{3, 4}, v, y);
    CHECK((v == floats{0, 2} && y == floats{0, 0} && stamp_op::calls == 1));
}

}  // namespace
