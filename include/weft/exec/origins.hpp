#pragma once

#include <weft/exec/argument.hpp>
#include <weft/exec/overlap.hpp>

// The short check of a call that differs from the last one only in where its arrays start.

namespace weft::detail::inline WEFT_ISA {

struct interval_of_bytes {
    address low;
    address end;
};

/// Moves the ports' footprints and buffers to the arguments' origins. Returns false if it takes the full checks to tell
/// whether they may lie there.
inline bool follow_origins(const schedule& plan, const argument* arguments, footprint* footprints, strided* buffers,
                           interval_of_bytes workspace) {
    const auto meets = [](const footprint& a, const auto& b) { return a.low < b.end && b.low < a.end; };
    for (int p = 0; p < plan.ports.size; ++p) {
        footprint& bytes = footprints[p];
        const address origin = arguments[p].origin, distance = origin - buffers[p].origin;
        buffers[p].origin = origin;
        if (bytes.low == bytes.end) continue;
        bytes.low += distance;
        bytes.end += distance;
        if (origin == 0 || (origin & (bytes.size - 1)) != 0 || meets(bytes, workspace)) return false;
    }
    for (int p = 0; p < plan.ports.size; ++p) {
        const port& it = plan.ports[p];
        for (int other = 0; other < plan.ports.size && it.kind != port_kind::in; ++other)
            if (other != p && meets(footprints[p], footprints[other])) return false;
    }
    return true;
}

}  // namespace weft::detail::inline WEFT_ISA
