#pragma once

#include <cstdint>
#include <string>
#include <weft/mpi/library.hpp>
#include <weft/support/config.hpp>

// Sends and receives that are under way. A message of an unexpected size is an error that `wait` returns.
//
// MPICH gives the errors of `MPI_Waitall` to the handler of the host's world communicator, which by default ends the
// job. So each receive has an `MPI_Wait` of its own. Before 4.1 that has the same fault, so there a receive is posted
// only once a probe has shown that the message fits.

namespace weft::detail::inline WEFT_ISA {

#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40100000
inline constexpr bool probes_before_receiving = true;
#else
inline constexpr bool probes_before_receiving = false;
#endif

/// One message, of one element of `type`. Whoever is given it frees that type.
struct transfer {
    void* origin;
    MPI_Datatype type;
    std::int64_t bytes;
    int peer;
    int tag;
};

/// Its functions return MPI's error codes.
class pending_transfers {
public:
    bool has_room_for(int count) const { return sends_ + count <= capacity && receives_ + count <= capacity; }

    int send(transfer what, MPI_Comm comm) {
        MPI_Request& request = sending_[sends_++];
        request = MPI_REQUEST_NULL;
        const int code = MPI_Isend(what.origin, 1, what.type, what.peer, what.tag, comm, &request);
        MPI_Type_free(&what.type);
        return code;
    }

    int receive(const transfer& what, MPI_Comm comm) {
        awaited& added = awaited_[receives_++];
        added = {.what = what, .request = MPI_REQUEST_NULL};
        return probes_before_receiving ? MPI_SUCCESS : post(added, comm);
    }

    /// Completes them all, and returns the first error. For a message of another size, that is `MPI_ERR_TRUNCATE`.
    int wait(MPI_Comm comm) {
        int first = MPI_SUCCESS;
        const auto note = [&](int code) { first = first == MPI_SUCCESS ? code : first; };
        if constexpr (probes_before_receiving)
            for (int i = 0; i < receives_; ++i) note(post_if_it_fits(awaited_[i], comm));
        MPI_Status results[capacity];
        note(MPI_Waitall(sends_, sending_, results));
        for (int i = 0; i < receives_; ++i) note(complete(awaited_[i]));
        sends_ = 0;
        receives_ = 0;
        return first;
    }

private:
    static constexpr int capacity = 104;

    struct awaited {
        transfer what;
        MPI_Request request;
    };

    static MPI_Count bytes_of(const MPI_Status& message) {
        MPI_Count bytes = 0;
        MPI_Get_elements_x(&message, MPI_BYTE, &bytes);
        return bytes;
    }

    static int post(awaited& each, MPI_Comm comm) {
        transfer& what = each.what;
        const int code = MPI_Irecv(what.origin, 1, what.type, what.peer, what.tag, comm, &each.request);
        MPI_Type_free(&what.type);
        return code;
    }

    /// A message that is too long is received and dropped, so that its sender goes on and no later receive gets it.
    static int post_if_it_fits(awaited& each, MPI_Comm comm) {
        transfer& what = each.what;
        MPI_Status coming;
        const int code = MPI_Probe(what.peer, what.tag, comm, &coming);
        if (code == MPI_SUCCESS && bytes_of(coming) <= what.bytes) return post(each, comm);
        MPI_Type_free(&what.type);
        if (code != MPI_SUCCESS) return code;
        constexpr int block = 1 << 12;  // a count is an `int`, and a face may have more bytes
        const MPI_Count blocks = bytes_of(coming) / block + 1;
        std::string dropped(static_cast<std::size_t>(blocks * block), 0);
        MPI_Type_contiguous(block, MPI_BYTE, &what.type);
        MPI_Type_commit(&what.type);
        MPI_Recv(dropped.data(), static_cast<int>(blocks), what.type, what.peer, what.tag, comm, MPI_STATUS_IGNORE);
        MPI_Type_free(&what.type);
        return MPI_ERR_TRUNCATE;
    }

    static int complete(awaited& each) {
        MPI_Status result;
        const int code = MPI_Wait(&each.request, &result);
        if (code == MPI_SUCCESS) return bytes_of(result) == each.what.bytes ? MPI_SUCCESS : MPI_ERR_TRUNCATE;
        int kind = MPI_SUCCESS;
        MPI_Error_class(code, &kind);
        return kind == MPI_ERR_TRUNCATE ? kind : code;
    }

    int sends_ = 0;
    int receives_ = 0;
    MPI_Request sending_[capacity];
    awaited awaited_[capacity];
};

}  // namespace weft::detail::inline WEFT_ISA
