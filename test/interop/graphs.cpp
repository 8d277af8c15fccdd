#include <stdexcept>
#include <weft/export.hpp>

#if defined(WEFT_WITH_FILES)
#include <weft/io.hpp>
#endif

// What the callers in C, Fortran and Python share.

using namespace weft;

constexpr auto m = dim<"m">;
constexpr auto n = dim<"n">;

template <class T, layout Order>
constexpr void scale(in<T, m, n, Order> x, in<T> factor, out<T, m, n, Order> y) {
    y = x * factor;
}

WEFT_EXPORT(scale, (scale<double, col_major>), x, factor, y);
WEFT_EXPORT(scale_any, (with_options<scale<double, any_stride>, reference>), x, factor, y);

/// A port that other languages know by a number, as they do a communicator.
struct ticket : in<std::int64_t> {
    using in::in;
    using foreign_type = std::int32_t;

    static std::int64_t from_foreign(foreign_type number) {
        if (number < 0) throw std::runtime_error("no such ticket");
        return std::int64_t{1000} * number;
    }
};

constexpr auto odd = dim<"x; \"$y\" & !z">;

// No argument tells `n`. The other names are keywords, are needed by the module, or differ only in case.
constexpr auto tally = [](ticket t, in<bool, odd> flags, in<std::uint8_t> extra, acc<std::int64_t> total) {
    total += in<std::int64_t>(t) + sum(flags) + sum(iota<n>(flags)) + cast<std::int64_t>(extra);
};

WEFT_EXPORT(tally, (with_options<tally, reference>), n, int, status, N, _total);

constexpr void as_number(in<bool> flag, out<std::int64_t> y) { y = cast<std::int64_t>(flag); }

WEFT_EXPORT(as_number, (with_options<as_number, reference>), flag, y);

// Python has these names as keywords, as builtins or in its module.
WEFT_EXPORT(lambda, (with_options<as_number, reference>), from, from_);
WEFT_EXPORT(len, (with_options<as_number, reference>), self, self);

constexpr void widen(in<float16> factor, in<bfloat16, n> x, out<std::uint32_t, n> y) {
    y = cast<std::uint32_t>(cast<float>(x) * cast<float>(factor));
}

WEFT_EXPORT(widen, (with_options<widen, reference>), factor, x, y);

constexpr void turn(in<std::complex<float>> factor, var<std::complex<double>, n, any_stride> z) {
    update(z, z * cast<std::complex<double>>(factor));
}

WEFT_EXPORT(turn, (with_options<turn, reference>), factor, z);

constexpr void amplify(in<std::int16_t> factor, var<std::int16_t, n> samples) { update(samples, samples * factor); }

WEFT_EXPORT(amplify, (with_options<amplify, reference>), factor, samples);

struct gas {
    in<bool> is_ideal;
    in<double, n> rho;
    in<float> gamma;
    WEFT_NAMES(is_ideal, rho, gamma);
};

struct face {
    gas left;
    in<std::int16_t> I;
    out<double, n> flux;
    acc<double> total;
    WEFT_NAMES(left, I, flux, total);
};

/// C passes one this small in registers.
struct step {
    in<float> dt;
    in<std::int32_t> count;
    in<double> time;
    WEFT_NAMES(dt, count, time);
};

constexpr void push(face f, in<double> offset, step s) {
    const auto flux = where(f.left.is_ideal, f.left.rho * cast<double>(f.left.gamma), 0) + cast<double>(f.I);
    f.flux = flux + offset;
    f.total += s.time + cast<double>(s.count) * cast<double>(s.dt);
}

WEFT_EXPORT(push, (with_options<push, reference>), face, offset, step);

constexpr void layer(params p, in<float, n, 3> x, out<float, n, 2> y) {
    y = matmul(x, p.get<float, 3, 2>("weight", init::constant(1)));
}

WEFT_EXPORT(layer, (with_options<layer, reference>), p, x, y);

constexpr void lookup(params first, params second, out<float> y) {
    y = first.get<float>("a") + sum(second.get<float, n>("b", init::constant(2)));
}

WEFT_EXPORT(lookup, (with_options<lookup, reference>), first, second, y);
WEFT_EXPORT_STORE(model);
