#pragma once

#include <weft/ir/box_index.hpp>
#include <weft/ir/overlap.hpp>
#include <weft/support/intern.hpp>
#include <weft/target/fixed.hpp>

// Finds the parts of a tensor that a read or a write may touch, without a test against each. Most of many parts are
// elements, rows or equal blocks. Those are tiles of one grid, which cannot overlap, so a new tile is only compared
// with the parts off that grid. If those are many, an index of their bounds finds the near ones.

namespace weft::detail {

class part_index {
public:
    /// A view of a tensor.
    struct part {
        int tensor = none;
        int view = entire;
        std::uint64_t hash = 0;
        int first_overlap = none;  ///< its list in `overlaps`, which includes the part itself
        int next = none;           ///< in its `part_list`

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
    /// Some parts of one tensor, latest first.
    struct part_list {
        int first = none;
        int size = 0;
        int indexed = 0;  ///< how many of the earliest are in `boxes_`
    };

    struct tensor_parts {
        part_list tiles{};  ///< on the grid of the first part that is not the whole
        part_list others{};
    };

    static constexpr int few_parts = planner_limits.unindexed_parts;

    constexpr void link(int from, int to) {
        parts.data[from].first_overlap = overlaps.push({.other = to, .next = parts.data[from].first_overlap});
    }

    constexpr void link_if_near(int index, int other) {
        if (provably_disjoint(g_, parts.data[other].view, parts.data[index].view)) return;
        link(index, other);
        link(other, index);
    }

    constexpr void add(int index) {
        const int tensor = parts[index].tensor;
        const int view = parts[index].view;
        for (const tensor_parts unseen; tensors_.size <= tensor;) tensors_.push(unseen);
        tensor_parts& known = tensors_.data[tensor];
        const bool is_tile =
            view != entire && (known.tiles.size == 0 || are_on_one_grid(g_, parts.data[known.tiles.first].view, view));
        if (view == entire || known.others.size + (is_tile ? 0 : known.tiles.size) <= few_parts) {
            link_within(index, known.others);
            if (!is_tile) link_within(index, known.tiles);
        } else {
            add_to_boxes(known.tiles);
            add_to_boxes(known.others);
            boxes_.for_each(bounds_of(index), [&](int number) {
                if (const int other = boxed_.data[number]; parts.data[other].tensor == tensor)
                    link_if_near(index, other);
            });
        }
        link(index, index);
        part_list& own = is_tile ? known.tiles : known.others;
        parts[index].next = own.first;
        own.first = index;
        ++own.size;
    }

    constexpr void link_within(int index, const part_list& list) {
        for (int other = list.first; other != none; other = parts.data[other].next) link_if_near(index, other);
    }

    constexpr void add_to_boxes(part_list& list) {
        for (int index = list.first; list.indexed < list.size; index = parts.data[index].next) {
            const int view = parts.data[index].view;
            boxes_.add(bounds_of(index), view == entire ? 1 : 1 + g_.shapes.data[g_.views.data[view].source].rank);
            boxed_.push(index);
            ++list.indexed;
        }
    }

    /// The first axis counts the tensors. An end that depends on a dim is open.
    constexpr bounds bounds_of(int index) const {
        const part& it = parts.data[index];
        bounds box{.low = {it.tensor}, .high = {it.tensor}};
        const int rank = it.view == entire ? max_rank : g_.shapes.data[g_.views.data[it.view].source].rank;
        for (int a = 0; a < rank; ++a) {
            symbolic_run run;
            if (it.view != entire && !g_.views.data[it.view].flat) run = symbolic_run_of(g_, g_.views.data[it.view], a);
            box.low[a + 1] = run.known && run.low.scale == 0 ? run.low.offset : INT64_MIN;
            box.high[a + 1] = run.known && run.high.scale == 0 ? run.high.offset : INT64_MAX;
        }
        return box;
    }

    const graph& g_;
    intern_index index_;
    vector<tensor_parts> tensors_;
    growing_box_index boxes_;
    vector<int> boxed_;  ///< the part of each box
};

}  // namespace weft::detail
