#pragma once

#include <type_traits>
#include <weft/core/gain.hpp>
#include <weft/support/members.hpp>
#include <weft/target/tuning.hpp>

namespace weft {

/// Runs every node alone, in plain scalar loops and with no optimisation: the oracle. It ignores `must`, passes,
/// back ends and the target.
struct reference {};

/// Gives each operation a kernel of its own. Everything else is planned as usual.
struct no_fusion {};

/// Turns optimisations off, to show what they are worth.
template <gain... Gains>
struct without {};

/// Plans with the sizes and thresholds of `Target`, a constant at namespace scope, in the place of `default_target`.
/// It changes the speed and the workspace, and of the results at most the order of sums.
template <const target_record& Target>
struct tuned_for {};

namespace debug {

/// Runs like `reference`, and fails a call at the first operation that makes a NaN or an infinity from finite operands,
/// unless the graph discards that. Every `var`, `acc` and weight is then as it was.
struct check_finite {};

/// Times each kernel for `describe(run)`, and changes neither the plan nor a bit. It needs <weft/inspect.hpp>.
struct timed {};

}  // namespace debug

namespace detail {
struct exclusive_t {};
}  // namespace detail

/// After a borrowed workspace: the program is its only user.
inline constexpr detail::exclusive_t exclusive{};

namespace detail {

enum class strategy : unsigned char { fused, unfused, plain };

template <class Wanted, class... Options>
inline constexpr bool has_option = (std::is_same_v<Options, Wanted> || ...);

template <class Option>
concept debugs = has_option<Option, debug::check_finite, debug::timed>;

template <class Option>
concept extends = declares_pass<Option> || declares_backend<Option>;

/// An option that runs a plan elsewhere than on the SIMD kernels.
struct device_option {};

template <class Option>
inline constexpr unsigned gains_off = 0;

template <gain... Gains>
inline constexpr unsigned gains_off<without<Gains...>> = (0U | ... | static_cast<unsigned>(Gains));

template <class Option>
inline constexpr bool names_target = false;

template <const target_record& Target>
inline constexpr bool names_target<tuned_for<Target>> = true;

template <class Option>
constexpr void take_target(tuning&, std::type_identity<Option>) {}

template <const target_record& Target>
constexpr void take_target(tuning& how, std::type_identity<tuned_for<Target>>) {
    how.machine = Target;
}

/// The graph of `Source` after a user's pass or back end. <weft/extend.hpp> defines it.
template <class Source, class Option>
struct extended;

template <class... Options>
constexpr strategy strategy_of() {
    static_assert(
        ((std::is_same_v<Options, reference> || std::is_same_v<Options, no_fusion> || gains_off<Options> != 0 ||
          std::is_base_of_v<device_option, Options> || names_target<Options> || extends<Options> || debugs<Options>) &&
         ...),
        "weft: an option is reference, no_fusion, without, tuned_for, on_cuda, debug::check_finite, debug::timed, "
        "a pass with rewrite, or a back end with takes");
    constexpr bool is_on_device = (std::is_base_of_v<device_option, Options> || ...);
    constexpr bool is_plain =
        has_option<reference, Options...> || (has_option<debug::check_finite, Options...> && !is_on_device);
    static_assert(!is_on_device || !(debugs<Options> || ...),
                  "weft: debug::check_finite and debug::timed run on the host, and not on_cuda");
    if (is_plain) return strategy::plain;
    return (std::is_same_v<Options, no_fusion> || ...) ? strategy::unfused : strategy::fused;
}

template <class... Options>
constexpr tuning tuning_of() {
    tuning how{.fusing = strategy_of<Options...>() == strategy::fused,
               .for_device = (std::is_base_of_v<device_option, Options> || ...),
               .gains_off = (0U | ... | gains_off<Options>)};
    (take_target(how, std::type_identity<Options>{}), ...);
    return how;
}

}  // namespace detail
}  // namespace weft
