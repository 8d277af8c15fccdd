#pragma once

#include <weft/ir/rebuilder.hpp>
#include <weft/kernels/conv/channel_folding.hpp>
#include <weft/kernels/conv/facts.hpp>
#include <weft/kernels/conv/filter_choice.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/schedule/schedule.hpp>

// The pass that a convolution brings along. If the weights are call-invariant, it folds the epilogue into them, packs
// them, and gives the result the layout NHWC. Pointwise operations, poolings and further convolutions stay in that
// layout. Any other reader gets a view in NCHW.

namespace weft::detail {

class prepacker : public rebuilder {
public:
    constexpr prepacker(graph& target, const tuning& how)
        : rebuilder(target), how_(how), uses_(count_uses(target)), notes_(target.nodes.size, note{}) {}

    /// Returns whether it has changed the graph.
    constexpr bool run() {
        if (!survey()) return false;
        start_rebuilding();
        for (int id = 0; id < old.size; ++id)
            if (made.data[id] == none && (uses_.data[id] > 0 || id < g.ports.size)) emit(id);
        finish_rebuilding();
        return true;
    }

private:
    /// What the pass knows of an old node.
    struct note {
        int nhwc = none;         ///< the new node that has its value in NHWC
        unsigned units = 0;      ///< of that node: a mask like those of `nhwc_form`
        int reader = none;       ///< the first
        int folded_call = none;  ///< the convolution whose epilogue ends here
        bool is_pinned = false;  ///< `must` depends on its memory
    };

    static constexpr bool is_convolution(const node& n) {
        return n.kind == family::call && has_facts<convolution_facts>(*n.op);
    }

    static constexpr bool has_nhwc_form(const node& n) { return n.kind == family::call && has_facts<nhwc_form>(*n.op); }

    static constexpr const convolution_facts& convolution_at(const node& n) {
        return facts_of<convolution_facts>(*n.op);
    }

    /// The shape of `n` with all four axes.
    constexpr shape nchw_shape(const node& n, unsigned units) const {
        shape all{.rank = 4, .extent = {}, .hash = 0};
        for (int a = 0, next = 0; a < 4; ++a)
            all.extent[a] = (units >> a & 1) != 0 ? 1 : g.shapes.data[n.shape].extent[next++];
        return all;
    }

    constexpr shape nhwc_shape(const node& n, unsigned units) const {
        const shape s = nchw_shape(n, units);
        return {.rank = 4, .extent = {s.extent[0], s.extent[2], s.extent[3], s.extent[1]}, .hash = 0};
    }

    /// A view of new node `id`, whose axes are those of `from` in the given order.
    constexpr int permuted(int id, const shape& from, const shape& to, const int (&order)[4]) {
        view_map map{};
        for (int j = 0; j < 4; ++j) {
            map.axis[j] = order[j];
            map.step[j] = 1;
        }
        return look(id, add_view(from, to, map));
    }

    /// Finds the readers and the pinned nodes. Returns whether any convolution is to be prepacked.
    constexpr bool survey() {
        bool any = false;
        for (int id = g.nodes.size - 1; id >= 0; --id) {
            const node& n = g.nodes.data[id];
            if (uses_.data[id] == 0) continue;
            bool& is_pinned = notes_.data[id].is_pinned;
            is_pinned = is_pinned || n.flags.demands != 0;
            for (int k = 0; k < n.arity; ++k)
                is_pinned = is_pinned || g.nodes.data[operand_of(g, n, k)].flags.demands != 0;
            const bool pins_operands = n.kind == family::call
                                           ? id + 1 < g.nodes.size && g.nodes.data[id + 1].flags.demands != 0
                                           : n.kind != family::contract && is_pinned;
            for (int k = 0; k < n.arity; ++k) {
                note& operand = notes_.data[operand_of(g, n, k)];
                operand.reader = id;
                operand.is_pinned = operand.is_pinned || pins_operands;
            }
            any = any || (is_convolution(n) && should_prepack(g.nodes, id, false));
        }
        return any;
    }

    constexpr packed_filters filters_of(const vector<node>& nodes, int call_id) const {
        const node& n = nodes.data[call_id];
        const convolution_facts& known = convolution_at(n);
        return choose_filters(nchw_shape(nodes.data[n.operand[1]], known.weight_units),
                              nchw_shape(nodes.data[call_id + 1], known.prepacked.result_units), known.geometry, how_);
    }

    constexpr bool should_prepack(const vector<node>& nodes, int call_id, bool has_nhwc_input) const {
        const node& n = nodes.data[call_id];
        if (!convolution_at(n).can_prepack || n.flags.invariant || notes_.data[call_id].is_pinned) return false;
        for (int k = 1; k < n.arity; ++k) {
            const shape& s = g.shapes.data[nodes.data[operand_of(g, n, k)].shape];
            for (int a = 0; a < s.rank; ++a)
                if (!is_constant(s.extent[a]) || s.extent[a] == 0) return false;
            if (!is_call_invariant(g, nodes, operand_of(g, n, k))) return false;
        }
        const packed_filters sizes = filters_of(nodes, call_id);
        return keeps_its_digits(sizes) && repays_prepacking(sizes, has_nhwc_input, how_.machine.window);
    }

    constexpr bool is_in_nhwc(int id, unsigned units) const {
        return notes_.data[id].nhwc != none && notes_.data[id].units == units;
    }

    /// The value of old node `id` in NHWC, which may be a view.
    constexpr int as_nhwc(int id, unsigned units) {
        if (is_in_nhwc(id, units)) return notes_.data[id].nhwc;
        return permuted(made.data[id], nchw_shape(old.data[id], units), nhwc_shape(old.data[id], units), {0, 2, 3, 1});
    }

    /// Records that new node `nhwc` has the value of old node `id`.
    constexpr void set_nhwc(int id, int nhwc, unsigned units) {
        notes_.data[id].nhwc = nhwc;
        notes_.data[id].units = units;
        made.data[id] = permuted(nhwc, nhwc_shape(old.data[id], units), nchw_shape(old.data[id], units), {0, 3, 1, 2});
    }

    /// New node `id`, or a copy of it if it is a view.
    constexpr int in_memory(int id) {
        const node n = g.nodes.data[id];
        return n.kind == family::view ? intern(copy_node(n, id, node_role::moved, where)) : id;
    }

    constexpr void emit(int id) {
        const node& n = old.data[id];
        const note& own = notes_.data[id];
        where = n.where;
        epoch = 0;
        if (own.folded_call != none) return emit_convolution(own.folded_call, id);
        for (int k = 0; k < n.arity && n.kind == family::map && !own.is_pinned; ++k)
            if (const note& operand = notes_.data[operand_of(g, n, k)]; operand.nhwc != none)
                return emit_pointwise(id, operand.units);
        if (is_convolution(n) &&
            should_prepack(old, id, is_in_nhwc(n.operand[0], convolution_at(n).prepacked.input_units)))
            return postpone_convolution(id);
        if (has_nhwc_form(n) && !own.is_pinned && is_in_nhwc(n.operand[0], facts_of<nhwc_form>(*n.op).input_units))
            return emit_nhwc_form(id);
        emit_unchanged(id);
    }

    constexpr void emit_unchanged(int id) {
        node n = old.data[id];
        // The NCHW kernels of convolution and pooling are fast only if the columns have unit stride.
        const bool wants_copy = is_convolution(n) || has_nhwc_form(n);
        change_operands(g, n, [&](int, int from) {
            return wants_copy && notes_.data[from].nhwc != none ? in_memory(made.data[from]) : made.data[from];
        });
        made.data[id] = intern(n);
    }

    constexpr void emit_pointwise(int id, unsigned units) {
        node n = old.data[id];
        change_operands(g, n, [&](int, int from) { return as_nhwc(from, units); });
        n.shape = add_shape(nhwc_shape(old.data[id], units));
        set_nhwc(id, intern(n), units);
    }

    /// Calls `form.op` on new nodes, for the value of old node `id`. Returns the call.
    constexpr int call_in_nhwc(const nhwc_form& form, const int* operands, int count, int id) {
        const int call_id = call(form.op, operands, count);
        result(call_id, 0, old.data[id].type, add_shape(nhwc_shape(old.data[id], form.result_units)));
        return call_id;
    }

    constexpr void emit_nhwc_form(int id) {
        const nhwc_form& form = facts_of<nhwc_form>(*old.data[id].op);
        const int x = as_nhwc(old.data[id].operand[0], form.input_units);
        epoch = old.data[id].epoch;
        set_nhwc(id + 1, call_in_nhwc(form, &x, 1, id + 1) + 1, form.result_units);
    }

    /// Of the result's node, which has no batch axis if that has the static extent 1.
    constexpr int channel_axis(int call_id) const {
        return (convolution_at(old.data[call_id]).prepacked.result_units & 1) != 0 ? 0 : 1;
    }

    /// The epilogue's factors may be computed after the convolution, so that waits for the epilogue's last node. The
    /// nodes before it, and the scratch, get an entry in `made` only so that `run` skips them.
    constexpr void postpone_convolution(int id) {
        made.data[id + 2] = id;
        int last = id + 1;
        while (uses_.data[last] == 1) {
            const int next = notes_.data[last].reader;
            if (next == none || !is_foldable(g, old, old.data[next], last, channel_axis(id))) break;
            made.data[last] = id;
            last = next;
        }
        notes_.data[last].folded_call = id;
    }

    constexpr int row_of(std::int64_t size) { return add_shape({.rank = 1, .extent = {size}, .hash = 0}); }

    /// The bias of convolution `id`, with its epilogue up to node `last`.
    constexpr channel_affine fold_epilogue(int id, int last, std::int64_t outputs) {
        const node& n = old.data[id];
        const element_type type = old.data[last].type;
        channel_affine folded{.scale = constant(type, row_of(outputs), small_number(type, 1)),
                              .bias = n.arity > 2 ? made.data[n.operand[2]] : constant(type, row_of(outputs), 0)};
        for (int value = id + 1; value != last; value = notes_.data[value].reader) {
            const node& next = old.data[notes_.data[value].reader];
            folded.then(*this, next, made.data[next.operand[next.operand[0] == value ? 1 : 0]], channel_axis(id));
        }
        return folded;
    }

    constexpr void emit_convolution(int id, int last) {
        const node& n = old.data[id];
        const convolution_facts& known = convolution_at(n);
        const nhwc_form& form = known.prepacked;
        const packed_filters sizes = filters_of(old, id);
        const element_type type = old.data[last].type;
        const std::int64_t outputs = sizes.groups * sizes.outputs;
        where = n.where;
        const channel_affine folded = fold_epilogue(id, last, outputs);
        const int weight = made.data[n.operand[1]];
        const int method = scalar(static_cast<term>(sizes.method));
        const int to_pack[] = {weight, folded.scale, folded.bias, method};
        const int packed = result(call(known.packing, to_pack, 4), 0, type, row_of(sizes.size() + outputs));

        epoch = n.epoch;
        const int x = as_nhwc(n.operand[0], form.input_units);
        const int operands[] = {notes_.data[n.operand[0]].nhwc != none ? x : in_memory(x), packed, weight, folded.scale,
                                method};
        const int call_id = call_in_nhwc(form, operands, 5, last);
        const std::int64_t places = count_places(nchw_shape(old.data[last], form.result_units), sizes.method);
        result(call_id, 1, type, row_of(sizes.scratch(places, how_.machine)));
        epoch = 0;
        set_nhwc(last, call_id + 1, form.result_units);
    }

    const tuning& how_;
    vector<int> uses_;
    vector<note> notes_;
};

constexpr bool prepack_convolutions(graph& g, const tuning& how) {
    return !how.for_device && how.has(gain::channels_last) && !prefers_columns(g) && prepacker(g, how).run();
}

inline constexpr operation_pass prepacking{.stage = pass_stage::invariants_marked, .run = prepack_convolutions};

}  // namespace weft::detail
