#pragma once

#include <cstddef>
#include <weft/exec/planning.hpp>
#include <weft/exec/sizing.hpp>

namespace weft::detail {

/// A figure of a graph that has an error. It passes every comparison, so that no `static_assert` fails as well.
template <class Number>
struct any_figure {
    constexpr any_figure(Number) {}
    constexpr operator Number() const { return 1; }

    friend constexpr bool operator==(any_figure, auto) { return true; }
    friend constexpr bool operator!=(any_figure, auto) { return true; }
    friend constexpr bool operator<(any_figure, auto) { return true; }
    friend constexpr bool operator<=(any_figure, auto) { return true; }
    friend constexpr bool operator>(any_figure, auto) { return true; }
    friend constexpr bool operator>=(any_figure, auto) { return true; }
};

template <auto F, class... Options>
class plan_figures {
    static_assert(report<planning<F, Options...>>);

    static constexpr bool is_planned = !planning<F, Options...>::problem;

    template <class Number>
    using figure = std::conditional_t<is_planned, Number, any_figure<Number>>;
    using tables = table_list<&schedule::accesses>;

public:
    /// The operations that are left after simplification and merging.
    figure<int> nodes = planning<F, Options...>::summary.nodes;
    /// The loop nests and calls in the schedule.
    figure<int> kernels = planning<F, Options...>::summary.kernels;
    /// The buffers in the workspace. Strips on the stack and packing panels do not count.
    figure<int> temporaries = planning<F, Options...>::summary.temporaries;

    /// The part of the workspace that holds work on weights from one call to the next.
    static constexpr figure<std::size_t> kept_bytes() {
        return static_cast<std::size_t>(detail::kept_bytes(kept_plan<F, tables, Options...>));
    }

    /// The whole size of the workspace, with a `given` for each dim.
    template <class... Dims>
    WEFT_INLINE static constexpr auto workspace_bytes(given_extent<Dims>... givens) {
        if constexpr (is_planned) static_assert(report<givens_check<kept_plan<F, tables, Options...>, Dims...>>);
        return workspace_bytes(1, givens...);
    }

    /// The same for an executor with so many threads.
    template <class... Dims>
    WEFT_INLINE static constexpr auto workspace_bytes(int threads, given_extent<Dims>... givens) {
        if constexpr (is_planned) {
            static_assert(report<givens_check<kept_plan<F, tables, Options...>, Dims...>>);
            return static_cast<std::size_t>(
                workspace_for<kept_plan<F, tables, Options...>, false>(greater_of(threads, 1), givens...));
        } else {
            return figure<std::size_t>(0);
        }
    }
};

}  // namespace weft::detail

namespace weft {

/// What the compiler has planned for the graph `F`. The figures may improve from release to release.
template <auto F, class... Options>
inline constexpr detail::plan_figures<F, Options...> plan{};

}  // namespace weft
