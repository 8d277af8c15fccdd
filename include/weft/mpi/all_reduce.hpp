#pragma once

#include <weft/expr/pointwise.hpp>
#include <weft/mpi/communicator.hpp>
#include <weft/nn/gradients.hpp>

namespace weft::detail {

template <bool Ok, class Fold, class X>
constexpr auto across_ranks(const mpi::communicator& comm, const X& x) {
    using T = typename X::value_type;
    tracer& t = enter(x);
    if constexpr (!Ok) {
        return refused(t);
    } else if constexpr (Fold::code == opcode::add) {
        note_averaged_weights(t, comm.id, x.node());
        return tensor_at<X>(t, summed<T>::of(comm.id, {&t, x.node()}).id);
    } else {
        return tensor_at<X>(t, all_reduce<Fold, T>(comm.id, {&t, x.node()}).id);
    }
}

constexpr untyped sum_of_gradients(int communicator, untyped g) {
    note_averaged_weights(*g.t, communicator, g.id);
    return sum_of_ranks(communicator, g);
}

}  // namespace weft::detail

namespace weft::mpi {

/// For each element, the sum over all ranks. `x` has the same shape on each.
template <detail::tensor_like X>
constexpr auto all_sum(const communicator& comm, X x) {
    using namespace detail;
    return across_ranks<passes<domain_check<"all_sum", ops::domain::numbers, typed_t<X>>>, ops::add>(comm, x);
}

/// Likewise the greatest, which is NaN if any is. Here -0 is less than 0.
template <detail::tensor_like X>
constexpr auto all_max(const communicator& comm, X x) {
    return detail::across_ranks<X::shape_type::known, detail::ops::maximum>(comm, x);
}

/// Likewise the least.
template <detail::tensor_like X>
constexpr auto all_min(const communicator& comm, X x) {
    return detail::across_ranks<X::shape_type::known, detail::ops::minimum>(comm, x);
}

/// Likewise the mean.
template <detail::tensor_like X>
constexpr auto all_mean(const communicator& comm, X x) {
    using namespace detail;
    const pinned_line pin(x);
    if constexpr (passes<domain_check<"all_mean", ops::domain::floating, typed_t<X>>>)
        return all_sum(comm, x) / cast<typename X::value_type>(size(comm));
    else return refused(enter(x));
}

/// The sum over all ranks of each gradient. The weights must be the same on all ranks.
constexpr nn::gradients all_sum(const communicator& comm, const nn::gradients& found) {
    return detail::gradients_access::mapped(found, [&](detail::untyped g) { return sum_of_gradients(comm.id, g); });
}

/// Likewise the mean. The gradients of a shared loss are their own mean, and cost no further message.
constexpr nn::gradients all_mean(const communicator& comm, const nn::gradients& found) {
    const detail::untyped ranks{comm.graph, size(comm).id};
    return detail::gradients_access::mapped(found, [&](detail::untyped g) {
        return is_reduced_over(g.t->g, g.id, comm.id) ? g : sum_of_gradients(comm.id, g) / ranks;
    });
}

}  // namespace weft::mpi
