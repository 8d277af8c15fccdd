// Gradients through whatever else can hold a complex value, against central differences of the parts.

#include <complex>
#include <harness/agree.hpp>

using namespace weft;
using namespace std::complex_literals;
using harness::n;
using cd = std::complex<double>;
using row = tensor<cd, n>;

namespace {

constexpr auto looped(row z) {
    const auto turned = repeat<5>(z, [&](row h) { return h * z / 2 + roll<0, 1>(conj(h)) / 2; }, checkpoints<2>);
    const auto summed =
        scan<0>(cd(1), turned, [](auto h, auto x) { return std::pair{h * 0.5i + x, h * x}; }, backwards);
    return cond(real(summed.first) < 1e9, [&] { return summed.second * z; }, [&] { return z; });
}

constexpr auto mapped(row z) {
    const auto root = [](tensor<cd> c) {
        return while_loop(c, [&](auto x) { return abs(x * x - c) > 1e-15; }, [&](auto x) { return (x + c / x) / 2; });
    };
    return vmap([&](tensor<cd> c) { return root(c + 2) * grad(real(c * c * z(0)), c); })(z);
}

constexpr auto moved(row z) {
    const auto i = remainder(iota<n>(z) * 2, 3);
    row t = scatter_add<0>(z, i, z * z(i));
    t(range<1>) /= 3 + flip<0>(t(range<0, -1>));
    const auto cubed =
        with_derivative([](auto x) { return x * x * x; }, [](auto g, auto x) { return g * conj(3 * x * x); });
    const auto pairs = reshape<2 * n>(expand_dims<1>(cubed(cumsum<0>(t))) * constant(z, std::array{1i, cd(2)}));
    return recompute([](auto x) { return square(x) * x(0); }, pairs(range<1, n + 1>)) + mean(z);
}

template <auto F>
constexpr void with_gradient(in<cd, n> z, out<double> loss, out<cd, n> gradient, out<double> slope) {
    const auto total = sum(real(F(z) * cd(1, 2)));
    loss = total;
    gradient = grad(total, z);
    slope = jvp(total, z, full_like(z, 1i));
}

template <auto F>
void check_differences() {
    program<with_gradient<F>, reference> run;
    std::vector<cd> z{0.3 + 0.1i, -0.2 + 0.4i, 0.5 - 0.3i, 0.1 + 0.2i};
    std::vector<cd> gradient(z.size());
    std::vector<cd> unused(z.size());
    double loss = 0;
    double slope = 0;
    run(z, loss, gradient, slope);
    double expected_slope = 0;
    for (std::size_t i = 0; i < z.size(); ++i) {
        const auto difference = [&](cd step) {
            double ends[2] = {};
            double ignored = 0;
            for (const int side : {0, 1}) {
                std::vector<cd> near = z;
                near[i] += side == 0 ? step : -step;
                run(near, ends[side], unused, ignored);
            }
            return (ends[0] - ends[1]) / (2 * std::abs(step));
        };
        CHECK(gradient[i].real() == doctest::Approx(difference(1e-6)).epsilon(1e-7));
        CHECK(gradient[i].imag() == doctest::Approx(difference(1e-6i)).epsilon(1e-7));
        expected_slope += gradient[i].imag();
    }
    CHECK(slope == doctest::Approx(expected_slope).epsilon(1e-12));
}

}  // namespace

TEST_CASE("complex gradients pass through loops and branches") { check_differences<looped>(); }

TEST_CASE("complex gradients pass through items") { check_differences<mapped>(); }

TEST_CASE("complex gradients pass through indices, writes and declared rules") { check_differences<moved>(); }
