#pragma once

#include <weft/backend/cuda/window_launch.hpp>
#include <weft/schedule/workspace.hpp>

// The scratch of a call step. A library's operation or back end declares which kinds it needs, one at a time.

namespace weft::detail::gpu::inline WEFT_ISA {

/// Its formulas may run as implicit products, whose K may be split.
template <class Op>
concept has_window_products = requires { requires Op::has_window_products; };

/// It may copy each of its tensors, to addresses that are multiples of `Op::copy_alignment`.
template <class Op>
concept has_aligned_copies = requires { Op::copy_alignment; };

/// Enough for any call whose extents are at most those of `call`.
template <const schedule& Plan, int Step>
std::int64_t call_scratch_bytes(const frame& call) {
    constexpr step each = Plan.steps.data[Step];
    using declared = typename described_t<each.op>::declared;
    const access* const accesses = Plan.accesses.data + each.first_access;
    [[maybe_unused]] const auto bytes_in = [&](const access& it) {
        return bytes_of(Plan.shapes.data[it.shape], it.type, call.values);
    };
    std::int64_t bytes = 0;
    if constexpr (has_aligned_copies<declared>)
        for (int s = 0; s < each.access_count; ++s)
            bytes = lesser(bytes + round_up(bytes_in(accesses[s]), declared::copy_alignment), too_many_bytes);
    if constexpr (has_window_products<declared>)
        bytes =
            greater_of(bytes, window_scratch_bytes(bytes_in(accesses[0]), accesses[0].type, target_of(Plan).device));
    return bytes;
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
