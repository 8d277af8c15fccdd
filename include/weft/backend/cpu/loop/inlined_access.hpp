#pragma once

#include <utility>
#include <weft/backend/cpu/runtime/staging.hpp>
#include <weft/ir/counters.hpp>
#include <weft/schedule/strides.hpp>

// Where an access of an inlined step lies. All that the plan knows of it is a constant, and the call adds the rest.

namespace weft::detail::simd::inline WEFT_ISA {

template <term Term>
WEFT_INLINE std::int64_t known_value([[maybe_unused]] const frame& call) {
    if constexpr (is_constant(Term)) return Term;
    else return call.value(Term);
}

template <const schedule& Plan, int Index>
class inlined_access {
public:
    WEFT_INLINE static address origin(const frame& call) {
        return call.buffers[it.source].origin + offset(call, std::make_integer_sequence<int, start_count>{});
    }

    /// In bytes. It is 0 along `none`.
    template <int Axis>
    WEFT_INLINE static std::int64_t stride([[maybe_unused]] const frame& call) {
        constexpr int along = source_axis_of(Plan, it, Axis);
        if constexpr (along == none) return 0;
        else if constexpr (it.view == entire) return source_stride<along>(call);
        else return source_stride<along>(call) * known_value<map.step[Axis]>(call);
    }

    /// The rows by which it moves from one iteration of a counted loop to the next, and the same in bytes.
    static constexpr std::int64_t row_slope() { return start_count == 2 ? slope_of(Plan, map.start[row_axis]) : 0; }
    WEFT_INLINE static std::int64_t drift(const frame& call) { return row_slope() * source_stride<row_axis>(call); }

private:
    static constexpr access it = Plan.accesses[Index];
    static constexpr view_map map = it.view == entire ? view_map{} : Plan.views[it.view];
    static constexpr int source_rank = Plan.shapes[Plan.buffers[it.source].shape].rank;
    static constexpr int start_count = it.view == entire ? 0 : map.flat ? 1 : source_rank;

    static constexpr int row_axis = Plan.buffers[it.source].col_major ? 1 : 0;

    template <int Axis>
    WEFT_INLINE static std::int64_t source_stride([[maybe_unused]] const frame& call) {
        constexpr std::int64_t known = stride_of_buffer(Plan, it.source, Axis);
        if constexpr (known == unknown_stride) return call.buffers[it.source].stride[Axis];
        else return known * size_of(it.type);
    }

    template <int... Axes>
    WEFT_INLINE static std::int64_t offset([[maybe_unused]] const frame& call, std::integer_sequence<int, Axes...>) {
        return (0 + ... +
                (known_value<map.start[Axes]>(call) * source_stride<(map.flat ? source_rank - 1 : Axes)>(call)));
    }
};

/// The access `Index` of a plan, which lies in memory, along two of its own axes.
template <const schedule& Plan, int Index, int Across, int Down>
WEFT_INLINE plane plane_of(const frame& call) {
    using it = inlined_access<Plan, Index>;
    return {.at = it::origin(call),
            .next_column = it::template stride<Across>(call),
            .next_row = it::template stride<Down>(call)};
}

}  // namespace weft::detail::simd::inline WEFT_ISA
