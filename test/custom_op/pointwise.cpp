#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

struct softplus_op {
    template <class V>
    WEFT_HOST_DEVICE static V apply(V x) {
        return maximum(x, 0) + log1p(exp(-abs(x)));
    }
};
constexpr auto softplus = op<softplus_op>;

TEST_CASE("a body fuses with loops, reductions and the tail of a product") {
    static constexpr auto f = [](in<float, n, m> x, in<float, m, m> w, out<float, n, m> y, out<float, n> z) {
        y = softplus(matmul(x, w) + 1) * 2;
        z = sum<1>(softplus(x));
    };
    static_assert(plan<f>.kernels == 2 && plan<f>.temporaries == 0);
    agree<f>();
}

TEST_CASE_TEMPLATE("a body computes what it says, in every mode", T, float, double) {
    static constexpr auto f = [](in<T, n> x, out<T, n> y, acc<T, n> total, var<T, n> v) {
        y = must<mode::write>(softplus(x));
        total += must<mode::add_to>(softplus(x + 1));
        update(v, must<mode::in_place>(softplus(v)));
    };
    static_assert(plan<f>.temporaries == 0);
    holds<f>([](auto& run) {
        std::vector<T> y(19);
        std::vector<T> total(19, 10);
        std::vector<T> v(19, 200);
        run(std::vector<T>(19, -1), y, total, v);
        CHECK(y[18] == doctest::Approx(0.3132617));
        CHECK(total[0] == doctest::Approx(10.6931472));
        CHECK(v[17] == 200);
    });
}

struct everything_op {
    WEFT_HOST_DEVICE static constexpr auto apply(auto x, auto y) {
        auto t = sqrt(abs(x) + 1) * rsqrt(y * y + 1) - expm1(x) / (2 + sin(y)) + cos(x) * tanh(y);
        t += erf(x) - sigmoid(y) + pow(abs(x), 1.5) + log(3 + y);
        t -= floor(x) + ceil(y) * round(x) + minimum(0.5, relu(y)) + clip(x, -1, y);
        return where(((x < y) & !(x >= 1)) | (y == 0) | ((x > 1.5) & (y != x) & (y <= 1)), t, -t);
    }
};

TEST_CASE("the functions mean in a body what they mean on tensors") {
    static constexpr auto f = [](in<double, n> x, in<double, n> y, out<double> error) {
        error = max(abs(op<everything_op>(x, y) - everything_op::apply(tensor(x), tensor(y))));
    };
    each_way<f>([](auto& run) {
        std::vector<double> x;
        std::vector<double> y;
        for (int i = 0; i < 101; ++i) x.push_back(2 * std::sin(i)), y.push_back(2 * std::cos(3 * i));
        double error = 1;
        run(x, y, error);
        CHECK(error < 1e-13);
    });
}

struct weighted_op {
    template <class V>
    WEFT_HOST_DEVICE static V apply(V a, V b, V c, V d, V e, V f, V g, V h) {
        return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g - h;
    }
};

TEST_CASE_TEMPLATE("eight operands broadcast, and literals take the tensors' type", T, float, std::int32_t) {
    static constexpr auto f = [](in<T> s, in<T, n> x, in<T, m, 1> column, out<T, m, n> y) {
        y = op<weighted_op>(s, 1, s, x, column, 2, x * x, s);
    };
    static_assert(plan<f>.kernels == 1);
    holds<f>([](auto& run) {
        std::vector<T> y(4);
        run(T{10}, std::vector<T>{1, 2}, std::vector<T>{0, 100}, y);
        CHECK(y == std::vector<T>{55, 80, 555, 580});
    });
}

struct near_op {
    static constexpr bool commutative = true;
    WEFT_HOST_DEVICE static auto apply(auto a, auto b) { return abs(a - b) < 0.5; }
};

struct gamma_op {
    static constexpr bool vectorizes = false;
    static double apply(double x) { return x > 0 ? std::tgamma(x) : 0; }
};

TEST_CASE("a body may compare, commute, or take single elements") {
    static constexpr auto f = [](in<double, n> a, in<double, n> b, out<double, n> y) {
        y = where(op<near_op>(a, b) & op<near_op>(b, a), op<gamma_op>(a), -1);
    };
    static_assert(plan<f>.nodes == 4 && plan<f>.kernels == 1);
    holds<f>([](auto& run) {
        std::vector<double> y(3);
        run(std::vector{4., 5., -3.}, std::vector{4.1, 0., -3.}, y);
        CHECK(y == std::vector{6., -1., 0.});
    });
}

template <int Amount>
struct plus_op {
    static constexpr const char* name = "exp";
    WEFT_HOST_DEVICE static auto apply(auto x) { return x + Amount; }
};

TEST_CASE("operations of one name are not one operation, in a graph or among its kernels") {
    static constexpr auto f = [](in<float, n> x, in<float, m> w, out<float, n> y, out<float, m> z, out<float> s) {
        y = op<plus_op<1>>(x);
        z = op<plus_op<2>>(w);
        s = sum(op<plus_op<3>>(x) * op<plus_op<4>>(x) + op<plus_op<3>>(x));
    };
    holds<f>([](auto& run) {
        floats y(1);
        floats z(2);
        float s = 0;
        run(floats{1}, floats{1, 2}, y, z, s);
        CHECK(y == floats{2});
        CHECK(z == floats{3, 4});
        CHECK(s == 24);
    });
}

}  // namespace
