#pragma once

#include <weft/expr/op.hpp>

// A library kernel is an operation with an algorithm of its own, as convolution and pooling are. It is an opaque
// operation (docs/operations.md), and is called, planned and checked like a user's. The contract makes it complete:
//
// - Shape rule: `shape(tensors...)`, as a user's. So are the optional `scratch`, `modes`, `reads` and `shares_work`.
// - CPU: `run(sinks..., arguments...)`, as a user's, inherited from a struct in `cpu_kernels`. With `shares_work`, it
//   finds the plan's target in its `teamwork`.
// - Reference: `using reference` names a struct whose `run` takes the same arguments. It follows the definition one
//   element at a time, and shares no code with the other kernels.
// - CUDA: `launch`, as a user's, or `element_formula(sink, arguments...)`. That returns a function of an element's
//   indices, which the device's threads evaluate. A formula with a `for_each_product` runs as those implicit products
//   instead, and its operation says `has_window_products`. One that reports bad indices has a `built_in_driver`
//   in cuda/. `device_items(sinks..., operands...)` instead returns a function of an item's index with a `size()`,
//   and each thread does one item. An operation without any of these may say in `known_as` what the error calls it.
// - Derivative: `derivative(gradient, arguments...)`, as a user's. An optional `batch` tells `jacobian` which axes are
//   independent.
// - `vmap`, optional: `using mapped` names the operation that takes a further first axis on all tensors, and then does
//   all items in one call. It has no attribute, scratch or `derivative`, its results have no higher rank than its
//   operands, and it raises no trap on ones.
// - Prepacking, optional: `pass` points to a graph pass, and `facts<Slots...>()` returns the record that it needs. The
//   pass splits a call in two. One packs the call-invariant operands, so the planner hoists it and caches its result.
//   The other reads the packed copy. These two operations are the pass's own, and need only a `name` and a `run`.
// - Epilogue, optional: with `add_to` among its `modes`, the kernel adds its result into the sum that follows. The
//   `pass` may fold further operations into the call.
//
// kernels/pool/operations.hpp is a short example, and kernels/conv/prepacking.hpp is such a pass.

namespace weft::detail {

namespace plain {}
namespace simd {}

/// nvcc cannot parse the SIMD kernels. So a .cu file runs the reference kernels on the CPU, which have the same names.
#if defined(__CUDACC__)
namespace cpu_kernels = plain;
#else
namespace cpu_kernels = simd;
#endif

template <class Op>
concept has_reference_kernel = declares_kernel<typename Op::reference>;

template <class Op>
concept has_device_kernel = declares_launch<Op> || declares_formula<Op> || declares_device_items<Op>;

/// `Op` is complete, and takes operands of the types `Tensors`. Each call checks the signatures against its own
/// operands.
template <class Op, class... Tensors>
concept library_kernel = ops::is_library_operation<Op> && has_shape_rule<Op, Tensors...> && declares_kernel<Op> &&
                         has_reference_kernel<Op> && has_device_kernel<Op> && declares_derivative<Op>;

}  // namespace weft::detail
