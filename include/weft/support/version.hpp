#pragma once

// CMake reads the version from here.
#define WEFT_VERSION_MAJOR 0
#define WEFT_VERSION_MINOR 1
#define WEFT_VERSION_PATCH 0

/// One number for `#if`: 1.2.3 is 10203.
#define WEFT_VERSION (WEFT_VERSION_MAJOR * 10000 + WEFT_VERSION_MINOR * 100 + WEFT_VERSION_PATCH)

// CMake writes the commit into an installed copy of this file, and defines it for a project that has weft as a part.
#if !defined(WEFT_DETAIL_COMMIT)
#define WEFT_DETAIL_COMMIT ""
#endif
