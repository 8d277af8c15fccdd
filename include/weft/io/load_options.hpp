#pragma once

#include <cstdint>

namespace weft {

/// What a load may do beyond its defaults.
struct load_options {
    /// Rounds `float64` to `float`, and `complex128` to `std::complex<float>`, except for a tensor or an array that has
    /// the wide type already. A finite value that would become an infinity is an error.
    bool narrow_to_float = false;

    /// What a load takes from a .npz archive, besides the tensors that the store has, may inflate to this many bytes,
    /// or to 100 times the archive's size if that is more.
    std::int64_t most_inflated_bytes = std::int64_t{1} << 30;
};

}  // namespace weft
