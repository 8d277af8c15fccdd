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

/// How a loop was written. Only its name depends on that.
enum class loop_kind : unsigned char { scan, repeat, while_loop, cond };

/// Back ends run a loop themselves, so it has no `invoke`.
template <loop_kind Kind, bool HasEffect>
struct loop : opaque {
    static constexpr opcode code = opcode::scan;
    static constexpr const char* name = Kind == loop_kind::scan         ? "scan"
                                        : Kind == loop_kind::repeat     ? "repeat"
                                        : Kind == loop_kind::while_loop ? "while_loop"
                                                                        : "cond";
    static constexpr kernel_traits kernel{.modes = write_mode | skip_mode, .has_effect = HasEffect};
};

template <bool HasEffect>
constexpr const operation* loop_operation(loop_kind kind) {
    switch (kind) {
    case loop_kind::scan: return operation_of<loop<loop_kind::scan, HasEffect>>;
    case loop_kind::repeat: return operation_of<loop<loop_kind::repeat, HasEffect>>;
    case loop_kind::while_loop: return operation_of<loop<loop_kind::while_loop, HasEffect>>;
    case loop_kind::cond: break;
    }
    return operation_of<loop<loop_kind::cond, HasEffect>>;
}

}  // namespace weft::detail::ops
