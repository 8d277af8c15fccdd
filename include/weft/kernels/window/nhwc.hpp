#pragma once

#include <weft/ops/user_call.hpp>

// The layout NHWC, `[batch, rows, columns, channels]`, in which vectors run along the channels. A convolution with
// prepacked weights starts it: see kernels/conv/prepacking.hpp.

namespace weft::detail {

/// An operation's counterpart in NHWC. With these as its facts, an operation of one operand stays in that layout.
///
/// A node's shape leaves out the axes of static extent 1. So each mask has a bit for those among the four of NCHW.
struct nhwc_form {
    const operation* op = nullptr;
    unsigned result_units = 0;
    unsigned input_units = 0;
};

/// The base of such a counterpart.
struct nhwc_operation {
    using modes = mode_list<mode::write, mode::add_to>;
    static constexpr bool shares_work = true;
};

/// That mask for a slot. A sequence is an image of one row.
template <class Slot>
inline constexpr unsigned unit_image_axes =
    Slot::rank == 4 ? Slot::unit_axes : (Slot::unit_axes & 3) | 4 | (Slot::unit_axes & 4) << 1;

/// The slot of the same images in NHWC.
template <class Slot, unsigned Units = unit_image_axes<Slot>>
using nhwc_slot = ops::tensor_slot<typename Slot::element, 4, (Units & 1) | (Units >> 1 & 6) | (Units & 2) << 2>;

/// `Op` stands for a call with the result `Y` and the input `X`. It has the slots `Scratch`, and takes `Others` as
/// well.
template <class Op, class Y, class X, class Scratch = ops::slots<>, class... Others>
constexpr nhwc_form nhwc_form_of() {
    using call = ops::user_call<Op, ops::slots<nhwc_slot<Y>>, Scratch, ops::slots<nhwc_slot<X>, Others...>>;
    return {.op = operation_of<call>, .result_units = unit_image_axes<Y>, .input_units = unit_image_axes<X>};
}

}  // namespace weft::detail
