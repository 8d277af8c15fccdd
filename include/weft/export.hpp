#pragma once

// Graphs as C functions, for C, Fortran and Python.

#include <weft/weft.hpp>

WEFT_BEGIN_HEADER

#include <weft/interop/macros.hpp>

WEFT_END_HEADER
