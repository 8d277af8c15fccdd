// The stencil that docs/design.md follows from source to loops.

#include <doctest/doctest.h>

#include <string>
#include <vector>
#include <weft/inspect.hpp>
#include <weft/weft.hpp>

using namespace weft;

namespace {

constexpr auto rows = dim<"rows">;
constexpr auto columns = dim<"columns">;

constexpr auto sweep(auto u) {
    constexpr auto inner = range<1, -1>;
    return 0.25 * (u(range<0, -2>, inner) + u(range<2>, inner) + u(inner, range<0, -2>) + u(inner, range<2>));
}

constexpr void two_sweeps(in<double, rows + 4, columns + 4> u, out<double, rows, columns> v) { v = sweep(sweep(u)); }

}  // namespace

TEST_CASE("two sweeps of a stencil share a skewed tile loop, and a circular buffer lies between them") {
    static_assert(plan<two_sweeps>.kernels == 2 && plan<two_sweeps>.temporaries == 1);
    static_assert(plan<two_sweeps>.workspace_bytes(given(rows, 2000), given(columns, 2000)) < 120'000);
    const std::string listing = describe<two_sweeps>(given(rows, 2000), given(columns, 2000));
    for (const char* line : {" at a time, skewed", "2 rows behind its tile", "as a circular buffer"})
        CHECK(listing.find(line) != std::string::npos);
}

TEST_CASE("each sweep of a stencil adds a half to the square of the row") {
    constexpr std::int64_t side = 300;
    std::vector<double> u;
    for (std::int64_t row = 0; row < side + 4; ++row) u.insert(u.end(), side + 4, static_cast<double>(row * row));
    std::vector<double> expected;
    for (std::int64_t row = 2; row < side + 2; ++row)
        expected.insert(expected.end(), side, static_cast<double>(row * row + 1));
    std::vector<double> v(expected.size());
    program<two_sweeps>()(view(u.data(), {side + 4, side + 4}), view(v.data(), {side, side}));
    CHECK(v == expected);
}
