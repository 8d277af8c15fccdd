#pragma once

#include <utility>
#include <weft/expr/reductions.hpp>
#include <weft/expr/scan.hpp>
#include <weft/expr/slice.hpp>
#include <weft/expr/sources.hpp>

// Functions that read an axis as a sequence.

namespace weft::detail {

template <int Axis, int Order>
struct difference_rule {
    static constexpr ops::along_axis apply(const char* subject, const extent_list& from) {
        ops::along_axis result = ops::axis_rule<Axis>::apply(subject, from);
        if (result.problem || Order >= 0) return result;
        result.problem = fault_in(subject, reason::negative_count);
        result.problem.words << ": order " << Order;
        return result;
    }
};

/// The body of `cumprod`. It is no lambda, on which nvcc would hang.
struct running_product {
    constexpr auto operator()(const auto& product, const auto& factor) const {
        const auto next = product * factor;
        return std::make_pair(next, next);
    }
};

}  // namespace weft::detail

namespace weft {

/// Each element less the one before it along an axis, `Order` times over. For bool, whether the two differ.
template <int Axis = -1, int Order = 1, detail::tensor_like X>
constexpr auto diff(X x) {
    using namespace detail;
    using rule = inferred<"diff", difference_rule<Axis, Order>, shape_of<X>>;
    const pinned_line pin(x);
    if constexpr (!passes<rule>) {
        return refused(enter(x));
    } else if constexpr (Order == 0 || rule::get(rule::result.axis).is(0)) {
        return bare_t<X>(x);
    } else {
        const auto later = weft::slice<Axis>(std::as_const(x), range<1>);
        const auto earlier = weft::slice<Axis>(std::as_const(x), range<0, -1>);
        if constexpr (std::is_same_v<typename X::value_type, bool>)
            return weft::diff<Axis, Order - 1>(later != earlier);
        else return weft::diff<Axis, Order - 1>(later - earlier);
    }
}

/// The running product along an axis. Integers and bool multiply in `std::int64_t`. It is a `scan`, so its derivatives
/// divide by nothing.
template <int Axis, detail::tensor_like X>
constexpr auto cumprod(X x) {
    using namespace detail;
    const pinned_line pin(x);
    if constexpr (passes<inferred<"cumprod", ops::axis_rule<Axis>, shape_of<X>>>) {
        const auto factors = cast<total_t<typename X::value_type>>(x);
        return scan<Axis>(ones_like(sum<Axis>(factors)), factors, running_product{}).second;
    } else {
        return refused(enter(x));
    }
}

}  // namespace weft
