#pragma once

// The language, the planner and the CPU back ends.

// These come first, so that a compile error starts with a short chain of includes.
#include <weft/support/diagnostic.hpp>
#include <weft/support/frozen.hpp>

WEFT_BEGIN_HEADER

// So does this, for the error about a missing derivative.
#include <weft/ops/derivative.hpp>

#include <weft/derive/grad.hpp>
#include <weft/derive/steering.hpp>
#include <weft/exec/plan.hpp>
#include <weft/exec/program.hpp>
#include <weft/expr/borders.hpp>
#include <weft/expr/complex/functions.hpp>
#include <weft/expr/composites.hpp>
#include <weft/expr/counts.hpp>
#include <weft/expr/einsum.hpp>
#include <weft/expr/grids.hpp>
#include <weft/expr/indexing.hpp>
#include <weft/expr/joins.hpp>
#include <weft/expr/loops.hpp>
#include <weft/expr/matmul.hpp>
#include <weft/expr/must.hpp>
#include <weft/expr/op.hpp>
#include <weft/expr/pointwise.hpp>
#include <weft/expr/ports.hpp>
#include <weft/expr/reductions.hpp>
#include <weft/expr/repeats.hpp>
#include <weft/expr/scan.hpp>
#include <weft/expr/sequences.hpp>
#include <weft/expr/slice.hpp>
#include <weft/expr/sources.hpp>
#include <weft/expr/stacks.hpp>
#include <weft/expr/statistics.hpp>
#include <weft/expr/tables.hpp>
#include <weft/expr/views.hpp>
#include <weft/expr/vmap.hpp>
#include <weft/kernels/order/searching.hpp>
#include <weft/kernels/order/sorting.hpp>
#include <weft/kernels/sparse/operations.hpp>
#include <weft/version.hpp>

// This comes last, so that it lengthens the chain of includes in no error.
#include <weft/debug/print.hpp>

WEFT_END_HEADER
