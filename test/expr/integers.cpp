#include <harness/halves.hpp>

// The integer types at the ends of their ranges.

using namespace weft;
using namespace harness;

namespace {

using words = std::vector<std::uint64_t>;

template <class From, class... To>
constexpr void casts_to(in<From, n> x, out<To, n>... y) {
    ((y = cast<To>(x)), ...);
}

/// The powers of two up to 2^64 with both signs, their neighbours, and what is no number.
template <class T>
std::vector<T> edges() {
    std::vector<T> all;
    for (int power = 0; power <= 64; ++power) {
        for (const int near : {-1, 0, 1}) {
            if constexpr (std::is_integral_v<T>) {
                const std::uint64_t value =
                    (power < 64 ? std::uint64_t{1} << power : 0) + static_cast<std::uint64_t>(near);
                all.insert(all.end(), {static_cast<T>(value), static_cast<T>(-value)});
            } else {
                const double value = std::ldexp(1 + near * double{std::numeric_limits<T>::epsilon()} / 2, power);
                all.insert(all.end(), {static_cast<T>(value), static_cast<T>(-value)});
            }
        }
    }
    if constexpr (!std::is_integral_v<T>) all.insert(all.end(), {T(NAN), T(INFINITY), T(-INFINITY)});
    return all;
}

/// A `long double` holds every element exactly.
template <class To, class From>
To wanted_cast(From value) {
    if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
        const auto exact = static_cast<long double>(static_cast<double>(value));
        if (std::isnan(exact)) return 0;
        return static_cast<To>(
            std::clamp<long double>(exact, std::numeric_limits<To>::min(), std::numeric_limits<To>::max()));
    } else {
        return static_cast<To>(value);
    }
}

/// In a kernel, and in the function that folds constants and serves the reference.
template <class From, class... To>
void check_casts() {
    const std::vector<From> x = edges<From>();
    std::tuple results{std::vector<To>(x.size())...};
    std::apply([&](auto&... y) { program<casts_to<From, To...>>()(x, y...); }, results);
    const auto check = [&]<class T>(const std::vector<T>& y) {
        using namespace detail;
        int wrong = 0;
        for (std::size_t i = 0; i < x.size(); ++i) {
            const bits wanted = to_bits(wanted_cast<T>(x[i]));
            wrong += to_bits(y[i]) != wanted || converted(type_of<From>, type_of<T>, to_bits(x[i])) != wanted ? 1 : 0;
        }
        INFO(std::string(name_of(type_of<From>)), " to ", std::string(name_of(type_of<T>)));
        CHECK(wrong == 0);
    };
    std::apply([&](const auto&... y) { (check(y), ...); }, results);
}

/// The finaliser of splitmix64, without its shifts. With a constant `seed`, all of it is folded.
constexpr void mixes(auto seed, auto& y) {
    const auto z = (seed + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9;
    y(0) = z;
    y(1) = floor_divide(abs(seed - 1), 10) + remainder(seed - 1, 0xfffffffffffffff0);
    y(2) = maximum(seed - 2, 5) + cast<std::uint64_t>(seed + 1 < 0x8000000000000000);
    y(3) = cast<std::uint64_t>(cast<double>(seed - 1) * 0.75);
}

constexpr void hashes(in<std::uint64_t> zero, out<std::uint64_t, 4> folded, out<std::uint64_t, 4> computed) {
    mixes(zeros_like(zero), folded);
    mixes(zero, computed);
}

template <class Index>
constexpr void looks_up(in<float, m> table, in<Index, n> indices, out<float, n> y) {
    y = take<0>(table, indices + 1);
}

constexpr void adds_segments(in<float, n> values, in<std::uint32_t, m + 1> starts, in<std::uint64_t, n> columns,
                             out<float, 2, m> y) {
    y(0) = segment_sum(values, starts);
    y(1) = sparse::matmul(starts, columns, values, values);
}

}  // namespace

TEST_CASE_TEMPLATE("casts wrap between integers, saturate from floating point, and round once", T, std::int8_t,
                   std::uint16_t, std::uint32_t, std::int64_t, std::uint64_t, float, double, float16) {
    check_casts<T, std::int8_t, std::uint16_t, std::int32_t, std::uint32_t, std::uint64_t, float, double, bfloat16>();
    if constexpr (sizeof(T) == 8 || std::is_same_v<T, std::uint32_t>)
        check_casts<T, std::uint32_t, std::uint64_t, double>();
}

TEST_CASE_TEMPLATE("integers of either sign agree with the reference in every kind of kernel", T, std::int8_t,
                   std::uint16_t, std::uint32_t, std::uint64_t) {
    compare(detail::kept_plan<integer_kernels<T>, detail::table_list<>, reference>, awkward,
            run_twice<integer_kernels<T>, reference>, {run_twice<integer_kernels<T>>});
}

TEST_CASE("uint64_t is right from 2^63 on, in literals and folded constants too") {
    words folded(4);
    words computed(4);
    program<hashes>()(std::uint64_t{0}, folded, computed);
    CHECK(folded ==
          words{0x9e3779b97f4a7c15 * 0xbf58476d1ce4e5b9, UINT64_MAX / 10 + 15, UINT64_MAX, 0xc000000000000000});
    CHECK(computed == folded);
}

TEST_CASE_TEMPLATE("an index is read in its own type, and wraps in that", Index, std::int8_t, std::uint32_t,
                   std::uint64_t) {
    static_assert(plan<looks_up<Index>>.temporaries == 0);
    program<looks_up<Index>> run;
    floats table(200);
    table[0] = 5;
    floats y = nans(40);
    std::vector<Index> indices(40, static_cast<Index>(-1));
    run(table, indices, y);
    CHECK(y == floats(40, 5));
    indices[3] = static_cast<Index>(-3);
    CHECK(!run.try_run(table, indices, y).ok());
}

TEST_CASE("the starts and columns of sparse rows may have no sign") {
    floats y = nans(4);
    program<adds_segments>()(floats{1, 2, 3}, std::vector<std::uint32_t>{0, 1, 3}, words{2, 0, 1}, y);
    CHECK(y == floats{1, 5, 3, 8});
}
