// Chemical kinetics, with a row for each species.

#include "chemistry.hpp"

using namespace weft;
using namespace chemistry;

namespace {

constexpr void kinetics(in<double, species, n> amount, out<double, species, n> change) {
    change = zeros_like(amount);
    for (int index = 0; index < reactions; ++index)
        react(reaction_at(index), [&](int s) { return amount(s); }, [&](int s) { return change(s); });
}

}  // namespace

int main() { compare_kinetics<kinetics, 1, cells>(); }
