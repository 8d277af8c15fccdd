#pragma once

#include <utility>
#include <weft/backend/cpu/loop/fixed_access.hpp>
#include <weft/backend/cpu/loop/kernel.hpp>
#include <weft/backend/cpu/runtime/context.hpp>

// A small loop of static extents, with code of its own.

namespace weft::detail::simd::inline WEFT_ISA {

template <const schedule& Plan, int Step>
class fixed_loop {
public:
    static constexpr step own = Plan.steps[Step];
    static constexpr shape domain = Plan.shapes[own.shape];
    static constexpr int row_axis = domain.rank == 2 ? 1 - own.inner : none;
    static constexpr std::int64_t rows = row_axis == none ? 1 : domain.extent[row_axis];
    static constexpr std::int64_t columns = own.inner == none ? 1 : domain.extent[own.inner];

    static void drive(const context& own_run, const step&) { run(own_run.call, false); }

    __attribute__((flatten)) WEFT_INLINE static void run(const frame& call, bool) {
        body_loop::run_inline(cursors_at(call, 0, 0, {}, access_indices{}).of, columns, rows);
    }

    /// The tail of a product, on a tile of its sums. A short one takes them from registers.
    template <int Rows, int Columns, class T>
    WEFT_INLINE static void run_on(const frame& call, std::int64_t row, std::int64_t column, const vec<T>* sums) {
        constexpr int vectors = (Columns + width<T> - 1) / width<T>;
        if constexpr (Body::count == width<T> && Body::traits.cost * Rows * vectors <= 200 && held() != none) {
            const auto accesses = cursors_at(call, row, column, {}, access_indices{});
            WEFT_UNROLLED for (int i = 0; i < Rows; ++i)
                body_loop::template run_held<held(), Columns>(accesses.of, i, sums + i * vectors);
        } else {
            alignas(64) T stored[static_cast<unsigned>(Rows * vectors * width<T>)];
            WEFT_UNROLLED_16 for (int i = 0; i < Rows * vectors; ++i) sums[i].store(stored + i * width<T>);
            const cursor in_memory{address_of(stored), vectors * std::int64_t{sizeof(vec<T>)}};
            body_loop::run_inline(cursors_at(call, row, column, in_memory, access_indices{}).of, Columns, Rows);
        }
    }

private:
    static constexpr phase only = Plan.phases[own.first_phase];
    using Body = body_of<Plan, only.body, true>;
    using body_loop = loop<Body>;
    using access_indices = std::make_integer_sequence<int, only.access_count>;

    struct cursors {
        cursor of[static_cast<unsigned>(only.access_count)];
    };

    /// The access of the product, if there is just one and it runs along the vectors.
    static constexpr int held() {
        int found = none, count = 0;
        for (int s = 0; s < only.access_count; ++s)
            if (const access& it = Plan.accesses[only.first_access + s]; it.kind == access_kind::product)
                found = it.uniform ? none : s, ++count;
        return count == 1 ? found : none;
    }

    template <int... Accesses>
    WEFT_INLINE static cursors cursors_at(const frame& call, std::int64_t row, std::int64_t column, cursor sums,
                                          std::integer_sequence<int, Accesses...>) {
        return {{cursor_of<only.first_access + Accesses>(call, row, column, sums)...}};
    }

    template <int Index>
    WEFT_INLINE static cursor cursor_of(const frame& call, std::int64_t row, std::int64_t column, cursor sums) {
        if constexpr (Plan.accesses[Index].kind == access_kind::product) {
            return sums;
        } else {
            using it = fixed_access<Plan, Index>;
            const std::int64_t next_row = it::template stride<row_axis>(call);
            return {it::origin(call) + row * next_row + column * it::template stride<own.inner>(call), next_row};
        }
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
