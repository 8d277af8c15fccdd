#pragma once

#include <utility>
#include <weft/ir/rebuilder.hpp>
#include <weft/kernels/conv/packed_filters.hpp>
#include <weft/kernels/conv/scratch.hpp>
#include <weft/kernels/window/sliding.hpp>
#include <weft/nn/channel_folding.hpp>
#include <weft/passes/graph/fold.hpp>

// The pass for convolutions with steady weights. It folds and packs those, and turns the result so that its channels
// lie last. Pointwise operations, poolings and further convolutions go on in that layout, and any other reader gets a
// view.

namespace weft::detail {

/// What the pass knows of a convolution or a pooling. Each mask tells the axes of extent 1 among a tensor's four.
struct window_facts {
    unsigned result_units;
    unsigned input_units;
    const operation* turned;  ///< the same with the channels last
    bool convolves = false;
    unsigned weight_units = 0;
    const operation* packing = nullptr;
    ops::convolution_geometry geometry{};
};

class channel_turner : public rebuilder {
public:
    constexpr channel_turner(graph& target, tuning how) : rebuilder(target), how_(how), uses_(count_uses(target)) {}

    constexpr bool run() {
        facts_ = vector<facts>(g.nodes.size, {});
        if (!survey()) return false;
        start_rebuilding();
        for (int id = 0; id < old.size; ++id)
            if (made.data[id] == none && (uses_.data[id] > 0 || id < g.ports.size)) emit(id);
        finish_rebuilding();
        return true;
    }

private:
    struct facts {
        int turned = none;   ///< the new node with the channels last
        unsigned units = 0;  ///< of that
        int reader = none;
        int folded_call = none;  ///< the convolution that comes here, with all that is folded into it
        bool pinned = false;     ///< `must` depends on its memory
    };

    constexpr std::int64_t few_channels() const { return how_.machine.window.packed_channels; }

    constexpr shape images_of(int shape_index, unsigned units) const {
        shape all{4, {}, 0};
        for (int a = 0, kept = 0; a < 4; ++a)
            all.extent[a] = (units >> a & 1) != 0 ? 1 : g.shapes.data[shape_index].extent[kept++];
        return all;
    }

    static constexpr shape last_of(const shape& s) {
        return {4, {s.extent[0], s.extent[2], s.extent[3], s.extent[1]}, 0};
    }

    static constexpr bool is_window(const node& n) { return n.kind == family::call && n.op->kernel.is_window; }

    /// Returns whether any convolution can be packed.
    constexpr bool survey() {
        bool any = false;
        for (int id = g.nodes.size - 1; id >= 0; --id) {
            const node& n = g.nodes.data[id];
            if (uses_.data[id] == 0) continue;
            bool pins = n.flags.demands != 0;
            for (int k = 0; k < n.arity; ++k) pins = pins || g.nodes.data[operand_of(g, n, k)].flags.demands != 0;
            facts& self = facts_.data[id];
            self.pinned = self.pinned || pins;
            const bool passes_on = n.kind == family::call
                                       ? id + 1 < g.nodes.size && g.nodes.data[id + 1].flags.demands != 0
                                       : n.kind != family::contract && self.pinned;
            for (int k = 0; k < n.arity; ++k) {
                facts_.data[operand_of(g, n, k)].reader = id;
                facts_.data[operand_of(g, n, k)].pinned = facts_.data[operand_of(g, n, k)].pinned || passes_on;
            }
            any = any || (is_window(n) && packs(g.nodes, id, false));
        }
        return any;
    }

    constexpr packed_filters sizes_of(const vector<node>& nodes, int call) const {
        const window_facts& known = *nodes.data[call].op->kernel.window;
        const shape weight = images_of(nodes.data[nodes.data[call].operand[1]].shape, known.weight_units);
        const shape y = images_of(nodes.data[call + 1].shape, known.result_units);
        const auto& [down, across, groups] = known.geometry;
        packed_filters sizes{filter_method::direct, groups, weight.extent[0] / groups, weight.extent[1],
                             weight.extent[2] * weight.extent[3]};
        const auto suits = [&](const ops::sliding& along, int axis) {
            return weight.extent[axis] == 3 && along.stride == 1 && along.dilation == 1 &&
                   (!is_constant(y.extent[axis]) || y.extent[axis] >= 4);
        };
        if (sizes.outputs == 1 && sizes.inputs == 1) sizes.method = filter_method::depthwise;
        else if (how_.has(gain::winograd) && groups == 1 && sizes.inputs >= few_channels() && suits(down, 2) &&
                 suits(across, 3))
            sizes.method = filter_method::winograd;
        return sizes;
    }

    /// A narrow or a depthwise convolution is not worth turning its input.
    constexpr bool packs(const vector<node>& nodes, int call, bool has_turned_input) const {
        const node& n = nodes.data[call];
        if (!n.op->kernel.window->convolves || n.flags.invariant || facts_.data[call].pinned) return false;
        for (int k = 1; k < n.arity; ++k) {
            const shape& s = g.shapes.data[nodes.data[operand_of(g, n, k)].shape];
            for (int a = 0; a < s.rank; ++a)
                if (!is_constant(s.extent[a]) || s.extent[a] == 0) return false;
            if (!is_steady(g, nodes, operand_of(g, n, k))) return false;
        }
        const packed_filters sizes = sizes_of(nodes, call);
        // The packed kernels add all terms of a window in its own type, and those of a depthwise one in one chain.
        const bool is_depthwise = sizes.method == filter_method::depthwise;
        if (sizes.inputs * sizes.taps > (is_depthwise ? 1024 : 2 * most_float_terms)) return false;
        if (is_depthwise) return has_turned_input && sizes.groups >= few_channels();
        return sizes.outputs >= (has_turned_input ? 1 : 2) * few_channels();
    }

    constexpr int turned(int id, unsigned units) {
        if (facts_.data[id].turned != none && facts_.data[id].units == units) return facts_.data[id].turned;
        const shape s = images_of(old.data[id].shape, units);
        return look(made.data[id], add_view(s, last_of(s), {0, 0, false, {0, 2, 3, 1}, {1, 1, 1, 1}, {}, 0}));
    }

    constexpr int in_memory(int id) {
        const node n = g.nodes.data[id];
        return n.kind == family::view ? intern(copy_node(n, id, node_role::moved, where)) : id;
    }

    constexpr void record(int id, int last, unsigned units) {
        const shape s = images_of(old.data[id].shape, units);
        facts& self = facts_.data[id];
        self.turned = last, self.units = units;
        made.data[id] = look(last, add_view(last_of(s), s, {0, 0, false, {0, 3, 1, 2}, {1, 1, 1, 1}, {}, 0}));
    }

    constexpr int turned_shape(int id, unsigned units) {
        return add_shape(last_of(images_of(old.data[id].shape, units)));
    }

    constexpr void emit(int id) {
        node n = old.data[id];
        where = n.where, epoch = 0;
        if (facts_.data[id].folded_call != none) return emit_convolution(facts_.data[id].folded_call, id);
        int model = none;
        for (int k = n.kind == family::map ? n.arity : n.kind == family::call ? 1 : 0; k-- > 0;)
            if (facts_.data[operand_of(g, n, k)].turned != none && !facts_.data[id].pinned) model = operand_of(g, n, k);
        if (n.kind == family::map && model != none) {
            const unsigned units = facts_.data[model].units;
            change_operands(g, n, [&](int, int from) { return turned(from, units); });
            n.shape = turned_shape(id, units);
            return record(id, intern(n), units);
        }
        if (is_window(n)) {
            const window_facts& known = *n.op->kernel.window;
            const bool continues = model != none && facts_.data[model].units == known.input_units;
            if (packs(old, id, continues)) return postpone_convolution(id);
            if (continues && !known.convolves) return emit_pooling(id);
        }
        // The other kernels of windows are fast only along the columns.
        const bool wants_columns = n.kind == family::call && (is_window(n) || n.op->kernel.convolves);
        change_operands(g, n, [&](int, int from) {
            return wants_columns && facts_.data[from].turned != none ? in_memory(made.data[from]) : made.data[from];
        });
        made.data[id] = intern(n);
    }

    constexpr void emit_pooling(int id) {
        const window_facts& known = *old.data[id].op->kernel.window;
        const int x = turned(old.data[id].operand[0], known.input_units);
        epoch = old.data[id].epoch;
        const int made_call = call(known.turned, &x, 1);
        record(id + 1, result(made_call, 0, old.data[id + 1].type, turned_shape(id + 1, known.result_units)),
               known.result_units);
    }

    constexpr int channel_axis(int call) const {
        return (old.data[call].op->kernel.window->result_units & 1) != 0 ? 0 : 1;
    }

    /// The factors may be computed after the convolution, so it waits for the last node that is folded into it.
    constexpr void postpone_convolution(int id) {
        int last = id + 1;
        made.data[id + 2] = id;
        for (int next = none; uses_.data[last] == 1 && (next = facts_.data[last].reader) != none &&
                              is_foldable(g, old, old.data[next], last, channel_axis(id));
             last = next)
            made.data[last] = id;
        facts_.data[last].folded_call = id;
    }

    constexpr void emit_convolution(int id, int last) {
        const node& n = old.data[id];
        const window_facts& known = *n.op->kernel.window;
        const packed_filters sizes = sizes_of(old, id);
        const element_type type = old.data[last].type;
        const auto row = [&](std::int64_t size) { return add_shape({1, {size}, 0}); };
        const std::int64_t outputs = sizes.groups * sizes.outputs;
        where = n.where;
        channel_affine folded{constant(type, row(outputs), small_number(type, 1)),
                              n.arity > 2 ? made.data[n.operand[2]] : constant(type, row(outputs), 0)};
        for (int value = id + 1; value != last; value = facts_.data[value].reader) {
            const node& next = old.data[facts_.data[value].reader];
            folded.then(*this, next, made.data[next.operand[next.operand[0] == value ? 1 : 0]], channel_axis(id));
        }
        const int weight = made.data[n.operand[1]];
        const int method = scalar(static_cast<term>(sizes.method));
        const int to_pack[] = {weight, folded.scale, folded.bias, method};
        const int packed = result(call(known.packing, to_pack, 4), 0, type, row(sizes.size() + outputs));

        epoch = n.epoch;
        const bool is_turned = facts_.data[n.operand[0]].turned != none;
        const int x = turned(n.operand[0], known.input_units);
        const int operands[] = {is_turned ? x : in_memory(x), packed, weight, folded.scale, method};
        const int made_call = call(known.turned, operands, 5);
        const int y = result(made_call, 0, type, turned_shape(last, known.result_units));
        result(made_call, 1, type,
               row(sizes.scratch(places_in(images_of(old.data[last].shape, known.result_units), sizes), how_.machine)));
        epoch = 0;
        record(last, y, known.result_units);
    }

    static constexpr std::int64_t places_in(const shape& y, const packed_filters& sizes) {
        constexpr std::int64_t many = 1024;
        std::int64_t places = 1;
        for (const int a : {0, 2, 3}) {
            const std::int64_t count = is_constant(y.extent[a]) ? lesser(y.extent[a], many) : many;
            places *=
                greater_of<std::int64_t>(a > 0 && sizes.method == filter_method::winograd ? (count + 1) / 2 : count, 1);
        }
        return places;
    }

    tuning how_;
    vector<int> uses_;

    vector<facts> facts_;
};

constexpr bool put_channels_last(graph& g, tuning how) {
    return how.has(gain::channels_last) && !prefers_columns(g) && channel_turner(g, how).run();
}

}  // namespace weft::detail
