#pragma once

#include <weft/ir/graph.hpp>

// A scan is a call whose body lies in `enclosed`. Its operands are the first values of the carries, the tensors that it
// slices along their first axis, and what the body captures. Its results are the last values of the carries, and the
// stacks. The body has a port for each operand, and an output for each result.

namespace weft::detail {

/// The first of a region's or a body's nodes in `enclosed`. Its ports, its members and a `result` for each output
/// follow.
constexpr node region_header(const operation* op, int count, int inputs, int outputs) {
    return {family::call, {}, outputs, 0, {}, inputs, count, opcode::user, op, 0, {}, {}, 0};
}

/// The entry which says that output `position` of a region is its node `value`.
constexpr node region_output(int value, int position) {
    return {family::result, {}, 0, 1, {value}, entire, position, opcode::none, nullptr, 0, {}, {}, 0};
}

/// The number of entries of `enclosed` that belong to a header, with itself.
constexpr int enclosed_size(const node& header) { return 1 + static_cast<int>(header.attribute) + header.shape; }

constexpr bool is_scan(const node& n) { return n.kind == family::call && n.code == opcode::scan; }

struct loop_body {
    const node* nodes;
    int size;
    int inputs;
    int outputs;
    int carries;
    int sliced;
    bool descends;  ///< it runs from the last slice to the first

    /// The body of the scan whose `view` is `header`.
    WEFT_INLINE static constexpr loop_body at(const graph& g, int header) {
        const node& n = g.enclosed.data[header];
        return {&n + 1, static_cast<int>(n.attribute), n.view, n.shape, n.operand[0], n.operand[1], n.operand[2] != 0};
    }

    constexpr node header(const operation* op) const {
        node n = region_header(op, size, inputs, outputs);
        n.operand[0] = carries, n.operand[1] = sliced, n.operand[2] = descends ? 1 : 0;
        return n;
    }

    WEFT_INLINE constexpr int output(int i) const { return nodes[size + i].operand[0]; }
};

/// The number of a scan's turns. It slices at least one tensor.
constexpr term length_of(const graph& g, const node* nodes, const node& scan) {
    return g.shapes.data[nodes[scan.operand[loop_body::at(g, scan.view).carries]].shape].extent[0];
}

/// Whether a result is the memory in which a scan carries a value.
constexpr bool is_carry(const graph& g, const node& result) {
    const node& call = g.nodes.data[result.operand[0]];
    return is_scan(call) && result.attribute < loop_body::at(g, call.view).carries;
}

}  // namespace weft::detail
