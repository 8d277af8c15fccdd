#include <cmath>
#include <weft/weft.hpp>

// A subject of the compile-time rows: the rates of change of 50 species under REACTIONS reactions A + B -> C + D. Each
// has a constant of its own and writes to four rows of one tensor, so no two nodes are alike.

#if !defined(REACTIONS)
#define REACTIONS 20
#endif

using namespace weft;

constexpr auto cells = dim<"cells">;
constexpr int species = 50;

struct reaction {
    int reactants[2];
    int products[2];
    double constant;
};

/// A made-up mechanism, which spreads the reactions evenly over the species.
constexpr reaction reaction_at(int index) {
    const int round = index / species;
    const auto pick = [&](int factor, int shift) { return (factor * index + shift * (round + 3)) % species; };
    return {
        .reactants = {pick(3, 1), pick(11, 2)}, .products = {pick(17, 3), pick(29, 4)}, .constant = 0.5 + index / 64.0};
}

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
