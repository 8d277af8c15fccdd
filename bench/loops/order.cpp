// Sorting and searching against the standard library, and `einsum` against the same `matmul`.

// clang reports what the `std::stable_sort` of libstdc++ 12 calls.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#include <numeric>

#include "compare.hpp"

using namespace weft;
using namespace loops;

namespace {

using position = std::int64_t;

/// So many that the processor cannot learn the branches of a sort.
constexpr long elements = 1 << 18;

template <auto Length>
constexpr void sorts(in<float, n, Length> x, out<float, n, Length> y) {
    y = sorted(x);
}

template <long Length>
void sort_loop(input<float> x, output<float> y) {
    std::copy_n(x, elements, y);
    for (long first = 0; first < elements; first += Length) std::sort(y + first, y + first + Length);
}

template <auto Length>
constexpr void ranks(in<float, n, Length> x, out<position, n, Length> y) {
    y = argsort(x);
}

template <long Length>
void rank_loop(input<float> x, output<position> y) {
    for (long first = 0; first < elements; first += Length) {
        std::iota(y + first, y + first + Length, 0);
        std::stable_sort(y + first, y + first + Length, [&](long i, long j) { return x[first + i] < x[first + j]; });
    }
}

constexpr long choices = 1 << 14;
constexpr long chosen = 10;

constexpr void greatest(in<float, n, m> x, out<position, n, chosen> y) { y = top_k<chosen>(x).second; }

void greatest_loop(input<float> x, output<position> y) {
    static std::vector<position> order(choices);
    for (long first = 0; first < elements; first += choices, y += chosen) {
        std::iota(order.begin(), order.end(), 0);
        std::partial_sort(order.begin(), order.begin() + chosen, order.end(),
                          [&](long i, long j) { return x[first + i] > x[first + j]; });
        std::copy_n(order.begin(), chosen, y);
    }
}

constexpr long entries = 1000;

/// Both contestants also make their table, which takes little time beside the searches.
constexpr void searches(in<float, n> x, out<position, n> y) { y = searchsorted(sorted(x(range<0, entries>)), x); }

void search_loop(input<float> x, output<position> y) {
    float table[entries];
    std::partial_sort_copy(x, x + entries, table, table + entries);
    for (long i = 0; i < elements; ++i) y[i] = std::lower_bound(table, table + entries, x[i]) - table;
}

constexpr long width = 64;

constexpr void by_letters(in<float, 2, n, m, m> x, out<float, n, m, m> y) { y = einsum<"bij,bkj->bik">(x(0), x(1)); }
constexpr void by_hand(in<float, 2, n, m, m> x, out<float, n, m, m> y) { y = matmul(x(0), matrix_transpose(x(1))); }

void matmul_loop(input<float> x, output<float> y) {
    static program<by_hand> run;
    run(given(m, width), std::span(x, 2 * grid), std::span(y, grid));
}

template <auto Length, long Value>
void compare_sorts(auto... givens) {
    compare<sorts<Length>, float>(sort_loop<Value>, elements, elements, -1, 1, givens...);
}

template <auto Length, long Value>
void compare_ranks(auto... givens) {
    compare<ranks<Length>, float, position>(rank_loop<Value>, elements, elements, -1, 1, givens...);
}

}  // namespace

int main(int count, char** arguments) {
    return run_row(
        count, arguments,
        {{"sort-8", [] { compare_sorts<8, 8>(); }},
         {"sort-64", [] { compare_sorts<m, 64>(given(m, 64)); }},
         {"sort-long", [] { compare_sorts<m, elements>(given(m, elements)); }},
         {"argsort-8", [] { compare_ranks<8, 8>(); }},
         {"argsort-long", [] { compare_ranks<m, elements>(given(m, elements)); }},
         {"top",
          [] {
              compare<greatest, float, position>(greatest_loop, elements, elements / choices * chosen, -1, 1,
                                                 given(m, choices));
          }},
         {"search", [] { compare<searches, float, position>(search_loop, elements, elements, -1, 1); }},
         {"einsum", [] { compare<by_letters, float>(matmul_loop, 2 * grid, grid, -1, 1, given(m, width)); }}});
}
