#include <weft/weft.hpp>

#include "libraries.hpp"
#include "race.hpp"

using namespace weft;

template <int Side>
constexpr void product(in<float, Side * bench::scale, Side> a, in<float, Side, Side> b,
                       out<float, Side * bench::scale, Side> c) {
    c = matmul(a, b);
}

template <int Side>
void compare(bool with_itself) {
    constexpr int rows = Side * bench::scale;
    const auto a = bench::random_array<float>(std::size_t{rows} * Side);
    const auto b = bench::random_array<float>(std::size_t{Side} * Side);
    const auto c = bench::random_array<float>(a.size());
    std::vector<double> exact(c.size());
    for (std::size_t i = 0; i < a.size(); ++i)
        for (std::size_t j = 0; j < Side; ++j) exact[i / Side * Side + j] += double{a[i]} * b[i % Side * Side + j];
    bench::race race(bench::writes(c, [&](std::size_t i) { return exact[i]; }));
    program<product<Side>> run;
    if (with_itself) return race.run_on_threads([&](auto... pool) { run(pool..., a, b, c); });
    race.enter("weft", [&] { run(a, b, c); });
    if constexpr (rows == Side) bench::enter_libraries(race, Side, a.data(), b.data(), c.data());
#if defined(WEFT_WITH_EIGEN)
    constexpr int known = Side <= 64 ? Side : Eigen::Dynamic, known_rows = rows == Side ? known : Eigen::Dynamic;
    using matrix = Eigen::Map<Eigen::Matrix<float, known_rows, known, Eigen::RowMajor>, Eigen::Aligned64>;
    matrix left(a.data(), rows, Side), right(b.data(), Side, Side), result(c.data(), rows, Side);
    race.enter_eigen([&] { result.noalias() = left * right; });
    if constexpr (Side <= 16) race.enter_eigen([&] { result.noalias() = left.lazyProduct(right); }, "-lazy");
#endif
    race.run();
}

int main(int count, char** arguments) {
    const int side = count > 1 ? std::stoi(arguments[1]) : 256;
    (side == 16 ? compare<16> : side == 64 ? compare<64> : side == 256 ? compare<256> : compare<1024>)(count > 2);
}
