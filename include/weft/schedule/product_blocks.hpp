#pragma once

#include <cstdint>
#include <weft/schedule/sizes.hpp>
#include <weft/schedule/strides.hpp>
#include <weft/schedule/symmetric_products.hpp>

// What the planner and the CPU's kernels both know of a product: its form, its block sizes, its memory, and whether it
// is small enough to inline. None of it depends on the instruction set.

namespace weft::detail {

/// The most elements in a vector, and in a row of a panel (NR), on any instruction set.
inline constexpr std::int64_t max_lanes = 16;
inline constexpr std::int64_t max_nr = 64;

/// The capacities of arrays on the stack, to which a target is clamped.
inline constexpr std::int64_t max_stack_elements = 4096;  ///< of sums, and of the B that a static product packs
inline constexpr std::int64_t max_nc = max_stack_elements / 8;
inline constexpr std::int64_t max_kc_bytes = 1536;  ///< of the rows of A that are packed

/// The limits on accuracy: the terms that are added in `float` in blocks, and those that are added in one chain.
inline constexpr std::int64_t max_float_terms = 4096;
inline constexpr std::int64_t max_unblocked_k = 1024;

/// A multiple of every MR, so that blocks of so many rows hold whole tiles.
inline constexpr std::int64_t mr_multiple = 24;

WEFT_INLINE constexpr std::int64_t clamped(std::int64_t value, std::int64_t least, std::int64_t most) {
    return greater_of(least, lesser(value, most));
}

/// The target's record, with each size rounded and within its limits.
WEFT_INLINE constexpr gemm_tuning gemm_tuning_of(const target_record& machine) {
    gemm_tuning it = machine.gemm;
    it.float_terms = clamped(it.float_terms, 2, max_float_terms);
    it.kc_bytes = clamped(it.kc_bytes, 8, lesser(max_kc_bytes, 4 * it.float_terms)) / 8 * 8;
    it.float_terms -= it.float_terms % (it.kc_bytes / 4);
    it.nc = max_nc;
    while (it.nc > 1 && it.nc > machine.gemm.nc) it.nc /= 2;
    it.row_nc = clamped(it.row_nc, 1, max_stack_elements);
    it.inlined_c = lesser(it.inlined_c, max_stack_elements);
    return it;
}

/// NC for one row. A narrow B is read in runs of as many bytes as a wide one.
WEFT_INLINE constexpr std::int64_t row_nc_of(const gemm_tuning& tuning, element_type stored) {
    return is_storage_only(stored) ? lesser(2 * tuning.row_nc, max_stack_elements) : tuning.row_nc;
}

/// A product as C = A B, where vectors run along the columns of C. For a column-major result or a narrow first operand,
/// A is the transpose of the step's second operand, and B that of its first. An axis that the product lacks is `none`,
/// and its extent is 1.
struct gemm_form {
    int a = 0;  ///< accesses, counted from the step's first
    int b = 1;
    int a_m = none;  ///< the axes of A
    int a_k = none;
    int b_k = none;  ///< of B
    int b_n = none;
    int c_m = none;  ///< of C, which is the step's domain. Its other axes are a batch.
    int c_n = none;
    term m = 1;
    term n = 1;
    term k = 1;

    WEFT_INLINE constexpr bool is_static() const { return is_constant(m) && is_constant(n) && is_constant(k); }

    /// Whether no call has enough rows to repay packing B.
    WEFT_INLINE constexpr bool has_few_rows(const gemm_tuning& tuning) const {
        return c_m == none || (is_constant(m) && m <= tuning.unpacked_rows);
    }
};

WEFT_INLINE constexpr gemm_form gemm_form_of(const schedule& plan, const step& product) {
    const shape& result = plan.shapes.data[product.shape];
    const bool rows = (product.matrix_axes & has_rows) != 0;
    const bool depth = (product.matrix_axes & has_depth) != 0;
    const bool columns = (product.matrix_axes & has_columns) != 0;
    const int batch = result.rank - count_matrix_axes(product);
    const int first_row = rows ? batch : none;
    const int first_k = depth ? batch + (rows ? 1 : 0) : none;
    const int second_k = depth ? batch : none;
    const int second_column = columns ? batch + (depth ? 1 : 0) : none;
    gemm_form form{.a_m = first_row, .a_k = first_k, .b_k = second_k, .b_n = second_column};
    if (rows && product.inner == batch)
        form = {.a = 1, .b = 0, .a_m = second_column, .a_k = second_k, .b_k = first_k, .b_n = first_row};
    form.c_n = product.inner;
    form.c_m = rows && columns ? 2 * batch + 1 - product.inner : none;
    if (form.c_m != none) form.m = result.extent[form.c_m];
    if (form.c_n != none) form.n = result.extent[form.c_n];
    form.k = product.depth;
    return form;
}

/// The three parts of a product's scratch, in the order in which they lie.
struct product_scratch {
    std::int64_t panel_bytes = 0;  ///< a packed KC x NC block of B
    std::int64_t sums_bytes =
        0;  ///< the partial sums of an MC x NC block of C, if K has several blocks or C is symmetric
    std::int64_t totals_bytes = 0;  ///< that block in `double`, if K exceeds `float_terms`
};

WEFT_PER_ISA constexpr product_scratch scratch_of(const schedule& plan, const step& product,
                                                  const std::int64_t* values) {
    const element_type type = product_type_of(plan, product);
    if (!is_floating(type)) return {};
    const gemm_tuning tuning = gemm_tuning_of(target_of(plan));
    const gemm_form form = gemm_form_of(plan, product);
    const std::int64_t size = size_of(type);
    const std::int64_t kc = tuning.kc_bytes / size;
    const std::int64_t k = value_of(form.k, values);
    const std::int64_t n = value_of(form.n, values);
    const bool is_symmetric = is_symmetric_product(plan, product);
    const std::int64_t rows = lesser(value_of(form.m, values),
                                     is_symmetric ? greater_of(greater_of(tuning.nc, max_nr), tuning.mc) : tuning.mc);
    const std::int64_t columns = form.c_m == none ? 0 : round_up(lesser(n, tuning.nc), max_nr);
    product_scratch needs{.panel_bytes = lesser(k, kc) * columns * size};
    if (k > kc || is_symmetric) needs.sums_bytes = rows * columns * size;
    if (type == element_type::f32 && k > tuning.float_terms)
        needs.totals_bytes =
            8 * greater_of(rows * columns,
                           round_up(lesser(n, row_nc_of(tuning, stored_type_of(plan, product))), max_lanes));
    return needs;
}

/// What each thread needs for a product. It is a whole number of cache lines, and never falls when an extent grows.
WEFT_PER_ISA constexpr std::int64_t product_scratch_bytes(const schedule& plan, const step& product,
                                                          const std::int64_t* values) {
    const product_scratch needs = scratch_of(plan, product, values);
    return needs.panel_bytes + needs.sums_bytes + needs.totals_bytes;
}

/// The buffer that caches a packed B has K rows of so many elements. N is static.
constexpr std::int64_t cached_panel_columns(const schedule& plan, const step& product) {
    return round_up(gemm_form_of(plan, product).n, max_nr);
}

/// Whether these extents are small enough to inline. An inlined product does not block K, so it takes up to
/// `longest_k`.
WEFT_INLINE constexpr bool is_small_product(const gemm_tuning& tuning, std::int64_t m, std::int64_t n, std::int64_t k,
                                            std::int64_t longest_k) {
    if (m < 1 || n < 1 || k < 1 || m > tuning.inlined_c || n > tuning.inlined_c || k > longest_k) return false;
    return m * n <= tuning.inlined_c && k * n <= tuning.inlined_b && m * n * k <= tuning.inlined_work;
}

/// Whether the plan alone shows that the rows of B have unit stride, so that the outer product reads them in place.
constexpr bool has_unit_rows(const schedule& plan, const step& product) {
    const gemm_form form = gemm_form_of(plan, product);
    return has_unit_stride(plan, plan.accesses.data[product.first_access + form.b], form.b_n);
}

/// Whether the plan alone shows that a product is a few rows of dot products, both of whose operands are read in place.
constexpr bool is_few_dot_rows(const schedule& plan, const step& product) {
    const gemm_form form = gemm_form_of(plan, product);
    const access* operands = plan.accesses.data + product.first_access;
    return form.has_few_rows(target_of(plan).gemm) && has_unit_stride(plan, operands[form.a], form.a_k) &&
           has_unit_stride(plan, operands[form.b], form.b_k);
}

/// Whether a product would be inlined to advantage with a cached copy of B. The caller checks that B is call-invariant.
constexpr bool wants_cached_panels(const schedule& plan, const step& product) {
    const gemm_form form = gemm_form_of(plan, product);
    return product.working_memory == none && form.is_static() && form.n >= target_of(plan).gemm.cached_columns &&
           !has_unit_rows(plan, product);
}

/// Whether `inlined_product` can run a step. With static M, N and K it then runs every call, whatever the strides.
/// Otherwise its `fits` decides in each call, and the driver, which gives the same bits, runs the others.
constexpr bool can_inline_product(const schedule& plan, const step& product) {
    const access* operands = plan.accesses.data + product.first_access;
    if (plan.shapes.data[product.shape].rank != count_matrix_axes(product) || !product.has(gain::tiles) ||
        !is_floating(stored_type_of(plan, product)) || operands[0].kind != access_kind::memory ||
        operands[1].kind != access_kind::memory)
        return false;
    const gemm_tuning tuning = gemm_tuning_of(target_of(plan));
    const gemm_form form = gemm_form_of(plan, product);
    const std::int64_t kc = tuning.kc_bytes / size_of(operands[0].type);
    if (!form.is_static()) {
        const auto least = [](term extent) { return is_constant(extent) ? extent : 1; };
        return is_small_product(tuning, least(form.m), least(form.n), least(form.k), kc);
    }
    const bool is_cached = has_cached_panels(product);
    const bool is_cached_in_blocks = is_cached && !form.has_few_rows(tuning);
    if (!is_small_product(tuning, form.m, form.n, form.k, is_cached_in_blocks ? kc : max_unblocked_k)) return false;
    return is_cached || has_unit_rows(plan, product) || is_few_dot_rows(plan, product) ||
           form.k * round_up(form.n, max_lanes) <= max_stack_elements;
}

/// The mode of an epilogue that only stores or adds the sums, which the tiles can do themselves. Otherwise `no_mode`.
WEFT_INLINE constexpr store_mode plain_mode_of(const schedule& plan, const step& product) {
    const phase& loop = plan.phases.data[product.first_phase];
    const body& code = plan.bodies.data[loop.body];
    if (code.count != 2 || loop.access_count != 2) return no_mode;
    const instruction& last = plan.instructions.data[code.first + 1];
    if (last.mode != add_to_mode) return write_mode;
    return last.code == opcode::add ? add_to_mode : no_mode;
}

/// Whether a step is a batch of small static products, which the outer product can take and store where they lie.
constexpr bool is_small_batch(const schedule& plan, const step& product) {
    if (!is_matrix_product(product) || plan.shapes.data[product.shape].rank == 2 || product.phase_count == 0 ||
        product.working_memory != none || !product.has(gain::tiles) || plain_mode_of(plan, product) == no_mode)
        return false;
    const access* operands = plan.accesses.data + product.first_access;
    const access& result = plan.accesses.data[plan.phases.data[product.first_phase].first_access + 1];
    const gemm_tuning tuning = gemm_tuning_of(target_of(plan));
    const gemm_form form = gemm_form_of(plan, product);
    return is_floating(stored_type_of(plan, product)) && form.is_static() &&
           operands[form.a].kind == access_kind::memory &&
           is_small_product(tuning, form.m, form.n, form.k, tuning.kc_bytes / size_of(result.type)) &&
           has_unit_rows(plan, product) && has_unit_stride(plan, result, form.c_n);
}

}  // namespace weft::detail
