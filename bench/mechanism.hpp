#pragma once

// Reactions A + B -> C + D among 50 species. Each has a constant of its own.

inline constexpr int species = 50;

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
