#pragma once

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <span>
#include <string>
#include <vector>
#include <weft/openmp.hpp>

#if defined(WEFT_WITH_EIGEN)
#include <Eigen/Core>
#endif

// Checks and times the contestants of one row, which all work on the same memory.

namespace bench {

/// What multiplies the outermost extent of a row.
#if defined(WEFT_TEN_TIMES)
inline constexpr int scale = 10;
#else
inline constexpr int scale = 1;
#endif

/// Random numbers on huge pages, which last until the process ends. Arrays start at different offsets in their pages,
/// so that they do not compete for the same sets of the cache.
template <class T>
std::span<T> random_array(std::size_t count, double low = -1, double high = 1) {
    static std::mt19937 random(1);
    static std::size_t offset = 0;
    constexpr std::size_t page = std::size_t{2} << 20U;
    offset += 576 / sizeof(T);
    const std::size_t bytes = ((count + offset) * sizeof(T) / page + 1) * page;
    void* const memory = std::aligned_alloc(page, bytes);
    madvise(memory, bytes, MADV_HUGEPAGE);
    const std::span<T> array(static_cast<T*>(memory) + offset, count);
    for (T& element : array) element = static_cast<T>(std::uniform_real_distribution<double>(low, high)(random));
    return array;
}

/// Bytes on huge pages.
inline std::span<std::byte> memory(std::size_t bytes) {
    return std::as_writable_bytes(random_array<float>(bytes / 4 + 1));
}

/// The result of the model `F`, which is in double precision, from its initial weights. It takes none of the shortcuts
/// that change the rounding of a convolution.
template <auto F>
std::vector<double> in_double(std::size_t size, const auto&... inputs) {
    weft::weights store;
    weft::program<F, weft::without<weft::gain::channels_last>> model;
    model.initialize(store);
    std::vector<double> result(size);
    model(store, inputs..., result);
    return result;
}

/// The largest error of `got`, over the largest of the values that `exact` gives for each index.
template <class T>
double error_of(std::span<T> got, const std::function<double(std::size_t)>& exact) {
    double error = 0;
    double size = 0;
    for (std::size_t i = 0; i < got.size(); ++i) {
        const double wanted = exact(i);
        if (std::isnan(got[i])) return INFINITY;
        error = std::max(error, std::abs(static_cast<double>(got[i]) - wanted));
        size = std::max(size, std::abs(wanted));
    }
    return error / size;
}

/// The check of a race whose contestants write every element of `result`. One that is left out stays NaN.
inline auto writes(std::span<float> result, std::function<double(std::size_t)> exact) {
    return [result, exact = std::move(exact)](const std::function<void()>& work) {
        std::ranges::fill(result, NAN);
        work();
        return error_of(result, exact);
    };
}

struct contestant {
    std::string name;
    std::function<void()> work;
    double best = INFINITY;  ///< the least time for one call

    void run_once() {
        const auto start = std::chrono::steady_clock::now();
        work();
        best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }

    /// Runs batches that take about a millisecond, or a quarter of `seconds`.
    void run_for(double seconds) {
        for (double spent = 0; spent < seconds;) {
            const int calls = std::max(1, static_cast<int>(std::min(1e-3, seconds / 4) / best));
            const auto start = std::chrono::steady_clock::now();
            for (int i = 0; i < calls; ++i) work();
            const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
            best = std::min(best, time.count() / calls), spent += time.count();
        }
    }
};

inline double least_time(const std::function<void()>& work) {
    contestant alone{"", work};
    return alone.run_for(1.5), alone.best;
}

struct rules {
    double tolerance = 1e-5;
    /// If set, each call is timed alone, and this runs before it untimed. That suits calls of a millisecond or more.
    std::function<void()> restore = nullptr;
};

class race {
public:
    /// `check` prepares the memory, calls its argument once, and returns the error against double precision.
    explicit race(std::function<double(const std::function<void()>&)> check, rules terms = {})
        : check_(std::move(check)), rules_(std::move(terms)) {}

    void enter(const std::string& name, const std::function<void()>& work) {
        if (const double error = check_(work); !(error < rules_.tolerance)) {
            std::fprintf(stderr, "%s is wrong by %g\n", name.c_str(), error);
            std::exit(1);
        }
        contestants_.push_back({name, work});
    }

#if defined(WEFT_WITH_EIGEN)
    void enter_eigen(const std::function<void()>& work, const std::string& variant = "") {
        const bool semantic = EIGEN_MAJOR_VERSION >= 5;
        enter("eigen-" + std::to_string(semantic ? EIGEN_MAJOR_VERSION : EIGEN_WORLD_VERSION) + "." +
                  std::to_string(semantic ? EIGEN_MINOR_VERSION : EIGEN_MAJOR_VERSION) + variant,
              work);
    }
#endif

    /// Prints each contestant's least time for one call. They take turns, so that a noisy spell hits all of them.
    void run() {
        if (rules_.restore) time_single_calls();
        else time_batches();
        for (const contestant& each : contestants_) std::printf("%s %.4g\n", each.name.c_str(), each.best);
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        std::printf("peak-memory %ld\n", usage.ru_maxrss * 1024);
    }

    /// Races `call(executor)` on two threads against `call()`.
    void run_on_threads(const auto& call) {
        enter("weft", [&] { call(weft::openmp_executor{2}); });
        enter("one-thread", [&] { call(); });
        run();
    }

private:
    void time_batches() {
        for (int round = 0; round < 40; ++round)
            for (contestant& each : contestants_) each.run_for(0.04);
    }

    void time_single_calls() {
        const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(1500);
        for (int round = 0; round < 4 || std::chrono::steady_clock::now() < end; ++round)
            for (contestant& each : contestants_) {
                rules_.restore();
                each.run_once();
            }
    }

    std::function<double(const std::function<void()>&)> check_;
    rules rules_;
    std::vector<contestant> contestants_;
};

#if defined(WEFT_WITH_EIGEN)
template <class T>
auto as_array(std::span<T> elements) {
    return Eigen::Map<Eigen::Array<T, Eigen::Dynamic, 1>, Eigen::Aligned64>(elements.data(), std::ssize(elements));
}

template <class T>
auto as_rows(std::span<T> elements, int rows) {
    return Eigen::Map<Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>, Eigen::Aligned64>(
        elements.data(), rows, std::ssize(elements) / rows);
}
#endif

}  // namespace bench
