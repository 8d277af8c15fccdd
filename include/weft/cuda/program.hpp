#pragma once

#include <weft/cuda/constant_table.hpp>
#include <weft/cuda/device_runner.hpp>
#include <weft/cuda/order.hpp>
#include <weft/cuda/sparse.hpp>

namespace weft {

/// An option that runs a program on the current CUDA device.
struct on_cuda : detail::device_option {};

/// Lets cuBLAS and cuDNN round the factors of `float` products to the eleven bits of TF32.
struct allow_tf32 : detail::device_option {};

}  // namespace weft

namespace weft::detail::gpu::inline WEFT_ISA {

/// Stands in for the runner of a graph that was refused.
struct no_device_runner : no_runner {
    no_device_runner() = default;
    explicit no_device_runner(std::span<std::byte>) {}

    static status call(const auto&...) { return {}; }
    static status synchronize(cudaStream_t) { return {}; }
};

using device_tables = table_list<&graph::enclosed, &schedule::phases, &schedule::accesses, &schedule::lookups,
                                 &schedule::bodies, &schedule::instructions>;

template <auto F, class... Options>
constexpr auto device_runner_type() {
    static_assert(strategy_of<Options...>() != strategy::plain, "weft: reference runs on the host, and not on_cuda");
    if constexpr (static_cast<bool>(planning<F, Options...>::problem) || strategy_of<Options...>() == strategy::plain)
        return std::type_identity<no_device_runner>{};
    else
        return std::type_identity<device_runner<kept_plan<F, device_tables, Options...>, graph_name<F>,
                                                (std::is_same_v<Options, allow_tf32> || ...),
                                                queue_with<typename decltype(library_type<Options>())::type...>>>{};
}

}  // namespace weft::detail::gpu::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The graph `F` on a CUDA device. Its calls share its memory, so they run one after another, whichever streams they
/// are on. Each member that throws `call_error` has a `try_` form that returns the failure as a status.
template <auto F, class... Options>
    requires(std::is_same_v<Options, on_cuda> || ...)
class program<F, Options...> {
public:
    /// Owns its workspace. It does not touch the device yet.
    program() = default;

    /// Borrows device memory for its temporaries.
    explicit program(std::span<std::byte> workspace) : runner_(workspace) {}

    /// Gives the weights their first values in a store on the host, as any program does.
    template <int Store = 0, class... Dims>
    static auto initialize(weights& store, std::uint64_t seed = 0, detail::given_extent<Dims>... givens) {
        detail::throw_if_failed(try_initialize<Store>(store, seed, givens...));
    }

    template <int Store = 0, class... Dims>
    static auto try_initialize(weights& store, std::uint64_t seed = 0, detail::given_extent<Dims>... givens) {
        return try_initialize<Store>(store, seed, detail::prefix_list(), givens...);
    }

    /// The same two, which also add the weights under `new_prefixes` that a loaded file lacks. See `new_weights`.
    template <int Store = 0, class... Dims>
    static auto initialize(weights& store, std::uint64_t seed, detail::prefix_list new_prefixes,
                           detail::given_extent<Dims>... givens) {
        detail::throw_if_failed(try_initialize<Store>(store, seed, new_prefixes, givens...));
    }

    template <int Store = 0, class... Dims>
    static auto try_initialize(weights& store, std::uint64_t seed, detail::prefix_list new_prefixes,
                               detail::given_extent<Dims>... givens) {
        using check = typename runner::template weights_check<Store, Dims...>;
        if constexpr (detail::passes<check>)
            return runner::initialize(check::position, store, seed, new_prefixes, givens...);
        else return status();
    }

    /// Enqueues the graph on one argument for each port, after any stream and any `given`s. It does not wait, unless
    /// the graph has a communicator. If an earlier call or replay has met a bad index by now, it reports that instead.
    template <class... Arguments>
    auto operator()(Arguments&&... arguments) {
        detail::throw_if_failed(try_run(std::forward<Arguments>(arguments)...));
    }

    template <class First, class... Others>
    auto try_run(First&& first, Others&&... others) {
        if constexpr (std::is_convertible_v<First, cudaStream_t>)
            return call(first, nullptr, std::forward<Others>(others)...);
        else return call(nullptr, nullptr, std::forward<First>(first), std::forward<Others>(others)...);
    }

    /// After this, no call whose dims are at most the given ones allocates or waits, so it can be captured.
    template <class... Dims>
    auto reserve(detail::given_extent<Dims>... givens) {
        detail::throw_if_failed(try_reserve(givens...));
    }

    template <class... Dims>
    auto try_reserve(detail::given_extent<Dims>... givens) {
        static_assert(detail::report<typename runner::template dims_check<Dims...>>);
        return runner_.reserve(givens...);
    }

    /// Records a call without running it. Numbers that are passed by value stay as they are now.
    template <class... Arguments>
    auto capture(Arguments&&... arguments) {
        recording made;
        detail::throw_if_failed(try_capture(made, std::forward<Arguments>(arguments)...));
        return made;
    }

    template <class... Arguments>
    auto try_capture(recording& into, Arguments&&... arguments) {
        return call(nullptr, &into, std::forward<Arguments>(arguments)...);
    }

    /// Waits for `stream`, and for the program's calls and replays on any other. It fails if a kernel has, or if one
    /// has met a bad index that nothing has reported yet.
    void synchronize(cudaStream_t stream = nullptr) { detail::throw_if_failed(try_synchronize(stream)); }
    status try_synchronize(cudaStream_t stream = nullptr) { return runner_.synchronize(stream); }

    /// The device memory of the temporaries. It holds nothing between calls.
    std::span<std::byte> workspace() const { return runner_.workspace(); }

private:
    static_assert(detail::report<detail::planning<F, Options...>>);

    using runner = typename decltype(detail::gpu::device_runner_type<F, Options...>())::type;

    template <class... Arguments>
    auto call(cudaStream_t stream, recording* into, Arguments&&... arguments) {
        using check = detail::names_check<F, Arguments...>;
        if constexpr (!detail::passes<check>) return status();
        else if constexpr ((detail::is_named<Arguments> || ...))
            return call_by_name<check>(std::index_sequence_for<Arguments...>{}, stream, into,
                                       std::forward_as_tuple(std::forward<Arguments>(arguments)...));
        else
            return call_at(std::make_integer_sequence<int, sizeof...(Arguments)>{}, stream, into,
                           std::forward<Arguments>(arguments)...);
    }

    template <class Check, std::size_t... Positions>
    auto call_by_name(std::index_sequence<Positions...>, cudaStream_t stream, recording* into, auto arguments) {
        return call(stream, into, detail::by_position<Check, Positions>(arguments)...);
    }

    /// The argument of a communicator becomes a session.
    template <int... Positions, class... Arguments>
    auto call_at(std::integer_sequence<int, Positions...> all, cudaStream_t stream, recording* into,
                 Arguments&&... arguments) {
        [[maybe_unused]] constexpr int givens = (0 + ... + int{detail::is_given<Arguments>});
        using ports = detail::graph_ports<F>;
        return runner_.call(stream, into, all,
                            detail::adapted<Positions - givens>(ports{}, std::forward<Arguments>(arguments))...);
    }

    runner runner_;
};

}  // namespace weft::inline WEFT_ISA
