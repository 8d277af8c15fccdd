#pragma once

#include <initializer_list>
#include <type_traits>
#include <weft/core/type_list.hpp>
#include <weft/expr/tensor.hpp>

// Lists of tensors' types, for operations that take or return any number of them.

namespace weft::detail {

/// clang takes at most 256 operands in a fold expression, so these lists are expanded in braces.
constexpr bool all_hold(std::initializer_list<bool> conditions) {
    bool all = true;
    for (const bool each : conditions) all = all && each;
    return all;
}

template <class Argument>
constexpr auto listed_if_tensor() {
    if constexpr (tensor_like<Argument>) return types<bare_t<Argument>>{};
    else return types<>{};
}

/// The plain types of those `Arguments` that are tensors.
template <class... Arguments>
using tensors_of = decltype(chained(listed_if_tensor<Arguments>()...));

/// The list of what a function returns, which is nothing, a tensor, or a tuple or a pair of them.
template <class Returned>
struct results_in {
    using type = std::conditional_t<std::is_void_v<Returned>, types<>, types<Returned>>;
};

template <template <class...> class List, class... Tensors>
    requires(!tensor_like<List<Tensors...>>)
struct results_in<List<Tensors...>> {
    using type = types<Tensors...>;
};

template <class... Tensors>
constexpr bool are_tensors(types<Tensors...>) {
    return (tensor_like<Tensors> && ...);
}

template <class... Tensors>
constexpr bool are_known(types<Tensors...>) {
    return all_hold({Tensors::shape_type::known...});
}

/// A fault that spells out the type and shape of each tensor.
template <class... Tensors>
constexpr fault operand_fault(const char* subject, reason why, types<Tensors...>) {
    fault problem = fault_in(subject, why);
    [[maybe_unused]] int listed = 0;
    WEFT_FOR_EACH(problem.words << (listed++ == 0 ? ": " : ", ") << name_of(type_of<typename Tensors::value_type>)
                                << Tensors::shape_type::value);
    return problem;
}

}  // namespace weft::detail
