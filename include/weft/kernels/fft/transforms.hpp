#pragma once

#include <weft/expr/joins.hpp>
#include <weft/expr/slice.hpp>
#include <weft/kernels/fft/operations.hpp>

// NumPy's transforms. Each takes any number of axes, and the last axis if it is given none.

namespace weft::detail {

template <fixed_string Subject, class X, bool NeedsReal, int... Axes>
struct fourier_check {
    using T = typename X::value_type;
    static constexpr fault problem = first_fault(
        reduction_rule<Subject, drop_dims_t, X, Axes...>::problem,
        check_domain(Subject.chars, ops::domain::floating, type_of<std::conditional_t<NeedsReal, T, part_t<T>>>));
};

template <class X, int Axis>
inline constexpr int counted_from_front = Axis < 0 ? Axis + X::rank : Axis;

template <class X>
constexpr auto as_complex(const X& x) {
    return cast<std::complex<part_t<typename X::value_type>>>(x);
}

/// `y` over the number of its elements along `Axes`.
template <int... Axes, class Y>
constexpr auto normalized(const Y& y) {
    return y * (1 / cast<part_t<typename Y::value_type>>((extent_of<Axes>(y) * ...)));
}

/// `x`, cut or padded with zeros to `Extent` along an axis.
template <int Axis, auto Extent, class X>
constexpr auto fitted(const X& x) {
    if constexpr (extent_value<X::template extent<Axis>> == extent_value<Extent>) {
        return x;
    } else {
        constexpr auto kept = normal_form<min_extent(X::template extent<Axis>, Extent)>;
        return pad<Axis, 0, normal_form<Extent - kept>>(weft::slice<Axis>(x, range<0, kept>));
    }
}

}  // namespace weft::detail

namespace weft::fft {

/// The discrete Fourier transform of complex or real numbers, without scaling.
template <int... Axes, detail::tensor_like X>
constexpr auto fft(X x) {
    using namespace detail;
    const pinned_line pin(x);
    if constexpr (sizeof...(Axes) == 0) return fft<-1>(x);
    else if constexpr (!passes<fourier_check<"fft::fft", X, false, Axes...>>) return refused(enter(x));
    else return transformed<complex_fft<fourier::forward, counted_from_front<X, Axes>...>>(as_complex(x));
}

/// The inverse of `fft`.
template <int... Axes, detail::tensor_like X>
constexpr auto ifft(X x) {
    using namespace detail;
    const pinned_line pin(x);
    if constexpr (sizeof...(Axes) == 0) return ifft<-1>(x);
    else if constexpr (!passes<fourier_check<"fft::ifft", X, false, Axes...>>) return refused(enter(x));
    else
        return normalized<Axes...>(
            transformed<complex_fft<fourier::backward, counted_from_front<X, Axes>...>>(as_complex(x)));
}

/// The `fft` of real numbers. The last of `Axes` keeps its first `n / 2 + 1` elements, from which the others follow.
template <int... Axes, detail::tensor_like X>
constexpr auto rfft(X x) {
    using namespace detail;
    const pinned_line pin(x);
    if constexpr (sizeof...(Axes) == 0) return rfft<-1>(x);
    else if constexpr (!passes<fourier_check<"fft::rfft", X, true, Axes...>>) return refused(enter(x));
    else return transformed<real_fft<counted_from_front<X, Axes>...>>(x);
}

/// The inverse of `rfft`, with `Extent` elements along the last of `Axes`. That axis of `x` is cut or padded with zeros
/// to `Extent / 2 + 1`.
template <auto Extent, int... Axes, detail::tensor_like X>
constexpr auto irfft(X x) {
    using namespace detail;
    const pinned_line pin(x);
    if constexpr (sizeof...(Axes) == 0) {
        return irfft<Extent, -1>(x);
    } else if constexpr (passes<fourier_check<"fft::irfft", X, false, Axes...>>) {
        constexpr auto length = normal_form<Extent>;
        const auto half = fitted<last_of<counted_from_front<X, Axes>...>, half_of<length>>(as_complex(x));
        return normalized<Axes...>(from_half_spectrum<length, counted_from_front<X, Axes>...>(half));
    } else {
        return refused(enter(x));
    }
}

}  // namespace weft::fft
