#pragma once

// Reading and writing NumPy's .npz archives, and .npy files. It needs POSIX and libzip: link with -lzip.

#include <weft/npy.hpp>

WEFT_BEGIN_HEADER

#include <weft/io/npz.hpp>

WEFT_END_HEADER
