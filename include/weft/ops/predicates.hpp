#pragma once

#include <weft/ops/pointwise.hpp>

// The tests of one floating number. They read its bits, and so hold under -ffast-math too.

namespace weft::detail::ops {

struct predicate : pointwise<opcode::predicate, domain::floating, 1> {
    static constexpr int cost = 4;
    static constexpr auto derivative = zero_derivative;
};

struct isnan_op : predicate {
    static constexpr const char* name = "isnan";
    WEFT_BODY static bool apply(scalar auto x) { return beyond_infinity(x) > 0; }
    WEFT_BODY static auto apply(vectors auto x) { return isnan(x); }
};

struct isinf_op : predicate {
    static constexpr const char* name = "isinf";
    WEFT_BODY static bool apply(scalar auto x) { return beyond_infinity(x) == 0; }
    WEFT_BODY static auto apply(vectors auto x) { return isinf(x); }
};

struct isfinite_op : predicate {
    static constexpr const char* name = "isfinite";
    WEFT_BODY static bool apply(scalar auto x) { return beyond_infinity(x) < 0; }
    WEFT_BODY static auto apply(vectors auto x) { return isfinite(x); }
};

struct signbit_op : predicate {
    static constexpr const char* name = "signbit";
    WEFT_BODY static bool apply(scalar auto x) { return hidden_bits(x) < 0; }
    WEFT_BODY static auto apply(vectors auto x) { return signbit(x); }
};

using predicates = types<isnan_op, isinf_op, isfinite_op, signbit_op>;

}  // namespace weft::detail::ops
