#pragma once

#include <utility>
#include <weft/backend/reference/interpreter.hpp>
#include <weft/ops/user_call.hpp>

namespace weft::detail::plain::inline WEFT_ISA {

template <int Result>
inline constexpr store_mode written = write_mode;

/// The kernel of a call, with `write_mode` for each result.
template <class Op, int... Results>
constexpr call_function writing(std::integer_sequence<int, Results...>) {
    return &Op::template invoke<ops::for_reference, written<Results>...>;
}

/// The entries of `enclosed` count on from the nodes.
constexpr const node* entry_at(const schedule& plan, int id) {
    return id < plan.nodes.size ? plan.nodes.data + id : plan.enclosed.data + (id - plan.nodes.size);
}

/// The type that the operation of a map or a reduction takes.
constexpr element_type operand_type(const schedule& plan, int id) {
    int first = 0;
    for (const region& body : plan.regions)
        if (plan.nodes.size + body.first <= id) first = plan.nodes.size + body.first;
    const node& n = *entry_at(plan, id);
    return entry_at(plan, first + n.operand[0])->type;
}

/// A region starts with no result, so the count ends with the graph or the body that the call is in.
constexpr int count_results(const schedule& plan, int call) {
    int id = call + 1;
    while (id < plan.placements.size && entry_at(plan, id)->kind == family::result) ++id;
    return id - call - 1;
}

template <const schedule& Plan, int Id>
constexpr node_function function_of() {
    constexpr node n = *entry_at(Plan, Id);
    if constexpr (Plan.placements[Id].buffer == none) return {};
    else if constexpr (n.kind == family::map && n.code != opcode::cast)
        return {.element = &apply_to_bits<described_t<n.op>, element_t<operand_type(Plan, Id)>>};
    else if constexpr (n.kind == family::reduce)
        return {.reduction = reduction_on_bits<described_t<n.op>, element_t<operand_type(Plan, Id)>>::functions};
    else if constexpr (n.kind == family::cumsum)
        return {.reduction = reduction_on_bits<ops::sum, element_t<n.type>>::functions};
    else if constexpr (n.kind == family::call && !is_scan(n))
        return {.kernel = writing<described_t<n.op>>(std::make_integer_sequence<int, count_results(Plan, Id)>{})};
    else return {};
}

/// It is a template so that `weft::precompiled` can hold it.
template <class Later = void>
void interpret(frame& call, const node_function* functions) {
    deferred<unwatched, Later> nobody;
    interpreter(call, functions, nobody).run();
}

template <const schedule& Plan, int... Ids>
const node_function* functions_of(std::integer_sequence<int, Ids...>) {
    static constexpr node_function functions[] = {function_of<Plan, Ids>()..., {}};
    return functions;
}

/// What the option `reference` runs on. It has the members of `simd::backend`, and takes none of its short paths.
struct backend {
    /// What has to be kept of a plan, beyond what every call needs.
    using tables = table_list<&graph::nodes, &graph::roots, &graph::enclosed, &schedule::placements>;

    template <const schedule&>
    static bool run_inlined(const frame&) {
        return false;
    }

    template <const schedule& Plan, bool>
    static void run(frame& call) {
        interpret(call, functions_of<Plan>(std::make_integer_sequence<int, Plan.placements.size>{}));
    }
};

}  // namespace weft::detail::plain::inline WEFT_ISA
