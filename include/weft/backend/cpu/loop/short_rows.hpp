#pragma once

#include <weft/backend/cpu/loop/body_code.hpp>
#include <weft/backend/cpu/loop/prefetch.hpp>

// Leaner loops around a pointwise body, for rows so short that the choices of the general loop would take most of their
// time. The body may run twice on an element.

namespace weft::detail::simd::inline WEFT_ISA {

template <const schedule& Plan, int Body, int... Accesses>
class short_rows {
public:
    /// Rows of at least one vector. The first and the last vector overlap their neighbours, and those between are
    /// aligned if all rows start alike.
    __attribute__((noinline)) static void run(const cursor* accesses, std::int64_t columns, std::int64_t rows) {
        std::int64_t second = lanes;
        if constexpr (choices.aligned != none)
            if (const cursor& result = accesses[choices.aligned]; result.next_row % 64 == 0)
                second -= result.at / choices.lane_bytes & (lanes - 1);
        const std::int64_t last = columns - lanes;
        for_each_row(accesses, rows, [=](auto* file, const address* at) WEFT_INLINE_LAMBDA {
            std::int64_t next = second;
            WEFT_ROLLED for (std::int64_t column = 0; column < last;
                             column = in_register(std::exchange(next, next + lanes))) run_vector(file, at, column);
            run_vector(file, at, last);
        });
    }

    /// Rows of one element.
    __attribute__((noinline)) static void run_column(const cursor* accesses, std::int64_t rows) {
        for_each_row(accesses, rows, [](auto* file, const address* at) WEFT_INLINE_LAMBDA {
            code::template run<transfer_kind::masked>(file, at, 0, 0, 1, indices<1>{});
        });
    }

private:
    using code = body_code<listing_of<Plan, Body>>;
    static constexpr loop_choices choices = Plan.bodies.data[Body].loop;
    static constexpr int lanes = lanes_of(choices);

    WEFT_INLINE static void for_each_row(const cursor* accesses, std::int64_t rows, const auto& run_row) {
        address at[] = {accesses[Accesses].at...};
        const std::int64_t next_row[] = {accesses[Accesses].next_row...};
        vector_register<lanes> file[static_cast<unsigned>(Plan.bodies.data[Body].count)][1];
        WEFT_ROLLED for (; rows > 0; --rows) {
            code::start_row(file, at);
            run_row(file, at);
            WEFT_FOR_EACH(at[Accesses] += next_row[Accesses]);
        }
    }

    WEFT_INLINE static void run_vector(auto* file, const address* at, std::int64_t column) {
        constexpr std::int64_t distance = target_of(Plan).loop.prefetch_distance;
        if constexpr (choices.may_stream) prefetch_result(at[choices.aligned] + column * choices.lane_bytes + distance);
        code::template run<transfer_kind::whole>(file, at, 0, column, lanes, indices<1>{});
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
