#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

using vector_in = in<float, n>;
using vector_out = out<float, n>;
using matrix_in = in<float, n, n>;

const floats x_values{1, 2};
const floats y_values{10, 20};
const floats m_values{1, 2, 3, 4};

/// Checks a graph of `x` and `y` that has one vector as its result.
template <auto F>
void gives(const floats& expected) {
    holds<F>([&](auto& run) {
        floats result = nans(2);
        run(x_values, y_values, result);
        CHECK(result == expected);
    });
}

template <bool Swapped>
constexpr void two_products(vector_in x, vector_in y, matrix_in a, vector_out result) {
    auto t = matmul(x, a);
    if constexpr (Swapped) t = must<mode::add_to>(matmul(y, a)) + t;
    else t += matmul(y, a);
    result = t;
}

constexpr void accumulator_read_later(vector_in x, vector_in y, vector_out result) {
    auto t = must<mode::write>(2 * x);
    auto s = t + y * y;
    result = s * t;
}

constexpr void addend_is_an_output(vector_in x, vector_in y, vector_out total, vector_out addend) {
    auto r = y * y;
    total = 2 * x + r;
    addend = r;
}

constexpr void adds_its_square(matrix_in a, out<float, n, n> result) {
    auto t = 2 * a;
    t += matmul(t, t);
    result = t;
}

constexpr void plus_relu(vector_in x, vector_in, vector_out result) { result = 2 * x + relu(-x); }
constexpr void plus_sum(vector_in x, vector_in y, vector_out result) { result = 2 * x + sum(y); }
constexpr void plus_cumsum(vector_in x, vector_in y, vector_out result) { result = 2 * x + cumsum<0>(y); }

template <int Count>
constexpr void copies(vector_in x, acc<float, n> total) {
    for (int k = 0; k < Count; ++k) total += x;
}

constexpr auto k = dim<"k">;

constexpr void product(in<float, n, k> a, in<float, k, m> b, out<float, n, m> c) { c = matmul(a, b); }

constexpr void over_nothing(in<float, 2, k> a, in<float, k, 3> b, out<float, 2, 3> c, acc<float, 2, 3> d, out<float> s,
                            acc<float> t) {
    c = matmul(a, b);
    d += matmul(-a, b);
    s = sum(a);
    t += sum(b);
}

constexpr void products_into_acc(matrix_in a, matrix_in b, matrix_in c, acc<float, n, n> total) {
    total += matmul(a, b) - matmul(b, c) + matmul(c, a);
    total -= must<mode::add_to>(matmul(a, a));
}

}  // namespace

TEST_CASE("a sum of two products needs no temporary, on either side") {
    static_assert(plan<two_products<false>>.temporaries == 0 && plan<two_products<true>>.temporaries == 0);
    const auto check = [](auto& run) {
        floats result = nans(2);
        run(x_values, y_values, m_values, result);
        CHECK(result == floats{77, 110});
    };
    holds<two_products<false>>(check);
    holds<two_products<true>>(check);
}

TEST_CASE("an accumulator that is read later is not overwritten") { gives<accumulator_read_later>({204, 1616}); }

TEST_CASE("an addend that is also an output keeps its value") {
    holds<addend_is_an_output>([](auto& run) {
        floats total = nans(2);
        floats addend = nans(2);
        run(x_values, y_values, total, addend);
        CHECK(total == floats{102, 404});
        CHECK(addend == floats{100, 400});
    });
}

TEST_CASE("a product is not added into its own operand") {
    holds<adds_its_square>([](auto& run) {
        floats result = nans(4);
        run(m_values, result);
        CHECK(result == floats{30, 44, 66, 96});
    });
}

TEST_CASE("pointwise and repeated addends leave the accumulator whole") {
    gives<plus_relu>({2, 4});
    gives<plus_sum>({32, 34});
}

TEST_CASE("an operation that only has write is added through memory") { gives<plus_cumsum>({12, 34}); }

TEST_CASE("an acc gets every one of k contributions") {
    const auto check = []<int Count>(std::integral_constant<int, Count>) {
        static_assert(plan<copies<Count>>.kernels == 1 && plan<copies<Count>>.temporaries == 0);
        floats total{100, 100};
        poisoned<copies<Count>>()(x_values, total);
        CHECK(total == floats{100 + Count, 100 + 2 * Count});
    };
    [&]<int... Counts>(std::integer_sequence<int, Counts...>) {
        (check(std::integral_constant<int, Counts + 1>{}), ...);
    }(std::make_integer_sequence<int, 13>{});
    agree<copies<13>>();
}

TEST_CASE("a product overwrites an out full of NaN, in its edge tiles too") {
    each_way<product>([](auto& run) {
        floats identity(25);
        for (std::size_t i = 0; i < 25; i += 6) identity[i] = 1;
        floats result = nans(35);
        run(given(k, 5), identity, floats(35, 1), result);
        CHECK(result == floats(35, 1));
    });
}

TEST_CASE("over no terms, write stores zeros and add_to changes nothing") {
    each_way<over_nothing>([](auto& run) {
        floats c = nans(6);
        floats d(6, 5);
        float s = NAN;
        float t = 7;
        run(floats(), floats(), c, d, s, t);
        CHECK(c == floats(6, 0));
        CHECK(d == floats(6, 5));
        CHECK(floats{s, t} == floats{0, 7});
    });
}

TEST_CASE("sums and differences of products go straight into an acc") {
    static_assert(plan<products_into_acc>.kernels == 4 && plan<products_into_acc>.temporaries == 0);
    agree<products_into_acc>();
}
