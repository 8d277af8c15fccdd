#pragma once

#include <weft/expr/operand.hpp>
#include <weft/expr/shape.hpp>
#include <weft/kernels/window/options.hpp>
#include <weft/kernels/window/sliding.hpp>
#include <weft/ops/shape_rules.hpp>

// What the shape rules of convolution and pooling share. An operand has one spatial axis or two.

namespace weft::detail {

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

/// How the window of `options` moves along `axis` of an operand of `rank`.
constexpr ops::sliding sliding_along(const auto& options, int axis, int rank) {
    return {.stride = option_along(options.stride, axis, rank),
            .dilation = option_along(options.dilation, axis, rank),
            .before = option_along(options.padding, axis, rank)};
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
    return ops::refused_as<windowed>(problem);
}

}  // namespace weft::detail
