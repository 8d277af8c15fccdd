// The phrasebook's spellings of the array API standard compile, and have the types and the shapes that it demands.

#include <doctest/doctest.h>

#include <weft/fft.hpp>
#include <weft/linalg.hpp>

using namespace weft;

namespace {

constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;
using cf = std::complex<float>;

/// Compiles only for a value of that type and shape, and makes the graph depend on it.
template <class T, auto... Extents>
constexpr void is(const tensor<T, normal_form<Extents>...>& value, acc<float> all) {
    all += cast<float>(any_of(value == value));
}

constexpr void main_namespace(in<float, n, m> a, in<float, n, m> b, in<bool, n, m> p, in<bool, n, m> q, in<cf, n, m> z,
                              in<float, m> r, in<float, n> c, in<float, 3, 3> s, in<std::int64_t, n> i,
                              acc<float> all) {
    is<std::int64_t, n>(iota<n>(a), all);
    is<float, m>(linspace<float, m>(a, 0, 1), all);
    is<float, n, m>(eye<float, n, m>(a), all);
    is<float, 3>(constant(a, std::array{1.0F, 2.0F, 3.0F}), all);
    is<float, m>(zeros<float, m>(a), all);
    is<float, m>(ones<float, m>(a), all);
    is<float, m>(full<float, m>(a, 2), all);
    is<float, n, m>(zeros_like(a), all);
    is<float, n, m>(ones_like(a), all);
    is<float, n, m>(full_like(a, 2), all);
    is<float, n, m>(tril(a), all);
    is<float, n, m>(triu(a), all);
    is<float, n, m>(std::get<0>(meshgrid(r, c)), all);
    is<double, n, m>(cast<double>(a), all);
    is<float, n, m>(a + b, all);
    is<float, n, m>(a - b, all);
    is<float, n, m>(a * b, all);
    is<float, n, m>(a / b, all);
    is<float, n, m>(-a, all);
    is<float, n, m>(+a, all);
    is<bool, n, m>(a == b, all);
    is<bool, n, m>(a != b, all);
    is<bool, n, m>(a < b, all);
    is<bool, n, m>(a <= b, all);
    is<bool, n, m>(a > b, all);
    is<bool, n, m>(a >= b, all);
    is<bool, n, m>(p && q, all);
    is<bool, n, m>(p || q, all);
    is<bool, n, m>(p ^ q, all);
    is<bool, n, m>(!p, all);
    is<std::int64_t, n>(i & 7, all);
    is<std::int64_t, n>(i | 7, all);
    is<std::int64_t, n>(i ^ 7, all);
    is<std::int64_t, n>(~i, all);
    is<std::int64_t, n>(i << 2, all);
    is<std::int64_t, n>(i >> 2, all);
    is<float, n, m>(abs(a), all);
    is<float, n, m>(sign(a), all);
    is<float, n, m>(square(a), all);
    is<float, n, m>(sqrt(a), all);
    is<float, n, m>(reciprocal(a), all);
    is<float, n, m>(ceil(a), all);
    is<float, n, m>(floor(a), all);
    is<float, n, m>(round(a), all);
    is<float, n, m>(trunc(a), all);
    is<float, n, m>(exp(a), all);
    is<float, n, m>(expm1(a), all);
    is<float, n, m>(log(a), all);
    is<float, n, m>(log1p(a), all);
    is<float, n, m>(log2(a), all);
    is<float, n, m>(log10(a), all);
    is<float, n, m>(sin(a), all);
    is<float, n, m>(cos(a), all);
    is<float, n, m>(tan(a), all);
    is<float, n, m>(asin(a), all);
    is<float, n, m>(acos(a), all);
    is<float, n, m>(atan(a), all);
    is<float, n, m>(sinh(a), all);
    is<float, n, m>(cosh(a), all);
    is<float, n, m>(tanh(a), all);
    is<float, n, m>(asinh(a), all);
    is<float, n, m>(acosh(a), all);
    is<float, n, m>(atanh(a), all);
    is<float, n, m>(pow(a, b), all);
    is<float, n, m>(atan2(a, b), all);
    is<float, n, m>(hypot(a, b), all);
    is<float, n, m>(logaddexp(a, b), all);
    is<float, n, m>(floor_divide(a, b), all);
    is<float, n, m>(remainder(a, b), all);
    is<float, n, m>(copysign(a, b), all);
    is<float, n, m>(nextafter(a, b), all);
    is<float, n, m>(minimum(a, b), all);
    is<float, n, m>(maximum(a, b), all);
    is<float, n, m>(clip(a, 0, 1), all);
    is<float, n, m>(where(p, a, b), all);
    is<bool, n, m>(isfinite(a), all);
    is<bool, n, m>(isinf(a), all);
    is<bool, n, m>(isnan(a), all);
    is<bool, n, m>(signbit(a), all);
    is<float, n, m>(real(z), all);
    is<float, n, m>(imag(z), all);
    is<cf, n, m>(conj(z), all);
    is<float, n, m>(take<0>(a, i), all);
    is<float, n, m>(take_along<1>(a, argsort<1>(a)), all);
    is<float, m, n>(reshape<m, n>(a), all);
    is<float, m, n>(permute<1, 0>(a), all);
    is<float, m, n>(moveaxis<0, -1>(a), all);
    is<float, n, m>(flip<0>(a), all);
    is<float, n, m>(broadcast<n, m>(r), all);
    is<float, n, m>(std::get<1>(broadcast_arrays(a, r)), all);
    is<float, 1, m>(expand_dims<0>(r), all);
    is<float, m>(squeeze<0>(a(range<0, 1>)), all);
    is<float, 2 * n, m>(concat<0>(a, b), all);
    is<float, 2, n, m>(stack<0>(a, b), all);
    is<float, 3>(unstack<0>(s)[1], all);
    is<float, 2 * n, m>(repeat_elements<2, 0>(a), all);
    is<float, n, 2 * m>(tile<1, 2>(a), all);
    is<float, n, m>(roll<0, 1>(a), all);
    is<float, n, m - 1>(diff<1>(a), all);
    is<float, m>(sum<0>(a), all);
    is<float, m>(prod<0>(a), all);
    is<float, m>(max<0>(a), all);
    is<float, m>(min<0>(a), all);
    is<float, m>(mean<0>(a), all);
    is<float, m>(variance<0>(a), all);
    is<float, m>(stddev<0>(a), all);
    is<float, n, m>(cumsum<0>(a), all);
    is<float, n, m>(cumprod<0>(a), all);
    is<bool>(all_of(p), all);
    is<bool>(any_of(p), all);
    is<std::int64_t, n>(count_nonzero<1>(a), all);
    is<std::int64_t, n>(argmax<1>(a), all);
    is<std::int64_t, n>(argmin<1>(a), all);
    is<std::int64_t, n>(searchsorted(r, c), all);
    is<float, n, m>(sorted<1>(a), all);
    is<std::int64_t, n>(argsort<0>(c), all);
    is<bool, n, m>(isin(a, r), all);
    is<float, n>(matmul(a, r), all);
    is<float, m, n>(matrix_transpose(a), all);
    is<float, n>(tensordot<1>(a, r), all);
    is<float, n>(vecdot(a, b), all);
}

constexpr void extensions(in<float, n, m> a, in<cf, n, m> z, in<float, m> r, in<float, n> c, in<float, 3, 3> s,
                          acc<float> all) {
    is<float, 3>(linalg::solve(s, s(0)), all);
    is<float, 3, 3>(linalg::inv(s), all);
    is<float, 3, 3>(linalg::pinv(s), all);
    is<float>(linalg::det(s), all);
    is<float>(std::get<1>(linalg::slogdet(s)), all);
    is<float, 3, 3>(linalg::cholesky(s), all);
    is<float, 3, 3>(std::get<0>(linalg::qr(s)), all);
    is<float, 3, 3>(std::get<1>(linalg::eigh(s)), all);
    is<float, 3>(linalg::eigvalsh(s), all);
    is<float, 3, 3>(std::get<2>(linalg::svd(s)), all);
    is<float, 3>(linalg::svdvals(s), all);
    is<float, 3, 3>(linalg::matrix_power(s, 3), all);
    is<std::int64_t>(linalg::matrix_rank(s), all);
    is<float, n>(linalg::vector_norm<1>(a), all);
    is<float>(linalg::matrix_norm(a), all);
    is<float, 3>(linalg::diagonal(s), all);
    is<float>(linalg::trace(s), all);
    is<float, n, m>(linalg::outer(c, r), all);
    is<float, 3>(linalg::cross(s(0), s(1)), all);
    is<cf, n, m>(fft::fft(z), all);
    is<cf, n, m>(fft::ifft(z), all);
    is<cf, n, m>(fft::fft<0, 1>(z), all);
    is<cf, n, m>(fft::ifft<0, 1>(z), all);
    is<cf, n, m / 2 + 1>(fft::rfft(a), all);
    is<float, n, m>(fft::irfft<m>(z), all);
    is<cf, n, m / 2 + 1>(fft::rfft<0, 1>(a), all);
    is<float, n, m>(fft::irfft<m, 0, 1>(z), all);
    is<float, n, m>(fft::irfft<m>(conj(z)) * m, all);
    is<cf, n, m / 2 + 1>(conj(fft::rfft(a)) / m, all);
    is<float, m>(fft::fftfreq<float, m>(a), all);
    is<float, m / 2 + 1>(fft::rfftfreq<float, m>(a), all);
    is<cf, n, m>(fft::fftshift(z), all);
    is<cf, n, m>(fft::ifftshift(z), all);
}

}  // namespace

TEST_CASE("every spelling of the standard can be planned") {
    CHECK(plan<main_namespace, reference>.kernels > 0);
    CHECK(plan<extensions, reference>.kernels > 0);
}
