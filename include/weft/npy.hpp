#pragma once

// Reading and writing NumPy's .npy files. It needs POSIX, and no other library.

#include <weft/support/config.hpp>

WEFT_BEGIN_HEADER

#include <weft/io/npy.hpp>

WEFT_END_HEADER
