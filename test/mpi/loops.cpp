#include <sstream>

#include "world.hpp"

using namespace weft;
using namespace harness;

namespace {

using doubles = std::vector<double>;
constexpr auto n = dim<"n">;
constexpr auto inner = range<1, -1>;

/// Diffusion on a ring until `end`, with the longest step that the largest value allows.
constexpr void advance(mpi::communicator comm, in<double> end, var<double, n> u, out<std::int32_t> steps) {
    const auto step = [&](auto state) {
        auto [field, time, count] = state;
        const auto dt = minimum(1 / mpi::all_max(comm, max(field(inner))), end - time);
        field = mpi::exchange_halos<1>(comm, field);
        field(inner) += dt * (field(range<0, -2>) + field(range<2>) - 2 * field(inner));
        return std::tuple{field, time + dt, count + 1};
    };
    const auto last = while_loop(std::tuple{u, 0.0, 0}, [&](auto state) { return std::get<1>(state) < end; }, step);
    update(u, std::get<0>(last));
    steps = std::get<2>(last);
}

constexpr void counted(mpi::communicator comm, in<std::int32_t> count, var<double> x) {
    update(x, repeat(count, x, [&](auto h) { return mpi::all_sum(comm, h) + 1; }));
}

constexpr void alone(mpi::communicator comm, in<std::int32_t> count, var<double> x) {
    update(x, mpi::all_max(comm, repeat(count, x, [](auto h) { return h + 1; })));
}

constexpr void branched(mpi::communicator comm, in<bool> flag, var<double> x) {
    update(x, cond(flag, [&] { return mpi::all_sum(comm, x); }, [&] { return -x; }));
}

constexpr void chased(mpi::communicator comm, in<std::int32_t, n> next, var<std::int32_t> at) {
    update(at, while_loop(at, [&](auto i) { return mpi::all_max(comm, i) > 0; }, [&](auto i) { return next(i); }));
}

/// On a NaN its loop would never end.
constexpr void spoiled(mpi::communicator comm, in<double> x, var<double> v) {
    cond(x < 0, [&] { debug::print("x", x); }, [] {});
    const auto step = [&](auto u) { return u * mpi::all_sum(comm, sqrt(x)); };
    update(v, while_loop(v, [](auto u) { return !(u < 1); }, step));
}

/// Each iteration multiplies by a sum of entries that a chain of indices picks.
constexpr void descends(mpi::communicator comm, in<std::int32_t> count, in<std::int32_t, n> next, var<double, n> x) {
    const auto step = [&](auto s) { return std::pair{s.first * mpi::all_sum(comm, x(s.second)), next(s.second)}; };
    update(x, x - grad(repeat(count, std::pair{1.0, 0}, step, checkpoints<2>).first, x));
}

template <bool IsForward>
constexpr void smooths(mpi::communicator comm, in<double, n> x, out<double, n> y) {
    const auto last =
        repeat<5>(x, [&](auto u) { return mpi::exchange_halos<1>(comm, u) / mpi::all_sum(comm, sum(u)); });
    if constexpr (IsForward) y = jvp(last, x, x);
    else y = vjp(last, x, x);
}

}  // namespace

TEST_CASE("time steps with a reduction and an exchange run until their end in one call") {
    constexpr std::size_t own = 3;
    const auto all = own * static_cast<std::size_t>(ranks);
    doubles wanted(all);
    for (std::size_t i = 0; i < all; ++i) wanted[i] = static_cast<double>(4 + i * i % 7);
    const std::size_t first = own * static_cast<std::size_t>(rank);
    doubles u{0, wanted[first], wanted[first + 1], wanted[first + 2], 0};
    int expected = 0;
    for (double time = 0; time < 2; ++expected) {
        const double dt = std::min(1 / *std::ranges::max_element(wanted), 2 - time);
        const doubles old = wanted;
        for (std::size_t i = 0; i < all; ++i)
            wanted[i] += dt * (old[(i + all - 1) % all] + old[(i + 1) % all] - 2 * old[i]);
        time += dt;
    }
    MPI_Comm ring = MPI_COMM_NULL;
    const int periodic = 1;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, &periodic, 0, &ring);
    std::int32_t steps = 0;
    program<advance>()(ring, 2.0, u, steps);
    MPI_Comm_free(&ring);
    CHECK(steps == expected);
    for (std::size_t i = 0; i < own; ++i) CHECK(u[i + 1] == doctest::Approx(wanted[first + i]).epsilon(1e-12));
}

TEST_CASE("ranks that would make different iterations all fail, and keep their state") {
    program<counted> run;
    double x = 1;
    run(MPI_COMM_WORLD, 2, x);
    CHECK(x == ranks * (ranks + 1) + 1);
    for (const int first : {0, 3}) {
        x = 1;
        CHECK(differs(run.try_run(MPI_COMM_WORLD, rank == 0 ? first : 2, x), "ranks"));
        CHECK((x == 1 || ranks == 1));
    }
    x = 1;
    CHECK(!run.try_run(MPI_COMM_WORLD, rank == 0 ? -1 : 2, x).ok());
    CHECK(x == 1);
}

TEST_CASE("a loop that does not communicate may differ between the ranks") {
    double x = 1;
    program<alone>()(MPI_COMM_WORLD, rank, x);
    CHECK(x == ranks);
}

TEST_CASE("all ranks take an arm that communicates, or none does") {
    program<branched> run;
    double x = 2;
    run(MPI_COMM_WORLD, true, x);
    run(MPI_COMM_WORLD, false, x);
    CHECK(x == -2 * ranks);
    CHECK(differs(run.try_run(MPI_COMM_WORLD, rank == 0, x), "ranks"));
    CHECK(x == -2 * ranks);
}

TEST_CASE("a bad index on one rank ends the loop on all") {
    program<chased> run;
    std::int32_t at = 2;
    CHECK(run.try_run(MPI_COMM_WORLD, std::vector{0, rank == 0 ? 7 : 1, 1}, at).message().find("index 7") !=
          std::string::npos);
    CHECK(at == 2);
    run(MPI_COMM_WORLD, std::vector{0, 0, 1}, at);
    CHECK(at == 0);
}

TEST_CASE("a gradient through a loop fails on all ranks if their counts differ or one has a bad index") {
    program<descends> run;
    const std::vector next{1, 2, 0};
    const doubles start(3, 1);
    doubles x = start;
    for (const int first : {0, 2, 9})
        CHECK(differs(run.try_run(MPI_COMM_WORLD, rank == 0 ? first : 6, next, x), "ranks"));
    CHECK((x == start || ranks == 1));
    x = start;
    const status outcome = run.try_run(MPI_COMM_WORLD, 6, std::vector{1, rank == ranks - 1 ? 7 : 2, 0}, x);
    CHECK(outcome.message().find("index 7") != std::string::npos);
    CHECK(x == start);
    run(MPI_COMM_WORLD, 6, next, x);
    CHECK(x == doubles(3, 1 - 2 * std::pow(ranks, 5)));
}

TEST_CASE("the derivative of a loop sends only the messages that it reads") {
    MPI_Comm ring = MPI_COMM_NULL;
    const int periodic = 1;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, &periodic, 0, &ring);
    doubles y(4);
    // The loop itself, its body once more, and the tangents or the transposes.
    all_reduces = sends = 0;
    program<smooths<true>, reference>()(ring, doubles(4, 1), y);
    CHECK(all_reduces == 1 + 3 * 5);
    CHECK(sends == 3 * 5 * 2);
    all_reduces = sends = 0;
    program<smooths<false>, reference>()(ring, doubles(4, 1), y);
    CHECK(all_reduces == 1 + 3 * 5);
    CHECK(sends == 3 * 5 * 2);
    MPI_Comm_free(&ring);
}

TEST_CASE("one rank may print alone, and its NaN fails a checked call on all ranks") {
    program<spoiled, debug::check_finite> run;
    std::ostringstream printed;
    debug::print_to(run, printed);
    double v = 5;
    const status outcome = run.try_run(MPI_COMM_WORLD, rank == 0 ? -1.0 : 0.0, v);
    CHECK(outcome.message().find(rank == 0 ? "sqrt gave NaN" : "gave NaN") != std::string::npos);
    CHECK(printed.str() == (rank == 0 ? "x = -1\n" : ""));
    CHECK(v == 5);
}
