#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <vector>
#include <weft/kernels/window/images.hpp>

// Tensors for driving the kernels of convolution and pooling with geometry that is chosen at run time.

namespace harness {

namespace simd = weft::detail::simd;

using quadruple = std::array<std::int64_t, 4>;

inline std::int64_t between(std::mt19937& random, std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random()) % (high - low + 1);
}

inline void for_each_index(const quadruple& extents, const auto& f) {
    for (std::int64_t image = 0; image < extents[0]; ++image)
        for (std::int64_t c = 0; c < extents[1]; ++c)
            for (std::int64_t i = 0; i < extents[2]; ++i)
                for (std::int64_t j = 0; j < extents[3]; ++j) f(image, c, i, j);
}

/// What an operand may be. A result is never `repeated`.
enum class arrangement { packed, spaced, reversed, transposed, repeated };

inline arrangement any_arrangement(std::mt19937& random, bool is_result) {
    return random() % 2 == 0 ? arrangement::packed : static_cast<arrangement>(between(random, 1, is_result ? 3 : 4));
}

/// Small integers, whose sums are exact in any order. Gaps hold a NaN, and the memory ends with the elements.
template <class T>
class image_array {
public:
    image_array(const quadruple& extents, arrangement how, std::mt19937& random) : extents_(extents) {
        std::int64_t step = how == arrangement::spaced ? between(random, 1, 3) : 1;
        std::int64_t size = 1;
        for (std::size_t k = 0; k < 4; ++k) {
            const std::size_t axis = how == arrangement::transposed ? k : 3 - k;
            const std::int64_t last = std::max<std::int64_t>(extents[axis] - 1, 0);
            if (how == arrangement::repeated && random() % 2 == 0) continue;
            const bool backwards = how == arrangement::reversed && random() % 4 != 0;
            strides_[axis] = backwards ? -step : step;
            origin_ += backwards ? last * step : 0;
            size += last * step;
            step = step * (last + 1) + (how == arrangement::spaced ? 1 : 0);
        }
        memory_.assign(static_cast<std::size_t>(size), NAN);
        for_each_index(extents, [&](auto... at) { (*this)(at...) = static_cast<T>(between(random, -3, 3)); });
    }

    const quadruple& extents() const { return extents_; }
    T& operator()(std::int64_t image, std::int64_t c, std::int64_t i, std::int64_t j) {
        return *all().at(image, c, i, j);
    }
    T& operator[](const quadruple& at) { return (*this)(at[0], at[1], at[2], at[3]); }
    simd::images<const T> operand() { return all().read_only(); }

    /// Puts `value` at a random place.
    void plant(T value, std::mt19937& random) {
        if (all().empty()) return;
        const auto any = [&](std::size_t axis) { return between(random, 0, extents_[axis] - 1); };
        (*this)[{any(0), any(1), any(2), any(3)}] = value;
    }

    /// Whether `kernel` stores or adds what `plain` adds to zeros, and leaves the gaps alone.
    bool gets_the_same(bool adds, const auto& kernel, const auto& plain, T tolerance = 0) {
        image_array wanted = *this;
        if (!adds) for_each_index(extents_, [&](auto... at) { wanted(at...) = 0, (*this)(at...) = 99; });
        plain(wanted);
        kernel(simd::image_sink<T>{all(), adds});
        return std::ranges::equal(memory_, wanted.memory_, [&](T a, T b) {
            return a == b || std::abs(a - b) <= tolerance || (std::isnan(a) && std::isnan(b));
        });
    }

private:
    simd::images<T> all() {
        return {memory_.data() + origin_,
                {extents_[0], strides_[0]},
                {extents_[1], strides_[1]},
                {extents_[2], strides_[2]},
                {extents_[3], strides_[3]}};
    }

    quadruple extents_;
    quadruple strides_{};
    std::int64_t origin_ = 0;
    std::vector<T> memory_;
};

}  // namespace harness
