#include <harness/agree.hpp>
#include <harness/pool.hpp>
#include <harness/tiny_target.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr auto inner = range<1, -1>;

constexpr target_record small_caches{.caches = {.l1 = 1 << 10, .l2 = 8 << 10}};
constexpr target_record eager_threads{.threads = {.least_work = 1}};

constexpr target_record endless_parts{.threads = {.least_work = 1, .parts_per_thread = INT32_MAX}};

constexpr void row_sums(in<float, 512, 512> x, out<float, 512> y) { y = sum<1>(x); }

constexpr void smooths(var<float, 64, 48> u) {
    tensor t = u;
    for (int i = 0; i < 3; ++i) t(inner, inner) = t(range<0, -2>, inner) * 0.5F + t(range<2>, range<2>) * 0.25F;
    update(u, t);
}

template <class... Options>
floats smoothed(auto&... executor) {
    floats u(std::size_t{64} * 48);
    for (float phase = 0; float& each : u) each = std::sin(++phase);
    poisoned<smooths, without<gain::inlining>, Options...>()(executor..., u);
    return u;
}

template <class... Options>
constexpr std::size_t workspace_bytes = plan<smooths, without<gain::inlining>, Options...>.workspace_bytes();

}  // namespace

TEST_CASE("smaller caches shrink a stencil's temporaries, and change no bit of its result") {
    static_assert(workspace_bytes<> >= sizeof(float) * 64 * 48);
    static_assert(workspace_bytes<tuned_for<small_caches>> < sizeof(float) * 64 * 48 / 2);
    CHECK((smoothed<tuned_for<small_caches>>() == smoothed<>()));
}

TEST_CASE("a target says from how much work on threads are used") {
    counting_pool pool{3};
    const floats alone = smoothed<>(pool);
    CHECK(pool.launches == 0);
    CHECK((smoothed<tuned_for<eager_threads>>(pool) == alone));
    CHECK(pool.launches > 0);
}

TEST_CASE("the largest number of parts for each thread still gives every result") {
    counting_pool pool{4};
    floats y(512);
    program<row_sums, tuned_for<endless_parts>>()(pool, floats(std::size_t{512} * 512, 1), y);
    CHECK((y == floats(512, 512)));
}

TEST_CASE("the reference takes a target, and plans as it does without one") {
    static_assert(plan<smooths, reference, tuned_for<tiny_target>>.workspace_bytes() ==
                  plan<smooths, reference>.workspace_bytes());
    CHECK((smoothed<reference, tuned_for<tiny_target>>() == smoothed<>()));
}
