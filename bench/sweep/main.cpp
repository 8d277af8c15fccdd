// Races weft against Eigen on awkward sizes. A line has a point's name and the two times. An argument picks the points
// whose names contain it.

#include "../race.hpp"
#include "task.hpp"

namespace {

using bench::problem;
using bench::task;

constexpr const char* names[] = {
    "axpy",    "bell",          "dot",           "row-sums", "column-sums",     "add-row",          "add-transposed",
    "softmax", "matrix-vector", "vector-matrix", "product",  "left-transposed", "right-transposed", "column-major"};

struct extents {
    std::int64_t rows, depth, columns;
};

std::vector<extents> sizes_of(problem what) {
    if (what <= problem::dot) return {{1, 1, 3}, {1, 1, 17}, {1, 1, 1000}, {1, 1, 4097}};
    if (what < problem::product)
        return {{3, 1, 3}, {17, 1, 17}, {1000, 1, 1000}, {4097, 1, 3}, {3, 1, 4097}, {4097, 1, 17}};
    return {{3, 3, 3},     {17, 17, 17},  {100, 100, 100}, {1000, 1000, 1000},
            {4097, 17, 3}, {3, 4097, 17}, {17, 3, 4097},   {17, 1000, 1000}};
}

/// The numbers of elements in `a`, `b` and `c`.
std::array<std::int64_t, 3> counts_of(problem what, const extents& size) {
    const auto [n, k, m] = size;
    switch (what) {
    case problem::dot: return {m, m, 1};
    case problem::row_sums:
    case problem::matrix_vector: return {n * m, m, n};
    case problem::column_sums:
    case problem::vector_matrix: return {n * m, n, m};
    case problem::add_row: return {n * m, m, n * m};
    default: return what >= problem::product ? std::array{n * k, k * m, n * m} : std::array{n * m, n * m, n * m};
    }
}

/// Element `at` of the result, in double precision.
template <class T>
double exact(const task<T>& t, std::int64_t at) {
    const std::int64_t n = t.rows, k = t.depth, m = t.columns, i = at / m, j = at % m;
    const auto a = [&](std::int64_t index) { return double{t.a.data()[index]}; };
    const auto b = [&](std::int64_t index) { return double{t.b.data()[index]}; };
    const auto sum = [](std::int64_t count, const auto& term) {
        double total = 0;
        for (std::int64_t s = 0; s < count; ++s) total += term(s);
        return total;
    };
    switch (t.what) {
    case problem::axpy: return 2 * a(at) + b(at);
    case problem::bell: return std::exp(-a(at) * a(at)) * b(at);
    case problem::row_sums: return sum(m, [&](auto s) { return a(at * m + s); });
    case problem::column_sums: return sum(n, [&](auto s) { return a(s * m + at); });
    case problem::add_row: return a(at) + b(j);
    case problem::add_transposed: return a(at) + b(j * n + i);
    case problem::softmax: return std::exp(a(at)) / sum(m, [&](auto s) { return std::exp(a(i * m + s)); });
    case problem::dot:
    case problem::matrix_vector: return sum(m, [&](auto s) { return a(at * m + s) * b(s); });
    case problem::vector_matrix: return sum(n, [&](auto s) { return a(s * m + at) * b(s); });
    case problem::product: return sum(k, [&](auto s) { return a(i * k + s) * b(s * m + j); });
    case problem::left_transposed: return sum(k, [&](auto s) { return a(s * n + i) * b(s * m + j); });
    case problem::right_transposed: return sum(k, [&](auto s) { return a(i * k + s) * b(j * k + s); });
    default: return sum(k, [&](auto s) { return a(s * n + at % n) * b(at / n * k + s); });
    }
}

struct point {
    std::string name;
    bench::contestant both[2];
};

/// Checks about a thousand elements of each library's result.
template <class T>
point checked(const std::string& name, const task<T>& t) {
    point made{name, {{"weft", bench::in_weft(t)}, {"eigen", bench::in_eigen(t)}}};
    for (const bench::contestant& each : made.both) {
        std::ranges::fill(t.c, NAN);
        each.work();
        for (std::int64_t at = std::ssize(t.c) - 1; at >= 0; at -= std::ssize(t.c) / 997 + 1) {
            if (std::abs(t.c.data()[at] / exact(t, at) - 1) < (sizeof(T) == 4 ? 1e-5 : 1e-13)) continue;
            std::fprintf(stderr, "%s is wrong on %s\n", each.name.c_str(), name.c_str());
            std::exit(1);
        }
    }
    return made;
}

template <class T>
void add_points(std::vector<point>& points, const std::string& type, const std::string& wanted) {
    const std::span<T> memory[] = {bench::random_array<T>(1 << 20, 0.5), bench::random_array<T>(1 << 20, 0.5),
                                   bench::random_array<T>(1 << 20)};
    for (std::size_t index = 0; index < std::size(names); ++index) {
        const auto what = static_cast<problem>(index);
        for (const extents& size : sizes_of(what)) {
            for (const std::size_t offset : {0U, 1U}) {
                const auto part = [&](std::size_t which) {
                    return memory[which].subspan(offset, static_cast<std::size_t>(counts_of(what, size)[which]));
                };
                const std::string name = names[index] + ("/" + type) + "/" +
                                         (what > problem::dot ? std::to_string(size.rows) + "x" : "") +
                                         (what >= problem::product ? std::to_string(size.depth) + "x" : "") +
                                         std::to_string(size.columns) + (offset > 0 ? "/misaligned" : "/aligned");
                if (name.find(wanted) != std::string::npos)
                    points.push_back(
                        checked<T>(name, {what, size.rows, size.depth, size.columns, part(0), part(1), part(2)}));
            }
        }
    }
}

}  // namespace

int main(int count, char** arguments) {
    const std::string wanted = count > 1 ? arguments[1] : "";
    std::vector<point> points;
    add_points<float>(points, "float", wanted);
    add_points<double>(points, "double", wanted);
    // A point's rounds lie seconds apart, so that a noisy spell spoils only one of them. The sides take turns at going
    // first, since that one finds the cache cold.
    for (int round = 0; round < 6; ++round)
        for (point& each : points)
            for (const int side : {round % 2, 1 - round % 2}) each.both[side].run_for(0.003);
    for (const point& each : points)
        std::printf("%s %.4g %.4g\n", each.name.c_str(), each.both[0].best, each.both[1].best);
}
