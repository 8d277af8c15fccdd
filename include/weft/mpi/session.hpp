#pragma once

// Their C++ bindings are long deprecated, and would need a library of their own.
#if !defined(OMPI_SKIP_MPICXX)
#define OMPI_SKIP_MPICXX 1
#endif
#if !defined(MPICH_SKIP_MPICXX)
#define MPICH_SKIP_MPICXX 1
#endif
#include <mpi.h>

#include <string>
#include <weft/core/sink.hpp>
#include <weft/exec/failure.hpp>
#include <weft/ir/schedule.hpp>

namespace weft::detail::inline WEFT_ISA {

/// Whether the host has initialized MPI, and not finalized it.
inline bool is_mpi_running() {
    int started = 0, ended = 0;
    MPI_Initialized(&started), MPI_Finalized(&ended);
    return started != 0 && ended == 0;
}

/// One call's use of a communicator. Messages travel on a duplicate, so they never meet the host's. The duplicate is an
/// attribute of the original, and is freed with it.
class mpi_session {
public:
    static constexpr bool is_session = true;
    static constexpr int most_requests = 208;

    explicit mpi_session(MPI_Comm hosts) : hosts_(hosts) {}
    mpi_session(const mpi_session&) = delete;
    mpi_session& operator=(const mpi_session&) = delete;

    /// The session behind a kernel's operand.
    static mpi_session& at(const located& port) {
        return *pointer_to<mpi_session>(*static_cast<const std::int64_t*>(port.origin));
    }

    const std::int64_t& open(int port) { return port_ = port, self_; }

    /// One small all-reduce tells every rank whether any has refused the call, and whether their messages will fit.
    status agree(const char* name, const schedule& plan, const std::int64_t* values, const status& own) {
        if (!attach()) return own.ok() ? outcome(name) : own;
        const status verdict = own.ok() ? check(name, plan, values) : own;
        const auto sizes = static_cast<std::int64_t>(fingerprint_ >> 1);
        std::int64_t highest[] = {verdict.ok() ? 0 : size_ - rank_, sizes, -sizes, has_empty_ranks_ ? 1 : 0};
        if (!succeeds(MPI_Allreduce(MPI_IN_PLACE, highest, 4, MPI_INT64_T, MPI_MAX, comm_))) return outcome(name);
        has_empty_ranks_ = highest[3] != 0;
        if (highest[0] != 0) return spread_refusal(size_ - static_cast<int>(highest[0]), verdict);
        if (highest[1] != -highest[2])
            fail(
                "the ranks call different graphs, or with different sizes of a reduced tensor or of a scan that "
                "communicates");
        return outcome(name);
    }

    status outcome(const char* name) const { return complaint_.size == 0 ? status() : failure(name, complaint_); }

    MPI_Comm comm() const { return comm_; }
    int rank() const { return rank_; }
    int size() const { return size_; }

    /// Whether some rank has no interior in some exchange.
    bool has_empty_ranks() const { return has_empty_ranks_; }

    /// The order of the elements in a message. It follows from the graph alone, so all ranks have the same.
    bool is_column_major() const { return is_column_major_; }

    /// The call goes on, so that no rank is left waiting, and reports the first failure at its end.
    void fail(const char* cause) {
        if (complaint_.size == 0) complaint_ << cause;
    }

    bool succeeds(int code) {
        if (code == MPI_SUCCESS || complaint_.size > 0) return code == MPI_SUCCESS;
        char words[MPI_MAX_ERROR_STRING] = {};
        int length = 0;
        MPI_Error_string(code, words, &length);
        return complaint_ << "MPI reports: " << words, false;
    }

    /// Makes room for `count` more requests.
    void expect(int count) {
        if (pending_ + count > most_requests) wait();
    }

    /// `bytes` is what a receive has to bring, and -1 for a send.
    MPI_Request* next_request(std::int64_t bytes) {
        return expected_[pending_] = bytes, &(requests_[pending_++] = MPI_REQUEST_NULL);
    }

    void wait() {
        MPI_Status results[most_requests];
        const int code = MPI_Waitall(pending_, requests_, results);
        for (int i = 0; i < pending_; ++i) {
            MPI_Count bytes = 0;
            int kind = MPI_SUCCESS;
            if (code == MPI_ERR_IN_STATUS) MPI_Error_class(results[i].MPI_ERROR, &kind);
            if (kind == MPI_ERR_PENDING) MPI_Wait(requests_ + i, MPI_STATUS_IGNORE);
            if (code == MPI_SUCCESS && expected_[i] >= 0) MPI_Get_elements_x(results + i, MPI_BYTE, &bytes);
            if (kind == MPI_ERR_TRUNCATE || (code == MPI_SUCCESS && expected_[i] >= 0 && bytes != expected_[i]))
                fail("exchange_halos: a neighbour's face has another size than this rank's");
        }
        succeeds(code), pending_ = 0;
    }

private:
    static int free_duplicate(MPI_Comm, int, void* attribute, void*) {
        MPI_Comm duplicate = MPI_Comm_f2c(static_cast<MPI_Fint>(address_of(attribute)));
        return MPI_Comm_free(&duplicate);
    }

    bool attach() {
        int is_between_groups = 0, found = 0;
        if (!is_mpi_running()) return fail("MPI is not initialized"), false;
        if (hosts_ == MPI_COMM_NULL || hosts_ == MPI_Comm{}) return fail("the communicator is MPI_COMM_NULL"), false;
        static const int key = [] {
            int made = MPI_KEYVAL_INVALID;
            return MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_duplicate, &made, nullptr), made;
        }();
        void* attribute = nullptr;
        if (!succeeds(MPI_Comm_get_attr(hosts_, key, static_cast<void*>(&attribute), &found))) return false;
        if (found != 0) {
            comm_ = MPI_Comm_f2c(static_cast<MPI_Fint>(address_of(attribute)));
        } else {
            MPI_Comm_test_inter(hosts_, &is_between_groups);
            if (is_between_groups != 0) return fail("the communicator is an intercommunicator"), false;
            if (!succeeds(MPI_Comm_dup(hosts_, &comm_))) return false;
            MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
            MPI_Comm_set_attr(hosts_, key, pointer_to<void>(MPI_Comm_c2f(comm_)));
        }
        return succeeds(MPI_Comm_rank(comm_, &rank_)) && succeeds(MPI_Comm_size(comm_, &size_));
    }

    status check(const char* name, const schedule& plan, const std::int64_t* values) {
        is_column_major_ = prefers_columns(plan);
        message complaint;
        for (const requirement& need : plan.requirements) {
            if (need.kind < requirement_kind::agreed || need.first != port_) continue;
            const std::int64_t value = value_of(need.a, values);
            fingerprint_ = mix(mix(mix(fingerprint_, static_cast<int>(need.kind)), need.b),
                               need.kind == requirement_kind::interior ? 0 : value);
            if (need.kind == requirement_kind::neighbours && grid_axes() != value)
                complaint << "exchange_halos needs a Cartesian communicator of " << value << " axes, and this one has "
                          << grid_axes();
            if (need.kind == requirement_kind::interior && value > 0 && value < need.b)
                complaint << "an interior of " << value << " cannot fill a neighbour's halo of " << need.b;
            has_empty_ranks_ = has_empty_ranks_ || (need.kind == requirement_kind::interior && value == 0);
            if (complaint.size > 0) return failure(name, complaint);
        }
        return {};
    }

    int grid_axes() const {
        int topology = MPI_UNDEFINED, axes = 0;
        MPI_Topo_test(comm_, &topology);
        if (topology == MPI_CART) MPI_Cartdim_get(comm_, &axes);
        return axes;
    }

    WEFT_ONCE status spread_refusal(int culprit, const status& own) const {
        text<512> words;
        if (rank_ == culprit) words << own.message().c_str();
        MPI_Bcast(words.chars, sizeof words.chars, MPI_CHAR, culprit, comm_);
        if (!own.ok()) return own;
        return status("weft: on rank " + std::to_string(culprit) + ": " + (words.chars + sizeof "weft:"));
    }

    MPI_Comm hosts_;
    MPI_Comm comm_ = MPI_COMM_NULL;
    std::int64_t self_ = address_of(this);
    int port_ = none;
    int rank_ = 0;
    int size_ = 1;
    std::uint64_t fingerprint_ = 0;
    bool has_empty_ranks_ = false;
    bool is_column_major_ = false;
    message complaint_;
    int pending_ = 0;
    MPI_Request requests_[most_requests];
    std::int64_t expected_[most_requests];
};

}  // namespace weft::detail::inline WEFT_ISA
