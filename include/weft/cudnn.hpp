#pragma once

// `program<f, on_cuda, with_cudnn>`. It needs cuDNN to link.

#include <weft/cuda.hpp>
#include <weft/extend.hpp>

WEFT_BEGIN_HEADER

#include <weft/cuda/cudnn_backend.hpp>

WEFT_END_HEADER
