// Small products run without the driver.

#include <harness/agree.hpp>
#include <harness/plans.hpp>
#include <numeric>

using namespace weft;
using namespace harness;

namespace {

constexpr auto k = dim<"k">;

template <auto F>
constexpr bool can_inline_all = [] {
    const detail::schedule& plan = detail::kept_plan<F, detail::simd::backend::tables>;
    return std::ranges::all_of(plan.steps, [&](const detail::step& each) {
        return each.kind != detail::step_kind::product || detail::can_inline_product(plan, each);
    });
}();

/// Both layouts of B, with an epilogue, without one, and added to the result.
template <class T, auto M, auto K, auto N>
constexpr void three_products(in<T, M, K> a, in<T, K, N> b, in<T, N, K> transposed, out<T, M, N> plain,
                              out<T, M, N> scaled, acc<T, M, N> total) {
    plain = matmul(a, b);
    scaled = 2 * matmul(a, transpose(transposed));
    total += matmul(a, transpose(transpose(b) + transposed));
}

constexpr void strided(in<float, 5, 9, any_stride> a, in<float, 9, 11, any_stride> b, in<float, 9, any_stride> x,
                       out<float, 5, 11> c, out<float, 11> y) {
    c = matmul(a, b);
    y = matmul(x, b);
}

template <int Rows>
constexpr void layer(params p, in<float, Rows, 12> x, out<float, Rows, 85> y) {
    y = matmul(x, transpose(p.get<float, 85, 12>("w", init::uniform(-1, 1))));
}

constexpr void sliced_layer(params p, in<float, 8> x, out<float, 16> y) {
    y = matmul(p.get<float, 64, 8>("w")(range<n, n + 16>, whole), x);
}

constexpr void both_layouts(in<float, n, k> a, in<float, k, m> b, in<float, m, k> transposed, in<float, k> x,
                            out<float, n, m> c, out<float, n, m> d, out<float, m> y) {
    c = matmul(a, b);
    d = matmul(a, transpose(transposed));
    y = matmul(transposed, x);
}

floats waves(std::size_t count) {
    floats result(count);
    for (float phase = 0; float& each : result) each = std::sin(++phase);
    return result;
}

template <int Rows>
void check_layer_follows_weights() {
    static_assert(can_inline_all<layer<Rows>> && plan<layer<Rows>>.kept_bytes() > 0);
    const floats x = waves(std::size_t{Rows} * 12);
    floats got = nans(std::size_t{Rows} * 85);
    floats wanted = got;
    weights store;
    program<layer<Rows>> run;
    run.initialize(store);
    run(store, x, got);
    store.set("w", waves(std::size_t{85} * 12), {85, 12});
    run(store, x, got);
    program<layer<Rows>, reference>()(store, x, wanted);
    for (std::size_t i = 0; i < got.size(); ++i) CHECK(std::abs(got[i] - wanted[i]) < 1e-5);
}

constexpr void elements(in<double, n, 2, 8, 8> a, in<double, n, 2, 8, 9> b, out<double, n, 2, 8, 9> c,
                        acc<double, n, 2, 8, 8> total) {
    c = matmul(a, b);
    total += matmul(a, a);
}

constexpr void substitute(in<double, n, n> matrix, var<double, n> right) {
    constexpr auto row = dim<"row">;
    update(right, repeat<n, row>(right, [&](auto x) {
               x(row) = (x(row) - matmul(matrix(row, range<0, row>), x(range<0, row>))) / matrix(row, row);
               return x;
           }));
}

}  // namespace

TEST_CASE("a static product gets tiles of its exact shape") {
    static_assert(can_inline_all<three_products<float, 13, 5, 27>> && can_inline_all<three_products<float, 1, 37, 3>>);
    agree<three_products<float, 13, 5, 27>>({{}});
    agree<three_products<float, 1, 37, 3>>({{}});
    agree<three_products<double, 5, 70, 3>>({{}});
}

TEST_CASE("a static product takes operands of any strides") {
    static_assert(can_inline_all<strided>);
    agree<strided>({{}});
}

TEST_CASE("an inlined product packs its weights again when they change") {
    check_layer_follows_weights<1>();
    check_layer_follows_weights<7>();
}

TEST_CASE("a product follows a slice of its weights that starts at a dim") {
    floats w;
    for (int row = 0; row < 64; ++row) w.insert(w.end(), 8, static_cast<float>(row));
    weights store;
    store.set("w", w, {64, 8});
    const floats x(8, 1);
    floats y(16);
    program<sliced_layer> run;
    for (const int start : {0, 10, 20}) {
        run(given(n, start), store, x, y);
        CHECK(y[0] == static_cast<float>(8 * start));
    }
}

TEST_CASE("a product that is large, or too long to add in one chain, is not inlined") {
    static_assert(!can_inline_all<three_products<float, 65, 8, 65>> &&
                  !can_inline_all<three_products<float, 1, 1025, 2>>);
}

TEST_CASE("a batch of small products has the tiles of their shape inlined") {
    static_assert(steps_with<elements>(&detail::step::is_small_batch) == 2);
    agree<elements>({{{"n", 0}}, {{"n", 1}}, {{"n", 37}}});
}

TEST_CASE("run-time extents give the same bits inlined and through the driver, for every edge of a tile") {
    static_assert(can_inline_all<both_layouts>);
    program<both_layouts> inlined;
    program<both_layouts, without<gain::inlining>> driven;
    for (const std::size_t terms : {1U, 9U, 70U}) {
        for (std::size_t rows = 1; rows <= 9; ++rows) {
            for (std::size_t columns = 1; columns <= 70; columns += columns < 20 ? 1 : 5) {
                const floats a = waves(rows * terms);
                const floats b = waves(terms * columns);
                const auto results = [&](auto& run) {
                    std::array all{nans(rows * columns), nans(rows * columns), nans(columns)};
                    run(given(k, terms), a, b, b, std::span(a).first(terms), all[0], all[1], all[2]);
                    return all;
                };
                const auto got = results(inlined);
                INFO(rows, " x ", terms, " x ", columns);
                CHECK((got == results(driven)));
                double last = 0;
                for (std::size_t p = 0; p < terms; ++p) last += a[(rows - 1) * terms + p] * b[(p + 1) * columns - 1];
                CHECK(std::abs(got[0].back() - last) < 1e-4);
            }
        }
    }
}

TEST_CASE("a loop's dot products of any length have the bits that the driver gives") {
    constexpr std::int64_t side = 300;
    std::vector<double> matrix(side * side), inlined(side, 1), driven(side, 1);
    for (std::size_t i = 0; i < matrix.size(); ++i)
        matrix[i] = i % (side + 1) == 0 ? side : std::sin(static_cast<double>(i));
    program<substitute>()(given(n, side), matrix, inlined);
    program<substitute, without<gain::inlining>>()(given(n, side), matrix, driven);
    CHECK(inlined == driven);
    CHECK(std::inner_product(inlined.begin(), inlined.end(), matrix.end() - side, 0.0) == doctest::Approx(1));
}
