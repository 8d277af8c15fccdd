#pragma once

#include <utility>
#include <weft/backend/reference/interpreter.hpp>

namespace weft::detail::plain::inline WEFT_ISA {

/// The type that the operation of a map or a reduction takes.
constexpr element_type operand_type(const schedule& plan, const node& n) {
    const element_type type = plan.nodes[n.operand[0]].type;
    return n.kind == family::reduce ? ops::accumulator_type(n.code, type) : type;
}

template <const schedule& Plan, int Id>
constexpr element_function function_of() {
    constexpr node n = Plan.nodes[Id];
    if constexpr ((n.kind == family::map || n.kind == family::reduce) && n.code != opcode::cast)
        return &apply_to_bits<described_t<n.op>, element_t<operand_type(Plan, n)>>;
    else return nullptr;
}

template <const schedule& Plan, int... Ids>
void run_nodes(frame& call, std::integer_sequence<int, Ids...>) {
    static constexpr element_function functions[] = {function_of<Plan, Ids>()..., nullptr};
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
