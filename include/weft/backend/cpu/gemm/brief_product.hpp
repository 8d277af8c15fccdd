#pragma once

#include <weft/backend/cpu/gemm/direct_product.hpp>

// A product whose rows each fit one vector, on a call where they are few and shallow. It calls no tile, and has the
// bits of one.

namespace weft::detail::simd::inline WEFT_ISA {

/// Whether a product that can run directly only stores its sums.
constexpr bool can_multiply_briefly(const schedule& plan, const step& each) {
    return plain_mode_of(plan, each) == write_mode && product_axes{each}.row != none;
}

template <const schedule& Plan, int Step>
class brief_product {
public:
    WEFT_INLINE static bool fits(const frame& call) {
        const typename whole::extents size(call);
        if (size.rows > 8 || size.depth > deepest || size.columns > width<T> || !whole::fits(call)) return false;
        return whole::method_of(call, size) == method::packed || whole::right(call).next_column == sizeof(T);
    }

    template <brevity>
    WEFT_INLINE static void run(const frame& call) {
        const typename whole::extents size(call);
        const auto columns = static_cast<int>(size.columns);
        const plane left = whole::left(call), right = whole::right(call), result = whole::result(call);
        vec<T> panel[deepest];
        std::int64_t k = 0, row = 0;
        do panel[k] = gathered(moved(right, 0, k), columns);
        while (++k < size.depth);
        do {
            vec<T> total = 0;
            for (k = 0; k < size.depth; ++k) total = fused(*pointer_to<T>(moved(left, k, row).at), panel[k], total);
            store_first(total, pointer_to<T>(moved(result, 0, row).at), columns);
        } while (++row < size.rows);
    }

private:
    using whole = direct_product<Plan, Step>;
    using T = typename whole::T;
    static constexpr int deepest = 8;

    /// The first `count` elements of a row. Spare lanes repeat one of them.
    WEFT_INLINE static vec<T> gathered(const plane& from, int count) {
        if (from.next_column == sizeof(T)) return load_first(pointer_to<T>(from.at), count);
        vec<T> all = *pointer_to<T>(from.at);
        for (int j = 1; j < count; ++j)
            all = select(first_lanes<T>(j), all, vec<T>(*pointer_to<T>(moved(from, j, 0).at)));
        return all;
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
