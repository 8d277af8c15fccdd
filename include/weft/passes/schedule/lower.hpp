#pragma once

#include <weft/ops/reduction.hpp>
#include <weft/passes/schedule/phase_writer.hpp>
#include <weft/schedule/strides.hpp>
#include <weft/target/tuning.hpp>

// Turns each group into a step. This writes the instructions of its loops, and step_accesses.hpp its accesses.
//
// A group with reductions becomes several phases. Element phase d computes the reductions that d others feed, and the
// result phase ahead of it prepares the values that it repeats. Pointwise values are computed again in each phase that
// needs them. All stores wait for the last phases, so that a result may replace an input.
//
// So does a group with item loops. A phase ahead of each loop puts its operands into slots, and a last phase stores.

namespace weft::detail {

class lowering : public phase_writer {
public:
    constexpr lowering(schedule& plan, const tuning& how) : phase_writer(plan), may_spill_(!how.for_device) {}

    constexpr void run() {
        facts_ = vector<facts>(g.nodes.size, {});
        plan_.accesses.reserve(2 * g.nodes.size + 8);
        plan_.instructions.reserve(2 * g.nodes.size + 8);
        for (index_ = 0; index_ < plan_.groups.size; ++index_) {
            open_step();
            if (kernel_->kind == step_kind::call) lower_call(members_[0]);
            else if (!has_loops(kernel_->kind)) lower_standalone(members_[0]);
            else lower_loops();
            close_step();
        }
    }

private:
    struct facts {
        int needed = 0;  ///< the phase that last needed it
        int emitted = 0;
        int position = 0;  ///< of its instruction in that phase
        int depth = 0;
        int accumulator = none;  ///< of a reduction: its slot
        int spread = none;       ///< the slot from which element phases repeat it
        int kept = none;         ///< among item loops: the slot in which later phases find it
    };

    constexpr void lower_loops() {
        spilled_ = none;
        int last = 0;
        for (int m = 0; m < kernel_->member_count; ++m) {
            const int id = members_[m];
            if (g.nodes.data[id].kind == family::contract) lower_product(g.nodes.data[id]);
            if (at_[id].own_store && g.nodes.data[id].kind != family::scatter) note_output(id);
            if (kernel_->reduced != 0) last = greater_of(last, measure_depth(id));
        }
        if (last > 0 && may_spill_) choose_spill(last);
        for (int m = 0; m < kernel_->member_count && step_.has_item_loops; ++m)
            if (g.nodes.data[members_[m]].role == node_role::item_loop) lower_item_loop(members_[m]);
        for (int depth = 0; depth <= last; ++depth) {
            if (kernel_->reduced != 0) emit_phase(true, depth, false);
            emit_phase(false, depth, depth == last);
        }
        if (kernel_->reduced != 0) emit_phase(true, none, true);
        add_implicit_accesses();
    }

    /// Gives a member its depth and its slots, and returns the element phase that it needs.
    constexpr int measure_depth(int id) {
        const node& n = g.nodes.data[id];
        facts& self = facts_.data[id];
        for (int k = n.kind == family::insert_slice ? 1 : 0; k < n.arity; ++k) {
            const bool repeated = g.nodes.data[operand_of(g, n, k)].kind == family::view;
            const int source = repeated ? g.nodes.data[operand_of(g, n, k)].operand[0] : operand_of(g, n, k);
            if (!is_local(source)) continue;
            facts& from = facts_.data[source];
            self.depth = greater_of(self.depth, from.depth);
            if (repeated && from.spread == none) from.spread = is_final(source) ? result_slot(source) : step_.slots++;
        }
        if (n.kind != family::reduce)
            return g.nodes.data[n.kind == family::insert_slice ? n.operand[1] : id].shape == kernel_->shape ? self.depth
                                                                                                            : 0;
        self.accumulator = step_.slots;
        step_.slots += n.arity;
        return self.depth++;
    }

    /// Whether a node is a reduction whose accumulator has the type of its result.
    constexpr bool is_final(int id) const {
        const node& n = g.nodes.data[id];
        return n.kind == family::reduce && n.op->reduction.accumulator(n.type) == n.type;
    }

    constexpr int result_slot(int id) const { return facts_.data[id].accumulator + g.nodes.data[id].arity - 1; }

    /// Marks what a phase has to compute. Returns whether that is anything.
    constexpr bool mark(bool per_result, int depth, bool stores) {
        ++stamp_;
        bool any = false;
        for (const output& out : outputs_) {
            if (!stores || out.per_result != per_result || out.mode == skip_mode) continue;
            any = true;
            facts_.data[out.value].needed = stamp_;
        }
        return mark_members(per_result, depth) || any;
    }

    /// Marks the targets of a phase, and what the marked members need. Returns whether there is any target.
    constexpr bool mark_members(bool per_result, int depth) {
        bool any = false;
        const bool reduces = kernel_->reduced != 0;
        for (int m = kernel_->member_count - 1; m >= 0; --m) {
            const int id = members_[m];
            if (reduces ? is_target(id, per_result, depth)
                        : kernel_->scatters && g.nodes.data[id].kind == family::scatter) {
                any = true;
                facts_.data[id].needed = stamp_;
            }
            if (facts_.data[id].needed != stamp_ || (id == spilled_ && depth > facts_.data[id].depth)) continue;
            if (step_.has_item_loops && facts_.data[id].kept != none) continue;
            const node& n = g.nodes.data[id];
            if (const family kind = n.kind; kind == family::contract || (kind == family::reduce && per_result))
                continue;
            for (int k = n.arity; k-- > 0;)
                facts_.data[k < inline_operands ? n.operand[k] : operand_of(g, n, k)].needed = stamp_;
        }
        return any;
    }

    /// Whether a phase exists to compute `id`: a reduction, a value that is repeated, or the spilled one.
    constexpr bool is_target(int id, bool per_result, int depth) const {
        const facts& self = facts_.data[id];
        if (per_result) return self.spread != none && self.depth == depth && !is_final(id);
        return g.nodes.data[id].kind == family::reduce ? self.depth == depth + 1
                                                       : id == spilled_ && self.depth == depth;
    }

    /// A costly value that two phases need is spilled to the memory of a result, as softmax's exponentials do.
    constexpr void choose_spill(int last) {
        for (int m = 0; m < kernel_->member_count; ++m) {
            const node& n = g.nodes.data[members_[m]];
            if (n.kind == family::map && is_costly(*n.op) && n.shape == kernel_->shape &&
                facts_.data[members_[m]].depth < last)
                spilled_ = members_[m];
        }
        for (const output& out : outputs_) {
            if (spilled_ == none || out.per_result || out.mode != write_mode ||
                g.nodes.data[out.id].type != g.nodes.data[spilled_].type)
                continue;
            bool is_read = false;
            bool is_safe = true;
            for (int depth = facts_.data[spilled_].depth + 1; depth <= last; ++depth) {
                mark(false, depth, depth == last);
                is_read = is_read || facts_.data[spilled_].needed == stamp_;
                for (const output& other : outputs_)
                    is_safe = is_safe && !is_needed_from(other.value, out.where.buffer);
                for (int m = 0; m < kernel_->member_count; ++m)
                    for (int k = 0; k < g.nodes.data[members_[m]].arity; ++k)
                        is_safe =
                            is_safe && !is_needed_from(operand_of(g, g.nodes.data[members_[m]], k), out.where.buffer);
            }
            spill_place_ = out.where;
            if (is_read && is_safe) return;
        }
        spilled_ = none;
    }

    constexpr bool is_needed_from(int id, int buffer) {
        return facts_.data[id].needed == stamp_ && !is_local(id) && place_of(*this, plan_, id).buffer == buffer;
    }

    /// A gather or a scatter.
    constexpr int look_up(int id) {
        const node& n = g.nodes.data[id];
        const bool adds = n.kind == family::scatter;
        instruction line = instruction::of(adds ? action::scatter : action::gather, n.type);
        line.operand[line.arity++] = position_of(n.operand[first_index(n)]);
        if (adds) line.operand[line.arity++] = position_of(n.operand[1]);
        while (take_offset(line)) {
        }
        const place whole = adds ? destination_of(*this, plan_, id) : place_of(*this, plan_, n.operand[0]);
        line.access = add_table(n, whole) - first_access_;
        line.partner = first_like(line.access + 1);
        line.is_packed =
            has_unit_stride(plan_, memory_access(whole, n.type, no_mode, none), indexed_axis(n.indexed_axes(), 0));
        return add(line);
    }

    /// The first bounds of the phase that equal those of its access `s`. Their checks then merge.
    constexpr int first_like(int s) const {
        const access* const all = plan_.accesses.data + first_access_;
        const auto index_of = [&](int t) { return plan_.lookups[static_cast<int>(all[t].value)]; };
        int first = 0;
        while (all[first].kind != access_kind::bounds || all[first].source != all[s].source ||
               all[first].view != all[s].view || index_of(first).axis != index_of(s).axis ||
               index_of(first).choices != index_of(s).choices || index_of(first).where.line != index_of(s).where.line)
            ++first;
        return first;
    }

    /// Moves a literal that is added to the index into the address, so that neighbouring entries share their lanes. It
    /// is positive, so a signed index that wraps round is a bad one. Returns whether there was any.
    constexpr bool take_offset(instruction& line) const {
        const instruction* const lines = plan_.instructions.data + first_instruction_;
        const instruction& sum = lines[line.operand[0]];
        const bool is_wide_and_signed = size_of(sum.type) >= 4 && !is_unsigned(sum.type);
        for (int k = 0; k < 2 && sum.act == action::apply && sum.code == opcode::add && is_wide_and_signed; ++k) {
            const instruction& addend = lines[sum.operand[k]];
            if (addend.act != action::literal || addend.literal <= 0 || addend.literal > INT32_MAX - line.literal)
                continue;
            line.literal += addend.literal;
            line.operand[0] = sum.operand[1 - k];
            return true;
        }
        return false;
    }

    /// The position of an operand's instruction. Whatever comes from outside is loaded at its first use.
    constexpr int position_of(int id) {
        if (facts_.data[id].emitted == stamp_) return facts_.data[id].position;
        facts& self = facts_.data[id];
        const node& n = g.nodes.data[id];
        self.emitted = stamp_;
        if (n.kind == family::constant) return self.position = literal(n);
        const bool repeated = n.kind == family::view && is_local(n.operand[0]);
        return self.position =
                   load(repeated ? add_slot(facts_.data[n.operand[0]].spread, n.type, no_mode) : add_input(id));
    }

    constexpr int compute(int id, int depth) {
        const node& n = g.nodes.data[id];
        if (n.kind == family::contract) return load(add_product_tile(n.type));
        if (step_.has_item_loops && facts_.data[id].kept != none)
            return load(add_slot(facts_.data[id].kept, n.type, no_mode));
        if (n.role == node_role::in_loop) return look_up(id);
        if (id == spilled_ && depth > facts_.data[id].depth)
            return load(add_memory(spill_place_, n.type, no_mode, none));
        instruction line = instruction::of(action::apply, n.type);
        if (n.kind == family::reduce && per_result_) {
            const int total = load(add_slot(result_slot(id), n.op->reduction.accumulator(n.type), no_mode));
            line.code = opcode::cast;
            line.op = operation_of<ops::cast>;
            line.operand[line.arity++] = total;
            return is_final(id) ? total : add(line);
        }
        line.code = n.code;
        line.op = n.op;
        for (; line.arity < n.arity; ++line.arity)
            line.operand[line.arity] =
                position_of(line.arity < inline_operands ? n.operand[line.arity] : operand_of(g, n, line.arity));
        if (n.kind == family::map) return n.code == opcode::copy ? line.operand[0] : add(line);
        const element_type type = g.nodes.data[n.operand[0]].type;
        const element_type wide = n.op->reduction.accumulator(type);
        const int first =
            add_slot(facts_.data[id].accumulator, wide, add_to_mode, true, n.op->reduction.identity(wide));
        if (n.arity > 1) add_slot(result_slot(id), element_type::i64, add_to_mode, true, INT64_MAX);
        const node& terms = g.nodes.data[n.operand[0]];
        const instruction& made = plan_.instructions.data[first_instruction_ + line.operand[0]];
        const bool is_widened =
            made.code == opcode::cast && (terms.role == node_role::widens_terms || adds_narrow_integers(n, made));
        line.act = action::reduce;
        line.type = line.carrier = type;
        line.mode = add_to_mode;
        line.access = first - first_access_;
        line.narrow_terms = is_widened ? made.operand[0] : none;
        return add(line);
    }

    constexpr bool adds_narrow_integers(const node& reduction, const instruction& cast) const {
        const element_type terms = plan_.instructions.data[first_instruction_ + cast.operand[0]].type;
        return reduction.code == opcode::add && cast.type == element_type::i64 && is_integer(terms) &&
               size_of(terms) < 4;
    }

    /// Starts a phase with the members that are marked.
    constexpr void emit_members(bool per_result, int depth) {
        per_result_ = per_result;
        open_phase();
        for (int m = 0; m < kernel_->member_count; ++m) {
            const int id = members_[m];
            if (facts_.data[id].needed != stamp_) continue;
            const int position = compute(id, depth);
            facts_.data[id].position = position;
            facts_.data[id].emitted = stamp_;
            if (per_result && is_target(id, true, depth))
                store(add_slot(facts_.data[id].spread, g.nodes.data[id].type, write_mode), position);
        }
    }

    constexpr void emit_phase(bool per_result, int depth, bool stores) {
        if (!mark(per_result, depth, stores)) return;
        emit_members(per_result, depth);
        if (spilled_ != none && is_target(spilled_, per_result, depth))
            store(add_memory(spill_place_, g.nodes.data[spilled_].type, write_mode, none),
                  facts_.data[spilled_].position);
        if (stores) emit_stores();
        close_phase();
    }

    /// Emits the phase that gives an item loop its operands, and then that of its iterations.
    constexpr void lower_item_loop(int id) {
        const node& loop = g.nodes.data[id];
        const int carries = body_of(g, loop).carries;
        vector<int> slots(loop.arity, none);
        ++stamp_;
        for (int k = 0; k < loop.arity; ++k)
            if (const int from = operand_of(g, loop, k); k < carries || (needs_slot(from) && kept_slot(from) == none))
                facts_.data[from].needed = stamp_;
        mark_members(false, 0);
        emit_members(false, 0);
        for (int k = 0; k < loop.arity; ++k) {
            const int from = operand_of(g, loop, k);
            if (k < carries) facts_.data[id + 1 + k].kept = slots[k] = put_into_slot(from);
            else if (needs_slot(from)) slots[k] = kept_slot(from) != none ? kept_slot(from) : keep(from);
        }
        facts_.data[id].emitted = stamp_;
        keep_what_is_read_later();
        close_phase();
        emit_iterations(loop, slots);
    }

    constexpr int put_into_slot(int id) {
        const int position = position_of(id);
        store(add_slot(step_.slots, g.nodes.data[id].type, write_mode), position);
        return step_.slots++;
    }

    /// A slot lasts for one step, and only members have theirs noted.
    constexpr int kept_slot(int id) const { return is_local(id) ? facts_.data[id].kept : none; }

    constexpr int keep(int id) {
        const int slot = put_into_slot(id);
        if (is_local(id)) facts_.data[id].kept = slot;
        return slot;
    }

    /// Of what this phase has computed. Once the slots run short, a later phase computes such a value again.
    constexpr void keep_what_is_read_later() {
        const auto keep_if_computed = [&](int id) {
            if (is_local(id) && facts_.data[id].emitted == stamp_ && facts_.data[id].kept == none &&
                step_.slots < max_item_slots - max_item_operands)
                keep(id);
        };
        for (int m = 0; m < kernel_->member_count; ++m) {
            const node& n = g.nodes.data[members_[m]];
            if (facts_.data[members_[m]].emitted != 0 || n.role == node_role::last_carry) continue;
            for (int k = first_read(n.kind); k < n.arity; ++k) keep_if_computed(operand_of(g, n, k));
        }
        for (const output& out : outputs_) keep_if_computed(out.value);
    }

    constexpr void emit_stores() {
        for (const output& out : outputs_)
            if (out.per_result == per_result_ && out.mode != skip_mode) position_of(out.value);

        for (const output& out : outputs_) {
            if (out.per_result != per_result_ || out.mode == skip_mode) continue;
            const store_mode mode = out.mode == write_mode && reads(out.where) ? in_place_mode : out.mode;
            store(add_memory(out.where, g.nodes.data[out.id].type, mode, out.id), facts_.data[out.value].position,
                  out.code);
        }
    }

    const bool may_spill_;  ///< a device computes faster than it stores
    vector<facts> facts_;
    int stamp_ = 0;

    // The step being made.
    int spilled_ = none;
    place spill_place_{};
};

constexpr void lower(schedule& plan, const tuning& how) { lowering(plan, how).run(); }

}  // namespace weft::detail
