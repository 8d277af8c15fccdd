#include <harness/agree.hpp>
#include <to_c/generator.hpp>
#include <to_c/mlp.hpp>

using namespace weft;
using namespace harness;

// The build has run the example, and compiled what it printed as C.
extern "C" void mlp(const float* x, const float* weights, const float* biases, const float* head, float* y);

TEST_CASE("the generated C computes what the program does") {
    std::mt19937 random(1);
    const auto numbers = [&](std::size_t count) {
        floats all(count);
        for (float& each : all) each = std::uniform_real_distribution<float>(-0.5, 0.5)(random);
        return all;
    };
    const floats x = numbers(48);
    const floats weights = numbers(432);
    const floats biases = numbers(36);
    const floats head = numbers(60);
    floats got = nans(20);
    floats wanted = nans(20);
    mlp(x.data(), weights.data(), biases.data(), head.data(), got.data());
    program<to_c::mlp>()(x, weights, biases, head, wanted);
    for (std::size_t i = 0; i < got.size(); ++i) CHECK(got[i] == doctest::Approx(wanted[i]).epsilon(1e-5));
}

TEST_CASE("the generator refuses what it cannot write") {
    static constexpr auto sine = [](in<float, 3> x, out<float, 3> y) { y = sin(x); };
    static constexpr auto dynamic = [](in<float, n> x, out<float, n> y) { y = x + 1; };
    CHECK_THROWS_AS(to_c::generate(graph_of<sine>, "f"), ir::unsupported_node);
    CHECK_THROWS_WITH(to_c::generate(graph_of<dynamic>, "f"), "to_c: n is not static");
    CHECK_THROWS_WITH(to_c::generate(graph_of<to_c::mlp>, "f() {} int g"),
                      "to_c: the function's name is no C identifier");
}
