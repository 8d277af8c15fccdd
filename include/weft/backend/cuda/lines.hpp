#pragma once

#include <weft/backend/cuda/body.hpp>
#include <weft/backend/cuda/loop_nest.hpp>
#include <weft/ops/arithmetic.hpp>

// Turns a loop or a product of a plan into types. Equal steps become the same type.

namespace weft::detail::gpu::inline WEFT_ISA {

constexpr origin_kind origin_of(const schedule& plan, const access& it) {
    if (it.kind != access_kind::memory)
        return it.kind == access_kind::slot      ? origin_kind::slot
               : it.kind == access_kind::product ? origin_kind::product
               : it.kind == access_kind::iota    ? origin_kind::iota
                                                 : origin_kind::immediate;
    if (it.view == entire) return origin_kind::memory;
    const view_map& map = plan.views.data[it.view];
    for (int j = 0; j < plan.shapes.data[map.shape].rank; ++j)
        if (map.axis[j] != none) return origin_kind::memory;
    return origin_kind::single;
}

/// A product has one, for its sum.
constexpr int slots_of(const step& each) { return each.kind == step_kind::product ? 1 : each.slots; }

/// A product as a reduction: its sum is in the first slot.
template <class T, class Wide>
struct finished_product {
    using type = T;

    template <class Cursor, class Values>
    WEFT_BODY static void run(Cursor& at, Values&, chunk<T, 1>& to) {
        to.at[0] = static_cast<T>(from_bits<Wide>(at.slot[0]));
    }
};

/// A product is its epilogue alone, or a reduction over K whose epilogue runs once for each result. That reduction
/// sums in the type of other reductions, or in its own.
enum class product_form : unsigned char { tail, wide_sum, own_sum };

/// The type that `phases()` returns is the code of the step: a `phase_list`, or for an epilogue alone its one phase.
template <const schedule& Plan, int Step, product_form Form = product_form::wide_sum>
class step_types {
    static constexpr step each = Plan.steps.data[Step];

    template <class T>
    using sum_of = std::conditional_t<Form == product_form::wide_sum, ops::sum_t<T>, T>;

    template <int Access>
    static constexpr auto load() {
        constexpr access it = Plan.accesses.data[Access];
        using T = element_t<it.type>;
        constexpr bits figure = it.kind == access_kind::slot ? it.source : routes_before(Plan, each, Access);
        if constexpr (it.kind == access_kind::product && Form != product_form::tail)
            return finished_product<T, sum_of<T>>{};
        else return loading<T, origin_of(Plan, it), figure>{};
    }

    /// The kernels of a product of matrices find even a constant operand in memory.
    template <int Side>
    static constexpr auto factor() {
        using T = element_t<Plan.accesses.data[each.first_access].type>;
        if constexpr (Form == product_form::wide_sum && is_matrix_product(each))
            return loading<T, origin_kind::memory, Side>{};
        else return load<each.first_access + Side>();
    }

    template <int Line, int... Ks>
    static constexpr auto apply(std::integer_sequence<int, Ks...>) {
        constexpr instruction line = Plan.instructions.data[Line];
        return applying<element_t<line.type>, described_t<line.op>, line.operand[Ks]...>{};
    }

    template <int Line, int Access>
    static constexpr auto store() {
        constexpr instruction line = Plan.instructions.data[Line];
        constexpr access to = Plan.accesses.data[Access];
        using T = element_t<line.type>;
        if constexpr (line.act == action::reduce && line.arity > 1)
            return reducing<T, T, described_t<line.op>, to.source, line.operand[0], line.operand[1]>{};
        else if constexpr (line.act == action::reduce)
            return reducing<T, element_t<to.type>, described_t<line.op>, to.source, line.operand[0]>{};
        else if constexpr (to.kind == access_kind::slot) return keeping<T, to.source, line.operand[0]>{};
        else {
            using joining = std::conditional_t<line.code == opcode::subtract, ops::subtract, ops::add>;
            return storing<T, std::conditional_t<line.mode == add_to_mode, joining, ops::copy>,
                           routes_before(Plan, each, Access), line.operand[0]>{};
        }
    }

    template <int Line, int FirstAccess>
    static constexpr auto line_type() {
        constexpr instruction line = Plan.instructions.data[Line];
        if constexpr (line.act == action::literal)
            return loading<element_t<line.type>, origin_kind::literal, line.literal>{};
        else if constexpr (line.act == action::load) return load<FirstAccess + line.access>();
        else if constexpr (line.act == action::apply) return apply<Line>(std::make_integer_sequence<int, line.arity>{});
        else return store<Line, FirstAccess + line.access>();
    }

    template <int Phase, int... Lines>
    static constexpr auto phase_with(std::integer_sequence<int, Lines...>) {
        constexpr phase loop = Plan.phases.data[Phase];
        constexpr int first = Plan.bodies.data[loop.body].first;
        constexpr bool per_result = loop.per_result || each.kind == step_kind::product;
        return phase_of<per_result, decltype(line_type<first + Lines, loop.first_access>())...>{};
    }

    template <int Phase>
    static constexpr auto phase_type() {
        return phase_with<Phase>(
            std::make_integer_sequence<int, Plan.bodies.data[Plan.phases.data[Phase].body].count>{});
    }

    template <int... Phases>
    static constexpr auto phases_with(std::integer_sequence<int, Phases...>) {
        if constexpr (each.kind != step_kind::product) {
            return phase_list<decltype(phase_type<each.first_phase + Phases>())...>{};
        } else if constexpr (Form != product_form::tail) {
            constexpr element_type type = Plan.accesses.data[each.first_access].type;
            using T = element_t<type>;
            using terms = phase_of<false, decltype(factor<0>()), decltype(factor<1>()),
                                   applying<T, ops::multiply, 0, 1>, reducing<T, sum_of<T>, ops::sum, 0, 2>>;
            return phase_list<terms, decltype(phase_type<each.first_phase>())>{};
        } else {
            return phase_type<each.first_phase>();
        }
    }

public:
    static constexpr auto phases() { return phases_with(std::make_integer_sequence<int, each.phase_count>{}); }

    static constexpr int routes = routes_before(Plan, each, end_of_routes(Plan, each));
    static constexpr int slots = slots_of(each);
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
