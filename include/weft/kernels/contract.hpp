#pragma once

#include <weft/expr/op.hpp>

// A library kernel is an operation with an algorithm of its own, as convolution and pooling are. It is an opaque
// operation (docs/operations.md), and is called, planned and checked like a user's. The contract makes it complete:
//
//   shape rule   `shape(tensors...)`, as a user's. `scratch`, `modes`, `reads` and `shares_work` are optional, as
//   there. CPU          `run(sinks..., arguments...)`, as a user's. It is inherited from a struct in `cpu_kernels`.
//   reference    `using reference`: a struct whose `run` takes the same arguments, follows the definition one element
//   at a
//                time, and shares no code with the other kernels.
//   CUDA         `launch`, as a user's, or `element_formula(sink, arguments...)`, which returns a function of an
//   element's
//                indices for the device's threads to evaluate.
//   derivative   `derivative(gradient, arguments...)`, as a user's. An optional `batch` tells `jacobian` which axes are
//                independent.
//   prepacking   An optional `pass` rewrites the graph. To prepack, it splits a call in two: one packs the
//   call-invariant
//                operands, and so is hoisted and cached, and the other reads the packed copy. These two are the pass's
//                own, and need only a `name` and a `run`. `facts<Slots...>()` returns whatever record the pass needs.
//   epilogue     With `add_to` among its `modes`, the kernel adds its result into the sum that follows. The `pass` may
//   fold
//                further operations into the call.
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
concept has_device_kernel = declares_launch<Op> || declares_formula<Op>;

/// `Op` is complete, and takes operands of the types `Tensors`. Each call checks the signatures against its own
/// operands.
template <class Op, class... Tensors>
concept library_kernel = ops::is_library_operation<Op> && has_shape_rule<Op, Tensors...> && declares_kernel<Op> &&
                         has_reference_kernel<Op> && has_device_kernel<Op> && declares_derivative<Op>;

}  // namespace weft::detail
