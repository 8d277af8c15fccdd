#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <vector>
#include <weft/mpi.hpp>

namespace harness {

inline int rank = 0;
inline int ranks = 1;

// main.cpp sees these through MPI's profiling interface.
inline int all_reduces = 0;
inline int sends = 0;
inline std::function<void()> before_waiting;

}  // namespace harness
