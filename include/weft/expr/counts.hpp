#pragma once

#include <weft/expr/indexing.hpp>
#include <weft/expr/reductions.hpp>
#include <weft/expr/sources.hpp>

namespace weft {

/// How many elements are not 0, along the axes that `sum` would take.
template <int... Axes, detail::tensor_like X, detail::dims_choice Keep = detail::drop_dims_t>
constexpr auto count_nonzero(X x, Keep keep = {}) {
    using namespace detail;
    const pinned_line pin(x);
    if constexpr (passes<reduction_rule<"count_nonzero", Keep, X, Axes...>>) return sum<Axes...>(x != 0, keep);
    else return refused(enter(x));
}

/// For each bin from 0 to `Bins - 1`, the sum of the `weights` of the indices that name it, in the type of a `sum`. Any
/// other index is a bad one, unless the option is `skip_outside`.
template <auto Bins, detail::tensor_like Indices, detail::tensor_like Weights,
          detail::scatter_option Option = detail::report_outside>
constexpr auto bincount(Indices indices, Weights weights, Option = {}) {
    using namespace detail;
    using T = total_t<typename Weights::value_type>;
    const pinned_line pin(indices);
    const auto terms = cast<T>(weights);
    return scattered<"bincount", opcode::add, 0, std::is_same_v<Option, skip_outside_tag>>(zeros<T, Bins>(indices),
                                                                                           indices, terms);
}

/// The same with weights of 1: how many indices name each bin.
template <auto Bins, detail::tensor_like Indices, detail::scatter_option Option = detail::report_outside>
constexpr auto bincount(Indices indices, Option = {}) {
    using namespace detail;
    const pinned_line pin(indices);
    return scattered<"bincount", opcode::add, 0, std::is_same_v<Option, skip_outside_tag>>(
        zeros<std::int64_t, Bins>(indices), indices, 1);
}

}  // namespace weft
