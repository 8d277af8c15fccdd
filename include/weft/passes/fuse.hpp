#pragma once

#include <weft/ir/geometry.hpp>
#include <weft/ir/region.hpp>
#include <weft/ir/schedule.hpp>

// Sorts the nodes into groups, each of which becomes one kernel. The groups' order is the schedule.
//
// A pointwise node or a product waits until something needs it in memory, or needs it done: a view, a reduction, a
// store, or a write to what it reads. Then it is placed together with all that still waits beneath it, its cone. A cone
// joins the group of its latest input if it can take that input from a register, and else a later one. No node ever
// joins a group before those of its inputs, so there is no cycle to check for.

namespace weft::detail {

class fuser : public geometry {
public:
    /// Without `fusing`, each operation gets a kernel of its own.
    constexpr fuser(schedule& plan, bool fusing) : geometry(plan), plan_(plan), fusing_(fusing) {}

    constexpr void run() {
        const int count = g.nodes.size;
        plan_.placements = vector<placement>(count, {none, none, 0, none, entire, false});
        facts_ = vector<facts>(count, {});
        cone_ = vector<int>(count, 0);
        at_ = plan_.placements.data;
        survey();
        for (int id = g.ports.size; id < count; ++id)
            if (g.nodes.data[id].kind > family::view) visit(id);
        list_members();
    }

private:
    static constexpr int cone_limit = 64;  // these bound the code of one kernel, and the streams that it keeps open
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

    struct touch {
        int node;
        int view;
        bool aligned;  ///< a read of each element at the moment when the loop is at its index
        int next;
    };

    constexpr void survey() {
        for (int id = 0; id < g.nodes.size; ++id) {
            const node& n = g.nodes.data[id];
            at_[id].origin = n.kind >= family::splice ? at_[n.operand[0]].origin : id;
            if (n.kind >= family::splice) facts_.data[at_[id].origin].watched = true;
            for (int k = 0; k < n.arity; ++k) {
                ++facts_.data[n.operand[k]].uses;
                if (n.kind != family::map || (n.demands | g.nodes.data[n.operand[k]].demands) == 0) continue;
                if ((n.demands & in_place_mode) != 0) facts_.data[at_[n.operand[k]].origin].watched = true;
                if ((g.nodes.data[n.operand[k]].demands & add_to_mode) == 0 || n.arity != 2) continue;
                facts_.data[n.operand[k]].accumulator = n.operand[1 - k];
                facts_.data[at_[n.operand[1 - k]].origin].watched = true;
            }
        }
    }

    constexpr bool waits(int id) const {
        return at_[id].group == none && g.nodes.data[id].kind >= family::map &&
               g.nodes.data[id].kind <= family::contract;
    }

    constexpr void force(int id, bool insist = false) {
        if (waits(id)) place(id, insist);
    }

    constexpr void visit(int id) {
        const node& n = g.nodes.data[id];
        facts& self = facts_.data[id];
        const bool aligned = n.kind <= family::reduce || n.kind == family::splice;
        self.weight = 1;
        for (int k = n.kind >= family::splice ? 1 : 0; k < n.arity; ++k) {
            const node& from = g.nodes.data[n.operand[k]];
            const int source = from.kind == family::view ? from.operand[0] : n.operand[k];
            facts& memory = facts_.data[at_[source].origin];
            if (memory.watched)
                memory.touches =
                    touches_.push({id, from.kind == family::view ? from.view : entire, aligned, memory.touches});
            if (at_[source].group != none || g.nodes.data[source].kind < family::map) ++self.weight;
            else if (from.kind == family::view || !aligned || (n.kind != family::splice && splits_from(n, from)))
                force(source);
            else absorb(id, source);
        }
        if (n.kind == family::map) visit_map(id);
        else if (n.kind == family::contract) self.product = id;
        else if (n.kind == family::reduce) visit_reduction(id);
        else if (n.kind == family::splice) visit_splice(id);
        else visit_standalone(id);
    }

    /// Whether the operand `from` has to go through memory.
    constexpr bool splits_from(const node& n, const node& from) const {
        return (from.demands & write_mode) != 0 ||
               (!fusing_ && (from.demands & add_to_mode) == 0 && n.kind != family::splice);
    }

    /// Takes a waiting operand into the cone of `id`. A kernel has one product, and a reduction has none.
    constexpr void absorb(int id, int operand) {
        facts& self = facts_.data[id];
        const facts& from = facts_.data[operand];
        const node& n = g.nodes.data[id];
        if (from.product != none && at_[from.product].group == none && from.product != self.product) {
            if (n.kind == family::reduce) return force(operand);
            if (self.product != none && at_[self.product].group == none) {
                int rival = 0;
                while (facts_.data[n.operand[rival]].product != self.product || !waits(n.operand[rival])) ++rival;
                const bool rival_stays =
                    (g.nodes.data[operand].demands & add_to_mode) == 0 &&
                    ((g.nodes.data[n.operand[rival]].demands & add_to_mode) != 0 || self.product > from.product);
                force(rival_stays ? operand : n.operand[rival]);
                if (rival_stays) return;
            }
            self.product = from.product;
        }
        if (self.weight + from.weight > cone_limit && (g.nodes.data[operand].demands & add_to_mode) == 0)
            force(operand);
        else self.weight += from.weight;
    }

    /// A result that must replace an operand comes after that operand's other readers.
    constexpr void visit_map(int id) {
        const node& n = g.nodes.data[id];
        for (int k = 0; k < n.arity; ++k) {
            if (!facts_.data[at_[n.operand[k]].origin].watched) continue;
            const bool replaced = (n.demands & in_place_mode) != 0 ||
                                  (n.arity == 2 && facts_.data[n.operand[1 - k]].accumulator == n.operand[k]);
            if (!replaced) continue;
            force_readers(at_[n.operand[k]].origin, entire, id);
            facts_.data[id].earliest =
                greater_of(facts_.data[id].earliest, free_from(at_[n.operand[k]].origin, entire, id) / 2);
        }
    }

    constexpr void visit_reduction(int id) {
        const int accumulator = facts_.data[id].accumulator;
        if (accumulator != none && accumulator < id) {
            if (facts_.data[accumulator].product != none) force(accumulator);
            const int source =
                g.nodes.data[accumulator].kind == family::view ? g.nodes.data[accumulator].operand[0] : accumulator;
            facts_.data[id].earliest = greater_of(at_[source].group, facts_.data[source].ready) + 1;
        }
        place(id, false);
    }

    constexpr void visit_standalone(int id) {
        const node& n = g.nodes.data[id];
        if (n.kind == family::scatter) force(n.operand[0]), force_readers(at_[id].origin, entire, id);
        const step_kind kind = n.kind == family::cumsum   ? step_kind::cumsum
                               : n.kind == family::gather ? step_kind::gather
                                                          : step_kind::scatter;
        at_[id].group = plan_.groups.push(
            {kind, g.nodes.data[n.kind == family::scatter ? n.operand[1] : id].shape, 0, none, none, 0, 0, 0});
        if (n.kind == family::scatter) record_write(id, entire);
    }

    constexpr void visit_splice(int id) {
        const node& n = g.nodes.data[id];
        const int origin = at_[id].origin;
        const int value = n.operand[1];
        force(origin);
        force_readers(origin, n.view, id);
        // What still waits is in the value's own cone. If that reads the region out of step, the store has to follow
        // it.
        for (int t = facts_.data[origin].touches; t != none; t = touches_.data[t].next)
            if (touches_.data[t].node != id && at_[touches_.data[t].node].group == none &&
                !in_step(touches_.data[t], n.view, id) && !provably_disjoint(g, touches_.data[t].view, n.view))
                force(value);
        facts_.data[id].earliest = free_from(origin, n.view, id) / 2;
        const int group = at_[value].group;
        if (group != none && plan_.groups.data[group].kind > step_kind::product && facts_.data[value].uses == 1 &&
            group >= facts_.data[id].earliest)
            at_[id].group = group;
        else place(id, false);
        at_[id].floor = free_from(origin, n.view, id);
        record_write(id, n.view);
    }

    constexpr void record_write(int id, int view) {
        const int base = g.nodes.data[id].operand[0];
        facts_.data[id].ready = greater_of(at_[id].group, facts_.data[base].ready);
        // The updates of one variable are known not to meet.
        if (base < g.ports.size && g.ports.data[base].kind == port_kind::var) return;
        facts& memory = facts_.data[at_[id].origin];
        memory.touches = touches_.push({id, view, false, memory.touches});
    }

    /// Whether one loop can make this read and let `writer` overwrite `view`.
    constexpr bool in_step(const touch& read, int view, int writer) const {
        const node& n = g.nodes.data[writer];
        return read.aligned && read.view == view &&
               (n.kind != family::splice || (g.nodes.data[n.operand[1]].demands & write_mode) == 0);
    }

    /// Places the waiting readers of a region, except those in the cone of `writer`.
    constexpr void force_readers(int origin, int view, int writer) {
        vector<int> others;
        bool collected = false;
        for (int t = facts_.data[origin].touches; t != none; t = touches_.data[t].next) {
            const touch& read = touches_.data[t];
            if (at_[read.node].group != none || read.node == writer || provably_disjoint(g, read.view, view)) continue;
            if (!collected) collect(writer), collected = true;
            if (facts_.data[read.node].stamp != stamp_) others.push(read.node);
        }
        for (const int reader : others) force(reader, true);
    }

    /// When a region may be overwritten, as `placement::floor` counts.
    constexpr int free_from(int origin, int view, int writer) const {
        int floor = g.nodes.data[writer].kind == family::splice ? 2 * (at_[origin].group + 1) : 0;
        for (int t = facts_.data[origin].touches; t != none; t = touches_.data[t].next) {
            const touch& other = touches_.data[t];
            const int after = 2 * at_[other.node].group + 2;
            if (after > floor && other.node != writer && !provably_disjoint(g, other.view, view))
                floor = in_step(other, view, writer) ? after - 1 : after;
        }
        return floor;
    }

    /// Fills `cone_` with `root` and all that waits beneath it, and returns their number.
    constexpr int collect(int root) {
        int count = 1;
        cone_.data[0] = root;
        facts_.data[root].stamp = ++stamp_;
        for (int i = 0; i < count; ++i) {
            const node& n = g.nodes.data[cone_.data[i]];
            for (int k = n.kind == family::splice ? 1 : 0; k < n.arity; ++k) {
                const int from = n.operand[k];
                if (at_[from].group == none && facts_.data[from].stamp != stamp_ &&
                    g.nodes.data[from].kind >= family::map)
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
        needs all;
        for (int i = 0; i < count; ++i) {
            const node& n = g.nodes.data[cone_.data[i]];
            const int earliest = facts_.data[cone_.data[i]].earliest;
            all.has_product = all.has_product || n.kind == family::contract, ++all.weight;
            if (earliest > all.earliest) all.earliest = earliest;
            for (int k = n.kind == family::splice ? 1 : 0; k < n.arity; ++k) {
                const node& from = g.nodes.data[n.operand[k]];
                const int source = from.kind == family::view ? from.operand[0] : n.operand[k];
                const int group =
                    g.nodes.data[source].kind >= family::splice ? facts_.data[source].ready : at_[source].group;
                if (facts_.data[source].stamp == stamp_ || from.kind == family::constant) continue;
                ++all.weight;
                if (group == none || group < all.earliest) continue;
                const bool in_register = g.nodes.data[source].kind <= family::contract && n.kind != family::contract &&
                                         (n.kind == family::splice || !splits_from(n, g.nodes.data[source])) &&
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
               (candidate.reduced == 0 || candidate.reduced == root.attribute) &&
               (index != cone.related || cone.depth < depth_limit);
    }

    constexpr int choose_group(const node& root, int shape_index, const needs& cone, bool insist) const {
        const int count = plan_.groups.size;
        if (cone.has_product || cone.earliest >= count) return none;
        const bool related =
            cone.related == cone.earliest || (fusing_ && root.kind == family::splice && cone.earliest > 0);
        if (related && plan_.groups.data[cone.earliest].weight < 2 * group_limit &&
            fits(cone.earliest, root, shape_index, cone))
            return cone.earliest;
        for (int index = count - 1; fusing_ && index >= cone.earliest && index >= count - 4; --index)
            if (plan_.groups.data[index].kind == step_kind::loop && plan_.groups.data[index].weight < group_limit &&
                fits(index, root, shape_index, cone) &&
                (insist || root.kind == family::splice ||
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
            g.nodes.data[n.kind == family::reduce   ? n.operand[0]
                         : n.kind == family::splice ? n.operand[1]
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
            chosen.reduced = n.attribute, chosen.kept_shape = n.shape,
            chosen.spread = add_spread(shape_index, n.attribute);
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
    vector<touch> touches_;
    vector<int> cone_;
    int stamp_ = 0;
};

constexpr void fuse(schedule& plan, bool fusing) { fuser(plan, fusing).run(); }

}  // namespace weft::detail
