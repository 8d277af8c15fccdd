#pragma once

#include <weft/backend/cpu/gemm/dot_tiles.hpp>
#include <weft/backend/cpu/gemm/epilogue.hpp>
#include <weft/backend/cpu/gemm/kernel_choice.hpp>
#include <weft/backend/cpu/loop/inlined.hpp>

// A small product without the driver. It is a single block, and reads B in place where it can. The tiles store its sums
// in the result, or else on the stack, from where the step's inlined loop takes them.

namespace weft::detail::simd::inline WEFT_ISA {

/// For a step that `can_inline_product`.
template <const schedule& Plan, int Step>
class inlined_product {
public:
    /// Whether this call is small, and would get the same bits from the driver. A static product has no driver.
    WEFT_INLINE static bool fits([[maybe_unused]] const frame& call) {
        if constexpr (form.is_static()) {
            return true;
        } else {
            const gemm_problem it = problem_of(call);
            const product_kernel kernel = choose_kernel<T>(own, form, tuning, it);
            // The driver would neither block a single dot product nor share it out, however long.
            const bool is_one_dot = kernel == product_kernel::dot_by_rows && it.m == 1 && it.n == 1 &&
                                    (size == 8 || it.k <= tuning.float_terms);
            if (!is_one_dot && !is_small_product(tuning, it.m, it.n, it.k, kc_of<T>(tuning))) return false;
            if (!is_plain && !epilogue_loop::fits(call)) return false;
            switch (kernel) {
            case product_kernel::outer: return is_cached || it.b.next_column == size || it.n <= tuning.nc;
            case product_kernel::outer_by_rows:
            case product_kernel::dot_by_rows: return true;
            case product_kernel::dot: return it.b.next_row == size;
            case product_kernel::scalar: break;
            }
            return false;
        }
    }

    WEFT_INLINE static void run(const frame& call) {
        const gemm_problem it = problem_of(call);
        if constexpr (is_cached)
            if (call.stale) cache.fill(call.buffers[own.working_memory].origin, it.b);
        if constexpr (is_plain) {
            multiply(call, plane_of<Plan, result_access, form.c_n, form.c_m>(call), it);
        } else {
            alignas(64) T sums[static_cast<unsigned>(form.is_static() ? form.m * form.n : tuning.inlined_c)];
            const plane c{.at = address_of(sums), .next_column = size, .next_row = it.n * size};
            multiply(call, c, it);
            epilogue_loop::run_on(call, {.at = c.at, .next_row = c.next_row});
        }
    }

private:
    static constexpr step own = Plan.steps[Step];
    static constexpr gemm_form form = gemm_form_of(Plan, own);
    static constexpr gemm_tuning tuning = gemm_tuning_of(target_of(Plan));
    using T = element_t<Plan.accesses[own.first_access].type>;
    using epilogue_loop = inlined_loop<Plan, Step>;
    using left = inlined_access<Plan, own.first_access + form.a>;
    using right = inlined_access<Plan, own.first_access + form.b>;
    static constexpr std::int64_t size = sizeof(T);

    static constexpr int smallest_mr = static_cast<int>(lesser<std::int64_t>(tuning.inlined_tile_rows, narrow_mr));

    static constexpr bool has_few_rows = form.has_few_rows(tuning);
    static constexpr bool is_cached = has_cached_panels(own);
    static constexpr cached_panels<T> cache{is_cached ? form : gemm_form{}, tuning};

    /// A static product compiles only the tiles that its strides may call for. The others share theirs with the driver.
    static constexpr bool may_use_dots = !form.is_static() || !(is_cached || has_unit_rows(Plan, own));
    static constexpr bool may_use_outer = !form.is_static() || !may_use_dots || !is_few_dot_rows(Plan, own);

    /// The tiles do the work of a plain epilogue, if the result's rows have unit stride. Only outer products can add.
    static constexpr store_mode plain = plain_mode_of(Plan, own);
    static constexpr int result_access = Plan.phases[own.first_phase].first_access + 1;
    static constexpr bool is_plain =
        (plain == write_mode || (plain == add_to_mode && !may_use_dots)) &&
        (form.c_n == none || has_unit_stride(Plan, Plan.accesses[result_access], form.c_n));

    /// Field by field. g++ would copy a whole plane with loads that are wider than the stores before them, which
    /// stalls.
    WEFT_INLINE static plane copied(const plane& p) {
        return {.at = p.at, .next_column = p.next_column, .next_row = p.next_row};
    }

    WEFT_INLINE static gemm_problem problem_of(const frame& call) {
        return {.a = plane_of<Plan, own.first_access + form.a, form.a_k, form.a_m>(call),
                .b = plane_of<Plan, own.first_access + form.b, form.b_n, form.b_k>(call),
                .m = known_value<form.m>(call),
                .n = known_value<form.n>(call),
                .k = known_value<form.k>(call)};
    }

    WEFT_INLINE static void multiply(const frame& call, const plane& c, const gemm_problem& it) {
        if constexpr (form.is_static()) multiply(call, c, it, static_extent<form.m>{}, static_extent<form.n>{});
        else multiply(call, c, it, it.m, it.n);
    }

    template <class M, class N>
    WEFT_INLINE static void multiply([[maybe_unused]] const frame& call, const plane& c, const gemm_problem& it, M m,
                                     N n) {
        if constexpr (may_use_dots) {
            const product_kernel kernel = choose_kernel<T>(own, form, tuning, it);
            // Each iteration of a loop would start its row of a matrix cold.
            if constexpr (form.m == 1 && form.n == 1 && !form.is_static() &&
                          (left::row_slope() != 0 || right::row_slope() != 0))
                if (kernel == product_kernel::dot_by_rows) {
                    const address upcoming =
                        left::row_slope() != 0 ? it.a.at + left::drift(call) : it.b.at + right::drift(call);
                    *pointer_to<T>(c.at) = prefetching_dot<T>(it.a.at, it.b.at, it.k, upcoming);
                    return;
                }
            const bool suits_dots = kernel == product_kernel::dot || kernel == product_kernel::dot_by_rows;
            if (!may_use_outer || (suits_dots && it.b.next_row == size))
                return multiply_dots<T, has_few_rows>({.c = copied(c), .a = copied(it.a), .b = copied(it.b), .k = it.k},
                                                      m, n);
        }
        if constexpr (may_use_outer) {
            tile_operands block{.c = copied(c), .a = copied(it.a), .b = copied(it.b), .k = it.k};
            if (is_plain && plain == add_to_mode) block.mode = sums_mode::add;
            if constexpr (is_cached) {
                block.b = cache.at(call.buffers[own.working_memory].origin, 0, 0);
                block.is_b_padded = true;
            }
            if constexpr (is_cached || (form.is_static() && has_unit_rows(Plan, own))) multiply_outer(block, m, n);
            else pack_and_multiply_outer(call, block, m, n);
        }
    }

    /// Packs B if its rows lack unit stride, or if several tiles would read their ends through a mask. The scratch
    /// holds one block of a B that the driver would pack, and a static product may have a longer K, so that one uses
    /// the stack.
    template <class M, class N>
    WEFT_INLINE static void pack_and_multiply_outer(const frame& call, tile_operands& block, M m, N n) {
        if constexpr (!form.is_static() && !has_few_rows) {
            if (m <= smallest_mr && n <= width<T>)
                return outer_product_tile<T, smallest_mr, 1>(block, gathering_b<T>{block.b, static_cast<int>(n)}, 0, 0,
                                                             m, n);
        }
        constexpr std::int64_t capacity = form.is_static() ? form.k * round_up(form.n, width<T>) : 1;
        alignas(64) T on_stack[static_cast<unsigned>(capacity)];
        T* const packed = form.is_static() ? on_stack : pointer_to<T>(call.scratch);
        const bool masks_often =
            !form.is_static() && !has_few_rows && m > narrow_mr && n % nr<T> > 0 && n % nr<T> < width<T>;
        if (block.b.next_column != size || (masks_often && n <= tuning.nc)) {
            const std::int64_t pitch = round_up(n, width<T>);
            pack_panel(packed, pitch, block.b, block.k, n);
            block.b = {.at = address_of(packed), .next_column = size, .next_row = pitch * size};
            block.is_b_padded = true;
        }
        multiply_outer(block, m, n);
    }

    template <class M, class N>
    WEFT_INLINE static void multiply_outer(tile_operands& block, M m, N n) {
        if constexpr (has_few_rows) multiply_rows<T>(block, m, n);
        else if constexpr (form.is_static() || is_cached) multiply_block<T>(block, m, n);
        else if (m > tuning.unpacked_rows) multiply_block<T>(block, m, n);
        else multiply_rows<T>(block, m, n);
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
