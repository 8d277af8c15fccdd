#pragma once

// The rates of change under 300 reactions in 100,000 cells, in either layout.

#include "../kernels/kernel.hpp"
#include "../mechanism.hpp"

namespace chemistry {

inline constexpr auto n = weft::dim<"n">;
inline constexpr long cells = 100'000;
inline constexpr int reactions = 300;

/// `amount(s)` reads a species, and `change(s)` is its rate.
constexpr void react(const reaction& each, auto amount, auto change) {
    const auto rate = each.constant * amount(each.reactants[0]) * amount(each.reactants[1]);
    for (const int used : each.reactants) change(used) -= rate;
    for (const int made : each.products) change(made) += rate;
}

/// The reactions are written out, as a generator of mechanisms would do it.
template <long NextCell, long NextSpecies>
[[gnu::noinline, gnu::flatten]] void kinetics_loop(kernels::input amount, kernels::output change) {
    WEFT_INDEPENDENT_ITERATIONS
    for (long at = 0; at < cells * NextCell; at += NextCell) {
        double rates[species] = {};
        [&]<int... Is>(std::integer_sequence<int, Is...>) {
            (react(
                 reaction_at(Is), [&](int s) { return amount[at + s * NextSpecies]; },
                 [&](int s) -> double& { return rates[s]; }),
             ...);
        }(std::make_integer_sequence<int, reactions>{});
#pragma GCC unroll 50
        for (int s = 0; s < species; ++s) change[at + s * NextSpecies] = rates[s];
    }
}

template <auto Graph, long NextCell, long NextSpecies>
void compare_kinetics() {
    const kernels::reals amount = kernels::random_values(species * cells);
    const kernels::reals change = kernels::zeroed(species * cells);
    kernels::compare<Graph>(
        {.tolerance = 1e-12, .results = {change}}, std::tuple{weft::given(n, cells)},
        [&](auto run) { run(amount, change); },
        [&] { kinetics_loop<NextCell, NextSpecies>(amount.data(), change.data()); });
}

}  // namespace chemistry
