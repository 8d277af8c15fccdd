#pragma once

#include <utility>
#include <weft/ir/builder.hpp>
#include <weft/ir/samples.hpp>
#include <weft/ir/write_history.hpp>

// The rules on ports that only a whole graph can break: updates that meet, and reads of an unassigned out.

namespace weft::detail {

/// Tries a requirement on sample values of the dims. One that fails on every sample that could be called is a compile
/// error. Any other is left to the call.
constexpr bool can_hold(graph& g, const requirement& need) {
    const bool of_two_views = need.kind == requirement_kind::disjoint;
    vector<std::int64_t> values;
    bool refuted = false;
    for (int sample = 0; sample < lesser(sample_count(g), of_two_views ? 16 : 2); ++sample) {
        if (!sample_values(g, sample, values)) continue;
        // Two updates that are apart only while one of them is empty do meet.
        if (sample >= 2 && (lattice_of(g, static_cast<int>(need.a), values.data).empty ||
                            lattice_of(g, static_cast<int>(need.b), values.data).empty))
            continue;
        refuted = !is_met(g, need, values.data);
        if (!refuted) break;
    }
    if (!refuted && g.dims.size > 0) g.requirements.push(need);
    return !refuted;
}

/// A view, never `entire`, of all that a part of a tensor may hold, whatever the indices are that move it.
constexpr int reach_of(geometry& views, int shape_index, const selection& part) {
    if (part.view != entire && part.count == 0) return part.view;
    const shape from = views.g.shapes.data[shape_index];
    const view_map map = part.view != entire ? views.g.views.data[part.view] : view_map{};
    const shape to = part.view != entire ? views.g.shapes.data[map.shape] : shape{};
    bool spans[max_rank]{};
    for (int k = 0; k < part.count; ++k)
        if (indexed_axis(part.axes, k) != none) spans[indexed_axis(part.axes, k)] = true;
    view_map wide{.source = shape_index};
    shape reach{};
    const auto push = [&](term count, int axis, term step) {
        wide.axis[reach.rank] = axis;
        wide.step[reach.rank] = step;
        reach.extent[reach.rank++] = count;
    };
    for (int a = 0; a < from.rank; ++a) {
        if (part.view == entire || spans[a]) push(from.extent[a], a, 1);
        else wide.start[a] = map.start[a];
        for (int j = 0; j < to.rank && !spans[a]; ++j)
            if (map.axis[j] == a) push(to.extent[j], a, map.step[j]);
    }
    wide.shape = views.add_shape(reach);
    return views.intern_view(wide);
}

/// Requires that no two of the first `lines.size` roots, which are the updates, share an element.
class update_checker {
public:
    constexpr update_checker(geometry& views, const vector<source_line>& lines)
        : views_(views), g_(views.g), lines_(lines), parts_(views.g) {}

    constexpr void run() {
        vector<int> counts(g_.ports.size, 0);
        for (int i = 0; i < lines_.size; ++i) ++counts.data[update(i).operand[0]];
        for (int i = 0; i < lines_.size && g_.faults.size == 0; ++i)
            if (counts.data[update(i).operand[0]] > 1) check(i);
    }

private:
    constexpr const node& update(int i) const { return g_.nodes.data[g_.roots.data[i]]; }

    constexpr void check(int i) {
        const int reach = reach_of(views_, update(i).shape, selection_of(g_, update(i)));
        const int index = parts_.find(update(i).operand[0], reach);
        for (int o = parts_.parts[index].first_overlap; o != none && g_.faults.size == 0; o = parts_.overlaps[o].next) {
            const int other = parts_.overlaps[o].other;
            if (other == first_updates_.size) continue;
            const int earlier = first_updates_[other];
            const requirement apart{.kind = requirement_kind::disjoint,
                                    .a = parts_.parts[other].view,
                                    .b = reach,
                                    .first = 0,
                                    .where = lines_[i]};
            if (!can_hold(g_, apart)) refuse(earlier, i);
        }
        if (index == first_updates_.size) first_updates_.push(i);
    }

    constexpr void refuse(int first, int second) {
        const bool moves = update(first).kind == family::scatter || update(second).kind == family::scatter;
        fault problem =
            fault_at(lines_[second], moves ? reason::updates_may_overlap : reason::updates_overlap, lines_[first]);
        const port& variable = g_.ports[update(second).operand[0]];
        if (variable.store != none) problem.words << ": ";
        for (const char letter : g_.spelled(variable.name)) problem.words << letter;
        g_.fail(problem);
    }

    geometry& views_;
    graph& g_;
    const vector<source_line>& lines_;
    part_index parts_;
    vector<int> first_updates_;  ///< of each part
};

/// Requires that whatever is read of an out has been written.
class assignment_checker {
public:
    constexpr explicit assignment_checker(geometry& views)
        : views_(views),
          g_(views.g),
          history_(views.g),
          version_(views.g.nodes.size, none),
          through_(views.g.nodes.size, entire) {}

    constexpr void run() {
        const vector<int> uses = count_uses(g_);
        for (int p = 0; p < g_.ports.size; ++p)
            if (g_.ports.data[p].kind == port_kind::out) version_.data[p] = p;
        for (int id = g_.ports.size; id < g_.nodes.size && g_.faults.size == 0; ++id) {
            const node& n = g_.nodes.data[id];
            for (int k = 0; k < n.arity && uses.data[id] > 0; ++k)
                if (const int from = k < inline_operands ? n.operand[k] : operand_of(g_, n, k);
                    version_.data[from] != none)
                    follow(id, k, from);
        }
    }

private:
    /// Operand `k` of node `id` is `from`, which shows a partly written out.
    constexpr void follow(int id, int k, int from) {
        const node& n = g_.nodes.data[id];
        if (n.kind == family::view && views_.composes(through_[from], n.view)) {
            version_[id] = version_[from];
            through_[id] = views_.compose(through_[from], n.view);
            return;
        }
        const bool selects = k == 0 && version_[from] == from && (n.kind == family::gather || is_mutation(n.kind));
        if (selects && is_mutation(n.kind)) {
            if (n.view != entire || n.kind == family::scatter) version_[id] = id;
            if (n.code != opcode::add) return;
        }
        const selection part = selects ? selection_of(g_, n) : selection{.view = through_[from]};
        if (!is_written(version_[from], part, n.where)) g_.fail(fault_at(n.where, reason::read_of_unassigned));
    }

    constexpr bool is_written(int version, const selection& part, source_line where) {
        const int read = reach_of(views_, g_.nodes[version].shape, part);
        const vector<int> writes = views_written(version, read);
        for (const int view : writes)
            if (view == read) return true;
        if (writes.size > 1 && tiles_whole_tensor(views_written(version, entire))) return true;
        const int first = g_.lists.size;
        for (const int view : writes) g_.lists.push(view);
        return can_hold(
            g_, {.kind = requirement_kind::covered, .a = read, .b = writes.size, .first = first, .where = where});
    }

    /// The distinct views through which something that may lie in `read` has been written.
    constexpr vector<int> views_written(int version, int read) {
        vector<int> found;
        ++stamp_;
        while (stamps_.size < g_.views.size) stamps_.push(0);
        const auto note = [&](int id) {
            const int view = g_.nodes.data[id].view;
            if (std::exchange(stamps_.data[view], stamp_) != stamp_) found.push(view);
        };
        while (version >= g_.ports.size)
            version = g_.nodes[version].kind == family::scatter ? g_.nodes[version].operand[0]
                                                                : history_.for_each_write(version, read, note);
        return found;
    }

    /// Distinct tiles of one grid cover a tensor if they have as many elements. That spares the search for a gap.
    constexpr bool tiles_whole_tensor(const vector<int>& writes) {
        for (const int view : writes)
            if (!are_on_one_grid(g_, writes[0], view)) return false;
        const shape tile = g_.shapes[g_.views[writes[0]].shape];
        const shape whole = g_.shapes[g_.views[writes[0]].source];
        return views_.multiply(views_.count_of(tile), writes.size) == views_.count_of(whole);
    }

    geometry& views_;
    graph& g_;
    write_history history_;
    // For a node that shows a partly written out: the version that it shows, and the view that it shows it through.
    vector<int> version_;
    vector<int> through_;
    vector<int> stamps_;  ///< for each view
    int stamp_ = 0;
};

}  // namespace weft::detail
