#pragma once

#include <weft/exec/program.hpp>
#include <weft/inspect/inspected.hpp>
#include <weft/inspect/profile.hpp>

// `debug::timed`, and the functions that take such a program.

namespace weft::detail::inline WEFT_ISA {

/// Runs the plan as `simd::backend` does, with a recorder as its observer.
template <auto F, class... Options>
struct timed_backend {
    template <const schedule&>
    static bool run_inlined(const frame&) {
        return false;
    }

    template <const schedule& Plan, bool HasThreads>
    void run(frame& call) {
        const recorder::observer observer{&records};
        records.start_call(call);
        if (!simd::backend::run_inlined<Plan>(call, observer)) simd::backend::run<Plan, HasThreads>(call, observer);
        records.finish_call();
    }

    recorder records{inspected<F, Options...>::whole,
                     labels_of<inspected<F, Options...>::whole, graph_name<F>>.elements};
};

/// Calls `f` with the recorder of `run`, if it is a program that has one.
template <class... Options>
void with_recorder(auto& run, const auto& f) {
    static_assert(has_option<debug::timed, Options...>, "weft: this needs a program with the option debug::timed");
    if constexpr (requires { program_access::runner_of(run).backend().records; })
        f(program_access::runner_of(run).backend().records);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The listing of a program with `debug::timed`, for the dims of its last call. It adds each kernel's time and rates
/// over all calls, their share of the roofline, and the time by source line. Without `limits` it measures the roofline
/// of one core, which takes about 50 ms. Throws `call_error` unless both limits are positive.
template <auto F, class... Options>
std::string describe(const program<F, Options...>& run, std::optional<debug::roofline> limits = {}) {
    if (limits && !(limits->gb_per_second > 0 && limits->gflop_per_second > 0))
        detail::throw_if_failed(status("weft: describe: both limits of a roofline must be positive"));
    std::string text;
    detail::with_recorder<Options...>(run, [&](const auto& records) {
        const auto& totals = records.totals();
        text = detail::profile(detail::inspected<F, Options...>::with_dims(totals.dims), totals, limits).text();
    });
    return text;
}

}  // namespace weft::inline WEFT_ISA

namespace weft::debug {

/// Has a program with `debug::timed` call `start(label)` before each kernel and `end(label)` after it, on the calling
/// thread. A tile loop counts as one kernel. The label is a constant, which outlives the program.
template <auto F, class... Options>
void on_kernels(program<F, Options...>& run, std::function<void(const char*)> start,
                std::function<void(const char*)> end) {
    detail::with_recorder<Options...>(run,
                                      [&](auto& records) { records.set_callbacks(std::move(start), std::move(end)); });
}

/// Makes a program with `debug::timed` forget its calls so far, such as those that have warmed the caches.
template <auto F, class... Options>
void reset_times(program<F, Options...>& run) {
    detail::with_recorder<Options...>(run, [](auto& records) { records.reset(); });
}

}  // namespace weft::debug
