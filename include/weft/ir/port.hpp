#pragma once

#include <weft/core/element.hpp>
#include <weft/core/init.hpp>
#include <weft/ir/shape.hpp>

namespace weft::detail {

/// A `params` port has no elements. Each weight that is named through it is a port of its own.
enum class port_kind : unsigned char { in, scratch, out, acc, var, params };

WEFT_PER_ISA constexpr const char* name_of(port_kind kind) {
    constexpr const char* names[] = {"in", "scratch", "out", "acc", "var", "params"};
    return names[static_cast<int>(kind)];
}

/// A stretch of a graph's `letters`.
struct name_span {
    int first;
    int size;
};

/// Port `i` is node `i`. The weights come last.
struct port {
    port_kind kind;
    element_type type;
    layout order;
    shape declared;       ///< with its axes of extent 1
    bool steady = false;  ///< it is only read, and seldom changes between runs

    // Of a weight.
    bool trained = false;
    int store = none;  ///< its `params` port
    name_span name{};
    init::rule start{};

    bool carried = false;  ///< it is a carry in a scan's body, and so no state of the call
};

}  // namespace weft::detail
