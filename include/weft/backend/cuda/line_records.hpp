#pragma once

#include <weft/backend/cuda/loop_nest.hpp>
#include <weft/backend/cuda/places.hpp>
#include <weft/ops/arithmetic.hpp>

// All that the type of an instruction depends on, as plain values. nvcc copies a whole plan for each constant
// expression that names it, and never frees the copy. So one expression describes a block of instructions.

namespace weft::detail::gpu::inline WEFT_ISA {

enum class place_kind : unsigned char { route, slot, literal, product };

struct edge_record {
    int axis;  ///< of the kernel
    border_rule rule;
    int number;
};

struct place_record {
    place_kind kind = place_kind::literal;
    origin_kind from = origin_kind::memory;
    int number = 0;  ///< of the route or the slot
    int like = 0;
    bits value = 0;  ///< the literal, or what fills a border
    int edge_count = 0;
    edge_record edges[max_rank]{};
};

struct line_record {
    action act = action::load;
    element_type type = element_type::boolean;
    const operation* op = nullptr;
    int arity = 0;
    int operand[max_map_operands]{};
    element_type operand_type[max_map_operands]{};
    place_record place{};
    element_type total_type = element_type::boolean;  ///< of a reduction
    opcode joins = opcode::none;                      ///< of a store that adds or subtracts
    int lookup = none;                                ///< of a gather
    bits index_offset = 0;                            ///< likewise
    bool goes_on_if = true;                           ///< of a test
};

struct line_block {
    static constexpr int size = 32;

    line_record at[size];
};

/// Beside its own phases, a kernel that runs the iterations of a scan has one that loads what it holds into slots, and
/// one that stores the carries from there. Each has two lines for each access.
inline constexpr int holding_phase = -1;
inline constexpr int releasing_phase = -2;

/// The two operands of a product, as loads.
inline constexpr int factor_phase = -3;

constexpr origin_kind origin_of(const schedule& plan, const step& each, const access& it) {
    if (!has_buffer(it.kind)) return it.kind == access_kind::iota ? origin_kind::iota : origin_kind::immediate;
    if (it.view == entire || each.iterates) return origin_kind::memory;
    const view_map& map = plan.views.data[it.view];
    for (int j = 0; j < plan.shapes.data[map.shape].rank; ++j)
        if (map.axis[j] != none) return origin_kind::memory;
    return origin_kind::single;
}

/// Describes the lines of one step, which has at most `Edges` edges.
template <int Edges>
class line_describer {
public:
    constexpr line_describer(const schedule& plan, int index)
        : plan_(plan), index_(index), step_(plan.steps.data[index]), edges_(plan, step_) {}

    constexpr int edge_count() const { return edges_.count; }

    /// `number` counts from the step's first phase.
    constexpr int line_count(int number) const {
        if (number == factor_phase) return 2;
        if (number < 0) return 2 * (end_of_routes(plan_, step_) - step_.first_access);
        return plan_.bodies.data[plan_.phases.data[step_.first_phase + number].body].count;
    }

    constexpr line_block block(int number, int first) const {
        line_block made{};
        for (int i = first, end = lesser(first + line_block::size, line_count(number)); i < end; ++i)
            made.at[i - first] = number == factor_phase
                                     ? load_of(step_.first_access + i, place_of(step_.first_access + i))
                                 : number < 0 ? move_held(i, number == releasing_phase)
                                              : describe(plan_.phases.data[step_.first_phase + number], i);
        return made;
    }

    /// Of a phase that iterates.
    constexpr const region& loop_of(int number) const {
        const int own = plan_.phases.data[step_.first_phase + number].region;
        return own != none ? plan_.regions.data[own] : scanned();
    }

    /// The slot of the condition of a phase that iterates, or `none`. A kernel stores that of its scan.
    constexpr int condition_slot(int number) const {
        const phase& loop = plan_.phases.data[step_.first_phase + number];
        if (loop.region != none) return slot_of_condition(plan_, loop);
        if (scanned().condition == none) return none;
        int s = step_.first_access;
        while (plan_.accesses.data[s].mode == no_mode || port_of(s) != scanned().condition) ++s;
        return place_of(s).number;
    }

private:
    // Of a kernel that runs the iterations of a scan, whose head is the step before.
    constexpr const region& scanned() const { return plan_.regions.data[plan_.steps.data[index_ - 1].region]; }

    constexpr int port_of(int s) const {
        return plan_.accesses.data[s].source - statement_of(plan_, plan_.steps.data[index_ - 1]).iterations.first_port;
    }

    /// Whether all iterations find the same elements at an access.
    constexpr bool is_held(int s) const {
        if (!step_.iterates || plan_.accesses.data[s].kind != access_kind::memory) return false;
        const region& body = scanned();
        return port_of(s) < body.carries || (port_of(s) >= body.carries + body.sliced && port_of(s) < body.inputs);
    }

    constexpr place_record route_of(int s) const {
        const access& it = plan_.accesses.data[s];
        place_record made{.kind = place_kind::route,
                          .from = origin_of(plan_, step_, it),
                          .number = routes_before(plan_, step_, first_alike(plan_, step_, s, false)),
                          .like = routes_before(plan_, step_, first_alike(plan_, step_, s, true))};
        if (!has_border(plan_, it.view)) return made;
        made.value = plan_.borders.data[plan_.views.data[it.view].border].fill;
        for (int axis = 0; axis < plan_.shapes.data[step_.shape].rank; ++axis)
            if (const edge_terms own = edge_of(plan_, it, axis); own.rule != border_rule::inside)
                made.edges[made.edge_count++] = {
                    .axis = position_of_axis(plan_, step_, axis), .rule = own.rule, .number = edges_.number_of(own)};
        return made;
    }

    /// What is held has the slot of its first access.
    constexpr place_record place_of(int s) const {
        const access& it = plan_.accesses.data[s];
        if (it.kind == access_kind::product) return {.kind = place_kind::product};
        if (it.kind == access_kind::slot) return {.kind = place_kind::slot, .number = it.source};
        if (!is_held(s)) return route_of(s);
        return {.kind = place_kind::slot, .number = first_alike(plan_, step_, s, false) - step_.first_access};
    }

    constexpr line_record load_of(int s, const place_record& from) const {
        return {.type = plan_.accesses.data[s].type, .place = from};
    }

    /// An access that needs no move gets two idle literals.
    constexpr line_record move_held(int position, bool releases) const {
        const int s = step_.first_access + position / 2;
        const access& it = plan_.accesses.data[s];
        if (!is_held(s) || (releases ? it.mode == no_mode : first_alike(plan_, step_, s, false) != s)) return {};
        if (position % 2 == 0) return load_of(s, releases ? place_of(s) : route_of(s));
        return {.act = action::store,
                .type = it.type,
                .arity = 1,
                .operand = {position - 1},
                .operand_type = {it.type},
                .place = releases ? route_of(s) : place_of(s)};
    }

    constexpr line_record describe(const phase& loop, int position) const {
        const instruction* const lines = plan_.instructions.data + plan_.bodies.data[loop.body].first;
        const instruction& line = lines[position];
        if (line.act == action::literal) return {.type = line.type, .place = {.value = line.literal}};
        line_record made{.act = line.act, .type = line.type, .op = line.op, .arity = line.arity};
        for (int k = 0; k < line.arity; ++k) {
            made.operand[k] = line.operand[k];
            made.operand_type[k] = lines[line.operand[k]].type;
        }
        made.goes_on_if = line.is_due_if_set;
        if (line.access == none) return made;
        const int s = loop.first_access + line.access;
        made.place = place_of(s);
        made.total_type = line.arity > 1 ? line.type : plan_.accesses.data[s].type;
        if (line.mode == add_to_mode) made.joins = line.code == opcode::subtract ? line.code : opcode::add;
        if (line.act == action::gather) made.lookup = lookups_before(plan_, step_, s);
        made.index_offset = line.literal;
        return made;
    }

    const schedule& plan_;
    int index_;
    const step& step_;
    edge_list<Edges> edges_;
};

/// Room for the edges of a step, even if all differ.
constexpr int most_edges(const schedule& plan, const step& each) {
    return each.has_border ? each.access_count * plan.shapes.data[each.shape].rank : 0;
}

template <const schedule& Plan, int Step>
constexpr auto describer_of() {
    return line_describer<most_edges(Plan, Plan.steps.data[Step])>(Plan, Step);
}

template <const schedule& Plan, int Step, int Phase, int Number>
struct described_lines {
    static constexpr line_block lines = describer_of<Plan, Step>().block(Phase, Number* line_block::size);
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
