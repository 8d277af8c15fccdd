#pragma once

#include <type_traits>
#include <weft/support/members.hpp>

namespace weft {

/// Runs every node alone, in plain scalar loops and with no optimisation: the oracle. It ignores `must`, passes
/// and back ends.
struct reference {};

/// Gives each operation a kernel of its own. Everything else is planned as usual.
struct no_fusion {};

namespace detail {
struct exclusive_t {};
}  // namespace detail

/// After a borrowed workspace: the program is its only user.
inline constexpr detail::exclusive_t exclusive{};

namespace detail {

enum class strategy : unsigned char { fused, unfused, plain };

template <class Option>
concept extends = declares_pass<Option> || declares_backend<Option>;

/// An option that changes how a plan runs, and not the plan.
struct device_option {};

/// The graph of `Source` after a user's pass or back end. <weft/extend.hpp> defines it.
template <class Source, class Option>
struct extended;

template <class... Options>
constexpr strategy strategy_of() {
    static_assert(((std::is_same_v<Options, reference> || std::is_same_v<Options, no_fusion> ||
                    std::is_base_of_v<device_option, Options> || extends<Options>) &&
                   ...),
                  "weft: an option is reference, no_fusion, on_cuda, a pass with rewrite, or a back end with takes");
    if ((std::is_same_v<Options, reference> || ...)) return strategy::plain;
    return (std::is_same_v<Options, no_fusion> || ...) ? strategy::unfused : strategy::fused;
}

}  // namespace detail
}  // namespace weft
