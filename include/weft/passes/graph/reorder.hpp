#pragma once

#include <utility>
#include <weft/ir/rebuilder.hpp>

namespace weft::detail {

/// Sorts the nodes by their keys, which must leave the ports first, operands before readers, and results behind their
/// call.
constexpr void reorder(graph& g, const vector<std::int64_t>& keys) {
    const vector<int> order = sorted_order(keys);
    renumber(g, order);
}

}  // namespace weft::detail
