#pragma once

#include <weft/core/element.hpp>
#include <weft/core/init.hpp>
#include <weft/ir/shape.hpp>

namespace weft::detail {

/// A `params` port has no elements. Each weight that is named through it is a port of its own.
enum class port_kind : unsigned char { in, scratch, out, acc, var, params };

WEFT_PER_ISA constexpr const char* name_of(port_kind kind) {
    switch (kind) {
    case port_kind::in: return "in";
    case port_kind::scratch: return "scratch";
    case port_kind::out: return "out";
    case port_kind::acc: return "acc";
    case port_kind::var: return "var";
    case port_kind::params: return "params";
    }
    return "";
}

/// A range of a graph's `letters`.
struct name_span {
    int first;
    int size;
};

/// Port `i` is node `i`. The weights come last.
struct port {
    port_kind kind = port_kind::in;
    element_type type{};
    layout order = layout::row_major;
    shape declared{};        ///< with its axes of extent 1
    bool invariant = false;  ///< it is only read, and seldom changes between runs
    name_span name{};        ///< of a weight, or of a member of a struct of ports

    // Of a weight.
    bool trained = false;
    int store = none;  ///< its `params` port
    init::rule start{};

    bool carried = false;        ///< it is a carry in a scan's body, and so no state of the call
    bool tiled = false;          ///< that scan runs in a tile loop
    bool may_iterate = false;    ///< or at least it may run inside a kernel
    bool is_condition = false;   ///< it is the carry that ends its loop
    int alternates_with = none;  ///< it takes the next value of that carry, and then changes places with it
    int older_carry = none;      ///< this carry does so in its stead, and it only helps to put the two back at the end
};

/// Whether the innermost axis of a port's shape has unit stride. A shape has no axis of static extent 1. That of a
/// complex port has one more, innermost axis, for the two parts.
constexpr bool promises_unit_stride(const port& it) {
    if (is_complex(it.type)) return true;
    return it.order != layout::any_stride && it.declared.rank > 0 &&
           it.declared.extent[it.order == layout::col_major ? 0 : it.declared.rank - 1] != 1;
}

}  // namespace weft::detail
