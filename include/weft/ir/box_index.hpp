#pragma once

#include <weft/core/extent.hpp>
#include <weft/core/view.hpp>
#include <weft/support/sort.hpp>
#include <weft/support/vector.hpp>

namespace weft::detail {

/// The points from `low` to `high` along each of some axes.
struct bounds {
    std::int64_t low[max_rank + 2]{};
    std::int64_t high[max_rank + 2]{};
};

/// Finds the boxes that meet a given one, in about logarithmic time if few do. The boxes are sorted by their lowest
/// corners, and the middle one of each range holds the bounds of that range.
class box_index {
public:
    constexpr box_index() = default;

    constexpr box_index(const vector<bounds>& boxes, int rank) : order_(boxes.size, 0), rank_(rank) {
        for (int i = 0; i < boxes.size; ++i) order_.data[i] = i;
        for (int axis = rank - 1; axis >= 0; --axis) sort_along(boxes, axis);
        ranges_.reserve(boxes.size);
        for (int i = 0; i < boxes.size; ++i) ranges_.push(boxes.data[order_.data[i]]);
        if (boxes.size > 0) bound(0, boxes.size);
    }

    constexpr bool empty() const { return order_.size == 0; }

    /// Whether `accept` holds for the number of some box. It is asked about all that meet `query`, and a few others.
    template <class Test>
    constexpr bool any_of(const bounds& query, const Test& accept) const {
        return any_within(0, order_.size, query, accept);
    }

private:
    constexpr void sort_along(const vector<bounds>& boxes, int axis) {
        vector<std::int64_t> keys(boxes.size, 0);
        bool is_sorted = true;
        for (int i = 0; i < boxes.size; ++i) {
            keys.data[i] = boxes.data[order_.data[i]].low[axis];
            is_sorted = is_sorted && (i == 0 || keys.data[i - 1] <= keys.data[i]);
        }
        if (is_sorted) return;
        vector<int> sorted = sorted_order(keys);
        for (int i = 0; i < boxes.size; ++i) sorted.data[i] = order_.data[sorted.data[i]];
        order_ = sorted;
    }

    constexpr const bounds& bound(int first, int end) {
        const int middle = (first + end) / 2;
        if (first < middle) widen(ranges_.data[middle], bound(first, middle));
        if (middle + 1 < end) widen(ranges_.data[middle], bound(middle + 1, end));
        return ranges_.data[middle];
    }

    constexpr void widen(bounds& whole, const bounds& part) const {
        for (int a = 0; a < rank_; ++a) {
            if (part.low[a] < whole.low[a]) whole.low[a] = part.low[a];
            if (part.high[a] > whole.high[a]) whole.high[a] = part.high[a];
        }
    }

    template <class Test>
    constexpr bool any_within(int first, int end, const bounds& query, const Test& accept) const {
        const int middle = (first + end) / 2;
        if (first == end) return false;
        const bounds& range = ranges_.data[middle];
        for (int a = 0; a < rank_; ++a)
            if (range.high[a] < query.low[a] || query.high[a] < range.low[a]) return false;
        return accept(order_.data[middle]) || any_within(first, middle, query, accept) ||
               any_within(middle + 1, end, query, accept);
    }

    vector<int> order_;
    vector<bounds> ranges_;
    int rank_ = 0;
};

/// A `box_index` that takes one box at a time. It keeps one index for each binary digit of their number, so a box is
/// sorted again only a logarithmic number of times.
class growing_box_index {
public:
    constexpr growing_box_index() = default;

    /// In a constant evaluation, nvcc does not destroy the elements of an array that is a member.
    constexpr ~growing_box_index() {
        for (int digit = 0; boxes_.size >> digit > 0; ++digit) digits_[digit] = box_index();
    }

    /// Boxes are numbered as they come. Beyond its `rank` a box has the bounds 0.
    constexpr void add(const bounds& box, int rank) {
        boxes_.push(box);
        rank_ = greater_of(rank_, rank);
        const int count = boxes_.size & -boxes_.size;
        vector<bounds> latest;
        latest.borrow(boxes_.data + boxes_.size - count, count);
        digits_[__builtin_ctz(static_cast<unsigned>(count))] = box_index(latest, rank_);
    }

    /// Calls `f` with the number of each box that meets `query`, and of a few others.
    template <class Function>
    constexpr void for_each(const bounds& query, const Function& f) const {
        for (int end = boxes_.size; end > 0; end &= end - 1) {
            const int first = end & (end - 1);
            digits_[__builtin_ctz(static_cast<unsigned>(end))].any_of(query, [&](int number) {
                f(first + number);
                return false;
            });
        }
    }

private:
    vector<bounds> boxes_;
    box_index digits_[20];  ///< a graph has far fewer than a million views
    int rank_ = 0;
};

}  // namespace weft::detail
