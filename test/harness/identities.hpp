#pragma once

#include <weft/weft.hpp>

// Identities that hold exactly if one value has one set of bits, on products that are inexact. Each gives a count of
// the places where it fails, as a tensor of rank 0. The operands are matrices of finite numbers.

namespace harness {

template <class X>
constexpr auto count_failures(const X& x) {
    return sum(where(x == 0, zeros_like(x), full_like(x, 1)));
}

inline constexpr int identity_count = 6;

template <class T, auto... Extents>
constexpr weft::tensor<T> failures_of_identity(int which, weft::tensor<T, Extents...> a,
                                               weft::tensor<T, Extents...> b) {
    using namespace weft;
    const auto scale = [](auto x) { return x * 0.1; };
    switch (which) {
    case 0: return count_failures(min(scale(a) - min(scale(a))));
    case 1: {
        const auto scores = a * 1.7 + b;
        return count_failures(max<1>(scores - max<1>(scores, keep_dims)));
    }
    case 2: return count_failures(min<0>(recompute(scale, a) - min<0>(scale(a))));
    case 3: {
        // A scalar is computed again in each loop that repeats it.
        const auto corner = scale(a(0, 0));
        return count_failures(must<mode::write>(zeros_like(b) + corner) - corner);
    }
    case 4: {
        const auto centre = [](auto x) { return x * 0.3 - sum<1>(x * x, keep_dims); };
        return count_failures(min(recompute(centre, a) - min(recompute(centre, a) + 0 * tanh(b))));
    }
    default: {
        const auto x = watch(a);
        const auto winners = grad(sum(max<1>(x * 1.7 + b)), x);
        return count_failures(where(max<1>(winners) == 0, sum<1>(x * 1.7) * 0 + 1, 0));
    }
    }
}

}  // namespace harness
