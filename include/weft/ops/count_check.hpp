#pragma once

#include <weft/core/sink.hpp>
#include <weft/core/team.hpp>
#include <weft/ops/pointwise.hpp>

namespace weft::detail::ops {

/// Reports its operand, of rank 0, if that is negative. Its result is 0.
struct count_check : opaque {
    static constexpr const char* name = "check of a count";
    static constexpr kernel_traits kernel{.modes = write_mode, .checks_indices = true};

    template <class, store_mode>
    static void invoke(const located* places, const std::int64_t*, const team& threads) {
        const std::int64_t count = *static_cast<const std::int64_t*>(places[1].origin);
        if (count < 0) threads.site->report(index_fault::negative_count, count);
        *static_cast<std::int64_t*>(places[0].origin) = 0;
    }
};

}  // namespace weft::detail::ops
