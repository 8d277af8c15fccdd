#pragma once

#include <utility>
#include <weft/ir/rebuilder.hpp>
#include <weft/ir/region.hpp>
#include <weft/passes/graph/components.hpp>
#include <weft/passes/graph/multiply_adds.hpp>
#include <weft/passes/graph/small_axes.hpp>

// Writes the body of an item loop, in which every node has the shape of the items and is a port, a constant or a
// pointwise operation. It starts from the values that are asked for, and moves each view down to the ports of the old
// body. A port under a view becomes a port of its own, so the view moves out of the loop.

namespace weft::detail {

/// A node of a loop's body under a view.
struct viewed_node {
    int id = none;
    int view = entire;
};

/// A loop's body whose carries are taken apart into components.
struct split_body {
    vector<node> nodes;
    vector<small_axes> axes;  ///< of each carry: those along which it is split
    vector<int> first;        ///< of each carry's components, in `next`
    vector<int> next;         ///< the node that is the next value of each component
};

/// It builds in `graph::nodes`, which the caller has emptied.
class item_body_builder : public builder {
public:
    /// What the ports of the new body show.
    vector<viewed_node> carries;
    vector<viewed_node> captures;

    constexpr item_body_builder(graph& target, const region& header, const split_body& old, int item_shape,
                                int most_nodes)
        : builder(target),
          header_(header),
          old_(old),
          item_(item_shape),
          most_nodes_(most_nodes),
          first_copy_(old.nodes.size, none) {}

    /// Asks for the last value of an old carry under a view. Returns its position among the new ones.
    constexpr int keep_carry(int k, int view) {
        const int port = value_of({.id = k, .view = view});
        return is_possible_ ? g.nodes[port].port_index() : none;
    }

    /// Returns the new region, or `none` if the items depend on each other or need more than pointwise operations.
    constexpr int finish() {
        // Where only some items share a condition, the masks of the carries show which do.
        if (header_.condition != none && old_.nodes[header_.condition].shape == item_)
            keep_carry(header_.condition, entire);
        else if (header_.condition != none && !is_masked(g, header_))
            keep_carry(header_.condition, add_spread(item_, (1 << max_rank) - 1));
        for (int k = 0; k < carries.size && is_possible_; ++k) g.roots.push(value_of(next_of(carries[k])));
        int conditions = 0;
        for (const viewed_node& each : carries) conditions += each.id == header_.condition ? 1 : 0;
        if (!is_possible_ || (header_.condition != none && conditions != 1)) return none;
        fuse_multiply_adds(g);
        return enclose();
    }

private:
    /// The new node for an old one under a view.
    struct copy {
        int view;
        int made;
        int next;
    };

    constexpr viewed_node next_of(viewed_node carry) {
        const view_map map = spelled_out(g, carry.view, old_.nodes[carry.id].shape);
        const component_view part = locate_component(*this, map, old_.axes[carry.id].mask);
        return {.id = old_.next[old_.first[carry.id] + part.component], .view = part.view};
    }

    /// The same elements, from the node beneath all views and copies.
    constexpr viewed_node beneath_views(viewed_node it) {
        for (;; it.id = old_.nodes.data[it.id].operand[0]) {
            const node& n = old_.nodes.data[it.id];
            if (n.kind == family::view && !g.views[n.view].flat && !has_border(g, n.view))
                it.view = compose(n.view, it.view);
            else if (n.kind != family::map || n.code != opcode::copy) return it;
        }
    }

    constexpr int made_for(viewed_node it) const {
        int index = first_copy_.data[it.id];
        while (index != none && copies_.data[index].view != it.view) index = copies_.data[index].next;
        return index == none ? none : copies_.data[index].made;
    }

    /// Makes a value after all that it needs. A long body would be too deep for a recursion.
    constexpr int value_of(viewed_node wanted) {
        const viewed_node root = beneath_views(wanted);
        vector<viewed_node> pending;
        for (pending.push(root); pending.size > 0 && is_possible_;) {
            const viewed_node it = pending.data[pending.size - 1];
            if (made_for(it) != none) {
                --pending.size;
                continue;
            }
            const node& n = old_.nodes.data[it.id];
            const int waiting = pending.size;
            int operands[max_map_operands]{};
            for (int k = n.kind == family::map ? n.arity : 0; k-- > 0;) {
                const viewed_node from = beneath_views({.id = operand_of(g, n, k), .view = it.view});
                operands[k] = made_for(from);
                if (operands[k] == none) pending.push(from);
            }
            if (pending.size > waiting) continue;
            const int made = n.kind == family::map ? add_map(n, operands) : add_source(it);
            first_copy_.data[it.id] = copies_.push({.view = it.view, .made = made, .next = first_copy_.data[it.id]});
            is_possible_ = is_possible_ && g.nodes.size <= most_nodes_;
            --pending.size;
        }
        return made_for(root);
    }

    constexpr int add_map(node n, const int* operands) {
        change_operands(g, n, [&](int k, int) { return operands[k]; });
        n.shape = item_;
        return intern(n);
    }

    constexpr int add_source(viewed_node it) {
        const node& n = old_.nodes.data[it.id];
        where = n.where;
        if (n.kind == family::constant) return constant(n.type, item_, n.literal());
        const bool is_carry = it.id < header_.carries;
        const int position = is_carry ? carries.push(it) : captures.push(it);
        const int port = g.nodes.push(port_node(n.type, item_, position, where));
        (is_carry ? carry_ports_ : capture_ports_).push(port);
        is_possible_ = is_source(n.kind) && (!is_carry || keeps_to_its_item(it)) &&
                       carries.size + captures.size <= max_item_operands;
        return port;
    }

    /// Whether a view shows each item its own element of one component of a carry, which items may share.
    constexpr bool keeps_to_its_item(viewed_node carry) const {
        const view_map map = spelled_out(g, carry.view, old_.nodes[carry.id].shape);
        const shape& source = g.shapes[map.source];
        const shape& items = g.shapes[item_];
        for (int a = 0, j = 0; a < source.rank; ++a) {
            if (old_.axes[carry.id].has(a)) {
                for (int i = 0; i < items.rank; ++i)
                    if (map.axis[i] == a) return false;
                if (!is_constant(map.start[a])) return false;
                continue;
            }
            while (j < items.rank && map.axis[j] == none) ++j;
            if (j == items.rank || map.axis[j] != a || map.step[j] != 1 || items.extent[j] != source.extent[a])
                return false;
            ++j;
        }
        return true;
    }

    /// The ports come first, and the products that were fused are left out.
    constexpr int enclose() {
        const vector<int> uses = count_uses(g);
        vector<int> order;
        for (const int port : carry_ports_) order.push(port);
        for (const int port : capture_ports_) order.push(port);
        const int inputs = order.size;
        for (int id = 0; id < g.nodes.size; ++id)
            if (uses.data[id] > 0 && g.nodes.data[id].kind != family::port) order.push(id);
        renumber(g, order);
        region body{.first = g.enclosed.size, .carries = carries.size, .length = header_.length, .is_item_loop = true};
        for (int k = 0; k < carries.size; ++k)
            if (carries[k].id == header_.condition) body.condition = k;
        for (int k = 0; k < inputs; ++k) g.enclosed.push(port_node(g.nodes[k].type, item_, k, g.nodes[k].where));
        for (int id = inputs; id < g.nodes.size; ++id) g.enclosed.push(g.nodes.data[id]);
        const int index = g.regions.push(body);
        close_region(g, inputs, g.roots);
        return index;
    }

    const region header_;
    const split_body& old_;
    const int item_;
    const int most_nodes_;
    vector<int> first_copy_;  ///< of each old node
    vector<copy> copies_;
    vector<int> carry_ports_;
    vector<int> capture_ports_;
    bool is_possible_ = true;
};

}  // namespace weft::detail
