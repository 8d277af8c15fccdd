#pragma once

#include <weft/mpi/all_reduce.hpp>
#include <weft/nn/gradients.hpp>

// Reductions of `nn::gradients` over the ranks, for data-parallel training. Only <weft/mpi.hpp> includes this.

namespace weft::detail {

struct gradients_access {
    /// The gradients after `f` on the node of each.
    template <class Function>
    static constexpr nn::gradients mapped(const nn::gradients& found, const Function& f) {
        return found.transformed([&](auto, untyped g) { return f(g); });
    }
};

constexpr untyped sum_of_gradients(int communicator, untyped g) {
    note_averaged_weights(*g.t, communicator, g.id);
    return sum_of_ranks(communicator, g);
}

}  // namespace weft::detail

namespace weft::mpi {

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
