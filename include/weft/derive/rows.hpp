#pragma once

#include <weft/derive/reverse.hpp>

// A Jacobian for each row takes one sweep for each column, over all rows at once. That is right only if no row depends
// on another, so the axis of the rows is followed from the source to the result.
namespace weft::detail {

class row_tracker {
public:
    static constexpr int mixed = none - 1;

    constexpr row_tracker(const graph& g, const reverse_sweep& sweep) : g_(g), sweep_(sweep) {}

    /// Whether index i along `axis` of `result` depends only on that of `source`. Opaque operations and scans are
    /// trusted.
    constexpr bool keeps(int source, int result, int axis) {
        if (!sweep_.depends(result)) return true;
        axes_ = vector<int>(result + 1, none);
        axes_[source] = axis;
        for (int id = source + 1; id <= result; ++id)
            if (sweep_.depends(id)) axes_[id] = axis_of(g_.nodes[id]);
        return axes_[result] == axis || axes_[result] == none;
    }

private:
    /// `none` stands for an axis that is not known, or not needed.
    static constexpr int common(int a, int b) { return a == none ? b : b == none || a == b ? a : mixed; }

    /// Where an axis of the operand is in the part that `n` reaches, if all of it is there in order.
    constexpr int in_part(const node& n, int axis) const {
        if (axis < 0 || n.view == entire) return axis;
        const view_map& map = g_.views[n.view];
        const shape& from = g_.shapes[map.source];
        const shape& to = g_.shapes[map.shape];
        if (n.kind == family::view && n.attribute != 0) {
            for (int a = 0; a <= axis; ++a)
                if (from.extent[a] != to.extent[a]) return none;
            return axis;
        }
        for (int j = 0; j < to.rank && !map.flat; ++j)
            if (map.axis[j] == axis && map.step[j] == 1 && to.extent[j] == from.extent[axis]) return j;
        return mixed;
    }

    constexpr int in_product(const node& n, int k) const {
        const int axis = axes_[n.operand[k]];
        const int rank = g_.shapes[n.shape].rank;
        const int batch = rank - ((n.attribute & has_rows) != 0 ? 1 : 0) - ((n.attribute & has_columns) != 0 ? 1 : 0);
        if (axis < batch) return axis;
        if (k == 0) return axis == batch && (n.attribute & has_rows) != 0 ? axis : mixed;
        return axis == g_.shapes[g_.nodes[n.operand[1]].shape].rank - 1 && (n.attribute & has_columns) != 0 ? rank - 1
                                                                                                            : mixed;
    }

    constexpr int axis_of(const node& n) const {
        const int first = axes_[n.operand[0]];
        switch (n.kind) {
        case family::view:
        case family::gather: return in_part(n, first);
        case family::reduce:
            if (first < 0) return first;
            return (n.attribute >> first & 1) != 0
                       ? mixed
                       : first - __builtin_popcountll(static_cast<std::uint64_t>(n.attribute) % (1U << first));
        case family::contract: return common(in_product(n, 0), in_product(n, 1));
        case family::cumsum: return first == n.attribute ? mixed : first;
        case family::splice:
        case family::scatter: {
            const int given = axes_[n.operand[1]];
            if (given < 0 || n.view == entire) return common(first, given);
            const int axis = g_.views[n.view].axis[given];
            return axis != none && in_part(n, axis) == given ? common(first, axis) : mixed;
        }
        default: break;
        }
        int axis = none;
        for (int k = 0; k < n.arity; ++k) {
            const int each = axes_[n.operand[k]];
            axis = common(axis,
                          (n.kind == family::map && (n.code != opcode::mark || k == 0)) || each == mixed ? each : none);
        }
        return axis;
    }

    const graph& g_;
    const reverse_sweep& sweep_;
    vector<int> axes_;
};

/// [rows..., m, n], of `result` of the declared shape [rows..., m] by `source` of [rows..., n].
constexpr int row_jacobian(tracer& t, int result, int source, const shape& of_result, const shape& whole) {
    const vector<int> sources(1, source);
    const int last = of_result.rank - 1;
    const reverse_sweep reach(t, sources);
    for (int a = 0; a < last; ++a)
        if (const int axis = geometry::squeezed_axis(of_result, a);
            axis != none && !row_tracker(t.g, reach).keeps(source, result, axis))
            t.fail(reason::rows_are_mixed);
    const untyped y{&t, result};
    int made = t.source(of_result.extent[last] > 0 ? family::blank : family::constant, t.g.nodes[source].type,
                        t.add_shape(whole));
    for (term i = 0; i < of_result.extent[last]; ++i) {
        const int column = t.add_stretch(of_result, last, i, 1);
        const int ones = y.through(column).like(1).id;
        const int unit = column == entire ? ones : t.replace(y.like(0).id, {column}, ones);
        const int row = pull_back(t, result, unit, sources)[0];
        made = t.replace(made, {t.add_stretch(whole, last, i, 1)}, row);
        t.g.nodes[made].rule = fills_a_gap;
    }
    return made;
}

}  // namespace weft::detail
