#pragma once

#include <weft/kernels/conv/options.hpp>
#include <weft/kernels/window/shape_rule.hpp>

namespace weft::detail {

template <nn::conv Options, int Rank, bool Transposed>
struct convolution_rule {
    static constexpr ops::convolution_geometry geometry{
        .rows = Rank == 3 ? ops::sliding{} : sliding_along(Options, 2, Rank),
        .columns = sliding_along(Options, Rank - 1, Rank),
        .groups = Options.groups};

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

        windowed result;
        result.to = list_of(x.at[0], Transposed ? weight.at[1] * Options.groups : weight.at[0]);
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

}  // namespace weft::detail
