#pragma once

#include <weft/ir/rebuilder.hpp>
#include <weft/passes/graph/joins.hpp>
#include <weft/schedule/boundaries.hpp>
#include <weft/schedule/cost.hpp>
#include <weft/target/tuning.hpp>

// Turns a roll, a padding or ghost cells into a view with a border, where only loops read it. A roll
// that is assigned becomes a write through such a view. And the gradient of a slice, which adds to a part of a tensor,
// adds a padded view to the whole. So the gradients of many slices are one expression.

namespace weft::detail {

class border_finder : public rebuilder {
public:
    constexpr explicit border_finder(schedule& plan)
        : rebuilder(plan), plan_(plan), uses_(count_uses(plan)), facts_(plan.nodes.size, {}) {}

    constexpr void run() {
        for (const int root : g.roots) facts_[root].is_live = facts_[root].needs_memory = true;
        bool any = false;
        for (int id = g.nodes.size - 1; id >= 0; --id) {
            const family kind = g.nodes.data[id].kind;
            if (kind == family::port || ((kind == family::call || kind == family::result) && uses_.data[id] > 0))
                facts_.data[id].is_live = true;
            if (!facts_.data[id].is_live) continue;
            survey(id);
            any = any || facts_.data[id].shown.source != none;
        }
        if (!any) return;
        start_rebuilding();
        for (int id = 0; id < old.size; ++id)
            if (facts_.data[id].is_live) emit(id);
        finish_rebuilding();
    }

private:
    struct facts {
        bool is_live = false;       ///< in the new graph
        bool needs_memory = false;  ///< some reader cannot take a view with a border
        bool is_assigned = false;   ///< it is the value of a write
        unsigned sliced = 0;        ///< the axes along which some reader does not go one by one
        continuation shown{};
        int addend_to = none;  ///< of the gradient of a slice: the sum that adds it to the part
    };

    /// Small tensors are copied by inlined code, which is faster than a driver.
    constexpr bool is_large(int shape_index) const {
        return may_hold(g.shapes[shape_index], target_of(plan_).loop.inlined_elements);
    }

    constexpr void survey(int id) {
        const node& n = g.nodes.data[id];
        facts& self = facts_.data[id];
        if (n.kind == family::insert_slice && !n.flags.invariant && is_large(n.shape)) choose(id);
        if (self.shown.source != none) {
            facts_[self.shown.source].is_live = true;
            if (self.addend_to == none) inherit_needs(self.shown.source, self.shown.hull, self);
            else facts_[n.operand[0]].is_live = true;
            return;
        }
        for (int k = 0; k < n.arity; ++k) {
            facts& read = facts_.data[operand_of(g, n, k)];
            read.is_live = true;
            if (n.kind == family::view) inherit_needs(n.operand[0], n.view, self);
            else if (n.kind == family::insert_slice && k == 1) read.is_assigned = true;
            else if (n.kind != family::map && n.kind != family::reduce) read.needs_memory = true;
        }
    }

    /// A reader with the facts `reader` sees `source` through `view`.
    constexpr void inherit_needs(int source, int view, const facts& reader) {
        if (g.nodes.data[source].kind != family::insert_slice) return;
        facts& read = facts_.data[source];
        read.needs_memory = read.needs_memory || reader.needs_memory;
        read.is_assigned = read.is_assigned || reader.is_assigned;
        for (int a = 0; a < g.shapes[g.nodes.data[source].shape].rank; ++a)
            if (const int j = view == entire ? a : axis_running_along(g.views[view], a);
                j == none || (reader.sliced >> j & 1) != 0)
                read.sliced |= 1U << a;
    }

    constexpr void choose(int id) {
        facts& self = facts_.data[id];
        if (g.nodes.data[id].flags.backward) choose_gradient(id);
        if (self.addend_to != none || self.needs_memory) return;
        const continuation found = self.shown.source != none ? self.shown : join_reader(*this, g.nodes.data).read(id);
        self.shown = found.source != none && pays(id, found) ? found : continuation{};
    }

    constexpr bool pays(int id, const continuation& found) const {
        const border& edges = g.borders[g.views[found.view].border];
        const family kind = g.nodes[found.source].kind;
        for (int a = 0; a < max_rank; ++a) {
            const term extent = g.shapes[edges.hull].extent[a];
            if (edges.rule[a] != border_rule::inside &&
                ((facts_[id].sliced >> a & 1) != 0 ||
                 (is_constant(extent) && extent <= target_of(plan_).fusion.small_axis)))
                return false;
        }
        if (is_generated(kind) || (facts_[id].is_assigned && !is_rotation(found.view))) return false;
        // A value that only one padding reads is better computed straight into that.
        return !fills(found.view) || !is_fusible(kind) || uses_[found.source] > 1 || g.nodes[id].flags.backward;
    }

    /// A derivative writes the gradient of a slice into zeros, or adds it to that part of the gradient so far.
    constexpr void choose_gradient(int id) {
        const node& n = g.nodes.data[id];
        if (!is_nearly_all(plan_, n.view)) return;
        const node& base = g.nodes.data[n.operand[0]];
        const node& value = g.nodes.data[n.operand[1]];
        facts& self = facts_.data[id];
        int piece = base.kind == family::constant && base.literal() == 0 ? n.operand[1] : none;
        for (int k = 0; k < value.arity && piece == none && value.kind == family::map && uses_[n.operand[1]] == 1;
             ++k) {
            const node& part = g.nodes.data[value.operand[k]];
            if ((value.code == opcode::add || (value.code == opcode::subtract && k == 0)) &&
                part.kind == family::view && part.operand[0] == n.operand[0] && part.view == n.view) {
                piece = value.operand[1 - k];
                self.addend_to = n.operand[1];
            }
        }
        if (piece == none || !is_plain_piece(piece)) self.addend_to = none;
        else if (self.addend_to != none || !self.needs_memory)
            self.shown = {.source = piece, .view = padding_of(n.view)};
    }

    /// A product adds to a part in place. And a view that repeats its source has no edges.
    constexpr bool is_plain_piece(int id) const {
        const node& n = g.nodes.data[id];
        if (n.kind == family::view && (g.views[n.view].flat || repeats(n.view))) return false;
        const family kind = g.nodes.data[beneath(g, id)].kind;
        return !is_generated(kind) && kind != family::contract && kind != family::result;
    }

    /// The view that puts zeros around the part `view` of a tensor.
    constexpr int padding_of(int view) {
        const view_map part = g.views[view];
        border edges{.hull = part.shape};
        for (int a = 0; a < g.shapes[part.shape].rank; ++a) {
            if (g.shapes[part.shape].extent[a] == g.shapes[part.source].extent[a]) continue;
            edges.rule[a] = border_rule::fill;
            edges.start[a] = multiply(part.start[a], -1);
        }
        return add_bordered_view(part.source, edges);
    }

    constexpr void emit(int id) {
        const node& n = old.data[id];
        const facts& self = facts_.data[id];
        where = n.where;
        if (self.shown.source != none) {
            made.data[id] = seen_through(seen_through(made[self.shown.source], self.shown.hull), self.shown.view);
            if (self.addend_to == none) return;
            node sum = old[self.addend_to];
            sum.shape = n.shape;
            sum.operand[0] = made[n.operand[0]];
            sum.operand[1] = made.data[id];
            made.data[id] = g.nodes.push(sum);
        } else if (n.kind == family::view && !n.flags.invariant) {
            made.data[id] = seen_through(made.data[n.operand[0]], n.view);
        } else {
            made.data[id] = g.nodes.push(n.kind == family::insert_slice ? rotated(translated(id)) : translated(id));
        }
    }

    /// Writing a roll of a value is writing that value through the opposite roll.
    constexpr node rotated(node write) {
        const node value = g.nodes[write.operand[1]];
        if (value.kind != family::view || !is_rotation(value.view)) return write;
        if (write.view == entire ? write.operand[0] >= g.ports.size : g.views[write.view].flat) return write;
        view_map hull = g.views[value.view];
        border edges = g.borders[std::exchange(hull.border, none)];
        for (term& start : edges.start) start = multiply(start, -1);
        write.operand[1] = look(value.operand[0], add_view(hull));
        write.view = compose(write.view, add_bordered_view(value.shape, edges));
        return write;
    }

    const schedule& plan_;
    vector<int> uses_;
    vector<facts> facts_;
};

/// What `must` demands may count on the memory of any join.
constexpr void find_borders(schedule& plan, const tuning& how) {
    if (!how.has(gain::borders) || plan.demand_lines.size > 0) return;
    for (const node& n : plan.nodes)
        if (n.kind == family::insert_slice &&
            (n.flags.backward || plan.nodes.data[n.operand[0]].kind == family::uninitialized) &&
            may_hold(plan.shapes.data[n.shape], how.machine.loop.inlined_elements))
            return border_finder(plan).run();
}

}  // namespace weft::detail
