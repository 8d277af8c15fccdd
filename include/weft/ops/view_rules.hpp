#pragma once

#include <weft/core/dim.hpp>
#include <weft/ops/shape_rules.hpp>

namespace weft::detail::ops {

/// A view as a rule states it: `view_map`, on declared axes and in extents.
struct mapped : shaped {
    extent_list from{};
    bool flat = false;
    int axis[max_rank + 1]{};
    extent step[max_rank + 1]{};
    extent start[max_rank + 1]{};

    /// Appends a result axis.
    constexpr void push(const extent& count, int source_axis, const extent& stride = 1) {
        axis[lesser(to.rank, max_rank)] = source_axis;
        step[lesser(to.rank, max_rank)] = stride;
        to.push(count);
    }

    constexpr std::uint64_t hash() const {
        std::uint64_t seed = to.hash(from.hash(flat ? 2 : 1));
        for (int j = 0; j < max_rank; ++j) seed = start[j].hash(step[j].hash(mix(seed, axis[j])));
        return seed;
    }
};

/// Repeats `from`, whose last axis lands `trailing` axes before the end of `to`.
constexpr mapped repeat(const extent_list& from, const extent_list& to, int trailing = 0) {
    mapped result;
    result.from = from;
    for (int j = 0; j < to.rank; ++j) {
        const int a = j - (to.rank - trailing - from.rank);
        result.push(to.at[j], a < 0 || a >= from.rank || from.at[a].is(1) ? none : a);
    }
    return result;
}

struct broadcast_rule {
    static constexpr mapped apply(const char* subject, const extent_list& from, const extent_list& to) {
        mapped result = repeat(from, to);
        result.problem = check_fills(subject, from, to);
        return result;
    }
};

/// Without `Axes`, their reverse.
template <int... Axes>
struct permute_rule {
    static constexpr mapped apply(const char* subject, const extent_list& from) {
        mapped result;
        result.from = from;
        const int axes[] = {Axes..., 0};
        const int count = sizeof...(Axes) == 0 ? from.rank : static_cast<int>(sizeof...(Axes));
        unsigned seen = 0;
        for (int j = 0; j < count; ++j) {
            const int a =
                sizeof...(Axes) == 0 ? count - 1 - j : checked_axis(subject, axes[j], from.rank, result.problem);
            seen |= 1U << a;
            result.push(from.at[a], a);
        }
        if (!result.problem && (count != from.rank || seen != (1U << from.rank) - 1)) {
            result.problem = fault_in(subject, reason::not_a_permutation);
            result.problem.words << " of the " << from.rank << " axes of " << from;
        }
        return result;
    }
};

template <int Axis>
struct flip_rule {
    static constexpr mapped apply(const char* subject, const extent_list& from) {
        mapped result = repeat(from, from);
        const int a = checked_axis(subject, Axis, from.rank, result.problem);
        result.step[a] = -1;
        result.start[a] = from.at[a] - 1;
        return result;
    }
};

template <int Axis>
struct expand_dims_rule {
    static constexpr shaped apply(const char* subject, const extent_list& from) {
        shaped result;
        const int axis = checked_axis(subject, Axis, from.rank + 1, result.problem);
        for (int j = 0; j <= from.rank; ++j) result.to.push(j == axis ? extent(1) : from.at[j - (j > axis ? 1 : 0)]);
        return result;
    }
};

/// Without `Axes`, all axes of static extent 1 go.
template <int... Axes>
struct squeeze_rule {
    static constexpr mapped apply(const char* subject, const extent_list& from) {
        const reduced named = reduce_rule<false, Axes...>::apply(subject, from);
        mapped result = refused_as<mapped>(named.problem);
        result.from = from;
        for (int a = 0; a < from.rank && !result.problem; ++a) {
            const bool goes = sizeof...(Axes) == 0 ? from.at[a].is(1) : (named.axes >> a & 1) != 0;
            if (!goes) result.push(from.at[a], a);
            else if (!from.at[a].is(1)) result.problem = axis_fault(subject, reason::needs_unit_extent, a, from);
        }
        return result;
    }
};

template <int From, int To>
struct move_axis_rule {
    static constexpr mapped apply(const char* subject, const extent_list& from) {
        mapped result;
        result.from = from;
        const int moved = checked_axis(subject, From, from.rank, result.problem);
        const int place = checked_axis(subject, To, from.rank, result.problem);
        for (int j = 0, next = 0; j < from.rank; ++j) {
            next += j != place && next == moved ? 1 : 0;
            const int a = j == place ? moved : next++;
            result.push(from.at[a], a);
        }
        return result;
    }
};

/// Splitting axes works at any strides. Merging them makes a flat view, which needs its source packed.
struct reshape_rule {
    static constexpr mapped apply(const char* subject, const extent_list& from, const extent_list& to) {
        mapped result;
        result.from = from;
        result.to = to;
        if (from.elements() != to.elements()) {
            result.problem = clash(subject, reason::sizes_differ, from, " into ", to, from.elements(), to.elements());
            return result;
        }
        int j = to.rank;
        for (int a = from.rank - 1; a >= 0 && !result.flat; --a) {
            extent covered = 1;
            while (covered != from.at[a] && j > 0) {
                result.axis[--j] = a;
                result.step[j] = covered;
                covered = covered * to.at[j];
            }
            result.flat = covered != from.at[a];
        }
        while (j > 0) result.axis[--j] = none;
        extent stride = 1;
        for (j = to.rank - 1; j >= 0 && result.flat; --j) {
            result.axis[j] = 0;
            result.step[j] = stride;
            stride = stride * to.at[j];
        }
        return result;
    }
};

template <int Axis, auto Before, auto After>
struct pad_rule {
    static constexpr along_axis apply(const char* subject, const extent_list& from) {
        along_axis result = axis_rule<Axis>::apply(subject, from);
        const extent& before = extent_value<Before>;
        const extent& after = extent_value<After>;
        result.to.at[result.axis] = before + from.at[result.axis] + after;
        if (!result.problem && (before.always_negative() || after.always_negative())) {
            result.problem = fault_in(subject, reason::negative_extent);
            result.problem.words << ": " << before << " before and " << after << " after";
        }
        return result;
    }
};

/// A gather or a scatter: the view of the table, with `indexed` left at 0, and the indices' view of the same shape.
struct indexed_view : mapped {
    int indexed = 0;
    mapped indices{};
};

template <int Axis>
struct take_rule {
    static constexpr indexed_view apply(const char* subject, const extent_list& from, const extent_list& indices) {
        indexed_view result;
        result.from = from;
        result.indexed = checked_axis(subject, Axis, from.rank, result.problem);
        for (int a = 0; a < from.rank; ++a) {
            if (a != result.indexed) result.push(from.at[a], a);
            for (int j = 0; j < indices.rank && a == result.indexed; ++j) result.push(indices.at[j], none);
        }
        if (result.to.rank <= max_rank) result.indices = repeat(indices, result.to, from.rank - 1 - result.indexed);
        return result;
    }
};

template <int Axis>
struct take_along_rule {
    static constexpr indexed_view apply(const char* subject, const extent_list& from, const extent_list& indices) {
        indexed_view result;
        const int axis = checked_axis(subject, Axis, from.rank, result.problem);
        if (result.problem) return result;
        if (from.rank != indices.rank)
            return refused_as<indexed_view>(clash(subject, reason::shapes_differ, from, " and ", indices));
        extent_list others = from;
        others.at[axis] = 1;
        const shaped common = broadcast_together(subject, others, indices);
        static_cast<mapped&>(result) = repeat(others, common.to);
        result.indexed = axis;
        result.indices = repeat(indices, common.to);
        result.from = from;
        result.problem = common.problem;
        return result;
    }
};

}  // namespace weft::detail::ops
