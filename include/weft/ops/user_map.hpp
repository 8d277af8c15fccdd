#pragma once

#include <weft/ops/packet.hpp>
#include <weft/support/text.hpp>

// Makes a user's struct with an `apply` look like a built-in pointwise operation.

namespace weft::detail::ops {

template <class Op>
constexpr bool takes_packets() {
    if constexpr (requires { Op::vectorizes; }) return Op::vectorizes;
    else return true;
}

/// What the body of `Op` is given, where a back end has `Lanes`.
template <class Op, class T, class Lanes = T>
using body_value = std::conditional_t<takes_packets<Op>(), packet<T, Lanes>, T>;

template <class Op>
constexpr bool is_commutative() {
    if constexpr (requires { Op::commutative; }) return Op::commutative;
    else return false;
}

/// A body that does not say what it costs counts as a function such as `exp`.
template <class Op>
constexpr int declared_cost() {
    if constexpr (requires { requires std::is_same_v<decltype(Op::cost), const int> && Op::cost >= 1; })
        return Op::cost;
    else return function_cost;
}

// nvcc only warns of a body that lacks WEFT_HOST_DEVICE, and then builds a kernel that stores nothing.
#if defined(__CUDACC__)
#pragma nv_diagnostic push
#pragma nv_diag_error 20011, 20013, 20014
#endif

/// A body that compares gives 1 or 0.
template <class Op, class T, int Arity>
struct user_map : pointwise<opcode::user, domain::numbers, Arity> {
    using declared = Op;

    static constexpr const char* name = declared_name<Op>();
    static constexpr bool commutative = Arity == 2 && is_commutative<Op>();
    static constexpr int cost = declared_cost<Op>();
    static constexpr bool vectorizes = takes_packets<Op>();
    static constexpr auto derivative = no_derivative;  // that of `Op` needs the types of tensors: see expr/declared.hpp

    template <class Lanes, class... Others>
    __attribute__((flatten)) WEFT_BODY static Lanes apply(Lanes first, Others... others) {
        if constexpr (vectorizes) {
            using values = packet<T, Lanes>;
            const auto result = Op{}.apply(values(first, nullptr), values(others, nullptr)...);
            if constexpr (std::is_same_v<decltype(result), const values>) return result.lanes;
            else return weft::where(result, 1, 0).lanes;
        } else {
            return static_cast<T>(Op{}.apply(first, others...));
        }
    }
};

#if defined(__CUDACC__)
#pragma nv_diagnostic pop
#endif

}  // namespace weft::detail::ops
