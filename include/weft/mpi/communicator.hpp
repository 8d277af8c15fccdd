#pragma once

#include <weft/derive/untyped.hpp>
#include <weft/expr/ports.hpp>
#include <weft/mpi/session.hpp>

namespace weft::mpi {

/// A port that takes an `MPI_Comm`, or in C and Fortran its Fortran handle. Every rank of it makes the call.
class communicator : public in<std::int64_t> {
public:
    using in<std::int64_t>::in;
    using session = detail::mpi_session;

    /// What an exported function takes in its place.
    using foreign_type = std::int32_t;

    /// The communicator of a Fortran handle. Unless MPI is running it is `MPI_COMM_NULL`, which a call refuses.
    static MPI_Comm from_foreign(foreign_type handle) {
        return detail::is_mpi_running() ? MPI_Comm_f2c(handle) : MPI_COMM_NULL;
    }
};

}  // namespace weft::mpi

namespace weft::detail {

/// Records what the session of a communicator has to check before the call.
constexpr void require_of_ranks(tracer& t, int communicator, requirement_kind kind, term a, term b = 0) {
    t.g.requirements.push({kind, a, b, communicator, t.where});
}

template <bool IsSize>
struct rank_op : ops::opaque {
    using declared = void;
    static constexpr const char* name = IsSize ? "mpi::size" : "mpi::rank";
    static constexpr kernel_traits kernel{write_mode};

    template <class, store_mode>
    static void invoke(const located* places, const std::int64_t*, const team&) {
        const mpi_session& session = mpi_session::at(places[1]);
        *static_cast<std::int64_t*>(places[0].origin) = IsSize ? session.size() : session.rank();
    }
};

template <bool IsSize>
constexpr tensor<std::int64_t> ask_communicator(const mpi::communicator& comm) {
    tracer& t = enter(comm);
    const int call = t.call(operation_of<rank_op<IsSize>>, &comm.id, 1);
    return plain_result<std::int64_t>(extents<>{}, t, t.result(call, 0, element_type::i64, t.add_shape({})));
}

}  // namespace weft::detail

namespace weft::mpi {

/// This rank's number.
constexpr tensor<std::int64_t> rank(communicator comm) { return detail::ask_communicator<false>(comm); }

/// The number of ranks.
constexpr tensor<std::int64_t> size(communicator comm) { return detail::ask_communicator<true>(comm); }

}  // namespace weft::mpi
