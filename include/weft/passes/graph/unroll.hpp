#pragma once

#include <utility>
#include <weft/ir/rebuilder.hpp>
#include <weft/ir/region.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/logic.hpp>
#include <weft/passes/graph/components.hpp>
#include <weft/passes/graph/small_axes.hpp>
#include <weft/target/tuning.hpp>

// Replaces a tensor with small static axes by its components: [n, 3, 3] becomes nine values of [n]. Slices, joins and
// writes along those axes then only pick among the components, and products and sums along them become pointwise. So
// all of it fuses into loops whose vectors run along the long axes.
//
// Either form of a value is made when a reader first asks for it. The components of a whole tensor are views, and a
// whole tensor is joined from its components.

namespace weft::detail {

class unroller : public rebuilder {
public:
    constexpr unroller(graph& target, const tuning& how)
        : rebuilder(target),
          limits_(limits_for(target, how.machine.fusion)),
          splits_scatters_(how.has(gain::inner_gathers) && how.scatters_in_loops()),
          uses_(count_uses(target)),
          unrolled_(unrolling_chooser(target, limits_, uses_).run()) {}

    /// Returns whether it has unrolled anything.
    constexpr bool run() {
        if (unrolled_.size == 0) return false;
        start_rebuilding();
        first_ = vector<int>(old.size, none);
        const vector<int> roots = std::move(g.roots);
        vector<bool> is_root(old.size, false);
        for (const int root : roots) is_root[root] = true;
        for (int id = 0; id < old.size; ++id) {
            if (uses_.data[id] == 0 && id >= g.ports.size) continue;
            where = old.data[id].where;
            if (unrolled_.data[id]) unroll(id);
            else if (old.data[id].kind == family::insert_slice) emit_write(id, is_root.data[id]);
            else if (old.data[id].kind == family::scatter) emit_scatter(id, is_root.data[id]);
            else emit_whole(id);
        }
        for (const int root : roots)
            if (made[root] != none) g.roots.push(made[root]);
        for (const int update : updates_) g.roots.push(update);
        return true;
    }

private:
    constexpr small_axes axes_of(int shape_index) const { return small_axes_of(g.shapes.data[shape_index], limits_); }
    constexpr int components_in(int shape_index) const { return axes_of(shape_index).components; }
    constexpr int component_shape(int shape_index) { return without_axes(shape_index, axes_of(shape_index).mask); }
    constexpr view_map all_of(int shape_index) const { return spelled_out(g, entire, shape_index); }

    constexpr view_map component_of(const view_map& map, int c) {
        return with_fixed_axes(*this, map, axes_of(map.shape).mask, c);
    }

    /// `map` moves along no small axis of its source.
    constexpr component_view locate(const view_map& map) {
        return locate_component(*this, map, axes_of(map.source).mask);
    }

    /// A view of uninitialized memory is such memory too.
    constexpr int part_of(int id, int view) {
        const node& n = g.nodes.data[id];
        if (n.kind != family::uninitialized || view == entire) return seen_through(id, view);
        return uninitialized(n.type, g.views.data[view].shape);
    }

    /// Old node `id` through a map that moves along none of its small axes.
    constexpr int read(int id, const view_map& map) {
        if (!unrolled_.data[id]) return part_of(made.data[id], add_view(map));
        const component_view part = locate(map);
        return part_of(components_.data[first_.data[id] + part.component], part.view);
    }

    constexpr int component(int id, int c) {
        if (first_.data[id] == none) {
            const view_map all = all_of(old.data[id].shape);
            first_.data[id] = components_.size;
            for (int i = 0, count = components_in(all.shape); i < count; ++i)
                components_.push(read(id, component_of(all, i)));
        }
        return components_.data[first_.data[id] + c];
    }

    constexpr int whole(int id) {
        if (made.data[id] != none) return made.data[id];
        const node& n = old.data[id];
        if (n.kind == family::view && components_in(n.shape) > components_in(old.data[n.operand[0]].shape))
            return made.data[id] = look(whole(n.operand[0]), n.view);
        return made.data[id] = written(uninitialized(n.type, n.shape), all_of(n.shape), id);
    }

    /// New node `base` with the components of old node `value` in the part `map`.
    constexpr int written(int base, const view_map& map, int value) {
        for (int c = 0, count = components_in(map.shape); c < count; ++c)
            if (const int piece = component(value, c); g.nodes.data[piece].kind != family::uninitialized)
                base = replace(base, {.view = add_view(component_of(map, c))}, piece);
        return base;
    }

    constexpr void emit_whole(int id) {
        node n = old.data[id];
        change_operands(g, n, [&](int, int from) { return whole(from); });
        made.data[id] = intern(n);
    }

    /// The updates of a variable are separate roots, which all read its old value.
    constexpr void emit_write(int id, bool is_root) {
        const node& n = old.data[id];
        const int base = n.operand[0];
        const int value = n.operand[1];
        const bool is_update = is_root && base < g.ports.size && g.ports[base].kind == port_kind::var;
        if (made.data[value] != none || (is_update && uses_.data[id] > 1)) return emit_whole(id);
        const view_map map = spelled_out(g, n.view, n.shape);
        if (!is_update) {
            made.data[id] = written(whole(base), map, value);
            return;
        }
        for (int c = 0, count = components_in(map.shape); c < count; ++c)
            updates_.push(replace(made.data[base], {.view = add_view(component_of(map, c))}, component(value, c)));
    }

    /// A scatter that a loop can do takes each component from its register.
    constexpr void emit_scatter(int id, bool is_root) {
        const node& n = old.data[id];
        const int value = n.operand[1];
        if (made.data[value] != none || !splits_scatters_ || !adds_without_memory(n) ||
            (is_root && n.operand[0] < g.ports.size) || !has_no_small_window(g, n, axes_of(old.data[value].shape)))
            return emit_whole(id);
        made.data[id] = whole(n.operand[0]);
        for (int c = 0, count = components_in(old.data[value].shape); c < count; ++c)
            made.data[id] = replace(made.data[id], selection_for(n, c), component(value, c), n.code);
    }

    constexpr void unroll(int id) {
        const node& n = old.data[id];
        const int count = components_in(n.shape);
        vector<int> own(count, none);
        if (n.kind == family::insert_slice) unroll_write(n, own);
        else if (n.kind == family::map) unroll_map(id, own);
        else if (n.kind == family::cumsum) unroll_cumsum(n, own);
        else
            for (int c = 0; c < count; ++c)
                own.data[c] = n.kind == family::view       ? read(n.operand[0], component_of(g.views[n.view], c))
                              : n.kind == family::reduce   ? reduced(n, c)
                              : n.kind == family::contract ? multiplied(n, c)
                                                           : gathered(n, c);
        first_.data[id] = components_.size;
        for (int c = 0; c < count; ++c) components_.push(own.data[c]);
        if (count == 1) made.data[id] = own.data[0];
    }

    constexpr void unroll_map(int id, vector<int>& own) {
        const node& whole_map = old.data[id];
        const int shape_index = component_shape(whole_map.shape);
        for (int c = 0; c < own.size; ++c) {
            node n = whole_map;
            n.shape = shape_index;
            change_operands(g, n, [&](int, int from) { return component(from, c); });
            own.data[c] = intern(n);
        }
    }

    constexpr void unroll_write(const node& n, vector<int>& own) {
        for (int c = 0; c < own.size; ++c) own.data[c] = component(n.operand[0], c);
        const view_map map = spelled_out(g, n.view, n.shape);
        for (int c = 0, count = components_in(map.shape); c < count; ++c) {
            const component_view part = locate(component_of(map, c));
            const int piece = component(n.operand[1], c);
            int& target = own[part.component];
            target = part.view == entire ? piece : replace(target, {.view = part.view}, piece);
        }
    }

    /// `a op b` as a part of the old node `n`. Without an `a` it is `b`.
    constexpr int combined(const node& n, const operation* op, int a, int b) {
        if (a == none) return b;
        node step = map_node(op, n.type, g.nodes.data[a].shape, where, a, b);
        step.flags = n.flags;
        return intern(step);
    }

    constexpr void unroll_cumsum(const node& n, vector<int>& own) {
        const shape all = g.shapes.data[n.shape];
        term distance = 1;  // between two components along the axis
        for (int a = n.summed_axis() + 1; a < all.rank; ++a) distance *= axes_of(n.shape).has(a) ? all.extent[a] : 1;
        for (int c = 0; c < own.size; ++c) {
            const int before =
                c / distance % all.extent[n.summed_axis()] > 0 ? own[c - static_cast<int>(distance)] : none;
            own.data[c] = combined(n, operation_of<ops::add>, before, component(n.operand[0], c));
        }
    }

    /// `argmax` or `argmin` over the terms `own`. A later term wins unless the best so far is NaN, or at least as good.
    constexpr int index_of_extreme(const node& n, const view_map& own) {
        const element_type type = old.data[n.operand[0]].type;
        const element_type narrow = size_of(type) == 8 ? n.type : element_type::i32;
        const auto position = [&](int i) {
            const int index = read(n.operand[1], component_of(own, i));
            return narrow == n.type ? index : map(operation_of<ops::cast>, narrow, index);
        };
        int best = read(n.operand[0], component_of(own, 0));
        int index = position(0);
        for (int i = 1, count = components_in(own.shape); i < count; ++i) {
            const int next = read(n.operand[0], component_of(own, i));
            const bool finds_greatest = n.code == opcode::argmax;
            int stays = map(operation_of<ops::less_equal>, element_type::boolean, finds_greatest ? next : best,
                            finds_greatest ? best : next);
            if (is_floating(type))
                stays = map(operation_of<ops::logical_or>, element_type::boolean, stays,
                            map(operation_of<ops::not_equal>, element_type::boolean, best, best));
            index = map(operation_of<ops::where>, narrow, stays, index, position(i));
            best = map(operation_of<ops::where>, type, stays, best, next);
        }
        return narrow == n.type ? index : map(operation_of<ops::cast>, n.type, index);
    }

    static constexpr const operation* pointwise_form(opcode code) {
        if (code == opcode::add) return operation_of<ops::add>;
        if (code == opcode::multiply) return operation_of<ops::multiply>;
        return code == opcode::minimum ? operation_of<ops::minimum> : operation_of<ops::maximum>;
    }

    /// The bits of `axes` that remain once the axes in `gone` are taken out.
    static constexpr unsigned renumbered(unsigned axes, unsigned gone) {
        unsigned left = 0;
        for (int a = max_rank - 1; a >= 0; --a)
            if ((gone >> a & 1) == 0) left = left << 1 | (axes >> a & 1);
        return left;
    }

    /// Combines the terms along the small axes one by one, and leaves the others to a reduction.
    constexpr int reduced(const node& n, int c) {
        const int terms = n.operand[0];
        const small_axes small = axes_of(old.data[terms].shape);
        const unsigned kept = small.mask & ~n.reduced_axes();
        const view_map own = with_fixed_axes(*this, all_of(old.data[terms].shape), kept, c);
        if (n.arity > 1) return index_of_extreme(n, own);
        int total = none;
        for (int i = 0, count = components_in(own.shape); i < count; ++i)
            total = combined(n, pointwise_form(n.code), total, read(terms, component_of(own, i)));
        const unsigned rest = renumbered(n.reduced_axes(), small.mask);
        return rest == 0 ? total : reduce(n.op, n.type, rest, total);
    }

    /// How the result of a product runs through its operand `side`, at the index `k` of the depth.
    constexpr view_map factor_map(const node& n, int side, term k) const {
        const int rows = (n.matrix_axes() & has_rows) != 0 ? 1 : 0;
        const int depth = (n.matrix_axes() & has_depth) != 0 ? 1 : 0;
        const int columns = (n.matrix_axes() & has_columns) != 0 ? 1 : 0;
        const int batch = g.shapes.data[n.shape].rank - rows - columns;
        view_map map = all_of(n.shape);
        map.source = old.data[n.operand[side]].shape;
        if (rows > 0 && side == 1) map.axis[batch] = none;
        if (columns > 0) map.axis[batch + rows] = side == 0 ? none : batch + depth;
        for (int j = batch; j < batch + rows + columns; ++j) map.step[j] = map.axis[j] == none ? 0 : 1;
        if (depth > 0) map.start[side == 0 ? batch + rows : batch] = k;
        return map;
    }

    constexpr int multiplied(const node& n, int c) {
        const term depth = depth_of(g, old.data, n);
        int total = none;
        for (term k = 0; k < depth; ++k) {
            const int a = read(n.operand[0], component_of(factor_map(n, 0, k), c));
            const int b = read(n.operand[1], component_of(factor_map(n, 1, k), c));
            total = combined(n, operation_of<ops::add>, total, combined(n, operation_of<ops::multiply>, a, b));
        }
        return total;
    }

    constexpr selection selection_for(const node& n, int c) {
        selection part = selection_of(g, n);
        part.view = intern_view(component_of(g.views[n.view], c));
        for (int k = 0; k < part.count; ++k) part.index[k] = component(part.index[k], c);
        return part;
    }

    constexpr int gathered(const node& n, int c) {
        const selection part = selection_for(n, c);
        return select(whole(n.operand[0]), part);
    }

    const fusion_tuning limits_;
    const bool splits_scatters_;
    vector<int> uses_;
    vector<bool> unrolled_;
    vector<int> first_;  ///< of each old node's components
    vector<int> components_;
    vector<int> updates_;  ///< of the components of variables
};

constexpr bool may_unroll(const graph& g, const tuning& how) {
    return how.fusing && how.has(gain::unrolling) && !is_tiled_body(g) &&
           has_small_axes(g, limits_for(g, how.machine.fusion));
}

constexpr void unroll_small_axes(graph& g, const tuning& how) {
    if (may_unroll(g, how)) unroller(g, how).run();
}

}  // namespace weft::detail
