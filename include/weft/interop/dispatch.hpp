#pragma once

#include <cstdint>
#include <weft/support/config.hpp>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

// Picks among the variants of a graph. weft_add_export builds them, and seals each in an object of its own.

// Bit k is set if there is a variant for x86-64-vk.
#if !defined(WEFT_VARIANTS)
#define WEFT_VARIANTS 0
#endif

// tools/cmake/export/variant.ld puts a variant's static initialisers between these, where the loader does not see them.
extern "C" __attribute__((visibility("hidden"))) void (*const weft_initializers_begin[])();
extern "C" __attribute__((visibility("hidden"))) void (*const weft_initializers_end[])();

namespace weft::detail::c::inline WEFT_ISA {

/// The highest level of the x86-64 ABI whose instructions the CPU has, and whose registers the system saves.
inline int cpu_level() {
#if defined(__x86_64__)
    const auto has = [](unsigned found, unsigned wanted) { return (found & wanted) == wanted; };
    unsigned unused = 0, basic = 0, structured = 0, extended = 0, saved = 0;
    __get_cpuid(1, &unused, &unused, &basic, &unused);
    __get_cpuid_count(7, 0, &unused, &structured, &unused, &unused);
    __get_cpuid(0x80000001, &unused, &unused, &extended, &unused);
    if (has(basic, bit_OSXSAVE)) __asm__ volatile("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
    constexpr unsigned ymm_state = 0x06, zmm_state = 0xe0;

    if (!has(basic, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B) ||
        !has(extended, bit_LAHF_LM))
        return 1;
    if (!has(basic, bit_AVX | bit_FMA | bit_F16C | bit_MOVBE) || !has(structured, bit_AVX2 | bit_BMI | bit_BMI2) ||
        !has(extended, bit_LZCNT) || !has(saved, ymm_state))
        return 2;
    if (!has(structured, bit_AVX512F | bit_AVX512DQ | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL) ||
        !has(saved, zmm_state))
        return 3;
    return 4;
#else
    return 1;
#endif
}

/// Starts a variant, and returns its `entry_points`.
using variant = const void* (*)();

/// `variants` are for the levels 2 to 4, and null where none was built.
template <class Table>
const Table& pick(const Table& baseline, const variant (&variants)[3]) {
    for (int level = cpu_level(); level >= 2; --level)
        if (variants[level - 2] != nullptr) return *static_cast<const Table*>(variants[level - 2]());
    return baseline;  // NOLINT(bugprone-return-const-ref-from-parameter): the tables are static
}

/// Runs the static initialisers of the variant that calls it, once.
inline void start_variant() {
    [[maybe_unused]] static const bool started = [] {
        const auto end = reinterpret_cast<std::uintptr_t>(weft_initializers_end);
        for (auto* each = weft_initializers_begin; reinterpret_cast<std::uintptr_t>(each) < end; ++each) (*each)();
        return true;
    }();
}

}  // namespace weft::detail::c::inline WEFT_ISA
