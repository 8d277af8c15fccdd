#pragma once

#include <algorithm>
#include <weft/weft.hpp>

// Counts what the plan of a graph holds.

namespace harness {

template <auto F, class... Options>
constexpr weft::detail::schedule plan_of() {
    return weft::detail::finished<F, Options...>::get();
}

template <auto F, class... Options>
constexpr auto steps_with(bool weft::detail::step::* flag) {
    return std::ranges::count(plan_of<F, Options...>().steps, true, flag);
}

}  // namespace harness
