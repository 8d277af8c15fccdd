#include <sys/mman.h>

#include <harness/agree.hpp>
#include <harness/plans.hpp>
#include <numeric>

using namespace weft;
using namespace harness;

namespace {

template <auto F, class... Options>
constexpr auto struct_fields() {
    return std::ranges::count_if(plan_of<F, Options...>().instructions,
                                 [](const detail::instruction& line) { return line.field.count != 0; });
}

template <class T, int Size>
constexpr void mix(in<T, n, Size> x, out<T, n, Size> y) {
    for (int k = 0; k < Size; ++k) y(whole, k) = maximum(x(whole, (k + 1) % Size), x(whole, k) + 1);
}

constexpr void rotate(var<float, n, 3> v) {
    update(v, concat<1>(v(whole, range<1, 3>) * 2, v(whole, range<0, 1>) - v(whole, range<2, 3>)));
}

constexpr void leave_one(in<float, n> x, var<float, n, 3> y) {
    auto next = y + 0;
    next(whole, 0) = x;
    next(whole, 2) = -x;
    update(y, next);
}

constexpr void neighbours(in<float, n + 1, 2> x, out<float, n> y, out<float> total) {
    y = x(range<1>, 0) - x(range<0, -1>, 0) * x(range<0, -1>, 1);
    total = sum(x(whole, 0) * x(whole, 1));
}

constexpr void middle(in<float, n, 3> x, out<float, n> y) { y = x(whole, 1) + 1; }

constexpr void determinants(in<float, n, 2, 2> x, out<float, n> y) {
    y = x(whole, 0, 0) * x(whole, 1, 1) - x(whole, 0, 1) * x(whole, 1, 0);
}

template <class T, int Rows, int Columns>
constexpr void transposes(in<T, n, Rows, Columns> x, out<T, n, Columns, Rows> y) {
    y = permute<0, 2, 1>(x);
}

}  // namespace

TEST_CASE("structs of any size and type move in whole vectors") {
    static_assert(struct_fields<mix<float, 3>>() == 6 &&
                  struct_fields<mix<float, 3>, without<gain::paired_fields>>() == 0);
    agree<mix<float, 3>>();
    agree<mix<float, 4>>();
    agree<mix<double, 6>>();
    agree<mix<std::uint8_t, 3>>();
    agree<mix<std::int32_t, 2>>();
    agree<rotate>();
    agree<neighbours>();
}

TEST_CASE("the fields that a loop does not store keep their values") {
    static_assert(struct_fields<leave_one>() == 0);
    agree<leave_one>();
}

TEST_CASE("a load of some fields stays within its array") {
    static_assert(struct_fields<middle>() == 1);
    constexpr std::size_t fence = 1 << 16, count = 64;
    auto* const pages =
        static_cast<char*>(mmap(nullptr, 2 * fence, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    REQUIRE(mprotect(pages + fence, fence, PROT_NONE) == 0);
    const std::span x(reinterpret_cast<float*>(pages + fence) - 3 * count, 3 * count);
    std::iota(x.begin(), x.end(), 0.0F);
    floats y = nans(count);
    program<middle>()(x, y);
    for (std::size_t i = 0; i < count; ++i) CHECK(y[i] == x[3 * i + 1] + 1);
    munmap(pages, 2 * fence);
}

TEST_CASE("fields that only have the stride of a struct are found where they lie") {
    constexpr std::int64_t count = 64;
    floats x(8 * count), y = nans(count);
    std::iota(x.begin(), x.end(), 0.0F);
    program<determinants>()(view<const float, 3>{x.data(), {count, 2, 2}, {4, 4 * count, 1}}, y);
    CHECK(y == floats(count, -4 * count));
}

TEST_CASE("batches of small matrices are transposed, as structs or in squares") {
    static_assert(struct_fields<transposes<float, 5, 5>>() == 50 && struct_fields<transposes<float, 7, 6>>() == 0);
    agree<transposes<double, 2, 2>>();
    agree<transposes<float, 2, 3>>();
    agree<transposes<float, 5, 5>>();
    agree<transposes<float, 7, 6>>();
    agree<transposes<double, 9, 8>>();
    agree<transposes<std::int32_t, 17, 4>>();
}
