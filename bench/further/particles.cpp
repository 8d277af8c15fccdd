// A step of particles in cells: each feels the field, moves round a ring, and deposits its charge.

#include "../kernels/kernel.hpp"

using namespace weft;
using namespace kernels;

namespace {

constexpr auto n = dim<"n">;
constexpr long count = 2'000'000;
constexpr int cells = 4096;

constexpr void push(in<double, cells + 1> field, var<double, n> x, var<double, n> v, out<double, cells + 1> charge) {
    const auto cell = cast<std::int32_t>(x);
    const auto share = x - cast<double>(cell);
    const auto speed = update(v, v + 0.1 * ((1 - share) * take<0>(field, cell) + share * take<0>(field, cell + 1)));
    const auto moved = x + speed;
    const auto place = update(x, moved - cells * floor(moved / cells));
    const auto next = cast<std::int32_t>(place);
    const auto right = place - cast<double>(next);
    charge = scatter_add<0>(scatter_add<0>(zeros_like(field), next, 1 - right), next + 1, right);
}

[[gnu::noinline]] void push_loop(input field, output x, output v, output charge) {
    std::fill_n(charge, cells + 1, 0);
    for (long i = 0; i < count; ++i) {
        const int cell = static_cast<int>(x[i]);
        const double share = x[i] - cell;
        v[i] += 0.1 * ((1 - share) * field[cell] + share * field[cell + 1]);
        const double moved = x[i] + v[i];
        x[i] = moved - cells * std::floor(moved / cells);
        const int next = static_cast<int>(x[i]);
        charge[next] += 1 - (x[i] - next);
        charge[next + 1] += x[i] - next;
    }
}

}  // namespace

int main() {
    const reals field = random_values(cells + 1, -1, 1), x = random_values(count, 0, cells),
                v = random_values(count, -1, 1);
    const reals charge = zeroed(cells + 1);
    compare<push>(
        {.tolerance = 1e-10, .state = {x, v}, .results = {charge}}, std::make_tuple(given(n, count)),
        [&](auto run) { run(field, x, v, charge); },
        [&] { push_loop(field.data(), x.data(), v.data(), charge.data()); });
}
