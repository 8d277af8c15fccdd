#pragma once

// `linalg::solve` and the rest of linear algebra. A program with matrices beyond 16 x 16, or of run-time extents, links
// LAPACK.

#include <weft/weft.hpp>

WEFT_BEGIN_HEADER

// The algorithms serve the device on numbers, and the tracer on nodes. nvcc warns that it could not run the second
// kind.
#if defined(__NVCC__)
#pragma nv_diag_suppress 20013, 20015
#endif

#include <weft/linalg/decompositions.hpp>
#include <weft/linalg/determinants.hpp>
#include <weft/linalg/norms.hpp>
#include <weft/linalg/products.hpp>
#include <weft/linalg/singular_values.hpp>
#include <weft/linalg/solvers.hpp>
#include <weft/linalg/tridiagonal.hpp>

WEFT_END_HEADER
