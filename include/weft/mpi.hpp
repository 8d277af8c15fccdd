#pragma once

// All-reduce and halo exchange inside a graph. It needs <mpi.h>.

#include <weft/weft.hpp>

WEFT_BEGIN_HEADER

#include <weft/mpi/all_reduce.hpp>
#include <weft/mpi/exact_sum.hpp>
#include <weft/mpi/halos.hpp>
#include <weft/nn/distributed/gradients.hpp>

WEFT_END_HEADER
