#pragma once

#include <weft/exec/failure.hpp>
#include <weft/exec/planning.hpp>
#include <weft/inspect/account.hpp>

namespace weft::detail::inline WEFT_ISA {

/// The plan of a graph with all its tables, which a program does not keep.
template <auto F, class... Options>
struct inspected {
    static_assert(report<planning<F, Options...>>);
    static_assert(strategy_of<Options...>() != strategy::plain,
                  "weft: reference has no plan to describe: it runs every node alone, and so does debug::check_finite");

    static constexpr schedule whole = keep<finished<F, Options...>>(schedule::tables{});

    static account with_dims(const std::map<std::string, std::int64_t>& dims) {
        return {whole, graph_name<F>.size > 0 ? graph_name<F>.chars : "graph", dims};
    }

    template <class... Dims>
    static account with(given_extent<Dims>... givens) {
        static_assert(planning<F, Options...>::problem || ((dim_index<whole, Dims> != none) && ...),
                      "weft: given names a dim that the graph does not have");
        return with_dims({{pattern_of(Dims{}), givens.value}...});
    }
};

}  // namespace weft::detail::inline WEFT_ISA
