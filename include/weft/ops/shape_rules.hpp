#pragma once

#include <weft/core/extent.hpp>
#include <weft/ir/graph.hpp>

// Shape rules are plain functions from extents to extents, or to a fault. A rule is a type, whose template arguments
// are those of the operation.

namespace weft::detail::ops {

struct shaped {
    extent_list to{};
    fault problem{};
};

/// The outcome of a rule that refuses its operands. `Outcome` derives from `shaped`.
template <class Outcome>
constexpr Outcome refused_as(const fault& problem) {
    Outcome result;
    result.problem = problem;
    return result;
}

/// A fault that shows two shapes, and the two extents that clash.
constexpr fault clash(const char* subject, reason why, const extent_list& a, const char* between, const extent_list& b,
                      const extent& first = {}, const extent& second = {}) {
    fault problem = fault_in(subject, why);
    problem.words << ": " << a << between << b;
    problem.figures[0] = first.size;
    problem.figures[1] = second.size;
    return problem;
}

/// Counts a negative axis from the end. Leaves a fault if there is no such axis.
constexpr int checked_axis(const char* subject, std::int64_t axis, int rank, fault& problem) {
    if (axis >= -rank && axis < rank) return static_cast<int>(axis < 0 ? axis + rank : axis);
    if (problem) return 0;
    problem = fault_in(subject, reason::no_such_axis);
    problem.words << ": axis " << axis << " of rank " << rank;
    problem.figures[0] = axis;
    problem.figures[1] = rank;
    return 0;
}

/// A fault that shows one axis of a shape.
template <class List>
constexpr fault axis_fault(const char* subject, reason why, int axis, const List& from) {
    fault problem = fault_in(subject, why);
    problem.words << ": axis " << axis << " of " << from;
    return problem;
}

/// NumPy's broadcasting, except that a dim matches only itself or a static 1.
constexpr shaped broadcast_together(const char* subject, const extent_list& a, const extent_list& b) {
    shaped result{a.rank >= b.rank ? a : b};
    for (int back = 1; back <= lesser(a.rank, b.rank); ++back) {
        const extent& x = a.at[a.rank - back];
        const extent& y = b.at[b.rank - back];
        if (x != y && !x.is(1) && !y.is(1)) return {{}, clash(subject, reason::no_broadcast, a, " and ", b, x, y)};
        result.to.at[result.to.rank - back] = x.is(1) ? y : x;
    }
    return result;
}

struct common_shape_rule {
    static constexpr shaped apply(const char* subject, const auto&... shapes) {
        shaped common;
        for (const extent_list* each : {&shapes...})
            if (!common.problem) common = broadcast_together(subject, common.to, *each);
        return common;
    }
};

/// Whether `from` can be repeated to fill `to`. Leading axes of extent 1 may be dropped.
constexpr fault check_fills(const char* subject, const extent_list& from, const extent_list& to) {
    for (int back = 1; back <= from.rank; ++back) {
        const extent& x = from.at[from.rank - back];
        const extent y = back <= to.rank ? to.at[to.rank - back] : extent(1);
        if (x != y && !x.is(1)) return clash(subject, reason::shapes_differ, from, " into ", to, x, y);
    }
    return {};
}

constexpr fault check_same(const char* subject, const extent_list& from, const extent_list& to) {
    if (from == to) return {};
    int axis = 0;
    while (axis < lesser(from.rank, to.rank) && from.at[axis] == to.at[axis]) ++axis;
    return clash(subject, reason::shapes_differ, from, " into ", to, from.at[axis], to.at[axis]);
}

struct reduced : shaped {
    unsigned axes = 0;
    extent count = 1;
};

/// Without `Axes`, over everything.
template <bool KeepDims, int... Axes>
struct reduce_rule {
    static constexpr reduced apply(const char* subject, const extent_list& from) {
        reduced result;
        const int axes[] = {Axes..., 0};
        for (unsigned i = 0; i != sizeof...(Axes); ++i) {
            const unsigned bit = 1U << checked_axis(subject, axes[i], from.rank, result.problem);
            if ((result.axes & bit) != 0 && !result.problem) result.problem = fault_in(subject, reason::repeated_axis);
            result.axes |= bit;
        }
        if (sizeof...(Axes) == 0) result.axes = (1U << from.rank) - 1;
        for (int a = 0; a < from.rank; ++a) {
            const bool is_reduced = (result.axes >> a & 1) != 0;
            if (is_reduced) result.count = result.count * from.at[a];
            if (!is_reduced || KeepDims) result.to.push(is_reduced ? extent(1) : from.at[a]);
        }
        return result;
    }
};

struct contracted : shaped {
    extent_list a{};  ///< the operands, with their batch axes broadcast
    extent_list b{};
    int axes = 0;
};

struct matmul_rule {
    static constexpr contracted apply(const char* subject, const extent_list& a, const extent_list& b) {
        if (a.rank == 0 || b.rank == 0) return refused_as<contracted>(clash(subject, reason::needs_rank, a, " @ ", b));
        const extent& depth = a.at[a.rank - 1];
        const extent& other_depth = b.at[greater_of(b.rank - 2, 0)];
        if (depth != other_depth)
            return refused_as<contracted>(
                clash(subject, reason::inner_extents_differ, a, " @ ", b, depth, other_depth));
        extent_list batch_a = a;
        extent_list batch_b = b;
        batch_a.rank = greater_of(a.rank - 2, 0);
        batch_b.rank = greater_of(b.rank - 2, 0);
        contracted result;
        static_cast<shaped&>(result) = broadcast_together(subject, batch_a, batch_b);
        result.a = result.b = result.to;
        if (a.rank > 1) {
            result.a.push(a.at[a.rank - 2]);
            result.to.push(a.at[a.rank - 2]);
        }
        result.a.push(depth);
        result.b.push(depth);
        if (b.rank > 1) {
            result.b.push(b.at[b.rank - 1]);
            result.to.push(b.at[b.rank - 1]);
        }
        result.axes = (a.rank > 1 && !a.at[a.rank - 2].is(1) ? has_rows : 0) | (!depth.is(1) ? has_depth : 0) |
                      (b.rank > 1 && !b.at[b.rank - 1].is(1) ? has_columns : 0);
        return result;
    }
};

/// A result with the axis that an operation works along.
struct along_axis : shaped {
    int axis = 0;
};

/// For an operation that keeps the shape.
template <int Axis>
struct axis_rule {
    static constexpr along_axis apply(const char* subject, const extent_list& from) {
        along_axis result{{from}};
        result.axis = checked_axis(subject, Axis, from.rank, result.problem);
        return result;
    }
};

template <int Axis>
struct concat_rule {
    template <class... Lists>
    static constexpr along_axis apply(const char* subject, const extent_list& first, const Lists&... others) {
        along_axis result = axis_rule<Axis>::apply(subject, first);
        [[maybe_unused]] const auto append = [&](const extent_list& next) {
            for (int a = 0; a < first.rank && !result.problem; ++a)
                if (next.rank != first.rank || (a != result.axis && next.at[a] != first.at[a]))
                    result.problem =
                        clash(subject, reason::shapes_differ, first, " and ", next, first.at[a], next.at[a]);
            result.to.at[result.axis] = result.to.at[result.axis] + next.at[result.axis];
        };
        (append(others), ...);
        return result;
    }
};

}  // namespace weft::detail::ops
