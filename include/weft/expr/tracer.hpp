#pragma once

#include <weft/core/store_access.hpp>
#include <weft/expr/trace_extension.hpp>
#include <weft/ir/builder.hpp>
#include <weft/ir/notes.hpp>
#include <weft/ir/write_history.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/view_rules.hpp>

namespace weft::detail {

class tracer;

/// A derivative that a user has declared. `operands` and `gradients` are those of the call and of its results. It sets
/// `by` for each floating operand. `attributes` has the bits of each argument that is no tensor.
using derivative_function = void (*)(tracer&, const int* operands, const bits* attributes, const int* gradients,
                                     int* by);

struct declared_derivative {
    derivative_function apply;
    int first_attribute;
    int mapped_axes = 0;  ///< it speaks of one item, and so many `vmap`s have put an axis ahead of that
};

/// The nodes from `first` up to `end` are computed again for a derivative.
struct recomputed_range {
    int first;
    int end;
    int epoch;
};

struct weight_gradient_pair {
    int weight;
    int gradient;
};

/// Records a graph while the compiler runs the user's function.
class tracer : public builder {
public:
    struct named_weight {
        std::uint64_t hash;
        const graph* owner;
        int store;
        name_span name;
        int id;
        constexpr bool operator==(const named_weight& other) const {
            return store == other.store && owner->spelled(name) == owner->spelled(other.name);
        }
    };

    int pinned = 0;  ///< above 0 inside a composite, whose nodes all belong to the user's line

    int iteration = none;            ///< inside scans: a number that differs from each iteration to every other
    int writes = 0;                  ///< to `out` and `acc` ports, so far
    int updates = 0;                 ///< likewise of variables, apart from those that every call has to make
    int draws = 0;                   ///< of random numbers, so far
    vector<named_weight> weights;    ///< in the order of their ports
    vector<source_line> updated_at;  ///< for each update, in order
    vector<declared_derivative> derivatives;
    vector<int> enclosed_rules;  ///< `rule_of`, for the nodes of the regions
    vector<bits> attributes;
    vector<recomputed_range> recomputed;     ///< in ascending order
    vector<weight_gradient_pair> gradients;  ///< of every `nn::gradients`, and any that the extension notes
    extension_slot extension;
    void (*split_complex)(graph&) = nullptr;  ///< the first complex tensor sets it

    write_history history{g};
    vector<int> body_positions;       ///< working memory of `loop_builder`, with an entry for each node
    bool takes_notes = false;         ///< see ir/notes.hpp
    bool has_bodies = false;          ///< of loops, or of `vmap`
    bool touches_unassigned = false;  ///< an out has been used before it was assigned as a whole

    using builder::builder;

    constexpr int new_epoch() { return ++epochs_; }

    /// The epoch of a body that may not run. What it computes merges with nothing outside it.
    constexpr int new_guarded_epoch() { return -new_epoch(); }

    /// Whether there may be a mark or a placeholder.
    constexpr bool has_marks() const { return epochs_ > 0; }

    /// A mark has the value of its first operand. Its role tells derivatives something, and it ends with the trace. Two
    /// marks on one node never merge, unless they stop the gradient.
    constexpr int mark(int id, node_role role, const int* inputs = nullptr, int count = 0) {
        node n = copy_node(g.nodes.data[id], id, role, where);
        n.code = opcode::mark;
        n.epoch = new_epoch();
        if (role == node_role::stopped) n.epoch = 0;
        add_operands(g, n, inputs, count);
        return intern(n);
    }

    /// Stands for a port of a scan's body, until that is cut out of the graph.
    constexpr int placeholder(element_type type, int shape_index) {
        node n = uninitialized_node(type, shape_index, where);
        n.role = node_role::placeholder;
        n.epoch = new_epoch();
        return intern(n);
    }

    /// The entry of `derivatives` that a user has declared for node `id`, or `none`.
    constexpr int rule_of(int id) const { return id < rules_.size ? rules_.data[id] : none; }

    constexpr void set_rule(int id, int rule) {
        if (rule == none) return;
        while (rules_.size <= id) rules_.push(none);
        rules_.data[id] = rule;
    }

    /// The same for entry `index` of `enclosed`.
    constexpr int enclosed_rule(int index) const {
        return index < enclosed_rules.size ? enclosed_rules.data[index] : none;
    }

    /// Gives node `id` a derivative, whose attributes are the last `count`.
    constexpr void declare(int id, derivative_function apply, int count = 0) {
        set_rule(id, derivatives.push({.apply = apply, .first_attribute = attributes.size - count}));
    }

    /// The node of the weight `described`, which becomes a port when its name is first used.
    constexpr int weight(const port& described) {
        const std::uint64_t hash = mix(hash_of_name(g.spelled(described.name)), described.store);
        const int index = weight_index_.intern(
            weights, {.hash = hash, .owner = &g, .store = described.store, .name = described.name, .id = none});
        if (weights.data[index].id == none)
            return weights.data[index].id =
                       intern(port_node(described.type, add_shape(described.declared), g.ports.push(described), where));
        const port& known = g.ports.data[contents_.size + index];
        if (known.type == described.type && known.declared == described.declared && known.trained == described.trained)
            return weights.data[index].id;
        fault problem = fault_at(where, reason::weight_differs, g.nodes.data[weights.data[index].id].where);
        problem.words << ": ";
        for (const char letter : g.spelled(described.name)) problem.words << letter;
        g.fail(problem);
        return constant(described.type, add_shape(described.declared), 0);
    }

    constexpr void fail(reason why) { g.fail(fault_at(where, why)); }

    constexpr int add_port(port_kind kind, element_type type, layout order, const extent_list& extents) {
        const shape declared = terms_of(extents);
        const int index = g.ports.push({.kind = kind, .type = type, .order = order, .declared = declared});
        return contents_.push(intern(port_node(type, add_shape(declared), index, where)));
    }

    /// What a port holds at this point of the function. Here a weight goes by its node.
    constexpr int contents(int port) const { return port < contents_.size ? contents_.data[port] : port; }

    /// The same for a statement that goes on with what the port holds.
    constexpr int use(int port) {
        if (port >= contents_.size) return port;
        const int version = contents_.data[port];
        if (version == port && g.ports.data[port].kind == port_kind::out) touches_unassigned = true;
        return version;
    }

    constexpr int read(int port) {
        if (port < contents_.size && g.ports.data[port].kind == port_kind::acc) fail(reason::read_of_accumulator);
        return use(port);
    }

    constexpr void write(int port, int version) {
        const port_kind kind = port < contents_.size ? g.ports.data[port].kind : port_kind::var;
        if (kind != port_kind::out && kind != port_kind::acc)
            return fail(kind == port_kind::var ? reason::write_to_variable : reason::write_to_input);
        contents_.data[port] = version;
        ++writes;
    }

    /// Returns the variable with `part` replaced.
    constexpr int update(int port, const selection& part, int value) {
        const int version = replace(port, part, value);
        updated_at.push(where);
        ++updates;
        g.roots.push(version);
        return part.view == entire && part.count == 0 ? value : version;
    }

    /// The position among the roots of an update of all of a variable, or `none`.
    constexpr int update_of(int variable) const {
        for (int i = 0; i < g.roots.size; ++i)
            if (const node& n = g.nodes.data[g.roots.data[i]];
                n.operand[0] == variable && n.view == entire && n.arity == 2)
                return i;
        return none;
    }

    /// What `compute` returned when it was last called with `key`. Most statements repeat a few shapes and views.
    template <class Compute>
    constexpr int remembered(std::uint64_t key, const Compute& compute) {
        if (open_counters != 0) key = mix(key, static_cast<std::int64_t>(open_counters));
        const int known = memos_.size;
        const int slot = memo_index_.intern(memos_, memo{key, 0});
        if (slot == known) {
            const int value = compute();
            memos_.data[slot].value = value;
        }
        return memos_.data[slot].value;
    }

    constexpr view_map terms_of_view(const ops::mapped& rule) {
        view_map map{.flat = rule.flat};
        for (int j = 0; j < rule.to.rank; ++j) {
            map.axis[j] = rule.axis[j];
            map.step[j] = term_of(rule.step[j]);
        }
        for (int a = 0; a < rule.from.rank; ++a) map.start[a] = term_of(rule.start[a]);
        return map;
    }

    constexpr int view_of(const ops::mapped& rule) {
        const shape from = terms_of(rule.from);
        const shape to = terms_of(rule.to);
        return add_view(from, to, terms_of_view(rule));
    }

    /// Repeats a value of rank 0.
    constexpr int fill(int id, int shape_index) { return look(id, add_spread(shape_index, (1 << max_rank) - 1)); }

    constexpr int convert(int id, element_type type) {
        return g.nodes.data[id].type == type ? id : map(operation_of<ops::cast>, type, id);
    }

    /// Demands `a <= b`: now if that can be known, else from every call.
    constexpr void require_at_most(term a, term b) {
        const linear_term x = as_linear(g.formulas.data, a);
        const linear_term y = as_linear(g.formulas.data, b);
        if (x.scale != y.scale || x.base != y.base) {
            g.requirements.push({.kind = requirement_kind::at_most, .a = a, .b = b, .first = 0, .where = where});
        } else if (x.offset > y.offset) {
            fault problem = fault_at(where, reason::slice_does_not_fit);
            if (x.scale == 0) problem.words << ": it needs an extent of " << a << ", and has " << b;
            problem.figures[0] = x.offset;
            problem.figures[1] = y.offset;
            g.fail(problem);
        }
    }

    constexpr int demand(int id, store_mode mode) {
        node n = g.nodes.data[id];
        if (n.code == opcode::mark) {
            const int marked = demand(n.operand[0], mode);
            return marked == n.operand[0] ? id : demand(map(operation_of<ops::copy>, n.type, id), mode);
        }
        const family beneath = n.kind == family::view ? g.nodes.data[n.operand[0]].kind : n.kind;
        if (!is_computed(n.kind) && (mode == write_mode || (mode == add_to_mode && is_source(beneath))))
            id = map(operation_of<ops::copy>, n.type, id);
        else if ((supported_modes(n) & mode) == 0) refuse_mode(n, mode);
        g.nodes.data[id].flags.demands |= mode;
        g.nodes.data[id].flags.demanded_at = g.demand_lines.push(where);
        return id;
    }

private:
    constexpr void refuse_mode(const node& n, store_mode mode) {
        fault problem = fault_at(where, reason::mode_not_supported);
        if (n.kind == family::result) problem.words << ": " << n.op->name << " has no " << name_of(mode);
        g.fail(problem);
    }

    struct memo {
        std::uint64_t hash;
        int value;

        constexpr bool operator==(const memo&) const { return true; }
    };

    vector<int> contents_;
    vector<int> rules_;
    vector<memo> memos_;
    intern_index memo_index_;
    intern_index weight_index_;
    int epochs_ = 0;
};

}  // namespace weft::detail
