#include <weft/weft.hpp>

// Built twice at -O0, for two instruction sets, with ENTRY as the name of its one function.

inline constexpr auto n = weft::dim<"n">;

constexpr void step(weft::in<float, n, n> x, weft::in<std::int64_t, n> rows, weft::out<float, n> y) {
    y = weft::sum<1>(weft::softmax<0>(matmul(weft::take<0>(x, rows), weft::cumsum<1>(erf(x) * log(x)))));
}

constexpr void negate(weft::in<float, 3> x, weft::out<float, 3> y) { y = -x; }

/// Returns the sum of the results of both back ends, which is 6, if a bad call is refused too.
float ENTRY() {
    const float x[3][3] = {{1, 2, 3}, {2, 3, 1}, {3, 1, 2}};
    const std::int64_t rows[3] = {2, 0, 1};
    float fast[3] = {};
    float plain[3] = {};
    weft::program<negate> repeated;
    for (int call = 0; call < 2; ++call) repeated(x[0], fast);
    weft::program<step> run;
    run(x, rows, fast);
    weft::program<step, weft::reference>()(x, rows, plain);
    return run.try_run(x, rows, weft::view(fast, {2})).ok()
               ? 0
               : fast[0] + fast[1] + fast[2] + plain[0] + plain[1] + plain[2];
}
