#pragma once

#include <map>
#include <weft/weft.hpp>

#include "../race.hpp"

// Races a short formula against the plain loop for it, on data in the cache.

namespace loops {

inline constexpr auto n = weft::dim<"n">;
inline constexpr auto m = weft::dim<"m">;
inline constexpr long items = 1 << 15;
inline constexpr long side = 256;
inline constexpr long grid = side * side;

template <class T>
using input = const T* __restrict;
template <class T>
using output = T* __restrict;

/// `F` and `loop` fill `results` elements from an array of `inputs`, whose values lie from `low` to `high`.
template <auto F, class In, class Out = In>
void compare(auto loop, long inputs, long results, double low, double high, auto... givens) {
    const auto x = bench::random_array<In>(static_cast<std::size_t>(inputs), low, high);
    const auto y = bench::random_array<Out>(static_cast<std::size_t>(results), 0, 1);
    std::vector<Out> expected(y.size());
    loop(x.data(), expected.data());
    bench::race race([&](const auto& work) {
        std::ranges::fill(y, Out{99});
        work();
        return bench::error_of(y, [&](std::size_t i) { return static_cast<double>(expected[i]); });
    });
    weft::program<F> run;
    race.enter("weft", [&] { run(givens..., x, y); });
    race.enter("loop", [&] { loop(x.data(), y.data()); });
    race.run();
}

/// Runs the row that the program's argument names.
inline int run_row(int count, char** arguments, const std::map<std::string_view, void (*)()>& rows) {
    if (count == 2 && rows.contains(arguments[1])) {
        rows.at(arguments[1])();
        return 0;
    }
    std::fputs("The argument is one of:", stderr);
    for (const auto& row : rows) std::fprintf(stderr, " %s", std::string(row.first).c_str());
    std::fputs("\n", stderr);
    return 2;
}

}  // namespace loops
