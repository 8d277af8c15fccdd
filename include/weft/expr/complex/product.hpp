#pragma once

#include <weft/expr/complex/parts.hpp>
#include <weft/ops/reduction.hpp>
#include <weft/target/fusion.hpp>

// A product of complex matrices, in real ones.

namespace weft::detail {

/// Whether the product `n` takes its right operand joined, as a real matrix of twice as many columns. The micro-kernels
/// then find whole vectors in it. Few columns stay apart, so that they can be unrolled.
constexpr bool multiplies_joined(const graph& g, const node& n, const node& right) {
    constexpr unsigned matrices = has_rows | has_depth | has_columns;
    if (n.matrix_axes() != matrices) return false;
    const shape& all = g.shapes[right.shape];
    const term columns = all.extent[all.rank - 1];
    return all.rank < max_rank && (!is_constant(columns) || columns > fusion_tuning{}.small_axis);
}

/// With a vector on either side it is a sum of pointwise products, which reads both parts of the matrix in one pass.
template <class Builder>
constexpr complex_parts<Builder> product_with_vector(const node& n, complex_parts<Builder> a,
                                                     complex_parts<Builder> b) {
    const bool is_row = (n.matrix_axes() & has_columns) != 0;
    const int depth = (n.matrix_axes() & has_depth) != 0 ? 1 : 0;
    const complex_parts<Builder> matrix = is_row ? b : a;
    const complex_parts<Builder> other = is_row ? a : b;
    const int rank = matrix.re.extents().rank;
    const unsigned repeated = is_row                              ? 1U << (rank - 1)
                              : (n.matrix_axes() & has_rows) != 0 ? 1U << (rank - 1 - depth)
                                                                  : 0;
    const int summed = depth == 0 ? 0 : 1 << (is_row ? rank - 2 : rank - 1);
    const complex_parts<Builder> terms = matrix * complex_parts<Builder>{other.re.spread_to(matrix.re, repeated),
                                                                         other.im.spread_to(matrix.re, repeated)};
    return {terms.re.reduced(summed), terms.im.reduced(summed)};
}

/// The real `a` times the joined `b`.
template <class Builder>
constexpr complex_parts<Builder> product_with_joined(const node& n, node_value<Builder> a, node_value<Builder> b) {
    Builder& t = *a.t;
    const auto doubled = [&](shape s) {
        s.extent[s.rank - 1] = t.multiply(s.extent[s.rank - 1], 2);
        return t.add_shape(s);
    };
    shape right = b.extents();
    --right.rank;
    view_map merged{.shape = doubled(right), .source = b.shape_index(), .flat = true};
    t.make_packed(merged, t.g.shapes[merged.shape]);
    const int last = t.g.shapes[n.shape].rank - 1;
    const auto both = a.at(t.contract(a.id, b.through(t.add_view(merged)).id, doubled(t.g.shapes[n.shape]),
                                      static_cast<int>(n.matrix_axes())));
    const auto part = [&](int c) {
        view_map alternate = identity_map();
        alternate.start[last] = c;
        alternate.step[last] = 2;
        return both.through(t.add_view(both.extents(), t.g.shapes[n.shape], alternate));
    };
    return {part(0), part(1)};
}

/// The product `n` of `a` and `b`. `joined_b` is `none` unless `multiplies_joined`.
template <class Builder>
constexpr complex_parts<Builder> complex_product(const node& n, complex_parts<Builder> a, complex_parts<Builder> b,
                                                 int joined_b) {
    if ((n.matrix_axes() & has_rows) == 0 || (n.matrix_axes() & has_columns) == 0) return product_with_vector(n, a, b);
    const auto product = [&](node_value<Builder> x, node_value<Builder> y) {
        return x.at(x.t->contract(x.id, y.id, n.shape, static_cast<int>(n.matrix_axes())));
    };
    if (b.is_real()) return {product(a.re, b.re), product(a.im, b.re)};
    const auto times_b = [&](node_value<Builder> x) {
        return joined_b != none ? product_with_joined(n, x, x.at(joined_b))
                                : complex_parts<Builder>{product(x, b.re), product(x, b.im)};
    };
    const complex_parts<Builder> first = times_b(a.re);
    if (a.is_real()) return first;
    const complex_parts<Builder> second = times_b(a.im);
    return {first.re - second.im, first.im + second.re};
}

}  // namespace weft::detail
