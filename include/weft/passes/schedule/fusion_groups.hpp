#pragma once

#include <utility>
#include <weft/ir/geometry.hpp>
#include <weft/ir/region.hpp>
#include <weft/schedule/schedule.hpp>
#include <weft/target/tuning.hpp>

// Finds the group for a node.
//
// A pointwise node or a product waits until something needs it in memory, or needs it done: a view, a reduction, a
// store, or a write to what it reads. Then it is placed together with its subgraph, which is all that still waits
// beneath it. A subgraph joins the group of its latest input if it can take that input from a register, and else a
// later one. No node ever joins a group before those of its inputs, so there is no cycle to check for.

namespace weft::detail {

class group_builder : public geometry {
protected:
    constexpr group_builder(schedule& plan, const tuning& how)
        : geometry(plan),
          plan_(plan),
          limits_(is_tiled_body(plan) ? one_kernel : target_of(plan).fusion),
          fusing_(how.fusing),
          has_long_kernels_(how.has(gain::long_kernels)),
          kernel_weight_(greater_of(limits_.kernel_weight, has_long_kernels_ ? limits_.long_kernel_weight : 0)),
          later_accesses_(lesser(limits_.long_kernel_accesses, how.for_device ? 128 : 1024)),
          nodes_(plan.nodes.data),
          facts_(plan.nodes.size, {}),
          subgraph_(plan.nodes.size, 0) {
        plan.placements = vector<placement>(
            plan.nodes.size,
            {.group = none, .origin = none, .floor = 0, .buffer = none, .region = entire, .own_store = false});
        at_ = plan.placements.data;
    }

    /// Limits that no pointwise body reaches.
    static constexpr fusion_tuning one_kernel{
        .expression_weight = 1 << 20, .kernel_weight = 1 << 24, .unrelated_weight = 1 << 24};

    struct facts {
        int weight = 0;          ///< of its subgraph as a tree, while it waits. 0 once it has a group.
        int product = none;      ///< the one product in its subgraph
        int depth = 0;           ///< reductions between it and the inputs of its group
        int earliest = 0;        ///< the first group that it may join
        int ready = none;        ///< of a version: the last group that contributes to it
        int accumulator = none;  ///< of an addend that `must` be added: what to
        int stamp = 0;
        int loaded_by = none;     ///< the last long kernel that has counted it among its accesses
        bool watched = false;     ///< its memory gets overwritten, so its reads count
        bool has_border = false;  ///< some view in its subgraph may have one
        bool gathers = false;     ///< its subgraph may have a gather or a scatter
    };

    /// Why a subgraph should join a loop of its shape with which it has nothing in common yet.
    enum class urge : unsigned char {
        no_reason,
        in_place,  ///< it reads what a later write replaces
        piece,     ///< it is a piece of an expression that was too heavy, or an item loop, which cannot wait
    };

    constexpr bool waits(int id) const { return facts_.data[id].weight > 0; }

    constexpr void force(int id, urge to_join = urge::no_reason) {
        if (facts_.data[id].weight > 0) place(id, to_join);
    }

    /// Whether the operand `from` has to go through memory to reach a node that is no write.
    constexpr bool needs_store(int from) const {
        const unsigned demands = nodes_[from].flags.demands;
        return (demands & write_mode) != 0 || (!fusing_ && (demands & add_to_mode) == 0);
    }

    /// Nothing joins a group of this weight.
    constexpr int closed_weight() const { return 2 * kernel_weight_; }

    constexpr int open_group(step_kind kind, int shape_index, int weight = 0) {
        return plan_.groups.push({.kind = kind,
                                  .shape = shape_index,
                                  .reduced = 0,
                                  .kept_shape = none,
                                  .spread = none,
                                  .weight = weight,
                                  .first_member = 0,
                                  .member_count = 0});
    }

    /// What a subgraph needs of a group.
    struct needs {
        int size = 1;  ///< of `subgraph_`
        int earliest = 0;
        int related = none;  ///< the latest group that it shares a register or a read with
        int depth = 0;       ///< of its inputs in that group
        int weight = 0;
        bool has_product = false;
        bool has_border = false;
        bool gathers = false;
    };

    /// Fills `subgraph_` with `root` and all that waits beneath it, and stamps those nodes.
    constexpr needs collect(int root) {
        needs all{.earliest = open_};
        const int stamp = ++stamp_;
        subgraph_.data[0] = root;
        facts_.data[root].stamp = stamp;
        for (int i = 0; i < all.size; ++i) {
            const int id = subgraph_.data[i];
            const node& n = nodes_[id];
            const family kind = n.kind;
            all.has_product = all.has_product || kind == family::contract;
            ++all.weight;
            if (const int earliest = facts_.data[id].earliest; earliest > all.earliest) all.earliest = earliest;
            for (int k = first_read(kind), arity = n.arity; k < arity; ++k) {
                const int from = k < inline_operands ? n.operand[k] : operand_of(g, n, k);
                if (facts_.data[from].weight == 0) {
                    add_input(all, kind, from, kind == family::contract || (kind == family::gather && k == 0));
                } else if (facts_.data[from].stamp != stamp) {
                    facts_.data[from].stamp = stamp;
                    subgraph_.data[all.size++] = from;
                }
            }
        }
        return all;
    }

    constexpr void place(int root, urge to_join = urge::no_reason) {
        const node& n = nodes_[root];
        const family kind = n.kind;
        needs all = collect(root);
        all.has_border = facts_.data[root].has_border;
        all.gathers = facts_.data[root].gathers;
        const int shape_index = nodes_[kind == family::reduce ? n.operand[0]
                                       : is_mutation(kind)    ? n.operand[1]
                                                              : root]
                                    .shape;
        int index = choose_group(n, shape_index, all, to_join);
        if (index == none) index = open_group(all.has_product ? step_kind::product : step_kind::loop, shape_index);
        group& chosen = plan_.groups.data[index];
        chosen.weight += all.weight;
        if (kind == family::scatter) chosen.scatters = true;
        if (all.has_border) chosen.has_border = true;
        if (n.role == node_role::item_loop) {
            ++chosen.item_loops;
            chosen.item_operands += n.arity;
        }
        const int depth = index == all.related ? all.depth : 0;
        for (int i = 0; i < all.size; ++i) {
            const int id = subgraph_.data[i];
            at_[id].group = index;
            facts_.data[id].weight = 0;
            if (depth > 0) facts_.data[id].depth = depth;
        }
        if (chosen.weight > limits_.kernel_weight) count_accesses(index, all.size);
        if (kind != family::reduce) return;
        ++facts_.data[root].depth;
        if (chosen.reduced != 0) return;
        chosen.reduced = n.reduced_axes();
        chosen.kept_shape = n.shape;
        chosen.spread = add_spread(shape_index, n.reduced_axes());
    }

    constexpr void list_members() {
        group* const groups = plan_.groups.data;
        const int count = g.nodes.size;
        vector<int> ends(plan_.groups.size, 0);
        for (int id = 0; id < count; ++id)
            if (const int index = at_[id].group; index != none) ++ends.data[index];
        int total = 0;
        for (int index = 0; index < ends.size; ++index) {
            groups[index].first_member = total;
            groups[index].member_count = ends.data[index];
            total += std::exchange(ends.data[index], total);
        }
        plan_.members = vector<int>(total, none);
        for (int id = 0; id < count; ++id)
            if (const int index = at_[id].group; index != none) plan_.members.data[ends.data[index]++] = id;
    }

    schedule& plan_;
    const fusion_tuning limits_;
    const bool fusing_;
    const bool has_long_kernels_;
    const int kernel_weight_;
    const int later_accesses_;  ///< at most what fits the stack, or the arguments of a CUDA kernel
    const node* const nodes_;
    placement* at_ = nullptr;
    vector<facts> facts_;
    int stamp_ = 0;
    int open_ = 0;  ///< the first group that can still be joined

private:
    /// A node of the kind `reader` in the subgraph reads `from`, which lies outside it.
    constexpr void add_input(needs& all, family reader, int from, bool needs_memory) const {
        const family shown = nodes_[from].kind;
        if (shown == family::constant) return;
        ++all.weight;
        const int source = shown == family::view ? nodes_[from].operand[0] : from;
        const family kind = shown == family::view ? nodes_[source].kind : shown;
        const int index = is_mutation(kind) ? facts_.data[source].ready : at_[source].group;
        if (index < all.earliest) return;
        const bool in_register = is_fusible(nodes_[source]) && !needs_memory &&
                                 (shown != family::view || nodes_[from].view == plan_.groups.data[index].spread) &&
                                 (reader == family::insert_slice || !needs_store(source));
        all.earliest = in_register ? index : index + 1;
        if (!in_register) return;
        const int depth = facts_.data[source].depth;
        if (index != all.related || all.depth < depth) all.depth = depth;
        all.related = index;
    }

    /// Of the subgraph that has just joined a group.
    constexpr void count_accesses(int index, int size) {
        int count = is_mutation(nodes_[subgraph_.data[0]].kind) ? 1 : 0;
        for (int i = 0; i < size; ++i) {
            const node& n = nodes_[subgraph_.data[i]];
            for (int k = first_read(n.kind), arity = n.arity; k < arity; ++k) {
                const int from = k < inline_operands ? n.operand[k] : operand_of(g, n, k);
                if (at_[from].group == index || nodes_[from].kind == family::constant ||
                    facts_.data[from].loaded_by == index)
                    continue;
                facts_.data[from].loaded_by = index;
                ++count;
            }
        }
        plan_.groups.data[index].later_accesses += count;
    }

    /// Each such loop takes two phases, and the stores one more.
    static constexpr bool has_room_for_item_loop(const group& candidate, const node& loop) {
        return candidate.kind == step_kind::loop && candidate.reduced == 0 && !candidate.scatters &&
               !candidate.has_border && 2 * (candidate.item_loops + 1) < max_phases &&
               candidate.item_operands + loop.arity <= max_item_operands;
    }

    constexpr bool fits(int index, const node& root, int shape_index, const needs& all, int limit) const {
        const group& candidate = plan_.groups.data[index];
        if (!has_loops(candidate.kind) || (candidate.later_accesses > later_accesses_ && !is_tiled_body(g)) ||
            (candidate.weight + all.weight > limit && all.weight > limits_.negligible_weight))
            return false;
        if ((all.gathers || all.has_border) && candidate.kind != step_kind::loop) return false;
        if (root.kind == family::scatter ? candidate.reduced != 0 : candidate.scatters && root.kind == family::reduce)
            return false;
        if (root.role == node_role::item_loop && !has_room_for_item_loop(candidate, root)) return false;
        if (candidate.item_loops > 0 && (root.kind == family::scatter || root.kind == family::reduce || all.has_border))
            return false;
        if (root.kind != family::reduce)
            return shape_index == candidate.shape || (shape_index == candidate.kept_shape && !all.has_border);
        // Each reduction of a chain adds two phases, and the stores take up to three.
        const int most_depth = lesser(limits_.chained_reductions, (max_phases - 3) / 2);
        return candidate.kind == step_kind::loop && shape_index == candidate.shape &&
               (candidate.reduced == 0 || candidate.reduced == root.reduced_axes()) &&
               (index != all.related || all.depth < most_depth);
    }

    constexpr int choose_group(const node& root, int shape_index, const needs& all, urge to_join) const {
        const int count = plan_.groups.size;
        if (all.has_product || all.earliest >= count) return none;
        const bool is_write = is_mutation(root.kind);
        const bool is_related = all.related == all.earliest;
        // Writes into one tensor are pieces of one formula too.
        const int base = is_write ? at_[root.operand[0]].group : none;
        const auto limit_of = [&](int index) {
            return to_join == urge::piece || index == base ? kernel_weight_ : limits_.kernel_weight;
        };
        if ((is_related || (fusing_ && is_write && all.earliest > 0)) &&
            plan_.groups.data[all.earliest].weight < closed_weight() &&
            fits(all.earliest, root, shape_index, all, is_related ? kernel_weight_ : limit_of(all.earliest)))
            return all.earliest;
        for (int index = count - 1; fusing_ && index >= all.earliest && index >= count - limits_.lookback; --index) {
            const int weight = plan_.groups.data[index].weight;
            const int limit = limit_of(index);
            if (weight < limit &&
                (to_join != urge::no_reason || is_write || weight + all.weight <= limits_.unrelated_weight) &&
                plan_.groups.data[index].kind == step_kind::loop && fits(index, root, shape_index, all, limit))
                return index;
        }
        return none;
    }

    vector<int> subgraph_;
};

}  // namespace weft::detail
