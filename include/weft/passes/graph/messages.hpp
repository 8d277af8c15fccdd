#pragma once

#include <utility>
#include <weft/ir/rebuilder.hpp>

// Lets calls that `pack` share a message: (channel, value, count) -> value. Adjacent ones that do not wait for each
// other become one call, in place on one buffer. Their values are computed straight into it, and their results are
// views of it.

namespace weft::detail {

class message_packer : public rebuilder {
public:
    using rebuilder::rebuilder;

    constexpr void run() {
        const vector<std::int64_t> keys = find_messages();
        if (messages_.size == 0) return;
        start_rebuilding();
        g.calls.own();
        const vector<int> order = sorted_order(keys);
        for (const int id : order) {
            const node n = translated(id);
            where = n.where;

            if (n.kind == family::call && n.op->kernel.packs) add_piece(id, n);
            else if (n.kind == family::result && n.op->kernel.packs)
                made.data[id] = look(messages_[pieces_[id - 1].message].id, pieces_[id - 1].view);
            else if (n.kind == family::view && composes(view_in_node(g, n.operand[0]), n.view))
                made.data[id] = look(beneath(g, n.operand[0]), compose(view_in_node(g, n.operand[0]), n.view));
            else made.data[id] = intern(n);
        }
        finish_rebuilding();
    }

private:
    struct message {
        int last;  ///< call
        term size;
        int id = none;  ///< of the buffer as it is so far, and then of the result
    };

    struct piece {
        int message = none;
        term start = 0;
        int view = entire;
    };

    /// Returns keys by which whatever reads a result comes after the last call of its message.
    constexpr vector<std::int64_t> find_messages() {
        pieces_ = vector<piece>(g.nodes.size, {});
        vector<int> awaited(g.nodes.size, none);  // the latest message that a node depends on
        for (int id = 0, open = none; id < g.nodes.size; ++id) {
            const node& n = g.nodes.data[id];
            for (int k = 0; k < n.arity; ++k)
                awaited.data[id] = greater_of(awaited.data[id], awaited.data[operand_of(g, n, k)]);
            if (!has_effect(n)) continue;
            if (!n.op->kernel.packs) {
                open = none;
                continue;
            }
            const node& last = g.nodes[open == none ? id : messages_[open].last];
            if (open == none || awaited[id] == open || !is_same_operation(last.op, n.op) ||
                last.operand[0] != n.operand[0])
                open = messages_.push({id, 0});
            pieces_[id] = {open, messages_[open].size};
            messages_[open] = {id, add(messages_[open].size, count_of(g.shapes[g.nodes[n.operand[1]].shape]))};
            awaited[id] = open;
        }
        vector<std::int64_t> keys(g.nodes.size, 0);
        for (int id = 0; id < g.nodes.size; ++id) {
            const bool is_packed = pieces_.data[id].message != none;
            keys.data[id] = greater_of(
                2 * id, awaited.data[id] == none || is_packed ? 0 : 2 * messages_.data[awaited.data[id]].last + 1);
            if (g.nodes.data[id].kind == family::result && !g.nodes.data[id].op->kernel.packs)
                keys.data[id] = keys.data[id - 1];
        }
        return keys;
    }

    constexpr void add_piece(int id, node call) {
        piece& own = pieces_[id];
        message& whole = messages_[own.message];
        const node value = g.nodes[call.operand[1]];
        // One spare element keeps the buffer from being taken for any of the values, whose strides are free.
        const int buffer = add_shape({1, {add(whole.size, 1)}, 0});
        const shape to = g.shapes[value.shape];
        view_map map{value.shape, buffer, false, {}, {}, {own.start}, 0};
        make_packed(map, to);
        own.view = whole.size != 0 ? add_view(map) : add_spread(value.shape, (1 << max_rank) - 1);
        if (whole.id == none)
            whole.id = whole.size == 0 ? constant(value.type, buffer, 0) : uninitialized(value.type, buffer);
        if (whole.size != 0) whole.id = replace(whole.id, {own.view}, call.operand[1]);
        if (id != whole.last) return void(g.calls[call.effect_serial()] = 0);
        call.operand[1] = whole.id, call.operand[2] = scalar(whole.size);
        whole.id = result(intern(call), 0, value.type, buffer);
    }

    vector<message> messages_;
    vector<piece> pieces_;
};

constexpr void pack_messages(graph& g) {
    for (int i = 0; i < g.calls.size; ++i)
        if (g.calls.data[i] != 0) return message_packer(g).run();
}

}  // namespace weft::detail
