// The products of a language model's decoding, on weights of 16 bits and on the same numbers in `float`.

#include <weft/weft.hpp>

#include "race.hpp"

using namespace weft;

namespace {

constexpr int depth = 4096;
constexpr int columns = 11008;

template <class Stored, int Rows, bool IsTransposed>
constexpr void layer(params p, in<float, Rows, depth> x, out<float, Rows, columns> y) {
    if constexpr (IsTransposed) y = matmul(x, transpose(cast<float>(p.get<Stored, columns, depth>("w"))));
    else y = matmul(x, cast<float>(p.get<Stored, depth, columns>("w")));
}

template <class Half, int Rows, bool IsTransposed>
int compare() {
    const auto x = bench::random_array<float>(std::size_t{Rows} * depth, -1, 1);
    const auto y = bench::random_array<float>(std::size_t{Rows} * columns, 0, 1);
    const auto drawn = bench::random_array<float>(std::size_t{depth} * columns, -1, 1);
    const std::vector<Half> rounded(drawn.begin(), drawn.end());
    weights narrow_store;
    weights wide_store;
    constexpr int first = IsTransposed ? columns : depth;
    constexpr int second = IsTransposed ? depth : columns;
    narrow_store.set("w", rounded, {first, second});
    wide_store.set("w", std::vector<float>(rounded.begin(), rounded.end()), {first, second});
    program<layer<Half, Rows, IsTransposed>> narrow;
    program<layer<float, Rows, IsTransposed>> wide;
    std::vector<float> expected(y.size());
    wide(wide_store, x, expected);
    bench::race race([&](const auto& work) {
        std::ranges::fill(y, 0.F);
        work();
        return bench::error_of(y, [&](std::size_t i) { return double{expected[i]}; });
    });
    race.enter("weft", [&] { narrow(narrow_store, x, y); });
    race.enter("float", [&] { wide(wide_store, x, y); });
    race.run();
    return 0;
}

}  // namespace

int main(int count, char** arguments) {
    const std::string_view row = count == 2 ? arguments[1] : "";
    if (row == "row") return compare<float16, 1, false>();
    if (row == "transposed") return compare<bfloat16, 1, true>();
    if (row == "batch") return compare<bfloat16, 8, true>();
    std::fputs("The argument is one of: row transposed batch\n", stderr);
    return 2;
}
