#pragma once

#include <string>
#include <weft/core/sink.hpp>
#include <weft/exec/failure.hpp>
#include <weft/exec/sessions.hpp>
#include <weft/mpi/digest.hpp>
#include <weft/mpi/library.hpp>
#include <weft/mpi/rank_checks.hpp>
#include <weft/mpi/transfers.hpp>
#include <weft/schedule/schedule.hpp>

namespace weft::detail::inline WEFT_ISA {

/// Whether the host has initialized MPI, and not finalized it.
inline bool is_mpi_running() {
    int started = 0, ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started != 0 && ended == 0;
}

/// Whether the library says that it takes pointers to CUDA device memory. Open MPI and MPICH have a way to.
inline bool mpi_takes_device_memory() {
#if defined(OMPI_HAVE_MPI_EXT_CUDA) || defined(MPIX_GPU_SUPPORT_CUDA)
    return MPIX_Query_cuda_support() == 1;
#else
    return false;
#endif
}

/// One call's use of a communicator. Messages travel on a duplicate, so they never meet the host's. The duplicate is an
/// attribute of the original, and is freed with it.
class mpi_session {
public:
    static constexpr bool is_session = true;

    explicit mpi_session(MPI_Comm hosts) : hosts_(hosts) {}
    mpi_session(const mpi_session&) = delete;
    mpi_session& operator=(const mpi_session&) = delete;

    /// The session behind a kernel's operand.
    static mpi_session& at(const located& port) { return behind(port.origin); }

    const std::int64_t& open(int port) {
        port_ = port;
        return self_;
    }

    void see(const call_ports& ports) { ports_ = ports; }

    /// One small all-reduce tells every rank whether any has refused the call, whether their messages will fit, and
    /// whether their replicas agree. Later in the call, with an empty plan, it tells whether any has failed so far.
    status agree(const char* name, const schedule& plan, const std::int64_t* values, const status& own) {
        if (!attach()) return own.ok() ? outcome(name) : own;
        const status verdict = !own.ok() ? own : complaint_.size > 0 ? outcome(name) : check(name, plan, values);
        const auto summary = static_cast<std::int64_t>(verdict.ok() ? summary_of(plan) >> 1 : 0);
        std::int64_t highest[] = {verdict.ok() ? 0 : size_ - rank_, summary, -summary, has_empty_ranks_ ? 1 : 0};
        if (!succeeds(MPI_Allreduce(MPI_IN_PLACE, highest, 4, MPI_INT64_T, MPI_MAX, comm_))) return outcome(name);
        has_empty_ranks_ = highest[3] != 0;
        if (highest[0] != 0) return spread_refusal(size_ - static_cast<int>(highest[0]), verdict);
        if (highest[1] != -highest[2]) find_difference(plan);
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
        complaint_ << "MPI reports: " << words;
        return false;
    }

    /// Makes room for `count` more sends, and as many receives.
    void expect(int count) {
        if (!transfers_.has_room_for(count)) wait();
    }

    void send(const transfer& what) { succeeds(transfers_.send(what, comm_)); }
    void receive(const transfer& what) { succeeds(transfers_.receive(what, comm_)); }

    void wait() {
        const int code = transfers_.wait(comm_);
        if (code == MPI_ERR_TRUNCATE) fail("exchange_halos: a neighbour's face has another size than this rank's");
        succeeds(code);
    }

private:
    /// A communicator's port holds the address of its session.
    static mpi_session& behind(const void* element) {
        return *pointer_to<mpi_session>(*static_cast<const std::int64_t*>(element));
    }

    static int free_duplicate(MPI_Comm, int, void* attribute, void*) {
        MPI_Comm duplicate = MPI_Comm_f2c(static_cast<MPI_Fint>(address_of(attribute)));
        return MPI_Comm_free(&duplicate);
    }

    static int new_key(MPI_Comm_delete_attr_function* on_free) {
        int made = MPI_KEYVAL_INVALID;
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_free, &made, nullptr);
        return made;
    }

    /// Tells the communicator from a freed one that had the same handle.
    std::uint64_t serial() const {
        static const int key = new_key(MPI_COMM_NULL_DELETE_FN);
        static address issued = 0;
        void* attribute = nullptr;
        int found = 0;
        MPI_Comm_get_attr(comm_, key, static_cast<void*>(&attribute), &found);
        if (found == 0) {
            attribute = pointer_to<void>(__atomic_add_fetch(&issued, 1, __ATOMIC_RELAXED));
            MPI_Comm_set_attr(comm_, key, attribute);
        }
        return static_cast<std::uint64_t>(address_of(attribute));
    }

    bool refuse(const char* cause) {
        fail(cause);
        return false;
    }

    bool attach() {
        int is_between_groups = 0, found = 0;
        if (!is_mpi_running()) return refuse("MPI is not initialized");
        if (hosts_ == MPI_COMM_NULL || hosts_ == MPI_Comm{}) return refuse("the communicator is MPI_COMM_NULL");
        static const int key = new_key(free_duplicate);
        void* attribute = nullptr;
        if (!succeeds(MPI_Comm_get_attr(hosts_, key, static_cast<void*>(&attribute), &found))) return false;
        if (found != 0) {
            comm_ = MPI_Comm_f2c(static_cast<MPI_Fint>(address_of(attribute)));
        } else {
            MPI_Comm_test_inter(hosts_, &is_between_groups);
            if (is_between_groups != 0) return refuse("the communicator is an intercommunicator");
            if (!succeeds(MPI_Comm_dup(hosts_, &comm_))) return false;
            MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
            MPI_Comm_set_attr(hosts_, key, pointer_to<void>(MPI_Comm_c2f(comm_)));
        }
        return succeeds(MPI_Comm_rank(comm_, &rank_)) && succeeds(MPI_Comm_size(comm_, &size_));
    }

    status check(const char* name, const schedule& plan, const std::int64_t* values) {
        if (plan.ports.size > 0) is_column_major_ = prefers_columns(plan);
        fingerprint_ = 0;
        message complaint;
        for (const requirement& need : plan.requirements) {
            if (!is_delegated_here(need)) continue;
            const std::int64_t value = value_of(need.a, values);
            fingerprint_ =
                mix(mix(mix(fingerprint_, need.code), need.b), rank_check_of(need) == rank_check::interior ? 0 : value);
            if (rank_check_of(need) == rank_check::neighbours && grid_axes() != value)
                complaint << "exchange_halos needs a Cartesian communicator of " << value << " axes, and this one has "
                          << grid_axes();
            if (rank_check_of(need) == rank_check::interior && value > 0 && value < need.b)
                complaint << "an interior of " << value << " cannot fill a neighbour's halo of " << need.b;
            has_empty_ranks_ = has_empty_ranks_ || (rank_check_of(need) == rank_check::interior && value == 0);
            if (complaint.size > 0) return failure(name, complaint);
        }
        return {};
    }

    bool is_delegated_here(const requirement& need) const {
        return need.kind == requirement_kind::delegated && need.port == port_;
    }

    bool compares(const requirement& need) const {
        return is_delegated_here(need) &&
               (rank_check_of(need) == rank_check::replicated || rank_check_of(need) == rank_check::crossed);
    }

    /// What has to be the same on all ranks. Along one axis of a grid, that is the place on any other axis.
    std::uint64_t compared_value(const schedule& plan, const requirement& need) const {
        const auto other = static_cast<int>(need.a);
        const argument& passed = ports_.arguments[other];
        if (rank_check_of(need) == rank_check::replicated) return digest_of(plan.ports[other], passed, ports_);
        MPI_Comm axis = behind(pointer_to<void>(ports_.on_host(passed.origin, sizeof self_))).hosts_;
        if (axis == MPI_COMM_NULL || axis == MPI_Comm{}) return 0;
        int place = 0;
        int length = 0;
        MPI_Comm_rank(axis, &place);
        MPI_Comm_size(axis, &length);
        return mix(mix(0, place), length);
    }

    /// The sizes, and the replicas that may have changed. Ranks that agree on everything still get different summaries
    /// if they differ in which have changed.
    std::uint64_t summary_of(const schedule& plan) const {
        bool has_new_peers = false;
        if (ports_.memos != nullptr) {
            const std::uint64_t current = serial();
            has_new_peers = std::exchange(ports_.memos[port_], current) != current;
        }
        std::uint64_t summary = fingerprint_;
        for (const requirement& need : plan.requirements) {
            if (size_ == 1 || !compares(need)) continue;
            const bool is_known = rank_check_of(need) == rank_check::replicated && need.b == 0 && !has_new_peers &&
                                  !ports_.is_changed[need.a];
            summary = random_bits(summary, is_known ? 0 : compared_value(plan, need));
        }
        return summary;
    }

    bool differs(std::uint64_t value) {
        const auto own = static_cast<std::int64_t>(value >> 1);
        std::int64_t highest[] = {own, -own};
        return succeeds(MPI_Allreduce(MPI_IN_PLACE, highest, 2, MPI_INT64_T, MPI_MAX, comm_)) &&
               highest[0] != -highest[1];
    }

    /// Compares one thing at a time, and fails at the first that differs, if any does.
    WEFT_ONCE void find_difference(const schedule& plan) {
        if (differs(fingerprint_))
            return fail(
                "the ranks call different graphs, or with different sizes of a reduced tensor, of a scan that "
                "communicates, or of what a shared loss or a replica's update reads outside of its reductions");
        for (const requirement& need : plan.requirements)
            if (compares(need) && differs(compared_value(plan, need))) return fail(difference(plan, need).chars);
    }

    static message difference(const schedule& plan, const requirement& need) {
        message words;
        if (need.where.line > 0) words << file_name(need.where.file) << ':' << need.where.line << ": ";
        if (rank_check_of(need) == rank_check::crossed)
            return words << "the loss is reduced over the communicators of ports " << need.port << " and " << need.a
                         << ", which are not two axes of a grid: reduce all of it over one that has all their ranks";
        const port& culprit = plan.ports[static_cast<int>(need.a)];
        if (culprit.store == none)
            return spell_port(words, plan, static_cast<int>(need.a))
                   << " differs between the ranks, but a shared loss or a replica's update "
                   << "needs it to agree. For a number of each rank's own, give the port an axis of extent 1";
        return about_tensor(words << "the weight ", plan.spelled(culprit.name))
               << " differs between the ranks, whose gradients are summed: use one seed or one file on all of them";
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
    call_ports ports_{};
    int rank_ = 0;
    int size_ = 1;
    std::uint64_t fingerprint_ = 0;
    bool has_empty_ranks_ = false;
    bool is_column_major_ = false;
    message complaint_;
    pending_transfers transfers_;
};

}  // namespace weft::detail::inline WEFT_ISA
