#pragma once

// `program<f, blas>`. It needs <cblas.h>, and a library such as OpenBLAS to link.

#include <weft/extend.hpp>

#include <weft/backend/blas/backend.hpp>
