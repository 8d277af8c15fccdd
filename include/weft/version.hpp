#pragma once

// The version, at run time. This header needs no other library.

#include <weft/support/config.hpp>

namespace weft {

/// Which weft a file was compiled with, and how.
struct version_info {
    int major, minor, patch;
    const char* release;   ///< such as "1.2.3"
    const char* commit;    ///< git's, with "-dirty" if files differ from it. Empty unless CMake has provided weft.
    const char* compiler;  ///< its name and version
    const char* options;   ///< the settings that change weft's code, with a space between two
};

/// Describes the file that calls it. It is `static`, since another file of the program may have other options.
static constexpr version_info library_version() {
    const char* const compiler =
#if defined(__NVCC__)
        "nvcc " WEFT_QUOTE(__CUDACC_VER_MAJOR__) "." WEFT_QUOTE(__CUDACC_VER_MINOR__) " with "
#endif
#if !defined(__clang__)
        "g++ "
#endif
        __VERSION__;
    const char* const options = "c++=" WEFT_QUOTE(__cplusplus) " " WEFT_QUOTE(WEFT_ISA)
#if defined(__OPTIMIZE__)
        " optimized"
#endif
#if defined(WEFT_FAST_MATH)
        " fast-math"
#endif
#if !defined(__cpp_exceptions)
        " no-exceptions"
#endif
#if defined(_OPENMP)
        " openmp"
#endif
#if defined(_LIBCPP_VERSION)
        " libc++"
#endif
#if defined(WEFT_PRECOMPILED)
        " precompiled"
#endif
        ;
    return {.major = WEFT_VERSION_MAJOR,
            .minor = WEFT_VERSION_MINOR,
            .patch = WEFT_VERSION_PATCH,
            .release = WEFT_QUOTE(WEFT_VERSION_MAJOR.WEFT_VERSION_MINOR.WEFT_VERSION_PATCH),
            .commit = WEFT_DETAIL_COMMIT,
            .compiler = compiler,
            .options = options};
}

}  // namespace weft
