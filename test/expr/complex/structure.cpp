// Complex values in ports, views, writes, loops and kernels. Figures come from std::complex.

#include <complex>
#include <harness/agree.hpp>
#include <weft/check.hpp>

using namespace weft;
using namespace std::complex_literals;
using harness::m;
using harness::n;
using cf = std::complex<float>;
using cd = std::complex<double>;
using numbers = std::vector<cd>;

namespace {

numbers some(std::size_t count, int seed = 0) {
    numbers made;
    for (std::size_t i = 0; i < count; ++i) {
        const int k = static_cast<int>(i) + seed;
        made.emplace_back(k * 7 % 11 - 5, k * 5 % 7 - 3);
    }
    return made;
}

constexpr void mixed(in<cd, n> a, in<cd, n> b, in<double, n> r, in<cd> s, out<cd, n> y, acc<cd, n> total,
                     out<cf, n> narrow) {
    y = a * conj(b) + r * 2i - s * r + 1;
    y(range<1>) *= a(range<0, -1>);
    total -= where(a == b, 3, make_complex(imag(a), r));
    narrow = cast<cf>(-a);
}

constexpr void one_loop(in<cf, n> a, in<cf, n> b, out<cf, n> y) { y = a * b / (a + 2) + exp(b) * abs(a); }

constexpr void layouts(in<cd, n, m, col_major> a, in<cd, n, m, any_stride> b, var<cd, m, n, col_major> v,
                       out<cd, m> sums) {
    update(v, v + transpose(a * b));
    sums = sum<0>(a) + mean<0>(b) + cumsum<0>(a)(-1) + prod<0>(b);
}

constexpr void indexed(in<cd, 4> x, in<std::int32_t, 3> i, var<cd, 4, 2, col_major> v, out<cd, 4> added,
                       out<cd, 6> joined, out<cd> read) {
    added = scatter_add<0>(x, i, x(i) * 1i);
    joined = pad<0, 1, 1>(roll<0, 1>(x), cd(2, 1)) + constant(x, std::array{1i, 2i, 3i, 4i, 5i, cd(6)});
    read = sum(update(v(i(1)), x(range<0, 2>)));
}

constexpr void products(in<cd, n, m> a, in<cd, m, n> b, in<double, m> r, out<cd, n, n> ab, out<cd, m, m> gram,
                        out<cd, n> ar, out<cd, m> ba) {
    ab = matmul(a, b);
    gram = matmul(transpose(conj(a)), a);
    ar =
        matmul(a, r) + matmul(matmul(imag(a), b), matmul(a(whole, range<0, 2>), b(range<0, 2>, range<0, 2>)))(whole, 1);
    ba = matmul(b(0), a);
}

constexpr void loops(in<cd, n> c, out<std::int32_t, n> steps, out<cd, n> running, out<cd> last) {
    steps = vmap([](tensor<cd> own) {
        return while_loop(
                   std::pair{own, 0}, [](auto s) { return (abs(s.first) < 2) & (s.second < 20); },
                   [&](auto s) { return std::pair{s.first * s.first + own, s.second + 1}; })
            .second;
    })(c / 4);
    const auto [h, stack] = scan<0>(1i, c, [](auto before, auto x) { return std::pair{before * 1i + x, before}; });
    running = stack;
    last = h;
}

constexpr void vocabulary(in<cd, 2> a, in<double, 2> r, out<cd, 9> y) {
    const auto matrix = stack<0>(a, r) + eye<cd, 2>(a);
    y = concat<0>(einsum<"ij,j->i">(matrix, r), r(range<1>), cumprod<0>(a),
                  linspace<cd, 3>(a, 1, cd(1, 2))(range<1, 2>),
                  stack<0>(vecdot(a, a + r), einsum<"ii">(matrix), stddev(a)));
}

/// Reads and writes whole elements, so it fails unless the parts are neighbours.
struct rotate {
    template <class T, auto... Extents>
    static tensor<T, Extents...> shape(tensor<T, Extents...>) {
        return {};
    }
    static void run(auto y, auto x) {
        y.for_each_index([&](auto... i) { y(i...) = x(i...) * 1i; });
    }
    static constexpr auto derivative(auto gradient, auto) { return gradient * -1i; }
};

constexpr void through_kernel(in<double, n, 2, col_major> pairs, in<cd, n, m, col_major> a,
                              out<cd, n, m, col_major> direct, out<cd, n, m, col_major> edited,
                              out<double, n, 2, col_major> swapped) {
    direct = op<rotate>(a);
    auto z = op<rotate>(a * 2);
    z(0) = 0;
    edited = op<rotate>(flip<0>(z)) + 1;
    const auto turned = op<rotate>(make_complex(pairs(whole, 0), pairs(whole, 1)));
    swapped(whole, 0) = real(turned);
    swapped(whole, 1) = imag(turned);
}

constexpr void straight(in<cd, n, m> a, out<cd, n, m> y) { y = op<rotate>(a); }

}  // namespace

TEST_CASE("complex tensors mix with real ones and with literals") {
    harness::holds<mixed>([](auto& run) {
        const numbers a = some(19);
        const numbers b = some(19, 77 + 11);
        std::vector<double> r(19, 0.5);
        numbers y(19);
        numbers total(19, 1i);
        std::vector<cf> narrow(19);
        run(a, b, r, 2.0 - 1i, y, total, narrow);
        for (std::size_t i = 0; i < 19; ++i) {
            CHECK(y[i] == (a[i] * conj(b[i]) + r[i] * 2i - (2.0 - 1i) * r[i] + 1.0) * (i > 0 ? a[i - 1] : 1));
            CHECK(total[i] == 1i - (a[i] == b[i] ? 3 : cd(a[i].imag(), r[i])));
            CHECK(narrow[i] == cf(-a[i]));
        }
    });
}

TEST_CASE("a complex formula is one kernel without a temporary") {
    CHECK(plan<one_loop>.kernels == 1);
    CHECK(plan<one_loop>.temporaries == 0);
    CHECK(plan<straight>.kernels == 1);
    CHECK(plan<straight>.temporaries == 0);
}

TEST_CASE("complex ports take any layout, and only the alignment of their parts") {
    harness::holds<layouts>([](auto& run) {
        const numbers a = some(6);
        const numbers b = some(12, 3);
        std::vector<double> memory(13, 1);
        cd* const v = reinterpret_cast<cd*>(memory.data() + 1);
        numbers sums(3);
        run(view(a.data(), {2, 3}, col_major), view(b.data() + 6, {2, 3}, {-6, 2}), view(v, {3, 2}, col_major), sums);
        for (std::size_t j = 0; j < 3; ++j) {
            CHECK(v[j] == 1.0 + 1i + a[2 * j] * b[6 + 2 * j]);
            CHECK(v[3 + j] == 1.0 + 1i + a[2 * j + 1] * b[2 * j]);
            CHECK(sums[j] ==
                  2.0 * (a[2 * j] + a[2 * j + 1]) + (b[6 + 2 * j] + b[2 * j]) / 2.0 + b[6 + 2 * j] * b[2 * j]);
        }
    });
}

TEST_CASE("a written port may not share even one part with another") {
    program<straight, reference> run;
    std::vector<double> memory(8);
    const auto at = [&](int offset) { return view(reinterpret_cast<cd*>(memory.data() + offset), {1, 2}); };
    CHECK(run.try_run(at(0), at(4)).ok());
    CHECK(run.try_run(at(0), at(3)).message().find("overlaps") != std::string::npos);
}

TEST_CASE("complex values are gathered, scattered and joined") {
    harness::each_way<indexed>([](auto& run) {
        const numbers x{1.0 + 2i, 3.0 + 4i, 5.0 + 6i, 7.0 + 8i};
        numbers v(8, 1i);
        numbers added(4);
        numbers joined(6);
        cd read;
        run(x, std::array{3, 2, 3}, v, added, joined, read);
        CHECK(added == numbers{x[0], x[1], x[2] * (1.0 + 1i), x[3] * (1.0 + 2i)});
        CHECK(joined == numbers{2.0 + 2i, x[3] + 2i, x[0] + 3i, x[1] + 4i, x[2] + 5i, 8.0 + 1i});
        CHECK(v == numbers{1i, 1i, x[0], 1i, 1i, 1i, x[1], 1i});
        CHECK(read == 6i + x[0] + x[1]);
        const numbers before = v;
        CHECK_FALSE(run.try_run(x, std::array{0, 4, 0}, v, added, joined, read).ok());
        CHECK(v == before);
    });
}

TEST_CASE("complex matrices multiply, also conjugated and with real ones") {
    harness::holds<products>([](auto& run) {
        const numbers a = some(6);
        const numbers b = some(6, 4);
        numbers ab(4);
        numbers gram(9);
        numbers ar(2);
        numbers ba(3);
        run(view(a.data(), {2, 3}), b, std::array{1.0, 2.0, 4.0}, ab, gram, ar, ba);
        CHECK(ab[2] == a[3] * b[0] + a[4] * b[2] + a[5] * b[4]);
        CHECK(gram[5] == conj(a[1]) * a[2] + conj(a[4]) * a[5]);
        const auto left = [&](std::size_t j) {
            return a[3].imag() * b[j] + a[4].imag() * b[2 + j] + a[5].imag() * b[4 + j];
        };
        const auto right = [&](std::size_t i) { return a[3 * i] * b[1] + a[3 * i + 1] * b[3]; };
        CHECK(ar[1] == a[3] + 2.0 * a[4] + 4.0 * a[5] + left(0) * right(0) + left(1) * right(1));
        CHECK(ba[2] == b[0] * a[2] + b[1] * a[5]);
    });
}

TEST_CASE("loops carry, slice, capture and stack complex values") {
    harness::each_way<loops>([](auto& run) {
        const numbers c = some(37);
        std::vector<std::int32_t> steps(37);
        numbers running(37);
        cd last;
        run(c, steps, running, last);
        cd h = 1i;
        for (std::size_t i = 0; i < 37; ++i) {
            int count = 0;
            for (cd z = c[i] / 4.0; abs(z) < 2 && count < 20; ++count) z = z * z + c[i] / 4.0;
            CHECK(steps[i] == count);
            CHECK(running[i] == std::exchange(h, h * 1i + c[i]));
        }
        CHECK(last == h);
    });
}

TEST_CASE("a kernel gets interleaved elements, even among column-major ports") {
    harness::holds<through_kernel>([](auto& run) {
        const numbers a = some(6);
        numbers direct(6);
        numbers edited(6);
        std::vector<double> swapped(4);
        run(std::array{1.0, 2.0, 3.0, 4.0}, a, direct, edited, swapped);
        CHECK(swapped == std::vector{-3.0, -4.0, 1.0, 2.0});
        for (std::size_t i = 0; i < 6; ++i) {
            CHECK(direct[i] == a[i] * 1i);
            CHECK(edited[i] == (i % 2 == 0 ? 1.0 - 2.0 * a[i + 1] : 1));
        }
    });
}

TEST_CASE("NumPy's composites take complex tensors, and vecdot conjugates its first") {
    numbers y(9);
    program<vocabulary, reference>{}(numbers{1i, 6.0 + 9i}, std::array{1.0, 2.0}, y);
    CHECK(y == numbers{13.0 + 19i, 7, 2, 1i, -9.0 + 6i, 1.0 + 1i, 130.0 - 19i, 4.0 + 1i, 5});
}
