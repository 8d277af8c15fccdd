#include <fstream>
#include <iostream>
#include <string>
#include <weft/inspect.hpp>

// Prints the plan of an attention block. Given a name, it also saves NAME.dot and NAME.svg.

using namespace weft;

constexpr auto s = dim<"s">;

constexpr void attention(in<float, s, 64> x, in<float, 3, 64, 64> w, acc<float, s, 64> y) {
    const auto query = matmul(x, w(0)) / 8;
    const auto key = matmul(x, w(1));
    const auto weights = softmax<1>(matmul(query, transpose(key)));
    y += matmul(weights, matmul(x, w(2)));
}

int main(int count, char** arguments) {
    std::cout << describe<attention>(given(s, 128));
    if (count < 2) return 0;
    std::ofstream dot(std::string(arguments[1]) + ".dot");
    std::ofstream svg(std::string(arguments[1]) + ".svg");
    dot << describe_dot<attention>() << std::flush;
    svg << describe_svg<attention>(given(s, 128)) << std::flush;
    if (dot && svg) return 0;
    std::cerr << "inspect: cannot write " << arguments[1] << ".dot and .svg\n";
    return 1;
}
