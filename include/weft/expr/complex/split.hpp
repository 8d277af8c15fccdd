#pragma once

#include <utility>
#include <weft/expr/complex/elementary.hpp>
#include <weft/expr/complex/product.hpp>
#include <weft/ir/rebuilder.hpp>
#include <weft/ir/region.hpp>

// The last step of a trace makes the graph real, so no pass and no back end knows of complex numbers.
//
// A complex value has two forms. Its *parts* are two real nodes of its shape, which is how it is computed. It is
// *joined* in ports and in the operands and results of kernels: one real node with a further axis of 2, which is the
// innermost. Either form is made when a reader first asks for it.

namespace weft::detail {

template <class Builder>
class complex_splitter : public Builder {
    using parts = complex_parts<deferred<builder, Builder>>;
    using part = typename parts::part;
    using Builder::g;
    using Builder::made;
    using Builder::old;

public:
    /// In the body of a loop, each complex port and output becomes two.
    constexpr complex_splitter(graph& target, bool is_body) : Builder(target), is_body_(is_body) {}

    /// `is_split` has an entry for each region.
    constexpr void run(vector<bool>& is_split) {
        uses_ = count_uses(g);
        for (int id = 0; id < g.nodes.size; ++id)
            if (const node n = g.nodes[id];
                uses_[id] > 0 && is_scan(n) && !std::exchange(is_split[n.region_index()], true))
                split_body(n.region_index(), is_split);
        this->start_rebuilding();
        facts_ = vector<facts>(old.size, {});
        const vector<int> roots = std::move(g.roots);
        for (const int root : roots) facts_[root].is_root = true;
        for (int id = 0; id < old.size && g.faults.size == 0; ++id) {
            if (uses_.data[id] == 0 && id >= g.ports.size) continue;
            const int known = g.nodes.size;
            this->where = old.data[id].where;
            this->epoch = old.data[id].epoch;
            split(id);
            // Only a trace that takes notes has declared axes.
            if (const node n = old.data[id]; (n.flags.declared_axes != 0 || n.flags.note != none) && is_expanded(n))
                note_expansion(g, known, "", n);
            for (int i = known; i < g.nodes.size; ++i) g.nodes.data[i].flags.backward = old.data[id].flags.backward;
        }
        if (g.faults.size > 0) return;
        for (const int root : roots) {
            if (is_body_) append_parts(g.roots, root);
            else if (made[root] != none) g.roots.push(made[root]);
        }
        for (const int update : updates_) g.roots.push(update);
    }

private:
    /// Of an old node. If it lies in memory, `made` has its joined form.
    struct facts {
        int part[2] = {none, none};
        bool parts_lead = false;  ///< it is a column-major port, whose innermost axis is the first
        bool is_root = false;
    };

    constexpr void split_body(int index, vector<bool>& is_split) {
        const region before = g.regions[index];
        vector<int> moved;  // the new position of each port, and of their end
        for (int k = 0, next = 0; k <= before.inputs; ++k) {
            moved.push(next);
            if (k < before.inputs) next += is_complex(nodes_of(g, before)[k].type) ? 2 : 1;
        }
        int outputs = 0;
        change_region(g, index, [&] {
            complex_splitter(g, true).run(is_split);
            outputs = g.roots.size;
        });
        region& body = g.regions[index];
        body.inputs = moved[before.inputs];
        body.outputs = outputs;
        body.carries = moved[before.carries];
        body.sliced = moved[before.carries + before.sliced] - body.carries;
        for (int* const carry : {&body.condition, &body.remaining, &body.counted_by})
            if (*carry != none) *carry = moved[*carry];
        if (body.inputs + body.outputs > max_loop_ports) g.fail(fault_at({}, reason::loop_too_wide));
    }

    constexpr bool is_complex_node(int id) const { return is_complex(old.data[id].type); }

    /// Whether a node turns into a formula on parts.
    constexpr bool is_expanded(const node& n) const {
        return n.arity > 0 && is_computed(n.kind) && n.kind != family::call && is_complex_node(n.operand[0]);
    }

    constexpr void refuse(const node& n, reason why = reason::needs_real) {
        fault problem = fault_at(n.where, why);
        if (why == reason::needs_real) problem.words << ": " << (n.op != nullptr ? n.op->name : "a scatter");
        g.fail(problem);
    }

    // The two forms.

    constexpr int joined_shape(int shape_index, bool parts_lead = false) {
        const shape from = g.shapes[shape_index];
        if (from.rank == max_rank) {
            g.fail(fault_at(this->where, reason::complex_rank_too_high));
            return shape_index;
        }
        shape to{.rank = from.rank + 1};
        for (int a = 0; a < from.rank; ++a) to.extent[parts_lead ? a + 1 : a] = from.extent[a];
        to.extent[parts_lead ? 0 : from.rank] = 2;
        return this->add_shape(to);
    }

    /// In place of a part: both, along the last axis.
    static constexpr int both = 2;

    /// What `view` is to old node `id`, the result is to its joined form, for the part `c` or for `both`.
    constexpr int joined_view(int id, int view, int c) {
        const int lead = facts_[id].parts_lead ? 1 : 0;
        const int source = old[id].shape;
        const int rank = g.shapes[source].rank;
        const view_map from = view != entire ? g.views[view] : identity_map();
        const int seen = view != entire ? from.shape : source;
        view_map map{.shape = c == both ? joined_shape(seen) : seen, .source = joined_shape(source, lead == 1)};
        if (g.faults.size > 0) return entire;
        const int last = g.shapes[seen].rank;
        for (int a = 0; a < rank; ++a) map.start[a + lead] = from.start[a];
        for (int j = 0; j < last; ++j) {
            map.axis[j] = from.axis[j] == none ? none : from.axis[j] + lead;
            map.step[j] = from.step[j];
        }
        const int parts_axis = lead == 1 ? 0 : rank;
        if (c == both) {
            map.axis[last] = parts_axis;
            map.step[last] = 1;
        } else {
            map.start[parts_axis] = c;
        }
        return this->add_view(map);
    }

    constexpr int part_of_node(int id, int c) {
        int& known = facts_[id].part[c];
        if (known == none) known = this->look(made[id], joined_view(id, entire, c));
        return known;
    }

    constexpr part at(int id) { return {this, id}; }
    constexpr parts parts_of(int id) { return {at(part_of_node(id, 0)), at(part_of_node(id, 1))}; }

    constexpr void set_parts(int id, parts z) {
        facts_[id].part[0] = z.re.id;
        facts_[id].part[1] = z.im.id;
    }

    constexpr void append_parts(vector<int>& ids, int id) {
        if (!is_complex_node(id)) ids.push(made[id]);
        for (int c = 0; c < 2 && is_complex_node(id); ++c) ids.push(part_of_node(id, c));
    }

    constexpr int joined(int id) {
        if (made[id] != none) return this->look(made[id], joined_view(id, entire, both));
        int whole = this->uninitialized(part_of(old[id].type), joined_shape(old[id].shape));
        for (int c = 0; c < 2; ++c) whole = this->fill_gap(whole, joined_view(id, entire, c), part_of_node(id, c));
        return whole;
    }

    // The families of nodes.

    constexpr void split(int id) {
        const node n = old.data[id];
        if (n.kind == family::port) return split_port(id);
        if (n.kind == family::call) return split_call(id);
        if (n.kind == family::result) return;
        if (!is_complex(n.type) && (n.arity == 0 || !is_complex_node(n.operand[0]))) {
            made[id] = this->intern(this->translated(id));
            return;
        }
        switch (n.kind) {
        case family::constant:
            return set_parts(id, {at(this->constant(part_of(n.type), n.shape, n.literal())),
                                  at(this->constant(part_of(n.type), n.shape, 0))});
        case family::view: return split_view(id);
        case family::map: return split_map(id);
        case family::reduce: return n.code == opcode::add ? split_linear(id) : refuse(n);
        case family::contract: return split_product(id);
        case family::insert_slice:
        case family::scatter: return split_mutation(id);
        case family::uninitialized:
        case family::cumsum:
        case family::gather: return split_linear(id);
        case family::port:
        case family::iota:
        case family::extent:
        case family::call:
        case family::result: break;
        }
    }

    constexpr void split_port(int id) {
        const node n = old[id];
        const auto add = [&](int shape_index) {
            return this->intern(port_node(part_of(n.type), shape_index, g.nodes.size, n.where));
        };
        if (!is_complex(n.type)) {
            made[id] = add(n.shape);
        } else if (is_body_) {
            for (int& each : facts_[id].part) each = add(n.shape);
        } else {
            facts_[id].parts_lead = g.ports[id].order == col_major;
            made[id] = add(joined_shape(n.shape, facts_[id].parts_lead));
        }
    }

    /// A loop takes and gives parts, and a kernel joined values.
    constexpr void split_call(int id) {
        node call = old[id];
        const bool is_loop = is_scan(call);
        const int end = this->end_of_old_results(id);
        bool has_complex = false;
        vector<int> operands;
        for (const int from : operands_of(g, call)) {
            has_complex = has_complex || is_complex_node(from);
            if (is_loop || !is_complex_node(from)) append_parts(operands, from);
            else operands.push(joined(from));
        }
        if (has_complex && !is_loop && !call.op->kernel.takes_complex) return refuse(call);
        call.arity = 0;
        add_operands(g, call, operands.data, operands.size);
        made[id] = this->intern(call);
        for (int r = id + 1, position = 0; r < end; ++r) {
            const auto add = [&](int shape_index) {
                node n = result_node(call.op, part_of(old[r].type), shape_index, made[id], position++, old[r].where);
                n.epoch = old[r].epoch;
                n.flags = old[r].flags;
                return this->intern(n);
            };
            if (!is_complex_node(r)) made[r] = add(old[r].shape);
            else if (!is_loop) made[r] = add(joined_shape(old[r].shape));
            else
                for (int& each : facts_[r].part) each = add(old[r].shape);
        }
    }

    /// An operation that does to each part what it does to the whole.
    constexpr void split_linear(int id) {
        for (int c = 0; c < 2; ++c) {
            node n = old[id];
            n.type = part_of(n.type);
            change_operands(g, n,
                            [&](int, int from) { return is_complex_node(from) ? part_of_node(from, c) : made[from]; });
            facts_[id].part[c] = this->intern(n);
        }
    }

    constexpr void split_view(int id) {
        const node n = old[id];
        for (int c = 0; c < 2; ++c) facts_[id].part[c] = this->look(part_of_node(n.operand[0], c), n.view);
        if (made[n.operand[0]] != none && !g.views[n.view].flat && g.shapes[n.shape].rank < max_rank)
            made[id] = this->look(made[n.operand[0]], joined_view(n.operand[0], n.view, both));
    }

    constexpr void split_map(int id) {
        const node n = old[id];
        const int first = n.operand[0];
        if (n.code == opcode::copy || n.code == opcode::where) return split_linear(id);
        if (n.code == opcode::cast) return split_cast(id);
        if (is_same_operation(n.op, operation_of<deferred<ops::make_complex, Builder>>))
            return set_parts(id, {at(made[first]), at(made[n.operand[1]])});
        const parts z = parts_of(first);
        const parts w = parts_of(n.operand[n.arity - 1]);
        if (is_same_operation(n.op, operation_of<deferred<ops::imaginary_part, Builder>>)) made[id] = z.im.id;
        else if (n.code == opcode::equal) made[id] = z.equals(w).id;
        else if (n.code == opcode::not_equal) made[id] = z.equals(w).template apply<ops::logical_not>().id;
        else set_parts(id, complex_function(n.op, z, w));
        if (made[id] == none && facts_[id].part[0] == none) refuse(n);
        else if (n.flags.demands != 0) inherit(id);
    }

    /// What `must` demands of a value, it demands of each of its parts that is computed.
    constexpr void inherit(int id) {
        for (const int each : {made[id], facts_[id].part[0], facts_[id].part[1]})
            if (each != none && is_computed(g.nodes[each].kind)) inherit_demands(g.nodes[each], old[id]);
    }

    constexpr void split_cast(int id) {
        const node n = old[id];
        const int from = n.operand[0];
        const part zero = at(this->constant(part_of(n.type), n.shape, 0));
        const auto converted_part = [&](int c) {
            const part x = at(part_of_node(from, c));
            return parts::is_nil(x) ? zero.like(parts::literal_of(x)) : zero.like(x);
        };
        if (!is_complex(n.type)) made[id] = converted_part(0).id;
        else if (is_complex_node(from)) set_parts(id, {converted_part(0), converted_part(1)});
        else set_parts(id, {zero.like(at(made[from])), zero});
    }

    constexpr void split_product(int id) {
        const node n = old[id];
        const parts a = parts_of(n.operand[0]);
        const parts b = parts_of(n.operand[1]);
        set_parts(id,
                  complex_product(n, a, b, multiplies_joined(g, n, old[n.operand[1]]) ? joined(n.operand[1]) : none));
    }

    /// A mutation keeps the form of its base. The updates of a variable are separate roots, which all read its old
    /// value.
    constexpr void split_mutation(int id) {
        const node n = old[id];
        const int base = n.operand[0];
        const int value = n.operand[1];
        if (n.code == opcode::minimum || n.code == opcode::maximum) return refuse(n);
        if (made[base] == none || old[base].kind == family::view) return split_linear(id);
        facts_[id].parts_lead = facts_[base].parts_lead;
        if (n.kind == family::insert_slice && made[value] != none) {
            made[id] = this->replace(made[base], {.view = joined_view(base, n.view, both)}, joined(value));
            return;
        }
        const bool is_update = facts_[id].is_root && base < g.ports.size && g.ports[base].kind == port_kind::var;
        selection place = selection_of(g, n);
        for (int k = 0; k < place.count; ++k) {
            place.index[k] = made[place.index[k]];
            if (facts_[base].parts_lead && indexed_axis(place.axes, k) != none) place.axes += indexing(k, 0);
        }
        int version = made[base];
        for (int c = 0; c < 2; ++c) {
            place.view = joined_view(base, n.view, c);
            version = this->replace(is_update ? made[base] : version, place, part_of_node(value, c),
                                    n.kind == family::scatter ? n.code : opcode::none);
            if (!is_update) continue;
            updates_.push(version);
            facts_[id].part[c] = this->look(version, joined_view(base, entire, c));
        }
        if (!is_update) made[id] = version;
    }

    bool is_body_;
    vector<int> uses_;
    vector<facts> facts_;
    vector<int> updates_;  ///< of the parts of variables
};

template <class Later>
constexpr void split_complex(graph& g) {
    vector<bool> is_split(g.regions.size, false);
    complex_splitter<deferred<rebuilder, Later>>(g, false).run(is_split);
}

}  // namespace weft::detail
