#pragma once

#include <initializer_list>

#include <weft/support/version.hpp>

/// Marks a function that both host and device code may call.
#if defined(__CUDACC__)
#define WEFT_HOST_DEVICE __host__ __device__
#else
#define WEFT_HOST_DEVICE
#endif

// Inlined even at -O0, so that no symbol is left for files with different instruction sets to share.
// Under AddressSanitizer that would double the time to compile. weft's own unoptimised tests save a quarter.
#if defined(__SANITIZE_ADDRESS__) || defined(WEFT_DETAIL_ONE_INSTRUCTION_SET)
#define WEFT_INLINE_LAMBDA
#else
#define WEFT_INLINE_LAMBDA __attribute__((always_inline))
#endif
#define WEFT_INLINE WEFT_INLINE_LAMBDA inline

// Whether the compiler may bend the rules of floating point. `__FAST_MATH__` alone would not do: g++ 16 drops it at a
// pragma in xsimd's headers.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#define WEFT_FAST_MATH
#endif

// Hides from the optimiser how a floating number or a register of them was computed. It costs no instruction on the
// two processors that are named.
#if defined(__x86_64__)
#define WEFT_OPAQUE(value) __asm__("" : "+v"(value))
#elif defined(__aarch64__)
#define WEFT_OPAQUE(value) __asm__("" : "+w"(value))
#else
#define WEFT_OPAQUE(value) __asm__("" : "+m"(value))
#endif

// One copy of a function, which the compiler neither inlines nor specialises.
#if defined(__clang__)
#define WEFT_ONE_COPY __attribute__((noinline))
#else
#define WEFT_ONE_COPY __attribute__((noinline, noclone))
#endif

// g++ itself, and none of the compilers that define its macros.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define WEFT_DETAIL_GCC __GNUC__
#else
#define WEFT_DETAIL_GCC 0
#endif

// Around each public header. g++ warns where a name within a generic lambda is also one of the user's globals.
// nvcc takes an assignment to a `status` for a discarded result.
#if WEFT_DETAIL_GCC
#define WEFT_BEGIN_HEADER _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"")
#define WEFT_END_HEADER _Pragma("GCC diagnostic pop")
#elif defined(__NVCC__)
#define WEFT_BEGIN_HEADER _Pragma("nv_diagnostic push") _Pragma("nv_diag_suppress 2810")
#define WEFT_END_HEADER _Pragma("nv_diagnostic pop")
#else
#define WEFT_BEGIN_HEADER
#define WEFT_END_HEADER
#endif

// For a loop over registers, which -O2 would leave in memory. nvcc warns of these pragmas.
#if defined(__NVCC__)
#define WEFT_UNROLLED
#define WEFT_UNROLLED_16
#else
#define WEFT_UNROLLED _Pragma("GCC unroll 8")
#define WEFT_UNROLLED_16 _Pragma("GCC unroll 16")
#endif

// For a loop of few iterations, where clang's unrolling would cost more than it saves.
#if defined(__clang__)
#define WEFT_ROLLED _Pragma("nounroll")
#else
#define WEFT_ROLLED
#endif

// Evaluates an expression for each element of its packs, in order. clang refuses a fold over more than 256, and g++
// takes quadratic time for one.
#define WEFT_FOR_EACH(...) static_cast<void>(std::initializer_list<bool>{((__VA_ARGS__), true)...})

#if defined(__AVX512DQ__) && defined(__AVX512BW__)
#define WEFT_ISA_BASE isa_avx512bw
#elif defined(__AVX512F__)
#define WEFT_ISA_BASE isa_avx512f
#elif defined(__AVX2__)
#define WEFT_ISA_BASE isa_avx2
#elif defined(__AVX__)
#define WEFT_ISA_BASE isa_avx
#elif defined(__SSE4_2__)
#define WEFT_ISA_BASE isa_sse42
#elif defined(__SSE4_1__)
#define WEFT_ISA_BASE isa_sse41
#elif defined(__SSE3__)
#define WEFT_ISA_BASE isa_sse3
#elif defined(__SSE2__)
#define WEFT_ISA_BASE isa_sse2
#elif defined(__ARM_NEON)
#define WEFT_ISA_BASE isa_neon
#else
#define WEFT_ISA_BASE isa_generic
#endif

#define WEFT_JOIN_EXPANDED(a, b) a##b
#define WEFT_JOIN(a, b) WEFT_JOIN_EXPANDED(a, b)
#define WEFT_QUOTE_EXPANDED(a) #a
#define WEFT_QUOTE(a) WEFT_QUOTE_EXPANDED(a)

// The inline namespace of everything that runs during a call. The linker merges inline functions by name, so without
// it a file built for baseline x86-64 could end up calling another file's AVX copy.
#if defined(__FMA__)
#define WEFT_ISA WEFT_JOIN(WEFT_ISA_BASE, _fma)
#else
#define WEFT_ISA WEFT_ISA_BASE
#endif

// The same protection for a function outside that namespace, which both the planner and a call use.
#define WEFT_PER_ISA __attribute__((abi_tag(WEFT_QUOTE(WEFT_ISA))))

// For checks that a call makes once. Inlined at each use, they would take longer to compile than a small graph does.
#define WEFT_ONCE __attribute__((cold, noinline))

// The same for code that runs only when a call fails.
#define WEFT_RARE WEFT_PER_ISA WEFT_ONCE

// Makes a class or a function a template, so that a program that never uses it instantiates nothing that it calls.
#define WEFT_ON_DEMAND template <class = void>
