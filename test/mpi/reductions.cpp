#include <algorithm>
#include <array>
#include <harness/pool.hpp>
#include <random>
#include <weft/export.hpp>
#include <weft/inspect.hpp>
#include <weft/nn.hpp>

#include "world.hpp"

using namespace weft;
using namespace harness;

namespace {

constexpr auto n = dim<"n">;
using doubles = std::vector<double>;

constexpr void statistics(mpi::communicator comm, in<double, n> x, in<double, 2, 2> m, out<double, 5> y,
                          out<double, 2, 2, col_major> all) {
    const auto total = mpi::all_sum(comm, sum(x));
    y(0) = total * 2;
    const auto count = mpi::all_sum(comm, cast<double>(extent_of<0>(x)));
    all = transpose(mpi::all_sum(comm, matmul(m, m))) + count;
    y(1) = mpi::all_sum(comm, sum(x - total));
    y(2) = mpi::all_max(comm, m(0, 0)), y(3) = mpi::all_min(comm, cast<double>(mpi::rank(comm)) + 5);
    y(4) = mpi::all_mean(comm, m(0, 0));
}

constexpr void sums(in<double, n> x, mpi::communicator comm, out<double, n> y) { y = mpi::all_sum(comm, x); }
constexpr void greatest(mpi::communicator comm, var<float> x) { update(x, mpi::all_max(comm, x)); }

constexpr auto k = dim<"k">;
constexpr void tables(mpi::communicator comm, var<double, n, k> x) { update(x, mpi::all_sum(comm, x)); }

constexpr void turns(mpi::communicator comm, in<double, n> x, out<double> y) {
    y = scan<0>(zeros<double>(x), x, [&](auto h, auto each) {
            return std::pair{h + mpi::all_sum(comm, each), std::tuple{}};
        }).first;
}

constexpr void looks_up(mpi::communicator comm, in<double, 2> x, in<int> index, out<double> y) {
    y = mpi::all_sum(comm, x(index));
}

constexpr void crosses(mpi::communicator row, mpi::communicator column, var<double> x, var<double, n> y) {
    update(x, mpi::all_sum(row, x)), update(y, mpi::all_sum(column, y));
}

constexpr void wraps(mpi::communicator comm, var<std::uint8_t, n> bytes, var<int, n> words,
                     var<std::int64_t, n> longs) {
    update(bytes, mpi::all_sum(comm, bytes));
    update(words, mpi::all_sum(comm, words));
    update(longs, mpi::all_sum(comm, longs));
}

template <class T>
constexpr void extremes(mpi::communicator comm, var<T, 200> high, var<T, 200> low) {
    update(high, mpi::all_max(comm, high));
    update(low, mpi::all_min(comm, low));
}

/// Each rank in turn has `odd`, and the others have `even`, which is less.
template <class T>
void check_extremes(T odd, T even) {
    for (int chosen = 0; chosen < ranks; ++chosen) {
        std::array<T, 200> high{};
        std::array<T, 200> low{};
        high.fill(rank == chosen ? odd : even);
        low.fill(rank == chosen ? even : odd);
        program<extremes<T>>()(MPI_COMM_WORLD, high, low);
        CHECK(std::ranges::all_of(high, [&](T each) { return detail::to_bits(each) == detail::to_bits(odd); }));
        CHECK(std::ranges::all_of(low, [&](T each) { return detail::to_bits(each) == detail::to_bits(even); }));
    }
}

template <class T>
constexpr void exactly(mpi::communicator comm, in<T, n> x, out<T> y) {
    y = mpi::exact_sum(comm, x);
}

template <class T>
T exact_sum_of(const std::vector<T>& all) {
    // Rank 0 gets nothing unless it is alone.
    const share part = ranks == 1 ? share{} : share{std::max(rank - 1, 0), ranks - 1};
    const std::vector<T> own(all.begin() + part.begin(std::ssize(all)),
                             all.begin() + (rank == 0 && ranks > 1 ? 0 : part.end(std::ssize(all))));
    T y = 0;
    program<exactly<T>>()(MPI_COMM_WORLD, own, y);
    return y;
}

template <bool Shared>
constexpr void trains(mpi::communicator comm, params p, in<double, n, 3> x) {
    const nn::gradients own(p, mean(nn::linear<2>(p / "b", tanh(nn::linear<4>(p / "a", x)))));
    nn::sgd(Shared ? mpi::all_mean(comm, own) : own, 0.5);
}

template <class... Options>
void check_statistics(int messages) {
    const doubles x(static_cast<std::size_t>(rank), 1), m{static_cast<double>(rank), 1, 0, 0};
    doubles y(5), all(4);
    const double total = ranks * (ranks - 1) / 2.0;
    all_reduces = 0;
    program<statistics, Options...>()(MPI_COMM_WORLD, x, m, y, all);
    CHECK(all_reduces == 1 + messages);
    CHECK(y == doubles{2 * total, total - total * total, ranks - 1.0, 5, total / ranks});
    CHECK(all == doubles{total * (2 * ranks - 1) / 3 + total, 2 * total, total, total});
}

struct asked_pool : counting_pool {
    static inline int questions = 0;
    asked_pool() : counting_pool{2} {}
    [[nodiscard]] int concurrency() const { return ++questions, threads; }
};

}  // namespace

WEFT_EXPORT(exported, (with_executor<greatest, asked_pool>), comm, x);

TEST_CASE("an export takes the Fortran handle and an executor, and a null pointer on one rank reaches all") {
    detail::c::handle* run = nullptr;
    REQUIRE(exported_create(&run) == 0);
    auto x = static_cast<float>(rank);
    CHECK(exported_run(run, MPI_Comm_c2f(MPI_COMM_WORLD), rank == 0 ? nullptr : &x) != 0);
    CHECK(std::string(exported_message(run)).find("null pointer") != std::string::npos);
    CHECK(exported_run(run, MPI_Comm_c2f(MPI_COMM_WORLD), &x) == 0);
    CHECK(x == static_cast<float>(ranks - 1));
    CHECK(asked_pool::questions > 0);
    exported_destroy(run);
}

TEST_CASE("independent reductions share a message, and a rank may own nothing") {
    check_statistics<>(5);
    check_statistics<no_fusion>(5);
    check_statistics<reference>(7);
}

TEST_CASE("a NaN on any rank is the maximum") {
    for (int odd = 0; odd < ranks; ++odd) {
        float x = rank == odd ? NAN : 1;
        program<greatest>()(MPI_COMM_WORLD, x);
        CHECK(std::isnan(x));
    }
}

TEST_CASE("sums of integers over the ranks wrap, in short messages and in long ones") {
    for (const std::size_t count : {1U, 200U}) {
        std::vector<std::uint8_t> bytes(count, 200);
        std::vector<int> words(count, INT32_MAX);
        std::vector<std::int64_t> longs(count, INT64_MAX);
        program<wraps>()(MPI_COMM_WORLD, bytes, words, longs);
        CHECK(bytes == std::vector(count, static_cast<std::uint8_t>(200 * ranks % 256)));
        CHECK(words == std::vector(count, ranks % 2 == 0 ? -ranks : INT32_MAX - (ranks - 1)));
        CHECK(longs == std::vector<std::int64_t>(count, ranks % 2 == 0 ? -ranks : INT64_MAX - (ranks - 1)));
    }
}

TEST_CASE("all ranks get the same extremes of signed zeros, of bytes above 127 and of bools") {
    check_extremes(0.0F, -0.0F);
    check_extremes<std::uint8_t>(200, 100);
    check_extremes(true, false);
}

TEST_CASE("the exact sum is rounded once, however the terms are spread") {
    CHECK(exact_sum_of<double>({1e308, 1e308, 1, -1e308, 5e-324, -1e308, -1}) == 5e-324);
    CHECK(exact_sum_of<double>({-1, -0x1p-53, -1e-300}) == -1 - 0x1p-52);
    CHECK(exact_sum_of<double>({1, 0x1p-53}) == 1);
    CHECK(exact_sum_of<float>({1, 0x1p-24F, 1e-40F}) == 1 + 0x1p-23F);
    CHECK(exact_sum_of<double>({}) == 0);
    CHECK(exact_sum_of<double>({1e308, 1e308}) == INFINITY);
    CHECK(exact_sum_of<float>({1, -INFINITY}) == -INFINITY);
    CHECK(std::isnan(exact_sum_of<double>({INFINITY, 1, -INFINITY})));
    std::mt19937 random(1);
    doubles terms{0.1};
    for (int i = 0; i < 5000; ++i)
        terms.push_back(std::ldexp(std::normal_distribution()(random), i % 200 - 100)), terms.push_back(-terms.back());
    std::shuffle(terms.begin(), terms.end(), random);
    CHECK(exact_sum_of(terms) == 0.1);
}

TEST_CASE("data-parallel training takes one message, and makes the step of the whole batch") {
    doubles batch(static_cast<std::size_t>(6 * ranks));
    for (std::size_t i = 0; i < batch.size(); ++i) batch[i] = std::sin(static_cast<double>(i));
    weights shared, alone;
    program<trains<true>>::initialize(shared), program<trains<false>>::initialize(alone);
    all_reduces = 0;
    program<trains<true>>()(MPI_COMM_WORLD, shared, std::span(batch).subspan(6 * static_cast<std::size_t>(rank), 6));
    CHECK(all_reduces == 2);
    program<trains<false>>()(MPI_COMM_SELF, alone, batch);
    for (const stored_tensor& each : alone)
        for (std::size_t i = 0; i < each.bytes().size() / 8; ++i)
            CHECK(shared.get<double>(each.name())[i] ==
                  doctest::Approx(alone.get<double>(each.name())[i]).epsilon(1e-12));
    CHECK(describe<trains<true>>().find("copies") == std::string::npos);
}

TEST_CASE("every rank hears of a call that one refuses, and none writes") {
    program<sums> run;
    doubles x(3, 1), y(rank == ranks - 1 ? 2 : 3, 7);
    const std::string message = run.try_run(x, MPI_COMM_WORLD, y).message();
    CHECK(message.find("it has 2 elements, but needs 3") != std::string::npos);
    CHECK((message.find("on rank " + std::to_string(ranks - 1)) != std::string::npos) == (rank != ranks - 1));
    CHECK(y[0] == 7);
    CHECK(!run.try_run(given(n, 3), given(n, rank == 0 ? 4 : 3), x, MPI_COMM_WORLD, y).ok());
    x.resize(y.size());
    CHECK((run.try_run(x, MPI_COMM_WORLD, y).message().find("different sizes") != std::string::npos) == (ranks > 1));
    x.resize(3, 1), y.resize(3);
    CHECK(run.try_run(x, MPI_COMM_NULL, y).message().find("MPI_COMM_NULL") != std::string::npos);
    run(x, MPI_COMM_WORLD, y);
    CHECK(y[2] == ranks);
}

TEST_CASE("communicators can come and go") {
    program<sums> run;
    for (int parts = 1; parts <= 3; ++parts) {
        MPI_Comm part = MPI_COMM_NULL;
        MPI_Comm_split(MPI_COMM_WORLD, rank % parts, 0, &part);
        double y[1] = {};
        run(doubles{1}, part, y);
        int members = 0;
        MPI_Comm_size(part, &members);
        CHECK(y[0] == members);
        MPI_Comm_free(&part);
    }
}

TEST_CASE("ranks that disagree on a shape or on the turns of a scan all fail") {
    doubles x(6, 1);
    CHECK(program<tables>().try_run(MPI_COMM_WORLD, view(x.data(), {rank == 0 ? 2 : 3, rank == 0 ? 3 : 2})).ok() ==
          (ranks == 1));
    double y = 0;
    program<turns>()(MPI_COMM_WORLD, x, y);
    CHECK(y == 6 * ranks);
    x.resize(rank == 0 ? 2 : 3);
    CHECK(program<turns>().try_run(MPI_COMM_WORLD, x, y).ok() == (ranks == 1));
}

TEST_CASE("a bad index on one rank fails the call on all") {
    double y = 0;
    program<looks_up> run;
    CHECK(run.try_run(MPI_COMM_WORLD, doubles{1, 2}, rank == 0 ? 5 : 0, y).message().find("index 5") !=
          std::string::npos);
    run(MPI_COMM_WORLD, doubles{1, 2}, 1, y);
    CHECK(y == 2 * ranks);
}

TEST_CASE("a failure in one column of a grid reaches the rows") {
    MPI_Comm row = MPI_COMM_NULL, column = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, 0, &row), MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &column);
    double x = 1;
    doubles y(rank == 0 ? 1 : 2);
    CHECK(program<crosses>().try_run(row, column, x, y).ok() == (ranks < 3));
    MPI_Comm_free(&row), MPI_Comm_free(&column);
}
