#include <atomic>
#include <filesystem>
#include <harness/agree.hpp>
#include <thread>
#include <weft/openmp.hpp>
#include <weft/tbb.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr void normalizes(in<float, n> x, out<float, n> y) { y = exp(x) / sum(exp(x)); }

/// Stores the number of its shares, once they all run at the same time.
struct meeting_op {
    static constexpr bool shares_work = true;
    static tensor<float> shape(tensor<float>);
    static tensor<std::int64_t, 100> scratch(tensor<float>);

    static void run(auto y, auto, teamwork<std::int64_t> work) {
        std::atomic<int> arrived = 0;
        std::atomic<int> undisturbed = 0;
        work.split(1e9, [&](share part, std::span<std::int64_t> own) {
            std::ranges::fill(own, part.index), ++arrived;
            for (int tries = 0; arrived < part.count && tries < 20000; ++tries)
                std::this_thread::sleep_for(std::chrono::milliseconds(1));
            undisturbed += arrived == part.count && std::ranges::count(own, part.index) == 100 ? 1 : 0;
        });
        y() = static_cast<float>(undisturbed);
    }
};

constexpr void meets(out<float> y) { y = op<meeting_op>(zeros<float>(y)); }

float threads_at_once(auto pool) {
    float y = 0;
    program<meets>()(pool, y);
    return y;
}

floats result_on(auto... pool) {
    floats x(300'001), y(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i % 1013) / 997;
    program<normalizes>()(pool..., x, y);
    return y;
}

auto count_threads() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

}  // namespace

TEST_CASE("a call without an executor starts no thread") {
    const auto before = count_threads();
    result_on();
    CHECK(count_threads() == before);
}

TEST_CASE("OpenMP runs shares at the same time, each with scratch of its own, and changes no bit") {
    CHECK(threads_at_once(openmp_executor{3}) == 3);
    CHECK(threads_at_once(openmp_executor{1}) == 1);
    CHECK(result_on(openmp_executor{3}) == result_on());

    floats x(1000), y(1000);
    program<normalizes> run;
    run.reserve(openmp_executor{}, given(n, 1000));
    run(openmp_executor{}, x, y);
    CHECK(y.back() == doctest::Approx(1e-3));
}

TEST_CASE("inside the host's OpenMP loop, a call stays on its thread") {
    const floats wanted = result_on();
    int right = 0;
#pragma omp parallel for num_threads(2) reduction(+ : right)
    for (int i = 0; i < 4; ++i)
        right += result_on(openmp_executor{3}) == wanted && threads_at_once(openmp_executor{3}) == 1 ? 1 : 0;
    CHECK(right == 4);
}

TEST_CASE("oneTBB runs in the given arena, and inside the host's own loop") {
    tbb::task_arena one(1), two(2);
    CHECK(threads_at_once(tbb_executor{&one}) == 1);
    if (tbb::this_task_arena::max_concurrency() > 1) CHECK(threads_at_once(tbb_executor{&two}) == 2);
    const floats wanted = result_on();
    std::atomic<int> right = 0;
    tbb::parallel_for(0, 4, [&](int) { right += result_on(tbb_executor{}) == wanted ? 1 : 0; });
    CHECK(right == 4);
}

TEST_CASE("a call completes in a oneTBB group that the host has cancelled") {
    tbb::task_arena arena(2);
    floats in_current, in_given;
    tbb::task_group group;
    arena.execute([&] {
        group.run_and_wait([&] {
            group.cancel();
            in_current = result_on(tbb_executor{});
            in_given = result_on(tbb_executor{&arena});
        });
    });
    const floats wanted = result_on();
    CHECK((in_current == wanted));
    CHECK((in_given == wanted));
}

TEST_CASE("a call completes if OpenMP grants fewer threads than it asks for") {
    const int levels = omp_get_max_active_levels();
    omp_set_max_active_levels(0);
    const floats got = result_on(openmp_executor{3});
    omp_set_max_active_levels(levels);
    CHECK((got == result_on()));
}
