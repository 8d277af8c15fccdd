#pragma once

#include <utility>
#include <weft/backend/reference/interpreter.hpp>

namespace weft::detail::plain::inline WEFT_ISA {

/// The type that the operation of a map or a reduction takes.
constexpr element_type operand_type(const schedule& plan, const node& n) {
    const element_type type = plan.nodes[n.operand[0]].type;
    return n.kind == family::reduce ? ops::accumulator_type(n.code, type) : type;
}

template <class Op, int... Results>
constexpr call_function writing(std::integer_sequence<int, Results...>) {
    return &Op::template invoke<void, (static_cast<void>(Results), write_mode)...>;
}

template <const schedule& Plan, int Id>
constexpr node_function function_of() {
    constexpr node n = Plan.nodes[Id];
    if constexpr ((n.kind == family::map || n.kind == family::reduce) && n.code != opcode::cast)
        return {&apply_to_bits<described_t<n.op>, element_t<operand_type(Plan, n)>>, nullptr};
    else if constexpr (n.kind == family::call)
        return {nullptr,
                writing<described_t<n.op>>(std::make_integer_sequence<int, end_of_results(Plan, Id) - Id - 1>{})};
    else return {};
}

template <const schedule& Plan, int... Ids>
void run_nodes(frame& call, std::integer_sequence<int, Ids...>) {
    static constexpr node_function functions[] = {function_of<Plan, Ids>()..., {}};
    interpreter(call, functions).run();
}

struct backend {
    /// What has to be kept of a plan, beyond what every call needs.
    using tables = table_list<&graph::nodes, &graph::roots, &schedule::placements>;

    template <const schedule& Plan>
    static void run(frame& call) {
        run_nodes<Plan>(call, std::make_integer_sequence<int, Plan.nodes.size>{});
    }
};

}  // namespace weft::detail::plain::inline WEFT_ISA
