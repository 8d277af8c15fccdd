#include <harness/agree.hpp>
#include <harness/plans.hpp>

using namespace weft;
using namespace harness;

namespace {

template <auto F, class... Options>
constexpr auto guards() {
    return std::ranges::count_if(plan_of<F, Options...>().instructions,
                                 [](const detail::instruction& line) { return line.guard != detail::none; });
}

template <auto F, class... Options>
constexpr auto paired_accesses() {
    return std::ranges::count(plan_of<F, Options...>().accesses, true, &detail::access::paired);
}

constexpr void triangle(in<double, n, m> x, out<double, n, m> y) {
    const auto is_below = expand_dims<1>(iota<n>(x)) > iota<m>(x);
    y = where(is_below, exp(x / 8) / sqrt(x * x + 1), x);
}

constexpr void coast(in<bool, n, m> is_land, in<float, n, m> x, out<float, n, m> y, out<float, n, m> z) {
    const auto shared = sqrt(x * x + 2);
    y = where(is_land, x, log(shared) / shared);
    z = shared;
}

template <class T>
constexpr void fields(in<T, n, 2, 2> x, var<T, n, 3> y) {
    auto next = y + 0;
    next(whole, 0) = x(whole, 0, 0) * x(whole, 1, 1) - y(whole, 1);
    next(whole, 1) = x(whole, 0, 1) * x(whole, 1, 0) + y(whole, 0);
    update(y, next);
}

constexpr void moments(in<double, n> x, in<double, n> w, out<double, 10, n> y) {
    using row = tensor<double, n>;
    row terms[] = {x, x, x, x, x, x, x, x, x, x};
    for (int round = 0; round < 3; ++round)
        for (int k = 0; k < 10; ++k) terms[k] = terms[k] * w / 8 + k;
    for (int k = 0; k < 10; ++k) y(k) = terms[k];
}

constexpr void reactions(in<double, 30, n> amount, out<double, 30, n> change) {
    change = zeros_like(amount);
    for (int r = 0; r < 45; ++r) {
        const auto rate = (1 + r) * amount(r % 30) * amount(r * 7 % 29);
        change(r % 30) -= rate;
        change(r * 11 % 23) += rate;
    }
}

template <int Rows, bool Peeks>
constexpr void totals(in<double, n> x, out<double, 3, n> y, out<double, n> seen) {
    y = full_like(broadcast<3, n>(x), 2);
    seen = x;
    for (int row = 0; row < Rows; ++row) {
        y(row) += x;
        y(0) -= 3 * x;
        if (Peeks && row == 1) seen = sum<0>(y);
    }
}

constexpr void lattice(in<double, 19, n> f, out<double, n> flux) { flux = (f(1) - f(18)) / (sum<0>(f * f) + 1); }

template <class T>
constexpr void ramps(in<T, n, m> x, out<T, n, m> y, out<T, n> moment) {
    y = x * cast<T>(flip<0>(iota<m>(x))) + cast<T>(expand_dims<1>(iota<n>(x)));
    moment = sum<1>(take<1>(x, maximum(iota<m>(x), 1)) * cast<T>(iota<m>(x)));
}

template <class T>
constexpr void zipped(in<T, 2, n> x, out<T, n, 2> y) {
    y = transpose(x);
}

}  // namespace

TEST_CASE("a long formula is one kernel, and needs no temporary") {
    static_assert(plan<reactions>.kernels == 1 && plan<reactions, without<gain::long_kernels>>.temporaries > 0);
    static constexpr target_record few_accesses{.fusion = {.long_kernel_accesses = 8}};
    static_assert(plan<reactions, tuned_for<few_accesses>>.kernels > 1);
    agree<reactions>({{{"n", 3}}, {{"n", 21}}});
}

TEST_CASE("a fill stays where a slice is not overwritten, or is read before that") {
    static_assert(plan<totals<3, false>>.kernels == 1);
    agree<totals<3, false>>();
    agree<totals<2, false>>();
    agree<totals<3, true>>();
}

TEST_CASE("the axis of a lattice is unrolled where the graph picks from it") {
    static_assert(plan_of<lattice>().steps.size == 1 && plan_of<lattice>().steps[0].reduced_axes == 0);
    agree<lattice>();
}

TEST_CASE("a loop counts an iota in either direction, and its spare lanes stay within it") {
    constexpr auto counts = [](const detail::schedule& all) {
        return std::ranges::count(all.instructions, detail::action::count, &detail::instruction::act);
    };
    static_assert(counts(plan_of<ramps<double>>()) > 0 &&
                  counts(plan_of<ramps<double>, without<gain::integer_vectors>>()) == 0);
    static_assert(counts(plan_of<ramps<float>>()) == 0);
    agree<ramps<double>>();
    agree<ramps<float>>();
}

TEST_CASE("structs of two fields are stored in whole vectors") {
    static_assert(paired_accesses<zipped<float>>() == 2 &&
                  paired_accesses<zipped<float>, without<gain::paired_fields>>() == 0);
    agree<zipped<float>>();
    agree<zipped<double>>();
}

TEST_CASE("vectors skip the slow operations that none of their lanes needs") {
    static_assert(guards<triangle>() > 0 && guards<triangle, without<gain::skipping>>() == 0);
    agree<triangle>();
}

TEST_CASE("an operation that has a use outside its arm is not skipped") {
    static_assert(guards<coast>() == 2);
    agree<coast>();
    constexpr std::size_t count = 67;
    bool is_land[count];
    std::ranges::fill(is_land, true);
    is_land[40] = false;
    floats y = nans(count), z = nans(count);
    program<coast>()(given(n, 1), is_land, floats(count, 1), y, z);
    CHECK(std::ranges::count(y, 1.0F) == count - 1);
    CHECK(y[40] == doctest::Approx(std::log(3.0) / 2 / std::sqrt(3.0)));
    CHECK(std::ranges::count(z, std::sqrt(3.0F)) == count);
}

TEST_CASE("neighbouring fields of an array of structs move together") {
    static_assert(paired_accesses<fields<float>>() >= 6);
    agree<fields<float>>();
    agree<fields<double>>();
}

TEST_CASE("a body with many values in flight computes one result after the other") {
    constexpr auto first_store = [](const detail::schedule& plan) {
        return std::ranges::find(plan.instructions, detail::action::store, &detail::instruction::act) -
               plan.instructions.begin();
    };
    static_assert(first_store(plan_of<moments>()) < first_store(plan_of<moments, without<gain::instruction_order>>()));
    agree<moments>();
}
