#pragma once

// Checks of what an operation declares, for users' own tests.

#include <weft/weft.hpp>

WEFT_BEGIN_HEADER

#include <weft/check/examiner.hpp>

namespace weft::detail::inline WEFT_ISA {

template <class Function>
concept has_derivative = declares_derivative<typename Function::declared>;

template <class Function, class... Operands>
concept commutes =
    ops::is_commutative<typename Function::declared>() && sizeof...(Operands) == 2 &&
    std::is_same_v<types<Operands...>,
                   types<std::conditional_t<true, std::tuple_element_t<0, std::tuple<Operands...>>, Operands>...>>;

template <class Function>
status verdict_on(const std::string& fault) {
    if (fault.empty()) return {};
    if constexpr (requires { typename Function::declared; })
        return status("weft: " + std::string(declared_name<typename Function::declared>()) + ": " + fault);
    else return status("weft: " + fault);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Compares `derivative(gradient, operands...)` with finite differences of `function(operands...)`.
template <detail::tensor_like... Operands, class Function, class Derivative, class... Dims>
status check_derivative(Function, Derivative, const check_options& options = {}, detail::given_extent<Dims>... givens) {
    using namespace detail;
    using returned = decltype(Function{}(Operands{}...));
    using gradients = typename results_in<decltype(Derivative{}(returned{}, Operands{}...))>::type;
    constexpr auto f = &derivative_trial<Derivative, returned, types<Operands...>, results_of<Function, Operands...>,
                                         gradients>::trace;
    static_assert(report<givens_check<kept_plan<f, table_list<>>, Dims...>>);
    const examiner judge(options, int{sizeof...(Operands)}, {{pattern_of(Dims{}), givens.value}...});
    return verdict_on<Function>(
        judge.check_derivative(trials_of<Function, Operands...>::writing(), trial_of<f>({write_mode}, f)));
}

/// Runs `function` on random tensors of the types `Operands` in every mode that it declares, on poisoned memory with
/// guard zones and gaps, and then checks its derivative. It is an `op<Op>`, or a lambda without captures that calls
/// one operation. The status tells the first thing that is wrong.
template <detail::tensor_like... Operands, class Function, class... Dims>
status check_operation([[maybe_unused]] Function function, const check_options& options = {},
                       detail::given_extent<Dims>... givens) {
    using namespace detail;
    using trials = trials_of<Function, Operands...>;
    static_assert(report<givens_check<trials::plan, Dims...>>);
    const examiner judge(options, int{sizeof...(Operands)}, {{pattern_of(Dims{}), givens.value}...});
    std::string fault = judge.check_modes(trials::oracle(), trials::writing(), trials::others());
    if constexpr (commutes<Function, Operands...>)
        if (fault.empty()) fault = judge.check_commuting(trials::writing());
    if constexpr (has_derivative<Function>)
        if (fault.empty())
            return check_derivative<Operands...>(
                function, [](auto... arguments) { return Function{}.derivative(arguments...); }, options, givens...);
    return verdict_on<Function>(fault);
}

}  // namespace weft::inline WEFT_ISA

WEFT_END_HEADER
