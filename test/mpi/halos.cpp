#include <array>
#include <harness/pool.hpp>
#include <harness/words.hpp>
#include <random>

#include "world.hpp"

using namespace weft;
using namespace harness;

namespace {

constexpr auto nx = dim<"nx">;
constexpr auto ny = dim<"ny">;
constexpr double outside = -1;

/// This rank's part of a global grid whose values tell their places, with halos of `width`.
struct patch {
    MPI_Comm comm = MPI_COMM_NULL;
    int size[2];
    int periodic[2];
    int width;
    int first[2]{};
    int count[2]{};
    std::vector<double> values;

    patch(std::array<int, 2> global, std::array<int, 2> wraps, int halo, std::array<int, 2> grid = {})
        : size{global[0], global[1]}, periodic{wraps[0], wraps[1]}, width(halo) {
        int own[2];
        MPI_Dims_create(ranks, 2, grid.data());
        MPI_Cart_create(MPI_COMM_WORLD, 2, grid.data(), periodic, 0, &comm);
        MPI_Cart_coords(comm, rank, 2, own);
        for (std::size_t d = 0; d < 2; ++d) {
            const share part{own[d], grid[d]};
            first[d] = static_cast<int>(part.begin(size[d])), count[d] = static_cast<int>(part.end(size[d])) - first[d];
        }
        values.assign(static_cast<std::size_t>(count[0] + 2 * width) * static_cast<std::size_t>(count[1] + 2 * width),
                      outside);
        each(0, [&](int i, int j) { at(i, j) = expected(i, j); });
    }
    patch(const patch&) = delete;
    ~patch() { MPI_Comm_free(&comm); }

    double& at(int i, int j) {
        return values[static_cast<std::size_t>(i + width) +
                      static_cast<std::size_t>((j + width) * (count[0] + 2 * width))];
    }
    auto all() { return view(values.data(), {count[0] + 2 * width, count[1] + 2 * width}, col_major); }

    [[nodiscard]] double expected(int i, int j) const {
        int place[] = {first[0] + i, first[1] + j};
        for (int d = 0; d < 2; ++d) {
            if (periodic[d] != 0) place[d] = (place[d] + size[d]) % size[d];
            if (place[d] < 0 || place[d] >= size[d]) return outside;
        }
        return place[0] * place[0] + 1000.0 * place[1];
    }

    /// Calls `f` for the interior, and for `margin` around it.
    void each(int margin, const std::function<void(int, int)>& f) const {
        for (int j = -margin; j < count[1] + margin && count[0] * count[1] > 0; ++j)
            for (int i = -margin; i < count[0] + margin; ++i) f(i, j);
    }

    int wrong_values() {
        int wrong = 0;
        each(width, [&](int i, int j) { wrong += at(i, j) != expected(i, j) ? 1 : 0; });
        return wrong;
    }

    [[nodiscard]] double stencil(int i, int j) const {
        return expected(i - 1, j) + 2 * expected(i + 1, j) + 3 * expected(i, j - 1) + 4 * expected(i, j + 1);
    }
};

template <int Width>
constexpr void exchanges(mpi::communicator comm, var<double, nx, ny, col_major> u) {
    update(u, mpi::exchange_halos<Width, Width>(comm, u));
}

using wave = std::complex<double>;

constexpr void exchanges_waves(mpi::communicator comm, var<wave, nx, ny, col_major> u,
                               out<wave, nx, ny, col_major> pulled, out<wave> total) {
    pulled = vjp(mpi::exchange_halos<1, 1>(comm, u * 2), full_like(u, wave(1, -3)), u);
    total = mpi::all_mean(comm, sum(pulled));
    update(u, mpi::exchange_halos<1, 1>(comm, u));
}

constexpr auto weighted(auto u) {
    constexpr auto inner = range<1, -1>;
    return u(range<0, -2>, inner) + 2 * u(range<2>, inner) + 3 * u(inner, range<0, -2>) + 4 * u(inner, range<2>);
}

template <bool Reduces>
constexpr void sweeps(mpi::communicator comm, var<double, nx + 2, ny + 2, col_major> u,
                      out<double, nx, ny, col_major> y, out<double> total) {
    const auto filled = update(u, mpi::exchange_halos<1, 1>(comm, u, mpi::halos::faces));
    y = weighted(filled);
    total = Reduces ? mpi::all_sum(comm, sum(weighted(filled))) : zeros<double>(u);
}

/// Three turns that each move the values one place along the first axis.
constexpr void shifts(mpi::communicator comm, var<double, nx + 2, ny + 2, col_major> u) {
    update(u, scan<0>(u, iota<3>(u), [&](auto field, auto) {
                  tensor next = mpi::exchange_halos<1, 1>(comm, field);
                  next(range<1, -1>, range<1, -1>) = next(range<2>, range<1, -1>);
                  return std::pair{next, std::tuple{}};
              }).first);
}

constexpr void doubles_first(mpi::communicator comm, var<double, nx + 2, ny + 2, col_major> u) {
    tensor next = u;
    next(range<1, -1>, range<1, -1>) *= 2;
    update(u, mpi::exchange_halos<1, 1>(comm, next));
}

constexpr void exchanges_twice(mpi::communicator comm, var<double, nx + 2, ny + 2, col_major> u) {
    update(u, mpi::exchange_halos<1, 1>(comm, u * 3) - mpi::exchange_halos<1, 1>(comm, u * 3) / 3);
}

/// `y` is the exchange of `u`, as its own tangent. `pulled` is the transposed exchange of `w`, plus that of ones.
template <class T, int Width, mpi::halos Which>
constexpr void transposes(mpi::communicator comm, in<double, nx, ny, col_major> u, in<double, nx, ny, col_major> w,
                          out<double, nx, ny, col_major> y, out<double, nx, ny, col_major> pulled) {
    const auto filled = cast<double>(mpi::exchange_halos<Width, Width>(comm, cast<T>(copy(u)), Which));
    y = jvp(filled, u, u);
    pulled = vjp(filled, w, u) + grad(sum(filled), u);
}

/// The numbers are small integers, so the two sides of the identity are exact.
void check_transpose(auto& run, patch& grid, bool has_corners) {
    std::mt19937 random(static_cast<unsigned>(rank));
    std::vector<double> u = grid.values, w = u, y = u, pulled = u;
    for (std::size_t i = 0; i < u.size(); ++i)
        u[i] = static_cast<double>(random() % 999), w[i] = static_cast<double>(random() % 999);
    const auto shaped = [&](std::vector<double>& values) {
        return view(values.data(), {grid.all().extents[0], grid.all().extents[1]}, col_major);
    };
    run(grid.comm, shaped(u), shaped(w), shaped(y), shaped(pulled));
    double difference = 0;
    for (std::size_t i = 0; i < u.size(); ++i) difference += y[i] * (w[i] + 1) - u[i] * pulled[i];
    MPI_Allreduce(MPI_IN_PLACE, &difference, 1, MPI_DOUBLE, MPI_SUM, grid.comm);
    CHECK(difference == 0);
    if (!has_corners) CHECK(pulled[0] == w[0] + 1);
    run(grid.comm, grid.all(), shaped(w), shaped(y), shaped(pulled));
    grid.values = y;
    if (has_corners) CHECK(grid.wrong_values() == 0);
}

template <bool Reduces>
void check_sweep(int size, int threads) {
    patch u({size, size + 1}, {1, 0}, 1);
    std::vector<double> y(static_cast<std::size_t>(u.count[0]) * static_cast<std::size_t>(u.count[1]), NAN);
    const auto at = [&](int i, int j) {
        return y[static_cast<std::size_t>(i) + static_cast<std::size_t>(j * u.count[0])];
    };
    double total = 0, wanted = 0;
    bool overlapped = false;
    before_waiting = [&] { overlapped = at(1, 1) == u.stencil(1, 1) && std::isnan(at(0, 1)); };
    sends = 0;
    program<sweeps<Reduces>>()(counting_pool{threads}, u.comm, u.all(), y, total);
    before_waiting = nullptr;
    CHECK(overlapped);
    CHECK(sends == (ranks == 4 ? 3 : 2));
    int wrong = 0;
    u.each(0, [&](int i, int j) { wrong += at(i, j) != u.stencil(i, j) ? 1 : 0, wanted += Reduces ? at(i, j) : 0; });
    MPI_Allreduce(MPI_IN_PLACE, &wanted, 1, MPI_DOUBLE, MPI_SUM, u.comm);
    CHECK(wrong == 0);
    CHECK(total == wanted);
}

}  // namespace

TEST_CASE("halos and corners are filled in place, on periodic grids and on others") {
    static_assert(plan<exchanges<2>>.kernels == 1 && plan<exchanges<2>>.temporaries == 0);
    for (const std::array<int, 2> wraps : {std::array{0, 0}, {1, 0}, {1, 1}}) {
        for (const std::array<int, 2> grid : {std::array{0, 0}, {1, 0}}) {
            patch u({9, 11}, wraps, 2, grid), other({9, 11}, wraps, 2, grid);
            program<exchanges<2>>()(u.comm, u.all());
            program<exchanges<2>, reference>()(other.comm, other.all());
            CHECK(u.wrong_values() == 0);
            CHECK(other.wrong_values() == 0);
        }
    }
}

TEST_CASE("halos reach past ranks that own nothing") {
    for (const int wraps : {0, 1}) {
        for (const std::array<int, 2> grid : {std::array{0, 0}, {0, 1}}) {
            for (const int rows : {1, 2}) {
                patch u({rows, 5}, {wraps, wraps}, 1, grid);
                program<exchanges<1>>()(u.comm, u.all());
                CHECK(u.wrong_values() == 0);
            }
        }
    }
}

TEST_CASE("the tangent of an exchange is the exchange, and its gradient is the transpose") {
    program<transposes<double, 2, mpi::halos::all>> wide;
    program<transposes<float, 1, mpi::halos::faces>, reference> narrow;
    for (const std::array<int, 2> wraps : {std::array{0, 0}, {1, 0}, {1, 1}}) {
        for (const std::array<int, 2> grid : {std::array{0, 0}, {1, 0}, {0, 1}}) {
            patch large({9, 11}, wraps, 2, grid), with_empty_ranks({1, 5}, wraps, 1, grid);
            check_transpose(wide, large, true);
            check_transpose(narrow, with_empty_ranks, false);
        }
    }
}

TEST_CASE("the interior is computed while the halos travel") {
    static_assert(plan<sweeps<false>>.temporaries == 0);
    check_sweep<false>(12, 1), check_sweep<true>(12, 1);
    check_sweep<false>(900, 2), check_sweep<true>(900, 2);
}

TEST_CASE("a variable is written in part and exchanged without a copy, and a temporary is copied if it must be") {
    static_assert(plan<doubles_first>.kernels == 2 && plan<doubles_first>.temporaries == 0);
    patch u({9, 4}, {1, 1}, 1), v({9, 4}, {1, 1}, 1);
    program<doubles_first>()(u.comm, u.all());
    program<exchanges_twice>()(v.comm, v.all());
    u.each(1, [&](int i, int j) { CHECK((u.at(i, j) == 2 * u.expected(i, j) && v.at(i, j) == u.at(i, j))); });
}

TEST_CASE("a scan exchanges in every turn") {
    patch u({9, 4}, {1, 1}, 1);
    program<shifts>()(u.comm, u.all());
    u.each(0, [&](int i, int j) { CHECK(u.at(i, j) == u.expected(i + 3, j)); });
}

TEST_CASE("the host's own messages are not disturbed") {
    patch u({8, 8}, {1, 1}, 1);
    int got = 0, sent = 42;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, u.comm, &request);
    program<exchanges<1>>()(u.comm, u.all());
    MPI_Send(&sent, 1, MPI_INT, rank, 0, u.comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(got == 42);
}

TEST_CASE("a grid that does not fit is an error, and no rank hangs") {
    patch u({2 * ranks - 1, 6}, {1, 1}, 2, {0, 1});
    CHECK(
        says(program<exchanges<2>>().try_run(u.comm, u.all()), "an interior of 1 cannot fill a neighbour's halo of 2"));
    CHECK(says(program<exchanges<1>>().try_run(MPI_COMM_WORLD, u.all()), "needs a Cartesian communicator of 2 axes"));
    auto shorter = u.all();
    shorter.extents[1] -= rank;
    CHECK(says(program<exchanges<1>>().try_run(u.comm, shorter), "another size") == (ranks > 1));
    CHECK(program<exchanges<1>>().try_run(u.comm, u.all()).ok());  // no message is left over
    patch square({4, 4}, {0, 0}, 1);
    auto holed = square.all();
    holed.extents[0] = rank == 0 ? 2 : holed.extents[0];
    CHECK(says(program<exchanges<1>>().try_run(square.comm, holed), "owns nothing") == (ranks == 4));
}

TEST_CASE("complex arrays are exchanged in place, and reduced, with their derivatives") {
    patch grid({9, 8}, {1, 1}, 1);
    std::vector<wave> u;
    u.reserve(grid.values.size());
    for (const double each : grid.values) u.emplace_back(each, -2 * each);
    std::vector<wave> pulled(u.size());
    wave total;
    program<exchanges_waves>{}(grid.comm, view(u.data(), {grid.all().extents[0], grid.all().extents[1]}, col_major),
                               pulled, total);
    for (std::size_t i = 0; i < u.size(); ++i) {
        grid.values[i] = u[i].real();
        CHECK(u[i].imag() == -2 * u[i].real());
    }
    CHECK(grid.wrong_values() == 0);
    auto elements = static_cast<double>(u.size());
    MPI_Allreduce(MPI_IN_PLACE, &elements, 1, MPI_DOUBLE, MPI_SUM, grid.comm);
    CHECK(std::abs(total - wave(2, -6) * elements / static_cast<double>(ranks)) < 1e-10);
    CHECK(pulled[0] == 0.0);
}
