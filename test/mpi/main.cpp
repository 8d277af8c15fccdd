#define DOCTEST_CONFIG_IMPLEMENT
#include "world.hpp"

// NOLINTBEGIN(readability-identifier-naming): MPI has chosen these names
int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op fold, MPI_Comm comm) {
    return ++harness::all_reduces, PMPI_Allreduce(from, to, count, type, fold, comm);
}

int MPI_Isend(const void* from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request* request) {
    return ++harness::sends, PMPI_Isend(from, count, type, peer, tag, comm, request);
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* results) {
    if (harness::before_waiting) harness::before_waiting();
    return PMPI_Waitall(count, requests, results);
}
// NOLINTEND(readability-identifier-naming)

int main(int count, char** arguments) {
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &harness::rank), MPI_Comm_size(MPI_COMM_WORLD, &harness::ranks);
    const int failed = doctest::Context(count, arguments).run();
    MPI_Finalize();
    return failed;
}
