#pragma once

#include <type_traits>
#include <utility>
#include <weft/expr/tensor.hpp>

// Lists of types, for operations that take or return any number of tensors.

namespace weft::detail {

template <class... Ts>
struct types {};

template <class... Ts>
constexpr std::index_sequence_for<Ts...> positions_in(types<Ts...>) {
    return {};
}

template <class... Found>
constexpr types<Found...> chained(types<Found...>) {
    return {};
}
template <class... First, class... Second, class... Others>
constexpr auto chained(types<First...>, types<Second...>, Others... others) {
    return chained(types<First..., Second...>{}, others...);
}

template <class Found>
auto tensors_among(Found) -> Found;

template <class... Found, class Next, class... Rest>
auto tensors_among(types<Found...>, std::type_identity<Next>, Rest... rest) {
    if constexpr (tensor_like<Next>) return decltype(tensors_among(types<Found..., bare_t<Next>>{}, rest...)){};
    else return decltype(tensors_among(types<Found...>{}, rest...)){};
}

/// The plain types of those `Arguments` that are tensors.
template <class... Arguments>
using tensors_of = decltype(tensors_among(types<>{}, std::type_identity<Arguments>{}...));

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
    return (Tensors::shape_type::known && ...);
}

/// A fault that spells out the type and shape of each tensor.
template <class... Tensors>
constexpr fault operand_fault(const char* subject, reason why, types<Tensors...>) {
    fault problem = fault_in(subject, why);
    [[maybe_unused]] const char* separator = ": ";
    ((problem.words << separator << name_of(type_of<typename Tensors::value_type>) << Tensors::shape_type::value,
      separator = ", "),
     ...);
    return problem;
}

}  // namespace weft::detail
