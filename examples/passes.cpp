#include <algorithm>
#include <iostream>
#include <string>
#include <weft/extend.hpp>

// Two visitors and a pass.

using namespace weft;

constexpr auto n = dim<"n">;

constexpr void normalize(in<float, n> x, out<float, n> y) { y = x / sqrt(x * x + 1); }

constexpr int depth_of(ir::graph g) {
    const auto depth = [](ir::node, ir::operands<int> in) {
        int deepest = 0;
        for (const int below : in) deepest = std::max(deepest, below + 1);
        return deepest;
    };
    return ir::translate<int>(g, depth).output(0);
}
static_assert(depth_of(graph_of<normalize>) == 5);

struct reciprocal_roots {
    static constexpr ir::node rewrite(ir::map m, ir::rewriter& r) {
        if (!m.is("/") || !m.operand(1).is("sqrt")) return m;
        return r.make("*", m.operand(0), r.make("rsqrt", m.operand(1).operand(0)));
    }
};
program<normalize, reciprocal_roots> rewritten;

int main() {
    const auto label = ir::cases{
        [](ir::constant c) { return std::to_string(c.value<float>()); },
        [](ir::node other) { return std::string(other.name()); },
    };
    for (const ir::node each : graph_of<normalize, reciprocal_roots>) std::cout << ir::visit(each, label) << '\n';

    const float x[] = {0.75F};
    float y[1] = {};
    rewritten(x, y);
    return y[0] > 0.5999F && y[0] < 0.6001F ? 0 : 1;
}
