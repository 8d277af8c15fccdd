#pragma once

#include <weft/passes/graph/addends.hpp>
#include <weft/passes/memory/places.hpp>

// The accesses that a step reads and writes, and the modes of its stores. A step without loops needs nothing else.

namespace weft::detail {

class step_writer : public geometry {
protected:
    constexpr explicit step_writer(schedule& plan)
        : geometry(plan), plan_(plan), at_(plan.placements.data), last_read_(plan.buffers.size, none) {}

    struct output {
        int id;
        int value;  ///< what is stored, or with `add_to_mode` what is added
        place where;
        store_mode mode = write_mode;
        opcode code = opcode::none;
        bool per_result = false;
    };

    /// Starts the step of group `index_`.
    constexpr void open_step() {
        kernel_ = plan_.groups.data + index_;
        members_ = plan_.members.data + kernel_->first_member;
        step_ = {.kind = kernel_->kind,
                 .shape = kernel_->shape,
                 .where = g.nodes.data[members_[0]].where,
                 .first_phase = plan_.phases.size,
                 .first_access = plan_.accesses.size,
                 .reduced_axes = static_cast<unsigned>(kernel_->reduced),
                 .has_item_loops = kernel_->item_loops > 0,
                 .scatters = kernel_->scatters,
                 .interior = kernel_->member_count == 1 ? kernel_->interior : entire};
        outputs_.size = accumulators_.size = 0;
        per_result_ = false;
    }

    constexpr void close_step() {
        step_.group = index_;
        step_.phase_count = plan_.phases.size - step_.first_phase;
        step_.access_count = plan_.accesses.size - step_.first_access;
        for (int s = step_.first_access; g.borders.size > 0 && s < plan_.accesses.size; ++s)
            if (has_border(g, plan_.accesses.data[s].view)) step_.has_border = true;
        if (step_.has_border) step_.interior = entire;
        plan_.steps.push(step_);
    }

    constexpr int add_input(int id) {
        const int source = g.nodes.data[id].kind == family::view ? g.nodes.data[id].operand[0] : id;
        const place where = place_of(*this, plan_, id);
        access it = memory_access(where, g.nodes.data[id].type, no_mode, source);
        if (where.buffer != none) {
            last_read_.data[where.buffer] =
                reads_.push({.view = where.view, .step = index_, .previous = last_read_.data[where.buffer]});
        } else if (const node& from = g.nodes.data[source]; from.kind == family::iota) {
            it.kind = access_kind::iota;
        } else {
            it.kind = from.kind == family::extent ? access_kind::extent : access_kind::constant;
            it.value = from.kind == family::extent ? from.extent_term() : from.literal();
        }
        return plan_.accesses.push(it);
    }

    /// Whether the step reads exactly this place.
    constexpr bool reads(place where) const {
        for (int r = last_read_.data[where.buffer]; r != none && reads_.data[r].step == index_;
             r = reads_.data[r].previous)
            if (reads_.data[r].view == where.view) return true;
        return false;
    }

    constexpr access memory_access(place where, element_type type, store_mode mode, int id) const {
        return {.kind = access_kind::memory,
                .type = type,
                .mode = mode,
                .accumulates = false,
                .uniform = false,
                .per_result = per_result_,
                .source = where.buffer,
                .view = where.view,
                .value = 0,
                .node = id};
    }

    constexpr int add_memory(place where, element_type type, store_mode mode, int id) {
        return plan_.accesses.push(memory_access(where, type, mode, id));
    }

    constexpr int add_slot(int slot, element_type type, store_mode mode, bool accumulates = false, bits start = 0) {
        return plan_.accesses.push({.kind = access_kind::slot,
                                    .type = type,
                                    .mode = mode,
                                    .accumulates = accumulates,
                                    .uniform = false,
                                    .per_result = true,
                                    .source = slot,
                                    .view = entire,
                                    .value = start,
                                    .node = none});
    }

    /// The sums that a product has just computed.
    constexpr int add_product_tile(element_type type) {
        const int index = add_memory({none, entire}, type, no_mode, none);
        plan_.accesses.data[index].kind = access_kind::product;
        return index;
    }

    /// The table of a gather or a scatter in a loop, which lies at `whole`, and then its bounds.
    constexpr int add_table(const node& n, place whole) {
        const index_range range = range_of_index(g, n, first_index(n));
        access it = memory_access({whole.buffer, compose(whole.view, n.view)}, n.type, no_mode, none);
        it.kind = access_kind::table;
        const int table = plan_.accesses.push(it);
        it.kind = access_kind::bounds;
        it.view = whole.view;
        it.value = plan_.lookups.push({.axis = indexed_axis(n.indexed_axes(), 0),
                                       .choices = geometry::add(subtract(range.extent, range.span), 1),
                                       .where = n.where});
        plan_.accesses.push(it);
        step_.gathers = true;
        return table;
    }

    /// A cumsum, a gather or a scatter.
    constexpr void lower_standalone(int id) {
        const node& n = g.nodes.data[id];
        if (n.kind == family::cumsum) {
            step_.summed_axis = n.summed_axis();
        } else {
            step_.indexed_axes = n.indexed_axes();
            step_.table_view = n.view;
        }
        if (n.kind == family::scatter) step_.combines = n.code;
        else add_input(n.operand[0]);
        const store_mode mode = n.kind != family::scatter ? write_mode
                                : n.code == opcode::add   ? add_to_mode
                                                          : in_place_mode;
        // Nothing reads the result of a check, so the zeros that it gathers go onto a zero.
        if (at_[id].buffer == none) add_input(n.operand[0]);
        else add_memory(destination_of(*this, plan_, id), n.type, mode, members_[kernel_->member_count - 1]);
        for (int k = 1; k < n.arity; ++k) add_input(operand_of(g, n, k));
    }

    constexpr store_mode mode_of_result(const node& call, int id) {
        if (at_[id].buffer == none) return skip_mode;
        if (at_[id].sum != none) return add_to_mode;
        for (int k = 0; k < call.arity; ++k)
            if ((reads_in_step(g, maker_of(g, id), k) ||
                 (starts_carry(g, call, k) && k == g.nodes[id].result_position())) &&
                place_of(*this, plan_, operand_of(g, call, k)) == destination_of(*this, plan_, id))
                return in_place_mode;
        return write_mode;
    }

    constexpr void lower_call(int call) {
        const node& n = g.nodes.data[call];
        const int end = end_of_results(g, call);
        step_.op = n.op;
        step_.region = n.region_index();
        step_.effect = has_effect(n) ? n.effect_serial() : none;
        for (int id = call + 1; id < end; ++id) {
            const int s = add_memory(destination_of(*this, plan_, id), g.nodes.data[id].type, mode_of_result(n, id),
                                     at_[id].sum != none ? at_[id].sum : id);
            plan_.accesses.data[s].shape = g.nodes.data[id].shape;
            if (at_[id].buffer == none) plan_.accesses.data[s].kind = access_kind::constant;
        }
        for (int k = 0; k < n.arity; ++k) {
            const int s = add_input(operand_of(g, n, k));
            plan_.accesses.data[s].shape = g.nodes.data[operand_of(g, n, k)].shape;
        }
        if (is_scan(n) && body_of(g, n).item_shape != none) note_items(body_of(g, n));
        if (tiled_axes_of_call(step_) > 0) step_.shape = g.nodes.data[n.operand[0]].shape;
        // These tell the verifier what an add_to reads.
        for (int id = call + 1; id < end; ++id)
            if (at_[id].sum != none) add_input(accumulator_of(g.nodes.data[at_[id].sum]));
    }

    /// The domain of a pointwise scan is that of its carries. It goes through most operands in step with that.
    constexpr void note_items(const region& body) {
        step_.shape = body.item_shape;
        access* const operands = plan_.accesses.data + step_.first_access + body.outputs;
        const node* const nodes = nodes_of(g, body);
        for (int id = 0; id < body.size; ++id) {
            if (id < body.inputs) operands[id].at_random = nodes[id].shape != body.item_shape;
            else if (nodes[id].kind == family::view) operands[nodes[id].operand[0]].at_random = true;
        }
    }

    constexpr void lower_product(const node& n) {
        step_.matrix_axes = n.matrix_axes();
        step_.where = n.where;
        step_.depth = depth_of(g, g.nodes.data, n);
        add_input(n.operand[0]);
        add_input(n.operand[1]);
    }

    constexpr bool is_local(int id) const { return at_[id].group == index_; }

    /// Records a store of a loop. Its mode follows from what lies in its place already.
    constexpr void note_output(int id) {
        const int value = g.nodes.data[id].kind == family::insert_slice ? g.nodes.data[id].operand[1] : id;
        const node& made = g.nodes.data[value];
        output out{.id = id,
                   .value = value,
                   .where = destination_of(*this, plan_, id),
                   .per_result = made.shape != kernel_->shape};
        const auto lies_there = [&](int operand) {
            return at_[operand].group != index_ && place_of(*this, plan_, operand) == out.where;
        };
        const opcode code = made.code;
        if (!is_local(value) ? lies_there(value) : code == opcode::copy && lies_there(made.operand[0])) {
            out.mode = skip_mode;
        } else if ((code == opcode::add || code == opcode::subtract) && made.kind == family::map && is_local(value)) {
            const int side = lies_there(made.operand[0])                          ? 0
                             : code == opcode::add && lies_there(made.operand[1]) ? 1
                                                                                  : none;
            if (side != none) {
                out.mode = add_to_mode;
                out.code = code;
                out.value = made.operand[1 - side];
                accumulators_.push(made.operand[side]);
            }
        }
        outputs_.push(out);
    }

    /// These accesses belong to no phase. They tell the other passes what an add_to or a gather reads, what a scatter
    /// changes, and what a skip leaves in place.
    constexpr void add_implicit_accesses() {
        per_result_ = false;
        for (const int id : accumulators_) add_input(id);
        for (int m = 0; step_.gathers && m < kernel_->member_count; ++m) {
            const int id = members_[m];
            const node& n = g.nodes.data[id];
            if (!is_indexed(n)) continue;
            const int table = n.kind == family::gather
                                  ? add_input(n.operand[0])
                                  : add_memory(destination_of(*this, plan_, id), n.type, add_to_mode, id);
            plan_.accesses.data[table].at_random = true;
        }
        for (const output& out : outputs_)
            if (out.mode == skip_mode) add_memory(out.where, g.nodes.data[out.id].type, skip_mode, out.id);
    }

    struct read {
        int view;
        int step;
        int previous;  ///< of the same buffer
    };

    schedule& plan_;
    const placement* at_;
    vector<read> reads_;
    vector<int> last_read_;  ///< of each buffer

    // The step being made.
    int index_ = 0;
    const group* kernel_ = nullptr;
    const int* members_ = nullptr;
    step step_{};
    vector<output> outputs_;
    vector<int> accumulators_;  ///< what its `add_to` stores add to
    bool per_result_ = false;   ///< of the accesses that are added from here on
};

}  // namespace weft::detail
