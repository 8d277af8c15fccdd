#pragma once

#include <utility>
#include <weft/derive/untyped.hpp>

// The derivatives of what moves elements, and of products. Each adds to `total`, the gradient by the operand so far.
namespace weft::detail {

constexpr untyped plus(untyped total, untyped more) {
    return total.is_zero() ? more : more.is_zero() ? total : total + more;
}

/// The same elements in row-major order. It is a flat view only if it merges axes.
constexpr untyped reshaped(untyped x, int shape_index) {
    tracer& t = *x.t;
    const shape from = x.extents();
    const shape to = t.g.shapes[shape_index];
    view_map map{.shape = shape_index, .source = x.shape_index()};
    int j = to.rank;
    for (int a = from.rank - 1; a >= 0; --a) {
        term covered = 1;
        for (; covered != from.extent[a] && j > 0; covered = t.multiply(covered, to.extent[j])) {
            map.axis[--j] = a;
            map.step[j] = covered;
        }
        map.flat = map.flat || covered != from.extent[a];
    }
    map.flat = map.flat || j > 0;
    if (map.flat) t.make_packed(map, to);
    return shape_index == x.shape_index() ? x : x.at(t.look(x.id, t.add_view(map), true));
}

/// The view of a shape that swaps its last two axes.
constexpr int transposing_view(tracer& t, const shape& from) {
    const int last = from.rank - 1;
    shape to = from;
    view_map map = identity_map();
    std::swap(map.axis[last - 1], map.axis[last]);
    std::swap(to.extent[last - 1], to.extent[last]);
    return t.add_view(from, to, map);
}

constexpr int flipping_view(tracer& t, const shape& from, int axis) {
    view_map map = identity_map();
    map.step[axis] = -1;
    map.start[axis] = t.subtract(from.extent[axis], 1);
    return t.add_view(from, from, map);
}

/// Whether a node is the view that swaps the last two axes of its operand.
constexpr bool is_transposed(untyped x) {
    const node n = x.record();
    if (n.kind != family::view) return false;
    const shape from = x.at(n.operand[0]).extents();
    return from.rank >= 2 && n.view == transposing_view(*x.t, from);
}

constexpr untyped transposed(untyped x) {
    return is_transposed(x) ? x.at(x.record().operand[0]) : x.through(transposing_view(*x.t, x.extents()));
}

/// A part of `x`, from beneath the writes that leave it alone.
constexpr untyped part_of(untyped x, int view) {
    const untyped writer = x.at(x.t->history.latest_write(x.id, view));
    const node n = writer.record();
    if (n.kind == family::insert_slice && n.view == view) return x.at(n.operand[1]);
    return (n.kind == family::constant ? writer : x).through(view);
}

/// `total` plus `g` in the selected part.
constexpr untyped scatter_sum_of(untyped total, const selection& part, untyped g) {
    const int base = total.computed().id;
    return g.at(g.t->replace(base, part, g.computed().id, opcode::add)).as(total.type());
}

/// Adds `g` at the places of a view that may visit an element many times.
constexpr untyped add_through(untyped total, untyped g, int view) {
    selection part{.view = view};
    part.move_by(g.t->constant(element_type::i64, g.shape_index(), 0), none);
    return scatter_sum_of(total, part, g);
}

/// Stands for no view at all, since `none` is `entire`.
inline constexpr int no_inverse = none - 1;

/// The view that undoes `map`, if that only permutes and flips axes. Else `no_inverse`.
constexpr int inverse_of(tracer& t, const view_map& map) {
    const shape from = t.g.shapes[map.source];
    const shape to = t.g.shapes[map.shape];
    view_map inverse{.shape = map.source, .source = map.shape};
    for (int j = 0; j < to.rank; ++j) {
        const int a = map.axis[j];
        if (to.extent[j] != from.extent[a] || (map.step[j] != 1 && map.step[j] != -1)) return no_inverse;
        inverse.axis[a] = j;
        inverse.step[a] = map.step[j];
        inverse.start[j] = map.start[a];
    }
    return to.rank == from.rank ? t.add_view(inverse) : no_inverse;
}

constexpr untyped view_rule_of(const node& n, untyped total, untyped g) {
    tracer& t = *g.t;
    if (n.role == node_role::reshape) return plus(total, reshaped(g, total.shape_index()));
    const view_map seen = t.g.views[n.view];
    view_map map{.source = seen.source};
    std::int64_t repeated = 0;
    unsigned visited = 0;
    bool overlaps = false;
    for (int j = 0, kept = 0; j < t.g.shapes[seen.shape].rank; ++j) {
        if (seen.axis[j] == none) {
            repeated |= 1 << j;
            continue;
        }
        overlaps = overlaps || (visited >> seen.axis[j] & 1) != 0;
        visited |= 1U << seen.axis[j];
        map.axis[kept] = seen.axis[j];
        map.step[kept++] = seen.step[j];
    }
    for (int a = 0; a < max_rank; ++a) map.start[a] = seen.start[a];
    g = g.reduced(repeated);
    map.shape = g.shape_index();
    if (seen.flat) {
        map.source = t.add_shape(vector_shape(t.count_of(total.extents())));
        return reshaped(add_through(reshaped(total, map.source), g, t.add_view(map)), total.shape_index());
    }
    if (overlaps) return add_through(total, g, t.add_view(map));
    if (const int inverse = inverse_of(t, map); inverse != no_inverse) return plus(total, g.through(inverse));
    const int view = t.add_view(map);
    return g.at(t.replace(total.id, {.view = view}, plus(part_of(total, view), g).id));
}

/// A product that is still to be made: the transpose of [batch..., depth, rows] times [batch..., depth, columns]. It is
/// the gradient by node `target`. `axes` says which of the three exist.
struct pending_product {
    untyped left;
    untyped right;
    int axes;
    int target;

    /// Moves on to the operand of a transpose, or of a broadcast along the batch. So a weight's gradient comes out as
    /// one product in the weight's own layout, which can be added straight to it.
    constexpr bool absorb_view() {
        tracer& t = *left.t;
        const node n = t.g.nodes[target];
        if (n.kind != family::view) return false;
        const int batch = t.g.shapes[n.shape].rank - count(has_rows) - count(has_columns);
        if (count(has_rows) + count(has_columns) == 2 && is_transposed(left.at(target))) {
            std::swap(left, right);
        } else if (batch > 0 && n.view == t.add_spread(n.shape, (1 << batch) - 1)) {
            left = folded(left, batch + count(has_depth));
            right = folded(right, batch + count(has_depth));
            axes |= has_depth;
        } else {
            return false;
        }
        target = n.operand[0];
        return true;
    }

    constexpr untyped made() const {
        const untyped rows = count(has_rows) + count(has_depth) == 2 ? transposed(left) : left;
        return left.at(left.t->contract(rows.id, right.id, left.at(target).shape_index(), axes));
    }

private:
    constexpr int count(contract_axes axis) const { return (axes & axis) != 0 ? 1 : 0; }

    /// `x` with its first `leading` axes as one.
    static constexpr untyped folded(untyped x, int leading) {
        shape to = x.extents();
        for (int a = 1; a < leading; ++a) to.extent[0] = x.t->multiply(to.extent[0], std::exchange(to.extent[a], 1));
        return reshaped(x, x.t->add_shape(to));
    }
};

/// The gradient by operand `k` of the product `n`, whose operands are nodes `a` and `b` in the derivative's eyes.
constexpr pending_product contract_rule(const node& n, int k, untyped g, untyped a, untyped b) {
    const bool rows = (n.matrix_axes() & has_rows) != 0;
    const bool depth = (n.matrix_axes() & has_depth) != 0;
    const bool columns = (n.matrix_axes() & has_columns) != 0;
    const auto axes = [](bool r, bool d, bool c) {
        return (r ? has_rows : 0) | (d ? has_depth : 0) | (c ? has_columns : 0);
    };
    if (k == 0) b = b.conjugated();
    if (k == 1) return {.left = a.conjugated(), .right = g, .axes = axes(depth, rows, columns), .target = n.operand[1]};
    return {.left = rows && columns ? transposed(g) : g,
            .right = depth && columns ? transposed(b) : b,
            .axes = axes(rows, columns, depth),
            .target = n.operand[0]};
}

constexpr untyped cumsum_rule(const node& n, untyped g) {
    const int axis = n.summed_axis();
    const int flipped = flipping_view(*g.t, g.extents(), axis);
    return g.at(g.t->cumsum(g.through(flipped).id, axis)).through(flipped);
}

/// The gradient by operand `k` of a scatter that keeps the least or the greatest. Those that tie for it share.
constexpr untyped extreme_scatter_rule(const node& n, int k, untyped g, const selection& part) {
    tracer& t = *g.t;
    const untyped base = g.at(n.operand[0]);
    const untyped values = g.at(n.operand[1]);
    const untyped result = g.at(t.replace(base.id, part, values.id, n.code));
    const untyped stays = base.equals(result);
    const untyped wins = values.equals(g.at(t.select(result.id, part)));
    const untyped ties = g.at(t.replace(base.like(stays).id, part, values.like(wins).id, opcode::add));
    const untyped share = g / ties.apply<ops::maximum>(1.0);
    return k == 0 ? stays.choose(share, 0.0) : wins.choose(g.at(t.select(share.id, part)), 0.0);
}

/// Whether each value of a scatter, which has the shape of node `values`, is the last that goes to its element.
constexpr untyped is_last_write(untyped base, untyped values, const selection& part) {
    tracer& t = *base.t;
    const untyped counted = base.at(t.iota(t.add_shape(vector_shape(t.count_of(values.extents())))));
    const untyped position = reshaped(counted, values.shape_index());
    const int unwritten = t.constant(element_type::i64, base.shape_index(), -1);
    return position.equals(base.at(t.select(t.replace(unwritten, part, position.id, opcode::maximum), part)));
}

/// The gradient by operand `k` of the mutation `n`.
constexpr untyped mutation_rule(const node& n, int k, untyped g) {
    tracer& t = *g.t;
    const selection part = selection_of(t.g, n);
    if (n.code == opcode::minimum || n.code == opcode::maximum) return extreme_scatter_rule(n, k, g, part);
    if (k == 1 && n.code == opcode::overwrite && g.at(n.operand[1]).extents().rank > 0)
        return is_last_write(g, g.at(n.operand[1]), part).choose(g.at(t.select(g.id, part)), 0.0);
    if (k == 1) return part.count == 0 ? part_of(g, n.view) : g.at(t.select(g.id, part));
    if (n.code == opcode::add || n.role == node_role::fills_gap) return g;
    if (part.count == 0 && n.view == entire) return g.like(0);
    return g.at(t.replace(g.id, part, g.at(n.operand[1]).like(0).id));
}

}  // namespace weft::detail
