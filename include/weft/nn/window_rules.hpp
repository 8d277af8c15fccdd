#pragma once

#include <weft/expr/op.hpp>
#include <weft/kernels/window/sliding.hpp>
#include <weft/nn/channels_last_ops.hpp>
#include <weft/nn/window_options.hpp>
#include <weft/ops/shape_rules.hpp>

#if defined(__CUDACC__)
#include <weft/kernels/window/kernels.hpp>
#else
#include <weft/kernels/window/cpu.hpp>
#endif

// The shapes of convolutions and poolings, which have one spatial axis or two.

namespace weft::detail {

#if defined(__CUDACC__)
namespace window_kernels = windows;
#else
namespace window_kernels = simd;
#endif

/// An option's value for `axis` of an operand of `rank`.
constexpr int option_along(const nn::per_axis& option, int axis, int rank) {
    return axis == rank - 1 ? option.columns : option.rows;
}

/// That every option is at least `least`, and that none is a pair where there is one axis.
constexpr fault check_window_options(const char* subject, int rank, int least, const char* names,
                                     const auto&... options) {
    fault problem;
    if (rank == 3 && ((options.rows != options.columns) || ...)) {
        problem = fault_in(subject, reason::bad_setting);
        problem.words << ": each option is one integer";
    } else if (((lesser(options.rows, options.columns) < least) || ...)) {
        problem = fault_in(subject, reason::bad_setting);
        problem.words << ": " << names << " must be at least " << least;
    }
    return problem;
}

/// A result, and for each spatial axis the length of the window and of the padded input that has to hold it.
struct windowed : ops::shaped {
    extent span[2]{};
    extent padded[2]{};

    /// Appends the positions of a window. Returns false if it is known not to fit.
    constexpr bool slide(const extent& window, const extent& input, std::int64_t stride) {
        span[to.rank - 2] = window;
        padded[to.rank - 2] = input;
        to.push((input - window) / stride + 1);
        return !(input - window).always_negative();
    }
};

constexpr windowed refused_window(fault problem, const auto&... remarks) {
    static_cast<void>((problem.words << ... << remarks));
    return {{{}, problem}};
}

template <nn::conv Options, int Rank, bool Transposed>
struct convolution_rule {
    static constexpr ops::convolution_geometry geometry{
        Rank == 3 ? ops::sliding{} : ops::sliding{Options.stride.rows, Options.dilation.rows, Options.padding.rows},
        {Options.stride.columns, Options.dilation.columns, Options.padding.columns},
        Options.groups};

    static constexpr windowed apply(const char* subject, const extent_list& x, const extent_list& weight) {
        const auto clash = [&](reason why, const extent& first, const extent& second) {
            return ops::clash(subject, why, x, " by ", weight, first, second);
        };
        if (const fault problem = check_options(subject)) return refused_window(problem);
        if (x.rank != Rank || weight.rank != Rank)
            return refused_window(clash(reason::shapes_differ, x.rank, weight.rank), " need rank ", Rank);
        const extent inputs = Transposed ? weight.at[0] : weight.at[1] * Options.groups;
        const auto in_groups = [](const fault& problem) {
            return Options.groups == 1 ? refused_window(problem)
                                       : refused_window(problem, " in ", Options.groups, " groups");
        };
        if (x.at[1] != inputs) return in_groups(clash(reason::inner_extents_differ, x.at[1], inputs));
        if (weight.at[0] / Options.groups * Options.groups != weight.at[0])
            return in_groups(clash(reason::sizes_differ, weight.at[0], Options.groups));

        windowed result{{list_of(x.at[0], Transposed ? weight.at[1] * Options.groups : weight.at[0])}};
        for (int axis = 2; axis < Rank; ++axis) {
            const auto option = [&](const nn::per_axis& each) { return option_along(each, axis, Rank); };
            const extent span = (weight.at[axis] - 1) * option(Options.dilation) + 1;
            const extent padding = option(Options.padding) + option(Options.padding_after);
            if (Transposed) {
                result.to.push((x.at[axis] - 1) * option(Options.stride) + span - padding +
                               option(Options.output_padding));
                if (result.to.at[axis].always_negative())
                    return refused_window(clash(reason::negative_extent, result.to.at[axis], 0));
            } else if (!result.slide(span, x.at[axis] + padding, option(Options.stride))) {
                return refused_window(clash(reason::slice_does_not_fit, span, x.at[axis] + padding));
            }
        }
        return result;
    }

    static constexpr windowed apply(const char* subject, const extent_list& x, const extent_list& weight,
                                    const extent_list& bias) {
        const windowed result = apply(subject, x, weight);
        if (result.problem || bias == list_of(result.to.at[1])) return result;
        return refused_window(
            ops::clash(subject, reason::shapes_differ, weight, " and the bias ", bias, result.to.at[1], bias.at[0]));
    }

private:
    static constexpr fault check_options(const char* subject) {
        if (!Transposed && (Options.output_padding.rows != 0 || Options.output_padding.columns != 0))
            return refused_window(fault_in(subject, reason::bad_setting), ": only a transpose has output_padding")
                .problem;
        return first_fault(check_window_options(subject, Rank, 1, "stride, dilation and groups", Options.stride,
                                                Options.dilation, nn::per_axis(Options.groups)),
                           check_window_options(subject, Rank, 0, "padding", Options.padding, Options.padding_after,
                                                Options.output_padding));
    }
};

template <nn::pool Options, int Rank, bool Averages>
struct pooling_rule {
    static constexpr ops::pooling_axis along(int axis) {
        const auto option = [&](const nn::per_axis& each) { return option_along(each, axis, Rank); };
        return {{option(Options.stride), option(Options.dilation), option(Options.padding)},
                option(Options.kernel),
                option(Options.padding_after)};
    }

    static constexpr ops::pooling_geometry geometry{Rank == 3 ? ops::pooling_axis{} : along(2), along(Rank - 1),
                                                    Options.count_include_pad};

    static constexpr windowed apply(const char* subject, const extent_list& x) {
        const extent_list kernel =
            Rank == 3 ? list_of(Options.kernel.columns) : list_of(Options.kernel.rows, Options.kernel.columns);
        const auto clash = [&](reason why, const extent& first, const extent& second) {
            return ops::clash(subject, why, x, " by ", kernel, first, second);
        };
        if (const fault problem = check_options(subject)) return refused_window(problem);
        if (x.rank != Rank) return refused_window(clash(reason::shapes_differ, x.rank, Rank), " needs rank ", Rank);

        windowed result{{list_of(x.at[0], x.at[1])}};
        for (int axis = 2; axis < Rank; ++axis) {
            const ops::pooling_axis window = along(axis);
            const std::int64_t span = (window.taps - 1) * window.dilation + 1;
            if (const std::int64_t padding = greater_of(window.before, window.after); padding >= span)
                return refused_window(clash(reason::slice_does_not_fit, padding, span), " padded by ", padding);
            // Rounding up is more padding, but never so much that a window starts in it.
            const std::int64_t after =
                Options.ceil_mode ? lesser(window.after + window.stride, span) - 1 : window.after;
            const extent padded = x.at[axis] + (window.before + after);
            if (!result.slide(span, padded, window.stride))
                return refused_window(clash(reason::slice_does_not_fit, span, padded));
        }
        return result;
    }

private:
    static constexpr fault check_options(const char* subject) {
        if (Averages && (Options.dilation.rows != 1 || Options.dilation.columns != 1))
            return refused_window(fault_in(subject, reason::bad_setting), ": only max pooling has dilation").problem;
        return first_fault(check_window_options(subject, Rank, 1, "kernel, stride and dilation", Options.kernel,
                                                Options.stride, Options.dilation),
                           check_window_options(subject, Rank, 0, "padding", Options.padding, Options.padding_after));
    }
};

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

/// The operations of this family are told the shape of their result, since a gradient cannot infer it.
template <class Shape>
struct window_operation : ops::batched {
    /// A pooling keeps images and channels apart. A convolution states its own.
    static constexpr batching batch = leading_axes<Shape>(2, ~0U);

    using modes = mode_list<mode::write, mode::add_to>;
    static constexpr bool shares_work = true;

    template <class X, class... Others>
    static decltype(bare<typename X::value_type>(Shape{})) shape(X, Others...) {
        return {};
    }
};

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
