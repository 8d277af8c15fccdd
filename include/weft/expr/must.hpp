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

/// A name may have been rebound, so only an unnamed expression's type tells its operation.
template <class X>
constexpr unsigned declared_modes() {
    if constexpr (requires { X::operation::modes; }) return X::operation::modes;
    else return write_mode | add_to_mode | in_place_mode;
}

}  // namespace weft::detail

namespace weft {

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
