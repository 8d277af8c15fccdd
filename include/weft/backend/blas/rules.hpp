#pragma once

#include <weft/backend/blas/pattern.hpp>
#include <weft/core/mode.hpp>
#include <weft/ops/region_call.hpp>

namespace weft::detail::cblas::inline WEFT_ISA {

/// What a back end for gemm tells the partitioner.
struct gemm_rules {
    using modes = mode_list<mode::write, mode::add_to>;

    /// A product with static extents and fewer multiplications stays with weft's own kernel, which also fuses its
    /// epilogue.
    static constexpr std::int64_t least_work = std::int64_t{32} * 32 * 32;

    static constexpr bool takes(ir::node n) {
        return (n.holds<float>() || n.holds<double>()) && n.rank() >= 2 &&
               (is_matrix_product(n) || carried_operand(n) != none);
    }

    /// A region has one product and no inner value that anything else needs.
    static constexpr bool joins(ir::edge use) {
        if (!use.is_only_use) return false;
        if (use.consumer.is("matmul")) return !is_matrix_product(carried_value(use.producer));
        return use.consumer.operand(carried_operand(use.consumer)) == use.producer;
    }

    static constexpr bool accepts(ir::graph region) {
        const gemm_pattern found = match(region);
        return found.product != none && is_worthwhile(region[found.product]) &&
               suits(ir::port{region[found.inputs[0]]}) && suits(ir::port{region[found.inputs[1]]});
    }

private:
    /// A dim counts as large.
    static constexpr bool is_worthwhile(const ir::node& product) {
        const int last = product.rank() - 1;
        const ir::size sides[] = {product.extent(last - 1), product.extent(last), product.operand(0).extent(last)};
        std::int64_t work = 1;
        for (const ir::size& side : sides) work *= side.is_static() ? lesser(side.value(), least_work) : 1024;
        return work >= least_work;
    }

    static constexpr bool suits(const ir::port& input) {
        const ir::stride rows = input.stride_of(input.rank() - 2);
        const ir::stride columns = input.stride_of(input.rank() - 1);
        return (rows == ir::stride::forward && columns == ir::stride::unit) ||
               (rows == ir::stride::unit && columns == ir::stride::forward);
    }
};

}  // namespace weft::detail::cblas::inline WEFT_ISA
