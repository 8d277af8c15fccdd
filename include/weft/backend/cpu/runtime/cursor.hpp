#pragma once

#include <weft/backend/frame.hpp>

// The interface between the drivers, which are plain functions that walk memory, and the kernels, which are generated
// for each body and see only rows of unit stride.

namespace weft::detail::simd::inline WEFT_ISA {

/// An access's first element, and the bytes from one row to the next. A uniform access has one element in each row.
struct cursor {
    address at;
    std::int64_t next_row;
    std::int64_t next_column = 0;  ///< only an access that is strided, or that a body transposes, needs this
    bool streams = false;          ///< a hint: use non-temporal stores. Whoever sets it has to fence them afterwards.
    address upcoming = 0;          ///< a hint on the first access: what to prefetch while the loop runs on cached rows
};

/// Takes a cursor for each access of a phase. Neither count is 0.
using kernel_function = void (*)(const cursor* accesses, std::int64_t columns, std::int64_t rows);

struct kernel {
    kernel_function run = nullptr;
    kernel_function merge = nullptr;  ///< folds all rows of each accumulator into its first row
};

}  // namespace weft::detail::simd::inline WEFT_ISA
