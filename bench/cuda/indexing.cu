#include "row.hpp"

using namespace weft;

constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;
constexpr auto k = dim<"k">;

constexpr void take_rows(in<float, k, m> table, in<std::int64_t, n> rows, out<float, n, m> y) {
    y = take<0>(table, rows);
}

constexpr void scatter_rows(in<float, n, m> x, in<std::int64_t, n> rows, var<float, k, m> table) {
    update(table, scatter_add<0>(table, rows, x));
}

constexpr void histogram(in<float, n> mass, in<std::int64_t, n> bins, var<float, k> total) {
    update(total, scatter_add<0>(total, bins, mass));
}

ROW(take_rows, call, take_rows)
ROW(scatter_rows, call, scatter_rows)
ROW(histogram, call, histogram)
