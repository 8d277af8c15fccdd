#include <cmath>
#include <tuple>
#include <vector>
#include <weft/extend.hpp>

// A back end that computes sines of doubles in extended precision.

using namespace weft;

struct exact_sines {
    using modes = mode_list<mode::write, mode::add_to>;

    static constexpr bool takes(ir::map m) { return m.is("sin") && m.holds<double>(); }
    static constexpr bool accepts(ir::graph region) { return region.port_count() == 1 && region.output_count() == 1; }

    static void run(auto region, const auto& outputs, const auto& inputs) {
        constexpr int sines = decltype(region)::graph.size() - 1;
        const auto& y = std::get<0>(outputs);
        const auto& x = std::get<0>(inputs);
        y.for_each_index([&](auto... indices) {
            long double value = x(indices...);
            for (int i = 0; i < sines; ++i) value = std::sin(value);
            y(indices...) = static_cast<double>(value);
        });
    }
};

constexpr auto n = dim<"n">;

constexpr void wave(in<double, n> x, acc<double, n> total) { total += sin(sin(x)); }
static_assert(plan<wave, exact_sines>.kernels == 1 && plan<wave, exact_sines>.temporaries == 0);

int main() {
    std::vector<double> total{10};
    program<wave, exact_sines>()(std::vector{1.0}, total);
    return std::abs(total[0] - 10.745624141665558) < 1e-14 ? 0 : 1;
}
