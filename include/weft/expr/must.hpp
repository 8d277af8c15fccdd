#pragma once

#include <type_traits>
#include <weft/core/mode.hpp>
#include <weft/expr/tensor.hpp>

namespace weft::detail {

template <store_mode Mode, unsigned Supported>
struct mode_check {
    static constexpr fault problem = [] {
        if ((Supported & Mode) != 0) return fault{};
        fault unsupported = fault_in("must", reason::mode_not_supported);
        unsupported.words << ": " << name_of(Mode);
        return unsupported;
    }();
};

/// A name may have been rebound, so only an unnamed expression's type tells its operation. The tracer checks the rest.
template <class X>
constexpr unsigned declared_modes() {
    if constexpr (requires { X::operation::modes; }) return X::operation::modes;
    else return write_mode | add_to_mode | in_place_mode;
}

}  // namespace weft::detail

namespace weft {

/// The value of `x` in memory of its own, which it shares with nothing that `x` is a view of.
template <detail::tensor_like X>
constexpr auto copy(X x) {
    using namespace detail;
    using T = typename X::value_type;
    tracer& t = enter(x);
    if constexpr (shape_of<X>::known)
        return plain_result<T>(shape_of<X>{}, t,
                               t.demand(t.map(operation_of<ops::copy>, type_of<T>, x.node()), write_mode));
    else return refused(t);
}

/// Demands that `x` is stored in `Mode`. If the planner cannot comply without a copy, a compile error says why.
template <class Mode, detail::tensor_like X>
constexpr auto must(X&& x, detail::source_line line = detail::source_line::current()) {
    using namespace detail;
    using value = std::remove_cvref_t<X>;
    tracer& t = enter_at(line, x);
    if constexpr (shape_of<value>::known && passes<mode_check<Mode::value, declared_modes<X>()>>)
        return plain_result<typename value::value_type>(shape_of<value>{}, t, t.demand(x.node(), Mode::value));
    else return refused(t);
}

}  // namespace weft
