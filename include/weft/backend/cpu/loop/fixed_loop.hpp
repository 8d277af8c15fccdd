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

    /// The epilogue of a product, on all its sums.
    WEFT_INLINE static void run_on(const frame& call, cursor sums) {
        body_loop::run_inline(cursors_at(call, 0, 0, sums, access_indices{}).of, columns, rows);
    }

private:
    static constexpr phase only = Plan.phases[own.first_phase];
    using Body = body_of<Plan, only.body, true>;
    using body_loop = loop<Body>;
    using access_indices = std::make_integer_sequence<int, only.access_count>;

    struct cursors {
        cursor of[static_cast<unsigned>(only.access_count)];
    };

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
