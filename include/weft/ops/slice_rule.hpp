#pragma once

#include <weft/ops/view_rules.hpp>

namespace weft::detail::ops {

/// What one argument of `x(...)` asks of its axis.
struct slicer {
    enum class kind : unsigned char { range, number, tensor, window, absent, invalid } is = kind::range;
    extent begin{};  ///< of a window: its length
    extent end{};
    bool open = true;  ///< the range runs to the end of the axis, in the direction of its step
    std::int64_t step = 1;
};

/// The slice fits an axis if `0 <= low <= high <= extent`.
struct sliced : mapped {
    extent low[max_rank + 1]{};
    extent high[max_rank + 1]{};
};

constexpr extent from_either_end(const extent& bound, const extent& size) {
    return (bound.is_static() ? bound.size < 0 : bound.counts_down()) ? size + bound : bound;
}

constexpr void slice_axis(sliced& result, int a, const slicer& s) {
    const extent& size = result.from.at[a];
    if (s.is == slicer::kind::window) {
        result.high[a] = s.begin;
        result.push(s.begin, a);
    } else if (s.is == slicer::kind::range || s.is == slicer::kind::absent) {
        const std::int64_t stride = s.step < 0 ? -s.step : s.step;
        result.start[a] = from_either_end(s.begin, size);
        const extent end = !s.open ? from_either_end(s.end, size) : s.step > 0 ? size : extent(-1);
        result.low[a] = s.step > 0 ? result.start[a] : end + 1;
        result.high[a] = s.step > 0 ? end : result.start[a] + 1;
        result.push((result.high[a] - result.low[a] + (stride - 1)) / stride, a, s.step);
    }
}

/// There is one of `Slicers` for each possible axis, with a constant `slicer value`. An absent one leaves it whole.
template <class... Slicers>
struct slice_rule {
    static constexpr sliced apply(const char* subject, const extent_list& from) {
        sliced result;
        result.from = from;
        constexpr int count = ((Slicers::value.is != slicer::kind::absent ? 1 : 0) + ...);
        if (count > from.rank) {
            result.problem = fault_in(subject, reason::too_many_indices);
            result.problem.words << ": " << count << " for " << from;
            return result;
        }
        const slicer slicers[] = {Slicers::value...};
        for (int a = 0; a < from.rank; ++a) {
            const slicer& s = slicers[a];
            if (s.is == slicer::kind::invalid) return refused_as<sliced>(fault_in(subject, reason::bad_index));
            if (s.step == 0) return refused_as<sliced>(fault_in(subject, reason::zero_step));
            slice_axis(result, a, s);
            const extent& low = result.low[a];
            const extent& high = result.high[a];
            if (low.always_negative() || (high - low).always_negative() || (from.at[a] - high).always_negative()) {
                result.problem = fault_in(subject, reason::slice_does_not_fit);
                result.problem.words << ": " << low << " to " << high << " on axis " << a << " of " << from;
                result.problem.figures[0] = high.size;
                result.problem.figures[1] = from.at[a].size;
                return result;
            }
        }
        return result;
    }
};

struct array_sliced : sliced {
    int trailing = 0;  ///< the axes of the slice behind those of its tensors of indices
};

/// A slice with tensors of indices, as in NumPy. They broadcast together. Their axes take their place if no range
/// stands between two of the indices, and else come first. `shapes` has one for each of `Slicers`.
template <class... Slicers>
struct array_slice_rule {
    static constexpr array_sliced apply(const char* subject, const extent_list& from, const auto&... shapes) {
        const sliced others = slice_rule<Slicers...>::apply(subject, from);
        const extent_list* const all[] = {&shapes...};
        shaped common;
        for (const extent_list* each : all)
            if (!common.problem) common = broadcast_together(subject, common.to, *each);
        array_sliced result{others};
        if (!result.problem) result.problem = common.problem;
        const slicer::kind kinds[] = {Slicers::value.is...};
        int first = none;
        for (int a = 0, ranges = 0; a < from.rank; ++a) {
            if (kinds[a] != slicer::kind::number && kinds[a] != slicer::kind::tensor) ++ranges;
            else first = first == none || first == ranges ? ranges : 0;
        }
        result.to = {};
        for (int j = 0; j <= others.to.rank && !result.problem; ++j) {
            for (int i = 0; j == first && i < common.to.rank; ++i) result.push(common.to.at[i], none);
            if (j < others.to.rank) result.push(others.to.at[j], others.axis[j], others.step[j]);
        }
        result.trailing = others.to.rank - first;
        return result;
    }
};

}  // namespace weft::detail::ops
