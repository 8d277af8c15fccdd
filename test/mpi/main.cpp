#define DOCTEST_CONFIG_IMPLEMENT
#include <dlfcn.h>
#include <sched.h>

#include <utility>

#include "world.hpp"

// NOLINTBEGIN(readability-identifier-naming): MPI has chosen these names
int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op fold, MPI_Comm comm) {
    return ++harness::all_reduces, PMPI_Allreduce(from, to, count, type, fold, comm);
}

int MPI_Isend(const void* from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request* request) {
    return ++harness::sends, PMPI_Isend(from, count, type, peer, tag, comm, request);
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* results) {
    if (harness::before_waiting) std::exchange(harness::before_waiting, nullptr)();
    return PMPI_Waitall(count, requests, results);
}

int MPI_Probe(int peer, int tag, MPI_Comm comm, MPI_Status* result) {
    if (harness::before_waiting) std::exchange(harness::before_waiting, nullptr)();
    return PMPI_Probe(peer, tag, comm, result);
}
// NOLINTEND(readability-identifier-naming)

#if defined(MPICH)
// Debian's MPICH polls this function of UCX while it waits, and cannot be told to yield. With more ranks than cores,
// every message would cost a time slice.
extern "C" unsigned ucp_worker_progress(void* worker) {
    static const auto progress = reinterpret_cast<unsigned (*)(void*)>(dlsym(RTLD_NEXT, "ucp_worker_progress"));
    const unsigned events = progress(worker);
    if (events == 0) sched_yield();
    return events;
}
#endif

int main(int count, char** arguments) {
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &harness::rank), MPI_Comm_size(MPI_COMM_WORLD, &harness::ranks);
    const int failed = doctest::Context(count, arguments).run();
    MPI_Finalize();
    return failed;
}
