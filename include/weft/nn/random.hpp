#pragma once

#include <utility>
#include <weft/core/random.hpp>
#include <weft/expr/op.hpp>
#include <weft/expr/params.hpp>
#include <weft/nn/settings.hpp>

// Counter-based random numbers. The store holds a key and counts the calls, so a checkpoint resumes the same sequence.
namespace weft::detail {

/// The same numbers as `uniform_op` makes, for one element at a time.
template <class T, int Rank>
struct uniform_formula {
    weft::operand<std::int64_t, 0> key, call, iteration;
    int draw;
    std::int64_t extents[unsigned{Rank} + 1];

    WEFT_HOST_DEVICE std::uint64_t sequence() const {
        const std::uint64_t of_call =
            random_bits(static_cast<std::uint64_t>(key()), static_cast<std::uint64_t>(call()));
        return random_bits(random_bits(of_call, static_cast<std::uint64_t>(iteration())),
                           static_cast<std::uint64_t>(draw));
    }

    WEFT_HOST_DEVICE T operator()(const std::int64_t* index) const {
        std::int64_t position = 0;
        for (int a = 0; a < Rank; ++a) position = position * extents[a] + index[a];
        return unit_interval<T>(random_bits(sequence(), static_cast<std::uint64_t>(position)));
    }
};

/// Element `i` is number `i` of the sequence that the key, the call, the iteration of a scan and the draw select.
template <class T, auto... Extents>
struct uniform_op {
    static constexpr const char* name = "random_uniform";

    static tensor<T, Extents...> shape(tensor<std::int64_t>, tensor<std::int64_t>, tensor<std::int64_t>);

    template <int Rank>
    static uniform_formula<T, Rank> element_formula(sink<mode::write, T, Rank> y, weft::operand<std::int64_t, 0> key,
                                                    weft::operand<std::int64_t, 0> call,
                                                    weft::operand<std::int64_t, 0> iteration, int draw) {
        uniform_formula<T, Rank> made{.key = key, .call = call, .iteration = iteration, .draw = draw, .extents = {}};
        for (int a = 0; a < Rank; ++a) made.extents[a] = y.extent(a);
        return made;
    }

    template <int Rank>
    static void run(sink<mode::write, T, Rank> y, weft::operand<std::int64_t, 0> key,
                    weft::operand<std::int64_t, 0> call, weft::operand<std::int64_t, 0> iteration, int draw) {
        const std::uint64_t sequence = element_formula(y, key, call, iteration, draw).sequence();
        std::uint64_t i = 0;
        if (!y.is_packed())
            return y.for_each_index([&](auto... at) { y(at...) = unit_interval<T>(random_bits(sequence, i++)); });
        T* const to = y.data(mode::write{});
        const auto count = static_cast<std::uint64_t>(y.size());
        // Blocks of a fixed length are vectorized at -O2.
        for (; i + 16 <= count; i += 16)
            for (std::uint64_t j = 0; j < 16; ++j) to[i + j] = unit_interval<T>(random_bits(sequence, i + j));
        for (; i < count; ++i) to[i] = unit_interval<T>(random_bits(sequence, i));
    }
};

template <class T, auto... Extents>
constexpr auto draw_uniform(const params& p, extents<Extents...>) {
    tracer& t = params_access::graph_of(p);
    const params random = params_access::root_of(p) / "random";
    const int stored = random.state<std::int64_t>("key", init::key()).id;
    const auto key =
        plain_result<std::int64_t>(extents<>{}, t, t.extension ? t.extension->random_key(t, stored) : stored);
    const auto calls = random.state<std::int64_t>("calls");
    if (t.update_of(calls.id) == none) {
        // Every call counts, also if its first draw stands in a body that it does not run.
        const int epoch = std::exchange(t.epoch, 0);
        update(calls, calls + 1);
        t.epoch = epoch;
        --t.updates;
    }
    const auto iteration = plain_result<std::int64_t>(extents<>{}, t, t.iteration != none ? t.iteration : t.scalar(0));
    return op<uniform_op<T, Extents...>>(key, calls, iteration, t.draws++);
}

}  // namespace weft::detail

namespace weft::nn {

/// Numbers from 0 up to 1, with the type and shape of `x`. They differ from draw to draw, call to call and iteration to
/// iteration, and in a graph with a communicator from rank to rank.
template <detail::tensor_like X>
constexpr auto uniform_like(params p, X x) {
    using namespace detail;
    const pinned_line pin(x);
    if constexpr (passes<domain_check<"uniform_like", ops::domain::floating, typed_t<X>>>)
        return draw_uniform<typename X::value_type>(p, shape_of<X>{});
    else return refused(enter(x));
}

/// The same from the standard normal distribution.
template <detail::tensor_like X>
constexpr auto normal_like(params p, X x) {
    const detail::pinned_line pin(x);
    const auto radius = sqrt(-2 * log1p(-uniform_like(p, x)));
    return radius * cos(6.283185307179586 * uniform_like(p, x));
}

/// Zeroes each element with probability `rate`, and scales the others to keep the mean. Unless `training`, it is `x`.
template <detail::tensor_like X>
constexpr detail::bare_t<X> dropout(params p, X x, double rate, bool training = true) {
    const detail::pinned_line pin(x);
    detail::require_setting(*x.graph, rate >= 0 && rate <= 1, "dropout's rate is from 0 to 1");
    if (!training || rate <= 0) return x;
    return where(uniform_like(p, x) < rate, 0, x * (rate < 1 ? 1 / (1 - rate) : 0));
}

}  // namespace weft::nn
