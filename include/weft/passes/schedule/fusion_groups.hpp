#pragma once

#include <weft/ir/geometry.hpp>
#include <weft/schedule/schedule.hpp>

// Finds the group for a node.
//
// A pointwise node or a product waits until something needs it in memory, or needs it done: a view, a reduction, a
// store, or a write to what it reads. Then it is placed together with all that still waits beneath it, its cone. A cone
// joins the group of its latest input if it can take that input from a register, and else a later one. No node ever
// joins a group before those of its inputs, so there is no cycle to check for.

namespace weft::detail {

class cones : public geometry {
protected:
    constexpr cones(schedule& plan, bool fusing)
        : geometry(plan), plan_(plan), fusing_(fusing), facts_(plan.nodes.size, {}), cone_(plan.nodes.size, 0) {
        plan.placements = vector<placement>(plan.nodes.size, {none, none, 0, none, entire, false});
        at_ = plan.placements.data;
    }

    static constexpr int cone_limit = 64;  // these bound the code of one kernel, and the accesses that it keeps open
    static constexpr int group_limit = 192;
    static constexpr int stranger_limit = 40;  // for loops that have nothing in common but their shape
    static constexpr int depth_limit = 3;      // reductions that feed each other within a kernel

    struct facts {
        int product = none;      ///< the one product in its cone
        int weight = 0;          ///< of its cone as a tree
        int depth = 0;           ///< reductions between it and the inputs of its group
        int earliest = 0;        ///< the first group that it may join
        int ready = none;        ///< of a version: the last group that contributes to it
        int touches = none;      ///< of an origin that gets overwritten: the latest of its reads and writes
        int accumulator = none;  ///< of an addend that `must` be added: what to
        int uses = 0;
        int stamp = 0;
        bool watched = false;
    };

    constexpr bool waits(int id) const { return at_[id].group == none && is_fusible(g.nodes.data[id].kind); }

    constexpr void force(int id, bool insist = false) {
        if (waits(id)) place(id, insist);
    }

    /// Whether the operand `from` has to go through memory.
    constexpr bool splits_from(const node& n, const node& from) const {
        return (from.flags.demands & write_mode) != 0 ||
               (!fusing_ && (from.flags.demands & add_to_mode) == 0 && n.kind != family::insert_slice);
    }

    /// Fills `cone_` with `root` and all that waits beneath it, and returns their number.
    constexpr int collect(int root) {
        int count = 1;
        cone_.data[0] = root;
        facts_.data[root].stamp = ++stamp_;
        for (int i = 0; i < count; ++i) {
            const node& n = g.nodes.data[cone_.data[i]];
            for (int k = n.kind == family::insert_slice ? 1 : 0; k < n.arity; ++k) {
                const int from = operand_of(g, n, k);
                if (at_[from].group == none && facts_.data[from].stamp != stamp_ && needs_step(g.nodes.data[from].kind))
                    facts_.data[from].stamp = stamp_, cone_.data[count++] = from;
            }
        }
        return count;
    }

    /// What a cone needs of a group.
    struct needs {
        int earliest = 0;
        int related = none;  ///< the latest group that it shares a register or a read with
        int depth = 0;       ///< of its inputs in that group
        int weight = 0;
        bool has_product = false;
    };

    constexpr needs needs_of(int count) const {
        needs all{open_};
        for (int i = 0; i < count; ++i) {
            const node& n = g.nodes.data[cone_.data[i]];
            const int earliest = facts_.data[cone_.data[i]].earliest;
            all.has_product = all.has_product || n.kind == family::contract, ++all.weight;
            if (earliest > all.earliest) all.earliest = earliest;
            for (int k = n.kind == family::insert_slice ? 1 : 0; k < n.arity; ++k) {
                const node& from = g.nodes.data[operand_of(g, n, k)];
                const int source = from.kind == family::view ? from.operand[0] : operand_of(g, n, k);
                const int group =
                    is_mutation(g.nodes.data[source].kind) ? facts_.data[source].ready : at_[source].group;
                if (facts_.data[source].stamp == stamp_ || from.kind == family::constant) continue;
                ++all.weight;
                if (group == none || group < all.earliest) continue;
                const bool in_register = is_fusible(g.nodes.data[source].kind) && n.kind != family::contract &&
                                         (n.kind == family::insert_slice || !splits_from(n, g.nodes.data[source])) &&
                                         (from.kind != family::view || from.view == plan_.groups.data[group].spread);
                all.earliest = in_register ? group : group + 1;
                if (!in_register) continue;
                all.depth = group == all.related && all.depth > facts_.data[source].depth ? all.depth
                                                                                          : facts_.data[source].depth;
                all.related = group;
            }
        }
        return all;
    }

    constexpr bool fits(int index, const node& root, int shape_index, const needs& cone) const {
        const group& candidate = plan_.groups.data[index];
        if (candidate.kind > step_kind::product || (candidate.weight + cone.weight > group_limit && cone.weight > 4))
            return false;
        if (root.kind != family::reduce) return shape_index == candidate.shape || shape_index == candidate.kept_shape;
        return candidate.kind == step_kind::loop && shape_index == candidate.shape &&
               (candidate.reduced == 0 || candidate.reduced == root.reduced_axes()) &&
               (index != cone.related || cone.depth < depth_limit);
    }

    constexpr int choose_group(const node& root, int shape_index, const needs& cone, bool insist) const {
        const int count = plan_.groups.size;
        if (cone.has_product || cone.earliest >= count) return none;
        const bool related =
            cone.related == cone.earliest || (fusing_ && root.kind == family::insert_slice && cone.earliest > 0);
        if (related && plan_.groups.data[cone.earliest].weight < 2 * group_limit &&
            fits(cone.earliest, root, shape_index, cone))
            return cone.earliest;
        for (int index = count - 1; fusing_ && index >= cone.earliest && index >= count - 4; --index)
            if (plan_.groups.data[index].kind == step_kind::loop && plan_.groups.data[index].weight < group_limit &&
                fits(index, root, shape_index, cone) &&
                (insist || root.kind == family::insert_slice ||
                 plan_.groups.data[index].weight + cone.weight <= stranger_limit))
                return index;
        return none;
    }

    /// With `insist`, the cone joins another loop of its shape even if they have nothing in common yet.
    constexpr void place(int root, bool insist) {
        const node& n = g.nodes.data[root];
        const int count = collect(root);
        const needs cone = needs_of(count);
        const int shape_index =
            g.nodes.data[n.kind == family::reduce         ? n.operand[0]
                         : n.kind == family::insert_slice ? n.operand[1]
                                                          : root]
                .shape;
        int index = choose_group(n, shape_index, cone, insist);
        if (index == none)
            index = plan_.groups.push(
                {cone.has_product ? step_kind::product : step_kind::loop, shape_index, 0, none, none, 0, 0, 0});
        group& chosen = plan_.groups.data[index];
        chosen.weight += cone.weight;
        for (int i = 0; i < count; ++i)
            at_[cone_.data[i]].group = index, facts_.data[cone_.data[i]].depth = index == cone.related ? cone.depth : 0;
        if (n.kind != family::reduce) return;
        ++facts_.data[root].depth;
        if (chosen.reduced == 0)
            chosen.reduced = n.reduced_axes(), chosen.kept_shape = n.shape,
            chosen.spread = add_spread(shape_index, n.reduced_axes());
    }

    constexpr void list_members() {
        for (int id = 0; id < g.nodes.size; ++id)
            if (at_[id].group != none) ++plan_.groups.data[at_[id].group].member_count;
        int total = 0;
        for (group& each : plan_.groups) each.first_member = total, total += each.member_count, each.member_count = 0;
        plan_.members = vector<int>(total, none);
        for (int id = 0; id < g.nodes.size; ++id) {
            if (at_[id].group == none) continue;
            group& its = plan_.groups.data[at_[id].group];
            plan_.members.data[its.first_member + its.member_count++] = id;
        }
    }

    schedule& plan_;
    bool fusing_;
    placement* at_ = nullptr;
    vector<facts> facts_;
    vector<int> cone_;
    int stamp_ = 0;
    int open_ = 0;  ///< the first group that can still be joined
};

}  // namespace weft::detail
