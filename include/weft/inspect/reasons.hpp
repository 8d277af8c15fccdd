#pragma once

#include <string>
#include <vector>
#include <weft/inspect/account.hpp>
#include <weft/passes/graph/addends.hpp>

// Says why a plan has each of its temporaries and copies.

namespace weft::detail::inline WEFT_ISA {

class reasons {
public:
    explicit reasons(const account& figures)
        : figures_(figures), plan_(figures.plan), readings_(static_cast<std::size_t>(plan_.nodes.size)) {
        for (const int id : plan_.members)
            for (int k = is_mutation(plan_.nodes[id].kind) ? 1 : 0; k < plan_.nodes[id].arity; ++k)
                if (const int from = operand_of(plan_, plan_.nodes[id], k);
                    group_of(beneath(plan_, from)) != group_of(id))
                    readings_[static_cast<std::size_t>(origin_of(plan_, beneath(plan_, from)))].push_back({id, from});
    }

    std::string for_temporary(int b) const {
        if (is_working_memory(plan_.buffers[b]) && plan_.steps[plan_.buffers[b].owner].sums_tiles)
            return "a product keeps its sums from tile to tile";
        if (is_working_memory(plan_.buffers[b]))
            return plan_.steps[plan_.buffers[b].owner].kind == step_kind::product
                       ? "a product keeps its right operand packed"
                       : "a scatter adds up many terms in double";
        if (plan_.buffers[b].older_carry != none)
            return "two carries alternate, and change back through it after an odd number of iterations";
        if (is_second_buffer(plan_.buffers[b])) return "a carry alternates with it, since it reads its own neighbours";
        if (is_cached(plan_.buffers[b])) return "it keeps work on weights from call to call";
        const int id = plan_.buffers[b].value;
        const node& n = plan_.nodes[id];
        if (n.code == opcode::copy && n.role != node_role::moved) return "a copy: " + for_copy(id);
        if ((n.flags.demands & write_mode) != 0) return "must<mode::write> demands it";
        if (n.kind == family::result && is_scratch(plan_, id)) return "the scratch space of " + name_of_node(id);
        if (n.kind == family::result && is_carry(plan_, n)) return "a loop carries it";
        const std::string what = n.kind == family::uninitialized ? "pieces are joined in it, and " : "";
        const std::vector<reading>& readers = readings_[static_cast<std::size_t>(id)];
        if (readers.empty())
            return n.kind == family::result ? name_of_node(id) + " cannot skip this result"
                                            : "a part of it is overwritten";
        for (const reading& each : readers)
            if (const std::string why = forced_by(id, each); !why.empty()) return what + why;
        return what + "a later kernel reads it (" + reader_of(readers[0]) + "), and " +
               why_apart(id, readers[0].reader);
    }

    /// Why a kernel takes a value from an earlier one by way of a port, if it does. A temporary has its own reason.
    std::string for_cut(int group_index) const {
        for (const int id : figures_.members_of(group_index)) {
            for (int k = first_read(plan_.nodes[id].kind); k < plan_.nodes[id].arity; ++k) {
                const reading each{.reader = id, .operand = operand_of(plan_, plan_.nodes[id], k)};
                const int source = beneath(plan_, each.operand);
                if (!is_fusible(plan_.nodes[source]) || group_of(source) == group_index) continue;
                if (const int b = plan_.placements[source].buffer; b >= plan_.ports.size && !is_alias(plan_.buffers[b]))
                    continue;
                const std::string why = forced_by(source, each);
                return "from the kernel of " + reader_of({.reader = source, .operand = source}) + ": " +
                       (why.empty() ? why_apart(source, id) : why);
            }
        }
        return "";
    }

    /// `id` is a copy, or an insert_slice of a value from another kernel.
    std::string for_copy(int id) const {
        const node& n = plan_.nodes[id];
        if (n.kind == family::insert_slice) return why_deferred(id);

        if (n.role == node_role::plain) return "the graph asks for it";
        if (n.role == node_role::needs_packing)
            return "a reshape or a declared view needs packed elements, and the strides are free";
        if (n.role == node_role::needs_memory)
            return "constants or indices have to be in memory for the kernel that goes on with them";
        if (n.role == node_role::still_needed) return "a part of the tensor is written, and the old value has to stay";
        if (n.role == node_role::being_overwritten) return "the elements move within the memory that they come from";
        return "the value lies in other memory than it is assigned to";
    }

private:
    struct reading {
        int reader;
        int operand;
    };

    int group_of(int id) const { return plan_.placements[id].group; }
    std::string name_of_node(int id) const { return std::string(figures_.node_at(id).name()); }

    std::string reader_of(const reading& each) const {
        const std::string line = figures_.lines_of({&each.reader, 1});
        return name_of_node(each.reader) + (line.empty() ? "" : " at " + line);
    }

    std::string why_deferred(int insertion) const {
        const int value = plan_.nodes[insertion].operand[1];
        if (plan_.placements[insertion].floor > 2 * group_of(value) + 1)
            return "its destination is still in use when it is computed";
        return "the value is needed in two places";
    }

    /// What about a reading rules registers out, if anything.
    std::string forced_by(int id, const reading& each) const {
        const node& n = plan_.nodes[id];
        const node& reader = plan_.nodes[each.reader];
        if (reader.kind == family::insert_slice)
            return "it waits for its assignment at " + figures_.lines_of({&each.reader, 1}) + ": " +
                   why_deferred(each.reader);
        if (reads_memory(reader, reader.operand[0] == each.operand ? 0 : 1))
            return reader_of(each) + " takes its operands from memory";
        if (plan_.nodes[each.operand].kind == family::view) return reader_of(each) + " reads it through a view";
        if (n.kind == family::result && reader.kind == family::map && reader.code == opcode::add)
            return name_of_node(id) + why_not_added(n, reader.operand[reader.operand[0] == id ? 1 : 0]) +
                   reader_of(each);
        if (needs_step(n.kind) && !is_fusible(n))
            return name_of_node(id) + " stores its result in memory, for " + reader_of(each);
        return "";
    }

    const char* why_not_added(const node& result, int accumulator) const {
        if ((result.op->kernel.modes & add_to_mode) == 0) return " has no add_to, for ";
        if (reads_from(plan_, plan_.nodes[result.operand[0]], accumulator)) return " reads the accumulator of ";
        return " cannot add_to: the other side is read-only, still in use, or not in memory by then, in ";
    }

    /// The first obstacle that there is to one kernel for `id` and its reader.
    std::string why_apart(int id, int reader) const {
        const group& first = plan_.groups[group_of(id)];
        const group& second = plan_.groups[group_of(reader)];
        if (plan_.nodes[id].flags.invariant != plan_.nodes[reader].flags.invariant) return "only the first is hoisted";
        if (const char* why = why_unlike(first, second); *why != 0) return why;
        bool overwrites = false;
        for (const int member : figures_.members_of(group_of(reader))) {
            const node& n = plan_.nodes[member];
            overwrites = overwrites || is_mutation(n.kind);
            for (int k = first_read(n.kind); k < n.arity; ++k)
                if (const std::string why = why_later(member, operand_of(plan_, n, k), group_of(id)); !why.empty())
                    return why;
        }
        if (first.before_gate && overwrites) return "the gate lies between the two";
        if (first.weight + second.weight > target_of(plan_).fusion.kernel_weight) return "one kernel would be too long";
        if (overwrites) return "that kernel has to wait until its destination is free";
        return first.reduced != 0 && second.reduced != 0 ? "the chain of reductions is too long"
                                                         : "the two are not fused";
    }

    const char* why_unlike(const group& first, const group& second) const {
        if (second.kind == step_kind::product)
            return first.kind == step_kind::product ? "a kernel has only one product"
                                                    : "a product starts a kernel of its own";
        if (first.kind == step_kind::product && second.reduced != 0)
            return "a product does not share a kernel with a reduction";
        if (first.reduced != 0 && second.reduced != 0 && first.reduced != second.reduced)
            return "the two reduce different axes";
        if ((first.scatters && second.reduced != 0) || (first.reduced != 0 && second.scatters))
            return "a scatter does not share a kernel with a reduction";
        const auto bars_item_loops = [](const group& it) {
            return it.kind == step_kind::product || it.reduced != 0 || it.scatters || it.has_border;
        };
        if ((first.item_loops > 0 && bars_item_loops(second)) || (second.item_loops > 0 && bars_item_loops(first)))
            return "a loop of each item shares its kernel only with pointwise work that has no border and no scatter";
        if (first.shape != second.shape && first.kept_shape != second.shape)
            return "the two loop over different shapes";
        const auto has_special_loads = [&](const step& each) {
            return &plan_.groups[each.group] == &second && (each.gathers || each.has_border);
        };
        return first.kind == step_kind::product && std::ranges::any_of(plan_.steps, has_special_loads)
                   ? "the epilogue of a product takes neither a border nor an index"
                   : "";
    }

    /// Whether an operand of `reader` keeps its kernel from being the group `earlier`.
    std::string why_later(int reader, int operand, int earlier) const {
        const int source = beneath(plan_, operand);
        const int index = group_of(source);
        const bool is_viewed =
            source != operand && index == earlier && plan_.nodes[operand].view != plan_.groups[index].spread;
        if (index == group_of(reader) || (index <= earlier && !is_viewed)) return "";
        return reader_of({.reader = reader, .operand = operand}) + " in that kernel " +
               (is_viewed ? "reads the first through a view" : "needs a kernel between the two");
    }

    const account& figures_;
    const schedule& plan_;
    std::vector<std::vector<reading>> readings_;  ///< of each origin, by other kernels
};

}  // namespace weft::detail::inline WEFT_ISA
