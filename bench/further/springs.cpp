// The forces in a network of springs, from a list of their ends.

#include "../kernels/kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr auto springs = dim<"springs">;
constexpr long nodes = 200'000;
constexpr long spring_count = 6 * nodes;

constexpr void pull(in<double, n, 3> position, in<std::int32_t, springs, 2> ends, in<double, springs> rest,
                    out<double, n, 3> force) {
    const auto gap = take<0>(position, ends(whole, 1)) - take<0>(position, ends(whole, 0));
    const auto tension = gap * expand_dims<1>(1 - rest / sqrt(sum<1>(gap * gap)));
    force = scatter_add<0>(scatter_add<0>(zeros_like(position), ends(whole, 0), tension), ends(whole, 1), -tension);
}

[[gnu::noinline]] void pull_loop(input position, const std::int32_t* ends, input rest, output force) {
    std::fill_n(force, 3 * nodes, 0);
    for (long s = 0; s < spring_count; ++s) {
        const long from = 3L * ends[2 * s], to = 3L * ends[2 * s + 1];
        double gap[3];
        for (long c = 0; c < 3; ++c) gap[c] = position[to + c] - position[from + c];
        const double strain = 1 - rest[s] / std::sqrt(gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2]);
        for (long c = 0; c < 3; ++c) {
            force[from + c] += gap[c] * strain;
            force[to + c] -= gap[c] * strain;
        }
    }
}

}  // namespace

int main() {
    const auto ends = random_values<std::int32_t>(2 * spring_count, 1, 2000);
    for (long s = 0; s < spring_count; ++s) {
        ends.data()[2 * s] = static_cast<std::int32_t>(s / 6);
        ends.data()[2 * s + 1] = static_cast<std::int32_t>((s / 6 + ends.data()[2 * s + 1]) % nodes);
    }
    const reals position = random_values(3 * nodes), rest = random_values(spring_count), force = zeroed(3 * nodes);
    compare<pull>(
        {.tolerance = 1e-12, .results = {force}}, std::make_tuple(given(n, nodes), given(springs, spring_count)),
        [&](auto run) { run(position, ends, rest, force); },
        [&] { pull_loop(position.data(), ends.data(), rest.data(), force.data()); });
}
