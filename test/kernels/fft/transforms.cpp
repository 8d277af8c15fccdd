#include <expr/complex/cases.hpp>
#include <harness/agree.hpp>
#include <harness/pool.hpp>
#include <thread>
#include <weft/fft.hpp>

using namespace weft;
using harness::check_against;
using harness::known;
using harness::m;
using harness::n;
using harness::room_like;
using cd = std::complex<double>;
using cf = std::complex<float>;

namespace {

constexpr void of_complex(in<cd, 3, 5, 4> z, in<cd, 4, 3, 5, 4> seed, out<cd, 4, 3, 5, 4> value,
                          out<cd, 3, 5, 4> gradient) {
    const auto all =
        concat<0>(expand_dims<0>(fft::fft(z)), expand_dims<0>(fft::ifft<0, -1>(z)),
                  expand_dims<0>(fft::fftshift(fft::fft<0, 1, 2>(z))), expand_dims<0>(fft::ifftshift<1>(z)));
    value = all;
    gradient = vjp(all, seed, z);
}

constexpr void of_real(in<double, 3, 5, 4> x, in<cd, 81> seed, out<cd, 81> value, out<double, 3, 5, 4> gradient) {
    const auto all = concat<0>(reshape<45>(fft::rfft(x)), reshape<36>(fft::rfft<2, 1>(x)));
    value = all;
    gradient = vjp(all, seed, x);
}

constexpr void of_half(in<cd, 3, 5, 4> z, in<double, 393> seed, out<double, 393> value, out<cd, 3, 5, 4> gradient) {
    const auto all = concat<0>(reshape<90>(fft::irfft<6>(z)), reshape<108>(fft::irfft<9, 0, 1>(z)),
                               reshape<45>(fft::irfft<3>(z)), reshape<150>(fft::irfft<10>(z)));
    value = all;
    gradient = vjp(all, seed, z);
}

constexpr void strided(in<cf, n, m, any_stride> z, in<float, n, m, col_major> x, out<cf, n, m, any_stride> y,
                       out<float, n, m> back, out<cf, n, m / 2 + 1> rows, out<float, n + 3, m> longer) {
    y = fft::fft<0>(z);
    back = fft::irfft<m, 0, 1>(fft::rfft<0, 1>(x));
    rows = vmap([](tensor<float, m> row) { return fft::rfft(row); })(x);
    longer = fft::irfft<n + 3, 0>(z);
}

constexpr void numbered(in<double, n> x, in<double> spacing, out<double, n> all, out<float, n / 2 + 1> half,
                        out<double, n> centred) {
    all = fft::fftfreq<double, n>(x, spacing);
    half = fft::rfftfreq<float, n>(x, 0.5);
    centred = fft::fftshift(fft::fftfreq<double, n>(x));
}

constexpr void of_rows(in<cd, n, m> z, out<cd, n, m> y) { y = fft::fft(z); }

constexpr void slopes_of_rows(in<double, n, 4> x, out<double, n, 3, 4> j) { j = jacobian(imag(fft::rfft(x)), x); }

constexpr void of_nothing(in<double, n> x, out<cd, n / 2 + 1> half) { half = fft::rfft(x); }

}  // namespace

TEST_CASE_TEMPLATE("transforms and their gradients are PyTorch's", Option, no_fusion, reference) {
    auto value = room_like("fft.value");
    auto gradient = room_like("fft.gradient");
    program<of_complex, Option>{}(known("fft.z"), known("fft.seed"), value, gradient);
    check_against("fft.value", value);
    check_against("fft.gradient", gradient);

    value = room_like("rfft.value");
    auto reals = room_like<double>("rfft.gradient");
    program<of_real, Option>{}(known<double>("rfft.x"), known("rfft.seed"), value, reals);
    check_against("rfft.value", value);
    check_against("rfft.gradient", reals);

    reals = room_like<double>("irfft.value");
    program<of_half, Option>{}(known("fft.z"), known<double>("irfft.seed"), reals, gradient);
    check_against("irfft.value", reals);
    check_against("irfft.gradient", gradient);
}

TEST_CASE("transforms take any length and any strides") {
    harness::compare(detail::kept_plan<strided, detail::table_list<>, reference>,
                     {{{"n", 1}, {"m", 1}},
                      {{"n", 0}, {"m", 4}},
                      {{"n", 2}, {"m", 7}},
                      {{"n", 17}, {"m", 16}},
                      {{"n", 12}, {"m", 3}},
                      {{"n", 5}, {"m", 2}},
                      {{"n", 8}, {"m", 31}}},
                     harness::run_twice<strided, reference>, {harness::run_twice<strided>});
    std::vector<cd> half(1, 5);
    program<of_nothing>{}(std::vector<double>(), half);
    CHECK(half[0] == 0.0);
}

TEST_CASE("jacobian knows that a transform keeps the rows apart") {
    std::vector<double> j(24);
    program<slopes_of_rows, reference>{}(std::vector<double>(8), j);
    for (std::size_t i = 0; i < 24; ++i) CHECK(j[i] == doctest::Approx(i % 12 == 5 ? -1 : i % 12 == 7 ? 1 : 0));
}

TEST_CASE("frequencies are NumPy's") {
    std::vector<double> all(5);
    std::vector<float> half(3);
    std::vector<double> centred(5);
    program<numbered, reference>{}(std::vector<double>(5), 0.2, all, half, centred);
    CHECK(all == std::vector<double>{0, 1, 2, -2, -1});
    CHECK(half == std::vector{0.0F, 0.4F, 0.8F});
    CHECK(centred == std::vector{-0.4, -0.2, 0.0, 0.2, 0.4});
}

TEST_CASE("threads change no bit of a transform, and may plan at the same time") {
    constexpr std::int64_t rows = 700;
    const auto transformed = [](std::int64_t length, auto&... pool) {
        std::vector<cd> z;
        z.reserve(static_cast<std::size_t>(rows * length));
        for (std::int64_t i = 0; i < rows * length; ++i) z.emplace_back(i % 13, i % 7);
        std::vector<cd> y(z.size());
        program<of_rows>{}(pool..., view(z.data(), {rows, length}), y);
        return y;
    };
    std::vector<cd> results[4];
    {
        std::thread planners[4];
        for (int i = 0; i < 4; ++i) planners[i] = std::thread([&, i] { results[i] = transformed(300 + i); });
        for (std::thread& each : planners) each.join();
    }
    harness::counting_pool three{3};
    for (int i = 0; i < 4; ++i) {
        const bool is_same = results[i] == transformed(300 + i, three);
        CHECK(is_same);
    }
    CHECK(three.launches == 4);
    cd total = 0;
    for (std::int64_t i = (rows - 1) * 300; i < rows * 300; ++i)
        total += cd(static_cast<double>(i % 13), static_cast<double>(i % 7));
    CHECK(std::abs(results[0][(rows - 1) * 300] - total) < 1e-9);
}
