#include <expr/array_cases.hpp>
#include <harness/agree.hpp>
#include <harness/pool.hpp>
#include <numeric>

using namespace weft;
using namespace harness;

namespace {

using i64 = std::int64_t;
constexpr auto k = dim<"k">;

constexpr void against_numpy(params root) {
    numbered_results all(root);
    const auto row = all.input<double, 2, 24>("row");
    const auto ties = all.input<double, 20, 3>("ties");
    const auto xs = all.input<double, 18>("xs");
    const auto ys = all.input<double, 18>("ys");
    const auto steps = all.input<double, 7>("steps");
    const auto heights = all.input<double, 7>("heights");
    const auto part = row(whole, range<0, 6>);
    all.add(std::tuple{sorted(row), argsort(row), top_k<4>(row), sorted(part), argsort(part), top_k<4>(part)});
    all.add(std::tuple{argsort<0>(ties), top_k<20, 0>(ties), sorted<0>(all.input<std::int32_t, 3, 4>("ints")),
                       argsort<-2>(ties > 0)});
    const auto table = sorted(row(0));
    const auto few = table(range<0, to_end, 4>);
    all.add(std::tuple{searchsorted(table, row), searchsorted<"right">(table, row), searchsorted<"left">(few, row),
                       searchsorted<"right">(few, row), searchsorted(table, 0.5)});
    all.add(std::tuple{interp(row, xs, ys), interp(row, steps, heights),
                       interp(all.input<double, 3>("v"), steps(range<0, 1>), heights(range<0, 1>))});
    all.add(
        std::tuple{isin(row, ties), isin(row, row(0, range<0, 5>)), isin(all.input<std::int32_t, 3, 4>("bins"), 2)});
    all.add_derivatives(cumsum<0>(sorted<0>(ties)), ties);
    all.add_derivatives(cumsum<1>(sorted<1>(ties)), ties);
    all.add_derivatives(cumsum<0>(top_k<3, 0>(ties).first), ties);
    const auto points = watch(ties * 2);
    all.add_derivatives(interp(points, xs, ys), points, xs, ys);
}

template <class T>
constexpr void orders(in<T, n, m> x, out<T, n, m> values, out<i64, n, m> positions, out<i64, n, k> best,
                      out<i64, n, m> left, out<i64, n, m> right) {
    values = sorted(x);
    positions = argsort(x);
    best = top_k<k>(x).second;
    const auto table = sorted(x(0));
    left = searchsorted(table, x);
    right = searchsorted<"right">(table, x);
}

/// Random bits, or a few values with many ties. Either has NaNs of several kinds.
template <class T>
T random_element(std::mt19937_64& random, bool has_ties) {
    if constexpr (std::is_floating_point_v<T>) {
        const T special[] = {0, -T{0}, 1, -1, INFINITY, -INFINITY, NAN, -NAN, std::numeric_limits<T>::denorm_min()};
        if (has_ties) return special[random() % std::size(special)];
    }
    return detail::from_bits<T>(static_cast<i64>(has_ties ? random() % 3 : random()));
}

template <class T>
void check_against_the_standard_library() {
    const auto precedes = [](T a, T b) { return a < b || (!std::isnan(a) && std::isnan(b)); };
    std::mt19937_64 random(1);
    program<orders<T>> run;
    counting_pool threads{3};
    constexpr std::size_t rows = 5;
    for (const std::size_t length : {0U, 1U, 2U, 3U, 7U, 31U, 100U, 511U, 4099U}) {
        for (const std::size_t count : {std::min<std::size_t>(length, 3), length / 3, length}) {
            CAPTURE(length);
            CAPTURE(count);
            std::vector<T> x(rows * length);
            for (std::size_t i = 0; i < x.size(); ++i) x[i] = random_element<T>(random, i / length % 2 == 1);
            std::sort(x.end() - static_cast<i64>(length), x.end(), precedes);  // each is a new candidate of top_k
            std::vector<T> values(x.size());
            longs positions(x.size()), best(rows * count), left(x.size()), right(x.size());
            run(threads, given(n, rows), x, values, positions, best, left, right);
            bool is_right = true;
            for (std::size_t first = 0; first < x.size(); first += length) {
                std::vector<std::size_t> up(length);
                std::iota(up.begin(), up.end(), first);
                std::vector<std::size_t> down = up;
                std::ranges::sort(up,
                                  [&](auto i, auto j) { return i < j ? !precedes(x[j], x[i]) : precedes(x[i], x[j]); });
                std::ranges::sort(down,
                                  [&](auto i, auto j) { return i < j ? !precedes(x[i], x[j]) : precedes(x[j], x[i]); });
                for (std::size_t i = 0; i < length; ++i) {
                    const auto [low, high] =
                        std::equal_range(values.data(), values.data() + length, x[first + i], precedes);
                    is_right = is_right && detail::to_bits(values[first + i]) == detail::to_bits(x[up[i]]) &&
                               std::cmp_equal(positions[first + i], up[i] - first) &&
                               (i >= count || std::cmp_equal(best[first / length * count + i], down[i] - first)) &&
                               left[first + i] == low - values.data() && right[first + i] == high - values.data();
                }
            }
            CHECK(is_right);
        }
    }
    CHECK(threads.launches > 0);
}

constexpr void along_other_axes(in<float, n, m, 3> x, in<bool, n, m> flags, out<float, n, m, 3> y,
                                out<i64, n, m> positions, out<float, n, 2> mapped) {
    y = sorted<0>(x) + interp(x, sorted(x(0, whole, 0)), x(0, whole, 1));
    positions = argsort<0>(flags) + argsort(x)(whole, whole, 1);
    mapped = vmap([](auto item) { return top_k<2>(item).first + jvp(sorted(item), item, item * item)(0); })(
        x(whole, whole, 2));
}

constexpr void medians(in<float, n, 5> x, in<float, 4> edges, out<float, n> y, out<i64, n, 2> best) {
    y = sorted(2 * x)(whole, 2) + cast<float>(searchsorted(edges, x(whole, 0)));
    best = top_k<2>(x).second;
}
static_assert(plan<medians>.kernels == 1 && plan<medians>.temporaries == 0);

constexpr void rows_apart(in<double, n, 20> x, out<double, n, 2, 20> slopes) {
    slopes = jacobian(sorted(x)(whole, range<0, 2>), x);
}

constexpr void looks_up(in<float, m> xs, out<float> y) { y = interp(1, xs, xs); }

}  // namespace

TEST_CASE("sorts and searches give what NumPy does, and their derivatives what PyTorch does") {
    matches_numpy<against_numpy, reference>("order", 8);
}

TEST_CASE("sorts and searches of any length agree with the standard library, bit for bit and on threads") {
    check_against_the_standard_library<float>();
    check_against_the_standard_library<double>();
    check_against_the_standard_library<std::int16_t>();
}

TEST_CASE("sorts and searches take any axis and any strides") { agree<along_other_axes>(); }

TEST_CASE("the Jacobian of a sort picks the elements of each row") {
    std::vector<double> x(20), slopes(40), wanted(40);
    x[7] = -1;
    wanted[7] = wanted[20] = 1;
    program<rows_apart, reference>()(x, slopes);
    CHECK(slopes == wanted);
}

TEST_CASE("a call refuses a k beyond the axis, and interp without points") {
    floats x(2), values(2);
    longs positions(2), best(3), left(2), right(2);
    CHECK(!program<orders<float>>().try_run(given(n, 1), x, values, positions, best, left, right).ok());
    float y = 0;
    CHECK(!program<looks_up, reference>().try_run(floats{}, y).ok());
}
