#pragma once

#include <weft/support/config.hpp>

// The part of a target that the compiler's flags choose.

namespace weft::detail {

/// The vector registers of an instruction set.
struct vector_unit {
    int bytes = 16;
    int registers = 16;

    template <class T>
    WEFT_INLINE constexpr int lanes() const {
        return bytes / int{sizeof(T)};
    }
};

inline namespace WEFT_ISA {

/// The registers of the instruction set that this file is compiled for. Only kernels and drivers may read this, never
/// a pass: the linker keeps one copy of a plan for all the instruction sets in a program.
#if defined(__AVX512F__)
inline constexpr vector_unit native_vectors{.bytes = 64, .registers = 32};
#elif defined(__AVX__)
inline constexpr vector_unit native_vectors{.bytes = 32, .registers = 16};
#elif defined(__aarch64__)
inline constexpr vector_unit native_vectors{.bytes = 16, .registers = 32};
#else
inline constexpr vector_unit native_vectors{};
#endif

}  // namespace WEFT_ISA
}  // namespace weft::detail
