#include <numeric>
#include <weft/nn.hpp>

#include "world.hpp"

using namespace weft;
using namespace harness;

namespace {

constexpr auto n = dim<"n">;
using doubles = std::vector<double>;

/// Rank r owns r + 1 elements of the array 1, 2, 3, ...
int first_of(int owner) { return owner * (owner + 1) / 2; }

doubles counting(int first, int end) {
    doubles x(static_cast<std::size_t>(end - first));
    std::iota(x.begin(), x.end(), first + 1.0);
    return x;
}

doubles own_part() { return counting(first_of(rank), first_of(rank + 1)); }
doubles whole_array() { return counting(0, first_of(ranks)); }

double sum_of_powers(int power) {
    double total = 0;
    for (const double x : whole_array()) total += std::pow(x, power);
    return total;
}

auto near(double value) { return doctest::Approx(value).epsilon(1e-12); }

constexpr void squares(mpi::communicator comm, in<double, n> x, out<double, 3, n> dx) {
    dx(0) = grad(mpi::all_sum(comm, sum(x * x)), x);
    dx(1) = grad(mpi::exact_sum(comm, x * x), x);
    dx(2) = grad(sum(x) * mpi::all_sum(comm, sum(x)), x);  // each rank's own, and together the square of the sum
}

/// Every kind of derivative, of a variance about the global mean plus a term that the ranks share.
constexpr void spread_about_mean(mpi::communicator comm, in<double, n> x, in<double> a, out<double, 4, n> by_x,
                                 out<double, 6> by_a) {
    const auto count = mpi::all_sum(comm, cast<double>(extent_of<0>(x)));
    const auto scaled = a * x * x;
    const auto middle = watch(mpi::all_sum(comm, sum(scaled)) / count);
    const auto spread = mpi::all_sum(comm, sum((scaled - middle) * (scaled - middle))) / count;
    const auto loss = spread + a * a * a + middle;
    const auto [dx, da] = grad(loss, x, a);
    by_x(0) = dx;
    by_x(1) = grad(da, x);
    by_x(2) = jvp(dx, a, a);
    by_x(3) = vjp(loss, a * a, x);
    by_a(0) = da;
    by_a(1) = grad(da, a);
    by_a(2) = jvp(loss, x, x, a, a);
    by_a(3) = grad(loss, middle);
    by_a(4) = grad(mpi::all_sum(comm, sum(dx * dx)), a);
    by_a(5) = loss;
}

constexpr void own_losses(mpi::communicator comm, in<double> s, in<double, n> x, out<double> by_s, out<double, n> by_x,
                          out<double> by_factor) {
    by_s = grad(s * mpi::all_sum(comm, s * s), s);
    const auto [dx, ds] = grad(mpi::all_sum(comm, s * sum(x)) + sum(x * x), x, s);
    by_x = dx;
    by_factor = ds;
}

constexpr void scaled_loss(mpi::communicator comm, in<double, n> x, in<double> inner, in<double> outer,
                           out<double, n> dx) {
    auto loss = inner * sum(x);
    loss = mpi::all_sum(comm, loss);
    dx = grad(outer * loss, x);
}

constexpr void local_mean(mpi::communicator comm, in<double, n> x, out<double, n> dx) {
    dx = grad(mpi::all_sum(comm, sum(x)) / cast<double>(extent_of<0>(x)), x);
}

constexpr void moments(mpi::communicator comm, in<double, n> x, out<double, 2> y, out<double, 2, n> dx) {
    y(0) = sum(x);
    y(1) = sum(x * x);
    y = mpi::all_sum(comm, y);
    dx = jacobian(y, x);
}

/// Two steps down the gradient of a shared loss, beside a carry of each rank's own.
constexpr void descends(mpi::communicator comm, in<double, n> x, in<double> start, out<double> end) {
    const auto last = scan<0>(std::tuple{start, sum(x)}, iota<2>(x), [&](auto carry, auto) {
                          const auto [a, own] = carry;
                          const auto loss = mpi::all_sum(comm, a * a * sum(x));
                          return std::pair{std::tuple{a - 0.125 * grad(loss, a), own + a}, std::tuple{}};
                      }).first;
    end = std::get<0>(last);
}

constexpr void extremes(mpi::communicator comm, in<double, 3> x, out<double, 3, 3> dx) {
    dx(0) = grad(sum(mpi::all_max(comm, x)), x);
    dx(1) = grad(sum(mpi::all_min(comm, x)), x);
    dx(2) = grad(mpi::exact_sum(comm, x(0)), x);
}

/// The loss is shared, which only the inner loop tells.
constexpr void in_two_loops(mpi::communicator comm, in<double, n> x, out<double, n> dx) {
    const auto grow = [&](auto s) { return std::pair{s.first, s.second + mpi::all_sum(comm, sum(s.first))}; };
    const auto square = [&](auto s) {
        const auto [own, total] = repeat<2>(s, grow);
        return std::pair{own, total * total};
    };
    dx = grad(jvp(repeat<2>(std::pair{x, 0.0}, square).second, x, x), x);
}

constexpr void on_grid(mpi::communicator row, mpi::communicator column, in<double, n> x, in<double> a,
                       out<double, n> dx, out<double> da) {
    const auto [by_x, by_a] = grad(mpi::all_sum(row, mpi::all_sum(column, a * sum(x * x))), x, a);
    dx = by_x;
    da = by_a;
}

template <bool Averages>
constexpr void regularised(mpi::communicator comm, params p, in<double, n> x) {
    const auto w = p.get<double, 2>("w", init::constant(3));
    const nn::gradients found(p, mpi::all_sum(comm, sum(w(0) * x + w(1) * x * x)) + sum(w * w));
    nn::sgd(Averages ? mpi::all_mean(comm, found) : found, 1);
}

template <bool Averages, class... Options>
void check_regularised() {
    program<regularised<Averages>, Options...> step;
    weights store;
    step.initialize(store);
    step(MPI_COMM_WORLD, store, own_part());
    CHECK(store.get<double>("w")[0] == 3 - (sum_of_powers(1) + 6));
    CHECK(store.get<double>("w")[1] == 3 - (sum_of_powers(2) + 6));
    store.set("w", doubles{1, 1.0 + rank}, {2});
    CHECK(differs(step.try_run(MPI_COMM_WORLD, store, own_part()), "the weight \"w\" differs"));
}

}  // namespace

TEST_CASE("a shared loss counts once, and the losses of single ranks add up") {
    const doubles x = own_part();
    doubles dx(3 * x.size());
    program<squares>()(MPI_COMM_WORLD, x, dx);
    for (std::size_t i = 0; i < x.size(); ++i) {
        CHECK(dx[i] == 2 * x[i]);
        CHECK(dx[x.size() + i] == 2 * x[i]);
        CHECK(dx[2 * x.size() + i] == 2 * sum_of_powers(1));
    }
}

TEST_CASE("first and second derivatives of a shared loss are those on one rank") {
    const doubles x = own_part();
    const doubles all = whole_array();
    doubles by_x(4 * x.size()), by_a(6), alone_by_x(4 * all.size()), alone_by_a(6);
    program<spread_about_mean, reference> run;
    run(MPI_COMM_WORLD, x, 0.5, by_x, by_a);
    run(MPI_COMM_SELF, all, 0.5, alone_by_x, alone_by_a);
    const double middle = sum_of_powers(2) / first_of(ranks);
    CHECK(by_a[0] == near(sum_of_powers(4) / first_of(ranks) - middle * middle + 0.75 + middle));
    for (std::size_t i = 0; i < by_a.size(); ++i) CHECK(by_a[i] == near(alone_by_a[i]));
    for (std::size_t i = 0; i < by_x.size(); ++i)
        CHECK(by_x[i] ==
              near(alone_by_x[i / x.size() * all.size() + static_cast<std::size_t>(first_of(rank)) + i % x.size()]));
    CHECK(differs(run.try_run(MPI_COMM_WORLD, x, 0.5 + rank, by_x, by_a), "port 2 differs between the ranks"));
}

TEST_CASE("a loss with a term of each rank's own is summed over the ranks, and its gradients are not") {
    const doubles x = own_part();
    const double s = rank + 1;
    doubles by_x(x.size());
    double by_s = 0;
    double by_factor = 0;
    program<own_losses, reference>()(MPI_COMM_WORLD, s, x, by_s, by_x, by_factor);
    CHECK(by_s == ranks * (ranks + 1) * (2 * ranks + 1) / 6.0 + s * ranks * (ranks + 1));
    CHECK(by_x[0] == ranks * s + 2 * x[0]);
    CHECK(by_factor == ranks * std::accumulate(x.begin(), x.end(), 0.0));
}

TEST_CASE("what a shared loss reads outside of its reductions has to agree, and nothing else") {
    const doubles x = own_part();
    doubles dx(x.size());
    program<scaled_loss, reference> run;
    run(MPI_COMM_WORLD, x, rank + 1.0, 2.0, dx);
    CHECK(dx[0] == 2 * (rank + 1));
    CHECK(differs(run.try_run(MPI_COMM_WORLD, x, 1.0, rank + 1.0, dx), "port 3 differs"));
    CHECK(differs(program<local_mean, reference>().try_run(MPI_COMM_WORLD, x, dx), "different sizes"));
}

TEST_CASE("each row of a shared result's Jacobian counts once") {
    const doubles x = own_part();
    doubles y(2), dx(2 * x.size());
    program<moments, reference>()(MPI_COMM_WORLD, x, y, dx);
    CHECK(dx.front() == 1);
    CHECK(dx.back() == 2 * x.back());
}

TEST_CASE("a scan descends a shared loss by a carry that the ranks share") {
    double end = 0;
    program<descends, reference> run;
    run(MPI_COMM_WORLD, own_part(), 1.0, end);
    CHECK(end == std::pow(1 - sum_of_powers(1) / 4, 2));
    CHECK(differs(run.try_run(MPI_COMM_WORLD, own_part(), 1.0 + rank, end), "port 2 differs"));
}

TEST_CASE("the gradient of an extreme goes to the ranks that have it, and that of a sum of numbers to all") {
    doubles dx(9);
    program<extremes, reference>()(MPI_COMM_WORLD, doubles{1.0 * rank, 5, rank == 0 ? std::nan("") : 1}, dx);
    CHECK(dx[0] == (rank == ranks - 1 ? 1 : 0));
    CHECK(dx[3] == (rank == 0 ? 1 : 0));
    CHECK((dx[1] == 1.0 / ranks && dx[4] == dx[1]));
    CHECK((std::isnan(dx[2]) && std::isnan(dx[5])));
    CHECK(dx[6] == 1);
}

TEST_CASE("the tangent of a loss that a loop in a loop reduces is shared too") {
    const doubles x = own_part();
    doubles dx(x.size());
    program<in_two_loops, reference>()(MPI_COMM_WORLD, x, dx);
    const double s = sum_of_powers(1);  // the loss is (4 s^2 + 2 s)^2
    CHECK(dx[0] == near(256 * s * s * s + 144 * s * s + 16 * s));
}

TEST_CASE("a loss is shared over the rows and columns of a grid, and other pairs of communicators are refused") {
    const int width = ranks % 2 == 0 ? 2 : 1;
    MPI_Comm row = MPI_COMM_NULL;
    MPI_Comm column = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank / width, 0, &row);
    MPI_Comm_split(MPI_COMM_WORLD, rank % width, 0, &column);
    const doubles x = own_part();
    doubles dx(x.size());
    double da = 0;
    program<on_grid, reference> run;
    run(row, column, x, 3.0, dx, da);
    CHECK(dx[0] == 6 * x[0]);
    CHECK(da == sum_of_powers(2));
    CHECK(differs(run.try_run(row, column, x, rank == ranks - 1 ? 1.0 : 3.0, dx, da), "port 3 differs"));
    CHECK(differs(run.try_run(MPI_COMM_WORLD, MPI_COMM_WORLD, x, 3.0, dx, da), "not two axes of a grid"));
    MPI_Comm_free(&row);
    MPI_Comm_free(&column);
}

TEST_CASE("an optimiser gets the whole gradient of a shared loss, with or without all_mean") {
    check_regularised<false>();
    check_regularised<true, reference>();
}
