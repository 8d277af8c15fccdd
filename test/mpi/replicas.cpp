#include <algorithm>
#include <array>
#include <weft/nn.hpp>

#include "world.hpp"

using namespace weft;
using namespace harness;

namespace {

using pair = std::array<double, 2>;

constexpr void draws_alone(params p, in<double, 2> x, out<double, 2> y) { y = nn::uniform_like(p, x); }

constexpr void draws(mpi::communicator, params p, in<double, 2> x, out<double, 2> y) { draws_alone(p, x, y); }

/// "w" is replicated, and "shard" and "seen" are each rank's own.
constexpr void trains(mpi::communicator comm, params p, in<double, 2> x, in<double> rate) {
    const auto w = (p / "all").get<double, 2>("w", init::uniform(1, 2));
    const auto shard = (p / "own").get<double, 2>("shard", init::uniform(1, 2));
    const auto seen = p.state<double, 2>("seen");
    const auto loss = sum(w * shard * x);
    update(seen, seen + x);
    nn::sgd(mpi::all_mean(comm, nn::gradients(p / "all", loss)), rate, {.momentum = 0.5});
    nn::sgd(nn::gradients(p / "own", loss), 0.25);
}

/// Its noise sets the replicas apart.
constexpr void wanders(mpi::communicator comm, params p, in<double, 2> x) {
    const auto w = p.get<double, 2>("w");
    update(w, w - mpi::all_sum(comm, 0.5 * grad(sum(w * w * x), w)) + nn::uniform_like(p, x));
}

/// Takes a step alone, and then averages the weights.
constexpr void federates(mpi::communicator comm, params p, in<double, 2> x) {
    const auto w = p.get<double, 2>("w");
    update(w, mpi::all_mean(comm, w - grad(sum(w * w * x), w)));
}

constexpr void counts(mpi::communicator comm, params p, in<double, 2> table, in<int> index, var<double> total,
                      acc<double> tally) {
    const auto calls = p.state<double>("calls");
    update(calls, calls + 1);
    tally += mpi::all_sum(comm, table(0));
    update(total, total + mpi::all_sum(comm, table(index)));
}

constexpr void exchanges(mpi::communicator comm, var<double, 4> field, in<int> index, out<double> y) {
    const auto filled = update(field, mpi::exchange_halos<1>(comm, field));
    y = filled(index);
}

pair own_input() { return {1.0 + rank, 2}; }

bool are_equal(const weights& a, const weights& b) {
    for (const stored_tensor& each : a)
        if (!std::ranges::equal(each.bytes(), b.find(each.name())->bytes())) return false;
    return true;
}

/// How many ranks have this rank's value.
auto holders_of(double value) {
    std::vector<double> all(static_cast<std::size_t>(ranks));
    MPI_Allgather(&value, 1, MPI_DOUBLE, all.data(), 1, MPI_DOUBLE, MPI_COMM_WORLD);
    return std::ranges::count(all, value);
}

}  // namespace

TEST_CASE("ranks draw different numbers from one seed, and the first draws those of a program without MPI") {
    program<draws, reference> run;
    weights store;
    run.initialize(store, 7);
    weights plain = store;
    pair y{}, alone{}, resumed{};
    run(MPI_COMM_WORLD, store, own_input(), y);
    program<draws_alone, reference>()(plain, own_input(), alone);
    CHECK(holders_of(y[0]) == 1);
    CHECK((y == alone) == (rank == 0));
    CHECK(are_equal(store, plain));
    run(MPI_COMM_WORLD, store, own_input(), y);
    program<draws, reference>()(MPI_COMM_WORLD, plain, own_input(), resumed);
    CHECK(resumed == y);
}

TEST_CASE("replicas that differ are reported on every rank, before anything is written") {
    program<trains, reference> step;
    weights store;
    step.initialize(store, rank == ranks - 1 ? 2 : 1);
    const weights before = store;
    for (int attempt = 0; attempt < 2; ++attempt)
        CHECK(differs(step.try_run(MPI_COMM_WORLD, store, own_input(), 0.5), "the weight \"all.w\" differs"));
    CHECK(are_equal(store, before) == (ranks > 1));
}

TEST_CASE("replicas are compared again when the host or another communicator has had them") {
    program<trains, reference> step;
    weights store;
    step.initialize(store, 1);
    store.set("own.shard", own_input(), {2});
    const auto run = [&](MPI_Comm comm = MPI_COMM_WORLD) { return step.try_run(comm, store, own_input(), 0.5); };
    const auto set_on_first_rank = [&](const char* name, const pair& values) {
        if (rank == 0) store.set(name, values, {2});
    };
    all_reduces = 0;
    for (int i = 0; i < 3; ++i) CHECK(run().ok());
    CHECK(all_reduces == 3 * 2);
    CHECK(holders_of(store.get<double>("all.w")[0]) == ranks);

    SUBCASE("a write that changes nothing passes") {
        set_on_first_rank("all.w", {store.get<double>("all.w")[0], store.get<double>("all.w")[1]});
        CHECK(run().ok());
    }
    SUBCASE("a weight") {
        set_on_first_rank("all.w", {0, 0});
        CHECK(differs(run(), "\"all.w\" differs"));
    }
    SUBCASE("the optimiser's state") {
        set_on_first_rank("optimizer.all.w.momentum_buffer", {0, 0});
        CHECK(differs(run(), "momentum_buffer\" differs"));
    }
    SUBCASE("another store") {
        store = weights();
        step.initialize(store, static_cast<std::uint64_t>(rank));
        CHECK(differs(run(), "\"all.w\" differs"));
    }
    SUBCASE("a step alone") {
        CHECK(run(MPI_COMM_SELF).ok());
        CHECK(differs(run(), "differs between the ranks"));
    }
    SUBCASE("a learning rate of each rank's own") {
        CHECK(differs(step.try_run(MPI_COMM_WORLD, store, own_input(), 1.0 + rank), "port 3 differs"));
    }
}

TEST_CASE("replicas that their own update sets apart are reported at the next step") {
    program<wanders, reference> step;
    weights store;
    step.initialize(store);
    CHECK(step.try_run(MPI_COMM_WORLD, store, own_input()).ok());
    CHECK(differs(step.try_run(MPI_COMM_WORLD, store, own_input()), "\"w\" differs"));
}

TEST_CASE("weights that are themselves averaged may differ before that") {
    weights store;
    store.set("w", own_input(), {2});
    program<federates, reference>()(MPI_COMM_WORLD, store, pair{1, 1});
    CHECK(store.get<double>("w")[0] == -(ranks + 1) / 2.0);
}

TEST_CASE_TEMPLATE("a bad index on one rank leaves the state of all ranks as it was", Program, program<counts>,
                   program<counts, reference>) {
    Program run;
    weights store;
    run.initialize(store);
    double total = 5;
    double tally = 7;
    const status outcome = run.try_run(MPI_COMM_WORLD, store, pair{1, 2}, rank == ranks - 1 ? 2 : 0, total, tally);
    CHECK(outcome.message().find("index 2") != std::string::npos);
    CHECK(pair{total, tally} == pair{5, 7});
    CHECK(store.get<double>("calls")[0] == 0);
    run(MPI_COMM_WORLD, store, pair{1, 2}, 1, total, tally);
    CHECK(pair{total, tally} == pair{5.0 + 2 * ranks, 7.0 + ranks});
    CHECK(store.get<double>("calls")[0] == 1);
}

TEST_CASE("a bad index on one rank leaves the halos of all ranks as they were") {
    MPI_Comm ring = MPI_COMM_NULL;
    const int periodic = 1;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, &periodic, 0, &ring);
    const std::array<double, 4> before{0, 1, 2, 0};
    std::array field = before;
    double y = 0;
    program<exchanges> run;
    CHECK(run.try_run(ring, field, rank == 0 ? 4 : 0, y).message().find("index 4") != std::string::npos);
    CHECK(field == before);
    run(ring, field, 0, y);
    CHECK(y == 2);
    MPI_Comm_free(&ring);
}
