#pragma once

#include <weft/ir/region.hpp>
#include <weft/ir/state.hpp>
#include <weft/target/fixed.hpp>
#include <weft/target/fusion.hpp>

// Chooses the nodes whose small static axes `unroll_small_axes` takes apart. Nodes that could pass their components on
// to each other form a cluster. A cluster is unrolled if it mixes its components somewhere, which a loop over whole
// tensors would do through memory or in vectors that are mostly empty.

namespace weft::detail {

/// The small axes of a shape. A component of a tensor has one index of each of them, and all of the other axes.
struct small_axes {
    unsigned mask = 0;
    int components = 1;
    bool beside_long = false;  ///< another axis is long enough for vectors

    constexpr bool has(int axis) const { return axis != none && (mask >> axis & 1) != 0; }
    constexpr bool can_unroll() const { return mask != 0 && beside_long; }
};

/// A shape with too many components has none.
constexpr small_axes small_axes_of(const shape& s, const fusion_tuning& limits) {
    small_axes found{.beside_long = limits.long_axis == 0};
    for (int a = 0; a < s.rank; ++a) {
        const term extent = s.extent[a];
        if (!is_constant(extent) || extent > limits.small_axis) {
            found.beside_long = found.beside_long || !is_constant(extent) || extent >= limits.long_axis;
            continue;
        }
        if (extent == 0 || found.components * extent > limits.most_components) return {};
        found.mask |= 1U << a;
        found.components *= static_cast<int>(extent);
    }
    return found;
}

constexpr bool has_small_axes(const graph& g, const fusion_tuning& limits) {
    for (int index = 0; index < g.shapes.size; ++index)
        if (g.shapes.data[index].rank > 1 && small_axes_of(g.shapes.data[index], limits).can_unroll()) return true;
    return false;
}

/// The limits for one graph, whose `small_axis` covers the longer axes from which it picks single indices.
constexpr fusion_tuning limits_for(const graph& g, const fusion_tuning& given) {
    fusion_tuning limits = given;
    for (int index = 0; index < g.views.size; ++index) {
        const view_map& map = g.views.data[index];
        const shape& source = g.shapes.data[map.source];
        const int rank = g.shapes.data[map.shape].rank;
        for (int a = rank < source.rank && !map.flat ? 0 : source.rank; a < source.rank; ++a) {
            const term extent = source.extent[a];
            bool is_picked = extent > limits.small_axis && extent <= limits.indexed_axis && map.start[a] > 0;
            for (int j = 0; is_picked && j < rank; ++j) is_picked = map.axis[j] != a;
            if (is_picked) limits.small_axis = static_cast<int>(extent);
        }
    }
    return limits;
}

/// The view of a node, spelled out even if it is `entire`. `source` is the shape that it looks at.
constexpr view_map spelled_out(const graph& g, int view, int source) {
    if (view != entire) return g.views.data[view];
    view_map map{.shape = source, .source = source};
    for (int j = 0; j < g.shapes.data[source].rank; ++j) {
        map.axis[j] = j;
        map.step[j] = 1;
    }
    return map;
}

/// Whether a gather or a scatter with these small axes can go by components. A window's length is a part of the check
/// of its index.
constexpr bool has_no_small_window(const graph& g, const node& n, const small_axes& own) {
    for (int j = 0; j < max_rank && n.view != entire; ++j) {
        const int along = own.has(j) ? g.views[n.view].axis[j] : none;
        for (int k = first_index(n); k < n.arity && along != none; ++k)
            if (indexed_axis(n.indexed_axes(), k - first_index(n)) == along) return false;
    }
    return n.view != entire;
}

class unrolling_chooser {
public:
    constexpr unrolling_chooser(const graph& g, const fusion_tuning& limits, const vector<int>& uses)
        : g_(g), limits_(limits), uses_(uses), origins_(origins_of(g)), facts_(g.nodes.size, {}) {
        for (const shape& s : g.shapes) axes_.push(small_axes_of(s, limits));
    }

    /// For each node, whether to unroll it. The list is empty if there is none.
    constexpr vector<bool> run() {
        // `must` speaks of whole tensors, and the copies of a recomputed value have to be rounded alike.
        if (g_.demand_lines.size > 0) return {};
        find_writes_to_ports();
        for (int id = 0; id < g_.nodes.size; ++id) {
            if (uses_.data[id] == 0) continue;
            if (g_.nodes.data[id].epoch != 0 && is_fusible(g_.nodes.data[id].kind)) return {};
            survey(id);
        }
        vector<bool> chosen(g_.nodes.size, false);
        std::int64_t budget = limits_.unrolled_operations;
        bool any = false;
        for (int id = 0; id < g_.nodes.size; ++id) {
            if (facts_.data[id].parent == none) continue;
            const int first = cluster_of(id);
            const facts& all = facts_.data[first];
            chosen.data[id] = first == id ? all.mixes && !all.barred && all.operations <= budget : chosen.data[first];
            if (first != id || !chosen.data[id]) continue;
            budget -= all.operations;
            any = true;
        }
        if (!any) chosen.size = 0;
        return chosen;
    }

private:
    struct facts {
        int parent = none;  ///< towards the first node of its cluster, if it can be unrolled
        bool is_literal = false;
        bool writes_port = false;

        // Of the first node, for its whole cluster.
        std::int64_t operations = 0;
        bool mixes = false;
        bool barred = false;
    };

    constexpr int cluster_of(int id) {
        while (facts_.data[id].parent != id) id = facts_.data[id].parent = facts_.data[facts_.data[id].parent].parent;
        return id;
    }

    constexpr void join(int a, int b) {
        const int one = cluster_of(a);
        const int other = cluster_of(b);
        if (one == other) return;
        facts& first = facts_.data[lesser(one, other)];
        facts& second = facts_.data[greater_of(one, other)];
        second.parent = first.parent;
        first.operations += second.operations;
        first.mixes = first.mixes || second.mixes;
        first.barred = first.barred || second.barred;
    }

    constexpr const small_axes& axes_of(int id) const { return axes_.data[g_.nodes.data[id].shape]; }
    constexpr bool is_member(int id) const { return facts_.data[id].parent != none; }

    /// Around such a kernel a small axis is a batch or the channels, which that kernel wants in one piece.
    constexpr bool wants_whole_tensors(int id) const {
        const node& n = g_.nodes.data[maker_of(g_, id)];
        return (n.kind == family::contract && !is_member(id)) || (n.kind == family::call && !is_scan(n));
    }

    constexpr void survey(int id) {
        const node& n = g_.nodes.data[id];
        facts& self = facts_.data[id];
        self.is_literal =
            n.kind == family::constant || n.kind == family::iota || n.kind == family::view || n.kind == family::map;
        for (int k = 0; k < n.arity; ++k)
            self.is_literal = self.is_literal && facts_.data[operand_of(g_, n, k)].is_literal;
        if (admit(id, self)) self.parent = id;
        else if (n.kind == family::insert_slice) admit_shuffle(n.operand[1]);
        for (int k = n.kind == family::gather ? 1 : 0; k < n.arity; ++k) {
            const int from = operand_of(g_, n, k);
            const int source = beneath(g_, from);
            if (!is_member(id)) {
                if (is_member(source) && wants_whole_tensors(id)) facts_.data[cluster_of(source)].barred = true;
            } else if (is_member(from)) {
                join(id, from);
            } else if (wants_whole_tensors(source) || (source != from && g_.views[g_.nodes[from].view].flat)) {
                facts_.data[cluster_of(id)].barred = true;
            } else if (source != from && (breaks_short_rows(g_.views[g_.nodes[from].view]) || spreads_result(from))) {
                facts_.data[cluster_of(id)].mixes = true;
            }
        }
    }

    /// Whether a node can be computed by components. If so, notes what that costs and gains.
    constexpr bool admit(int id, facts& self) const {
        const node& n = g_.nodes.data[id];
        const small_axes& own = axes_of(id);
        switch (n.kind) {
        case family::map:
            self.operations = own.components;
            return own.can_unroll() || (own.mask != 0 && self.is_literal);
        case family::view:
            self.mixes = !keeps_small_axes(g_.views[n.view]) || spreads_result(id);
            return is_member(n.operand[0]) && picks_components(g_.views[n.view]);
        case family::insert_slice: return admit_write(id, self);
        case family::reduce: {
            const small_axes& terms = axes_of(n.operand[0]);
            self.operations = terms.components;
            self.mixes = (n.reduced_axes() & ~terms.mask) == 0 || has_short_rows(g_.nodes[n.operand[0]].shape);
            if (n.arity > 1) self.operations *= 5;
            return terms.can_unroll() && (n.arity == 1 || (n.reduced_axes() & ~terms.mask) == 0);
        }
        case family::cumsum:
            self.operations = own.components;
            self.mixes = n.summed_axis() == innermost(n.shape);
            return own.can_unroll() && own.has(n.summed_axis());
        case family::contract: return admit_product(n, self);
        case family::gather:
            self.operations = own.components;
            return own.can_unroll() && has_no_small_window(g_, n, own);
        case family::port:
        case family::constant:
        case family::iota:
        case family::extent:
        case family::uninitialized:
        case family::call:
        case family::result:
        case family::scatter: break;
        }
        return false;
    }

    /// A view that only gets assigned is copied by components, if that has rows which are too short for strips.
    constexpr void admit_shuffle(int value) {
        const node& n = g_.nodes.data[value];
        if (n.kind != family::view || is_member(value) || uses_.data[value] > 1 || !axes_of(value).can_unroll() ||
            wants_whole_tensors(n.operand[0]))
            return;
        const view_map& map = g_.views[n.view];
        const int axis = innermost(n.shape);
        if (!picks_components(map) || !axes_of(value).has(axis) ||
            g_.shapes[n.shape].extent[axis] >= 2 * limits_.short_axis || map.axis[axis] == none ||
            (map.axis[axis] == innermost(map.source) && map.step[axis] == 1))
            return;
        // A transposition that is too large to be one struct goes faster in squares.
        const int next = by_columns_ ? 1 : axis - 1;
        if (axes_of(value).components > most_fields && map.axis[next] == innermost(map.source) && map.step[next] == 1 &&
            lesser(g_.shapes[n.shape].extent[next], g_.shapes[n.shape].extent[axis]) >= limits_.short_axis)
            return;
        facts_.data[value] = {.parent = value, .operations = axes_of(value).components, .mixes = true};
    }

    /// Marks the mutations that stay in the memory of a port. Those of a variable's value do not if they only replace
    /// whole components, as the physics of one item does, and no reader needs those joined again.
    constexpr void find_writes_to_ports() {
        vector<bool> keeps_memory(g_.ports.size, false);
        const auto changes_port = [&](int id) {
            return id >= g_.ports.size && origins_.data[id] < g_.ports.size && uses_.data[id] > 0;
        };
        for (const int root : g_.roots) {
            for (int id = root; is_mutation(g_.nodes.data[id].kind); id = g_.nodes.data[id].operand[0])
                facts_.data[id].writes_port = true;
            if (changes_port(root) && uses_.data[root] > 1) keeps_memory[origins_.data[root]] = true;
        }
        for (int id = g_.ports.size; id < g_.nodes.size; ++id) {
            const node& n = g_.nodes.data[id];
            if (changes_port(id) && !facts_.data[id].writes_port && !replaces_components(n))
                keeps_memory[origins_.data[id]] = true;
            if (!reads_memory(n.kind) || n.kind == family::contract || calls_item_loop(g_, n)) continue;
            for (int k = 0; k < n.arity; ++k)
                if (const int from = beneath(g_, operand_of(g_, n, k)); changes_port(from))
                    keeps_memory[origins_.data[from]] = true;
        }
        for (int id = g_.ports.size; id < g_.nodes.size; ++id) {
            if (!changes_port(id)) continue;
            const port_kind kind = g_.ports[origins_.data[id]].kind;
            facts_.data[id].writes_port =
                kind != port_kind::in &&
                (kind != port_kind::var || facts_.data[id].writes_port || keeps_memory[origins_.data[id]]);
        }
    }

    constexpr bool replaces_components(const node& write) const {
        if (write.kind != family::insert_slice) return false;
        const view_map map = spelled_out(g_, write.view, write.shape);
        const shape& whole = g_.shapes[write.shape];
        for (int a = 0; a < whole.rank; ++a) {
            bool is_covered = axes_.data[write.shape].has(a);
            for (int j = 0; j < g_.shapes[map.shape].rank; ++j)
                is_covered = is_covered || (map.axis[j] == a && g_.shapes[map.shape].extent[j] == whole.extent[a]);
            if (!is_covered) return false;
        }
        return true;
    }

    constexpr bool admit_write(int id, facts& self) const {
        const node& n = g_.nodes.data[id];
        if (!axes_of(id).can_unroll() || self.writes_port) return false;
        const view_map map = spelled_out(g_, n.view, n.shape);
        self.operations = axes_.data[map.shape].components;
        self.mixes = axes_.data[map.shape].components < axes_of(id).components;
        return picks_components(map);
    }

    /// The general product fills its vectors from a long row or column, so then only the smallest are unrolled.
    constexpr bool admit_product(const node& n, facts& self) const {
        const small_axes& own = axes_.data[n.shape];
        const term depth = depth_of(g_, g_.nodes.data, n);
        if (!own.beside_long || !is_constant(depth) || depth < 1 || depth > limits_.small_axis) return false;
        int long_axes = 0;
        int axis = g_.shapes[n.shape].rank;
        for (const unsigned which : {has_columns, has_rows})
            if ((n.matrix_axes() & which) != 0 && !own.has(--axis)) ++long_axes;
        self.operations = 2 * depth * own.components;
        self.mixes = long_axes == 0;
        if (long_axes == 0) return depth * own.components <= limits_.unrolled_product_terms;
        return long_axes == 1 && depth * own.components <= std::int64_t{limits_.short_axis} * limits_.small_axis;
    }

    /// Whether each component of a view lies within one component of its source, which is known at compile time.
    constexpr bool picks_components(const view_map& map) const {
        const small_axes& source = axes_.data[map.source];
        for (int a = 0; a < max_rank; ++a) {
            if (source.has(a) && !is_constant(map.start[a])) return false;
            if (a < g_.shapes[map.shape].rank && source.has(map.axis[a]) &&
                !(axes_.data[map.shape].has(a) && is_constant(map.step[a])))
                return false;
        }
        return !map.flat;
    }

    constexpr bool keeps_small_axes(const view_map& map) const {
        return axes_.data[map.shape].components >= axes_.data[map.source].components && !breaks_short_rows(map);
    }

    constexpr int innermost(int shape_index) const { return by_columns_ ? 0 : g_.shapes[shape_index].rank - 1; }

    constexpr bool has_short_rows(int shape_index) const {
        const int axis = innermost(shape_index);
        return axes_.data[shape_index].beside_long && axes_.data[shape_index].has(axis) &&
               g_.shapes[shape_index].extent[axis] <= limits_.short_axis;
    }

    /// Whether a view has short rows that are not those of its source.
    constexpr bool breaks_short_rows(const view_map& map) const {
        if (!has_short_rows(map.shape)) return false;
        const int axis = innermost(map.shape);
        return map.axis[axis] == none || map.axis[axis] != innermost(map.source) || map.step[axis] != 1;
    }

    /// Whether a view repeats along a short axis what is computed for each item. A flat loop would need that in memory.
    constexpr bool spreads_result(int view) const {
        const int source = g_.nodes[view].operand[0];
        if (!is_computed(g_.nodes[source].kind) || facts_.data[source].is_literal || !axes_of(source).beside_long)
            return false;
        const view_map& map = g_.views[g_.nodes[view].view];
        const shape& all = g_.shapes[map.shape];
        for (int j = 0; j < all.rank; ++j)
            if (map.axis[j] == none && axes_of(view).has(j) && all.extent[j] <= limits_.short_axis) return true;
        return false;
    }

    const graph& g_;
    const fusion_tuning& limits_;
    const vector<int>& uses_;
    const bool by_columns_ = prefers_columns(g_);
    vector<int> origins_;
    vector<small_axes> axes_;  ///< of each shape
    vector<facts> facts_;
};

}  // namespace weft::detail
