#pragma once

#include <weft/core/bad_index.hpp>
#include <weft/expr/tracer.hpp>
#include <weft/ops/logic.hpp>

// Gathers and scatters of which only some elements count.

namespace weft::detail {

/// The `int64_t` indices `index` where `mask` holds, and elsewhere one that no check reports. There are `choices` valid
/// ones. Indices that were widened are masked in 32 bits, so that a kernel can still read them narrow.
constexpr int masked_index(tracer& t, int mask, int index, term choices) {
    const node widened = t.g.nodes[beneath(t.g, index)];
    const bool was_narrow = widened.kind == family::map && widened.code == opcode::cast &&
                            t.g.nodes[widened.operand[0]].type == element_type::i32;
    const int own = was_narrow ? t.look(widened.operand[0], view_in_node(t.g, index)) : index;
    const element_type type = t.g.nodes[own].type;
    const term is_empty = t.maximum(t.subtract(1, t.maximum(choices, 0)), 0);
    const int idle = t.fill(t.convert(t.scalar(t.multiply(is_empty, idle_index)), type), t.g.nodes[index].shape);
    return t.convert(t.map(operation_of<ops::where>, type, mask, own, idle), element_type::i64);
}

}  // namespace weft::detail
