#pragma once

// `program<f, on_cuda>` and `per_thread<f>`, for a .cu file.

#include <weft/weft.hpp>

WEFT_BEGIN_HEADER

#include <weft/cuda/per_thread.hpp>
#include <weft/cuda/program.hpp>

WEFT_END_HEADER
