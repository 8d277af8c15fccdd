#pragma once

#include <weft/core/random.hpp>
#include <weft/exec/sessions.hpp>

// Ranks compare a replica by a hash of its bits, so the message is small whatever its size.
namespace weft::detail::inline WEFT_ISA {

/// Of a weight, which is packed, or of a port of rank 0.
inline std::uint64_t digest_of(const port& declared, const argument& passed, const call_ports& ports) {
    std::int64_t bytes = size_of(declared.type);
    std::uint64_t digest = 0;
    for (int a = 0; a < declared.declared.rank; ++a) {
        bytes *= passed.extents[a];
        digest = random_bits(digest, static_cast<std::uint64_t>(passed.extents[a]));
    }
    const address origin = ports.on_host(passed.origin, bytes);
    const auto add = [&](std::int64_t first, std::size_t count) {
        std::uint64_t word = 0;
        __builtin_memcpy(&word, pointer_to<const void>(origin + first), count);
        digest = random_bits(digest, word);
    };
    for (std::int64_t first = 0; first + 8 <= bytes; first += 8) add(first, 8);
    if (bytes % 8 != 0) add(bytes - bytes % 8, static_cast<std::size_t>(bytes % 8));
    return digest;
}

}  // namespace weft::detail::inline WEFT_ISA
