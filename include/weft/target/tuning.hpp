#pragma once

#include <weft/core/gain.hpp>
#include <weft/target/target.hpp>

namespace weft::detail {

/// What the options ask of the planner.
struct tuning {
    bool fusing = true;
    bool for_device = false;  ///< the passes that serve only the CPU's kernels are left out
    unsigned gains_off = 0;
    target_record machine = default_target;

    constexpr bool has(gain wanted) const { return (gains_off & static_cast<unsigned>(wanted)) == 0; }

    /// The threads of a device would add to a table in no fixed order.
    constexpr bool scatters_in_loops() const { return has(gain::inner_scatters) && !for_device; }
};

}  // namespace weft::detail
