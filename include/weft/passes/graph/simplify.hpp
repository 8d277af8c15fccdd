#pragma once

#include <utility>
#include <weft/ir/rebuilder.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/passes/graph/fold.hpp>
#include <weft/passes/graph/forward_writes.hpp>

// Drops dead nodes, folds constants, joins views, and applies the identities that change no bit of any result. So
// `x + 0.0` stays, since it turns -0 into 0, and so does `x - x`, which is NaN for an infinity. Only
// within a derivative does a sum drop a zero.

namespace weft::detail {

class simplifier : public rebuilder {
public:
    using rebuilder::rebuilder;

    constexpr void run() {
        const vector<int> uses = count_uses(g);
        const vector<int> replacements = write_forwarder(g, uses).run();
        start_rebuilding();
        values_ = vector<int>(old.size, none);
        for (int id = 0, ports = g.ports.size; id < old.size; ++id) {
            if (uses.data[id] == 0 && id >= ports) continue;
            if (replacements.size > 0 && replacements.data[id] != none) replace_by(id, replacements.data[id]);
            else emit(id);
        }
        const vector<int> roots = std::move(g.roots);
        for (const int root : roots)
            if (made[root] >= g.ports.size) g.roots.push(made[root]);
    }

private:
    constexpr void replace_by(int id, int other) {
        const node& n = old.data[id];
        const bool is_write = n.kind == family::insert_slice;
        int fresh = is_write ? made.data[other] : values_.data[other];
        if (!is_write && g.nodes.data[fresh].kind == family::constant) fresh = look(fresh, n.view);
        made.data[id] = values_.data[id] = fresh;
    }

    constexpr void emit(int id) {
        node n = old.data[id];
        const int base = n.operand[0];
        renumber_operands(g, n, values_.data);
        where = n.where;
        if (n.kind == family::view || is_mutation(n.kind)) n.operand[0] = made.data[base];
        const int fresh = n.kind == family::map            ? simple_map(n)
                          : n.kind == family::view         ? simple_view(n.operand[0], n.view)
                          : n.kind == family::insert_slice ? simple_write(n)
                                                           : intern(n);
        if (n.flags.demands != 0) inherit_demands(g.nodes.data[fresh], n);
        const bool stores_all = g.nodes.data[fresh].kind == family::insert_slice && g.nodes.data[fresh].view == entire;
        made.data[id] = fresh;
        values_.data[id] = stores_all ? g.nodes.data[fresh].operand[1] : fresh;
    }

    constexpr int simple_view(int id, int view) {
        const node& n = g.nodes.data[id];
        if (n.kind == family::view && composes(n.view, view)) {
            id = n.operand[0];
            view = compose(n.view, view);
        }
        const node& source = g.nodes.data[id];
        if (source.kind == family::iota && view != entire && is_constant(g.views[view].start[0]) &&
            repeats_along(g, view, g.shapes[g.views[view].shape].rank))
            return constant(source.type, g.views[view].shape, g.views[view].start[0]);
        return source.kind == family::insert_slice && source.view == view ? source.operand[1] : look(id, view);
    }

    constexpr int simple_write(node& n) {
        n.role = node_role::plain;
        const node& base = g.nodes.data[n.operand[0]];
        if (base.kind == family::insert_slice && base.view == n.view && base.flags.demands == 0)
            n.operand[0] = base.operand[0];
        const node& value = g.nodes.data[n.operand[1]];
        // A variable that is replaced by a scatter into itself is scattered into.
        if (n.view == entire && value.kind == family::scatter && value.operand[0] == n.operand[0] &&
            n.flags.demands == 0 && n.operand[0] < g.ports.size && g.ports[n.operand[0]].kind == port_kind::var)
            return n.operand[1];
        const bool unchanged =
            n.view == entire ? n.operand[1] == n.operand[0]
                             : value.kind == family::view && value.view == n.view && value.operand[0] == n.operand[0];
        return unchanged && n.flags.demands == 0 ? n.operand[0] : intern(n);
    }

    constexpr int simple_map(node& n) {
        if (n.code != opcode::copy && n.code != opcode::cast) n.role = node_role::plain;  // only derivatives read it
        if (n.arity == 2 && n.operand[1] < n.operand[0] && n.op->commutative) std::swap(n.operand[0], n.operand[1]);
        const int simpler = n.flags.demands != 0 || n.code == opcode::user ? none : simpler_form(n);
        return simpler != none ? simpler : intern(n);
    }

    constexpr int simpler_form(const node& n) {
        const node& a = g.nodes.data[n.operand[0]];
        const node& b = g.nodes.data[n.operand[n.arity - 1]];
        if (n.code == opcode::where) {
            if (a.kind == family::constant) return n.operand[a.literal() != 0 ? 1 : 2];
            return n.operand[1] == n.operand[2] ? n.operand[1] : none;
        }
        if (a.kind == family::constant && b.kind == family::constant) {
            const folded result = fold(n.code, a.type, n.type, a.literal(), b.literal());
            return result.ok ? constant(n.type, n.shape, result.value) : none;
        }
        if (n.arity == 1) return of_one(n, a);
        if (b.kind == family::constant) return with_constant(n, n.operand[0], b.literal());
        if (a.kind == family::constant && n.op->commutative) return with_constant(n, n.operand[1], a.literal());
        if (n.operand[0] == n.operand[1]) return with_itself(n);
        if (n.code != opcode::add && n.code != opcode::subtract) return none;
        if (b.code == opcode::negate && (a.flags.demands | b.flags.demands) == 0)
            return map(n.code == opcode::add ? operation_of<ops::subtract> : operation_of<ops::add>, n.type,
                       n.operand[0], b.operand[0]);
        if (a.code == opcode::negate && (a.flags.demands | b.flags.demands) == 0 && n.code == opcode::add)
            return map(operation_of<ops::subtract>, n.type, n.operand[1], a.operand[0]);
        return none;
    }

    static constexpr int of_one(const node& n, const node& a) {
        const bool repeated = a.kind == family::map && a.code == n.code && a.flags.demands == 0;
        if (n.code == opcode::negate || n.code == opcode::logical_not || n.code == opcode::invert)
            return repeated ? a.operand[0] : none;
        if (n.code == opcode::abs) return repeated ? n.operand[0] : none;
        return n.code == opcode::rounding && (repeated || !is_floating(n.type)) ? n.operand[0] : none;
    }

    constexpr int with_itself(const node& n) {
        if (n.code == opcode::subtract && !is_floating(n.type)) return constant(n.type, n.shape, 0);
        const bool idempotent = n.code == opcode::minimum || n.code == opcode::maximum ||
                                n.code == opcode::logical_and || n.code == opcode::logical_or;
        return idempotent ? n.operand[0] : none;
    }

    /// `x` is the left operand, or either if the operation commutes.
    constexpr int with_constant(const node& n, int x, bits c) {
        if (g.nodes.data[x].flags.demands != 0) return none;
        const bool real = is_floating(n.type);
        const bits minus_zero = from_real(n.type, -0.0);
        if (n.code == opcode::add) return c == minus_zero || (c == 0 && n.flags.backward) ? x : none;
        if (n.code == opcode::subtract) return c == 0 || (c == minus_zero && n.flags.backward) ? x : none;
        if (is_bitwise(n.code)) return with_constant_bits(n, x, c);
        if (n.code == opcode::divide) return divided(n, x, c);
        if (n.code != opcode::multiply && n.code != opcode::pow) return none;
        if (c == small_number(n.type, 1)) return x;
        if (n.code == opcode::multiply) return c == 0 && !real ? constant(n.type, n.shape, 0) : none;
        return c == small_number(n.type, 2) ? map(operation_of<ops::multiply>, n.type, x, x) : none;
    }

    constexpr int with_constant_bits(const node& n, int x, bits c) {
        const bits all_ones = from_integer(n.type, -1);
        if (c == (n.code == opcode::logical_and ? all_ones : 0)) return x;
        const bool decides = n.code == opcode::logical_and ? c == 0 : n.code == opcode::logical_or && c == all_ones;
        return decides ? constant(n.type, n.shape, c) : none;
    }

    /// Only the inverse of a power of two is exact.
    constexpr int divided(const node& n, int x, bits divisor) {
        if ((divisor & (n.type == element_type::f32 ? 0x7fffff : 0xfffffffffffff)) != 0) return none;
        const folded inverse = fold(opcode::divide, n.type, n.type, small_number(n.type, 1), divisor);
        if (!inverse.ok) return none;
        if (divisor == inverse.value && divisor > 0) return x;
        return map(operation_of<ops::multiply>, n.type, x, constant(n.type, n.shape, inverse.value));
    }

    vector<int> values_;  ///< like `made`, but it sees through a store of a whole tensor
};

constexpr void simplify(graph& g) { simplifier(g).run(); }

}  // namespace weft::detail
