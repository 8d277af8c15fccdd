#pragma once

#include <cstddef>
#include <span>
#include <weft/backend/reference/backend.hpp>
#include <weft/exec/debugging.hpp>
#include <weft/exec/named.hpp>
#include <weft/exec/planning.hpp>
#include <weft/exec/runner.hpp>
#include <weft/exec/threads.hpp>

// xsimd does not compile in a .cu file, where graphs can still be defined, planned, and run by `reference`.
#if !defined(__CUDACC__)
#include <weft/backend/cpu/backend.hpp>
#endif

namespace weft::detail::inline WEFT_ISA {

template <auto F, class... Options>
constexpr auto runner_type() {
#if defined(__CUDACC__)
    static_assert(
        strategy_of<Options...>() == strategy::plain,
        "weft: the SIMD kernels do not compile with nvcc: put this program in a .cpp file, or run it on_cuda");
    using backend = plain::backend;
#else
    using backend = std::conditional_t<strategy_of<Options...>() == strategy::plain, plain::backend, simd::backend>;
#endif
    if constexpr (static_cast<bool>(planning<F, Options...>::problem)) return std::type_identity<no_runner>{};
    else
        return std::type_identity<runner<kept_plan<F, typename backend::tables, Options...>,
                                         with_debugging<backend, F, Options...>, graph_name<F>>>{};
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The graph `F`, ready to be called. Programs share no state, so one for each thread is safe. They can be moved.
template <auto F, class... Options>
class program {
public:
    /// Owns its workspace, which grows as calls need.
    program() = default;

    /// Borrows its workspace, which must be aligned to 8 bytes, and is faster at 64. It then never allocates.
    explicit program(std::span<std::byte> workspace) : runner_(workspace, false) {}

    /// The same, with the promise that nothing else writes to that memory. So work on weights is kept between calls.
    program(std::span<std::byte> workspace, detail::exclusive_t) : runner_(workspace, true) {}

    /// Adds to `store` each weight that the graph names and the store lacks, with first values that depend only on
    /// `seed` and its name. After a file has been loaded it adds only state. `Store` counts the `params` ports from 0.
    /// Throws `call_error` if `try_initialize` would fail.
    template <int Store = 0, class... Dims>
    static auto initialize(weights& store, std::uint64_t seed = 0, detail::given_extent<Dims>... givens) {
        detail::throw_if_failed(try_initialize<Store>(store, seed, givens...));
    }

    /// The same, with the failure as a status. A failure changes nothing.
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

    /// Runs the graph on one argument for each port, after any executor and any `given`s, or `named`. Throws
    /// `call_error` if `try_run` would fail.
    template <class... Arguments>
    auto operator()(Arguments&&... arguments) {
        if constexpr (is_plain<Arguments...>) {
            if constexpr (detail::passes<typename runner::template check<Arguments...>>)
                detail::throw_if_failed(runner_.template call<false>({}, arguments...));
        } else if constexpr (!(detail::is_named<Arguments> || ...)) {
            detail::throw_if_failed(adapt_call(std::forward<Arguments>(arguments)...));
        } else if constexpr (detail::passes<detail::names_check<F, Arguments...>>) {
            detail::throw_if_failed(call_by_name<detail::names_check<F, Arguments...>>(
                std::index_sequence_for<Arguments...>{}, std::forward_as_tuple(std::forward<Arguments>(arguments)...)));
        }
    }

    /// The same, with the failure as a status. A refused call has written nothing. A call that meets a bad index
    /// leaves every `var`, `acc` and weight as it was.
    template <class... Arguments>
    auto try_run(Arguments&&... arguments) {
        if constexpr (!detail::passes<detail::names_check<F, Arguments...>>) return status();
        else if constexpr ((detail::is_named<Arguments> || ...))
            return call_by_name<detail::names_check<F, Arguments...>>(
                std::index_sequence_for<Arguments...>{}, std::forward_as_tuple(std::forward<Arguments>(arguments)...));
        else if constexpr (!is_plain<Arguments...>) return adapt_call(std::forward<Arguments>(arguments)...);
        else if constexpr (detail::passes<typename runner::template check<Arguments...>>)
            return runner_.template call<false>({}, arguments...);
        else return status();
    }

    /// Makes room for every call whose dims are at most the given ones. Throws `call_error` if there is none.
    template <class... Dims>
    auto reserve(detail::given_extent<Dims>... givens) {
        static_assert(detail::report<typename runner::template dims_check<Dims...>>);
        detail::throw_if_failed(runner_.reserve(1, givens...));
    }

    /// The same, with the failure as a status.
    template <class... Dims>
    auto try_reserve(detail::given_extent<Dims>... givens) {
        static_assert(detail::report<typename runner::template dims_check<Dims...>>);
        return runner_.reserve(1, givens...);
    }

    /// `reserve` for calls on an executor.
    template <executor Pool, class... Dims>
    auto reserve(Pool&& pool, detail::given_extent<Dims>... givens) {
        detail::throw_if_failed(try_reserve(pool, givens...));
    }

    /// The same, with the failure as a status.
    template <executor Pool, class... Dims>
    auto try_reserve(Pool&& pool, detail::given_extent<Dims>... givens) {
        static_assert(detail::report<typename runner::template dims_check<Dims...>>);
        return runner_.reserve(detail::team_of(pool).size, givens...);
    }

    /// The memory of the temporaries. It holds nothing between calls.
    std::span<std::byte> workspace() const { return runner_.workspace(); }

private:
    friend detail::program_access;

    static_assert(detail::report<detail::planning<F, Options...>>);

    using runner = typename decltype(detail::runner_type<F, Options...>())::type;

    using ports = detail::graph_ports<F>;

    /// Such calls take the shortest way, which keeps their errors short.
    template <class... Arguments>
    static constexpr bool is_plain =
        sizeof...(Arguments) == 0 ||
        (!detail::has_sessions<ports> && !((executor<Arguments> || detail::is_named<Arguments>) || ...));

    template <class Check, std::size_t... Positions>
    auto call_by_name(std::index_sequence<Positions...>, auto arguments) {
        return try_run(detail::by_position<Check, Positions>(arguments)...);
    }

    template <class First, class... Others>
    auto adapt_call(First&& first, Others&&... others) {
        const std::make_integer_sequence<int, sizeof...(Others) + (executor<First> ? 0 : 1)> all{};
        if constexpr (executor<First>)
            return call_on<true>(detail::team_of(first), all, std::forward<Others>(others)...);
        else return call_on<false>({}, all, std::forward<First>(first), std::forward<Others>(others)...);
    }

    template <bool HasThreads, int... Positions, class... Arguments>
    auto call_on(const detail::team& threads, std::integer_sequence<int, Positions...>, Arguments&&... arguments) {
        constexpr int givens = (0 + ... + int{detail::is_given<Arguments>});
        using check = typename runner::template check<decltype(detail::adapted<Positions - givens>(
            ports{}, std::declval<Arguments>()))...>;
        if constexpr (detail::passes<check>)
            return [&](auto&&... ready) {
                return runner_.template call<HasThreads>(threads, ready...);
            }(detail::adapted<Positions - givens>(ports{}, arguments)...);
        else return status();
    }

    runner runner_;
};

}  // namespace weft::inline WEFT_ISA
