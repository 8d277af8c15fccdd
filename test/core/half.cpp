#include <bit>
#include <filesystem>
#include <harness/agree.hpp>
#include <weft/io.hpp>

// The conversions of `float16` and `bfloat16`, on the host and in vectors.

using namespace weft;
using namespace harness;

namespace {

static_assert(float{float16(1.5)} == 1.5F && float{bfloat16(257)} == 256 && float{float16(1e300)} > 65504);
static_assert(std::is_trivial_v<float16> && sizeof(bfloat16) == 2);

template <class From, class To>
constexpr void converts(in<From, n> x, out<To, n> y) {
    y = cast<To>(x);
}

template <class T>
std::uint64_t pattern_of(T value) {
    return std::bit_cast<detail::word_of_size<sizeof(T)>>(value);
}

template <class Half>
Half with_pattern(unsigned pattern) {
    return std::bit_cast<Half>(static_cast<std::uint16_t>(pattern));
}

/// What a kernel makes of `x`, which has to have the bits of what the host does.
template <class To, class From>
std::vector<To> converted(const std::vector<From>& x) {
    std::vector<To> y(x.size());
    program<converts<From, To>>()(x, y);
    int differing = 0;
    for (std::size_t i = 0; i < x.size(); ++i)
        differing += pattern_of(y[i]) != pattern_of(static_cast<To>(x[i])) ? 1 : 0;
    CHECK(differing == 0);
    return y;
}

/// As in half_cases.py.
template <class T>
std::vector<std::uint64_t> digests(const std::vector<T>& numbers) {
    std::vector<std::uint64_t> sums(numbers.size() / 256);
    for (std::size_t i = 0; i < numbers.size(); ++i)
        sums[i / 256] += (std::isnan(float{numbers[i]}) ? 1 : pattern_of(numbers[i])) * (2 * (i % 256) + 1);
    return sums;
}

/// Each point halfway between two numbers goes to the even one, and its neighbours in `From` to the nearer one.
template <class Half, class From>
void check_ties() {
    const auto last = static_cast<unsigned>(pattern_of(std::numeric_limits<Half>::max()));
    std::vector<From> x;
    std::vector<std::uint64_t> wanted;
    for (unsigned below = 0; below <= last; ++below) {
        const From low = with_pattern<Half>(below);
        const From step = below < last ? with_pattern<Half>(below + 1) - low : low - with_pattern<Half>(below - 1);
        const From tie = low + step / 2;
        x.insert(x.end(), {std::nextafter(tie, From{0}), -tie, std::nextafter(tie, From{INFINITY})});
        wanted.insert(wanted.end(), {below, 0x8000 + below + below % 2, below + 1});
    }
    CHECK(std::ranges::equal(converted<Half>(x), wanted, {}, pattern_of<Half>));
}

}  // namespace

TEST_CASE_TEMPLATE("every pattern widens, and a sweep of floats narrows, as in NumPy", Half, float16, bfloat16) {
    weights cases;
    load_safetensors(cases, std::filesystem::path(__FILE__).replace_filename("half_cases.safetensors"));
    const std::string name = name_of(detail::type_of<Half>);
    std::vector<Half> every;
    floats sweep;
    for (unsigned i = 0; i < 65536; ++i) {
        every.push_back(with_pattern<Half>(i));
        sweep.push_back(std::bit_cast<float>(i << 16 | (i * 40503 & 0xffff)));
    }
    const floats wide = converted<float>(every);
    CHECK(std::ranges::equal(digests(wide), cases.get<std::uint64_t>(name + ".widened")));
    CHECK(std::ranges::equal(digests(converted<Half>(sweep)), cases.get<std::uint64_t>(name + ".narrowed")));
    CHECK(digests(converted<Half>(wide)) == digests(every));
}

TEST_CASE_TEMPLATE("a cast rounds once and to even, from float and from double", Half, float16, bfloat16) {
    check_ties<Half, float>();
    check_ties<Half, double>();
    const auto lowest_nan = std::bit_cast<double>(0x7ff0000000000001);
    const auto edges = converted<Half>(std::vector{lowest_nan, 1e300, -double{INFINITY}, -1e-300});
    CHECK(std::isnan(float{edges[0]}));
    CHECK(floats(edges.begin() + 1, edges.end()) == floats{INFINITY, -INFINITY, 0});
    CHECK(std::signbit(float{edges[3]}));
}

TEST_CASE("a wide integer rounds once") {
    constexpr std::int64_t tie = (std::int64_t{257}) << 53;
    static_assert(bfloat16(tie) == 0x1p61F && bfloat16(tie + 1) == 0x1.02p61F && bfloat16(-tie - 1) == -0x1.02p61F);
    static_assert(bfloat16((257 << 22) + 1) == 0x1.02p30F && bfloat16(UINT64_MAX) == 0x1p64F);
}

TEST_CASE("the limits are those of NumPy's finfo") {
    using half = std::numeric_limits<float16>;
    using brain = std::numeric_limits<bfloat16>;
    static_assert(half::max() == 65504 && half::lowest() == -65504 && half::min() == 0x1p-14F);
    static_assert(half::denorm_min() == 0x1p-24F && half::epsilon() == 0x1p-10F && half::round_error() == 0.5F);
    static_assert(half::digits == 11 && half::digits10 == 3 && half::max_digits10 == 5 && half::is_specialized);
    static_assert(half::min_exponent == -13 && half::max_exponent == 16 && half::min_exponent10 == -4 &&
                  half::max_exponent10 == 4);
    static_assert(brain::max() == 0x1.fep127F && brain::min() == 0x1p-126F && brain::epsilon() == 0x1p-7F);
    static_assert(brain::digits == 8 && brain::min_exponent10 == -37 && brain::max_exponent10 == 38);
    CHECK(std::isnan(float{half::quiet_NaN()}));
    CHECK(std::isnan(float{brain::signaling_NaN()}));
    CHECK(std::isinf(float{brain::infinity()}));
}
