#pragma once

#include <weft/ir/operation.hpp>
#include <weft/ops/scalar.hpp>

namespace weft::detail::ops {

/// The element types that an operation takes.
enum class domain : unsigned char { any, numbers, floating, truth };

/// The defaults of a pointwise operation. One adds a `name` and a generic `apply`, which serves elements and vectors.
template <opcode Code, domain Domain>
struct pointwise {
    using declared = void;

    static constexpr opcode code = Code;
    static constexpr domain takes = Domain;
    static constexpr unsigned modes = write_mode | add_to_mode | in_place_mode;
    static constexpr kernel_traits kernel{};
    static constexpr bool commutative = false;
    static constexpr int cost = 1;
    static constexpr bool interleaves = false;
    static constexpr bool compares = false;   ///< the result is bool
    static constexpr bool vectorizes = true;  ///< `apply` takes vectors of float and double
};

template <class Op>
constexpr int arity_of() {
    if constexpr (Op::code == opcode::user) return Op::arity;
    else if constexpr (Op::code == opcode::where) return 3;
    else if constexpr (requires { Op::apply(0.0); }) return 1;
    else return requires { Op::apply(0.0, 0.0); } ? 2 : 3;
}

/// The defaults of what a `call` node points to. One adds a `name`, `kernel` and `invoke`.
struct opaque {
    static constexpr opcode code = opcode::user;
    static constexpr bool commutative = false;
    static constexpr int cost = function_cost;
    static constexpr bool interleaves = false;
};

/// Back ends run a scan themselves, so it has no `invoke`.
template <bool HasEffect>
struct scan : opaque {
    using declared = void;
    static constexpr opcode code = opcode::scan;
    static constexpr const char* name = "scan";
    static constexpr kernel_traits kernel{write_mode | skip_mode, 0, HasEffect};
};

}  // namespace weft::detail::ops
