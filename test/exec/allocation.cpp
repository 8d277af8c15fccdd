#include <doctest/doctest.h>

#include <cstdlib>
#include <vector>
#include <weft/weft.hpp>

// Built with -fno-exceptions and -fno-rtti.

using namespace weft;

namespace {

int allocations = 0;

constexpr auto n = dim<"n">;

constexpr void attends(in<float, n, 8> x, out<float, n, 8> y) { y = matmul(softmax<1>(matmul(x, transpose(x))), x); }

}  // namespace

// NOLINTBEGIN(misc-new-delete-overloads): the library's operator delete calls free
void* operator new(std::size_t bytes) { return ++allocations, std::malloc(bytes); }

void* operator new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t&) noexcept {
    return ++allocations, std::aligned_alloc(static_cast<std::size_t>(alignment), bytes);
}
// NOLINTEND(misc-new-delete-overloads)

TEST_CASE("after reserve, no call allocates") {
    const std::vector<float> x(2400, 1);
    std::vector<float> y(2400);
    program<attends> run;
    const int at_first = allocations;
    bool ok = run.try_reserve(given(n, 300)).ok();
    const int reserved = allocations;
    for (int rows = 0; rows <= 300; rows += 25)
        ok = ok && run.try_run(view(x.data(), {rows, 8}), view(y.data(), {rows, 8})).ok();
    const int at_last = allocations;
    CHECK(ok);
    CHECK(reserved == at_first + 1);
    CHECK(at_last == reserved);
    CHECK(y.back() == doctest::Approx(1));
}

TEST_CASE("without exceptions, a refusal is a status") {
    std::vector<float> y(8);
    CHECK(!program<attends>().try_run(std::vector<float>(16), y).ok());
}
