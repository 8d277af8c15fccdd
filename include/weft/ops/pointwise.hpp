#pragma once

#include <weft/ir/operation.hpp>
#include <weft/ops/scalar.hpp>

namespace weft::detail::ops {

/// The element types that an operation takes.
enum class domain : unsigned char { any, numbers, floating, truth };

/// The defaults of a pointwise operation. One adds a `name` and a generic `apply`, which serves elements and vectors.
template <opcode Code, domain Domain>
struct pointwise {
    static constexpr opcode code = Code;
    static constexpr domain takes = Domain;
    static constexpr unsigned modes = write_mode | add_to_mode | in_place_mode;
    static constexpr bool commutative = false;
    static constexpr bool costly = false;
    static constexpr bool compares = false;   ///< the result is bool
    static constexpr bool vectorizes = true;  ///< `apply` takes vectors of float and double
};

}  // namespace weft::detail::ops
