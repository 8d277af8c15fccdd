#pragma once

#include <weft/kernels/pool/options.hpp>
#include <weft/kernels/window/shape_rule.hpp>

namespace weft::detail {

template <nn::pool Options, int Rank, bool Averages>
struct pooling_rule {
    static constexpr ops::pooling_axis along(int axis) {
        ops::pooling_axis window;
        static_cast<ops::sliding&>(window) = sliding_along(Options, axis, Rank);
        window.taps = option_along(Options.kernel, axis, Rank);
        window.after = option_along(Options.padding_after, axis, Rank);
        return window;
    }

    static constexpr ops::pooling_geometry geometry{.rows = Rank == 3 ? ops::pooling_axis{} : along(2),
                                                    .columns = along(Rank - 1),
                                                    .counts_padding = Options.count_include_pad};

    static constexpr windowed apply(const char* subject, const extent_list& x) {
        const extent_list kernel =
            Rank == 3 ? list_of(Options.kernel.columns) : list_of(Options.kernel.rows, Options.kernel.columns);
        const auto clash = [&](reason why, const extent& first, const extent& second) {
            return ops::clash(subject, why, x, " by ", kernel, first, second);
        };
        if (const fault problem = check_options(subject)) return refused_window(problem);
        if (x.rank != Rank) return refused_window(clash(reason::shapes_differ, x.rank, Rank), " needs rank ", Rank);

        windowed result;
        result.to = list_of(x.at[0], x.at[1]);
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

}  // namespace weft::detail
