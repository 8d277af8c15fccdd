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

constexpr void shapes(in<float, n, 3> x, in<float, m> v, out<float, n, 3> y, out<float, 2 * n, 2 * m> grid) {
    const auto [a, b] = broadcast_arrays(x, squeeze(stddev(v, keep_dims)));
    const auto parts = unstack<1>(a);
    y = stack<1>(parts) * b + stack<1>(parts[1], vecdot(x, x), 1) + tensordot<1>(x, eye<float, 3>(x));
    const auto [across, down] = meshgrid(v, diff(x)(whole, 0));
    grid = tile<2, 1>(repeat_elements<2, 1>(where(isin(across, v(range<0, 2>)), down, across)));
}

}  // namespace ordering

TEST_CASE("the device sorts and searches along any axis, and keeps the order of ties") {
    agree_on_device<ordering::long_rows>({{{"n", 4}, {"m", 3}}, {{"n", 33}, {"m", 67}}});
}

TEST_CASE("the device runs sorting networks, and the composites of the array API") {
    agree_on_device<ordering::graph_code>({{{"n", 17}, {"m", 5}}});
    agree_on_device<ordering::shapes>({{{"n", 17}, {"m", 5}}});
}
