// The gradient through 1,000 steps of Burgers' equation, with 16 checkpoints and with a full tape.

#include "race.hpp"

using namespace weft;

namespace {

constexpr auto n = dim<"n">;

constexpr auto energy(tensor<double, n> start, auto... limit) {
    const auto step = [](auto u) {
        const auto [left, right] = std::pair{roll<0, 1>(u), roll<0, -1>(u)};
        return u - 0.1 * u * (right - left) + 0.2 * (left - 2 * u + right);
    };
    const auto last = repeat<1000>(start, step, limit...);
    return sum(last * last);
}

constexpr void forward(in<double, n> start, out<double> total) { total = energy(start); }

template <auto... Limit>
constexpr void gradient(in<double, n> start, out<double, n> slope) {
    slope = grad(energy(start, Limit...), start);
}

}  // namespace

int main() {
    const auto start = bench::random_array<double>(4096);
    const auto slope = bench::random_array<double>(start.size());
    std::vector<double> wanted(start.size());
    program<gradient<>, reference>()(start, wanted);
    program<gradient<checkpoints<16>>> limited;
    program<gradient<>> taped;
    program<forward> plain;
    double total = 0;
    bench::race race([&](const std::function<void()>& work) {
        work();
        const double error = bench::error_of(slope, [&](std::size_t i) { return wanted[i]; });
        std::ranges::fill(slope, NAN);
        return error;
    });
    race.enter("weft", [&] { limited(start, slope); });
    race.enter("tape", [&] { taped(start, slope); });
    race.enter("forward", [&] { plain(start, total), std::ranges::copy(wanted, slope.begin()); });
    race.run();
}
