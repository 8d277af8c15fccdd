#pragma once

#include <weft/core/dim.hpp>
#include <weft/schedule/schedule.hpp>

// The values of dims that a caller states with `given`.

namespace weft::detail {

template <class Argument>
concept is_given = requires { typename std::remove_cvref_t<Argument>::dim; };

constexpr int find_dim(const graph& g, const char* name) {
    for (int d = 0; d < g.dims.size; ++d)
        if (compare(g.dims[d].name.chars, name) == 0) return d;
    return none;
}

template <const schedule& Plan, class Dim>
inline constexpr int dim_index = find_dim(Plan, pattern_of(Dim{}));

constexpr fault dim_fault(reason why, const char* name) {
    fault problem = fault_in("given", why);
    problem.words << ": " << name;
    return problem;
}

/// Checks that `Dims` are exactly the dims of the graph.
template <const schedule& Plan, class... Dims>
struct givens_check {
    static constexpr fault problem = [] {
        const char* const names[] = {pattern_of(Dims{})..., nullptr};
        for (int i = 0; i < int{sizeof...(Dims)}; ++i)
            if (find_dim(Plan, names[i]) == none) return dim_fault(reason::unknown_dim, names[i]);
        for (int d = 0; d < Plan.dims.size; ++d)
            if (!((dim_index<Plan, Dims> == d) || ...)) return dim_fault(reason::missing_dim, Plan.dims[d].name.chars);
        return fault{};
    }();
};

/// An array's size for a table of `count` entries, which may be none.
constexpr unsigned room_for(int count) { return static_cast<unsigned>(count) + 1; }

}  // namespace weft::detail
