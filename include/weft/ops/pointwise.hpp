#pragma once

#include <weft/core/type_list.hpp>
#include <weft/ir/operation.hpp>
#include <weft/ops/derivative.hpp>
#include <weft/ops/scalar.hpp>

namespace weft::detail::ops {

/// The defaults of a pointwise operation. One adds a `name`, an `apply` for elements and vectors, and a `derivative`.
template <opcode Code, domain Takes, int Arity>
struct pointwise : declaration<Code, Takes, Arity> {
    static constexpr unsigned modes = write_mode | add_to_mode | in_place_mode;
    static constexpr bool vectorizes = true;  ///< `apply` takes vectors of float and double
};

/// The defaults of what a `call` node points to, which has any number of operands. One adds a `name`, `kernel` and
/// `invoke`.
struct opaque : declaration<opcode::user, domain::any, 0> {
    static constexpr int cost = function_cost;
    static constexpr auto derivative = no_derivative;
};

/// Back ends run a scan themselves, so it has no `invoke`.
template <bool HasEffect>
struct scan : opaque {
    static constexpr opcode code = opcode::scan;
    static constexpr const char* name = "scan";
    static constexpr kernel_traits kernel{.modes = write_mode | skip_mode, .has_effect = HasEffect};
};

}  // namespace weft::detail::ops
