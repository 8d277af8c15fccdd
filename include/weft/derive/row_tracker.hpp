#pragma once

#include <weft/derive/factored.hpp>
#include <weft/expr/tracer.hpp>
#include <weft/ir/region.hpp>

// A dependence analysis: it proves that index i along an axis of one node depends only on index i of an earlier one.
// Whatever it has no rule for mixes the rows.
namespace weft::detail {

/// How to tell which row an element of a node depends on.
enum class row_layout : unsigned char {
    absent,         ///< it depends on none
    on_axis,        ///< on row `index / stride % rows`, by its index along `axis`
    flat,           ///< the same by its index in row-major order, since a reshape has cut across the rows
    per_iteration,  ///< the same by the index of the slice that the scan at `depth` is working on
    mixed,          ///< it may depend on several
};

struct row_place {
    row_layout layout = row_layout::absent;
    int axis = none;
    int depth = 0;
    factored stride{};
    const node* cause = nullptr;  ///< the node that has mixed the rows

    constexpr bool is_like(const row_place& other) const {
        return layout == other.layout && axis == other.axis && depth == other.depth && stride == other.stride;
    }
};

WEFT_ON_DEMAND
class row_tracker {
public:
    constexpr row_tracker(const graph& g, int from, int to) : g_(g), factors_(g), from_(from), to_(to) {}

    /// The node that mixes the indices along `axis` on the way from one node to the other, or null if none does.
    constexpr const node* find_mixer(int axis) { return find_mixer(axis, {}, factors_(shape_at(from_).extent[axis])); }

private:
    constexpr const shape& shape_at(int id) const { return g_.shapes[g_.nodes[id].shape]; }

    /// Follows one digit of the index, `index / stride % rows`. Where a reshape spreads that over two axes, each of the
    /// two parts can be followed alone.
    constexpr const node* find_mixer(int axis, factored stride, factored rows) {
        rows_ = rows;
        split_ = {};
        const row_place start{.layout = row_layout::on_axis, .axis = axis, .stride = stride};
        vector<row_place> places(g_.nodes.size, {});
        places[from_] = within(g_.nodes[from_], start);
        follow(g_.nodes.data, from_ + 1, places, 0);
        const row_place end = places[to_];
        if (end.layout == row_layout::absent || end.is_like(start)) return nullptr;
        const factored low = split_;
        if (low == factored{}) return end.layout == row_layout::mixed ? end.cause : &g_.nodes[from_];
        if (const node* mixer = find_mixer(axis, stride, low)) return mixer;
        return find_mixer(axis, stride * low, rows / low);
    }

    /// Finds the places of `nodes` from `first` on. They lie inside `depth` scans.
    constexpr void follow(const node* nodes, int first, vector<row_place>& places, int depth) {
        for (int id = first; id < places.size; ++id) {
            const node& n = nodes[id];
            if (is_scan(n)) follow_scan(nodes, id, places, depth + 1);
            if (is_scan(n) || (n.kind == family::result && is_scan(nodes[n.operand[0]]))) continue;
            row_place place;
            for (int k = 0; k < (n.code == opcode::mark ? 1 : n.arity); ++k)
                if (const row_place& given = places.data[operand_of(g_, n, k)]; given.layout != row_layout::absent)
                    place = joined(n, place, through(n, k, g_.shapes[nodes[operand_of(g_, n, k)].shape], given));
            places.data[id] = within(n, place);
        }
    }

    /// Goes through the body until the places of the carries settle.
    constexpr void follow_scan(const node* nodes, int id, vector<row_place>& places, int depth) {
        const node& n = nodes[id];
        const region& body = body_of(g_, n);
        vector<row_place> inside(body.size, {});
        bool changes = false;
        for (int k = 0; k < body.inputs; ++k) {
            const row_place given = places[operand_of(g_, n, k)];
            inside[k] = k >= body.carries && k < body.carries + body.sliced ? sliced(n, given, depth) : given;
            changes = changes || given.layout != row_layout::absent;
        }
        while (changes) {
            follow(nodes_of(g_, body), body.inputs, inside, depth);
            changes = false;
            for (int k = 0; k < body.carries; ++k) {
                const row_place next = inside[output_of(g_, body, k)];
                const row_place carried = joined(n, inside[k], next.depth == depth ? mixed_by(n) : next);
                changes = changes || !carried.is_like(inside[k]);
                inside[k] = carried;
            }
        }
        for (int i = 0; i < body.outputs; ++i)
            places[id + 1 + i] = within(nodes[id + 1 + i],
                                        i < body.carries ? inside[i] : stacked(inside[output_of(g_, body, i)], depth));
    }

    static constexpr row_place sliced(const node& scan, const row_place& place, int depth) {
        if (place.layout == row_layout::flat) return mixed_by(scan);
        if (place.layout != row_layout::on_axis) return place;
        if (place.axis > 0) return on_axis(place.axis - 1, place.stride);
        return {.layout = row_layout::per_iteration, .depth = depth, .stride = place.stride};
    }

    static constexpr row_place stacked(const row_place& place, int depth) {
        if (place.layout == row_layout::on_axis) return on_axis(place.axis + 1, place.stride);
        return place.depth == depth ? on_axis(0, place.stride) : place;
    }

    static constexpr row_place mixed_by(const node& n) { return {.layout = row_layout::mixed, .cause = &n}; }

    static constexpr row_place on_axis(int axis, factored stride) {
        return {.layout = row_layout::on_axis, .axis = axis, .stride = stride};
    }

    static constexpr row_place joined(const node& n, const row_place& a, const row_place& b) {
        if (a.layout == row_layout::mixed || b.layout == row_layout::absent || a.is_like(b)) return a;
        return b.layout == row_layout::mixed || a.layout == row_layout::absent ? b : mixed_by(n);
    }

    /// A node without elements depends on nothing.
    constexpr row_place within(const node& n, const row_place& place) const {
        const shape& s = g_.shapes.data[n.shape];
        for (int a = 0; a < s.rank; ++a)
            if (s.extent[a] == 0) return {};
        return place;
    }

    /// Where the rows of operand `k`, which has the shape `from`, are in `n`.
    constexpr row_place through(const node& n, int k, const shape& from, const row_place& place) {
        if (place.layout == row_layout::mixed || place.layout == row_layout::per_iteration) return place;
        const bool is_flat = place.layout == row_layout::flat;
        switch (n.kind) {
        case family::map:
        case family::result: return place;
        case family::view:
            return n.role == node_role::reshape ? reshaped(from, g_.shapes[n.shape], place) : into_part(n, place);
        case family::gather: return k == 0 ? into_part(n, place) : place;
        case family::insert_slice:
        case family::scatter: return k == 0 ? place : out_of_part(n, place);
        case family::reduce: return is_flat ? mixed_by(n) : reduced(n, place);
        case family::contract: return is_flat ? mixed_by(n) : multiplied(n, k, from, place);
        case family::cumsum: return is_flat || place.axis == n.summed_axis() ? mixed_by(n) : place;
        case family::call: return keeps_apart(n.op->kernel, k, place) ? place : mixed_by(n);
        case family::port:
        case family::constant:
        case family::iota:
        case family::extent:
        case family::uninitialized: break;
        }
        return mixed_by(n);
    }

    static constexpr bool keeps_apart(const kernel_traits& kernel, int k, const row_place& place) {
        return kernel.batch.is_elementwise || (place.layout == row_layout::on_axis && place.axis < kernel.batch.axes &&
                                               (kernel.batch.operands >> k & 1) != 0);
    }

    static constexpr row_place reduced(const node& n, const row_place& place) {
        if ((n.reduced_axes() >> place.axis & 1) != 0) return mixed_by(n);
        int axis = 0;
        for (int a = 0; a < place.axis; ++a) axis += (n.reduced_axes() >> a & 1) == 0 ? 1 : 0;
        return on_axis(axis, place.stride);
    }

    constexpr row_place multiplied(const node& n, int k, const shape& from, const row_place& place) const {
        const bool rows = (n.matrix_axes() & has_rows) != 0;
        const bool columns = (n.matrix_axes() & has_columns) != 0;
        const int rank = g_.shapes[n.shape].rank;
        const int batch = rank - (rows ? 1 : 0) - (columns ? 1 : 0);
        if (place.axis < batch || (k == 0 && rows && place.axis == batch)) return place;
        return k == 1 && columns && place.axis == from.rank - 1 ? on_axis(rank - 1, place.stride) : mixed_by(n);
    }

    /// A reshape keeps each element's index in row-major order.
    constexpr row_place reshaped(const shape& from, const shape& to, const row_place& place) {
        factored stride = place.stride;
        if (place.layout == row_layout::on_axis)
            for (int a = place.axis + 1; a < from.rank; ++a) stride = stride * factors_(from.extent[a]);
        const factored period = stride * rows_;
        factored below;
        for (int a = to.rank - 1; a >= 0; --a) {
            const factored above = below * factors_(to.extent[a]);
            if (below.divides(stride) && period.divides(above)) return on_axis(a, stride / below);
            if (split_ == factored{} && stride.divides(above) && above.divides(period) && above != period)
                split_ = above / stride;
            below = above;
        }
        return {.layout = row_layout::flat, .stride = stride};
    }

    /// From the first operand of a view or a gather to the part that it reads.
    constexpr row_place into_part(const node& n, const row_place& place) {
        if (place.layout == row_layout::flat || is_indexed(n, place.axis)) return mixed_by(n);
        if (n.view == entire) return place;
        const view_map& map = g_.views[n.view];
        const shape& part = g_.shapes[map.shape];
        for (int j = 0; j < part.rank; ++j) {
            if (map.axis[j] != place.axis || !is_leading(map, j)) continue;
            const factored step = factors_(map.step[j]);
            if (step.divides(place.stride) && (place.stride / step * rows_).divides(factors_(part.extent[j])))
                return on_axis(j, place.stride / step);
        }
        return mixed_by(n);
    }

    /// From the part that a mutation writes to its base.
    constexpr row_place out_of_part(const node& n, const row_place& place) {
        if (place.layout == row_layout::flat) return mixed_by(n);
        if (n.view == entire) return is_indexed(n, place.axis) ? mixed_by(n) : place;
        const view_map& map = g_.views[n.view];
        const int axis = map.axis[place.axis];
        if (axis == none || is_indexed(n, axis) || !is_leading(map, place.axis)) return mixed_by(n);
        const factored stride = place.stride * factors_(map.step[place.axis]);
        const bool fits = (stride * rows_).divides(factors_(g_.shapes[map.source].extent[axis]));
        return fits ? on_axis(axis, stride) : mixed_by(n);
    }

    /// Whether a tensor of indices moves the part along an axis of the first operand.
    constexpr bool is_indexed(const node& n, int axis) const {
        const selection part = selection_of(g_, n);
        for (int k = 0; k < part.count; ++k)
            if (indexed_axis(part.axes, k) == axis) return true;
        return false;
    }

    /// Whether the source's index, divided by the step of axis `j`, is the index along `j`. It is if the start and the
    /// other axes add less than that step.
    constexpr bool is_leading(const view_map& map, int j) const {
        const shape& part = g_.shapes[map.shape];
        term least = map.start[map.axis[j]];
        term most = least;
        if (map.flat || !is_constant(least)) return false;
        for (int other = 0; other < part.rank; ++other) {
            if (other == j || map.axis[other] != map.axis[j]) continue;
            if (!is_constant(map.step[other]) || !is_constant(part.extent[other])) return false;
            (map.step[other] < 0 ? least : most) += map.step[other] * (part.extent[other] - 1);
        }
        return least >= 0 && (most == 0 || (is_constant(map.step[j]) && most < map.step[j]));
    }

    const graph& g_;
    factorizer<> factors_;
    int from_;
    int to_;
    factored rows_;
    factored split_;  ///< how many of the rows a reshape has put on the later of two axes, or 1
};

}  // namespace weft::detail
