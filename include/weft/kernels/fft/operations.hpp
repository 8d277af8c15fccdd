#pragma once

#include <weft/expr/complex/functions.hpp>
#include <weft/expr/op.hpp>
#include <weft/kernels/fft/cpu.hpp>
#include <weft/kernels/fft/reference.hpp>

// The transforms as operations. Each is linear, and its derivative is its adjoint, which is another of them.

namespace weft::detail {

/// A tensor like `X`, with elements of type `T`, and `Extent` along `Axis`.
template <class T, class X, int Axis, auto Extent>
struct resized {
    static constexpr ops::shaped result = [] {
        ops::shaped found{.to = shape_of<X>::value};
        found.to.at[Axis] = extent_value<Extent>;
        return found;
    }();
    static constexpr const extent& get(int axis) { return result.to.at[axis]; }
};

template <class T, class X, int Axis, auto Extent>
using resized_t = decltype(bare<T>(shape_t<resized<T, X, Axis, Extent>>{}));

template <auto Length>
inline constexpr auto half_of = normal_form<Length / 2 + 1>;

/// A vector that broadcasts along `Axis` of a tensor of `Rank`.
template <int Axis, int Rank, class X>
constexpr auto along_axis(const X& x) {
    if constexpr (Axis + X::rank == Rank) return x;
    else return along_axis<Axis, Rank>(expand_dims<X::rank>(x));
}

/// For each element of the half spectrum `half`, how many of the whole one it stands for.
template <auto Length, int Axis, class X>
constexpr auto multiplicity(const X& half) {
    const auto k = iota<half_of<Length>>(half);
    using real_type = part_t<typename X::value_type>;
    return along_axis<Axis, X::rank>(where((k == 0) | (2 * k == Length), real_type{1}, real_type{2}));
}

template <fourier Kind, int... Axes>
struct fourier_operation : ops::library_operation, fourier_cpu<Kind, Axes...> {
    static constexpr bool shares_work = true;
    static constexpr int first_axis = __builtin_ctz(((1U << Axes) | ...));
    using reference = fourier_reference<Kind, Axes...>;
};

/// Tells `jacobian` that `Op` keeps so many leading axes apart.
template <class Op, int Leading>
struct batched_fft : Op {
    static constexpr batching batch{.axes = Leading, .operands = 1};
};

/// The derivative of its derivative calls it again, so its type cannot be deduced from its body.
template <class Op, class X>
constexpr decltype(Op::shape(bare_t<X>{})) transformed(const X& x) {
    constexpr int leading =
        __builtin_popcount(static_cast<unsigned>(squeezed_mask(shape_of<X>::value, (1U << Op::first_axis) - 1)));
    return op<batched_fft<Op, leading>>(x);
}

template <fourier Kind, int... Axes>
struct complex_fft : fourier_operation<Kind, Axes...> {
    static constexpr const char* name = Kind == fourier::forward ? "fft::fft" : "fft::ifft";

    template <class X>
    static X shape(X) {
        return {};
    }

    static constexpr auto derivative(auto gradient, auto) {
        return transformed<complex_fft<Kind == fourier::forward ? fourier::backward : fourier::forward, Axes...>>(
            gradient);
    }
};

template <int... Axes>
struct real_fft;

template <auto Length, int Axis>
struct inverse_real_fft : fourier_operation<fourier::from_half, Axis> {
    static constexpr const char* name = "fft::irfft";

    template <class X>
    static auto shape(X) {
        return resized_t<part_t<typename X::value_type>, X, Axis, Length>{};
    }

    static constexpr auto derivative(auto gradient, auto half) {
        return transformed<real_fft<Axis>>(gradient) * multiplicity<Length, Axis>(half);
    }
};

/// The backward transform of a spectrum whose last listed axis is halved. FFTW would destroy its operand if it did all
/// axes at once.
template <auto Length, int Axis, int... Others, int... Done, class X>
constexpr auto from_half_spectrum(const X& half, std::integer_sequence<int, Done...> = {}) {
    if constexpr (sizeof...(Others) > 0)
        return from_half_spectrum<Length, Others...>(half, std::integer_sequence<int, Done..., Axis>{});
    else if constexpr (sizeof...(Done) > 0)
        return transformed<inverse_real_fft<Length, Axis>>(transformed<complex_fft<fourier::backward, Done...>>(half));
    else return transformed<inverse_real_fft<Length, Axis>>(half);
}

template <int... Axes>
inline constexpr int last_of = std::array{Axes...}.back();

template <int... Axes>
struct real_fft : fourier_operation<fourier::to_half, Axes...> {
    static constexpr const char* name = "fft::rfft";
    static constexpr int halved = last_of<Axes...>;

    template <class X>
    static auto shape(X) {
        return resized_t<std::complex<typename X::value_type>, X, halved, half_of<X::template extent<halved>>>{};
    }

    template <class X>
    static constexpr auto derivative(auto gradient, X) {
        constexpr auto length = X::template extent<halved>;
        return from_half_spectrum<length, Axes...>(gradient * (1 / multiplicity<length, halved>(gradient)));
    }
};

}  // namespace weft::detail
