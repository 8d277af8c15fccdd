#include <doctest/doctest.h>
#include <unistd.h>

#include <complex>
#include <cstdio>
#include <sstream>
#include <vector>
#include <weft/weft.hpp>

using namespace weft;

namespace {

constexpr auto n = dim<"n">;

template <auto F, class... Options>
std::string printed(auto&&... arguments) {
    std::ostringstream stream;
    program<F, Options...> run;
    debug::print_to(run, stream);
    program<F, Options...> moved = std::move(run);
    moved(arguments...);
    return stream.str();
}

constexpr void kinds(in<float, 2, 1, 2> x, in<std::complex<double>, 2> z, in<std::int8_t, n> k) {
    debug::print("100% \"x\"", debug::print("x", x)(whole, 0, 1));
    debug::print("z", z);
    debug::print("k", k);
    debug::print("any", any_of(k > 0));
}

constexpr void nested(in<double> x, out<double> slope) {
    const auto y = repeat<2>(x, [](auto outer) {
        debug::print("outer", outer);
        return repeat<2>(outer, [](auto u) { return 2 * debug::print("u", u); });
    });
    slope = grad(debug::print("y", y), x) + jvp(y, x, x);
    cond(x > 1, [&] { debug::print("large", x); }, [] {});
}

}  // namespace

TEST_CASE("print writes each kind of tensor as one line, and shortens a large one") {
    const float x[] = {0.1F, -2, 1e20F, 1 / 3.F};
    const std::complex<double> z[] = {{1, -2}, {0.5, 3}};
    const std::string start =
        "x = [[[0.1, -2]], [[1e+20, 0.33333334]]]\n100% \"x\" = [-2, 0.33333334]\nz = [1-2i, 0.5+3i]\n";
    std::vector<std::int8_t> k;
    CHECK(printed<kinds>(x, z, k) == start + "k = []\nany = false\n");
    k.resize(1001);
    k.front() = -1;
    k.back() = 65;
    CHECK(printed<kinds>(x, z, k) == start + "k = [-1, 0, 0, ..., 0, 0, 65]\nany = true\n");
}

TEST_CASE("print runs once in each iteration and in the arm that is taken, and a derivative does not repeat it") {
    const std::string expected = "outer = 1\nu = 1\nu = 2\nouter = 4\nu = 4\nu = 8\ny = 16\n";
    double slope = 0;
    CHECK(printed<nested>(1.0, slope) == expected);
    CHECK(slope == 32);
    CHECK(printed<nested>(2.0, slope).ends_with("y = 32\nlarge = 2\n"));
    CHECK(printed<nested, debug::check_finite>(1.0, slope) == expected);
}

TEST_CASE("print writes to the standard output unless the program has a stream") {
    std::FILE* const file = std::tmpfile();
    REQUIRE(file != nullptr);
    std::fflush(stdout);
    const int original = dup(STDOUT_FILENO);
    dup2(fileno(file), STDOUT_FILENO);
    double slope = 0;
    program<nested>()(1.0, slope);
    dup2(original, STDOUT_FILENO);
    close(original);
    char first[16] = {};
    CHECK(pread(fileno(file), first, 10, 0) == 10);
    CHECK(std::string(first) == "outer = 1\n");
    std::fclose(file);
}
