#pragma once

#include <weft/backend/cpu/simd/vec.hpp>
#include <weft/ops/reduction.hpp>
#include <weft/schedule/schedule.hpp>

// How the loop of a body is laid out, from its instructions alone.

namespace weft::detail::simd::inline WEFT_ISA {

constexpr bool folds_lanes(const instruction& line) {
    return line.act == action::reduce && line.uniform && !ops::finds_index(line.code);
}

constexpr bool takes_bundles(const instruction& line) {
    return line.act == action::apply && !line.uniform &&
           (line.code == opcode::exp || line.code == opcode::log || line.code == opcode::tanh ||
            line.code == opcode::sigmoid || line.code == opcode::erf);
}

struct body_traits {
    int count;         ///< of lanes
    int interleaved;   ///< packs in flight, which hide latency and cost registers and code
    int lone_store;    ///< the line of a body's only store, if that overwrites whole vectors, or `none`
    bool may_bypass;   ///< it has a lone store, and is so cheap that memory would hold it up
    int anchor;        ///< the line of the store that long rows are aligned to, or `none`
    bool overlaps;     ///< it is cheap, and writing its only result twice does no harm
    bool folds;        ///< a reduction runs along the vectors, so its lanes are folded at the end of a row
    bool only_folds;   ///< it folds whole vectors and writes nothing, so it may read an element twice
    bool takes_pairs;  ///< it only maps whole vectors, so its spare lanes may repeat two elements in turn
    bool goes_down;    ///< its only reductions have a total for each column, which a register can carry down some rows
    bool merges;       ///< it has a reduction of any kind, and so a `kernel::merge`
    bool has_user_body;
    bool has_vector_math;
    int cost;       ///< roughly, in instructions for one pack
    bool is_light;  ///< it waits only for its loads and stores, so its packs go one after the other
    bool is_long;   ///< so long that one masked loop and calls to the functions run as fast, and compile far faster
};

constexpr body_traits traits_of(const schedule& plan, const body& code, bool is_cached) {
    const instruction* lines = plan.instructions.data + code.first;
    const int size = code.count;
    const tuning how{.gains_off = code.gains_off};
    bool narrow = false;
    bool wide = false;
    bool real = true;
    body_traits traits{};
    int cost = 0;
    int stores = 0;
    int folds = 0;
    bool adds = false;
    bool bundles = false;
    bool indices = false;
    for (int i = 0; i < size; ++i) {
        const instruction& line = lines[i];
        narrow = narrow || size_of(line.carrier) < 8, wide = wide || size_of(line.carrier) == 8;
        real = real && is_floating(line.carrier);
        folds += folds_lanes(line) && is_floating(line.type) ? 1 : 0;
        adds = adds || (line.act == action::store && line.mode == add_to_mode);
        traits.folds = traits.folds || folds_lanes(line);
        traits.merges = traits.merges || line.act == action::reduce;
        traits.has_user_body = traits.has_user_body || line.code == opcode::user;
        bundles = bundles || takes_bundles(line);
        indices = indices || (line.act == action::reduce && (ops::finds_index(line.code) || !is_floating(line.type)));
        stores += line.act >= action::store ? 1 : 0;
        if (!line.uniform) cost += line.act == action::apply && line.code >= opcode::exp ? 12 : 1;
    }
    traits.count = narrow ? width<float> : width<double>;
    traits.cost = cost, traits.has_vector_math = how.has(gain::vector_math);
    traits.is_light = !traits.merges && cost <= 6;
    traits.interleaved = !real || cost > 160 || !how.has(gain::interleaving) ? 1
                         : bundles && cost <= 120 && !traits.has_user_body   ? 4
                         : traits.is_light                                   ? 4
                         : !traits.folds || cost > 20                        ? 2
                         : cost > 4 || (narrow && wide)                      ? 4
                                                                             : 8;
#if defined(__SANITIZE_ADDRESS__)
    traits.interleaved = 1;  // each copy of an instrumented body takes seconds to compile
#endif
    const instruction& last = lines[size - 1];
    const bool whole_vectors = is_floating(last.type) && (last.type == element_type::f32 || !narrow);
    traits.lone_store = !is_cached && stores == 1 && last.mode == write_mode && whole_vectors ? size - 1 : none;
    traits.may_bypass = traits.lone_store != none && cost <= 40 && how.has(gain::streaming);
    traits.overlaps = real && stores == 1 && !traits.merges && last.mode != add_to_mode && cost <= 8;
    traits.only_folds = real && narrow != wide && folds == stores;
    traits.takes_pairs = real && narrow != wide && !traits.merges && !adds;
    traits.is_long = cost > 250;
    traits.anchor = !traits.merges && whole_vectors && cost <= 40 ? size - 1 : none;
    traits.goes_down = traits.merges && !traits.folds && !indices && cost <= 40;
    return traits;
}

/// How many rows a register carries a column's total down. Long rows are taken few at a time, for the prefetcher's
/// sake.
WEFT_INLINE std::int64_t rows_down(std::int64_t columns) { return columns <= 64 ? 32 : 8; }

/// `IsCached` tells that its accesses are small.
template <const schedule& Plan, int Index, bool IsCached = false>
struct body_of {
    static constexpr const instruction* lines = Plan.instructions.data + Plan.bodies[Index].first;
    static constexpr int size = Plan.bodies[Index].count;
    static constexpr body_traits traits = traits_of(Plan, Plan.bodies[Index], IsCached);
    static constexpr int count = traits.count;
    static constexpr bool is_cached = IsCached;
};

}  // namespace weft::detail::simd::inline WEFT_ISA
