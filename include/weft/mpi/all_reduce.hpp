#pragma once

#include <weft/expr/complex/functions.hpp>
#include <weft/mpi/communicator.hpp>

namespace weft::detail {

template <bool Ok, class Fold, class X>
constexpr auto across_ranks(const mpi::communicator& comm, const X& x) {
    using T = typename X::value_type;
    tracer& t = enter(x);
    if constexpr (!Ok) {
        return refused(t);
    } else if constexpr (complex_number<T>) {
        const pinned_line pin(x);
        const auto re = across_ranks<Ok, Fold>(comm, real(x));
        return make_complex(re, across_ranks<Ok, Fold>(comm, imag(x)));
    } else if constexpr (Fold::code == opcode::add) {
        note_averaged_weights(t, comm.id, x.node());
        return tensor_at<X>(t, summed<T>::of(comm.id, {&t, x.node()}).id);
    } else if constexpr (std::is_floating_point_v<T>) {
        return tensor_at<X>(t, extreme_of_ranks<Fold, T>::of(comm.id, {&t, x.node()}).id);
    } else {
        return tensor_at<X>(t, all_reduce<Fold, T>(comm.id, {&t, x.node()}).id);
    }
}

}  // namespace weft::detail

namespace weft::mpi {

/// For each element, the sum over all ranks. `x` has the same shape on each.
template <detail::tensor_like X>
constexpr auto all_sum(const communicator& comm, X x) {
    using namespace detail;
    return across_ranks<passes<domain_check<"all_sum", ops::domain::numbers, parts_typed<typed_t<X>>>>, ops::add>(comm,
                                                                                                                  x);
}

/// Likewise the greatest, which is NaN if any is. Here -0 is less than 0.
template <detail::tensor_like X>
constexpr auto all_max(const communicator& comm, X x) {
    using namespace detail;
    return across_ranks<passes<domain_check<"all_max", ops::domain::any, typed_t<X>>>, ops::maximum>(comm, x);
}

/// Likewise the least.
template <detail::tensor_like X>
constexpr auto all_min(const communicator& comm, X x) {
    using namespace detail;
    return across_ranks<passes<domain_check<"all_min", ops::domain::any, typed_t<X>>>, ops::minimum>(comm, x);
}

/// Likewise the mean.
template <detail::tensor_like X>
constexpr auto all_mean(const communicator& comm, X x) {
    using namespace detail;
    const pinned_line pin(x);
    if constexpr (passes<domain_check<"all_mean", ops::domain::floating, parts_typed<typed_t<X>>>>)
        return all_sum(comm, x) / cast<part_t<typename X::value_type>>(size(comm));
    else return refused(enter(x));
}

}  // namespace weft::mpi
