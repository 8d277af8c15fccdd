#include <harness/agree.hpp>
#include <harness/identities.hpp>

// One value has one set of bits. This file is optimised, since only then does a compiler fuse.

using namespace weft;
using namespace harness;

namespace {

template <class T>
std::vector<T> inexact(std::size_t count, double pace) {
    std::vector<T> all(count);
    for (std::size_t i = 0; i < count; ++i) all[i] = static_cast<T>(3 * std::sin(pace * static_cast<double>(i + 1)));
    return all;
}

template <class T, int Which>
constexpr void identity(in<T, n, m> a, in<T, n, m> b, out<T> failures) {
    failures = failures_of_identity(Which, tensor(a), tensor(b));
}

template <class T, int Which>
void check_identity() {
    program<identity<T, Which>> run;
    for (const std::int64_t columns : {1, 3, 10, 67, 300}) {
        for (std::int64_t rows = 1; rows < 40; rows += 3) {
            const auto a = inexact<T>(static_cast<std::size_t>(rows * columns), static_cast<double>(rows));
            const auto b = inexact<T>(a.size(), 3);
            T failures = -1;
            run(given(n, rows), a, b, failures);
            INFO("identity ", Which, " on ", rows, " by ", columns);
            CHECK(failures == 0);
        }
    }
}

constexpr void scaled_softmax(in<float, n> x, out<float, n> y) { y = softmax<0>(x * 1.1e10F); }

constexpr void alone(in<float, n> a, in<float, n> b, out<float, n> y) { y = 0.1F * a + b; }
constexpr void in_company(in<float, n> a, in<float, n> b, out<float, n> y, out<float> other) {
    y = 0.1F * a + b;
    other = max(b);
}

constexpr void squares(in<float, n> a, in<float, n> b, out<float, n> y) { y = a * a - b * b; }

struct scaling_op {
    static auto apply(auto x) { return x * 0.1F; }
};

struct plain_scaling_op {
    static constexpr bool vectorizes = false;
    static float apply(float x) { return x * 0.1F; }
};

template <class Op>
constexpr void above_least(in<float, n> x, out<float> y) {
    y = min(op<Op>(x) - min(op<Op>(x)));
}

struct residue_op {
    static auto apply(auto x) { return fma(x, x, -(x * x)); }
};

constexpr void residue(in<float, n> x, out<float, n> y) { y = op<residue_op>(x); }

/// The forward pass also stores the product, which the derivative's copy of the body has no use for.
constexpr void through_a_scan(in<float, n, 16> x, in<float, n, 16> products, out<float, n, 16> again,
                              out<float, n, 16> slopes) {
    const auto [last, all] = scan<0>(zeros<float, 16>(x), std::tuple{x, products}, [](auto total, auto row) {
        const auto product = std::get<0>(row) * 0.1F;
        return std::pair{total + abs(product - std::get<1>(row)), product};
    });
    again = all;
    slopes = grad(sum(last), x);
}

}  // namespace

TEST_CASE("a value less its extreme is exactly 0 there, and the gradient of a maximum reaches its winner") {
    []<int... Which>(std::integer_sequence<int, Which...>) {
        (check_identity<float, Which>(), ...);
    }(std::make_integer_sequence<int, identity_count>{});
    check_identity<double, 0>();
}

TEST_CASE("a softmax of scaled scores is finite") {
    program<scaled_softmax> run;
    for (int pace = 1; pace < 20; ++pace) {
        floats y = nans(100);
        run(inexact<float>(y.size(), pace), y);
        CHECK(std::ranges::all_of(y, [](float each) { return each >= 0 && each <= 1; }));
        CHECK(std::ranges::max(y) > 0);
    }
}

TEST_CASE("an unrelated output changes no bit of a multiply-add") {
    const floats a = inexact<float>(1000, 1);
    const floats b = inexact<float>(1000, 3);
    floats first = nans(1000);
    floats second = nans(1000);
    float other = 0;
    program<alone>()(a, b, first);
    program<in_company>()(a, b, second, other);
    CHECK(first == second);
}

TEST_CASE("a difference of equal products is 0") {
    const floats a = inexact<float>(100, 1);
    floats y = nans(100);
    program<squares>()(a, floats(a), y);
    CHECK(y == floats(100, 0));
}

TEST_CASE("the product in a user's body is not fused into what reads it") {
    program<above_least<scaling_op>> packets;
    program<above_least<plain_scaling_op>> numbers;
    for (int pace = 1; pace < 20; ++pace) {
        float least = NAN;
        packets(inexact<float>(256, pace), least);
        CHECK(least == 0);
        numbers(inexact<float>(256, pace), least);
        CHECK(least == 0);
    }
}

#if defined(__FMA__)
constexpr bool fuses = !weft::detail::simd::is_emulated<float>;
#else
constexpr bool fuses = false;
#endif

TEST_CASE("a user's body fuses where it says fma, and only there" * doctest::skip(!fuses)) {
    floats y = nans(19);
    program<residue>()(floats(19, 1 + 0x1p-15F), y);
    CHECK(y == floats(19, 0x1p-30F));
}

TEST_CASE("the derivative of a scan rounds the body as the scan did") {
    const floats x = inexact<float>(160, 1);
    floats products = x;
    for (float& each : products) each *= 0.1F;
    floats again = nans(160);
    floats slopes = nans(160);
    program<through_a_scan>()(x, products, again, slopes);
    CHECK(again == products);
    CHECK(slopes == floats(160, 0));
}
