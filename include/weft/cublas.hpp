#pragma once

// `program<f, on_cuda, with_cublas>`. It needs cuBLAS to link.

#include <weft/cuda.hpp>
#include <weft/extend.hpp>

WEFT_BEGIN_HEADER

#include <weft/cuda/cublas_backend.hpp>

WEFT_END_HEADER
