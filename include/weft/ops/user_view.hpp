#pragma once

#include <concepts>
#include <utility>
#include <weft/ops/view_rules.hpp>

// Finds the affine map that a user's `view` states, by calling it on indices that can only be added and scaled.

namespace weft::detail::ops {

/// `start`, plus `step[j]` times the result's index `j`.
struct affine_index {
    std::int64_t start = 0;
    std::int64_t step[max_rank]{};

    constexpr affine_index() = default;
    constexpr affine_index(std::integral auto value) : start(static_cast<std::int64_t>(value)) {}

    static constexpr affine_index along(int axis) {
        affine_index unit;
        unit.step[axis] = 1;
        return unit;
    }

    friend constexpr affine_index operator+(affine_index a, const affine_index& b) {
        for (int j = 0; j < max_rank; ++j) a.step[j] += b.step[j];
        a.start += b.start;
        return a;
    }
    friend constexpr affine_index operator*(affine_index a, std::int64_t factor) {
        for (std::int64_t& each : a.step) each *= factor;
        a.start *= factor;
        return a;
    }
    friend constexpr affine_index operator*(std::int64_t factor, const affine_index& a) { return a * factor; }
    friend constexpr affine_index operator-(const affine_index& a) { return a * -1; }
    friend constexpr affine_index operator-(const affine_index& a, const affine_index& b) { return a + -b; }
};

/// One for each axis of the operand. The rank is `none` if `view` does not take the result's indices.
struct source_indices {
    int rank = none;
    affine_index at[max_rank + 1]{};
};

template <class Indices, std::size_t... Axes>
constexpr source_indices listed(const Indices& indices, std::index_sequence<Axes...>) {
    using std::get;
    return {sizeof...(Axes), {get<Axes>(indices)...}};
}

template <class Op, int... Axes>
constexpr source_indices declared_indices(std::integer_sequence<int, Axes...>) {
    if constexpr (requires { Op{}.view(affine_index::along(Axes)...); }) {
        const auto indices = Op{}.view(affine_index::along(Axes)...);
        if constexpr (std::is_convertible_v<decltype(indices), affine_index>) return {1, {indices}};
        else return listed(indices, std::make_index_sequence<std::tuple_size_v<decltype(indices)>>{});
    } else {
        return {};
    }
}

/// A result axis that moves along several source axes, as a diagonal does, needs a flat view.
constexpr mapped declared_view(const char* subject, const extent_list& from, const extent_list& to,
                               const source_indices& indices) {
    if (indices.rank != from.rank)
        return refused_as<mapped>(clash(subject, reason::view_does_not_fit, to, " of ", from));
    mapped result;
    result.from = from;
    for (int j = 0; j < to.rank; ++j) {
        result.push(to.at[j], none, 0);
        for (int a = 0; a < from.rank; ++a) {
            if (indices.at[a].step[j] == 0 || from.at[a].is(1) || to.at[j].is(1)) continue;
            result.flat = result.flat || result.axis[j] != none;
            result.axis[j] = a;
            result.step[j] = indices.at[a].step[j];
        }
    }
    for (int a = 0; a < from.rank && !result.flat; ++a) result.start[a] = indices.at[a].start;
    if (!result.flat) return result;
    int first = 0;
    while (from.at[first].is(1)) ++first;
    for (int j = 0; j < to.rank; ++j) {
        if (result.axis[j] != none) result.axis[j] = 0;
        result.step[j] = 0;
    }
    for (int a = 0; a < from.rank; ++a) {
        result.start[first] = result.start[first] * from.at[a] + indices.at[a].start;
        for (int j = 0; j < to.rank; ++j) result.step[j] = result.step[j] * from.at[a] + indices.at[a].step[j];
    }
    return result;
}

}  // namespace weft::detail::ops
