#pragma once

#include <weft/kernels/window/nhwc.hpp>
#include <weft/kernels/window/sliding.hpp>

namespace weft::detail {

/// What a convolution, its transpose or its weights' gradient tells the prepacking pass and cuDNN.
struct convolution_facts {
    ops::convolution_geometry geometry{};
    bool can_prepack = false;  ///< only then is the rest set

    const operation* packing = nullptr;  ///< (weight, scale, bias, method) -> packed
    nhwc_form prepacked{};               ///< (x, packed, weight, scale, method) -> y
    unsigned weight_units = 0;           ///< a mask like those of `nhwc_form`
};

}  // namespace weft::detail
