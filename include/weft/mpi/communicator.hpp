#pragma once

#include <weft/core/random.hpp>
#include <weft/expr/ports.hpp>
#include <weft/mpi/conditions.hpp>
#include <weft/mpi/effects.hpp>
#include <weft/mpi/replicas.hpp>
#include <weft/mpi/shared_loss.hpp>

namespace weft::detail {

/// Moves a key far away for each rank but the first, which draws what a program without MPI does.
constexpr int key_of_rank(tracer& t, int key) {
    untyped moved{&t, key};
    for (int i = 0; i < ranks_of(t).communicators.size; ++i) {
        const auto stride = static_cast<bits>(random_bits(0, static_cast<std::uint64_t>(i)) | 1);
        const untyped rank = ask_communicator<false>(t, ranks_of(t).communicators[i]);
        moved = moved + rank * rank.at(t.constant(element_type::i64, rank.shape_index(), stride));
    }
    return moved.id;
}

constexpr void link_in_scan(tracer& t, int id, int from, term length) {
    ranks_of(t).links.push({.id = id, .from = from, .length = length});
}

/// Ranks that communicate in a loop's body have to make the same number of iterations.
constexpr void end_loop_on_ranks(tracer& t, int first, const vector<int>& outputs, term length) {
    for (const int call : unread_messages(t.g, first, outputs)) cancel_effect(t, call);
    for (const int communicator : ranks_of(t).communicators) {
        bool is_used = false;
        for (int id = first; id < t.g.nodes.size && !is_used; ++id)
            is_used = communicates_over(t.g, t.g.nodes.data[id], communicator);
        if (is_used) require_of_ranks(t, communicator, rank_check::agreed, length);
    }
}

/// Ranks whose graphs differ only in the derivatives that they read would send different messages, so a call compares
/// which ones are dropped.
constexpr void finish_on_ranks(tracer& t) {
    require_replicas(t);
    for (const int call : unread_messages(t.g, 0, {})) {
        for (const int communicator : ranks_of(t).communicators)
            if (communicates_over(t.g, t.g.nodes[call], communicator))
                require_of_ranks(t, communicator, rank_check::agreed, t.g.nodes[call].effect_serial());
        cancel_effect(t, call);
    }
}

constexpr void delete_rank_records(trace_extension& records) { delete static_cast<rank_records&>(records).self; }

inline constexpr trace_extension rank_hooks{.pull_back = pull_back_on_ranks,
                                            .mixes_rows = couples_ranks,
                                            .random_key = key_of_rank,
                                            .link = link_in_scan,
                                            .end_loop = end_loop_on_ranks,
                                            .agree_on = agree_on_condition,
                                            .finish = finish_on_ranks,
                                            .destroy = delete_rank_records};

/// Keeps the ports in order, whichever the compiler constructs first.
constexpr void add_communicator(tracer& t, int port) {
    if (!t.extension) {
        auto* const records = new rank_records(rank_hooks);
        records->self = records;
        t.extension.adopt(*records);
    }
    vector<int>& all = ranks_of(t).communicators;
    for (int i = all.push(port); i > 0 && all[i - 1] > port; --i) std::swap(all[i - 1], all[i]);
}

}  // namespace weft::detail

namespace weft::mpi {

/// A port that takes an `MPI_Comm`, or in C and Fortran its Fortran handle. Every rank of it makes the call.
class communicator : public in<std::int64_t> {
public:
    using session = detail::mpi_session;

    constexpr explicit communicator(detail::tracer& t, int index) : in<std::int64_t>(t, index) {
        detail::add_communicator(t, index);
    }
    constexpr communicator(const communicator& other, detail::source_line line = detail::source_line::current())
        : in<std::int64_t>(other, line) {}

    /// What an exported function takes in its place.
    using foreign_type = std::int32_t;

    /// The communicator of a Fortran handle. Unless MPI is running it is `MPI_COMM_NULL`, which a call refuses.
    static MPI_Comm from_foreign(foreign_type handle) {
        return detail::is_mpi_running() ? MPI_Comm_f2c(handle) : MPI_COMM_NULL;
    }
};

/// This rank's number.
constexpr tensor<std::int64_t> rank(communicator comm) {
    detail::tracer& t = detail::enter(comm);
    return detail::tensor_at<tensor<std::int64_t>>(t, detail::ask_communicator<false>(t, comm.id).id);
}

/// The number of ranks.
constexpr tensor<std::int64_t> size(communicator comm) {
    detail::tracer& t = detail::enter(comm);
    return detail::tensor_at<tensor<std::int64_t>>(t, detail::ask_communicator<true>(t, comm.id).id);
}

}  // namespace weft::mpi
