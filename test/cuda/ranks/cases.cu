#include "../device.hpp"

// It has to follow CUDA's header, which is what tells it of the emulated device.
#include <weft/mpi.hpp>

#include "library.hpp"

using namespace weft;
using namespace harness;

namespace on_ranks {

using doubles = std::vector<double>;
using device_doubles = thrust::device_vector<double>;
constexpr auto inner = range<1, -1>;

/// The result of each is a part of `y`.
constexpr void reduces(mpi::communicator comm, in<double, n> x, out<double, 6> y) {
    y(0) = mpi::all_sum(comm, x(0));
    y(1) = mpi::all_mean(comm, sum(x));
    y(2) = mpi::all_max(comm, max(x));
    y(3) = cast<double>(mpi::all_min(comm, mpi::rank(comm) - mpi::size(comm)));
    y(4) = mpi::exact_sum(comm, x * x * x * 1e10);
    y(5) = mpi::exact_sum(comm, x / (x - x));
}

/// An exchange with corners, and its transpose.
constexpr void exchanges(mpi::communicator comm, in<double, n> x, out<double, n> y) {
    const auto field = reshape<n / 6, 6>(x(range<0, n / 6 * 6>)) * 2;
    const auto filled = mpi::exchange_halos<1, 2>(comm, field);
    y = grad(sum(filled * filled * filled), x);
}

/// Diffusion on a ring, with the longest step that the largest value allows, and then a loop of each rank's own.
constexpr void advances(mpi::communicator comm, in<double> end, var<double, n> u) {
    const auto step = [&](auto state) {
        auto [field, time] = state;
        const auto dt = 1 / mpi::all_max(comm, max(field(inner)) + 4);
        field = mpi::exchange_halos<1>(comm, field);
        field(inner) += dt * (field(range<0, -2>) + field(range<2>) - 2 * field(inner));
        return std::pair{field, time + dt};
    };
    const auto last = while_loop(std::pair{u, 0.0}, [&](auto state) { return state.second < end; }, step).first;
    update(u, repeat(mpi::rank(comm), last, [](auto h) { return flip<0>(h) + 1; }));
}

constexpr void trains(mpi::communicator comm, params p, in<double, n> x, in<std::int64_t> index) {
    const auto w = p.get<double>("w");
    update(w, w - grad(mpi::all_sum(comm, w * w * x(index)), w) / 1024);
}

doubles own_values(std::size_t count) {
    doubles all(count);
    for (std::size_t i = 0; i < count; ++i) all[i] = static_cast<double>((i * i + 5 * std::size_t(rank)) % 13) + 0.25;
    return all;
}

/// The first axis is periodic and has all the ranks. Along a second one each rank is its own neighbour.
struct grid {
    MPI_Comm comm = MPI_COMM_NULL;

    explicit grid(int axes) {
        const int extents[] = {ranks, 1}, periodic[] = {1, 1};
        MPI_Cart_create(MPI_COMM_WORLD, axes, extents, periodic, 0, &comm);
    }
    grid(const grid&) = delete;
    ~grid() { MPI_Comm_free(&comm); }
};

template <auto F>
void agree_on_ranks(MPI_Comm comm, std::size_t inputs, std::size_t outputs) {
    const doubles x = own_values(inputs);
    doubles wanted(outputs);
    program<F, reference>()(comm, x, wanted);
    const own_stream stream(cudaStreamDefault);
    const device_doubles on_device(x);
    device_doubles y(outputs);
    program<F, on_cuda> run;
    for (int call = 0; call < 2; ++call) {
        REQUIRE(run.try_run(stream.it, comm, on_device, y).message() == "");
        CHECK(on_host(y, stream.it) == wanted);
    }
}

void check_operations() {
    agree_on_ranks<reduces>(MPI_COMM_WORLD, 700 + std::size_t(rank), 6);
    agree_on_ranks<exchanges>(grid(2).comm, 30, 30);
}

weights holding(double value) {
    weights store;
    store.set("w", doubles{value}, {});
    return store;
}

double weight_in(const device_weights& store) {
    weights back;
    store.download(back);
    return back.get<double>("w")[0];
}

}  // namespace on_ranks

using namespace on_ranks;

TEST_CASE("reductions, exchanges and their derivatives give on the device what they give on the host") {
    watches_messages = true;
    messages_on_device = pinned_messages = 0;
    check_operations();
    watches_messages = false;
    CHECK(pinned_messages > 0);
    CHECK((messages_on_device > 0) == detail::mpi_takes_device_memory());
}

TEST_CASE("a loop that communicates runs on the device, and fails on all ranks if they differ in its condition") {
    const grid ring(1);
    doubles wanted = own_values(70);
    device_doubles u(wanted);
    program<advances, reference>()(ring.comm, 0.3, wanted);
    program<advances, on_cuda> run;
    run(ring.comm, 0.3, u);
    const doubles got = on_host(u);
    for (std::size_t i = 0; i < got.size(); ++i) CHECK(got[i] == doctest::Approx(wanted[i]).epsilon(1e-13));
    if (ranks == 1) return;
    CHECK(says(run.try_run(ring.comm, rank == 0 ? 0.1 : 0.5, u), "ranks"));
    CHECK(on_host(u) == got);
}

TEST_CASE("a bad index or a refusal on one rank fails the call on all, and leaves their weights on the device") {
    device_weights store(holding(1024));
    const device_doubles x(doubles{1, 2});
    program<trains, on_cuda> run;
    const bool is_last = rank == ranks - 1;
    CHECK(says(run.try_run(MPI_COMM_WORLD, store, x, std::int64_t{is_last ? 7 : 0}), "7"));
    const doubles in_host_memory{1, 2};
    const std::span<const double> passed(is_last ? in_host_memory.data() : x.data().get(), 2);
    CHECK(says(run.try_run(MPI_COMM_WORLD, store, passed, std::int64_t{0}), "host pointer"));
    CHECK(weight_in(store) == 1024);
    run(MPI_COMM_WORLD, store, x, std::int64_t{1});
    CHECK(weight_in(store) == 1024 - 4 * ranks);
}

TEST_CASE("replicas on the device are compared again after an upload") {
    device_weights store(holding(1));
    const device_doubles x(doubles{1, 2});
    program<trains, on_cuda> run;
    for (int call = 0; call < 2; ++call) run(MPI_COMM_WORLD, store, x, std::int64_t{0});
    if (rank == 0) store.upload(holding(5));
    const status outcome = run.try_run(MPI_COMM_WORLD, store, x, std::int64_t{0});
    CHECK((ranks == 1 ? outcome.ok() : says(outcome, "the weight \"w\" differs between the ranks")));
}

TEST_CASE("a call with a communicator refuses to be captured, on all ranks, and the capture holds") {
    const own_stream stream;
    const device_doubles x(own_values(3));
    device_doubles y(6);
    program<reduces, on_cuda> run;
    recording recorded;
    CHECK(says(rank == 0 ? run.try_capture(recorded, MPI_COMM_WORLD, x, y) : run.try_run(MPI_COMM_WORLD, x, y),
               "cannot be captured"));
    const own_graph graph(stream.it,
                          [&] { CHECK(says(run.try_run(stream.it, MPI_COMM_WORLD, x, y), "cannot be captured")); });
}

#ifdef WEFT_EMULATED_DEVICE
TEST_CASE("a library that says that it takes device memory is given that") {
    emulated::device.guards_memory = false;
    watches_messages = true;
    messages_on_device = pinned_messages = 0;
    agree_on_ranks<exchanges>(grid(2).comm, 30, 30);
    CHECK(messages_on_device == 2 * 2 * 8);
    CHECK(pinned_messages == 0);
    messages_on_device = 0;
    check_operations();
    CHECK(messages_on_device > 2 * 2 * 8);
    watches_messages = false;
    emulated::device.guards_memory = true;
}

TEST_CASE("a failure of CUDA on one rank leaves no other waiting") {
    const grid plane(2);
    const device_doubles x(own_values(30));
    device_doubles y(30);
    int failures = 0;
    for (int has_failed = 1; has_failed != 0; ++failures) {
        program<exchanges, on_cuda> run;
        emulated::device.failing_in = rank == 0 ? failures : -1;
        const bool ok = run.try_run(plane.comm, x, y).ok();
        has_failed = std::exchange(emulated::device.failing_in, -1) < 0 ? 1 : 0;
        if (rank == 0) CHECK(ok == (has_failed == 0));
        MPI_Bcast(&has_failed, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    CHECK(failures > 40);
}
#endif
