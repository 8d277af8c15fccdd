#include <weft/weft.hpp>

#include "race.hpp"

// A user's pointwise operation against the built-in ones that do the same, fused into one loop over data in the cache.

using namespace weft;

constexpr auto n = dim<"n">;

struct exp_op {
    WEFT_HOST_DEVICE static constexpr auto apply(auto x) { return exp(x); }
};

struct gelu_op {
    WEFT_HOST_DEVICE static constexpr auto apply(auto x) {
        return 0.5 * x * (1 + tanh(0.7978845608 * (x + 0.044715 * x * x * x)));
    }
};

struct polynomial_op {
    WEFT_HOST_DEVICE static constexpr auto apply(auto x) {
        return (((((0.1 * x + 0.2) * x - 0.3) * x + 0.4) * x - 0.5) * x + 0.6) * x + 0.7;
    }
};

template <class Op>
void compare() {
    static constexpr auto own = [](in<float, n> x, in<float, n> z, out<float, n> y) { y = op<Op>(x + z) * z; };
    static constexpr auto built_in = [](in<float, n> x, in<float, n> z, out<float, n> y) { y = Op::apply(x + z) * z; };
    const auto x = bench::random_array<float>(2048);
    const auto z = bench::random_array<float>(x.size());
    const auto y = bench::random_array<float>(x.size());
    bench::race race(bench::writes(y, [&](std::size_t i) { return Op::apply(double{x[i]} + z[i]) * z[i]; }));
    program<own> first;
    program<built_in> second;
    race.enter("weft", [&] { first(x, z, y); });
    race.enter("built-in", [&] { second(x, z, y); });
    race.run();
}

int main(int count, char** arguments) {
    const std::string which = count > 1 ? arguments[1] : "";
    which == "exp" ? compare<exp_op>() : which == "gelu" ? compare<gelu_op>() : compare<polynomial_op>();
}
