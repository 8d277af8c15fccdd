#pragma once

#include <complex>
#include <weft/expr/scan.hpp>
#include <weft/expr/sources.hpp>
#include <weft/expr/statistics.hpp>
#include <weft/expr/views.hpp>

// Complex tensors, to and from their parts, and the functions that are written in those.

namespace weft::detail {

template <class X>
concept complex_tensor = tensor_like<X> && complex_number<typename X::value_type>;

/// The map `Op` on a complex tensor, with elements of type `R`.
template <class Op, class R, class X>
constexpr auto mapped_to(const X& z) {
    tracer& t = enter(z);
    return plain_result<R>(shape_of<X>{}, t, t.map(operation_of<Op>, type_of<R>, z.node()));
}

template <class Re, class Im>
struct parts_check : check_of<ops::make_complex, Re, Im> {
    using operands_check = check_of<ops::make_complex, Re, Im>;
    static constexpr fault problem =
        first_fault(operands_check::problem,
                    check_domain("make_complex", ops::domain::floating, type_of<typename operands_check::element>));
};

/// The product along the axes in the mask `Axes`, from `Axis` on, which stay with extent 1. It is a loop, since a
/// reduction has one real value.
template <unsigned Axes, int Axis, class X>
constexpr auto product_along(const X& z) {
    if constexpr (Axis == X::rank) {
        return bare_t<X>(z);
    } else if constexpr ((Axes >> Axis & 1) == 0) {
        return product_along<Axes, Axis + 1>(z);
    } else {
        const auto step = [](auto product, auto factor) { return std::pair{product * factor, product}; };
        const auto product = scan<Axis>(full_like(sum<Axis>(z), 1), z, step).first;
        return product_along<Axes, Axis + 1>(expand_dims<Axis>(product));
    }
}

}  // namespace weft::detail

namespace weft {

/// The complex numbers `re + im * i`, from `float` or `double`.
template <class Re, class Im>
    requires detail::operands<Re, Im>
constexpr auto make_complex(Re re, Im im) {
    using namespace detail;
    using check = parts_check<Re, Im>;
    tracer& t = enter(re, im);
    if constexpr (passes<check>) {
        using T = typename check::element;
        using shape_type = shape_t<check>;
        const int ids[] = {node_as<T, shape_type>(t, re), node_as<T, shape_type>(t, im)};
        return plain_result<std::complex<T>>(
            shape_type{}, t,
            t.map(operation_of<deferred<ops::make_complex, T>>, type_of<std::complex<T>>, ids[0], ids[1]));
    } else {
        return refused(t);
    }
}

/// The real part, which a real tensor is itself.
template <detail::tensor_like X>
constexpr auto real(X z) {
    if constexpr (detail::complex_tensor<X>)
        return detail::mapped_to<detail::ops::cast, detail::part_t<typename X::value_type>>(z);
    else return detail::bare_t<X>(z);
}

/// The imaginary part, which is 0 for a real tensor.
template <detail::tensor_like X>
constexpr auto imag(X z) {
    const detail::pinned_line pin(z);
    if constexpr (detail::complex_tensor<X>)
        return detail::mapped_to<detail::ops::imaginary_part, detail::part_t<typename X::value_type>>(z);
    else return zeros_like(z);
}

/// The complex conjugate, which a real tensor is itself.
template <detail::tensor_like X>
constexpr auto conj(X z) {
    if constexpr (detail::complex_tensor<X>)
        return detail::mapped_to<detail::ops::conjugate, typename X::value_type>(z);
    else return detail::bare_t<X>(z);
}

/// The angle from the positive real axis, from -pi to pi.
template <detail::tensor_like X>
constexpr auto arg(X z) {
    const detail::pinned_line pin(z);
    return atan2(imag(z), real(z));
}

/// The modulus, which overflows only if it has to. Its gradient at 0 is 0.
template <detail::complex_tensor X>
constexpr auto abs(X z) {
    const detail::pinned_line pin(z);
    return where(z == 0, 0, hypot(real(z), imag(z)));
}

/// `z / abs(z)`, and 0 at 0.
template <detail::complex_tensor X>
constexpr auto sign(X z) {
    const detail::pinned_line pin(z);
    return where(z == 0, 0, z / abs(z));
}

/// Whether either part is NaN.
template <detail::complex_tensor X>
constexpr auto isnan(X z) {
    const detail::pinned_line pin(z);
    return isnan(real(z)) | isnan(imag(z));
}

/// Whether either part is infinite.
template <detail::complex_tensor X>
constexpr auto isinf(X z) {
    const detail::pinned_line pin(z);
    return isinf(real(z)) | isinf(imag(z));
}

/// Whether both parts are finite.
template <detail::complex_tensor X>
constexpr auto isfinite(X z) {
    const detail::pinned_line pin(z);
    return isfinite(real(z)) & isfinite(imag(z));
}

/// The mean of each part.
template <int... Axes, detail::complex_tensor X, detail::dims_choice Keep = detail::drop_dims_t>
constexpr auto mean(X z, Keep keep = {}) {
    const detail::pinned_line pin(z);
    return make_complex(mean<Axes...>(real(z), keep), mean<Axes...>(imag(z), keep));
}

/// The mean of the squared distances from the mean, which is real.
template <int... Axes, detail::complex_tensor X, detail::dims_choice Keep = detail::drop_dims_t>
constexpr auto variance(X z, Keep keep = {}) {
    const detail::pinned_line pin(z);
    return variance<Axes...>(real(z), keep) + variance<Axes...>(imag(z), keep);
}

/// The product of the elements, in order.
template <int... Axes, detail::complex_tensor X, detail::dims_choice Keep = detail::drop_dims_t>
constexpr auto prod(X z, Keep keep = {}) {
    using namespace detail;
    using rule = reduction_rule<"prod", Keep, X, Axes...>;
    const pinned_line pin(z);
    constexpr unsigned axes = rule::result.axes;
    if constexpr (passes<rule>) return sum<Axes...>(product_along<axes, 0>(z), keep);
    else return refused(enter(z));
}

}  // namespace weft
