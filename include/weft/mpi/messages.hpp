#pragma once

#include <weft/ir/operation_facts.hpp>
#include <weft/ir/rebuilder.hpp>

// Lets all-reduces share a message. Adjacent ones that do not wait for each other become one call, in place on one
// buffer. Their values are computed straight into it, and their results are views of it.

namespace weft::detail {

/// Marks an all-reduce, whose operands are a communicator, a value and the number of its elements.
struct all_reduce_facts {};

/// Whether `n` is the call of an all-reduce, or its result.
constexpr bool is_all_reduce(const node& n) {
    return (n.kind == family::call || n.kind == family::result) && has_facts<all_reduce_facts>(*n.op);
}

class message_packer : public rebuilder {
public:
    using rebuilder::rebuilder;

    constexpr void run() {
        const vector<int> order = sorted_order(emission_keys(find_messages()));
        start_rebuilding();
        g.calls.own();
        for (const int id : order) {
            const node n = translated(id);
            where = n.where;
            if (n.kind == family::call && is_all_reduce(n)) add_piece(id, n);
            else made.data[id] = rebuilt(id, n);
        }
        finish_rebuilding();
    }

private:
    struct message {
        int last_call = none;
        term size = 0;
        int id = none;  ///< of the buffer as it is so far, and then of the result
    };

    /// The part of a message that holds the value of one call.
    struct piece {
        int message = none;
        term start = 0;
        int view = entire;
    };

    /// Gives each all-reduce its piece. Returns for each node the latest message that it depends on.
    constexpr vector<int> find_messages() {
        pieces_ = vector<piece>(g.nodes.size, piece{});
        vector<int> awaited(g.nodes.size, none);
        for (int id = 0, open = none; id < g.nodes.size; ++id) {
            const node& n = g.nodes.data[id];
            for (int k = 0; k < n.arity; ++k)
                awaited.data[id] = greater_of(awaited.data[id], awaited.data[operand_of(g, n, k)]);
            if (!has_effect(n)) continue;
            if (!is_all_reduce(n)) {
                open = none;
                continue;
            }
            if (open == none || awaited[id] == open || !can_share(g.nodes[messages_[open].last_call], n))
                open = messages_.push({.last_call = id});
            const term start = messages_[open].size;
            pieces_[id] = {.message = open, .start = start};
            messages_[open] = {.last_call = id, .size = add(start, count_of(g.shapes[g.nodes[n.operand[1]].shape]))};
            awaited[id] = open;
        }
        return awaited;
    }

    /// Whether two all-reduces have the same fold, element type and communicator.
    static constexpr bool can_share(const node& a, const node& b) {
        return is_same_operation(a.op, b.op) && a.operand[0] == b.operand[0];
    }

    /// Sorted by these, whatever reads a result comes after the last call of its message.
    constexpr vector<std::int64_t> emission_keys(const vector<int>& awaited) const {
        vector<std::int64_t> keys(g.nodes.size, 0);
        for (int id = 0; id < g.nodes.size; ++id) {
            const node& n = g.nodes.data[id];
            const bool waits = awaited.data[id] != none && pieces_.data[id].message == none;
            if (n.kind == family::result && !is_all_reduce(n)) keys.data[id] = keys.data[id - 1];
            else keys.data[id] = greater_of(2 * id, waits ? 2 * messages_.data[awaited.data[id]].last_call + 1 : 0);
        }
        return keys;
    }

    constexpr int rebuilt(int id, const node& n) {
        if (is_all_reduce(n)) return look(messages_[pieces_[id - 1].message].id, pieces_[id - 1].view);
        if (n.kind == family::view && composes(view_in_node(g, n.operand[0]), n.view))
            return look(beneath(g, n.operand[0]), compose(view_in_node(g, n.operand[0]), n.view));
        return intern(n);
    }

    constexpr void add_piece(int id, node call) {
        piece& own = pieces_[id];
        message& whole = messages_[own.message];
        const node value = g.nodes[call.operand[1]];
        // One spare element keeps the buffer from being taken for any of the values, whose strides are free.
        const int buffer = add_shape({.rank = 1, .extent = {add(whole.size, 1)}, .hash = 0});
        const shape to = g.shapes[value.shape];
        view_map map{};
        map.shape = value.shape;
        map.source = buffer;
        map.start[0] = own.start;
        make_packed(map, to);
        own.view = whole.size != 0 ? add_view(map) : add_spread(value.shape, (1 << max_rank) - 1);
        if (whole.id == none)
            whole.id = whole.size == 0 ? constant(value.type, buffer, 0) : uninitialized(value.type, buffer);
        if (whole.size != 0) whole.id = replace(whole.id, {.view = own.view}, call.operand[1]);
        if (id != whole.last_call) {
            g.calls[call.effect_serial()] = 0;
            return;
        }
        call.operand[1] = whole.id;
        call.operand[2] = scalar(whole.size);
        whole.id = result(intern(call), 0, value.type, buffer);
    }

    vector<message> messages_;
    vector<piece> pieces_;  ///< for each old node
};

constexpr bool pack_messages(graph& g, const tuning&) {
    message_packer(g).run();
    return true;
}

inline constexpr operation_pass message_packing{.stage = pass_stage::simplified, .run = pack_messages};
inline constexpr boxed_facts<all_reduce_facts> all_reduce_marker{all_reduce_facts{}};

}  // namespace weft::detail
