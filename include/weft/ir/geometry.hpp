#pragma once

#include <utility>
#include <weft/ir/counters.hpp>
#include <weft/support/intern.hpp>

namespace weft::detail {

/// Adds terms, shapes and views to a graph, each only once, so that equal indices mean equal things.
class geometry {
public:
    graph& g;
    std::uint64_t open_counters = 0;  ///< those of the loops whose bodies are being traced

    constexpr explicit geometry(graph& target) : g(target) {}

    // The algebra of terms.

    static constexpr term number(std::int64_t value) { return value; }

    constexpr term dim(const spelling& name) {
        if (const term open = open_counters != 0 ? open_counter(name) : 0; open != 0) return open;
        int index = 0;
        while (index < g.dims.size && compare(g.dims.data[index].name.chars, name.chars) != 0) ++index;
        if (index == max_dims) {
            g.fail(fault_at({}, reason::too_many_dims));
            return 0;
        }
        if (index == g.dims.size) g.dims.push({name});
        return intern(formula_kind::dim, index, 0);
    }

    /// The counter of this name of a loop whose body is being traced, or else 0.
    constexpr term open_counter(const spelling& name) const {
        term found = next_counter(g, open_counters);
        while (found != 0 && compare(name_of_counter(g, found), name.chars) != 0)
            found = next_counter(g, open_counters, found + 1);
        return found;
    }

    /// The counter of a loop of `length` iterations. It is 0 if the graph has too many.
    constexpr term counter(const spelling& name, term length) {
        int count = 0;
        for (int i = 0; i < g.formulas.size; ++i) {
            if (g.formulas.data[i].kind != formula_kind::counter) continue;
            if (g.formulas.data[i].a == length && compare(name_of_counter(g, first_formula + i), name.chars) == 0)
                return first_formula + i;
            ++count;
        }
        if (count == max_counters) return 0;
        const int first_letter = g.letters.size;
        for (int i = 0; i <= name.size; ++i) g.letters.push(name.chars[i]);
        return intern(formula_kind::counter, length, first_letter, 0, std::uint64_t{1} << count);
    }

    constexpr term add(term a, term b) {
        if (a >= least_constant && b >= least_constant) return a + b;
        const linear_term x = as_linear(g.formulas.data, a);
        const linear_term y = as_linear(g.formulas.data, b);
        if (x.scale == 0 || y.scale == 0 || x.base == y.base)
            return affine(x.scale != 0 ? x.base : y.base, x.scale + y.scale, x.offset + y.offset);
        const term first = affine(x.base, x.scale, 0);
        const term second = affine(y.base, y.scale, 0);
        return affine(intern(formula_kind::sum, lesser(first, second), greater_of(first, second)), 1,
                      x.offset + y.offset);
    }

    constexpr term subtract(term a, term b) { return add(a, multiply(b, -1)); }

    constexpr term multiply(term a, term b) {
        if (a >= least_constant && b >= least_constant) return a * b;
        if (a < least_constant && b < least_constant)
            return intern(formula_kind::product, lesser(a, b), greater_of(a, b));
        const linear_term x = as_linear(g.formulas.data, lesser(a, b));
        return affine(x.base, x.scale * greater_of(a, b), x.offset * greater_of(a, b));
    }

    constexpr term divide(term a, std::int64_t positive) {
        return is_constant(a) ? floor_quotient(a, positive) : intern(formula_kind::quotient, a, positive);
    }

    constexpr term maximum(term a, term b) {
        return is_constant(a) && is_constant(b) ? greater_of(a, b) : intern(formula_kind::maximum, a, b);
    }

    /// From 0 to b - 1, or 0 if b is 0.
    constexpr term modulo(term a, term b) {
        if (is_constant(a) && is_constant(b)) return b > 0 ? floor_remainder(a, b) : 0;
        return a == 0 ? 0 : intern(formula_kind::modulo, a, b);
    }

    constexpr term term_of(const extent& e) {
        return e.form.size == 0 ? e.size : spelling_reader<geometry>{*this, e.form.chars}.sum();
    }

    // Shapes.

    constexpr shape terms_of(const extent_list& list) {
        shape result{};
        for (; result.rank < list.rank; ++result.rank) result.extent[result.rank] = term_of(list.at[result.rank]);
        return result;
    }

    /// The index of `declared` without its axes of extent 1.
    constexpr int add_shape(const shape& declared) {
        shape s{};
        for (int a = 0; a < declared.rank; ++a)
            if (declared.extent[a] != 1) s.hash = mix(s.hash, s.extent[s.rank++] = declared.extent[a]);
        return shapes_.intern(g.shapes, s);
    }

    constexpr term count_of(const shape& s) {
        term count = 1;
        for (int a = 0; a < s.rank; ++a) count = multiply(count, s.extent[a]);
        return count;
    }

    /// Gives a view's result the strides of packed rows along the first axis of its source.
    constexpr void make_packed(view_map& map, const shape& to) {
        term stride = 1;
        for (int j = to.rank - 1; j >= 0; --j) {
            map.axis[j] = 0;
            map.step[j] = stride;
            stride = multiply(stride, to.extent[j]);
        }
    }

    /// Where axis `axis` of `declared` is once the axes of extent 1 are gone, or `none`.
    static constexpr int squeezed_axis(const shape& declared, int axis) {
        if (axis == none || declared.extent[axis] == 1) return none;
        int position = 0;
        for (int a = 0; a < axis; ++a) position += declared.extent[a] != 1 ? 1 : 0;
        return position;
    }

    /// The shape that is left when the axes in `mask` are reduced.
    constexpr int without_axes(int shape_index, std::int64_t mask) {
        shape s = g.shapes.data[shape_index];
        for (int a = 0; a < s.rank; ++a) s.extent[a] = (mask >> a & 1) != 0 ? 1 : s.extent[a];
        return add_shape(s);
    }

    /// The shape of `length` rows of a shape. The caller sees to it that this has at most `max_rank` axes.
    constexpr int with_first_axis(term length, int row) {
        const shape from = g.shapes.data[row];
        shape to{.rank = lesser(from.rank + 1, max_rank), .extent = {length}};
        for (int a = 1; a < to.rank; ++a) to.extent[a] = from.extent[a - 1];
        return add_shape(to);
    }

    // Views.

    /// The index of `map`, or `entire` if it changes nothing.
    constexpr int add_view(const view_map& map) {
        const int rank = g.shapes.data[map.shape].rank;
        bool same = map.shape == map.source && !map.flat && map.border == none;
        for (int j = 0; same && j < max_rank; ++j)
            same = map.start[j] == 0 && (j >= rank || (map.axis[j] == j && map.step[j] == 1));
        return same ? entire : intern_view(map);
    }

    /// The index of `map`, even if it changes nothing.
    constexpr int intern_view(view_map map) {
        map.hash = mix(static_cast<std::uint64_t>(map.shape), map.source + 4099 * (map.border + 1));
        for (int j = 0; j < max_rank; ++j)
            map.hash = mix(map.hash, (map.axis[j] * 256 ^ map.step[j]) + (map.start[j] & 0xffffffff) * 4099);
        return views_.intern(g.views, map);
    }

    /// `add_view` for a map between shapes that still have their axes of extent 1.
    constexpr int add_view(const shape& from, const shape& to, const view_map& declared) {
        view_map map{.shape = add_shape(to), .source = add_shape(from), .flat = declared.flat};
        for (int a = 0, kept = 0; a < from.rank; ++a)
            if (from.extent[a] != 1) map.start[kept++] = declared.start[a];
        for (int j = 0, kept = 0; j < to.rank; ++j) {
            if (to.extent[j] == 1) continue;
            map.axis[kept] = declared.flat ? declared.axis[j] : squeezed_axis(from, declared.axis[j]);
            map.step[kept] = map.axis[kept] == none ? 0 : declared.step[j];
            ++kept;
        }
        return add_view(map);
    }

    /// The view of `length` elements from `start` on along `axis` of `from`.
    constexpr int add_stretch(const shape& from, int axis, term start, term length) {
        shape to = from;
        to.extent[axis] = length;
        view_map map = identity_map();
        map.start[axis] = start;
        return add_view(from, to, map);
    }

    /// The view that moves the axis `from` of a shape to the position `to`.
    constexpr int add_axis_move(int shape_index, int from, int to) {
        const shape source = g.shapes.data[shape_index];
        shape moved = source;
        view_map map{};
        for (int j = 0, next = 0; j < source.rank; ++j) {
            next += j != to && next == from ? 1 : 0;
            map.axis[j] = j == to ? from : next++;
            map.step[j] = 1;
            moved.extent[j] = source.extent[map.axis[j]];
        }
        return add_view(source, moved, map);
    }

    /// The view that repeats a reduction's result along the axes in `mask`, back to `shape_index`.
    constexpr int add_spread(int shape_index, std::int64_t mask) {
        view_map map{.shape = shape_index, .source = without_axes(shape_index, mask)};
        for (int j = 0, kept = 0; j < g.shapes.data[shape_index].rank; ++j) {
            map.axis[j] = (mask >> j & 1) != 0 ? none : kept++;
            map.step[j] = (mask >> j & 1) != 0 ? 0 : 1;
        }
        return add_view(map);
    }

    /// The view of the shape `shape_index` that continues a whole tensor beyond its edges.
    constexpr int add_bordered_view(int shape_index, const border& edges) {
        view_map map{.shape = shape_index, .source = edges.hull};
        for (int j = 0; j < g.shapes.data[shape_index].rank; ++j) {
            map.axis[j] = j;
            map.step[j] = 1;
        }
        return with_border(map, edges);
    }

    /// Whether a view shows a literal somewhere. No operation commutes with that.
    constexpr bool fills(int view) const {
        for (int a = 0; a < max_rank && has_border(g, view); ++a)
            if (g.borders.data[g.views.data[view].border].rule[a] == border_rule::fill) return true;
        return false;
    }

    /// Whether a view has a border that only rolls its hull.
    constexpr bool is_rotation(int view) const {
        if (!has_border(g, view)) return false;
        const border& edges = g.borders.data[g.views.data[view].border];
        for (const border_rule rule : edges.rule)
            if (rule != border_rule::inside && rule != border_rule::wrap) return false;
        return edges.hull == g.views.data[view].shape;
    }

    /// The one axis of a view that goes along an axis of its source, if that goes one by one. Else `none`.
    constexpr int axis_running_along(const view_map& map, int source_axis) const {
        int found = none;
        for (int j = 0; j < g.shapes.data[map.shape].rank && !map.flat; ++j) {
            if (map.axis[j] != source_axis) continue;
            if (found != none || map.step[j] != 1) return none;
            found = j;
        }
        return found;
    }

    /// Whether `compose` can join the two. A flat view needs contiguous elements, which only a flat view keeps.
    constexpr bool composes(int inner, int outer) {
        if (inner == entire || outer == entire) return true;
        if (g.views.data[inner].border != none) return keeps_border(inner, outer);
        if (!g.views.data[outer].flat) return true;
        return is_packed(g.views.data[inner]);
    }

    /// The one view that is `outer` of `inner` of a source.
    constexpr int compose(int inner, int outer) {
        if (inner == entire || outer == entire) return inner == entire ? outer : inner;
        if (g.views.data[inner].border != none || g.views.data[outer].border != none)
            return compose_borders(g.views.data[inner], g.views.data[outer]);
        const view_map map = composed(g.views.data[inner], g.views.data[outer]);
        return map.flat && map.shape == map.source && is_packed(map) ? entire : add_view(map);
    }

    /// Whether a view reads some element more than once.
    constexpr bool repeats(int view) const {
        if (view == entire) return false;
        for (int j = 0; j < g.shapes.data[g.views.data[view].shape].rank; ++j)
            if (g.views.data[view].axis[j] == none) return true;
        return false;
    }

private:
    /// The affine map that is `second` of `first`.
    constexpr view_map composed(const view_map first, const view_map second) {
        view_map map = first;
        map.shape = second.shape;
        const int middle_rank = g.shapes.data[first.shape].rank;
        for (int a = 0; a < (second.flat ? 1 : middle_rank); ++a) {
            const int from = second.flat ? middle_rank - 1 : a;
            if (first.axis[from] != none && second.start[a] != 0)
                map.start[first.axis[from]] =
                    add(map.start[first.axis[from]], multiply(second.start[a], first.step[from]));
        }
        for (int j = 0; j < max_rank; ++j) {
            const bool exists = j < g.shapes.data[second.shape].rank;
            const int from = second.flat && second.axis[j] != none ? middle_rank - 1 : second.axis[j];
            map.axis[j] = !exists ? 0 : from == none ? none : first.axis[from];
            map.step[j] = !exists || map.axis[j] == none ? 0 : multiply(first.step[from], second.step[j]);
        }
        return map;
    }

    /// Whether `outer` goes one by one along each axis at which `inner` has a border. Two borders join if both wrap
    /// around the same elements.
    constexpr bool keeps_border(int inner, int outer) const {
        const view_map& second = g.views.data[outer];
        const border& edges = g.borders.data[g.views.data[inner].border];
        const border further = second.border != none ? g.borders.data[second.border] : border{};
        if (fills(inner) && fills(outer) && edges.fill != further.fill) return false;
        for (int a = 0; a < max_rank; ++a) {
            if (edges.rule[a] == border_rule::inside) continue;
            const int j = axis_running_along(second, a);
            if (j == none) return false;
            const term period = g.shapes.data[edges.hull].extent[a];
            if (further.rule[j] != border_rule::inside &&
                (edges.rule[a] != border_rule::wrap || further.rule[j] != border_rule::wrap ||
                 hull_of(g, second).extent[j] != period))
                return false;
        }
        return true;
    }

    constexpr int compose_borders(view_map first, view_map second) {
        const border inner = first.border != none ? g.borders.data[first.border] : border{};
        border edges = second.border != none ? g.borders.data[second.border] : border{};
        shape hull = hull_of(g, second);
        for (int a = 0; a < max_rank; ++a) {
            if (inner.rule[a] == border_rule::inside) continue;
            const int j = axis_running_along(second, a);
            edges.rule[j] = inner.rule[a];
            edges.start[j] = add(edges.start[j], add(inner.start[a], std::exchange(second.start[a], 0)));
            if (inner.rule[a] == border_rule::fill) edges.fill = inner.fill;
            hull.extent[j] = g.shapes.data[inner.hull].extent[a];
        }
        edges.hull = add_shape(hull);
        return with_border(composed(first, second), edges);
    }

    /// Along an axis that repeats the source, only a literal makes a border.
    constexpr int with_border(view_map map, border edges) {
        shape hull = g.shapes.data[edges.hull];
        bool any = false;
        edges.hash = static_cast<std::uint64_t>(edges.fill);
        for (int j = 0; j < hull.rank; ++j) {
            if (map.axis[j] == none && edges.rule[j] != border_rule::fill) {
                edges.rule[j] = border_rule::inside;
                edges.start[j] = 0;
                hull.extent[j] = g.shapes.data[map.shape].extent[j];
            }
            any = any || edges.rule[j] != border_rule::inside;
            edges.hash = mix(mix(edges.hash, edges.start[j]), hull.extent[j]);
        }
        edges.hull = add_shape(hull);
        map.border = any ? borders_.intern(g.borders, edges) : none;
        return add_view(map);
    }

    /// Whether a view runs through consecutive indices of its source's first axis.
    constexpr bool is_packed(const view_map& map) {
        const shape s = g.shapes.data[map.shape];
        term stride = 1;
        for (int j = s.rank - 1; j >= 0; stride = multiply(stride, s.extent[j--]))
            if (map.axis[j] != 0 || map.step[j] != stride) return false;
        return true;
    }

    constexpr term affine(term base, std::int64_t scale, std::int64_t offset) {
        return scale == 0                  ? offset
               : scale == 1 && offset == 0 ? base
                                           : intern(formula_kind::affine, base, scale, offset);
    }

    constexpr std::uint64_t dims_of(term t) const {
        return t >= least_constant ? 0 : g.formulas.data[t - first_formula].dims;
    }

    constexpr term intern(formula_kind kind, term a, term b, std::int64_t offset = 0, std::uint64_t counter_bit = 0) {
        const std::uint64_t dims = kind == formula_kind::dim ? std::uint64_t{1} << a : dims_of(a) | dims_of(b);
        const std::uint64_t hash = mix(mix(mix(static_cast<std::uint64_t>(kind), a), b), offset);
        return first_formula +
               formulas_.intern(g.formulas, formula{.kind = kind,
                                                    .a = a,
                                                    .b = b,
                                                    .offset = offset,
                                                    .dims = dims,
                                                    .counters = counter_bit | counters_of(g, a) | counters_of(g, b),
                                                    .hash = hash});
    }

    intern_index formulas_;
    intern_index shapes_;
    intern_index views_;
    intern_index borders_;
};

}  // namespace weft::detail
