#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr void ramp(in<float, n> x, out<float, n> y, out<double> total) {
    y = x + cast<float>(iota<n>(x)), total = sum(cast<double>(x));
}
constexpr void large(in<float, 2048, 2048> x, out<float, 2048> y) {
    y = sum<0>(softmax<1>(matmul(x(range<0, 8>), cumsum<1>(x))));
}
constexpr void doubles_rows(in<float, n, m> x, out<float, n, m> y) { y = 2 * x; }
constexpr void rows(var<std::uint8_t, n, m> x) { update(x, flip<0>(x) + 1); }
constexpr void needs_room(in<float, n> x, out<float, m> y) {
    y = sum(cumsum<0>(pad<0, 0, m - n>(x)(range<n>))) + sum(cumsum<0>(x));
}

/// Address space that costs nothing until it is touched.
class mapping {
public:
    explicit mapping(std::size_t bytes)
        : bytes_(bytes),
          start_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
        REQUIRE(start_ != MAP_FAILED);
    }
    mapping(const mapping&) = delete;
    mapping& operator=(const mapping&) = delete;
    ~mapping() { munmap(start_, bytes_); }

    template <class T>
    [[nodiscard]] T* at(std::size_t offset) const {
        return reinterpret_cast<T*>(static_cast<char*>(start_) + offset);
    }

private:
    std::size_t bytes_;
    void* start_;
};

std::ptrdiff_t thread_count() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

}  // namespace

TEST_CASE("data may end at an unmapped page, or start at any element") {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const mapping memory(4 * page);
    REQUIRE(mprotect(memory.at<char>(page), page, PROT_NONE) + mprotect(memory.at<char>(3 * page), page, PROT_NONE) ==
            0);
    program<ramp> run;
    for (int length = 1; length <= 33; ++length) {
        float* const x = memory.at<float>(page) - length;
        std::fill_n(x, length, 2.0F);
        for (float* const y : {memory.at<float>(3 * page) - length, memory.at<float>(2 * page + 72)}) {
            std::fill(memory.at<float>(2 * page), memory.at<float>(3 * page), -1.0F);
            double total = 0;
            run(view(x, {length}), view(y, {length}), total);
            CHECK(total == 2 * length);
            CHECK(y[length - 1] == static_cast<float>(length + 1));
            CHECK(std::count(memory.at<float>(2 * page), memory.at<float>(3 * page), -1.0F) ==
                  static_cast<int>(page / 4) - length);
        }
    }
}

TEST_CASE("a static shape of 16 MiB runs on a stack of 512 KiB") {
    floats y(2048);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, std::size_t{512} << 10);
    pthread_t thread{};
    const auto work = [](void* result) -> void* {
        program<large>()(floats(std::size_t{2048} * 2048, 0), *static_cast<floats*>(result));
        return nullptr;
    };
    REQUIRE(pthread_create(&thread, &attributes, work, &y) == 0);
    pthread_join(thread, nullptr);
    CHECK(y == floats(2048, 8.0F / 2048));
}

TEST_CASE("a result that exceeds the cache is stored whole, at any alignment") {
    const std::size_t width = 2501;
    const floats x(width * width + 1, 1);
    floats y(x.size() + 2, -1);
    program<doubles_rows>()(view(x.data(), {width, width - 1}, {width, 1}),
                            view(&y[1], {width, width - 1}, {width, 1}));
    CHECK(std::ranges::count(y, 2.0F) == width * (width - 1));
    CHECK(floats{y[0], y[1], y[width - 1], y[width], y[width + 1]} == floats{-1, 2, 2, -1, 2});
}

TEST_CASE("two rows may lie 2^31 elements apart") {
    constexpr std::size_t distance = std::size_t{1} << 31;
    const mapping memory(distance + 4096);
    *memory.at<std::uint8_t>(distance + 2) = 7;
    program<rows>()(view(memory.at<std::uint8_t>(0), {2, 3}, {distance, 1}));
    CHECK(*memory.at<std::uint8_t>(2) == 8);
    CHECK(*memory.at<std::uint8_t>(distance + 2) == 1);
}

TEST_CASE("calls inside the host's OpenMP loop are right, and start no thread") {
    std::ptrdiff_t threads = 0;
#pragma omp parallel num_threads(3)
#pragma omp single
    threads = thread_count();
    std::vector<floats> results(64, floats(100));
#pragma omp parallel for num_threads(3)
    for (int i = 0; i < 64; ++i)
        program<needs_room>()(floats(4, static_cast<float>(i)), results[static_cast<std::size_t>(i)]);
    for (std::size_t i = 0; i < 64; ++i) CHECK(results[i] == floats(100, static_cast<float>(10 * i)));
    CHECK(thread_count() == threads);
}

TEST_CASE("after reserve, the workspace serves every smaller call") {
    program<needs_room> run;
    run.reserve(given(n, 1000), given(m, 1000));
    const std::span<std::byte> reserved = run.workspace();
    floats y(1000);
    for (const std::size_t length : {0U, 1U, 500U, 1000U}) run(floats(length, 1), y);
    CHECK(run.workspace().data() == reserved.data());
    CHECK(run.workspace().size() == reserved.size());
    program<needs_room> moved = std::move(run);
    moved(floats(2, 1), y);
    CHECK(y[999] == 3);
}

TEST_CASE("a borrowed workspace of the planned size is enough, and a smaller or shared one is refused") {
    const std::size_t bytes = plan<needs_room>.workspace_bytes(given(n, 100), given(m, 200));
    floats memory(bytes / 4);
    floats y(200);
    const std::span<std::byte> all = std::as_writable_bytes(std::span(memory));
    CHECK(program<needs_room>(all).try_run(floats(100), y).ok());
    CHECK(program<needs_room>(all.first(bytes - 1))
              .try_run(floats(100), y)
              .message()
              .find("but needs " + std::to_string(bytes)) != std::string::npos);
    CHECK(program<needs_room>(all)
              .try_run(view(memory.data(), {100}), y)
              .message()
              .find("shares memory with the workspace") != std::string::npos);
}
