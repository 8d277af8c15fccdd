#include <algorithm>
#include <cmath>

#include "world.hpp"

// Each problem is a loss of an array that the ranks divide and of a number that they share. It is written twice: as a
// graph on the ranks, and as plain loops over the whole array, in numbers that carry their own derivatives.

using namespace weft;
using namespace harness;

namespace {

using doubles = std::vector<double>;
constexpr auto n = dim<"n">;
constexpr auto inner = range<1, -1>;

/// A value, its derivatives along two directions, and the mixed second derivative.
struct jet {
    double value = 0;
    double first = 0;
    double second = 0;
    double mixed = 0;

    friend jet operator+(jet a, jet b) {
        return {a.value + b.value, a.first + b.first, a.second + b.second, a.mixed + b.mixed};
    }
    friend jet operator*(jet a, jet b) {
        return {a.value * b.value, a.first * b.value + a.value * b.first, a.second * b.value + a.value * b.second,
                a.mixed * b.value + a.first * b.second + a.second * b.first + a.value * b.mixed};
    }
    friend jet operator-(jet a, jet b) { return a + jet{-1} * b; }
    friend jet operator/(jet a, jet b) {
        const double r = 1 / b.value;
        return a * jet{r, -b.first * r * r, -b.second * r * r, (2 * b.first * b.second * r - b.mixed) * r * r};
    }
    friend bool operator<(jet a, jet b) { return a.value < b.value; }
};

using jets = std::vector<jet>;

jet dot(const jets& a, const jets& b) {
    jet total;
    for (std::size_t i = 0; i < a.size(); ++i) total = total + a[i] * b[i];
    return total;
}

/// `a + factor * b`
jets plus(jets a, jet factor, const jets& b) {
    for (std::size_t i = 0; i < a.size(); ++i) a[i] = a[i] + factor * b[i];
    return a;
}

jets laplacian(const jets& u, bool is_periodic) {
    jets found;
    for (std::size_t i = 0; i < u.size(); ++i) {
        const jet left = i > 0 ? u[i - 1] : is_periodic ? u.back() : jet{};
        const jet right = i + 1 < u.size() ? u[i + 1] : is_periodic ? u.front() : jet{};
        found.push_back(left + right - jet{2} * u[i]);
    }
    return found;
}

constexpr auto laplacian(mpi::communicator comm, auto u) {
    const auto filled = mpi::exchange_halos<1>(comm, pad<0, 1, 1>(u));
    return filled(range<0, -2>) + filled(range<2>) - 2 * filled(inner);
}

constexpr auto dot(mpi::communicator comm, auto a, auto b) { return mpi::all_sum(comm, sum(a * b)); }

/// Diffusion on a ring up to the time 1, in steps that the largest value limits. All of the loss's reductions are
/// inside the loop.
template <auto... Limit>
struct time_steps {
    static constexpr bool is_periodic = true;
    static constexpr bool is_shared = true;

    static constexpr auto loss(mpi::communicator comm, auto x, auto a) {
        const auto step = [&](auto state) {
            const auto [u, time, cost] = state;
            const auto dt = minimum(0.3 / mpi::all_max(comm, max(u)), 1 - time);
            return std::tuple{u + a * dt * laplacian(comm, u), time + dt, cost + dt * dot(comm, u, u)};
        };
        const auto goes_on = [](auto state) { return std::get<1>(state) < 1; };
        return std::get<2>(while_loop(std::tuple{x, 0.0, 0.0}, goes_on, step, Limit...));
    }

    static jet plain(jets u, jet a) {
        jet cost;
        for (jet time; time < jet{1};) {
            const jet dt = std::min(jet{0.3} / *std::max_element(u.begin(), u.end()), jet{1} - time);
            cost = cost + dt * dot(u, u);
            u = plus(u, a * dt, laplacian(u, true));
            time = time + dt;
        }
        return cost;
    }
};

/// Solves `a u - laplacian(u) = x` between walls.
struct conjugate_gradients {
    static constexpr bool is_periodic = false;
    static constexpr bool is_shared = true;
    static constexpr double tolerance = 1e-3;

    static constexpr auto loss(mpi::communicator comm, auto x, auto a) {
        const auto improve = [&](auto state) {
            const auto [u, residual, direction, square] = state;
            const auto image = a * direction - laplacian(comm, direction);
            const auto length = square / dot(comm, direction, image);
            const auto rest = residual - length * image;
            const auto next = dot(comm, rest, rest);
            return std::tuple{u + length * direction, rest, rest + next / square * direction, next};
        };
        const auto goes_on = [](auto state) { return std::get<3>(state) > tolerance; };
        const auto u = std::get<0>(while_loop(std::tuple{zeros_like(x), x, x, dot(comm, x, x)}, goes_on, improve));
        return dot(comm, u, u);
    }

    static jet plain(jets residual, jet a) {
        jets u(residual.size());
        jets direction = residual;
        for (jet square = dot(residual, residual); square.value > tolerance;) {
            const jets image = plus(plus(jets(u.size()), a, direction), jet{-1}, laplacian(direction, false));
            const jet length = square / dot(direction, image);
            u = plus(u, length, direction);
            residual = plus(residual, jet{-1} * length, image);
            const jet next = dot(residual, residual);
            direction = plus(residual, next / square, direction);
            square = next;
        }
        return dot(u, u);
    }
};

/// A scan over two rates, whose body has a loop that sweeps and an arm that reduces. The loss is each rank's own.
template <auto... Limit>
struct nested {
    static constexpr bool is_periodic = true;
    static constexpr bool is_shared = false;

    static constexpr auto loss(mpi::communicator comm, auto x, auto a) {
        const auto step = [&](auto u, auto turn) {
            const auto swept = repeat<2>(u, [&](auto v) { return v + 0.25 * a * laplacian(comm, v); });
            const auto scaled = [&] { return swept / mpi::all_min(comm, min(swept)); };
            return std::pair{cond(turn > 0, scaled, [&] { return swept; }), std::tuple{}};
        };
        const auto last = scan<0>(x, iota<2>(x), step, Limit...).first;
        return sum(last * last);
    }

    static jet plain(jets u, jet a) {
        for (int sweep = 0; sweep < 4; ++sweep) u = plus(u, jet{0.25} * a, laplacian(u, true));
        u = plus(jets(u.size()), jet{1} / *std::min_element(u.begin(), u.end()), u);
        return dot(u, u);
    }
};

enum class order { first, forward_of_reverse, reverse_of_reverse, reverse_of_forward, forward_of_forward };

/// `scalars` are the loss, its change along `(dx, 1)` and its gradient by `a`, and `arrays` that by `x`. Each ends with
/// the change of that gradient. Two forward derivatives give the change of the change in its place.
template <class Problem, order Order>
constexpr void derives(mpi::communicator comm, in<double, n> x, in<double, n> dx, in<double> a, out<double, 4> scalars,
                       out<double, 2, n> arrays) {
    const auto loss = Problem::loss(comm, x, a);
    const auto one = full_like(a, 1);
    const auto change = jvp(loss, x, dx, a, one);
    const auto [by_x, by_a] = grad(loss, x, a);
    auto second = std::tuple{zeros_like(x), zeros_like(a)};
    if constexpr (Order == order::forward_of_reverse) {
        const auto both = jvp(pad<0, 1, 0>(by_x, by_a), x, dx, a, one);
        second = {both(range<1>), both(0)};
    }
    if constexpr (Order == order::reverse_of_reverse)
        second = grad((Problem::is_shared ? dot(comm, by_x, dx) : sum(by_x * dx)) + by_a, x, a);
    if constexpr (Order == order::reverse_of_forward) second = grad(change, x, a);
    if constexpr (Order == order::forward_of_forward) std::get<1>(second) = jvp(change, x, dx, a, one);
    scalars(0) = loss, scalars(1) = change, scalars(2) = by_a, scalars(3) = std::get<1>(second);
    arrays(0) = by_x, arrays(1) = std::get<0>(second);
}

struct line_of_ranks {
    MPI_Comm comm = MPI_COMM_NULL;

    explicit line_of_ranks(int periodic) { MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, &periodic, 0, &comm); }
    line_of_ranks(const line_of_ranks&) = delete;
    ~line_of_ranks() { MPI_Comm_free(&comm); }
};

/// Rank r owns r + 3 elements.
std::size_t first_of(int owner) { return static_cast<std::size_t>(owner * (owner + 5) / 2); }
double start_at(std::size_t i) { return 1.5 + std::sin(static_cast<double>(i * i + 1)); }
double direction_at(std::size_t i) { return std::cos(static_cast<double>(3 * i)); }
constexpr double rate = 0.7;

struct derivatives {
    doubles scalars = doubles(4);
    doubles arrays;
};

/// At so many times the direction from the start. What each rank has of its own loss is added up.
template <class Problem>
derivatives found_by(auto& run, double step) {
    const line_of_ranks line(Problem::is_periodic);
    doubles x, dx;
    for (std::size_t i = first_of(rank); i < first_of(rank + 1); ++i) {
        x.push_back(start_at(i) + step * direction_at(i));
        dx.push_back(direction_at(i));
    }
    derivatives found{.arrays = doubles(2 * x.size())};
    run(line.comm, x, dx, rate + step, found.scalars, found.arrays);
    if (!Problem::is_shared) MPI_Allreduce(MPI_IN_PLACE, found.scalars.data(), 4, MPI_DOUBLE, MPI_SUM, line.comm);
    return found;
}

/// First along the direction, and second along one element. The rate comes after the last of the array.
template <class Problem>
jet wanted_by(std::size_t element) {
    jets x;
    for (std::size_t i = 0; i < first_of(ranks); ++i)
        x.push_back({.value = start_at(i), .first = direction_at(i), .second = i == element ? 1.0 : 0.0});
    return Problem::plain(x, {.value = rate, .first = 1, .second = element == x.size() ? 1.0 : 0.0});
}

template <class Problem, order Order, class... Options>
void check_derivatives() {
    CAPTURE(Order);
    constexpr double step = 1e-6;
    program<derives<Problem, Order>, Options...> run;
    const auto [scalars, arrays] = found_by<Problem>(run, 0);
    const derivatives ahead = found_by<Problem>(run, step);
    const derivatives behind = found_by<Problem>(run, -step);
    const auto near = [](double value) { return doctest::Approx(value).epsilon(1e-9); };
    const auto slope = [](double high, double low) { return doctest::Approx((high - low) / (2 * step)).epsilon(1e-6); };

    const jet by_rate = wanted_by<Problem>(first_of(ranks));
    CHECK(scalars[0] == near(by_rate.value));
    CHECK(scalars[1] == near(by_rate.first));
    CHECK(scalars[1] == slope(ahead.scalars[0], behind.scalars[0]));
    CHECK(scalars[2] == near(by_rate.second));
    constexpr bool has_second_gradient = Order != order::first && Order != order::forward_of_forward;
    const std::size_t own = arrays.size() / 2;
    for (std::size_t i = 0; i < own; ++i) {
        const jet wanted = wanted_by<Problem>(first_of(rank) + i);
        CHECK(arrays[i] == near(wanted.second));
        if (!has_second_gradient) continue;
        CHECK(arrays[own + i] == near(wanted.mixed));
        CHECK(arrays[own + i] == slope(ahead.arrays[i], behind.arrays[i]));
    }
    if (has_second_gradient) {
        CHECK(scalars[3] == near(by_rate.mixed));
        CHECK(scalars[3] == slope(ahead.scalars[2], behind.scalars[2]));
    }
    if (Order == order::forward_of_forward) {
        double curvature = by_rate.mixed;
        for (std::size_t i = 0; i < first_of(ranks); ++i) curvature += wanted_by<Problem>(i).mixed * direction_at(i);
        CHECK(scalars[3] == near(curvature));
        CHECK(scalars[3] == slope(ahead.scalars[1], behind.scalars[1]));
    }
}

}  // namespace

TEST_CASE("conjugate gradients to a tolerance have the derivatives that they have on one rank without MPI") {
    check_derivatives<conjugate_gradients, order::first>();
    check_derivatives<conjugate_gradients, order::forward_of_reverse, reference>();
    check_derivatives<conjugate_gradients, order::reverse_of_reverse, reference>();
}

TEST_CASE("so have time steps whose length a reduction limits, from few checkpoints too") {
    check_derivatives<time_steps<>, order::forward_of_forward>();
    check_derivatives<time_steps<checkpoints<2>>, order::forward_of_reverse, reference>();
    check_derivatives<time_steps<checkpoints<1>>, order::reverse_of_forward, reference>();
}

TEST_CASE("so have a loop and an arm that communicate within a scan") {
    check_derivatives<nested<>, order::reverse_of_reverse, reference>();
    check_derivatives<nested<checkpoints<1>>, order::first, reference>();
}
