#include "device.hpp"

using namespace weft;
using namespace harness;

namespace loop_derivatives {

constexpr auto k = dim<"k">;

constexpr void derivative_of_while(in<double, n> x, out<double, n> by_x, out<double, n> change) {
    const auto last = while_loop(
        x, [](auto h) { return sum(h * h) > 0.01; }, [](auto h) { return 0.7 * sin(flip<0>(h)); }, checkpoints<3>);
    by_x = grad(sum(last * last), x);
    change = jvp(last, x, x);
}

/// The loops that reverse it take the counter from a carry. nvcc and g++ evaluate its assignment in opposite orders.
constexpr void derivative_with_counter(in<double, n> x, out<double, n> by_x) {
    const auto step = [](auto h) {
        h(range<k>) *= cos(sum(h(range<0, k + 1>)));
        return h;
    };
    by_x = grad(sum(repeat<n, k>(x, step, checkpoints<2>)), x);
}

}  // namespace loop_derivatives

using namespace loop_derivatives;

TEST_CASE("derivatives through a while_loop and from checkpoints agree with the reference on the device") {
    agree_on_device<derivative_of_while>({{{"n", 5}}});
    agree_on_device<derivative_with_counter>({{{"n", 1}}, {{"n", 5}}});
}
