#include <algorithm>
#include <vector>
#include <weft/export.hpp>

// Built for each instruction set. Its inline functions and its static initialiser have floating-point code.

constexpr auto n = weft::dim<"n">;

inline float halved(float value) { return value / 2; }
inline const std::vector<float> factors(3, halved(5));

/// Makes the result depend on the static initialiser.
struct factor : weft::in<float> {
    using in::in;
    using foreign_type = std::int32_t;

    static float from_foreign(foreign_type index) {
        return std::max(halved(factors.at(static_cast<std::size_t>(index))), 1.F);
    }
};

constexpr void stretch(weft::params p, factor by, weft::in<float, n> x, weft::out<float, n> y) {
    y = x * weft::in<float>(by) + p.get<float>("bias", weft::init::constant(1));
}

WEFT_EXPORT(stretch, stretch, p, by, x, y);
WEFT_EXPORT_STORE(biases);
