#define DOCTEST_CONFIG_IMPLEMENT
#include <cuda_runtime.h>
#include <doctest/doctest.h>

#include <cstdio>
#include <weft/mpi/session.hpp>

#include "library.hpp"

namespace {

void note_message(const void* elements) {
    cudaPointerAttributes found{};
    if (cudaPointerGetAttributes(&found, elements) != cudaSuccess) return;
    harness::messages_on_device += found.type == cudaMemoryTypeDevice ? 1 : 0;
    harness::pinned_messages += found.type == cudaMemoryTypeHost ? 1 : 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): MPI has chosen these names
int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op fold, MPI_Comm comm) {
    if (harness::watches_messages) note_message(to);
    return PMPI_Allreduce(from, to, count, type, fold, comm);
}

int MPI_Isend(const void* from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request* request) {
    if (harness::watches_messages) note_message(from);
    return PMPI_Isend(from, count, type, peer, tag, comm, request);
}

#ifdef WEFT_EMULATED_DEVICE
/// The emulated device's memory is the host's, so any library can take it once its guard is off.
extern "C" int MPIX_Query_cuda_support() { return emulated::device.guards_memory ? 0 : 1; }
#endif
// NOLINTEND(readability-identifier-naming)

int main(int count, char** arguments) {
    if (int devices = 0; cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
        std::puts("skipped: there is no GPU");
        return 77;
    }
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &harness::rank);
    MPI_Comm_size(MPI_COMM_WORLD, &harness::ranks);
    const int failed = doctest::Context(count, arguments).run();
    MPI_Finalize();
    return failed;
}
