#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <string>
#include <vector>
#include <weft/mpi.hpp>

namespace harness {

inline int rank = 0;
inline int ranks = 1;

// main.cpp sees these through MPI's profiling interface.
inline int all_reduces = 0;
inline int sends = 0;
inline std::function<void()> before_waiting;

/// Whether a call has failed with these words. A rank that is alone has nobody to differ from, and must succeed.
inline bool differs(const weft::status& outcome, const char* words) {
    return ranks == 1 ? outcome.ok() : outcome.message().find(words) != std::string::npos;
}

}  // namespace harness
