#include "device.hpp"

// Sorts, searches, and the functions that are made of them or of other operations, against the reference.

using namespace weft;
using namespace harness;

namespace ordering {

using i64 = std::int64_t;

constexpr void long_rows(in<double, n, m> x, in<std::int16_t, n, m> ties, out<double, n, m> values,
                         out<i64, n, m> positions, out<i64, n, 2> best, out<double, n, m> between) {
    values = sorted<0>(x);
    positions = argsort(ties);
    best = top_k<2>(ties).second;
    between = interp(x, sorted(x(0)), x(1));
}

constexpr void graph_code(in<float, n, 4> x, in<float, m, 4> w, out<float, n, m> y, out<i64, n, 4> positions) {
    y = tril(einsum<"ik,jk">(sorted(x), cumprod<1>(w))) + linspace<float, m>(x, 0, 1) * expand_dims<1>(logsumexp<1>(x));
    positions = argsort(x) + bincount<4>(argsort(w)(whole, 0));
}

}  // namespace ordering

TEST_CASE("the device sorts and searches along any axis, and keeps the order of ties") {
    agree_on_device<ordering::long_rows>({{{"n", 4}, {"m", 3}}, {{"n", 33}, {"m", 67}}});
}

TEST_CASE("the device runs sorting networks, and the composites of the array API") {
    agree_on_device<ordering::graph_code>({{{"n", 17}, {"m", 5}}});
}
