// Chemical kinetics, with the species of a cell side by side.

#include "chemistry.hpp"

using namespace weft;
using namespace chemistry;

namespace {

constexpr void kinetics(in<double, n, species> amount, out<double, n, species> change) {
    change = zeros_like(amount);
    for (int index = 0; index < reactions; ++index)
        react(reaction_at(index), [&](int s) { return amount(whole, s); }, [&](int s) { return change(whole, s); });
}

}  // namespace

int main() { compare_kinetics<kinetics, species, 1>(); }
