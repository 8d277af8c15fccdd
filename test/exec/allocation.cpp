#include <doctest/doctest.h>

#include <audio/effect.hpp>
#include <cstdlib>
#include <vector>
#include <weft/nn.hpp>

// Built with -fno-exceptions and -fno-rtti.

using namespace weft;

namespace {

int allocations = 0;

constexpr auto n = dim<"n">;

constexpr void attends(in<float, n, 8> x, out<float, n, 8> y) { y = matmul(softmax<1>(matmul(x, transpose(x))), x); }

constexpr void trains(params p, in<float, n, 1, 4, 4> x, in<std::int64_t, n> labels) {
    const auto features = nn::max_pool2d<2>(nn::conv2d<2, 3, nn::conv{.padding = 1}>(p / "conv", x));
    nn::adam(nn::gradients(p, nn::cross_entropy(nn::dropout(p, reshape<n, 8>(features), 0.5), labels)));
}

}  // namespace

// NOLINTBEGIN(misc-new-delete-overloads): the library's operator delete calls free
void* operator new(std::size_t bytes) { return ++allocations, std::malloc(bytes); }

void* operator new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t&) noexcept {
    const auto size = detail::round_up(static_cast<std::int64_t>(bytes), static_cast<std::int64_t>(alignment));
    return ++allocations, std::aligned_alloc(static_cast<std::size_t>(alignment), static_cast<std::size_t>(size));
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

TEST_CASE("no training step allocates") {
    const std::vector<float> x(160, 1);
    const std::vector<std::int64_t> labels(10, 3);
    weights store;
    program<trains> step;
    bool ok = step.try_initialize(store).ok() && step.try_reserve(given(n, 10)).ok();
    const int reserved = allocations;
    for (std::size_t rows = 1; rows <= 10; ++rows)
        ok = ok && step.try_run(store, std::span(x).first(16 * rows), std::span(labels).first(rows)).ok();
    const int at_last = allocations;
    CHECK(ok);
    CHECK(at_last == reserved);
    CHECK(store.get<std::int64_t>("optimizer.conv.bias.step")[0] == 10);
}

TEST_CASE("the audio effect never touches the heap") {
    const int at_first = allocations;
    static audio::effect effect;
    float dry[100] = {1}, wet[100] = {};
    const bool ok = effect(dry, wet).ok();
    const int at_last = allocations;
    CHECK(ok);
    CHECK(at_last == at_first);
    CHECK(wet[1] != wet[99]);
}
