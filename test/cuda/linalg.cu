#include <weft/linalg.hpp>

#include "device.hpp"

// Small matrices as graph code, and with a thread for each.

using namespace weft;
using namespace harness;

namespace matrices {

/// Well away from singular, whatever the numbers.
template <auto Side>
constexpr auto dominant(in<double, n, Side, Side> a) {
    return sin(a) + where(expand_dims<1>(iota<Side>(a)) == iota<Side>(a), full_like(a, 2 * Side), 0);
}

constexpr void fused(in<double, n, 3, 3> a, out<double, n, 3> x, out<double, n, 3, 3> slope) {
    x = linalg::solve(dominant(a), a(whole, 0));
    slope = grad(sum(log(linalg::det(dominant(a)))), a);
}

constexpr void by_threads(in<double, n, 14, 14> a, out<double, n, 14, 14> inverse, out<double, n, 14> w,
                          out<double, n, 5> s) {
    inverse = linalg::inv(dominant(a));
    w = linalg::eigvalsh(a);
    s = vmap([](auto item) { return linalg::svdvals(item(range<0, 5>)); })(a);
}

}  // namespace matrices

TEST_CASE("small matrices agree with the reference") {
    agree_on_device<matrices::fused>({{{"n", 0}}, {{"n", 300}}});
    agree_on_device<matrices::by_threads>({{{"n", 0}}, {{"n", 3}}});
}
