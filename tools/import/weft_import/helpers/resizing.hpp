/// The nearest integer, or the lower of two. As in ONNX Runtime, a number within 1e-6 of a half counts as one.
constexpr auto round_half_down(auto x) { return where(x - floor(x) - 0.5 > 1e-6, floor(x) + 1, floor(x)); }

/// The nearest integer, or the higher of two. As in ONNX Runtime, a number within 1e-6 of a half counts as one.
constexpr auto round_half_up(auto x) { return where(x - floor(x) - 0.5 >= -1e-6, floor(x) + 1, floor(x)); }

/// The point that lies `share` of the way from `a` to `b`. It is `a` at 0, even beside an infinity.
constexpr auto interpolate(auto a, auto b, auto share) { return where(share == 0, a, (1 - share) * a + share * b); }
