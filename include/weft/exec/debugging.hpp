#pragma once

#include <weft/backend/reference/finite_check.hpp>
#include <weft/exec/options.hpp>

// How the options of `debug` change a program.

namespace weft::detail::inline WEFT_ISA {

/// <weft/inspect.hpp> defines it.
template <auto F, class... Options>
struct timed_backend;

template <class Backend, auto F, class... Options>
constexpr auto debugging_backend() {
    constexpr bool is_timed = has_option<debug::timed, Options...>;
    constexpr bool has_kernels = strategy_of<Options...>() != strategy::plain;
    static_assert(has_kernels || !is_timed,
                  "weft: debug::timed has no kernels to time beside reference or debug::check_finite");
    if constexpr (has_option<debug::check_finite, Options...>) {
        return std::type_identity<plain::checking_backend<deferred<void, Backend>>>{};
    } else if constexpr (is_timed && has_kernels) {
        constexpr bool is_included = requires { sizeof(timed_backend<F, Options...>); };
        static_assert(is_included, "weft: debug::timed needs <weft/inspect.hpp>");
        return std::type_identity<std::conditional_t<is_included, timed_backend<F, Options...>, Backend>>{};
    } else {
        return std::type_identity<Backend>{};
    }
}

/// `Backend`, or the one that an option of `debug` puts in its place.
template <class Backend, auto F, class... Options>
using with_debugging = typename decltype(debugging_backend<Backend, F, Options...>())::type;

/// Lets the functions of `debug` into a program.
struct program_access {
    static auto& runner_of(auto& run) { return run.runner_; }
};

}  // namespace weft::detail::inline WEFT_ISA
