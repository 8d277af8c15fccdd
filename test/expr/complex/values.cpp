// Functions of complex numbers and their derivatives, against PyTorch and NumPy.

#include <expr/complex/cases.hpp>
#include <harness/agree.hpp>

using namespace weft;
using harness::check_against;
using harness::known;
using harness::n;
using harness::room_like;
using cd = std::complex<double>;

namespace {

constexpr void functions(in<cd, 22, n> z, in<cd, 22, n> seed, out<cd, 22, n> value, out<cd, 22, n> gradient) {
    const tensor<cd, n> rows[] = {exp(z(0)),
                                  log(z(1)),
                                  sqrt(z(2)),
                                  rsqrt(z(3)),
                                  expm1(z(4)),
                                  log1p(z(5)),
                                  exp2(z(6)),
                                  log2(z(7)),
                                  log10(z(8)),
                                  sin(z(9)),
                                  cos(z(10)),
                                  tan(z(11)),
                                  sinh(z(12)),
                                  cosh(z(13)),
                                  tanh(z(14)),
                                  sign(z(15)),
                                  pow(z(16), -3),
                                  pow(z(17), flip<0>(z(17))),
                                  conj(z(18)) / flip<0>(z(18)),
                                  abs(z(19)) * z(19),
                                  make_complex(arg(z(20)), imag(z(20))),
                                  prod(z(21)) + variance(z(21)) * z(21)};
    auto all = zeros_like(z);
    for (int k = 0; k < 22; ++k) all(k) = rows[k];
    value = all;
    gradient = vjp(all, seed, z);
}

constexpr void product(in<cd, 2, 3, 4> a, in<cd, 4, 5> b, out<cd, 4, 5> by_b, out<cd, 4, 5> second,
                       out<cd, 2, 3, 5> tangent) {
    const auto [first_by_a, first_by_b] = grad(sum(pow(abs(matmul(a, b)), 2)), a, b);
    by_b = first_by_b;
    second = grad(sum(imag(first_by_a * a)), b);
    tangent = jvp(exp(matmul(a, b)), a, conj(a));
}

constexpr void special(in<cd, n> z, out<cd, 4, n> value) {
    value(0) = sqrt(z);
    value(1) = log(z);
    value(2) = exp(z);
    value(3) = abs(z);
}

template <class T>
constexpr void quotient(in<std::complex<T>, n> a, in<std::complex<T>, n> b, out<std::complex<T>, n> y,
                        out<T, n> modulus) {
    y = a / b;
    modulus = abs(a);
}

constexpr void at_zero(in<cd> z, out<cd> by_modulus, out<cd> by_square) {
    by_modulus = grad(abs(z), z);
    by_square = grad(real(pow(z, 2)) + imag(z), z);
}

/// `size` is that of the whole number. Where the other part is NaN, C leaves the sign open.
bool is_same_part(double got, double wanted, double size, bool has_sign) {
    if (std::isnan(wanted)) return std::isnan(got);
    if (has_sign && std::signbit(got) != std::signbit(wanted)) return false;
    if (std::isinf(wanted)) return std::isinf(got);
    return std::abs(got - wanted) <= 1e-15 * (std::isfinite(size) ? size : std::abs(wanted)) + 1e-323;
}

}  // namespace

TEST_CASE("complex functions have PyTorch's values and gradients") {
    auto value = room_like("functions.value");
    auto gradient = value;
    program<functions, reference>{}(known("functions.z"), known("functions.seed"), value, gradient);
    check_against("functions.value", value);
    check_against("functions.gradient", gradient);
}

TEST_CASE("a complex product has PyTorch's derivatives of first and second order, and its tangent") {
    auto by_b = room_like("product.by_b");
    auto second = by_b;
    auto tangent = room_like("product.tangent");
    program<product, reference>{}(known("product.a"), known("product.b"), by_b, second, tangent);
    check_against("product.by_b", by_b);
    check_against("product.second", second);
    check_against("product.tangent", tangent);
}

TEST_CASE("sqrt, log, exp and abs have NumPy's special values and branch cuts") {
    const auto z = known("special.z");
    const auto wanted = known("special.value");
    const auto check = [&](auto run) {
        auto value = room_like("special.value");
        run(z, value);
        for (std::size_t i = 0; i < value.size(); ++i) {
            const cd at = z[i % z.size()];
            const bool has_sign = std::isfinite(at.imag()) && !std::isnan(at.real());
            INFO("function ", i / z.size(), " at ", at, " is ", value[i], " instead of ", wanted[i]);
            CHECK(is_same_part(value[i].real(), wanted[i].real(), std::abs(wanted[i]), has_sign));
            CHECK(is_same_part(value[i].imag(), wanted[i].imag(), std::abs(wanted[i]), has_sign));
        }
    };
    check(program<special>{});
    check(program<special, reference>{});
}

TEST_CASE_TEMPLATE("division and abs do not overflow or underflow early", T, float, double) {
    using number = std::complex<T>;
    constexpr T huge = std::numeric_limits<T>::max() / 8;
    constexpr T tiny = std::numeric_limits<T>::denorm_min() * 4096;
    const std::vector<number> a{{3 * huge, 4 * huge}, {3 * tiny, 4 * tiny}, {8 * huge, 8 * huge}, {1, 2}, {1, -1}};
    const std::vector<number> b{
        {4 * huge, -3 * huge}, {-4 * tiny, 3 * tiny}, {8 * huge, 8 * huge}, {INFINITY, 1}, {0, 0}};
    std::vector<number> y(5);
    std::vector<T> modulus(5);
    program<quotient<T>>{}(a, b, y, modulus);
    const number wanted[] = {{0, 1}, {0, -1}, {1, 0}, {0, 0}};
    for (std::size_t i = 0; i < 4; ++i) CHECK(std::abs(y[i] - wanted[i]) <= std::numeric_limits<T>::epsilon());
    CHECK(y[4] == number(INFINITY, -INFINITY));
    CHECK(modulus[0] / huge == doctest::Approx(5));
    CHECK(modulus[1] == 5 * tiny);
}

TEST_CASE("the gradients of abs and of a square are 0 at 0") {
    cd by_modulus;
    cd by_square;
    program<at_zero, reference>{}(cd(0), by_modulus, by_square);
    CHECK(by_modulus == cd(0));
    CHECK(by_square == cd(0, 1));
}
