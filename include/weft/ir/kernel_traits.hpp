#pragma once

#include <weft/core/mode.hpp>
#include <weft/target/tuning.hpp>

namespace weft::detail {

struct graph;
struct window_facts;

/// Index i along each of the first `axes` axes of a call's result depends only on index i of these operands.
struct batching {
    int axes = 0;           ///< without those of static extent 1
    unsigned operands = 0;  ///< a bit for each
};

/// What the kernel of an opaque operation or of a back end declares.
struct kernel_traits {
    unsigned modes = 0;
    unsigned in_step = 0;  ///< a bit for each operand that a result may replace
    bool has_effect = false;
    bool has_scratch = false;      ///< its last result is working memory
    bool shares_work = false;      ///< each thread needs that memory
    bool packs = false;            ///< it combines messages element by element, so several calls can share one
    bool is_asynchronous = false;  ///< it may return before the margins of its result have arrived
    bool convolves = false;        ///< it is a convolution of `nn`, or a derivative of one
    bool is_window = false;        ///< it is a convolution or a pooling, and has `window` and `refine`
    const window_facts* window = nullptr;
    bool (*refine)(graph&, tuning) = nullptr;  ///< a pass for graphs with such calls. It tells whether it changed any.
    batching batch{};
};

}  // namespace weft::detail
