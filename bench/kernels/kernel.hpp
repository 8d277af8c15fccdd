#pragma once

// What the scientific kernels share. Each races a graph against the fused loop that one would write in its place.
// jacobi_2d, heat_3d, hdiff, vadv, cavity_flow, seidel_2d, nbody, mandelbrot, atax, gemver, spmv and lu follow kernels
// of NPBench and PolyBench.

#include <array>
#include <cstdint>
#include <tuple>
#include <utility>
#include <weft/weft.hpp>

#include "../race.hpp"
#if defined(WEFT_ON_CUDA)
#include "../cuda/device_race.hpp"
#endif

// Marks the work on one item, which a thread of a plain CUDA kernel does too.
#define WEFT_ITEM WEFT_HOST_DEVICE WEFT_INLINE

// Promises that no iteration of the next loop reads what another one writes.
#if defined(__clang__)
#define WEFT_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define WEFT_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

namespace kernels {

#if defined(WEFT_TWO_THREADS)
inline constexpr int thread_count = 2;
#else
inline constexpr int thread_count = 1;
#endif

using reals = std::span<double>;
using input = const double* __restrict;
using output = double* __restrict;

/// An axis without its two ends, and the same stretch one place lower and one place higher.
inline constexpr auto inner = weft::range<1, -1>;
inline constexpr auto lower = weft::range<0, -2>;
inline constexpr auto upper = weft::range<2>;

/// The two members of each pair of neighbours along an axis.
inline constexpr auto but_last = weft::range<0, -1>;
inline constexpr auto but_first = weft::range<1>;

/// An emulated device takes only small problems.
#if defined(WEFT_EMULATED_DEVICE)
inline constexpr bool is_small = true;
#else
inline constexpr bool is_small = false;
#endif

/// The outermost extent of a kernel.
constexpr long scaled(long count) { return is_small ? 7 + count / 1000 : count * bench::scale; }

/// The side at which work that grows with its `power` is `bench::scale` times that of `side`.
constexpr long scaled_side(long side, int power) {
    if (is_small) return 33 / power;
    const auto work = [power](long length) {
        long product = 1;
        for (int i = 0; i < power; ++i) product *= length;
        return product;
    };
    long larger = side;
    while (work(larger + 1) <= bench::scale * work(side)) ++larger;
    return larger;
}

template <class T = double>
std::span<T> random_values(long count, double low = 0, double high = 1) {
    return bench::random_array<T>(static_cast<std::size_t>(count), low, high);
}

template <class T = double>
std::span<T> zeroed(long count) {
    return random_values<T>(count, 0, 0);
}

/// Combines 0 and `term(i)` for each `i` below `count`. It keeps 16 partial results, so that the loop is vectorised.
[[gnu::always_inline]] inline double reduce_in_lanes(long count, auto term, auto combine) {
    constexpr long lanes = 16;
    double partial[lanes] = {};
    const long full = count - count % lanes;
    for (long start = 0; start < full; start += lanes) {
#pragma GCC unroll 1
        for (long lane = 0; lane < lanes; ++lane) partial[lane] = combine(partial[lane], term(start + lane));
    }
    double result = 0;
    for (long i = full; i < count; ++i) result = combine(result, term(i));
    for (const double each : partial) result = combine(result, each);
    return result;
}

inline double dot_product(long count, input a, input b) {
    return reduce_in_lanes(count, [=](long i) { return a[i] * b[i]; }, std::plus{});
}

/// For terms that are not negative.
inline double largest_of(long count, auto term) {
    return reduce_in_lanes(count, term, [](double a, double b) { return a < b ? b : a; });
}

/// `Work(i, arguments...)` does item `i` of a call.
template <auto Work>
struct items {
    static constexpr auto work = Work;
    long count;
};

/// Races `with_graph(run)`, where `run` calls `Graph` at these `givens`, against `with_loop()` or against one thread.
/// On a device it races a kernel with a thread for each of the `items`, if there are any.
template <auto Graph, class... Givens>
void run_race(bench::race race, std::tuple<Givens...> givens, const auto& with_graph,
              [[maybe_unused]] const auto& with_loop, [[maybe_unused]] auto... items) {
#if defined(WEFT_ON_CUDA)
    bench::race_on_device<Graph>(race, givens, with_graph, items...);
#else
    const auto bytes_of = [](const auto& argument) {
        if constexpr (requires { argument.size_bytes(); }) return argument.size_bytes();
        else return sizeof(argument);
    };
    weft::program<Graph> program;
    std::size_t argument_bytes = 0;
    const auto call = [&](auto... executor) {
        with_graph([&](auto&&... arguments) {
            argument_bytes = (bytes_of(arguments) + ...);
            program(executor..., std::get<Givens>(givens)..., arguments...);
        });
    };
    if constexpr (thread_count > 1) {
        race.run_on_threads(call);
    } else {
        race.enter("weft", call);
        race.enter("loop", with_loop);
        race.run();
    }
    const std::size_t workspace = weft::plan<Graph>.workspace_bytes(thread_count, std::get<Givens>(givens)...);
    std::printf("workspace-bytes %zu\nargument-bytes %zu\n", workspace, argument_bytes);
#endif
}

/// The arrays that a run writes. Each may differ from the loop's by `tolerance` times its largest element.
struct outcome {
    double tolerance = 0;
    std::vector<reals> state = {};    ///< read too, and so restored before each run
    std::vector<reals> results = {};  ///< only written
};

/// The contents that some arrays had when it was made.
class snapshot {
public:
    explicit snapshot(std::vector<reals> arrays) : arrays_(std::move(arrays)) {
        for (const reals array : arrays_) copies_.emplace_back(array.begin(), array.end());
    }

    void restore() const {
        for (std::size_t i = 0; i < arrays_.size(); ++i) std::ranges::copy(copies_[i], arrays_[i].begin());
    }

    /// The largest relative error of an array's present contents. NaN on either side counts as infinite.
    double error() const {
        double worst = 0;
        for (std::size_t i = 0; i < arrays_.size(); ++i) {
            const std::vector<double>& copy = copies_[i];
            if (!std::ranges::all_of(copy, [](double x) { return std::isfinite(x); })) return INFINITY;
            worst = std::max(worst, bench::error_of(arrays_[i], [&](std::size_t at) { return copy[at]; }));
        }
        return worst;
    }

private:
    std::vector<reals> arrays_;
    std::vector<std::vector<double>> copies_;
};

/// `run_race`, for contestants that have to agree with the loop on what is `written`.
template <auto Graph>
void compare(const outcome& written, const auto& givens, const auto& with_graph, const auto& with_loop, auto... items) {
    const snapshot start(written.state);
    const auto run_from_start = [&](const auto& work) {
        start.restore();
        for (const reals result : written.results) std::ranges::fill(result, NAN);
        work();
    };
    run_from_start(with_loop);
    const snapshot state(written.state);
    const snapshot results(written.results);
    const auto check = [&](const auto& work) {
        run_from_start(work);
        return std::max(state.error(), results.error());
    };
    const bench::rules rules{.tolerance = written.tolerance, .restore = [&] { start.restore(); }};
    run_race<Graph>(bench::race(check, rules), givens, with_graph, with_loop, items...);
}

}  // namespace kernels
