#pragma once

#include <type_traits>
#include <utility>
#include <weft/expr/type_lists.hpp>
#include <weft/ops/user_call.hpp>

// Checks what an opaque operation declares against its arguments, and adds the call and its results to the graph.

namespace weft::detail {

template <class Op, class... Tensors>
concept has_shape_rule = are_tensors(typename results_in<decltype(Op{}.shape(Tensors{}...))>::type{});

template <class Op, class... Tensors>
concept has_scratch_rule = tensor_like<decltype(Op{}.scratch(Tensors{}...))>;

template <class X>
constexpr auto slot_for() {
    if constexpr (tensor_like<X>) {
        constexpr unsigned unit_axes = [] {
            unsigned mask = 0;
            for (int a = 0; a < X::rank; ++a) mask |= X::shape_type::get(a).is(1) ? 1U << a : 0;
            return mask;
        }();
        return ops::tensor_slot<typename X::value_type, X::rank, unit_axes>{};
    } else {
        return ops::attribute_slot<std::conditional_t<symbolic<X>, std::int64_t, X>>{};
    }
}

template <class... Xs>
auto slots_for(types<Xs...>) -> ops::slots<decltype(slot_for<Xs>())...>;

template <class Op, class... Parameters>
concept runs_on = requires { Op{}.run(std::declval<Parameters>()...); };

template <class Op, class... Parameters>
constexpr fault kernel_fault([[maybe_unused]] store_mode mode, ops::slots<Parameters...>) {
    if constexpr (runs_on<Op, Parameters...>) {
        return std::is_void_v<decltype(Op{}.run(std::declval<Parameters>()...))>
                   ? fault{}
                   : fault_in(declared_name<Op>(), reason::kernel_returns);
    } else {
        fault problem = fault_in(declared_name<Op>(), reason::kernel_does_not_fit);
        problem.words << ": in " << name_of(mode) << " it gets";
        [[maybe_unused]] const char* separator = " ";
        ((problem.words << std::exchange(separator, ", ") << type_name<Parameters>.chars), ...);
        return problem;
    }
}

/// What `Op` makes of arguments that its shape rule takes.
template <class Op, class Tensors, class... Arguments>
struct signature;

template <class Op, class... Tensors, class... Arguments>
struct signature<Op, types<Tensors...>, Arguments...> {
    static constexpr auto find_scratch() {
        if constexpr (has_scratch_rule<Op, Tensors...>) return types<decltype(Op{}.scratch(Tensors{}...))>{};
        else return types<>{};
    }

    using returned = decltype(Op{}.shape(Tensors{}...));
    using results = typename results_in<returned>::type;
    using scratch = decltype(find_scratch());
    using call = ops::user_call<Op, decltype(slots_for(results{})), decltype(slots_for(scratch{})),
                                decltype(slots_for(types<Arguments...>{}))>;

    template <store_mode Mode>
    static constexpr fault check_kernel() {
        if constexpr ((call::kernel.modes & Mode) == 0) return fault{};
        else return kernel_fault<Op>(Mode, typename call::template parameters<Mode>{});
    }

    static constexpr bool reads_fit() {
        if constexpr (requires { Op::reads::size; }) return Op::reads::size == sizeof...(Tensors);
        else return !declares_reads<Op>;
    }

    template <class... Results>
    static constexpr fault check(types<Results...>) {
        if (sizeof...(Arguments) > max_operands || sizeof...(Results) >= max_operands)
            return fault_in(call::name, reason::too_many_operands);
        if ((call::kernel.modes & (write_mode | add_to_mode)) == 0)
            return fault_in(call::name, reason::no_storing_mode);
        if (declares_scratch<Op> && !has_scratch_rule<Op, Tensors...>)
            return operand_fault(call::name, reason::no_scratch_rule, types<Tensors...>{});
        if (!reads_fit()) return fault_in(call::name, reason::reads_do_not_fit);
        if ((call::kernel.modes & in_place_mode) != 0 && call::kernel.in_step == 0)
            return fault_in(call::name, reason::nothing_to_replace);
        return first_fault(check_kernel<write_mode>(), check_kernel<add_to_mode>(), check_kernel<in_place_mode>(),
                           check_kernel<skip_mode>());
    }
};

template <class Op, class... Arguments>
using signature_of = signature<Op, tensors_of<Arguments...>, Arguments...>;

template <class Op, class... Arguments>
struct opaque_check {
    template <class... Tensors>
    static constexpr fault check(types<Tensors...> tensors) {
        if constexpr (!(Tensors::shape_type::known && ...)) return {.why = reason::already_reported};
        else if constexpr (!has_shape_rule<Op, Tensors...>)
            return operand_fault(declared_name<Op>(), reason::no_shape_rule, tensors);
        else return signature_of<Op, Arguments...>::check(typename signature_of<Op, Arguments...>::results{});
    }

    static constexpr fault problem = check(tensors_of<Arguments...>{});
};

template <class Argument>
constexpr int argument_node(tracer& t, const Argument& value) {
    if constexpr (tensor_like<Argument>) {
        // A kernel may read its operand through `data()`, and a caller's bools may be bytes other than 0 and 1.
        const int id = value.node();
        const node& source = t.g.nodes.data[beneath(t.g, id)];
        return source.kind == family::port && source.type == element_type::boolean ? t.demand(id, write_mode) : id;
    } else if constexpr (symbolic<Argument>) {
        return t.scalar(t.term_of(to_extent(value)));
    } else {
        using held = typename ops::attribute_slot<Argument>::held;
        return t.constant(type_of<held>, t.add_shape({}), to_bits(static_cast<held>(value)));
    }
}

template <class Returned, class... Results, class... Scratch, std::size_t... Rs>
constexpr auto add_results(tracer& t, [[maybe_unused]] int call, types<Results...>, types<Scratch...>,
                           std::index_sequence<Rs...>) {
    [[maybe_unused]] const int ids[] = {
        t.result(call, int{Rs}, type_of<typename Results::value_type>, Results::shape_type::index_in(t))...,
        t.result(call, int{sizeof...(Rs)}, type_of<typename Scratch::value_type>, Scratch::shape_type::index_in(t))...,
        none};
    if (t.takes_notes) WEFT_FOR_EACH(note_axes(t.g, ids[Rs], Results::shape_type::value));
    if constexpr (!std::is_void_v<Returned>)
        return Returned(Results(handle{.graph = &t, .id = ids[Rs], .where = t.where})...);
}

/// The caller finds out whether the check passes, which keeps the error short.
template <class Op, bool Ok, class... Arguments>
constexpr auto call_opaque(const Arguments&... arguments) {
    tracer& t = enter(arguments...);
    if constexpr (Ok) {
        using found = signature_of<Op, Arguments...>;
        const int ids[] = {argument_node(t, arguments)...};
        const int call = t.call(operation_of<typename found::call>, ids, int{sizeof...(Arguments)});
        return add_results<typename found::returned>(t, call, typename found::results{}, typename found::scratch{},
                                                     positions_in(typename found::results{}));
    } else {
        return refused(t);
    }
}

}  // namespace weft::detail
