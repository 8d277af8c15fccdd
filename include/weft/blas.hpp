#pragma once

// `program<f, blas>`. It needs <cblas.h>, and a library such as OpenBLAS to link.

#include <weft/extend.hpp>

WEFT_BEGIN_HEADER

#include <weft/backend/blas/backend.hpp>

WEFT_END_HEADER
