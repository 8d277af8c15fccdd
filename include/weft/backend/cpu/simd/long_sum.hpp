#pragma once

#include <weft/backend/cpu/simd/pack.hpp>
#include <weft/ops/reduction.hpp>

namespace weft::detail::simd::inline WEFT_ISA {

/// Adds up any number of vectors. A running total in `float` takes only a few, and is then added to one in `double`.
template <class T>
class long_sum {
public:
    WEFT_INLINE void add(vec<T> term) {
        recent_ = recent_ + term;
        if (++count_ % stretch != 0) return;
        earlier_ = wide_value();
        recent_ = 0;
    }

    WEFT_INLINE vec<T> value() const { return count_ < stretch ? recent_ : convert<T, wide, lanes>(wide_value()); }

private:
    using wide = ops::sum_t<T>;
    static constexpr int lanes = width<T>;
    static constexpr std::uint64_t stretch = 64;

    WEFT_INLINE pack<wide, lanes> wide_value() const {
        return apply<ops::add, lanes>(earlier_, convert<wide, T, lanes>(recent_));
    }

    vec<T> recent_ = 0;
    pack<wide, lanes> earlier_ = repeat<lanes>(wide{0});
    std::uint64_t count_ = 0;
};

}  // namespace weft::detail::simd::inline WEFT_ISA
