#pragma once

#include <weft/backend/cuda/body.hpp>
#include <weft/backend/cuda/line_records.hpp>

// Turns a loop or a product of a plan into types. Equal steps become the same type.

namespace weft::detail::gpu::inline WEFT_ISA {

/// The slots of a step's reductions. A product has one, for its sum.
constexpr int slots_of(const step& each) {
    return each.kind == step_kind::product ? 1 : is_reduction(each) ? each.slots : 0;
}

/// A product as a reduction: its sum is in the first slot.
template <class T, class Wide>
struct finished_product {
    using type = T;

    template <class Cursor, class Values>
    WEFT_BODY static void run(Cursor& at, const Values&, chunk<T, 1>& to) {
        to.at[0] = static_cast<T>(from_bits<Wide>(at.slot[0]));
    }
};

/// A product is its epilogue alone, or a reduction over K whose epilogue runs once for each result. That reduction
/// sums in the type of other reductions, or in its own.
enum class product_form : unsigned char { tail, wide_sum, own_sum };

template <class T, product_form Form>
using product_sum_t = std::conditional_t<Form == product_form::wide_sum, ops::sum_t<T>, T>;

template <class Block, int Line, int... Edges>
constexpr auto place_type(std::integer_sequence<int, Edges...>) {
    constexpr place_record it = Block::lines.at[Line].place;
    if constexpr (it.kind == place_kind::literal) return in_code<it.value>{};
    else if constexpr (it.kind == place_kind::slot) return in_slot<it.number>{};
    else
        return on_route<it.from, it.number, it.like, it.value,
                        edge<it.edges[Edges].axis, it.edges[Edges].rule, it.edges[Edges].number>...>{};
}

template <class Block, int Line, product_form Form, class... Operands>
constexpr auto line_type() {
    constexpr line_record line = Block::lines.at[Line];
    using T = element_t<line.type>;
    if constexpr (line.arity > int{sizeof...(Operands)}) {
        constexpr int k = sizeof...(Operands);
        return line_type<Block, Line, Form, Operands..., value_in<element_t<line.operand_type[k]>, line.operand[k]>>();
    } else if constexpr (line.act == action::apply) {
        return applying<T, described_t<line.op>, Operands...>{};
    } else if constexpr (line.act == action::test) {
        return testing<line.goes_on_if, Operands...>{};
    } else if constexpr (line.act == action::reduce) {
        return reducing<T, element_t<line.total_type>, described_t<line.op>, line.place.number, Operands...>{};
    } else if constexpr (line.place.kind == place_kind::product) {
        if constexpr (Form == product_form::tail) return applying<T, ops::copy, value_in<T, product_line>>{};
        else return finished_product<T, product_sum_t<T, Form>>{};
    } else {
        using place = decltype(place_type<Block, Line>(std::make_integer_sequence<int, line.place.edge_count>{}));
        if constexpr (line.act == action::load) return loading<T, place>{};
        else if constexpr (line.act == action::gather)
            return gathering<T, place, line.lookup, line.index_offset, Operands...>{};
        else if constexpr (line.joins == opcode::none) return storing<T, ops::copy, place, Operands...>{};
        else if constexpr (line.joins == opcode::add) return storing<T, ops::add, place, Operands...>{};
        else return storing<T, ops::subtract, place, Operands...>{};
    }
}

/// The type that `phases()` returns is the code of the step: a `phase_list`, or for an epilogue alone its one phase.
template <const schedule& Plan, int Step, product_form Form = product_form::wide_sum>
class step_types {
    static constexpr step each = Plan.steps.data[Step];

    template <int Phase, bool PerResult, int... Lines>
    static constexpr auto phase_with(std::integer_sequence<int, Lines...>) {
        return phase_of<PerResult, decltype(line_type<described_lines<Plan, Step, Phase, Lines / line_block::size>,
                                                      Lines % line_block::size, Form>())...>{};
    }

    template <int Phase, bool PerResult = false>
    static constexpr auto plain_phase() {
        return phase_with<Phase, PerResult>(
            std::make_integer_sequence<int, describer_of<Plan, Step>().line_count(Phase)>{});
    }

    template <int Phase>
    static constexpr auto phase_type() {
        constexpr phase loop = Plan.phases.data[each.first_phase + Phase];
        using code = decltype(plain_phase<Phase, (loop.per_result || each.kind == step_kind::product)>());
        if constexpr (iterates(each, loop))
            return iterating<code, describer_of<Plan, Step>().condition_slot(Phase),
                             describer_of<Plan, Step>().loop_of(Phase).length != unbounded>{};
        else return code{};
    }

    /// The kernels of a product of matrices find even a constant operand in memory.
    template <class T, int Side>
    static constexpr auto factor() {
        if constexpr (Form == product_form::wide_sum && is_matrix_product(each))
            return loading<T, on_route<origin_kind::memory, Side, Side>>{};
        else return line_type<described_lines<Plan, Step, factor_phase, 0>, Side, Form>();
    }

    template <int... Phases>
    static constexpr auto phases_with(std::integer_sequence<int, Phases...>) {
        if constexpr (each.iterates) {
            return phase_list<decltype(plain_phase<holding_phase>()), decltype(phase_type<0>()),
                              decltype(plain_phase<releasing_phase>())>{};
        } else if constexpr (each.kind != step_kind::product) {
            return phase_list<decltype(phase_type<Phases>())...>{};
        } else if constexpr (Form != product_form::tail) {
            constexpr element_type left = Plan.accesses.data[each.first_access].type;
            constexpr element_type right = Plan.accesses.data[each.first_access + 1].type;
            using T = element_t<compute_type_of(left)>;
            using terms =
                phase_of<false, decltype(factor<element_t<left>, 0>()), decltype(factor<element_t<right>, 1>()),
                         applying<T, ops::multiply, widened_in<element_t<left>, 0>, widened_in<element_t<right>, 1>>,
                         reducing<T, product_sum_t<T, Form>, ops::sum, 0, value_in<T, 2>>>;
            return phase_list<terms, decltype(phase_type<0>())>{};
        } else {
            return phase_type<0>();
        }
    }

public:
    static constexpr auto phases() { return phases_with(std::make_integer_sequence<int, each.phase_count>{}); }

    static constexpr int routes = routes_before(Plan, each, end_of_routes(Plan, each));
    static constexpr int slots = each.iterates ? routes : each.has_item_loops ? each.slots : slots_of(each);
    static constexpr int edges = describer_of<Plan, Step>().edge_count();
    static constexpr int lookups = lookups_before(Plan, each, end_of_routes(Plan, each));
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
