#include <doctest/doctest.h>

#include <harness/operations.hpp>
#include <weft/check.hpp>

using namespace weft;
using namespace harness;

namespace {

using row = tensor<float, 19>;
using grid = tensor<double, 5, 7>;

TEST_CASE("honest operations pass") {
    constexpr auto n = dim<"n">;
    CHECK(check_operation<grid>(foo).message() == "");
    CHECK(check_operation<tensor<std::int32_t, 4, 1, 3>>(adding_foo).message() == "");
    CHECK(check_operation<tensor<float, n>, tensor<float, n>>(two, {}, given(n, 33)).message() == "");
    CHECK(check_operation<row>(stamp, {.prepare = [] { stamp_op::calls = 0; }}).message() == "");
}

TEST_CASE("every declared mode is run") {
    stores.clear();
    REQUIRE(check_operation<row, row>(two).ok());
    const std::string used = modes_used();
    for (const char* pair :
         {"write write", "add_to add_to", "in_place write", "write in_place", "write skip", "skip write"})
        CHECK(used.find(pair) != std::string::npos);
}

enum class lie : unsigned char {
    overwrites_in_add_to,
    adds_in_write,
    leaves_a_gap,
    reads_behind,
    writes_past_the_end,
    reads_past_the_end,
    ignores_strides,
    counts_forward,
    writes_its_operand,
    overruns_scratch,
    trusts_scratch,
    keeps_state
};

/// Copies its operand, and does one thing wrong.
template <lie Lie>
struct liar : same_shape {
    static constexpr const char* name = "liar";
    using modes = mode_list<mode::write, mode::add_to, mode::in_place>;
    using reads = read_list<same_element>;

    static tensor<float, 5> scratch(row) { return {}; }

    template <class Mode>
    static void run(sink<Mode, float, 1> y, operand<float, 1> x, std::span<float> room) {
        static float calls = 0;
        float* const raw = y.data(Mode{});
        const std::int64_t last = x.size() - 1;
        for (std::int64_t i = 0; i <= last; ++i) {
            if (Lie == lie::overwrites_in_add_to) raw[i * y.stride(0)] = x(i);
            else if (Lie == lie::adds_in_write) y(i) += x(i);
            else if (Lie == lie::reads_behind) y(i) = x(i > 0 ? i - 1 : 0);
            else if (Lie == lie::reads_past_the_end) y(i) = x(i + 1);
            else if (Lie == lie::ignores_strides) y(i) = x.data()[i];
            else if (Lie == lie::counts_forward) y(i) = x.data()[i * std::abs(x.stride(0))];
            else if (Lie == lie::trusts_scratch) y(i) = x(i) + room[0];
            else if (Lie == lie::keeps_state) y(i) = x(i) + ++calls;
            else if (Lie != lie::leaves_a_gap || i < last) y(i) = x(i);
        }
        if (Lie == lie::writes_past_the_end) y(last + 1) = 0;
        if (Lie == lie::writes_its_operand) *const_cast<float*>(x.data()) = 0;
        if (Lie == lie::overruns_scratch) room.data()[room.size()] = 0;
    }
};

template <lie Lie>
void is_caught(const std::string& words) {
    const std::string message = check_operation<row>(op<liar<Lie>>).message();
    CAPTURE(message);
    CHECK(message.starts_with("weft: liar: " + words));
}

TEST_CASE("operations that lie are caught") {
    is_caught<lie::overwrites_in_add_to>("in add_to, element 0 of result 0 is");
    is_caught<lie::adds_in_write>("in write, element 0 of result 0 ");
    is_caught<lie::leaves_a_gap>("in write, element 18 of result 0 is never stored");
    is_caught<lie::reads_behind>("in_place over operand 0, element 2 of result 0 is");
    is_caught<lie::writes_past_the_end>("in write, it writes outside result 0");
    is_caught<lie::reads_past_the_end>("in write, element 18");
    is_caught<lie::ignores_strides>("in write on padded strides");
    is_caught<lie::counts_forward>("in write on negative strides");
    is_caught<lie::writes_its_operand>("in write, it changes operand 0");
    is_caught<lie::overruns_scratch>("in write, it writes outside its memory in the workspace");
    is_caught<lie::trusts_scratch>("in write, element 0");
    is_caught<lie::keeps_state>("in write, element 0");
}

/// Its second result is built on the first, which therefore cannot be skipped.
struct leaning_op {
    using modes = mode_list<mode::write, mode::skip>;
    static std::pair<row, row> shape(row) { return {}; }

    template <class First>
    static void run(sink<First, float, 1> first, auto second, auto x) {
        for (std::int64_t i = 0; i < x.size(); ++i)
            first(i) = x(i), second(i) = std::is_same_v<First, mode::skip> ? 0 : x(i);
    }
};

TEST_CASE("a result that depends on a skipped one is caught") {
    CHECK(
        check_operation<row>(op<leaning_op>).message().starts_with("weft: leaning_op: with all but result 1 skipped"));
}

template <int Sign>
struct commuting_op {
    static constexpr bool commutative = true;
    static constexpr std::string_view name = "commuting";
    static auto apply(auto a, auto b) { return a + Sign * b; }
};

TEST_CASE("a false claim to commute is caught") {
    CHECK(check_operation<row, row>(op<commuting_op<1>>).ok());
    CHECK(check_operation<row, row>(op<commuting_op<-1>>).message() == "weft: commuting: it is not commutative");
}

/// `a * a * b`
template <int Factor>
struct square_times {
    template <class Tensor>
    static Tensor shape(Tensor, Tensor) {
        return {};
    }

    static void run(auto y, auto a, auto b) {
        y.for_each_index([&](auto... i) { y(i...) = a(i...) * a(i...) * b(i...); });
    }
    static constexpr auto derivative(auto gradient, auto a, auto b) {
        return std::pair(Factor * a * b * gradient, a * a * gradient);
    }
};

TEST_CASE("a derivative is compared with differences") {
    CHECK(check_operation<row, row>(op<square_times<2>>).message() == "");
    CHECK(check_operation<grid, grid>(op<square_times<2>>).message() == "");
    CHECK(check_operation<row, row>(op<square_times<3>>).message().find("its derivative by element") !=
          std::string::npos);
}

}  // namespace
