#pragma once

#include <weft/backend/cpu/gemm/inlined.hpp>

// A batch of small products of static extents. The driver would take longer to start each than it takes to run, so this
// one has the tiles of their exact shape inlined.

namespace weft::detail::simd::inline WEFT_ISA {

/// For a step that `is_small_batch`.
template <const schedule& Plan, int Step>
class small_batch {
public:
    static void run(const context& run, const step& each) {
        const box domain = run.domain_of(each);
        if (domain.empty()) return;
        const std::int64_t count = domain.elements() / (form.m * form.n);
        const double work = static_cast<double>(domain.elements() * (form.k + 4)) / 2;
        const int threads = run.fan_out != nullptr ? run.call.threads.threads_for(work) : 1;
        if (threads == 1) return multiply(run, each, domain, 0, count);
        run.fan_out(run, threads, threads, [&](context& own, std::int64_t index) {
            const share part{.index = static_cast<int>(index), .count = threads};
            multiply(own, each, domain, part.begin(count), part.end(count));
        });
    }

private:
    static constexpr step own = Plan.steps[Step];
    static constexpr gemm_form form = gemm_form_of(Plan, own);
    using T = element_t<Plan.accesses[own.first_access].type>;

    __attribute__((noinline)) static void multiply(const context& run, const step& each, const box& domain,
                                                   std::int64_t first, std::int64_t end) {
        run.enter(each);
        const location& a = run.locations[form.a];
        const location& b = run.locations[form.b];
        const location& c = run.locations[Plan.phases[own.first_phase].first_access + 1 - own.first_access];
        std::int64_t index[max_rank] = {};
        for (std::int64_t axis = domain.rank - 3, rest = first; axis >= 0; rest /= domain.count[axis--])
            index[axis] = rest % domain.count[axis];
        const int last = domain.rank - 3;
        const std::int64_t next[] = {a.stride[last], b.stride[last], c.stride[last]};
        while (first < end) {
            tile_operands block{
                .c = {.at = domain.place(c, index), .next_column = sizeof(T), .next_row = c.stride[form.c_m]},
                .a = {.at = domain.place(a, index), .next_column = a.stride[form.a_k], .next_row = a.stride[form.a_m]},
                .b = {.at = domain.place(b, index), .next_column = sizeof(T), .next_row = b.stride[form.b_k]},
                .k = form.k};
            if (plain_mode_of(Plan, own) == add_to_mode) block.mode = sums_mode::add;
            const std::int64_t count = lesser(end - first, domain.count[last] - index[last]);
            WEFT_ROLLED for (std::int64_t left = count; left > 0; --left) {
                multiply_block<T>(block, static_extent<form.m>{}, static_extent<form.n>{});
                block.a.at += next[0];
                block.b.at += next[1];
                block.c.at += next[2];
            }
            first += count;
            index[last] = 0;
            domain.advance(index, 1U << form.c_m | 1U << form.c_n | 1U << last);
        }
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
