#include <iostream>

#include "generator.hpp"
#include "mlp.hpp"

// Prints a model as standalone C.

int main() {
    std::cout << to_c::generate(weft::graph_of<to_c::mlp>, "mlp") << std::flush;
    return std::cout ? 0 : 1;
}
