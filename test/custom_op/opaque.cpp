#include <harness/agree.hpp>
#include <harness/operations.hpp>

using namespace weft;
using namespace harness;

namespace {

using line = in<float, n>;
const floats x12{1, 2};
const floats x1020{10, 20};

/// Checks a graph of two inputs and an output: its result in every way, and the modes of the default plan.
template <auto F>
void gives(const floats& wanted, const std::string& modes) {
    holds<F>([&](auto& run) {
        floats y = nans(2);
        run(x12, x1020, y);
        CHECK(y == wanted);
    });
    floats y(2);
    stores.clear();
    program<F>()(x12, x1020, y);
    CHECK(modes_used() == modes);
}

template <auto Foo>
constexpr void headline(line a, line b, out<float, n> y) {
    auto t = Foo(a);
    t += Foo(b);
    y = t;
}

TEST_CASE("a sum of two calls is a write and an add_to on the caller's memory") {
    static_assert(plan<headline<foo>>.kernels == 2 && plan<headline<foo>>.temporaries == 0);
    gives<headline<foo>>({44, 22}, "write add_to");
    floats y(2);
    program<headline<foo>>()(x12, x1020, y);
    CHECK(stores.at(0).memory == y.data());
    CHECK(stores.at(1).memory == y.data());
}

TEST_CASE("an operation that only has write goes through a temporary") {
    static_assert(plan<headline<writing_foo>>.temporaries == 1);
    gives<headline<writing_foo>>({44, 22}, "write write");
}

TEST_CASE("an operation that only has add_to gets zeros") {
    static_assert(plan<headline<adding_foo>>.temporaries == 0);
    gives<headline<adding_foo>>({44, 22}, "add_to add_to");
}

TEST_CASE("the call that can add goes second, on either side of the sum") {
    static constexpr auto f = [](line a, line b, out<float, n> y) {
        const auto first = foo(a);
        y = first + writing_foo(b);
    };
    static_assert(plan<f>.temporaries == 0);
    gives<f>({44, 22}, "write add_to");
}

TEST_CASE("a call adds to a pointwise value, a product and a constant") {
    static constexpr auto pointwise = [](line a, line b, out<float, n> y) { y = foo(b) + 3 * a; };
    static constexpr auto demanded = [](line a, line b, out<float, n> y) {
        auto t = zeros_like(a);
        t += must<mode::add_to>(foo(a));
        t += must<mode::add_to>(foo(b));
        y = relu(t + 1);
    };
    static constexpr auto product = [](in<float, n, n> a, line b, out<float, n> y) {
        y = matmul(a, b) + must<mode::add_to>(foo(b));
    };
    static_assert(plan<pointwise>.temporaries + plan<demanded>.temporaries + plan<product>.temporaries == 0);
    gives<pointwise>({43, 26}, "add_to");
    gives<demanded>({45, 23}, "add_to add_to");
    agree<product>();
}

TEST_CASE("an accumulator that is read later, or by the call, is not added to") {
    static constexpr auto later = [](line a, line b, out<float, n> y) {
        const auto t = foo(a);
        const auto s = t + writing_foo(b);
        y = (t + foo(b)) * t - s;
    };
    static constexpr auto itself = [](line a, line, out<float, n> y) {
        auto t = foo(a);
        t += foo(t);
        y = t;
    };
    gives<later>({132, 22}, "write write write");
    gives<itself>({8, 10}, "write write");
}

TEST_CASE("calls add straight into an acc, a slice and a variable") {
    static constexpr auto f = [](line a, line b, acc<float, n> total, acc<float, 3, n> rows,
                                 var<float, n, any_stride> v) {
        total += foo(a) + foo(b);
        rows(1) += foo(a * b);
        update(v, v + must<mode::add_to>(foo(flip<0>(a))));
    };
    agree<f>();
    floats total{100, 100};
    floats rows(6, 1);
    floats v{5, 6};
    stores.clear();
    program<f>()(x12, x1020, total, rows, v);
    CHECK(modes_used() == "add_to add_to add_to add_to");
    CHECK(total == floats{144, 122});
    CHECK(rows == floats{1, 1, 81, 21, 1, 1});
    CHECK(v == floats{7, 10});
    static_assert(plan<f>.temporaries == 1, "the product a * b");
}

struct histogram_op {
    using modes = mode_list<mode::write, mode::add_to>;

    template <auto N>
    static tensor<std::int64_t, 3> shape(tensor<std::int32_t, N>) {
        return {};
    }

    static void run(auto counts, operand<std::int32_t, 1> values) {
        counts.clear();
        for (std::int64_t i = 0; i < values.size(); ++i) counts(values(i)) += 1;
    }
};

TEST_CASE("an operation that clears its result does so only in write") {
    static constexpr auto f = [](in<std::int32_t, n> a, in<std::int32_t, m> b, out<std::int64_t, 3> y) {
        y = op<histogram_op>(a) + op<histogram_op>(b);
    };
    static_assert(plan<f>.temporaries == 0);
    holds<f>([](auto& run) {
        longs y(3, -7);
        run(std::vector{0, 2, 2}, std::vector{2, 0}, y);
        CHECK(y == longs{2, 0, 3});
        run(std::vector<int>{}, std::vector<int>{}, y);
        CHECK(y == longs{0, 0, 0});
    });
}

TEST_CASE("an unused result is skipped, and has no storage") {
    static constexpr auto f = [](line a, line b, out<float, n> y) { y = std::get<1>(two(a, b)); };
    static_assert(plan<f>.kernels == 1 && plan<f>.temporaries == 0);
    gives<f>({-19, -8}, "skip write");
}

TEST_CASE("each result has its own mode") {
    static constexpr auto f = [](var<float, n> v, line b, acc<float, n> total) {
        const auto [next, difference] = two(v, b);
        total += difference;
        update(v, must<mode::in_place>(next));
    };
    static_assert(plan<f>.kernels == 1 && plan<f>.temporaries == 0);
    agree<f>();
    floats v = x12;
    floats total{100, 100};
    stores.clear();
    program<f>()(v, x1020, total);
    CHECK(modes_used() == "in_place add_to");
    CHECK(v == floats{2, 3});
    CHECK(total == floats{81, 92});
}

TEST_CASE("a result replaces only an operand that is read in step, and is dead") {
    static constexpr auto chain = [](line a, line b, out<float, n> y) { y = mixed(foo(a), b); };
    static constexpr auto both = [](line a, line, out<float, n> y) {
        const auto t = foo(a);
        y = mixed(t, t);
    };
    static constexpr auto reversed = [](var<float, n> v) { update(v, foo(v)); };
    static_assert(plan<chain>.temporaries == 0 && plan<both>.temporaries == 1 && plan<reversed>.temporaries == 1);
    gives<chain>({-16, -8}, "write in_place");
    gives<both>({2, -2}, "write write");
    agree<reversed>();
}

struct butterfly_op : fork_op {
    void run(auto sum, auto difference, auto a, auto b) const {
        for (std::int64_t i = 0; i < a.size(); ++i) sum(i) = a(i) + b(i), difference(i) = a(i), difference(i) -= b(i);
    }
};

TEST_CASE("a kernel with several results works in place only on demand") {
    static constexpr auto f = [](var<float, n> a, line b, out<float, n> y) {
        const auto [sum, difference] = op<butterfly_op>(a, b);
        update(a, sum), y = difference;
    };
    agree<f>();
}

TEST_CASE("a computed value that is broadcast for a call is stored at its own size") {
    static constexpr auto f = [](in<float> s, out<float, n> y) { y = foo(broadcast<n>(2 * s)); };
    static_assert(plan<f>.workspace_bytes(given(n, 1000)) == 64);
    agree<f>();
}

enum class side : unsigned char { left, right };

/// Sorts into scratch space, and keeps two elements from one end, times a factor, plus an offset.
struct extremes_op {
    template <auto N>
    static std::pair<tensor<float, 1, 2>, tensor<bool>> shape(tensor<float, N>) {
        return {};
    }
    template <auto N>
    static tensor<float, N> scratch(tensor<float, N>) {
        return {};
    }

    static void run(sink<mode::write, float, 2> y, sink<mode::write, bool, 0> was_sorted, operand<float, 1> x, side end,
                    float factor, std::int64_t offset, std::span<float> room) {
        for (std::size_t i = 0; i < room.size(); ++i) room[i] = x(i);
        was_sorted() = std::ranges::is_sorted(room);
        std::ranges::sort(room);
        for (std::size_t i = 0; i < 2; ++i)
            y(0, i) = factor * room[end == side::left ? i : room.size() - 1 - i] + static_cast<float>(offset);
    }
};

TEST_CASE("attributes and scratch space reach the kernel, and equal calls merge") {
    static constexpr auto f = [](line a, out<float, 3, 2> y) {
        for (int i = 0; i < 3; ++i) y(i) = op<extremes_op>(a, i == 1 ? side::right : side::left, 0.5F, n).first(0);
    };
    static_assert(plan<f>.nodes == 5, "two calls and three slices");
    holds<f>([](auto& run) {
        floats y = nans(6);
        run(floats{8, 2, 6, 4}, y);
        CHECK(y == floats{5, 6, 8, 7, 5, 6});
    });
}

struct log_op {
    static constexpr bool has_effect = true;
    static inline floats seen;

    static void shape(tensor<float>) {}
    static void run(operand<float, 0> x) { seen.push_back(x()); }
};

TEST_CASE("effects are never merged, dropped or reordered") {
    static constexpr auto f = [](line a, out<float, n> y) {
        const auto first = stamp(a);
        stamp(a);
        op<log_op>(sum(a));
        const auto third = stamp(a);
        op<log_op>(a(0));
        op<log_op>(a(0));
        y = first + 100 * third;
    };
    each_way<f>([](auto& run) {
        floats y = nans(2);
        stamp_op::calls = 0, log_op::seen = {};
        run(x12, y);
        CHECK(y == floats{402, 503});
        CHECK(log_op::seen == floats{3, 1, 1});
    });
}

TEST_CASE("a kernel gets views, broadcasts, constants and column-major memory as they are") {
    static constexpr auto f = [](in<float, n, m, col_major> a, in<float, m> b, out<float, n, m, any_stride> y,
                                 out<float, m, n> z) {
        y = foo(broadcast<n, m>(b)) + foo(full_like(a, 3)) + foo(flip<1>(a));
        z = foo(transpose(a)) + cast<float>(foo(iota<n>(a)));
    };
    agree<f>();
}

struct windows_op {
    template <class T, auto N>
    static tensor<T, N - 2, 3> shape(tensor<T, N>) {
        return {};
    }
    static constexpr auto view(auto i, auto k) { return i + k; }
};

struct superdiagonal_op {
    template <class T, auto N>
    static tensor<T, N - 1> shape(tensor<T, N, N>) {
        return {};
    }
    static constexpr auto view(auto i) { return std::tuple(i, i + 1); }
};

TEST_CASE("a declared view needs no memory, and keeps its base from being overwritten") {
    static constexpr auto shared = [](line a, out<float, n - 2> y) { y = sum<1>(op<windows_op>(a)); };
    static constexpr auto copied = [](line a, out<float, n - 2> y) { y = sum<1>(copy(op<windows_op>(a))); };
    static constexpr auto smooth = [](var<float, n> v) { update(v(range<1, -1>), sum<1>(op<windows_op>(v))); };
    static_assert(plan<shared>.temporaries == 0 && plan<copied>.temporaries == 1 && plan<smooth>.temporaries == 1);
    agree<shared>(), agree<copied>();
    holds<smooth>([](auto& run) {
        floats v{1, 2, 4, 8, 16};
        run(v);
        CHECK(v == floats{1, 7, 14, 28, 16});
    });
}

TEST_CASE("a declared view can move along two axes at once") {
    static constexpr auto f = [](in<float, n, n> a, out<float, n - 1> y) { y = op<superdiagonal_op>(a + 1); };
    holds<f>([](auto& run) {
        floats y = nans(2);
        run(floats{1, 2, 3, 4, 5, 6, 7, 8, 9}, y);
        CHECK(y == floats{3, 7});
    });
}

struct doubled_stride_op : same_shape {
    static constexpr auto view(auto i) { return 2 * i; }
};

TEST_CASE("a declared view that leaves its operand is refused before any write") {
    static constexpr auto f = [](line a, out<float, n> y) { y = op<doubled_stride_op>(a); };
    floats y{7, 7};
    CHECK(program<f>().try_run(x12, y).message().find("the slice does not fit: 3 is beyond 2") != std::string::npos);
    CHECK(y == floats{7, 7});
}

}  // namespace
