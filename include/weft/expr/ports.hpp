#pragma once

#include <type_traits>
#include <utility>
#include <weft/expr/slice.hpp>
#include <weft/expr/tensor.hpp>

namespace weft::detail {

/// A port's template arguments: extents, and perhaps a layout last.
template <auto... Arguments>
struct port_arguments {
    template <auto Argument>
    static constexpr bool is_layout = std::is_same_v<const decltype(Argument), const layout>;

    struct parsed {
        extent_list to;
        layout order = layout::row_major;
        bool misplaced = false;
    };

    static constexpr parsed result = [] {
        parsed parsed_so_far;
        [[maybe_unused]] bool seen_a_tag = false;
        (
            [&] {
                parsed_so_far.misplaced = parsed_so_far.misplaced || seen_a_tag;
                if constexpr (is_layout<Arguments>) parsed_so_far.order = Arguments;
                else parsed_so_far.to.push(extent_value<Arguments>);
                seen_a_tag = seen_a_tag || is_layout<Arguments>;
            }(),
            ...);
        return parsed_so_far;
    }();
    static_assert(!result.misplaced, "weft: a port's layout comes once, after its extents");

    static constexpr fault problem = check_extents("port", result.to);

    static constexpr const extent& get(int axis) { return result.to.at[axis]; }
};

template <auto... Arguments>
constexpr auto port_shape() {
    using parsed = port_arguments<Arguments...>;
    static_assert(fatal<length_check<Arguments...>>);
    static_assert(fatal<parsed>);
    if constexpr (static_cast<bool>(parsed::problem)) return extents<unknown>{};
    else return shape_t<parsed>{};
}

template <class T, auto... Arguments>
using port_tensor = decltype(bare<T>(port_shape<Arguments...>()));

template <class T>
concept port_like = tensor_like<T> && requires { T::kind; };

template <class Target, class Source>
struct update_check {
    static constexpr bool is_slice = requires { Target::owner_rights; };

    static constexpr fault problem = [] {
        bool variable = false;
        if constexpr (is_slice) variable = Target::owner_rights == rights::var;
        else if constexpr (port_like<Target>) variable = Target::kind == port_kind::var;
        if (!Target::shape_type::known) return fault{.why = reason::already_reported};
        if (!variable) return fault_in("update", reason::not_a_variable);
        const auto check = is_slice || Source::is_literal ? ops::check_fills : ops::check_same;
        return first_fault(check_mixed_element<typename Target::value_type, Source>("update"),
                           check("update", Source::shape::value, Target::shape_type::value));
    }();
};

}  // namespace weft::detail

// A copy of a port is that port, and assigning to one writes to it.
#define WEFT_PORT(Port) \
    template <class T, auto... Arguments> \
    class Port : public detail::port_tensor<T, Arguments...> { \
    public: \
        static constexpr detail::port_kind kind = detail::port_kind::Port; \
        static constexpr layout order = detail::port_arguments<Arguments...>::result.order; \
\
        constexpr explicit Port(detail::tracer& t, int index) \
            : detail::port_tensor<T, Arguments...>(detail::handle{.graph = &t, .id = index, .is_port = true}) {} \
        constexpr Port(const Port& other, detail::source_line line = detail::source_line::current()) \
            : detail::port_tensor<T, Arguments...>( \
                  detail::handle{.graph = other.graph, .id = other.id, .is_port = true, .where = line}) {} \
        /* std::tuple probes this one, so it leaves its check to the tracer. */ \
        constexpr Port& operator=(Port other) { \
            detail::assign<true, detail::ops::copy, typename Port::typed_type>(*this, {}, other); \
            return *this; \
        } \
\
        WEFT_ASSIGNMENTS(, detail::rights::Port, *this, {}) \
        WEFT_SLICING(const, detail::rights::Port, nullptr) \
    }

namespace weft {

/// Memory that the graph reads, and leaves untouched.
WEFT_PORT(in);

/// Memory that the graph reads, and that the planner may then reuse.
WEFT_PORT(scratch);

/// A tensor that starts unassigned, and whose final value the caller gets.
WEFT_PORT(out);

/// Memory that the graph can only add to.
WEFT_PORT(acc);

/// State. It reads as its value at the start of the call, and `update` gives it the next one.
WEFT_PORT(var);

/// Gives a variable, or a slice of one, its value after the call. Returns the whole variable with that change.
template <detail::tensor_like Target, detail::operand Source>
constexpr auto update(const Target& target, const Source& source,
                      detail::source_line where = detail::source_line::current()) {
    using check = detail::update_check<Target, detail::typed_t<Source>>;
    using T = typename Target::value_type;
    detail::tracer& t = detail::enter_at(where, target);
    if constexpr (!detail::passes<check>) {
        return detail::refused(t);
    } else if constexpr (check::is_slice) {
        if (target.id != target.selected) t.fail(detail::reason::not_a_variable);
        const int value = detail::node_as<T, typename Target::shape_type>(t, source);
        return detail::plain_result<T>(typename Target::owner_type::shape_type{}, t,
                                       t.update(target.port.id, target.part, value));
    } else {
        const int value = detail::node_as<T, typename Target::shape_type>(t, source);
        return detail::plain_result<T>(typename Target::shape_type{}, t, t.update(target.id, {}, value));
    }
}

}  // namespace weft

#undef WEFT_PORT

// Ports are the last of the classes that use these, after tensors and slices.
#undef WEFT_ASSIGNMENT
#undef WEFT_ASSIGNMENTS
#undef WEFT_SLICING
#undef WEFT_SUBSCRIPT
