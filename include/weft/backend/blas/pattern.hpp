#pragma once

#include <weft/ir/kinds.hpp>

// The regions that are one call of gemm: a product, with factors and transposes on its operands and on its result.

namespace weft::detail::cblas::inline WEFT_ISA {

/// Whether a value is the same everywhere.
constexpr bool is_factor(const ir::node& n) {
    bool repeats = n.is("constant") || n.is("view") || n.is("port");
    for (int axis = 0; repeats && axis < n.rank() && !n.is("constant"); ++axis)
        repeats =
            n.is("view") ? ir::view{{n}}.source_axis(axis) == none : ir::port{n}.stride_of(axis) == ir::stride::zero;
    return repeats;
}

/// Whether a node swaps the last two axes, and does nothing else.
constexpr bool is_transpose(const ir::node& n) {
    const ir::view part{{n}};
    bool swaps = n.is("view") && !part.is_flat() && n.rank() >= 2 && n.rank() == n.operand(0).rank();
    for (int j = 0; swaps && j < n.rank(); ++j) {
        const int a = j < n.rank() - 2 ? j : 2 * n.rank() - 3 - j;
        swaps = part.source_axis(j) == a && part.step(j) == 1 && part.start(a) == 0 &&
                n.extent(j) == n.operand(0).extent(a);
    }
    return swaps;
}

/// The operand that a node only scales or transposes, or `none`.
constexpr int carried_operand(const ir::node& n) {
    if (n.is("unary -") || is_transpose(n) || ((n.is("*") || n.is("/")) && is_factor(n.operand(1)))) return 0;
    return n.is("*") && is_factor(n.operand(0)) ? 1 : none;
}

/// What lies beneath the factors and transposes that end in `n`.
constexpr ir::node carried_value(ir::node n) {
    while (carried_operand(n) != none) n = n.operand(carried_operand(n));
    return n;
}

constexpr bool is_matrix_product(const ir::node& n) {
    const ir::product product{n};
    return n.is("matmul") && product.has_rows() && product.has_depth() && product.has_columns();
}

struct factor {
    int input = none;  ///< or else `value`
    double value = 1;
    bool divides = false;
    int side = 0;  ///< an operand, or 2 for the result
};

/// What `n` multiplies its operand `carried` by.
constexpr factor factor_in(const ir::node& n, int carried, int side) {
    if (n.arity() == 1) return {.value = -1, .side = side};
    const ir::node by = n.operand(1 - carried);
    if (by.is("constant")) return {.value = ir::constant{by}.value<double>(), .divides = n.is("/"), .side = side};
    return {.input = by.id(), .divides = n.is("/"), .side = side};
}

struct gemm_pattern {
    static constexpr int most_factors = 8;

    int product = none;  ///< `none` if the region is no gemm
    int inputs[2]{};
    bool transposed[3]{};  ///< the operands, and the result
    int factor_count = 0;
    factor factors[most_factors];

    /// Goes down from `n`, and returns the value that it ends at.
    constexpr ir::node absorb(ir::node n, int side) {
        for (int k = carried_operand(n); k != none; k = carried_operand(n)) {
            if (n.is("view")) transposed[side] = !transposed[side];
            else if (factor_count < most_factors) factors[factor_count++] = factor_in(n, k, side);
            else break;
            n = n.operand(k);
        }
        return n;
    }
};

constexpr gemm_pattern match(const ir::graph& region) {
    gemm_pattern found;
    const ir::node product = found.absorb(region.output(0), 2);
    if (region.output_count() != 1 || !is_matrix_product(product)) return found;
    for (int side = 0; side < 2; ++side)
        if ((found.inputs[side] = found.absorb(product.operand(side), side).id()) >= region.port_count()) return found;
    found.product = product.id();
    return found;
}

}  // namespace weft::detail::cblas::inline WEFT_ISA
