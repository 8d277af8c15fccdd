#pragma once

// All-reduce and halo exchange inside a graph. It needs <mpi.h>. In a .cu file they also run `on_cuda`.

#include <weft/weft.hpp>

WEFT_BEGIN_HEADER

#include <weft/mpi/all_reduce.hpp>
#include <weft/mpi/exact_sum.hpp>
#include <weft/mpi/halos.hpp>
#include <weft/nn/distributed/gradients.hpp>

#if defined(__CUDACC__) || defined(WEFT_EMULATED_DEVICE)
#include <weft/mpi/device/exact_sum.hpp>
#include <weft/mpi/device/halos.hpp>
#endif

WEFT_END_HEADER
