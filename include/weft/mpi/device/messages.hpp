#pragma once

#include <vector>
#include <weft/backend/cuda/calls.hpp>
#include <weft/mpi/session.hpp>

// What the device forms of MPI's operations share. MPI knows no streams, so the host waits for the kernels ahead of
// each message.

namespace weft::detail::gpu::inline WEFT_ISA {

/// The base of their `device_call`s.
struct communicating_call {
    static constexpr bool exists = true;
    static constexpr host_role role = host_role::communicates;

    /// A communicator's port is a cell, so this does not wait.
    static mpi_session& session_at(queue& q, located port) {
        std::int64_t handle = q.fetch(static_cast<const std::int64_t*>(port.origin));
        port.origin = &handle;
        return mpi_session::at(port);
    }
};

/// Memory that both the device and MPI can reach. The queue keeps it from call to call.
class message_buffer {
public:
    message_buffer(queue& q, bool is_on_device) : q_(q), kept_(is_on_device ? q.device_buffer : q.pinned_buffer) {}

    /// For the device to fill.
    void* room(std::int64_t bytes) {
        bytes_ = bytes;
        if (bytes > kept_.size() && q_.wait()) q_.check(kept_.grow(bytes), "allocating a buffer for messages");
        return kept_.data();
    }

    /// For MPI, once the device has filled it. After a failure the other ranks still get their messages, full of NaN.
    void* wait() {
        if (q_.wait()) return kept_.data();
        substitute_.assign(static_cast<std::size_t>(bytes_), std::byte{0xff});
        return substitute_.data();
    }

private:
    queue& q_;
    staging_buffer& kept_;
    std::int64_t bytes_ = 0;
    std::vector<std::byte> substitute_;
};

template <class T>
struct value_kernel {
    T* to;
    T value;

    WEFT_DEVICE void run() const {
        if (thread_in_block() == 0) *to = value;
    }
};

/// Gives a result of rank 0 a value that the host has found.
template <class T>
void store_value(queue& q, const located& result, T value) {
    q.launch(value_kernel<T>{.to = static_cast<T*>(result.origin), .value = value}, 1);
}

/// The route of the first `rank` axes of `part`, with the last axis first.
template <class T>
route<max_rank> route_through(const located& part, int rank) {
    route<max_rank> made{};
    made.origin = static_cast<char*>(part.origin);
    for (int a = 0; a < rank; ++a) made.stride[a] = part.stride[rank - 1 - a] * std::int64_t{sizeof(T)};
    return made;
}

/// Fills `count` to go with that route, and returns the number of elements.
inline std::int64_t count_through(const located& part, int rank, std::int64_t* count) {
    std::int64_t elements = 1;
    for (int a = 0; a < max_rank; ++a) {
        count[a] = a < rank ? part.extent[rank - 1 - a] : 1;
        elements *= count[a];
    }
    return elements;
}

/// Launches `copy_kernel<T>`, or a kernel with its members.
template <class Kernel, class T>
void launch_between(queue& q, int rank, const located& to, const located& from) {
    Kernel kernel{};
    kernel.to = route_through<T>(to, rank);
    kernel.from = route_through<T>(from, rank);
    kernel.elements = count_through(to, rank, kernel.count);
    q.launch(kernel, pieces(kernel.elements, block_size));
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
