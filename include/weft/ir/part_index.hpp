#pragma once

#include <weft/ir/overlap.hpp>
#include <weft/support/intern.hpp>

// Finds the parts of a tensor that a read or a write may touch, without a test against each. Most of many parts are
// elements, rows or equal blocks. Those are tiles of one grid, which cannot overlap, so a new part is only compared
// with the parts on other grids.

namespace weft::detail {

class part_index {
public:
    /// A view of a tensor.
    struct part {
        int tensor = none;
        int view = entire;
        std::uint64_t hash = 0;
        int first_overlap = none;  ///< its list in `overlaps`, which includes the part itself
        int next_on_grid = none;

        constexpr bool operator==(const part& other) const { return tensor == other.tensor && view == other.view; }
    };

    /// An entry in the list of the parts that may share an element with some part.
    struct overlap {
        int other;
        int next;
    };

    vector<part> parts;
    vector<overlap> overlaps;

    constexpr explicit part_index(const graph& g) : g_(g) {}

    /// The index of a part, which is added if it is new. `tensor` is any small number by which the caller tells its
    /// tensors apart, such as a node.
    constexpr int find(int tensor, int view) {
        const int known = parts.size;
        const auto key = static_cast<std::uint64_t>((std::int64_t{tensor} << 20) + view);
        const int index = index_.intern(parts, {.tensor = tensor, .view = view, .hash = key * hash_factor});
        if (index == known) add(index);
        return index;
    }

private:
    struct grid {
        int first_part;
        int next;  ///< of the same tensor
    };

    constexpr void link(int from, int to) {
        parts.data[from].first_overlap = overlaps.push({.other = to, .next = parts.data[from].first_overlap});
    }

    constexpr void add(int index) {
        const int tensor = parts[index].tensor;
        const int view = parts[index].view;
        while (first_grid_.size <= tensor) first_grid_.push(none);
        int own = none;
        for (int each = first_grid_[tensor]; each != none; each = grids_.data[each].next) {
            if (own == none && are_on_one_grid(g_, parts.data[grids_.data[each].first_part].view, view)) {
                own = each;
                continue;
            }
            for (int other = grids_.data[each].first_part; other != none; other = parts.data[other].next_on_grid) {
                if (provably_disjoint(g_, parts.data[other].view, view)) continue;
                link(index, other);
                link(other, index);
            }
        }
        link(index, index);
        if (own == none) own = first_grid_[tensor] = grids_.push({.first_part = none, .next = first_grid_[tensor]});
        parts[index].next_on_grid = grids_[own].first_part;
        grids_[own].first_part = index;
    }

    const graph& g_;
    intern_index index_;
    vector<grid> grids_;
    vector<int> first_grid_;  ///< of each tensor
};

}  // namespace weft::detail
