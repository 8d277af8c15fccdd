#pragma once

#include <weft/ir/builder.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/view_rules.hpp>

namespace weft::detail {

/// Records a graph while the compiler runs the user's function.
class tracer : public builder {
public:
    int pinned = 0;  ///< above 0 inside a composite, whose nodes all belong to the user's line

    using builder::builder;

    constexpr void fail(reason why) { g.fail(fault_at(where, why)); }

    constexpr int add_port(port_kind kind, element_type type, layout order, const extent_list& extents) {
        const shape declared = terms_of(extents);
        const int index = g.ports.push({kind, type, order, declared});
        return contents_.push(source(family::port, type, add_shape(declared), index));
    }

    /// What a port holds at this point of the function.
    constexpr int contents(int port) const { return contents_.data[port]; }

    constexpr int read(int port) {
        if (g.ports.data[port].kind == port_kind::acc) fail(reason::read_of_accumulator);
        return contents_.data[port];
    }

    constexpr void write(int port, int version) {
        const port_kind kind = g.ports.data[port].kind;
        if (kind == port_kind::out || kind == port_kind::acc) contents_.data[port] = version;
        else fail(kind == port_kind::var ? reason::write_to_variable : reason::write_to_input);
    }

    /// Returns the variable with `part` replaced.
    constexpr int update(int port, const selection& part, int value) {
        const int version = replace(port, part, value);
        updated_at.push(where);
        g.roots.push(version);
        return part.view == entire && part.count == 0 ? value : version;
    }

    vector<source_line> updated_at;  ///< for each update, in order

    /// What `compute` returned when it was last called with `key`. Most statements repeat a few shapes and views.
    template <class Compute>
    constexpr int remembered(std::uint64_t key, const Compute& compute) {
        const int known = memos_.size;
        const int slot = memo_index_.intern(memos_, memo{key, 0});
        if (slot == known) {
            const int value = compute();
            memos_.data[slot].value = value;
        }
        return memos_.data[slot].value;
    }

    constexpr view_map terms_of_view(const ops::mapped& rule) {
        view_map map{0, 0, rule.flat, {}, {}, {}, 0};
        for (int j = 0; j < rule.to.rank; ++j) map.axis[j] = rule.axis[j], map.step[j] = term_of(rule.step[j]);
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
            g.requirements.push({requirement_kind::at_most, a, b, 0, where});
        } else if (x.offset > y.offset) {
            fault problem = fault_at(where, reason::slice_does_not_fit);
            if (x.scale == 0) problem.words << ": it needs an extent of " << a << ", and has " << b;
            problem.figures[0] = x.offset;
            problem.figures[1] = y.offset;
            g.fail(problem);
        }
    }

    constexpr int demand(int id, store_mode mode) {
        const node n = g.nodes.data[id];
        const family beneath = n.kind == family::view ? g.nodes.data[n.operand[0]].kind : n.kind;
        if (!is_computed(n.kind) && (mode == write_mode || (mode == add_to_mode && beneath < family::blank)))
            id = map(operation_of<ops::copy>, n.type, id);
        else if ((supported_modes(n) & mode) == 0) refuse_mode(n, mode);
        g.nodes.data[id].demands |= mode;
        g.nodes.data[id].demanded_at = where;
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
    vector<memo> memos_;
    intern_index memo_index_;
};

}  // namespace weft::detail
