#include <doctest/doctest.h>

#include <string>
#include <vector>
#include <weft/kernels/contract.hpp>
#include <weft/weft.hpp>

using namespace weft;
using detail::operation_pass;
using detail::pass_stage;

namespace {

using row = tensor<float, 3>;

// The parts of a library kernel that negates its operand. Each kernel adds a signature to the result.

struct shape_part {
    static row shape(row) { return {}; }
};

template <int Signature>
struct run_part {
    static void run(auto y, auto x) {
        for (int i = 0; i < 3; ++i) y(i) = Signature - x(i);
    }
};

struct reference_part {
    using reference = run_part<200>;
};

struct device_part {
    static auto element_formula(const auto&, auto x) {
        return [x](const std::int64_t* index) { return -x(*index); };
    }
};

struct derivative_part {
    static constexpr row derivative(row gradient, row) { return -gradient; }
};

template <class... Parts>
struct made_of : Parts... {};

using base = detail::ops::library_operation;
using cpu_part = run_part<100>;
using complete = made_of<base, shape_part, cpu_part, reference_part, device_part, derivative_part>;
using users = made_of<shape_part, cpu_part, reference_part, device_part, derivative_part>;

template <class... Parts>
constexpr bool is_complete = detail::library_kernel<made_of<base, Parts...>, row>;

static_assert(detail::library_kernel<complete, row>);
static_assert(!detail::library_kernel<complete, tensor<float, 4>>);
static_assert(!detail::library_kernel<users, row>);
static_assert(!is_complete<cpu_part, reference_part, device_part, derivative_part>);
static_assert(!is_complete<shape_part, reference_part, device_part, derivative_part>);
static_assert(!is_complete<shape_part, cpu_part, device_part, derivative_part>);
static_assert(!is_complete<shape_part, cpu_part, reference_part, derivative_part>);
static_assert(!is_complete<shape_part, cpu_part, reference_part, device_part>);

template <class Op>
constexpr void calls(in<float, 3> x, out<float, 3> y) {
    y = op<Op>(x);
}

template <class Op, class... Options>
float first_result() {
    const std::vector<float> x{1, 2, 3};
    std::vector<float> y(3);
    program<calls<Op>, Options...>()(x, y);
    return y[0];
}

std::string passes_run;

template <char Name, pass_stage Stage>
constexpr operation_pass logging{.stage = Stage, .run = [](detail::graph&, const detail::tuning&) {
                                     passes_run += Name;
                                     return false;
                                 }};

struct serial_number {
    int value;
};

template <char Name, pass_stage Stage, int Serial>
struct with_pass : complete {
    static constexpr const operation_pass* pass = &logging<Name, Stage>;

    template <class... Slots>
    static constexpr serial_number facts() {
        return {Serial};
    }
};

constexpr void brings_passes(in<float, 3> x, out<float, 3> y) {
    const row first = op<with_pass<'a', pass_stage::invariants_marked, 1>>(x);
    const row second = op<with_pass<'b', pass_stage::simplified, 2>>(first);
    const row third = op<with_pass<'c', pass_stage::simplified, 3>>(op<complete>(second));
    y = op<with_pass<'b', pass_stage::simplified, 4>>(third);
}

}  // namespace

TEST_CASE("the option reference runs a library kernel's reference") {
    CHECK(first_result<complete>() == 99);
    CHECK(first_result<complete, reference>() == 199);
}

TEST_CASE("a member named reference means nothing in a user's operation") {
    CHECK(first_result<users, reference>() == 99);
}

TEST_CASE("each pass that operations bring along runs once, at its stage") {
    detail::graph g;
    detail::trace(g, brings_passes);
    detail::run_operation_passes<pass_stage::simplified>(g, {});
    CHECK(passes_run == "bc");
    detail::run_operation_passes<pass_stage::invariants_marked>(g, {});
    CHECK(passes_run == "bca");
}

TEST_CASE("an operation's facts are found under their own type alone") {
    detail::graph g;
    detail::trace(g, brings_passes);
    std::vector<int> serials;
    for (const detail::node& n : g.nodes) {
        if (n.kind != detail::family::call) continue;
        CHECK(!detail::has_facts<int>(*n.op));
        if (detail::has_facts<serial_number>(*n.op)) serials.push_back(detail::facts_of<serial_number>(*n.op).value);
    }
    CHECK(serials == std::vector{1, 2, 3, 4});
}
