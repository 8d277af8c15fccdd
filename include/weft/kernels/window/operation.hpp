#pragma once

#include <weft/kernels/contract.hpp>
#include <weft/kernels/window/shape_rule.hpp>

// What the operations of convolution and pooling share, and how a public function calls one.

namespace weft::detail {

/// The shapes by `Rule`, and that all operands have one floating type.
template <fixed_string Subject, class Rule, class First, class... Others>
struct window_check {
    using rule = Rule;
    using shapes = inferred<Subject, Rule, typename First::shape, typename Others::shape...>;

    static constexpr fault problem =
        first_fault(shapes::problem, domain_check<Subject, ops::domain::floating, First>::problem,
                    check_element<typename First::element, Others>(Subject.chars)...);
};

/// The first `count` axes of `Shape`, as a batch that `operands` share with the result.
template <class Shape>
constexpr batching leading_axes(int count, unsigned operands) {
    batching batch{.operands = operands};
    for (int a = 0; a < count; ++a) batch.axes += Shape::get(a).is(1) ? 0 : 1;
    return batch;
}

/// The base of the convolutions and poolings. They are told the shape of their result, since a gradient cannot infer
/// it.
template <class Shape>
struct window_operation : ops::library_operation {
    using modes = mode_list<mode::write, mode::add_to>;
    static constexpr bool shares_work = true;

    template <class X, class... Others>
    static decltype(bare<typename X::value_type>(Shape{})) shape(X, Others...) {
        return {};
    }
};

/// Operands on which the operations of this family are shown to keep the contract.
using sample_images = tensor<float, 2, 2, 2, 2>;
using sample_shape = shape_of<sample_images>;

/// The caller finds out whether the check passes, which keeps the error short.
template <template <auto, class> class Operation, class Check, bool Ok, class X, class... Others>
constexpr auto call_windowed(const X& x, const Others&... others) {
    tracer& t = enter(x);
    if constexpr (Ok) {
        const pinned_line pin(x);
        constexpr const windowed& found = Check::shapes::result;
        for (int axis = 0; axis < X::rank - 2; ++axis)
            t.require_at_most(t.term_of(found.span[axis]), t.term_of(found.padded[axis]));
        return op<Operation<Check::rule::geometry, shape_t<typename Check::shapes>>>(x, others...);
    } else {
        return refused(t);
    }
}

}  // namespace weft::detail
