#pragma once

#include <harness/arrays.hpp>
#include <harness/operations.hpp>
#include <map>
#include <tuple>
#include <weft/extend.hpp>

// Finds the operations and the kernels of a plan that was made at run time.

namespace harness {

using detail::opcode;

using function_table = std::map<const detail::operation*, detail::plain::node_function>;

template <class T, class Op>
void add_function(function_table& table) {
    using detail::ops::domain;
    constexpr bool takes_type = std::is_floating_point_v<T>
                                    ? Op::takes != domain::integers && Op::takes != domain::integral
                                    : Op::takes != domain::floating;
    if constexpr (Op::takes == domain::truth)
        table[detail::operation_of<Op>].element = &detail::plain::apply_to_bits<Op, bool>;
    else if constexpr (takes_type) table[detail::operation_of<Op>].element = &detail::plain::apply_to_bits<Op, T>;
}

/// What computes each built-in operation on elements of type `T`.
template <class T, class... Maps, class... Reductions>
function_table functions_on(detail::types<Maps...>, detail::types<Reductions...>) {
    function_table table;
    (add_function<T, Maps>(table), ...);
    ((table[detail::operation_of<Reductions>].reduction = detail::plain::reduction_on_bits<Reductions, T>::functions),
     ...);
    return table;
}

/// All elements but those of float and double are taken as `std::int64_t`.
inline const detail::plain::node_function& functions_for(const detail::operation* op, detail::element_type type) {
    namespace ops = detail::ops;
    using of_planner = detail::types<ops::copy, ops::multiply_add, ops::multiply_subtract, ops::subtract_product>;
    constexpr auto maps = detail::chained(of_planner{}, detail::named_operations{});
    static const function_table real = functions_on<double>(maps, ops::reductions{});
    using of_checkpoints = detail::types<ops::user_map<detail::binomial_stride, std::int64_t, 2>>;
    static const function_table whole =
        functions_on<std::int64_t>(detail::chained(of_checkpoints{}, maps), ops::reductions{});
    static const function_table single =
        functions_on<float>(detail::chained(of_planner{}, ops::arithmetic{}, ops::logic{}), ops::reductions{});
    return (type == detail::element_type::f32 ? single : is_floating(type) ? real : whole).at(op);
}

inline detail::plain::element_function function_for(const detail::operation* op, detail::element_type type) {
    return functions_for(op, type).element;
}

template <class... Ops>
int derivative_among(detail::types<Ops...>, detail::builder& to, const detail::node& n, int k, int gradient,
                     int result) {
    static const std::map<const detail::operation*, decltype(detail::ops::derivative_at_run_time)> table{
        {detail::operation_of<Ops>, detail::ops::apply_derivative<Ops>}...};
    return table.contains(n.op) ? table.at(n.op)(to, n, k, gradient, result) : detail::none;
}

/// Lets `grad` work in a graph that is traced at run time.
inline const bool has_derivatives = [] {
    detail::ops::derivative_at_run_time = [](detail::builder& to, const detail::node& n, int k, int gradient,
                                             int result) {
        namespace ops = detail::ops;
        using others = detail::types<ops::copy, ops::cast, ops::multiply_add>;
        constexpr auto all = detail::chained(others{}, detail::named_operations{}, ops::reductions{});
        return derivative_among(all, to, n, k, gradient, result);
    };
    return true;
}();

using kernel_table =
    std::map<std::tuple<const detail::operation*, detail::store_mode, detail::store_mode>, detail::call_function>;

/// Lists a kernel of one result or two, for each pair of modes.
template <class Call, int Results, int... Pairs>
void enlist(kernel_table& table, std::integer_sequence<int, Pairs...>) {
    (
        [&] {
            constexpr auto first = static_cast<detail::store_mode>(1 << Pairs % 4);
            constexpr auto second = static_cast<detail::store_mode>(1 << Pairs / 4);
            if constexpr (((first | second) & ~(Call::kernel.modes | detail::write_mode)) != 0) return;
            else if constexpr (Results == 1)
                table[{detail::operation_of<Call>, first, second}] = Call::template invoke<void, first>;
            else table[{detail::operation_of<Call>, first, second}] = Call::template invoke<void, first, second>;
        }(),
        ...);
}

template <class Tensor, class... Functions>
void enlist_for(kernel_table& table, Functions...) {
    const auto pairs = std::make_integer_sequence<int, 16>{};
    (enlist<typename detail::signature_of<typename Functions::declared, Tensor>::call, 1>(table, pairs), ...);
    enlist<typename detail::signature_of<mix_op, Tensor, Tensor>::call, 1>(table, pairs);
    enlist<typename detail::signature_of<fork_op, Tensor, Tensor>::call, 2>(table, pairs);
}

struct library_kernel {
    detail::call_function planned;
    detail::call_function reference;
};

/// Whatever traces such an operation lists it here.
inline std::map<const detail::operation*, library_kernel> library_kernels;

/// Serves those, the check of a count, and the operations of operations.hpp on matrices of double and `std::int64_t`.
inline detail::call_function kernel_for(const detail::operation* op, detail::store_mode first,
                                        detail::store_mode second) {
    if (library_kernels.contains(op)) return library_kernels.at(op).planned;
    if (op == detail::operation_of<detail::ops::count_check>)
        return detail::ops::count_check::invoke<void, detail::write_mode>;
    static const kernel_table table = [] {
        kernel_table all;
        enlist_for<weft::tensor<double, 2, 2>>(all, foo, writing_foo, adding_foo, stamp);
        enlist_for<weft::tensor<std::int64_t, 2, 2>>(all, foo, writing_foo, adding_foo, stamp);
        return all;
    }();
    return table.at({op, first, second});
}

inline detail::call_function reference_kernel_for(const detail::operation* op) {
    return library_kernels.contains(op) ? library_kernels.at(op).reference
                                        : kernel_for(op, detail::write_mode, detail::write_mode);
}

/// Computes a region of pointwise operations, and of views that are not flat.
class region_interpreter {
public:
    using elements = std::vector<detail::bits>;
    using operands = weft::ir::operands<elements>;

    region_interpreter(const detail::frame& call, const detail::located* inputs) : call_(call), inputs_(inputs) {}

    elements operator()(weft::ir::port n, operands) const {
        return each_element(n, [&](const std::int64_t* index, std::size_t) {
            return detail::plain::read(n.type(), place(inputs_[n.position()], n, index));
        });
    }
    elements operator()(weft::ir::constant n, operands) const {
        return each_element(n, [&](const std::int64_t*, std::size_t) { return detail::handles::record(n).literal(); });
    }
    elements operator()(weft::ir::map n, operands in) const {
        const detail::operation* const op = detail::handles::record(n).op;
        return each_element(n, [&](const std::int64_t*, std::size_t i) {
            if (op->code == opcode::cast) return detail::plain::converted(n.operand(0).type(), n.type(), in[0][i]);
            return function_for(op, n.operand(0).type())({in[0][i], in[1 % in.size()][i], in[2 % in.size()][i]});
        });
    }
    elements operator()(weft::ir::view n, operands in) const {
        return each_element(n, [&](const std::int64_t* index, std::size_t) {
            std::int64_t position = 0;
            for (int a = 0; a < n.operand(0).rank(); ++a) {
                position = position * value(n.operand(0).extent(a)) + value(n.start(a));
                for (int j = 0; j < n.rank(); ++j) position += n.source_axis(j) == a ? index[j] * value(n.step(j)) : 0;
            }
            return in[0].at(static_cast<std::size_t>(position));
        });
    }

    void store(weft::ir::node n, const elements& result, const detail::located& where, detail::store_mode mode) const {
        each_element(n, [&](const std::int64_t* index, std::size_t i) {
            const detail::address at = place(where, n, index);
            detail::plain::write(n.type(), at,
                                 mode == detail::write_mode
                                     ? result[i]
                                     : function_for(detail::operation_of<detail::ops::add>,
                                                    n.type())({detail::plain::read(n.type(), at), result[i]}));
            return 0;
        });
    }

private:
    std::int64_t value(const weft::ir::size& s) const { return call_.value(detail::handles::term_in(s)); }

    static detail::address place(const detail::located& where, weft::ir::node n, const std::int64_t* index) {
        detail::address at = detail::address_of(where.origin);
        for (int a = 0; a < n.rank(); ++a) at += index[a] * where.stride[a] * size_of(n.type());
        return at;
    }

    template <class Function>
    elements each_element(weft::ir::node n, const Function& f) const {
        elements all;
        for (detail::plain::counter at(call_, detail::handles::record(n).shape); at.running(); at.advance())
            all.push_back(f(at.index, all.size()));
        return all;
    }

    const detail::frame& call_;
    const detail::located* inputs_;
};

inline void run_call_by_table(const detail::simd::context& run, const detail::step& each) {
    const detail::schedule& plan = *run.call.plan;
    const detail::access* results = plan.accesses.data + each.first_access;
    std::vector<detail::located> arguments(static_cast<std::size_t>(each.access_count));
    if (each.region == detail::none)
        return run_call_with(
            run, each, arguments.data(),
            kernel_for(each.op, results[0].mode, results[results[1].mode != detail::no_mode ? 1 : 0].mode));
    run_call_with(run, each, arguments.data(), [](const auto*, const auto*, const auto&) {});
    const weft::ir::graph region = detail::handles::graph_in(plan, each.region);
    const region_interpreter interpreter(run.call, arguments.data() + region.output_count());
    const auto values = weft::ir::translate<region_interpreter::elements>(region, interpreter);
    for (int r = 0; r < region.output_count(); ++r)
        interpreter.store(region.output(r), values.output(r), arguments[static_cast<std::size_t>(r)], results[r].mode);
}

}  // namespace harness
