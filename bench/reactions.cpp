#include <cmath>
#include <weft/weft.hpp>

#include "mechanism.hpp"

// A subject of the compile-time rows: the rates of change under REACTIONS reactions. Each writes to four rows of one
// tensor, and no two nodes are alike.

#if !defined(REACTIONS)
#define REACTIONS 20
#endif

using namespace weft;

constexpr auto cells = dim<"cells">;

constexpr void kinetics(in<double, species, cells> amount, out<double, species, cells> change) {
    change = zeros_like(amount);
    for (int index = 0; index < REACTIONS; ++index) {
        const reaction each = reaction_at(index);
        const auto rate = each.constant * amount(each.reactants[0]) * amount(each.reactants[1]);
        for (const int used : each.reactants) change(used) -= rate;
        for (const int made : each.products) change(made) += rate;
    }
}

/// Fails unless one cell agrees with a plain loop.
int main() {
    double amount[species];
    double change[species] = {};
    for (int s = 0; s < species; ++s) amount[s] = 1 + s / 100.0;
    if (!program<kinetics>().try_run(amount, change).ok()) return 1;
    for (int index = 0; index < REACTIONS; ++index) {
        const reaction each = reaction_at(index);
        const double rate = each.constant * amount[each.reactants[0]] * amount[each.reactants[1]];
        for (const int used : each.reactants) change[used] += rate;
        for (const int made : each.products) change[made] -= rate;
    }
    for (const double error : change)
        if (!(std::abs(error) < 1e-9)) return 1;
}
