#include "row.hpp"

using namespace weft;

constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;
constexpr auto k = dim<"k">;
constexpr auto e = dim<"e">;

constexpr void take_rows(in<float, k, m> table, in<std::int64_t, n> rows, out<float, n, m> y) {
    y = take<0>(table, rows);
}

constexpr void scatter_rows(in<float, n, m> x, in<std::int64_t, n> rows, var<float, k, m> table) {
    update(table, scatter_add<0>(table, rows, x));
}

template <class T>
constexpr void histogram(in<T, n> mass, in<std::int64_t, n> bins, var<T, k> total) {
    update(total, scatter_add<0>(total, bins, mass));
}

constexpr void replace_rows(in<float, n, m> x, in<std::int64_t, n> rows, var<float, k, m> table) {
    update(table, scatter<0>(table, rows, x));
}

constexpr void greatest_rows(in<float, n, m> x, in<std::int64_t, n> rows, var<float, k, m> table) {
    update(table, scatter_max<0>(table, rows, x));
}

constexpr void greatest_in_bins(in<float, n> x, in<std::int64_t, n> bins, var<float, k> table) {
    update(table, scatter_max<0>(table, bins, x));
}

template <auto... Width>
constexpr void sparse_product(in<std::int32_t, n + 1> starts, in<std::int32_t, e> columns, in<float, e> values,
                              in<float, k, Width...> x, out<float, n, Width...> y) {
    y = sparse::matmul(starts, columns, values, x);
}

ROW(take_rows, call, take_rows)
ROW(scatter_rows, call, scatter_rows)
ROW(histogram, call, histogram<float>)
ROW(integer_histogram, call, histogram<std::int64_t>)
ROW(replace_rows, call, replace_rows)
ROW(greatest_rows, call, greatest_rows)
ROW(greatest_in_bins, call, greatest_in_bins)
ROW(sparse_vector, call, sparse_product<>)
ROW(sparse_matrix, call, sparse_product<m>)
